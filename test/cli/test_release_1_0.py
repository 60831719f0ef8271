# SPDX-License-Identifier: GPL-2.0-or-later
"""What release 1.0.0 replayed and saved. Its spolicy wrote the fixture's waits, journal and
training figures, with these options."""

import json
import shutil

import pytest

from replay_folder import TOP, Folder

INPUT = ["trace.txt", "--conf=slurm.conf", "--shares=shares.cfg", "--qos=high=10",
         "--scheduler=easy"]


@pytest.fixture
def folder(tmp_path):
    return Folder(shutil.copytree(TOP / "test/cli/fixtures/tune-1.0.0", tmp_path / "old"))


def test_the_easy_model_gives_the_same_waits(folder):
    folder.run("simulate", *INPUT, "--jobs=jobs.csv")
    assert [{key: row[key] for key in ("job_id", "wait")}
            for row in folder.csv("jobs.csv")] == folder.csv("waits.csv")


def test_its_journal_resumes(folder):
    result = folder.json("tune", *INPUT, "--trials=8", "--state=journal")
    assert result["resumed"] == 8
    old = json.loads((folder.path / "training.json").read_text())
    assert result["training"]["jobs"] == old["jobs"]
    assert old["baseline"].items() <= result["training"]["baseline"].items()
