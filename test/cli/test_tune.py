# SPDX-License-Identifier: GPL-2.0-or-later
"""spolicy tune on one machine. test/cluster has --sbatch."""

import re
import signal

import pytest

from replay_folder import BEGIN, HEADER, Folder, busy_trace

TUNE = ["tune", "trace", "--cpus=8", "--trials=6", "--objective=mean_wait", "--train=0.5",
        "--vary=PriorityWeightJobSize=0..1000"]


def rounds(*large_job_is_short):
    """In each round, a small job and then a large one queue behind a full machine.

    First come, first served, they wait 99 s and 98 s more than the small job runs. A weight on job
    size swaps them, which helps only if the large job is the short one.
    """
    text = HEADER
    for number, short in enumerate(large_job_is_short):
        jobs = [(100, 8), (500 if short else 10, 1), (10 if short else 500, 8)]
        for second, (run, cpus) in enumerate(jobs):
            submit = BEGIN + 1000 * number + second
            text += f"{3 * number + second}|ann|bio|{submit}|{run}|10|{cpus}\n"
    return text


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def test_the_lines_to_paste_give_the_reported_figures(folder):
    folder.write("trace", rounds(True, True, True, True))
    result = folder.json(*TUNE)
    assert result["improved"] and result["split"] == BEGIN + 2000
    assert (result["training"]["jobs"], result["best"]["jobs"]) == (6, 6)
    assert result["baseline"]["mean_wait"] == pytest.approx((99 + 598) / 3)
    assert result["best"]["mean_wait"] == pytest.approx((109 + 98) / 3)

    output, progress = folder.run(*TUNE)
    assert "of 6 trials" in progress
    lines = re.findall(r"^Priority\w+=.*\n", output, re.M)
    assert lines == [f"{key}={value}\n" for key, value in result["settings"].items()]
    folder.write("best.conf", "".join(lines))
    again = folder.json("simulate", "trace", "--cpus=8", "--conf=best.conf")
    assert again["mean_wait"] == result["best"]["mean_wait"]
    assert not list(folder.path.glob("spolicy-tune-*"))


@pytest.mark.parametrize("short, constraints, reason", [
    ((False, False, True, True), [], "no trial improved mean_wait"),
    ((True, True, False, False), [], "on the later ones mean_wait goes from 1m 9s to 3m 52s"),
    ((True,) * 4, ["--constraint=max_wait>=baseline"], "within the constraints"),
    ((True,) * 4, ["--constraint=max_wait<=1m"], "no trial kept the constraints"),
])
def test_it_says_when_it_found_nothing_better(folder, short, constraints, reason):
    folder.write("trace", rounds(*short))
    output, _ = folder.run(*TUNE, *constraints)
    assert "Found nothing better" in output and reason in output and "Priority" not in output
    result = folder.json(*TUNE, *constraints)
    assert not result["improved"] and result["best"] == result["baseline"]
    assert result["settings"] == {"PriorityWeightJobSize": "0"}


def test_it_says_when_a_varied_weight_can_have_no_effect(folder):
    folder.write("trace", rounds(True, True))
    warning, = folder.json(*TUNE, "--vary=PriorityWeightQOS=0..10")["warnings"]
    assert "--qos" in warning["message"]


def test_it_resumes_after_ctrl_c(folder):
    folder.write("trace", busy_trace(8000))
    command = ["tune", "trace", "--cpus=16", "--trials=100"]
    process = folder.start(*command, "--threads=1")
    assert b"of 100 trials" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert b"the same command resumes" in process.communicate(timeout=60)[1]
    assert process.returncode == -signal.SIGINT
    saved, = folder.path.glob("spolicy-tune-*/*.trials")
    with saved.open("a") as file:
        file.write("0,0,0,604800 1 1 1")  # as if the power had failed

    resumed = folder.json(*command)
    assert 10 <= resumed.pop("resumed") < 100
    fresh = folder.json(*command, "--threads=3")
    assert fresh.pop("resumed") == 0
    assert resumed == fresh


def test_saved_trials_serve_only_the_same_input(folder):
    folder.write("trace", rounds(True, True, True, True))
    command = [*TUNE, "--state=kept"]
    assert [folder.json(*command)["resumed"] for _ in range(2)] == [0, 6]
    assert folder.json(*command, "--set=PriorityFavorSmall=YES")["resumed"] == 0
    folder.write("trace", rounds(False, True, True, True))
    assert folder.json(*command)["resumed"] == 0


@pytest.mark.parametrize("words, status, message", [
    ("trace --objective=speed", 2, "mean_bounded_slowdown"),
    ("trace --constraint=max_wait<5h", 2, "<= or >="),
    ("trace --vary=PriorityMaxAge=1d..2d --vary=prioritymaxage=1d..3d", 2, "twice"),
    ("trace --train=70", 2, "between 0 and 1"),
    ("trace --trials=1000000", 2, "from 1 to 100000"),
    ("trace --tasks=4", 2, "go with --sbatch"),
    ("- --sbatch", 2, "in files"),
    ("trace --state=absent/state", 1, "No such file"),
    ("one", 1, "no later part"),
])
def test_a_mistake_is_named(folder, words, status, message):
    folder.write("trace", rounds(True, True))
    folder.write("one", HEADER + f"1|ann|bio|{BEGIN}|5|1|1\n")
    assert message in folder.run("tune", "--cpus=8", *words.split(), status=status)[1]
