# SPDX-License-Identifier: GPL-2.0-or-later
"""What simulate says of losers, of differences that do not hold, and of a poor match."""

import re

import pytest

from replay_folder import BEGIN, HEADER, Folder

HOUR = 3600


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path)
    folder.write("fifo.conf", "PriorityWeightAge=1\n")
    folder.write("small.conf", "PriorityWeightJobSize=1000\nPriorityFavorSmall=YES\n")
    return folder


def compare(folder, jobs, machine=("--cpus=100",)):
    """Each job is an account, hours and CPUs. They arrive a second apart, on 100 CPUs."""
    folder.write("trace", HEADER + "".join(
        f"{at + 1}|ann|{account}|{BEGIN + at}|{hours * HOUR}|{hours * 60}|{cpus}\n"
        for at, (account, hours, cpus) in enumerate(jobs)))
    return folder.run("simulate", "trace", *machine, "--conf=fifo.conf", "--conf=small.conf")[0]


def test_the_losers_are_named_though_the_mean_falls(folder):
    output = compare(folder, [("first", 1, 100), ("wide", 4, 100), ("slim", 1, 10)])
    assert "the mean wait falls from 2h to 59m 59s" in output
    assert re.search(r"a CPU count of 65-256 \(2 jobs\), from 30m to \w+ \(\+100%\)", output)
    assert "the account wide (1 job), from 59m 59s to 2h (+100%)" in output


@pytest.mark.parametrize("machine", [["--cpus=100"], ["--scheduler=easy"], ["--runs=2"]])
@pytest.mark.parametrize("jobs, names_a_loser", [
    # With 102 CPUs, the last job fits beside the others and nobody waits for it.
    ([("first", 1, 100), ("wide", 4, 100), ("slim", 1, 2)], False),
    # With 98 CPUs, the last three run one by one and take as long each, so any order will do.
    ([("first", 1, 98), ("wide", 2, 98), ("half", 2, 50), ("half", 2, 50)], True)])
def test_a_difference_must_hold_on_a_resized_machine(folder, machine, jobs, names_a_loser):
    folder.write("fifo.conf", "NodeName=n[1-50] CPUs=2\nPartitionName=p Nodes=ALL Default=YES\n"
                 "SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU\nPriorityWeightAge=1\n")
    output = compare(folder, jobs, machine)
    assert "no difference that holds on a machine 2% larger or smaller in mean wait" in output
    assert ("The mean wait rises" in output) == names_a_loser
    if not names_a_loser:
        assert "but not on a machine 2% larger or smaller, the mean wait rises most for" in output


@pytest.mark.parametrize("slim, holds", [(2, False), (10, True)])
def test_an_accounts_change_must_hold_there_too(folder, slim, holds):
    compare(folder, [("first", 1, 100), ("wide", 4, 100), ("slim", 1, slim)])
    _, small = folder.json("simulate", "trace", "--cpus=100", "--conf=fifo.conf",
                           "--conf=small.conf")["policies"]
    assert {row["account"]: row["beyond_spread"]["mean_wait"] for row in small["accounts"]} == {
        "first": False, "wide": holds, "slim": holds}
    assert [row["beyond_spread"]["mean_wait"] for row in small["sizes"]] == [holds, holds]


def test_a_poor_match_says_what_the_trace_shows(folder):
    # ann waits three hours on an empty machine. bob waits one, while she has 6 of its 10 CPUs.
    folder.write("trace", "JobID|User|Submit|Start|ElapsedRaw|NCPUS\n"
                 f"1|ann|{BEGIN}|{BEGIN + 3 * HOUR}|{HOUR}|6\n"
                 f"2|bob|{BEGIN + 3 * HOUR}|{BEGIN + 4 * HOUR}|{HOUR}|5\n")
    match = folder.json("simulate", "trace", "--cpus=10", "--conf=fifo.conf")["match"]
    assert match["grade"] == "poor"
    for lead in ["no Eligible column", "75% of the real waiting", "that: 'ann' (100%).",
                 "The machine has 10 CPUs here, but at most 6 were in use"]:
        assert lead in match["message"]


@pytest.mark.parametrize("recorded, grade", [(11, "close"), (14, "rough"), (6, "inconclusive"),
                                             (30, "poor")])
def test_a_miss_of_a_few_seconds_is_graded_by_its_part_of_the_wait(folder, recorded, grade):
    # On one CPU the second job waits for the 10 s of the first.
    folder.write("trace", "JobID|User|Submit|Start|ElapsedRaw|NCPUS\n"
                 f"1|ann|{BEGIN}|{BEGIN}|10|1\n2|bob|{BEGIN}|{BEGIN + recorded}|10|1\n")
    result = folder.json("simulate", "trace", "--cpus=1", "--conf=fifo.conf")
    assert (result["mean_wait"], result["match"]["grade"]) == (5, grade)
