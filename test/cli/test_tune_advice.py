# SPDX-License-Identifier: GPL-2.0-or-later
"""spolicy tune advises only what the trace supports."""

import random

import pytest

from replay_folder import BEGIN, HEADER, Folder

MACHINE = "SelectType=select/cons_tres\nNodeName=n[1-2] CPUs=4\nPartitionName=p Nodes=ALL\n"
TUNE = ["tune", "trace", "--conf=slurm.conf", "--trials=6", "--runs=5"]


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path)
    folder.write("slurm.conf", MACHINE + "PriorityWeightAge=1000\n")
    return folder


def trace_of(jobs):
    """Each job is its account, submit time, run time and CPUs."""
    return HEADER + "".join(
        f"{number}|{account}|{account}|{BEGIN + int(submit)}|{run}|{run // 60 + 1}|{cpus}\n"
        for number, (account, submit, run, cpus) in enumerate(jobs, 1))


@pytest.mark.parametrize("scheduler, seed", [("slurm", 1), ("slurm", 2), ("easy", 3), ("easy", 4)])
def test_where_no_setting_matters_it_says_to_keep_them(folder, scheduler, seed):
    # Run times have nothing to do with whose a job is, so no order of these is better on average.
    draw = random.Random(seed)
    arrivals = sorted(draw.uniform(0, 60000) for _ in range(200))
    folder.write("trace", trace_of((draw.choice("abcd"), at, draw.randint(100, 1000), 4)
                                   for at in arrivals))
    result = folder.json(*TUNE, f"--scheduler={scheduler}", "--objective=mean_wait")
    assert result["trials"] == 6 and not result["improved"]
    assert "Keep your settings" in result["message"]
    assert result["settings"]["PriorityWeightAge"] == "1000"


def floods():
    """Each hour one account floods the machine, and then another sends a few short jobs."""
    for hour in range(10):
        yield from [("hog", 3600 * hour, 500, 4)] * 10
        yield from [("meek", 3600 * hour + 60, 300, 4)] * 4


@pytest.mark.parametrize("objective", ["mean_bounded_slowdown", "fairness"])
def test_where_fair_share_plainly_matters_it_advises_that_and_says_who_loses(folder, objective):
    folder.write("trace", trace_of(floods()))
    result = folder.json(*TUNE, f"--objective={objective}")
    assert result["improved"] and int(result["settings"]["PriorityWeightFairshare"]) > 0
    assert [loser["account"] for loser in result["losers"]] == ["hog"]
    assert result["baseline"]["fairness"] == pytest.approx(0.5, abs=0.01)
    assert result["best"]["fairness"] > 0.6 or objective != "fairness"
    reasons = {each["setting"]: each["reason"] for each in result["left_alone"]}
    assert "too short" in reasons["PriorityDecayHalfLife"]
    assert "one size" in reasons["PriorityWeightJobSize"]
    assert result["settings"]["PriorityDecayHalfLife"] == "7-00:00:00"


def test_a_size_of_job_can_lose_though_no_account_does(folder):
    # Each hour, behind a running job, a long wide one waits ahead of many short narrow ones.
    folder.write("trace", trace_of(
        ("a", 3600 * hour + at, run, cpus) for hour in range(10)
        for at, run, cpus in [(0, 100, 8), (10, 1000, 8), *[(20, 200, 1)] * 8]))
    command = [*TUNE, "--scheduler=easy", "--set=PriorityFavorSmall=yes",
               "--vary=PriorityWeightJobSize=0..1000"]
    result = folder.json(*command)
    assert result["improved"] and result["losers"] == []
    assert result["losing_sizes"] == [
        {"cpus": "5-16", "jobs": 6, "before": 45, "after": 145, "beyond_spread": True}]
    assert "no account's mean wait rises, but that of these sizes" in folder.run(*command)[0]


def test_an_idle_machine_judges_nothing(folder):
    folder.write("trace", trace_of(("ab"[job % 2], job * 40000, 60, 1 + job % 3)
                                   for job in range(60)))
    output, _ = folder.run(*TUNE)
    assert "Made 0 trials" in output and "Keep your settings" in output
    assert "PriorityWeightAge: the machine is too idle: 0 of the 42 earlier jobs" in output


def test_the_later_jobs_meet_the_queue_that_the_earlier_left(folder):
    folder.write("trace", trace_of([("a", 0, 1000, 8), ("a", 1, 1000, 8), ("a", 2, 1000, 8),
                                    ("b", 100, 10, 8)]))
    result = folder.json(*TUNE, "--scheduler=easy", "--train=0.75")
    assert (result["baseline"]["jobs"], result["baseline"]["mean_wait"]) == (1, 2900)


def test_a_search_whose_range_was_narrowed_resumes_whole(folder):
    folder.write("trace", trace_of(floods()))
    command = [*TUNE, "--scheduler=easy", "--state=kept", "--vary=PriorityDecayHalfLife=1h..28d",
               "--set=PriorityWeightFairshare=1000"]
    first, again = (folder.json(*command) for _ in range(2))
    assert "is tried only up to" in first["warnings"][-1]["message"]
    assert (first.pop("resumed"), again.pop("resumed")) == (0, first["trials"]) and first == again


def test_saved_trials_serve_only_the_same_model_runs_and_limits(folder):
    folder.write("trace", trace_of(floods()))
    folder.write("qos.txt", "Name|MaxJobsPU\nnormal|1\n")
    command = ["tune", "trace", "--conf=slurm.conf", "--trials=2", "--state=kept"]
    first, again = (folder.json(*command, "--runs=2") for _ in range(2))
    assert (first.pop("resumed"), again.pop("resumed")) == (0, 2) and first == again
    for other in ["--runs=3"], ["--scheduler=easy"], ["--runs=2", "--shares=qos.txt"]:
        assert folder.json(*command, *other)["resumed"] == 0
