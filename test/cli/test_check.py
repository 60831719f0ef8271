# SPDX-License-Identifier: GPL-2.0-or-later
"""spolicy check, and the habits of the command, with no cluster."""

import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
SPOLICY = Path(os.environ.get("LAB_BUILD_DIR", SOURCE / "build")).resolve() / "spolicy"
PUBLIC = SOURCE.parent / "shared/data/settings"
SOUND = "PriorityType=priority/custom\nPriorityWeightAge=1000\nPriorityWeightFairshare=10000\n"
COMMANDS = ["check", "explain", "quote", "shares", "whatif", "forecast", "report", "simulate",
            "tune"]


def spolicy(*arguments, stdin=""):
    return subprocess.run([SPOLICY, *arguments], input=stdin, text=True, capture_output=True,
                          env=os.environ | {"SLURM_CONF": "/nonexistent/slurm.conf"})


def check(text="", conf="-"):
    done = spolicy("check", "--offline", "--json", "--conf", conf, stdin=text)
    answer = json.loads(done.stdout)
    assert done.returncode == (1 if answer["errors"] else 0)
    return answer


@pytest.mark.parametrize("conf", sorted((SOURCE / "etc").glob("*.conf")), ids=lambda it: it.stem)
def test_the_examples_get_no_noise(conf):
    answer = check(conf=conf)
    assert (answer["errors"], answer["warnings"]) == ([], [])


def test_accepts_the_settings_of_public_sites():
    if not PUBLIC.is_dir():
        pytest.skip("../shared/data/settings is absent")
    answers = {file.stem: check(conf=file) for file in PUBLIC.glob("*.conf")}
    assert len(answers) >= 16 and not any(answer["errors"] for answer in answers.values())
    # 11 means seven minutes; in 16 a week's wait is worth 0.05% of fair share.
    assert {name: [each["setting"] for each in answer["warnings"]]
            for name, answer in answers.items() if answer["warnings"]} == {
        "11": ["PriorityMaxAge"], "16": ["PriorityWeightAge"]}


@pytest.mark.parametrize("lines, words", [
    ("PriorityFlags=NO_FAIRTREE", "did you mean 'NO_FAIR_TREE'?"),
    ("PriorityWeightAge=3000000000\nPriorityWeightFairshare=3000000000", "overflow"),
    ("PriorityWeightFairshare=10000000", "drowned by PriorityWeightFairshare"),
    ("PriorityWeightAge=30\nPriorityWeightFairshare=100", "tie"),
    ("PriorityParameters=qos=1", "PriorityWeightQOS is 0"),
    ("PriorityParameters=site=cpus", "drops site_factor"),
    ("PriorityFlags=INCR_ONLY\nPriorityParameters=age=wait/account_sum(wait)", "INCR_ONLY"),
    ("PriorityFlags=INCR_ONLY\nPriorityParameters=age=1-age_factor", "as time passes"),
    ("PriorityFlags=NO_FAIR_TREE\nPriorityParameters=fairshare=classic", "drop the flag"),
    ("PriorityMaxAge=7", "7 minutes"),
    ("PriorityParameters=age=age_factor\nPriorityParameters=usage_window=7d", "replaces all of"),
    ("PriorityParameters=age=1#2", "starts a comment"),
    ("PartitionName=a Colour=red", "refuses the key 'Colour'"),
    ("PartitionName=a\nPartitionName=DEFAULT TRESBillingWeights=CPU=2", "move it"),
    ("PriorityWeightTRES=Mem=10000\nPriorityFlags=NO_NORMAL_TRES\nNodeName=n RealMemory=500000\n"
     "PartitionName=a Nodes=n", "overflow"),
    ("PriorityType=priority/multifactor\nPriorityParameters=age=1", "is ignored")])
def test_warns_once_of_what_is_unwise(lines, words):
    warning, = check(SOUND + lines)["warnings"]
    assert words in warning["message"] and warning["line"] in (2, 4, 5)


@pytest.mark.parametrize("lines", [
    "PriorityFlags=INCR_ONLY\nPriorityParameters=age=min(wait/time_limit,10)/10",
    "PriorityFlags=INCR_ONLY\nPriorityParameters=age=1d/(deadline-now)",
    "PriorityParameters=site=site_factor+cpus", "PriorityWeightQOS=10000000",
    "PriorityFlags=NO_NORMAL_QOS\nPriorityWeightQOS=1", "PriorityMaxAge=7:00"])
def test_is_quiet_about_what_is_sound(lines):
    assert check(SOUND + lines)["warnings"] == []


@pytest.mark.parametrize("line, words", [
    ("PriorityParameters=fairshare=min(levle_fs,1)", "did you mean 'level_fs'?"),
    ("PriorityParameters=age=wait / 7d", "double quotes"),
    ("PriorityType=priority/costum", "did you mean 'priority/custom'?"),
    ("PartitionName=a TRESBillingWeights=CPU=1, Mem=1G", "the space before 'Mem'"),
    ("NodeName=n RealMemroy=5", "did you mean 'RealMemory'?"),
    ("SlurmctldHost=c\nNodeName=n[1-4]\nPartitionName=a Nodes=n[1-5]", "defines 'n5'"),
    ("PriorityWeightTRES=CPUs=1", "did you mean 'cpu'?"),
    ("PriorityFlags=NO_FAIR_TREE\nFairShareDampeningFactor=0", "at least 1")])
def test_errors_have_file_line_and_advice(tmp_path, line, words):
    conf = tmp_path / "priority.conf"
    conf.write_text(SOUND + line)
    error, = check(conf=conf)["errors"]
    assert (error["file"], error["line"]) == (str(conf), 4 + line.count("\n"))
    assert words in error["message"]


def test_reads_the_tables_or_says_that_it_cannot(tmp_path):
    conf = tmp_path / "priority.conf"
    conf.write_text(SOUND + "PriorityParameters=age=today<account.end_date,account_data=p.csv")
    assert "p.csv" in check(conf=conf)["unseen"][0]
    for text, words in [("account,end_date\na,03/04/2026", "p.csv line 2"),
                        ("account,enddate\na,2026-04-03", "did you mean 'enddate'?")]:
        (tmp_path / "p.csv").write_text(text)
        assert words in check(conf=conf)["errors"][0]["message"]


@pytest.mark.parametrize("arguments, status, words", [
    ("usage refnud 1", 2, "did you mean 'refund'?"), ("usage refund 1 --hours 2", 2, "--hours"),
    ("usage adjust -A bio", 2, "--hours is required"), ("usage rebuild", 2, "--reason"),
    ("", 2, "no command"), ("explian 1", 2, "did you mean 'explain'?"),
    ("explain 1 --me", 2, "JOB"),
    ("quote -t soon", 2, "--time"), ("quote /nonexistent/x", 1, "No such file"),
    ("check --ofline", 2, "did you mean '--offline'?"), ("whatif --after 5", 2, "add a unit"),
    ("forecast --others busy", 2, "steady"), ("shares --prometheus -P", 2, "--prometheus"),
    ("check slurm.conf", 2, "--conf"), ("check --offline --conf -", 1, "no priority settings"),
    ("check --conf /nonexistent/x", 1, "No such file")])
def test_exit_status(arguments, status, words):
    done = spolicy(*arguments.split())
    assert done.returncode == status and words in done.stdout + done.stderr
    if arguments:
        assert json.loads(spolicy(*arguments.split(), "--json").stdout)["errors"]


def test_a_key_of_slurms_is_not_taken_for_a_misspelt_priority_setting():
    assert check(SOUND + "PreemptParameters=send_user_signal")["errors"] == []


def test_strict_fails_on_a_warning():
    no_table = "PriorityParameters=age=account.x,account_data=/nonexistent/x.csv"
    for text, status in (SOUND, 0), (SOUND + "PriorityMaxAge=7", 1), (SOUND + no_table, 1):
        assert spolicy("check", "--strict", "--conf", "-", stdin=text).returncode == status


def test_colour_only_on_a_terminal_and_never_from_the_input(tmp_path):
    conf = tmp_path / "x.conf"
    conf.write_text(SOUND + "PriorityFlags=\x1b[2J")
    arguments = ["check", "--offline", "--conf", conf]
    assert "\x1b" not in spolicy(*arguments).stdout
    for extra, coloured in ({}, True), ({"NO_COLOR": "1"}, False):
        reader, terminal = pty.openpty()
        subprocess.run([SPOLICY, *arguments], stdout=terminal, env={"TERM": "xterm"} | extra)
        shown = os.read(reader, 4096)
        os.close(reader)
        os.close(terminal)
        assert (b"\x1b[33m" in shown) == coloured and b"\x1b[2J" not in shown


def completions(*words):
    script = ('. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _spolicy "$1"; '
              'printf "%s\\n" "${COMPREPLY[@]}"')
    return subprocess.check_output(["bash", "-c", script, SOURCE / "packaging/spolicy.bash",
                                    SPOLICY, *words], text=True).split()


@pytest.mark.parametrize("command", [*COMMANDS, *(f"usage {action}" for action in (
    "receipts", "adjust", "refund", "rebuild", "log"))])
def test_help_manual_and_completion_agree(command):
    words = command.split()
    usage, _, examples = spolicy(*words, "--help").stdout.partition("Examples:")
    assert f"spolicy {command}" in examples
    options = set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", usage, re.MULTILINE))
    manual = (SOURCE / "docs/man/spolicy.1.scd").read_text()
    assert "--json" in options and all(f"*{option}*" in manual for option in options)
    assert words[-1] in completions(*words[:-1], words[-1][:2])
    assert set(completions(*words, "--")) == options
