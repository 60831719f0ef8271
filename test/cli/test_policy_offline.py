# SPDX-License-Identifier: GPL-2.0-or-later
"""The policy file in check, simulate and tune, with no cluster."""

import json
import re
import shutil

import pytest

from replay_folder import BEGIN, HEADER, TOP, Folder, busy_trace

WEIGHTS = "PriorityType=priority/custom\nPriorityWeightFairshare=10000\nPriorityWeightAge=1000\n"


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def errors(folder, *words):
    return json.loads(folder.run("check", "--offline", "--json", *words, status=1)[0])["errors"]


def starts(folder, trace, *words):
    folder.run("simulate", folder.write("trace", trace), "--cpus", "16", "--jobs", "jobs.csv",
               *words)
    return [row["start"] for row in folder.csv("jobs.csv")]


@pytest.mark.parametrize("file", sorted((TOP / "etc").glob("*.policy")), ids=lambda it: it.stem)
def test_each_example_is_valid_under_the_settings_in_its_header(folder, file):
    shutil.copytree(TOP / "etc", folder.path, dirs_exist_ok=True)
    settings = "".join(re.findall(r"^#   (.*\n)", file.read_text(), re.MULTILINE))
    folder.write("site.conf", "PriorityType=priority/custom\n"
                 + settings.replace("/etc/slurm", str(folder.path)))
    answer = folder.json("check", "--offline", "--conf", folder.path / "site.conf")
    assert (answer["errors"], answer["unseen"]) == ([], [])


@pytest.mark.parametrize("page", ["README.md", "docs/policy-file.md", "docs/ledgers.md"])
def test_the_manuals_examples_are_valid(folder, page):
    text = next(block for block in re.findall(r"```ini\n(.*?)```", (TOP / page).read_text(), re.S)
                if "[ledger" in block)
    assert folder.json("check", "--offline", "--policy", folder.write("p", text))["valid"]


@pytest.mark.parametrize("site", ["projects", "gpu-lab", "institute"])
def test_a_sites_policy_file_schedules_as_its_one_line_does(folder, site):
    shutil.copytree(TOP / "etc", folder.path, dirs_exist_ok=True)
    conf = folder.write("site.conf",
                        (TOP / f"etc/{site}.conf").read_text().replace("/etc/slurm/", ""))
    trace = busy_trace(200)
    one_line = starts(folder, trace, "--conf", conf)
    assert one_line != starts(folder, trace)
    assert one_line == starts(folder, trace, "--conf", conf,
                              "--set", f"PriorityParameters=file={site}.policy")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_error_has_its_file_line_and_column_however_the_file_was_saved(folder, encoding):
    (folder.path / "new.policy").write_bytes("# Café\r\nage = min(wiat, 1)\r\n".encode(encoding))
    assert errors(folder, "--policy", "new.policy") == [{
        "file": "new.policy", "line": 2, "column": 11,
        "message": "new.policy line 2, column 11: age: unknown name 'wiat'; did you mean 'wait'?"}]


def test_a_file_that_cannot_be_read_is_an_error(folder):
    assert "absent: No such file" in errors(folder, "--policy", "absent")[0]["message"]
    assert "65536" in errors(folder, "--policy", folder.write("big", "#" * 65537))[0]["message"]
    conf = folder.write("site.conf", "PriorityParameters=file=absent\n")
    assert "is needed" in errors(folder, "--conf", conf, "--set", "policy.age=1")[0]["message"]


def test_a_ledger_with_the_default_keys_schedules_as_the_main_one_does(folder):
    conf = folder.write("site.conf", WEIGHTS + "PriorityDecayHalfLife=60\n")
    trace = busy_trace(200)
    file = folder.write("p", "fairshare = classic(l)\n[ledger l]\n")
    in_ledger = starts(folder, trace, "--conf", conf, "--policy", file)
    assert in_ledger == starts(folder, trace, "--conf", conf, "--set", "policy.fairshare=classic")
    assert in_ledger != starts(folder, trace, "--conf", conf, "--policy", file,
                               "--set", "policy.ledger.l.charge=if(account=='bio',0,cpus)")


def test_the_replay_counts_running_jobs_one_by_one(folder):
    # ann runs two small jobs and bob one, while a fourth fills the machine for 1,000 s.
    jobs = [("ann", 1, 5000), ("ann", 1, 5000), ("bob", 4, 5000), ("cy", 10, 1000),
            ("ann", 10, 100), ("bob", 10, 100)]
    trace = HEADER + "".join(f"{number}|{user}|a|{BEGIN + number}|{run}|100|{cpus}\n"
                             for number, (user, cpus, run) in enumerate(jobs, 1))
    ann, bob = starts(folder, trace, "--set", "policy.site=100-user_running_jobs")[4:]
    assert bob < ann


def test_tune_does_not_resume_under_another_policy_file(folder):
    conf = folder.write("site.conf", WEIGHTS + "PriorityParameters=file=p\n")
    words = ("tune", folder.write("trace", busy_trace(200)), "--cpus", "16", "--conf", conf,
             "--trials", "2", "--state", "tuning")

    def journals_after(charge):
        folder.write("p", f"fairshare = classic(l)\n[ledger l]\ncharge = {charge}\n")
        folder.run(*words)
        return len({file.name[:16] for file in folder.path.glob("tuning/*")})

    assert [journals_after(charge) for charge in ("cpus", "cpus", "1")] == [1, 1, 2]
