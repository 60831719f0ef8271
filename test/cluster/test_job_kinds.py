# SPDX-License-Identifier: GPL-2.0-or-later
"""Each kind of job gets its priority at submission, at an update, and each period.

A period of an hour shows that a result did not wait for a recalculation.
"""

import re

import pytest

import lab
from support import (NO_DECAY, NO_LIMITS, TWO_PARTITIONS, column, compile_library, eventually,
                     finish, in_scheduler, logged, policy, priorities, recalculate_now,
                     recalculated, running, steadily)


def start(cluster, *lines, **options):
    cluster.start(policy(*lines, **options), slurmd=False)
    cluster.drain()


@pytest.mark.sanitize
def test_each_partition_has_its_own_priority(bare_cluster):
    cluster = bare_cluster
    start(cluster, TWO_PARTITIONS, period="1h")
    job, reverse = cluster.submit("ann", "-p a,b"), cluster.submit("ann", "-p b,a")
    assert priorities(cluster, job) == priorities(cluster, reverse) == {"a": 250, "b": 1000}
    cluster.run(f"scontrol update job {job} Partition=a")
    assert priorities(cluster, job) == {"a": 250}
    cluster.run(f"scontrol update job {job} Partition=b,a")
    assert priorities(cluster, job) == {"a": 250, "b": 1000}

    # Slurm sorts a job's partitions by tier.
    for higher in "ab":
        cluster.reconfigure(re.sub(f"(PartitionName={higher})", r"\1 PriorityTier=5",
                                   policy(TWO_PARTITIONS)))
        recalculated(cluster)
        assert priorities(cluster, job) == priorities(cluster, reverse) == {"a": 250, "b": 1000}


def test_nice_and_flags_apply_in_each_partition(bare_cluster):
    cluster = bare_cluster
    start(cluster, TWO_PARTITIONS)
    jobs = [cluster.submit("root", f"-p a,b --nice={nice}") for nice in (-100, 5000, 0)]
    recalculated(cluster)
    assert [priorities(cluster, job) for job in jobs[:2]] == [{"a": 350, "b": 1100},
                                                              {"a": 1, "b": 1}]
    cluster.reconfigure(policy(TWO_PARTITIONS, "PriorityFlags=NO_NORMAL_PART"))
    eventually(lambda: priorities(cluster, jobs[2]), {"a": 1000, "b": 4000})


def test_the_tres_column_is_relative_to_each_partition(make_cluster):
    cluster = make_cluster(database=False,
                           nodes=dict.fromkeys(["n1", "n2"], "CPUs=8 RealMemory=16384"))
    start(cluster, "PriorityWeightTRES=CPU=1000", "PartitionName=one Nodes=n1",
          "PartitionName=both Nodes=n1,n2")
    job = cluster.submit("ann", "-c 2 -p one,both")
    steadily(cluster, lambda: priorities(cluster, job), {"one": 250, "both": 125})


def test_a_sum_past_32_bits_is_capped_and_logged(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    cluster.sacctmgr("modify qos normal set Priority=1")
    start(cluster, "PriorityWeightPartition=3000000000\nPriorityWeightQOS=3000000000")
    job = cluster.submit("ann")
    steadily(cluster, lambda: cluster.job(job)["Priority"], "4294967295")
    logged(cluster, "exceeds")


@pytest.mark.sanitize
def test_the_rest_of_an_array_keeps_its_columns_when_tasks_start(bare_cluster):
    cluster = bare_cluster
    cluster.start(policy(TWO_PARTITIONS, period="1h"))
    array = cluster.submit("ann", "--array=1-20 -c 32 -p b")
    several = cluster.submit("ann", "--array=1-20 -c 32 -p a,b --nice=10")
    eventually(lambda: len(cluster.squeue("-t RUNNING")), 2)
    row = cluster.priority(array)
    assert (row.priority, row.partition_factor) == (1000, 1000)

    cluster.run(f"scancel {array}")
    eventually(lambda: [job.name for job in cluster.squeue("-t RUNNING -S i")],
               [f"{several}_1", f"{several}_2"])
    assert priorities(cluster, several) == {"a": 240, "b": 990}
    recalculate_now(cluster)
    assert priorities(cluster, several) == {"a": 240, "b": 990}


def test_each_component_of_a_heterogeneous_job_is_scored(bare_cluster):
    cluster = bare_cluster
    start(cluster, TWO_PARTITIONS, "PriorityWeightTRES=CPU=640")
    first = cluster.submit("ann", "-p a -c 2 : -p b -c 5")
    assert [job.priority for job in cluster.squeue("-S i")] == [270, 1050]
    steadily(cluster, lambda: column(cluster, "priority", first, first + 1), [270, 1050])


@pytest.mark.sanitize
def test_each_qos_in_each_partition_has_its_own_priority(cluster):
    if cluster.version < (24, 11):
        pytest.skip("a job has one QOS before Slurm 24.11")
    cluster.sacctmgr("add qos low Priority=1")
    cluster.sacctmgr("add qos high Priority=10")
    cluster.add_accounts({"physics": ["ann"]})
    cluster.sacctmgr("modify user ann set QOS+=low,high")
    start(cluster, TWO_PARTITIONS, "PriorityWeightQOS=100", parameters="site=5*(qos=='low')")
    # Other releases lose some rows of such an array when a task starts, under multifactor too.
    release = lab.installation().version
    splits = release >= (24, 11, 7) and release != (25, 5, 0)
    array = cluster.submit("ann", f"-p a,b -q low,high -c 64 {'--array=1-3' * splits}")
    expected = {("a", "low"): 265, ("a", "high"): 350, ("b", "low"): 1015, ("b", "high"): 1100}

    def rows():
        return {(row.partition, row.qos_name): row.priority for row in cluster.sprio()
                if row.job_id == array}

    steadily(cluster, rows, expected)
    cluster.start_slurmd("n1")
    cluster.resume()
    first = lab.until(lambda: cluster.squeue("-t RUNNING"))[0]
    assert (first.partition, first.qos) == ("b", "high")
    steadily(cluster, rows, expected if splits else {})


def with_several_qos(cluster, *lines, plugin="custom"):
    if cluster.version < (24, 11):
        pytest.skip("a job has one QOS before Slurm 24.11")
    cluster.sacctmgr("add qos low Priority=0 UsageFactor=3")
    cluster.sacctmgr("add qos high Priority=10")
    cluster.add_accounts({"physics": ["ann"]})
    cluster.sacctmgr("modify user ann set QOS+=low,high")
    cluster.start(policy("PriorityWeightQOS=100", "PriorityWeightPartition=1000", *lines),
                  plugin=plugin)


def test_a_job_with_several_qos_is_charged_to_the_one_that_it_runs_under(cluster):
    # Only `low` may use the partition that goes first.
    with_several_qos(cluster, NO_DECAY, NO_LIMITS + ",qos",
                     "PartitionName=first Nodes=ALL PriorityTier=2 AllowQos=low",
                     "PartitionName=second Nodes=ALL Default=YES")
    cluster.drain()
    job = cluster.submit("ann", "-c 10 -p first,second -q low,high")
    cluster.resume()
    assert cluster.wait_for(job, "RUNNING")["Partition"] == "first"
    recalculated(cluster)
    expected = {"low": 3 * 10 * finish(cluster, job), "high": 0}
    steadily(cluster, lambda: {name: cluster.qos_usage()[name].raw for name in expected}, expected)


@pytest.mark.parametrize("plugin, low", [("multifactor", 1100), ("custom", 1000)])
def test_a_qos_of_priority_0_among_several_earns_no_points(cluster, plugin, low):
    """A row of the manual's differences."""
    with_several_qos(cluster, plugin=plugin)
    cluster.drain()
    job = cluster.submit("ann", "-q low,high")

    def tested():
        return set(map(int, re.findall(rf"test for JobId={job} Prio=(\d+)", cluster.log())))

    eventually(tested, {1100, low})


@pytest.mark.sanitize
def test_holds_and_an_admins_priority_outlast_recalculations_and_restarts(bare_cluster):
    cluster = bare_cluster
    start(cluster, TWO_PARTITIONS)
    jobs = [cluster.submit("ann", options) for options in ("--hold", "", "", "-p a,b")]
    cluster.run(f"scontrol hold {jobs[1]}")
    cluster.run(f"scontrol update job {jobs[2]},{jobs[3]} Priority=77")

    def scheduler():
        return [job.priority for job in cluster.squeue("-P -S i")]

    steadily(cluster, scheduler, [0, 0, 77, 77, 77])
    assert column(cluster, "priority", *jobs[:3]) == [None, None, 77]
    cluster.restart(slurmd=False)
    steadily(cluster, scheduler, [0, 0, 77, 77, 77])

    # Holding and releasing is how an admin's priority is given back to the plugin.
    for command in ("hold", "release"):
        cluster.run(f"scontrol {command} {','.join(map(str, jobs))}")
    eventually(lambda: sorted(in_scheduler(cluster).values()), [250, 250, 250, 250, 1000])


def test_scontrol_top_lasts(bare_cluster):
    cluster = bare_cluster
    start(cluster, "PriorityWeightTRES=CPU=6400", "SchedulerParameters=enable_user_top")
    jobs = [cluster.submit("ann", f"-c {cpus}") for cpus in (8, 4, 2)]
    cluster.run(f"scontrol top {jobs[2]}", "ann")
    after = {job.job_id: job.priority for job in cluster.squeue()}
    assert after[jobs[2]] == 800 > after[jobs[0]]
    steadily(cluster, lambda: {job.job_id: job.priority for job in cluster.squeue()}, after)


def test_incr_only_never_lowers_a_priority(bare_cluster):
    cluster = bare_cluster
    table = cluster.write("users.csv", "user,points\nann,100\n")
    start(cluster, TWO_PARTITIONS, "PriorityFlags=INCR_ONLY",
          parameters=f"site=user.points,user_data={table}")
    cluster.submit("ann", "-p a,b")
    single = cluster.submit("ann", "-p b")
    for points, most in ((100, 100), (0, 100), (500, 500)):
        cluster.write(table, f"user,points\nann,{points}\n")
        eventually(lambda: column(cluster, "site", single), [points])
        eventually(lambda: sorted(in_scheduler(cluster).values()),
                   [250 + most, 1000 + most, 1000 + most])


@pytest.mark.sanitize
def test_a_finished_job_outlives_its_partition(bare_cluster):
    cluster = bare_cluster
    cluster.start(policy(TWO_PARTITIONS, "PriorityFlags=CALCULATE_RUNNING"))
    stays, goes = running(cluster, "ann", "-p a"), running(cluster, "ann", "-p b")
    assert column(cluster, "priority", stays, goes) == [250, 1000]
    finish(cluster, goes)
    cluster.run("scontrol delete PartitionName=b")
    assert [row.job_id for row in cluster.sprio()] == [stays]
    recalculated(cluster)
    assert [row.job_id for row in cluster.sprio()] == [stays]


def test_a_site_factor_plugin_is_called_at_submission_and_each_period(bare_cluster):
    cluster, found = bare_cluster, lab.installation()
    compile_library("site_factor_cpus", cluster.dir)
    lines = (TWO_PARTITIONS, "PrioritySiteFactorPlugin=site_factor/cpus",
             f"PluginDir={found.plugin_dir}:{found.stock_plugin_dir}:{cluster.dir}")
    start(cluster, *lines, period="1h")
    job = cluster.submit("root", "-c 3")
    first = cluster.priority(job)
    assert first.site in (300, 301)  # the first recalculation may come after the submission
    assert first.priority == first.site + 250

    cluster.reconfigure(policy(*lines))
    eventually(lambda: int(cluster.job(job)["Priority"]) >= 553, True)

    # A formula changes the column, never the job's own factor: that would double each period.
    cluster.reconfigure(policy(*lines, parameters="site=2*site_factor"))
    recalculated(cluster)
    recalculated(cluster)
    assert 606 <= cluster.priority(job).site < 800
