# SPDX-License-Identifier: GPL-2.0-or-later
"""Times refunds and a rebuild among five million receipts, and what they cost the controller."""

import os
import random
import subprocess
import time
from pathlib import Path

import big_queue
import lab
import probe
from controller_bench import Run, Size

SIZE = Size(100_000, 10_000)
RUNS = 5_000_000
DAYS = 90
FIRST = 1_000_000  # past the ids of the queue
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
            file.write(f"{FIRST + job}|{user}|{account}|p{job % 4}|normal|{start}|{start}|{end}|"
                       f"cpu={cpus},gres/gpu={job % 3},mem={2 * cpus}G,node=1|COMPLETED\n")
    return path


def timed(cluster: lab.Cluster, label: str, words: str) -> None:
    command = f"exec spolicy usage {words} --reason benchmark -i >/dev/null"
    began = time.monotonic()
    child = subprocess.Popen(command, shell=True, env=cluster.env)
    _, status, used = os.wait4(child.pid, 0)
    if status != 0:
        raise RuntimeError(f"{label} failed")
    print(f"{label}: {time.monotonic() - began:.1f} s, {used.ru_utime + used.ru_stime:.1f} s of "
          f"CPU, {used.ru_maxrss / 1024:.0f} MB", flush=True)


def start(cluster: lab.Cluster, label: str) -> Run:
    began = time.monotonic()
    started = Run(cluster, SIZE, "custom", 5, "PriorityParameters=file=ledgers.policy\n")
    took = time.monotonic() - began
    time.sleep(max(0.0, started.rests_at - time.monotonic()))
    print(f"The controller {label}: starts in {took:.1f} s, {started.memory():.0f} MB", flush=True)
    return started


def run() -> None:
    with lab.Cluster(nodes={}) as cluster:
        big_queue.build(cluster, jobs=SIZE.jobs, users=SIZE.users)
        cluster.write("ledgers.policy", POLICY)
        print(f"\n{RUNS:,} receipts, with {SIZE.users:,} users, a window and two ledgers")
        start(cluster, "with no receipts")
        timed(cluster, "Importing them from a trace", f"rebuild {write_trace(cluster)}")
        cluster.stop()
        files = list((cluster.state_dir / "priority_custom_receipts").iterdir())
        print(f"A receipt on disk: {sum(file.stat().st_size for file in files) / RUNS:.0f} bytes")

        cluster.write("ledgers.policy", POLICY.replace("charge = gpus", "charge = 2 * gpus"))
        cluster.save_state()
        started = start(cluster, "with them")
        timed(cluster, "Refunding one job", f"refund {FIRST + RUNS // 2}")
        many = " ".join(str(FIRST + job) for job in range(1, RUNS, RUNS // 1000))
        timed(cluster, "Refunding 1,000", f"refund {many}")
        began = time.monotonic()
        timed(cluster, "A rebuild at a new price", "rebuild")
        time.sleep(SIZE.period())
        events = [event for event in probe.read(started.log)
                  if event.thread == "own" and event.start > began]
        for lock in "job", "assoc":
            longest = probe.Cycle(began, time.monotonic(), 0, events).longest(lock)
            print(f"Longest hold of the {lock} lock meanwhile: {1e3 * longest:.2f} ms")
