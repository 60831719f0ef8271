# SPDX-License-Identifier: GPL-2.0-or-later
"""Folders that earlier releases stored still open. Each release's own spolicy wrote its fixture."""

import shutil

import pytest

from replay_folder import TOP, Folder

TUNE = ["tune", "trace.txt", "--conf=slurm.conf", "--shares=shares.cfg", "--qos=high=10",
        "--scheduler=easy", "--trials=8"]


@pytest.fixture
def stored(tmp_path):
    return lambda name: Folder(shutil.copytree(TOP / "test/cli/fixtures" / name, tmp_path / name))


def test_a_tune_folder_of_1_0_serves_and_keeps_its_trials(stored):
    folder = stored("tune-1.0.0")
    old, = (folder.path / "journal").iterdir()
    trials = old.read_text()
    assert folder.json(*TUNE, "--state=journal")["training"] == folder.json(*TUNE)["training"]
    assert old.read_text() == trials

    # Its lines have one figure less than today's.
    new, = set((folder.path / "journal").iterdir()) - {old}
    width = len(trials.splitlines()[0].split())
    new.write_text("".join(" ".join(line.split()[:width]) + "\n"
                           for line in new.read_text().splitlines()))
    assert folder.json(*TUNE, "--state=journal")["resumed"] == 8


def test_a_collected_folder_of_1_1_opens_whole(stored):
    """On one node, ann had MaxJobs=1 and ran three jobs, one of them exclusive. bob ran one under
    the QOS high, with a line break in its command."""
    folder = stored("collect-1.1.0")
    result = folder.json("simulate", ".", "--jobs=jobs.csv")
    assert (result["scheduler"], result["jobs"], result["skipped"]) == ("slurm", 4, 0)
    assert result["cpus"] == 8 and result["not_modelled"] == []
    assert result["settings"]["PriorityParameters"] == "file=files/site.policy"
    rows = folder.csv("jobs.csv")
    assert [(row["user"], row["account"], row["qos"]) for row in rows] == [
        ("ann", "bio", "normal")] * 3 + [("bob", "law", "high")]
    assert rows[0]["end"] <= rows[1]["start"] and rows[1]["end"] <= rows[2]["start"]
    assert {row["name"]: row["shares"] for row in folder.json("report", ".")["rows"]} == {
        "bio": 3 / 5, "law": 1 / 5}  # the user root has one share too
