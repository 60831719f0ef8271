# SPDX-License-Identifier: GPL-2.0-or-later
"""What a researcher's commands cost a controller that has 100,000 jobs, beside `squeue --me`."""

import ctypes
import math
import os
import statistics
import time

import big_queue
import lab

JOBS = 100_000
RUNNING = 5_000
USERS = 10_000
FIRST_UID = 100_000  # that of u0, in scale_fill.c
REPEATS = 5


def cpu_clock(pid: int) -> int:
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(error, os.strerror(error))
    return clock.value


def as_user(number: int, command: str) -> str:
    return (f"LD_PRELOAD={big_queue.tool('scale_fill.so')} setpriv --reuid={FIRST_UID + number} "
            f"--regid=100 --clear-groups {command}")


def measure(cluster: lab.Cluster, command: str) -> tuple[float, float]:
    """In seconds, the controller's median CPU time, and the longest that a write request waits."""
    clock = cpu_clock(cluster.pid())
    cpus = []
    for _ in range(REPEATS):
        began, before = time.monotonic(), time.clock_gettime(clock)
        cluster.run(f"{command} >{os.devnull}")
        cpus.append(time.clock_gettime(clock) - before)
    seconds = math.ceil(time.monotonic() - began) + 1
    requests = cluster.run(f"{big_queue.tool('write_stream')} {seconds} & "
                           f"sleep 0.2; {command} >{os.devnull}; wait")
    return statistics.median(cpus), max(float(line.split()[1]) for line in requests.splitlines())


def run() -> None:
    with lab.Cluster() as cluster:
        big_queue.build(cluster, jobs=JOBS, users=USERS, running=RUNNING)
        big_queue.start(cluster, "custom")
        lab.until(lambda: cluster.call("spolicy status").returncode == 0, 120, "a recalculation")
        own = dict(cluster.rows(as_user(7, "squeue --me -h -o '%t|%A'")))
        cluster.run(f"scontrol hold $({as_user(8, 'squeue --me -h -t PD -o %A')} | paste -sd,)")
        idle = USERS  # has no jobs
        print(f"{JOBS} pending and {RUNNING} running jobs, {USERS} users; ms, median of {REPEATS}")
        print(f"{'':<45}{'controller CPU':>16}{'worst write request':>22}")
        for label, user, command in [
                ("squeue --me", 7, ""), ("squeue --me --start", 7, ""), ("squeue", 7, ""),
                ("sprio -u", 7, "sprio -u u7"), ("sshare -U", 7, ""),
                ("spolicy explain, with no waiting job", idle, "spolicy explain"),
                ("spolicy explain, with only held jobs", 8, "spolicy explain"),
                ("spolicy explain", 7, ""),
                ("spolicy explain JOB", 7, f"spolicy explain {own['PD']}"),
                ("spolicy quote", 7, "spolicy quote -p p0 -c8 -t60"),
                ("spolicy shares --me", 7, ""), ("spolicy balance", 7, "")]:
            cpu, wait = measure(cluster, as_user(user, command or label))
            print(f"{label:<45}{1e3 * cpu:16.1f}{1e3 * wait:22.1f}", flush=True)
