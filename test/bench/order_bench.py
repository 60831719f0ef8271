# SPDX-License-Identifier: GPL-2.0-or-later
"""Counts the jobs that a real scheduler starts out of turn, while every priority drifts."""

import random
import time

import big_queue
import lab

TASKS = 20_000
GROUPS = 50
SECONDS = 60
# Age gives every job 1,000 points a second, and the nice values are less apart than that. So the
# order never changes, but a job that is recalculated before the others passes them all.
SETTINGS = """\
PriorityWeightAge=604800000
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=-1
AccountingStorageEnforce=associations,limits,qos,nojobs,nosteps
"""


def starts_out_of_turn(plugin: str) -> tuple[int, int]:
    with lab.Cluster(nodes={"n1": "CPUs=32 RealMemory=65536"}) as cluster:
        cluster.add_accounts({"physics": ["ann"]})
        cluster.start(SETTINGS + "SlurmctldDebug=info", plugin=plugin)
        cluster.drain()
        array = cluster.submit("ann", f"--array=1-{TASKS} -t 1", "true")
        lab.until(lambda: cluster.job(array)["AccrueTime"] != "Unknown", 120)
        tasks = random.Random(1).sample(range(1, TASKS + 1), TASKS)
        for group in range(GROUPS):
            names = ",".join(map(str, sorted(tasks[group::GROUPS])))
            cluster.run(f"scontrol update JobId={array}_[{names}] Nice={10 * (group + 1)}")
        turn = [task for group in range(GROUPS) for task in sorted(tasks[group::GROUPS])]
        # The probe gives multifactor too a period of a second.
        cluster.restart(env={"LD_PRELOAD": big_queue.tool("lock_probe.so"),
                             "LOCK_PROBE_LOG": "/dev/null", "LOCK_PROBE_PERIOD": "1,3600"})
        time.sleep(3)
        cluster.resume()
        time.sleep(SECONDS)
        cluster.drain()
        started = [int(line.split(f"JobId={array}_")[1].split("(")[0])
                   for line in cluster.log().splitlines() if "sched: Allocate JobId=" in line]
    waiting = dict.fromkeys(turn)
    wrong = 0
    for task in started:
        wrong += task != next(iter(waiting))
        del waiting[task]
    return wrong, len(started)


def run() -> None:
    print(f"\nStarts out of turn among {TASKS:,} drifting jobs, in {SECONDS} s")
    for plugin in "multifactor", "custom":
        wrong, starts = starts_out_of_turn(plugin)
        print(f"{plugin:13}{wrong} of {starts}", flush=True)
