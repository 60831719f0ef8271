# SPDX-License-Identifier: GPL-2.0-or-later
"""The controller's heap does not grow over 10,000 recalculations while jobs come and go."""

import pytest

import lab
from support import HOUR, Clock, eventually, fast_periods, policy

FORMULAS = ("age=wait/account_sum(wait),jobsize=1/user_rank(),fairshare=fair_tree('gres/gpu'),"
            "usage_window=1m")
WEIGHTS = "PriorityWeightAge=9\nPriorityWeightJobSize=99\nPriorityWeightFairshare=999"


@pytest.mark.slow
def test_memory_stays_flat(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    heap = cluster.dir / "heap"
    clock, fast = Clock(cluster), fast_periods(cluster)
    env = clock.env | fast | {"LD_PRELOAD": f"{fast['LD_PRELOAD']}:{clock.env['LD_PRELOAD']}"}
    cluster.start(
        policy(WEIGHTS, "MinJobAge=2\nPriorityWeightTRES=CPU=9", "PartitionName=a Nodes=ALL",
               "PartitionName=b Nodes=ALL", parameters=FORMULAS),
        env=env)
    log = (cluster.dir / "slurmctld.log").open(errors="replace")

    def turn_over(recalculations):
        """Then the least heap in use, once Slurm and the plugin have forgotten those jobs."""
        log.read()
        while recalculations > 0:
            cluster.submit("ann", "-p a,b -c 64 --array=1-2", "true")
            waiting = cluster.submit("bob", "-p a,b -c 64 --array=1-8 --nice=5000")
            cluster.run(f"scontrol update JobId={waiting}_[2-8] TimeLimit=5")
            eventually(lambda: cluster.squeue("-u ann"), [])
            cluster.run(f"scancel {waiting}")
            recalculations -= log.read().count("priority/custom: recalculated ")
        eventually(cluster.squeue, [])
        # The plugin keeps a mark of each run for a quarter of an hour by the clock on the wall.
        clock.advance(HOUR)
        lab.until(lambda: not cluster.squeue("-t all"), what="Slurm to purge the jobs")
        seen = len(heap.read_text().split())
        lab.until(lambda: len(heap.read_text().split()) > seen + 10)
        return min(map(int, heap.read_text().split()[seen:-1]))

    with log:
        warm = turn_over(2000)
        # The smallest block that malloc gives, kept at each recalculation, would be 320,000 bytes.
        assert turn_over(10000) - warm < 50000
