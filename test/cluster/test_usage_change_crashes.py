# SPDX-License-Identifier: GPL-2.0-or-later
"""A change to usage is made once or not at all, whoever dies when."""

import json
import os
import signal
import subprocess

import pytest

import lab
from support import HOUR, NO_DECAY, compile_library, policy, recalculated, usage

DEBIT = "exec spolicy usage adjust -A physics -u ann --hours 1 --reason test"


def begin(cluster, options="-i"):
    return subprocess.Popen(f"{DEBIT} {options}", shell=True, env=cluster.env, text=True,
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def hours_charged(cluster):
    """Once the log has been seen to agree."""
    recalculated(cluster)
    entries = json.loads(cluster.run("spolicy usage log --json"))["entries"]
    assert usage(cluster).get("ann", 0) == len(entries) * HOUR
    return len(entries)


@pytest.mark.slow
def test_the_controller_dies_at_each_step_and_the_command_says_what_became_of_it(cluster):
    """The steps: taken; each state file; the heartbeat; Slurm's file of decay; the answer."""
    cluster.add_accounts({"physics": ["ann"]})
    faults = str(compile_library("file_faults", cluster.dir))
    applied = []
    for step in range(1, 7):
        cluster.start(policy(NO_DECAY, period="1h"), slurmd=False,
                      env={"LD_PRELOAD": faults, "KILL_AT": str(step)})
        command = begin(cluster)
        lab.until(lambda: not cluster.alive(), what="the crash")
        said = command.communicate()[0]
        applied.append(command.returncode == 0)
        assert ("Applied" if applied[-1] else "Nothing was changed") in said
        cluster.start(policy(NO_DECAY), slurmd=False)
        assert hours_charged(cluster) == sum(applied)
        cluster.kill()
    assert applied == [False, *[True] * 5]


@pytest.mark.parametrize("controller", ["lives", "dies"])
def test_the_command_dies_with_its_request_in_the_folder(cluster, controller):
    cluster.add_accounts({"physics": ["ann"]})
    cluster.start(policy(NO_DECAY), slurmd=False)
    command = begin(cluster, "")
    assert "Usage, in hours" in command.stdout.readline()
    os.kill(cluster.pid(), signal.SIGSTOP)
    command.stdin.write("y\n")
    command.stdin.flush()
    request = cluster.state_dir / "priority_custom_request"
    lab.until(request.exists)
    command.kill()
    command.communicate()
    again = request.read_bytes()
    if controller == "lives":
        os.kill(cluster.pid(), signal.SIGCONT)
    else:
        cluster.kill()
        cluster.start(slurmd=False)
    for _ in range(2):  # the second time with the same request put back
        lab.until(lambda: not request.exists())
        assert hours_charged(cluster) == (controller == "lives")
        request.with_name("draft").write_bytes(again)
        request.with_name("draft").rename(request)
