# SPDX-License-Identifier: GPL-2.0-or-later
"""Partitions that change, come and go with no reconfigure."""

import time

import pytest

from support import TWO_PARTITIONS, all_running, column, eventually, policy, recalculated


def test_a_change_in_the_second_of_a_jobs_end_reaches_the_priorities(cluster):
    users = ["ann", "bob", "cy"]
    cluster.add_accounts({"physics": [*users, "di"]})
    # With so short a half-life, a job's end cannot be charged at once, and wakes the worker.
    cluster.start(policy(TWO_PARTITIONS, "PriorityDecayHalfLife=1", period="1h"))
    jobs = all_running(cluster, dict.fromkeys(users, ""))
    cluster.drain()
    waiting = cluster.submit("di", "-p a")
    change = "scontrol update PartitionName=a PriorityJobFactor"
    # The worker looks at the partitions once a second. A change that comes after that look is
    # first read by the cycle that charges the job.
    for factor, job in zip((3, 1, 3), jobs.values()):
        cluster.run(f"{change}=2")
        eventually(lambda: column(cluster, "partition_factor", waiting), [500])
        cluster.run("scontrol update PartitionName=b State=UP")
        time.sleep(1.85 - time.time() % 1)
        cluster.run(f"{change}={factor}; scancel {job}")
        eventually(lambda: column(cluster, "partition_factor", waiting), [250 * factor], 15)


@pytest.mark.parametrize("plugin, created, after_deletion",
                         [("multifactor", 0, 250), ("custom", 250, 1000)])
def test_factors_are_scaled_by_the_partitions_that_exist_now(bare_cluster, plugin, created,
                                                             after_deletion):
    """Two rows of the manual's differences. Multifactor keeps stale figures until a reconfigure."""
    cluster = bare_cluster
    cluster.start(policy(TWO_PARTITIONS), plugin=plugin, slurmd=False)
    cluster.drain()
    cluster.run("scontrol create PartitionName=c Nodes=ALL")
    job = cluster.submit("ann", "-p c")
    eventually(lambda: column(cluster, "partition_factor", job), [created])
    cluster.run("scontrol delete PartitionName=b")
    if plugin == "custom":
        recalculated(cluster)
    job = cluster.submit("ann", "-p a")
    eventually(lambda: column(cluster, "partition_factor", job), [after_deletion])
