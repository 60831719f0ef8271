# SPDX-License-Identifier: GPL-2.0-or-later
"""The manual's links, and its examples that need no cluster.

A function `scene_NAME` fills the folder for the scene NAME.
"""

import operator
import random
import subprocess

import pytest

import manual
from replay_folder import BEGIN, SPOLICY, Folder


def scene_offline(folder):
    """An empty folder."""


def scene_offline_site(folder):
    """`site` has a made-up week of jobs. They started when they do in one replay."""
    (folder.path / "site").mkdir()
    folder.write("site/slurm.conf", "SlurmctldHost=head\nSelectType=select/cons_tres\n"
                 "SelectTypeParameters=CR_Core\nSchedulerParameters=bf_interval=300\n"
                 "PriorityType=priority/custom\nPriorityWeightFairshare=10000\n"
                 "PriorityWeightAge=1000\nNodeName=n[1-4] CPUs=16\n"
                 "PartitionName=main Nodes=ALL Default=YES\n")
    members = {"ann": "physics", "bob": "physics", "cat": "biology"}
    folder.write("site/shares.cfg", "Cluster - 'campus'\nParent - 'root'\n"
                 "Account - 'physics':Fairshare=600\nAccount - 'biology':Fairshare=400\n"
                 + "".join(f"Parent - '{account}'\nUser - '{user}'\n"
                           for user, account in members.items()))
    draw = random.Random(1)
    rows = []
    for job in range(1, 201):
        user, hours = draw.choice(list(members)), draw.choice([1, 2, 4, 8])
        cpus = draw.choice([1, 4, 8, 16, 32])
        rows.append(f"{job}|{user}|{members[user]}|main|{BEGIN + job * 3000}|{hours * 3600}|"
                    f"{hours * 90}|{cpus}|{(cpus + 15) // 16}")
    header = "JobID|User|Account|Partition|Submit|ElapsedRaw|TimelimitRaw|NCPUS|NNodes"
    folder.write("site/trace.txt", "\n".join([header, *rows, ""]))
    folder.run("simulate", "site", "--runs=1", "--seed=99", "--jobs=jobs.csv")
    started = [f"{row}|{job['start']}" for row, job in zip(rows, folder.csv("jobs.csv"))]
    folder.write("site/trace.txt", "\n".join([f"{header}|Start", *started, ""]))


@pytest.mark.parametrize("page, scene", manual.pages_and_scenes(live=False))
def test_the_examples_show_real_output(tmp_path, page, scene):
    folder = Folder(tmp_path)
    globals()[f"scene_{scene}"](folder)
    environment = folder.environment | {"PATH": f"{SPOLICY.parent}:/usr/bin:/bin"}

    def run(script, _):
        return subprocess.run(script, shell=True, cwd=tmp_path, env=environment, text=True,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE).stdout

    manual.check(page, scene, run, operator.eq)


@pytest.mark.parametrize("real, agrees", [
    ("job 4  used 1,004.5 by 2031-01-02T03:04:05 (2m 1s ago)\nmore\nend", True),
    ("job 4 used 1,000.0 by 2027-03-01T10:00:00 (5s ago)\nend", True),
    ("job 5 used 1,000.0 by 2027-03-01T10:00:00 (5s ago)\nend", False),
    ("job 4 used 1,020.0 by 2027-03-01T10:00:00 (5s ago)\nend", False),
    ("job 4 paid 1,000.0 by 2027-03-01T10:00:00 (5s ago)\nend", False),
    ("job 4 used 1,000.0 by 2027-03-01T10:00:00 (5s ago)\nend\nmore", False),
    ("", False)])
def test_on_a_cluster_only_times_and_small_moves_are_free(real, agrees):
    shown = ["job 4 used 1,000.0 by 2027-03-01T10:00:00 (5s ago)", "...", "end"]
    assert manual.agrees(shown, real.splitlines(), manual.same_on_a_cluster) == agrees


def test_every_link_leads_to_a_file_and_a_heading():
    assert manual.broken_links(manual.TOP) == []
