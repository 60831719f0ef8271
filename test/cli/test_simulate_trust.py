# SPDX-License-Identifier: GPL-2.0-or-later
"""What spolicy simulate says about how far to trust it, and how close it is to recorded runs."""

import os
import pty
import shutil
import subprocess
from statistics import fmean

import pytest

from replay_folder import BEGIN, ENVIRONMENT, SPOLICY, TOP, Folder, busy_trace

RUNS = TOP.parent / "shared/data/runs"
needs_runs = pytest.mark.skipif(not RUNS.is_dir(), reason=f"the recorded runs are not in {RUNS}")
MACHINE = ("SlurmctldHost=ctl\nSelectType=select/cons_tres\nPriorityType=priority/multifactor\n"
           "PriorityWeightAge=1000\nNodeName=n[1-2] CPUs=8\nPartitionName=p Nodes=ALL\n")


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path)
    (tmp_path / "site").mkdir()
    folder.write("site/slurm.conf", MACHINE)
    folder.write("site/trace.txt", busy_trace(100))
    folder.write("size.conf", "PriorityWeightJobSize=100000\n")
    return folder


def record(folder, third_start):
    """Three jobs of 1000 s, each for the whole machine."""
    folder.write("site/trace.txt", "JobID|User|Account|Submit|Start|ElapsedRaw|NCPUS\n" + "".join(
        f"{job}|ann|bio|{BEGIN}|{BEGIN + start}|1000|16\n"
        for job, start in enumerate([0, 1000, third_start], 1)))


def test_the_default_model_follows_from_the_input(folder):
    folder.write("jobs.swf", "1 0 -1 60 4 -1 -1 4 100 -1 1 1 1 -1 -1 -1 -1 -1\n")
    for words, scheduler, runs in [("site", "slurm", 8), ("site --cpus=16", "easy", 1),
                                   ("jobs.swf --conf=site/slurm.conf", "easy", 1),
                                   ("jobs.swf --cpus=8 --nodes=2 --scheduler=slurm", "slurm", 8)]:
        result = folder.json("simulate", *words.split())
        assert (result["scheduler"], result["runs"]) == (scheduler, runs)


def test_policies_differ_only_beyond_their_spread(folder):
    folder.write("same.conf", "PriorityWeightAge=2000\n")
    command = ["simulate", "site", "--conf=site/slurm.conf", "--conf=same.conf", "--conf=size.conf"]
    result = folder.json(*command)
    own, same, other = result["policies"]
    assert own["spread"]["mean_wait"] > 0 and own["jobs"] == 100
    assert own["spread"].keys() <= own.keys()
    assert not any(same["beyond_spread"].values())
    assert "no difference beyond the spread in mean wait" in same["comparison"]
    assert other["beyond_spread"]["mean_wait"]
    assert folder.json(*command) == result != folder.json(*command, "--seed=2")


def test_it_leads_with_the_match_only_for_the_sites_own_policy(folder):
    record(folder, 2000)
    assert folder.run("simulate", "site")[0].startswith("Match with what happened")
    result = folder.json("simulate", "site", "--conf=size.conf", "--conf=site/slurm.conf")
    assert (result["match"]["policy"], result["match"]["grade"]) == ("slurm.conf", "close")
    for change in "--conf=size.conf", "--set=PriorityWeightAge=1":
        assert folder.run("simulate", "site", change)[0].startswith("No policy here is known")
    record(folder, 9000)
    assert "poor match" in folder.run("simulate", "site")[0]
    assert "poor match" in folder.run("simulate", "site", "-P")[1]


@pytest.mark.parametrize("words, status, message", [
    ("simulate site --scheduler=fast", 2, "fast not in {slurm,easy}"),
    ("simulate site --runs=0", 2, "--runs must be"),
    ("simulate site --cpus=16 --scheduler=slurm", 2, "needs nodes"),
    ("simulate site --warm-up=5", 2, "ambiguous"),
    ("simulate site --warm-up=50d", 1, "leaves no job"),
    ("simulate site --jobs=site/trace.txt", 1, "uses that file already"),
    ("collect new --set=PriorityWeightAge=1", 2, "--set"),
    ("collect new --days=0", 2, "--days must be"),
    ("collect new --from=soon", 2, "not a date"),
    ("collect site", 1, "nor an earlier collection"),
])
def test_a_mistake_is_named(folder, words, status, message):
    assert message in folder.run(*words.split(), status=status)[1]


def test_a_long_wait_shows_progress_on_a_terminal(folder):
    ours, theirs = pty.openpty()
    process = subprocess.Popen([SPOLICY, "simulate", "-", "--cpus=16"], env=ENVIRONMENT,
                               stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=theirs)
    os.close(theirs)
    assert b"reading standard input" in os.read(ours, 100)
    process.communicate(busy_trace(10).encode(), timeout=60)
    os.close(ours)
    assert process.returncode == 0


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_report_shows_the_match_and_the_spreads(folder):
    record(folder, 2000)
    folder.write("site/slurm.conf", MACHINE + "Licenses=matlab:1\n")
    folder.run("simulate", "site", "--report=page.html")
    page = folder.render("page.html").stdout
    assert '<body data-charts="6">' in page and '<div id="trust" class="close">' in page
    assert "<li>licenses</li>" in page and "<small>±&nbsp;" in page


@needs_runs
def test_micro_is_close_to_the_record(folder):
    result = folder.json("simulate", RUNS / "micro")
    real = result["recorded"]
    assert result["mean_wait"] == pytest.approx(real["mean_wait"], rel=0.10)
    assert result["p95_wait"] == pytest.approx(real["p95_wait"], rel=0.08)
    assert real["mean_absolute_error"] <= 3600 and real["correlation"] >= 0.80


@needs_runs
def test_the_lab_runs_are_close_to_the_record(folder):
    results = [folder.json("simulate", run) for run in sorted(RUNS.glob("lab-*"))]
    ratios = [each["mean_wait"] / each["recorded"]["mean_wait"] for each in results]
    assert fmean(ratios) == pytest.approx(1, abs=0.07)
    assert fmean(each["recorded"]["mean_absolute_error"] for each in results) <= 15
    assert fmean(each["recorded"]["correlation"] for each in results) >= 0.85
