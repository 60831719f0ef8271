# SPDX-License-Identifier: GPL-2.0-or-later
"""What the scheduler sees in the middle of a recalculation."""

import pytest

import lab
from support import compile_library, fast_periods, policy

TASKS = 5000
HALF = TASKS // 2


@pytest.mark.parametrize("drift", ["+", "-"], ids=["rising", "falling"])
def test_the_queue_keeps_its_order_while_every_priority_moves(bare_cluster, drift):
    """Each recalculation moves every job by a point, and they follow each other with no pause."""
    cluster, found = bare_cluster, lab.installation()
    compile_library("site_factor_cpus", cluster.dir)
    cluster.start(policy("SchedulerParameters=defer,sched_interval=-1,bf_interval=-1",
                         "DebugFlags=", "PrioritySiteFactorPlugin=site_factor/cpus",
                         f"PluginDir={found.plugin_dir}:{found.stock_plugin_dir}:{cluster.dir}",
                         parameters=f"site=1000000{drift}site_factor+time_limit/1m"),
                  slurmd=False, env=fast_periods(cluster))
    cluster.drain()
    array = cluster.submit("ann", f"--array=1-{TASKS} -t 3")
    # Updating tasks gives each a record of its own. The later half is a point ahead.
    cluster.run(f"scontrol update JobId={array}_[1-{TASKS}] TimeLimit=1")
    cluster.run(f"scontrol update JobId={array}_[{HALF + 1}-{TASKS}] TimeLimit=2")
    expected = [*range(HALF + 1, TASKS + 1), *range(1, HALF + 1)]
    halfway = []
    first = int(cluster.job(f"{array}_1")["Priority"])
    lab.until(lambda: abs(int(cluster.job(f"{array}_1")["Priority"]) - first) > 2)

    def look():
        rows = [(-int(priority), int(task)) for task, priority in
                cluster.rows(f"squeue -h -r -j {array} -o '%K|%Q'")]
        assert [task for _, task in sorted(rows)] == expected
        if len({priority + (task > HALF) for priority, task in rows}) > 1:
            halfway.append(True)
        return len(halfway) >= 3

    lab.until(look, 120, "three looks in the middle of a write-back")
