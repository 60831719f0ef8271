# SPDX-License-Identifier: GPL-2.0-or-later
"""However a job ends, it is charged for what it ran, once.

Slurm tells the plugin of an end only with AccountingStorageEnforce=limits, so each test runs both
ways.
"""

import shlex
import sys

import pytest

import lab
from support import (NO_DECAY, NO_LIMITS, Clock, accounted, all_running, assert_mirrored,
                     eventually, finish, job_time, mirror_ledgers, policy, ran, recalculate_now,
                     running, steadily, usage)

both_ways = pytest.mark.parametrize("enforce", ["", NO_LIMITS], ids=["limits", "no-limits"])
NODE = "CPUs=64 RealMemory=524288"


def report_out_of_memory(cluster, job):
    """As srun does when the kernel kills a task, which would need cgroups."""
    program = ("import ctypes; slurm = ctypes.CDLL('libslurm.so', ctypes.RTLD_GLOBAL); "
               f"slurm.slurm_init(None); assert slurm.slurm_complete_job({job}, 253) == 0")
    cluster.run(f"{sys.executable} -c {shlex.quote(program)}")


def assert_nothing_is_left_running(cluster):
    for record in (*cluster.assoc_usage().values(), *cluster.qos_usage().values()):
        assert set(record.tres_run_mins.values()) == {0}, record.text


@both_ways
@pytest.mark.parametrize("period", ["1s", "1h"])
def test_every_way_to_end(make_cluster, enforce, period):
    cluster = make_cluster(nodes={"n1": NODE, "fails": NODE, "taken": NODE})
    states = {"completes": "COMPLETED", "errs": "FAILED", "cancelled": "CANCELLED",
              "overruns": "TIMEOUT", "late": "TIMEOUT", "stranded": "NODE_FAIL",
              "preempted": "PREEMPTED", "starved": "OUT_OF_MEMORY"}
    cluster.add_accounts({"physics": [*states, "urgent"]})
    clock = Clock(cluster).start(policy(
        NO_DECAY, enforce, "PreemptType=preempt/partition_prio\nPreemptMode=CANCEL",
        "PartitionName=main Nodes=ALL Default=YES MaxTime=1-0",
        "PartitionName=urgent Nodes=taken PriorityTier=9",
        parameters=mirror_ledgers(), period=period))
    wait = "until [ -e go ]; do sleep 0.2; done"
    jobs = {"completes": cluster.submit("completes", "-w n1 -c 2", wait),
            "errs": cluster.submit("errs", "-w n1 -c 3", f"{wait}; exit 1")}
    jobs |= all_running(cluster, {
        "cancelled": "-w n1 -c 4", "overruns": "-w n1 -c 5 -t 1", "starved": "-w n1 -c 6",
        "late": f"-w n1 -c 7 --time-min=1 --deadline={clock.date(90)}",
        "stranded": "-w fails -c 8 --no-requeue", "preempted": "-w taken -c 9"})

    clock.advance(100)
    (cluster.dir / "work/go").touch()
    cluster.run(f"scancel {jobs['cancelled']}")
    cluster.run("scontrol update NodeName=fails State=DOWN Reason=test")
    cluster.submit("urgent", "-p urgent -c 64", "sleep 1")
    if cluster.version < (25, 11):
        report_out_of_memory(cluster, jobs["starved"])
    else:  # the call takes other arguments
        cluster.run(f"scancel {jobs['starved']}")
        states["starved"] = "CANCELLED"
    for user, job in jobs.items():
        assert cluster.wait_for(job, states[user], "DEADLINE") and ran(cluster, job) >= 100

    expected = {user: used for user, used in accounted(cluster).items() if used}
    clock.advance(50)
    recalculate_now(cluster)
    eventually(lambda: usage(cluster), expected)
    clock.restart()
    recalculate_now(cluster)
    assert usage(cluster) == expected
    account = cluster.assoc_usage()["physics", ""]
    assert account.raw == cluster.qos_usage()["normal"].raw == sum(expected.values())
    assert account.tres_mins["cpu"] == sum(expected.values()) // 60
    assert_nothing_is_left_running(cluster)
    assert_mirrored(cluster, expected)


@both_ways
@pytest.mark.parametrize("period", ["1s", "1h"])
def test_suspensions_and_requeues(cluster, enforce, period):
    users = ("resumed", "dropped", "rerun", "held")
    cluster.add_accounts({"physics": users})
    clock = Clock(cluster).start(policy(
        NO_DECAY, enforce, parameters=mirror_ledgers(), period=period))
    jobs = all_running(cluster, dict.fromkeys(users, "-c 10 -t 60"))
    recalculate_now(cluster)  # else the jump is quicker than the plugin's look each second
    clock.advance(27)
    cluster.run(f"scontrol suspend {jobs['resumed']},{jobs['dropped']}")
    cluster.run(f"scontrol requeue {jobs['rerun']}; scontrol requeuehold {jobs['held']}")
    for user in ("rerun", "held"):
        cluster.wait_for(jobs[user], "PENDING")
    clock.advance(130)  # Slurm keeps a requeued job back for two minutes
    cluster.run(f"scontrol resume {jobs['resumed']}")
    cluster.wait_for(jobs["rerun"], "RUNNING")
    clock.advance(40)
    seconds = {user: finish(cluster, job) for user, job in jobs.items()}

    expected = accounted(cluster)
    assert expected["resumed"] == 10 * seconds["resumed"] < 10 * 130
    assert expected["rerun"] >= 10 * (27 + 40)
    recalculate_now(cluster)
    # Slurm wipes the end time of a requeued run, so the plugin may have it a second late.
    for user in ("rerun", "held") if enforce else ():
        expected[user] = pytest.approx(expected[user], abs=10)
    eventually(lambda: usage(cluster), expected)
    assert_nothing_is_left_running(cluster)
    assert_mirrored(cluster, expected)


@both_ways
@pytest.mark.parametrize("period", ["1s", "1h"])
def test_slurms_own_requeues_and_suspensions(make_cluster, enforce, period):
    cluster = make_cluster(nodes=dict.fromkeys(["fails", "taken", "shared"], NODE))
    cluster.add_accounts({"physics": ["stranded", "ousted", "paused", "urgent"]})
    clock = Clock(cluster).start(policy(
        NO_DECAY, enforce, "PreemptType=preempt/partition_prio\nPreemptMode=SUSPEND,GANG",
        "PartitionName=main Nodes=fails,taken Default=YES PreemptMode=REQUEUE",
        "PartitionName=patient Nodes=shared PreemptMode=SUSPEND",
        "PartitionName=urgent Nodes=taken,shared PriorityTier=9",
        parameters=mirror_ledgers(), period=period))
    jobs = all_running(cluster, {"stranded": "-w fails -c 10", "ousted": "-w taken -c 10",
                                 "paused": "-p patient -c 10"})
    recalculate_now(cluster)
    clock.advance(100)
    cluster.run("scontrol update NodeName=fails State=DOWN Reason=test")
    urgent = running(cluster, "urgent", "-p urgent -N 2 -c 64")
    for user, state in ("stranded", "PENDING"), ("ousted", "PENDING"), ("paused", "SUSPENDED"):
        cluster.wait_for(jobs[user], state)
    clock.advance(60)
    cluster.run(f"scancel {jobs['stranded']} {jobs['ousted']} {urgent}")
    cluster.wait_for(jobs["paused"], "RUNNING")
    clock.advance(20)
    seconds = finish(cluster, jobs["paused"])

    expected = accounted(cluster)
    assert 1200 <= expected["paused"] == 10 * seconds < 1800
    assert min(expected["stranded"], expected["ousted"]) >= 1000
    recalculate_now(cluster)
    for user in ("stranded", "ousted") if enforce else ():
        expected[user] = pytest.approx(expected[user], abs=10)
    eventually(lambda: usage(cluster), expected)
    assert_nothing_is_left_running(cluster)
    assert_mirrored(cluster, expected)


def test_a_run_is_charged_when_its_job_is_requeued_and_cancelled_between_two_looks(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    cluster.start(policy(NO_DECAY, NO_LIMITS, period="1h"))
    job = running(cluster, "ann", "-c 10")
    recalculate_now(cluster)
    lab.until(lambda: cluster.job(job)["RunTime"] >= "00:00:05", what="the job to run on")
    cluster.run(f"scontrol requeue {job}")
    cluster.wait_for(job, "PENDING")
    cluster.run(f"scancel {job}")
    cluster.wait_for(job, "CANCELLED")
    expected = accounted(cluster)["ann"]
    assert expected >= 50
    recalculate_now(cluster)
    eventually(lambda: usage(cluster), {"ann": pytest.approx(expected, abs=10)})


@both_ways
@pytest.mark.parametrize("period", ["1s", "1h"])
@pytest.mark.parametrize("change", ["job {job} NumNodes=1", "NodeName=n2 State=DOWN Reason=test"],
                         ids=["asked", "node-failure"])
def test_a_job_that_shrinks_pays_for_each_size(make_cluster, enforce, period, change):
    cluster = make_cluster(nodes=dict.fromkeys(["n1", "n2"], "CPUs=10 RealMemory=16384"))
    cluster.add_accounts({"physics": ["ann"]})
    clock = Clock(cluster).start(policy(
        NO_DECAY, enforce, parameters=mirror_ledgers(), period=period))
    job = running(cluster, "ann", "-N 2 -n 20 -t 60 --no-kill")
    start = job_time(cluster, job, "StartTime")
    recalculate_now(cluster)
    clock.advance(45)
    cluster.run("scontrol update " + change.format(job=job))
    clock.advance(90)
    finish(cluster, job)
    resize, end = job_time(cluster, job, "ResizeTime"), job_time(cluster, job, "EndTime")
    recalculate_now(cluster)
    expected = {"ann": 20 * (resize - start) + 10 * (end - resize)}
    eventually(lambda: usage(cluster), expected)
    assert_nothing_is_left_running(cluster)
    assert_mirrored(cluster, expected)


@both_ways
@pytest.mark.parametrize("period", ["1s", "1h"])
def test_a_job_pays_from_when_its_node_has_booted(make_cluster, enforce, period):
    cluster = make_cluster(nodes={"n1": f"{NODE} State=CLOUD"})
    cluster.add_accounts({"physics": ["patient", "hasty"]})
    clock = Clock(cluster).start(policy(
        NO_DECAY, enforce, "ResumeProgram=/bin/true\nSuspendProgram=/bin/true",
        "SuspendTime=60000\nResumeTimeout=60000", period=period), slurmd=False)
    jobs = {user: cluster.submit(user, "-c 10 -t 60", "sleep 3600")
            for user in ("patient", "hasty")}
    for job in jobs.values():
        cluster.wait_for(job, "CONFIGURING")
    lab.until(lambda: "POWERING_UP" in cluster.call("scontrol show node n1").stdout,
              what="Slurm to switch the node on")
    allocated = job_time(cluster, jobs["patient"], "StartTime")
    clock.advance(200)
    recalculate_now(cluster)
    finish(cluster, jobs["hasty"])
    cluster.start_slurmd("n1", booted=True)
    clock.advance(30)  # Slurm looks for jobs whose nodes are ready twice a minute
    cluster.wait_for(jobs["patient"], "RUNNING")
    assert job_time(cluster, jobs["patient"], "StartTime") >= allocated + 200
    clock.advance(50)
    seconds = finish(cluster, jobs["patient"])

    # Slurm moves the start only when the boot is over, so a job that gives up pays for its wait.
    expected = accounted(cluster)
    assert expected["patient"] == 10 * seconds and expected["hasty"] >= 2000
    recalculate_now(cluster)
    eventually(lambda: usage(cluster), expected)
    assert_nothing_is_left_running(cluster)


@both_ways
@pytest.mark.sanitize
def test_jobs_are_charged_before_slurm_forgets_them(make_cluster, enforce):
    cluster = make_cluster(nodes={"n1": NODE, "n2": NODE})
    cluster.add_accounts({"physics": ["ann", "bob"]})
    cluster.start(policy(NO_DECAY, enforce, "MinJobAge=2", period="1h"))
    cluster.submit("ann", "-c 10 --array=1-3", "sleep 2")
    cluster.submit("bob", "-c 3 -w n1 : -c 4 -w n2", "sleep 2")
    lab.until(lambda: not cluster.squeue("-t all"), what="Slurm to purge the jobs")
    expected = accounted(cluster)
    assert expected["ann"] >= 60 and expected["bob"] >= 14
    eventually(lambda: usage(cluster), expected)


@both_ways
def test_a_restart_while_completing_and_an_overrun_are_charged_once(cluster, enforce):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    gate = cluster.write("gate", "")
    epilog = cluster.write("epilog", f"#!/bin/sh\nwhile [ -e {gate} ]; do sleep 0.2; done\n")
    epilog.chmod(0o755)
    clock = Clock(cluster).start(policy(NO_DECAY, enforce, f"Epilog={epilog}\nOverTimeLimit=10"))
    jobs = all_running(cluster, {"ann": "-c 2 -t 10", "bob": "-c 2 -t 1"})
    clock.advance(60)
    cluster.run(f"scancel {jobs['ann']}")
    cluster.wait_for(jobs["ann"], "COMPLETING")
    clock.restart()
    clock.advance(60)
    gate.unlink()
    expected = {"ann": 2 * ran(cluster, jobs["ann"]), "bob": 2 * finish(cluster, jobs["bob"])}
    assert expected["bob"] >= 240
    steadily(cluster, lambda: usage(cluster), expected)
    assert_nothing_is_left_running(cluster)
