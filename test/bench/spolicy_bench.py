#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""What explain and whatif add to the time that Slurm takes to send 100,000 pending jobs, and how
long verify takes beside sprio and sshare."""

import os
import resource
import statistics
import time

import big_queue
import lab

JOBS = 100_000
USERS = 10_000
REPEATS = 3
FORMULAS = ("PriorityParameters=fairshare=min(level_fs,1),age=wait/account_sum(wait),"
            "jobsize=1/user_rank()")


def measure(cluster: lab.Cluster, command: str) -> tuple[float, float]:
    """The median wall and CPU seconds of a client, which can look up the queue's users."""
    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    walls, cpus = [], []
    for _ in range(REPEATS):
        wall_before, cpu_before = time.monotonic(), cpu()
        cluster.run(f"LD_PRELOAD={big_queue.tool('scale_fill.so')} {command} >{os.devnull}")
        walls.append(time.monotonic() - wall_before)
        cpus.append(cpu() - cpu_before)
    return statistics.median(walls), statistics.median(cpus)


def compare_verify(cluster: lab.Cluster, plugin: str) -> None:
    lab.until(lambda: cluster.call("spolicy verify").returncode == 0, 120, "a recalculation")
    print(f"Under {plugin}: {cluster.run('spolicy verify').splitlines()[0]}")
    for command in ("sh -c 'sprio; sshare -a'", "spolicy verify"):
        wall, cpu = measure(cluster, command)
        print(f"{command:<55}{wall:7.2f}{cpu:7.2f}", flush=True)


def main() -> None:
    lab.isolate()
    with lab.Cluster() as cluster:
        big_queue.build(cluster, jobs=JOBS, users=USERS)
        big_queue.start(cluster, "custom", FORMULAS + "\n")
        whatif = "spolicy whatif --set PriorityWeightAge=5000"
        fetch_wall, fetch_cpu = measure(cluster, big_queue.tool("fetch_queue"))
        print(f"{JOBS} pending jobs of {USERS} users; seconds, median of {REPEATS}")
        print(f"{'':<55}{'wall':>7}{'CPU':>7}{'added wall':>12}{'added CPU':>11}")
        print(f"{'Slurm sends the data':<55}{fetch_wall:7.2f}{fetch_cpu:7.2f}")
        for command in ("spolicy explain 500 70000", whatif, f"{whatif} --json"):
            wall, cpu = measure(cluster, command)
            print(f"{command:<55}{wall:7.2f}{cpu:7.2f}{wall - fetch_wall:12.2f}"
                  f"{cpu - fetch_cpu:11.2f}", flush=True)
        compare_verify(cluster, "priority/custom")
        cluster.kill()
        big_queue.start(cluster, "multifactor")
        compare_verify(cluster, "multifactor")


if __name__ == "__main__":
    main()
