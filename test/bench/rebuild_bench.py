# SPDX-License-Identifier: GPL-2.0-or-later
"""Times `spolicy usage rebuild` on five million jobs, and what it costs the controller."""

import random
import resource
import time
from pathlib import Path

import big_queue
import lab
import probe
from controller_bench import Run, Size

SIZE = Size(100_000, 10_000)
RUNS = 5_000_000
DAYS = 90
POLICY = """\
usage_window = 14d
fairshare = if(gpus > 0, fair_tree(gpu), fair_tree(local))
[ledger gpu]
charge = gpus
[ledger local]
per = partition
"""


def write_trace(cluster: lab.Cluster) -> Path:
    people = [row for row in cluster.rows("sacctmgr -nP show assoc format=User,Account") if row[0]]
    rand, now, path = random.Random(1), int(time.time()), cluster.dir / "trace.txt"
    with path.open("w") as file:
        file.write("JobID|User|Account|Partition|QOS|Submit|Start|End|AllocTRES|State\n")
        for job in range(1, RUNS + 1):
            user, account = rand.choice(people)
            end = now - DAYS * 86400 * (RUNS - job) // RUNS
            start, cpus = end - rand.randint(1, 36000), 2 ** rand.randrange(7)
            file.write(f"{job}|{user}|{account}|p{job % 4}|normal|{start}|{start}|{end}|"
                       f"cpu={cpus},gres/gpu={job % 3},mem={2 * cpus}G,node=1|COMPLETED\n")
    return path


def run() -> None:
    with lab.Cluster(nodes={}) as cluster:
        big_queue.build(cluster, jobs=SIZE.jobs, users=SIZE.users)
        cluster.write("ledgers.policy", POLICY)
        started = Run(cluster, SIZE, "custom", 5, "PriorityParameters=file=ledgers.policy\n")
        usual = started.quiet_cycles(5)
        trace = write_trace(cluster)
        time.sleep(max(0.0, started.rests_at - time.monotonic()))
        began = time.monotonic()
        cluster.run(f"spolicy usage rebuild {trace} --reason benchmark -i >/dev/null", timeout=600)
        ended = time.monotonic()
        time.sleep(SIZE.period())
        events = [event for event in probe.read(started.log)
                  if event.thread == "own" and event.start > began]
        memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        print(f"\nA rebuild from {RUNS:,} jobs, with {SIZE.users:,} users, a window and two "
              f"ledgers: {ended - began:.1f} s, {memory:.0f} MB")
        for lock in "job", "assoc":
            for clock in "wall", "cpu":
                longest = probe.Cycle(began, ended, 0, events).longest(lock, clock)
                before = max(cycle.longest(lock, clock) for cycle in usual)
                print(f"Longest hold of the {lock} lock, {clock} time: {1e3 * longest:.2f} ms; "
                      f"in the recalculations before it, {1e3 * before:.2f} ms")
