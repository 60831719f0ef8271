# SPDX-License-Identifier: GPL-2.0-or-later
"""The limits that depend on the plugin's counters."""

import pytest

from support import (HOUR, MINUTE, NO_DECAY, Clock, all_running, eventually, finish, job_time,
                     policy, ran, recalculated, running, steadily)


def test_spent_budgets_hold_jobs_back_until_they_decay(cluster):
    cluster.add_accounts({"top": [], "walled": ["bob"], "plain": ["cy", "di"]})
    cluster.add_accounts({"below": ["ann"]}, parent="top")
    cluster.sacctmgr("modify account top set GrpTRESMins=cpu=100")
    cluster.sacctmgr("modify account walled set GrpWall=10")
    cluster.sacctmgr("add qos chosen GrpTRESMins=cpu=100")
    cluster.sacctmgr("add qos attached GrpWall=10")
    cluster.sacctmgr("modify user cy set QOS+=chosen")
    clock = Clock(cluster).start(policy(
        "PriorityDecayHalfLife=10:00:00", "PartitionName=main Nodes=ALL Default=YES",
        "PartitionName=limited Nodes=ALL QOS=attached"))
    options = {"ann": "", "bob": "", "cy": "-q chosen", "di": "-p limited"}
    jobs = all_running(cluster, {user: f"-c 10 -t 9 {each}" for user, each in options.items()})
    clock.advance(12 * MINUTE)
    for job in jobs.values():
        ran(cluster, job)
    recalculated(cluster)

    waiting = [cluster.submit(user, f"-c 10 -t 1 {each}") for user, each in options.items()]
    eventually(lambda: [job.reason for job in cluster.squeue("-S i")],
               ["AssocGrpCPUMinutesLimit", "AssocGrpWallLimit", "QOSGrpCPUMinutesLimit",
                "QOSGrpWallLimit"])
    clock.advance(10 * HOUR)
    for job in waiting:
        cluster.wait_for(job, "RUNNING")


def test_a_limit_on_running_minutes_frees_up_as_jobs_run(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    cluster.sacctmgr("modify account physics set GrpTRESRunMins=cpu=1500")
    clock = Clock(cluster).start(policy())
    running(cluster, "ann", "-c 10 -t 100")
    second = cluster.submit("ann", "-c 10 -t 100")
    clock.advance(45 * MINUTE)
    steadily(cluster, lambda: cluster.job(second)["Reason"], "AssocGrpCPURunMinutesLimit")
    clock.advance(10 * MINUTE)
    cluster.wait_for(second, "RUNNING")


@pytest.mark.parametrize("partition_qos", ["attached", "normal"])
def test_submitting_a_heterogeneous_job_leaves_the_running_minutes(cluster, partition_qos):
    """Slurm 26.05 tries its components against the limits, and then tells the plugin they ended."""
    cluster.add_accounts({"physics": ["ann"]})
    cluster.sacctmgr("add qos attached")
    cluster.sacctmgr("modify account physics set GrpTRESRunMins=cpu=2500")
    cluster.start(policy(f"PartitionName=main Nodes=ALL Default=YES QOS={partition_qos}",
                         period="1h"))
    first, _ = (running(cluster, "ann", "-c 10 -t 100") for _ in range(2))

    def minutes():
        qos, assoc = cluster.qos_usage(), cluster.assoc_usage()
        return [record.tres_run_mins["cpu"] for record in (
            assoc["physics", "ann"], assoc["physics", ""], qos["normal"], qos[partition_qos])]

    assert minutes() == pytest.approx([2000] * 4, abs=20)
    later = "-c 2 -t 100 --begin=now+1day"
    cluster.submit("ann", f"{later} : {later}")
    assert minutes() == pytest.approx([2000] * 4, abs=20)
    finish(cluster, first)
    eventually(minutes, pytest.approx([1000] * 4, abs=20))
    too_big = cluster.submit("ann", "-c 20 -t 100")
    eventually(lambda: cluster.job(too_big)["Reason"], "AssocGrpCPURunMinutesLimit")


def test_a_usage_threshold_compares_with_the_fair_share_column(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    cluster.sacctmgr("modify qos normal set UsageThreshold=500 Flags=EnforceUsageThreshold")
    cluster.start(policy("PriorityWeightFairshare=1000",
                         parameters="fairshare=if(user=='ann',0.4,0.6)"))
    low = cluster.submit("ann")
    running(cluster, "bob")
    eventually(lambda: cluster.job(low)["Reason"], "QOSUsageThreshold")


def test_running_minutes_follow_the_time_limit_and_usage_factor(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    cluster.sacctmgr("modify qos normal set UsageFactor=2")
    clock = Clock(cluster).start(policy())
    job = running(cluster, "ann", "-c 2 -t 10")

    def minutes():
        return [record.tres_run_mins["cpu"] for record in
                (cluster.assoc_usage()["physics", ""], cluster.qos_usage()["normal"])]

    steadily(cluster, minutes, pytest.approx([39, 39], abs=1))
    cluster.run(f"scontrol update job {job} TimeLimit=20")
    steadily(cluster, minutes, pytest.approx([79, 79], abs=1))
    clock.advance(5 * MINUTE)
    eventually(minutes, pytest.approx([59, 59], abs=1))
    finish(cluster, job)
    steadily(cluster, minutes, [0, 0])


@pytest.mark.parametrize("partition_qos", ["attached", "normal"])
def test_running_minutes_fall_steadily_through_reconfigures(cluster, partition_qos):
    cluster.add_accounts({"physics": ["ann"]})
    cluster.sacctmgr("add qos attached")
    clock = Clock(cluster).start(policy(
        NO_DECAY, f"PartitionName=main Nodes=ALL Default=YES QOS={partition_qos}"))
    job = running(cluster, "ann", "-c 2 -t 10:00:00")
    end = job_time(cluster, job, "EndTime")

    def records():
        qos = cluster.qos_usage()
        return cluster.assoc_usage()["physics", "ann"], qos["normal"], qos[partition_qos]

    def minutes():
        return [record.tres_run_mins["cpu"] for record in records()]

    def crash():
        cluster.kill()
        clock.start()

    for disturb in (lambda: cluster.run("scontrol setdebug info; scontrol setdebugflags +Gres"),
                    cluster.reconfigure, clock.restart, crash):
        clock.advance(2 * HOUR)
        recalculated(cluster)
        disturb()
        recalculated(cluster)
        assert minutes() == pytest.approx([2 * (end - clock.now()) / MINUTE] * 3, abs=1.5)
    used = 2 * finish(cluster, job)
    steadily(cluster, minutes, [0, 0, 0])
    assert [record.raw for record in records()] == [used] * 3


@pytest.mark.parametrize("plugin", ["multifactor", "custom"])
def test_a_usage_threshold_holds_a_job_whose_priority_an_admin_set(cluster, plugin):
    """It then goes by the classic factor, without the weight: 2^(-1/0.5) at most, for ann."""
    cluster.add_accounts({"physics": ["ann", "bob"]})
    cluster.set_usage({("physics", "ann"): 1e6})
    cluster.sacctmgr("modify qos normal set UsageThreshold=0.4 Flags=EnforceUsageThreshold")
    cluster.start(policy("PriorityWeightFairshare=1000"), plugin=plugin)
    cluster.drain()
    job = cluster.submit("ann")
    eventually(lambda: cluster.priority(job).fairshare > 1, True)
    cluster.run(f"scontrol update JobId={job} Priority=5000")
    if plugin == "custom":
        recalculated(cluster)
    else:
        cluster.restart()  # the only way to hasten its recalculation
    cluster.resume()
    running(cluster, "bob")
    eventually(lambda: cluster.job(job)["Reason"], "QOSUsageThreshold")
