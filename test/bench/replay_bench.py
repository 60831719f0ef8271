#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""The figures in docs/simulate.md: how fast `spolicy simulate` is, and how close to the truth.

`speed` and `accuracy` read the public traces in ../shared/data. `controller` starts a private
cluster, so it needs root and takes about five minutes.
"""

import argparse
import csv
import gzip
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import fmean
from typing import Any

TOP = Path(__file__).resolve().parents[2]
DATA = TOP.parent / "shared/data"
SPOLICY = Path(os.environ.get("LAB_BUILD_DIR", TOP / "build")) / "spolicy"

MICRO_MACHINE = """\
SelectTypeParameters=CR_Core_Memory
NodeName=DEFAULT CPUs=12 RealMemory=48000
NodeName=n[1-4],m[1-4]
NodeName=g1 Gres=gpu:2
NodeName=b1 RealMemory=512000
PartitionName=normal Nodes=ALL
"""

CONTROLLER_POLICY = """\
PriorityWeightFairshare=10000
PriorityWeightAge=2000
PriorityWeightJobSize=1000
PriorityMaxAge=5
PriorityDecayHalfLife=2
PriorityParameters=calc_period=2s
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=1,bf_resolution=1
"""


def simulate(*arguments: str | Path) -> tuple[dict[str, Any], float, float]:
    """The JSON, the CPU seconds and the peak megabytes."""
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen([SPOLICY, "simulate", "--json", *arguments], stdout=output,
                                 stderr=subprocess.DEVNULL,
                                 env=os.environ | {"SLURM_CONF": os.devnull})
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        result = json.load(output)
    if child.returncode:
        raise RuntimeError(result["errors"][0]["message"])
    return result, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def repeat_trace(source: Path, copies: int, period: int, target: Path) -> None:
    """Write an SWF trace several times over, one after the other."""
    number = 0
    with gzip.open(target, "wt", compresslevel=1) as output:
        for copy in range(copies):
            with gzip.open(source, "rt") as lines:
                for line in lines:
                    _, submit, rest = line.split(None, 2)
                    number += 1
                    output.write(f"{number} {int(submit) + copy * period} {rest}")


def speed(folder: Path) -> None:
    def report(name: str, trace: Path, *options: str | Path) -> int:
        result, seconds, megabytes = simulate(trace, "--cpus=8192", *options)
        span: int = result["end"] - result["begin"]
        print(f"{name}: {result['jobs']} jobs, {seconds:.1f} s of CPU, {megabytes:.0f} MB, "
              f"{span / seconds:,.0f} times real time", flush=True)
        return span

    ricc, conf = DATA / "swf/RICC-2010-2.swf.gz", DATA / "settings/15.conf"
    span = report("RICC, 15.conf", ricc, "--conf", conf)
    report("RICC, etc/gpu-lab.conf", ricc, "--conf", TOP / "etc/gpu-lab.conf")
    repeat_trace(ricc, 10, span, folder / "ten.swf.gz")
    report("RICC ten times, 15.conf", folder / "ten.swf.gz", "--conf", conf)


def report_agreement(name: str, result: dict[str, Any]) -> None:
    real = result["recorded"]
    print(f"{name}: {result['jobs']} jobs; replayed / recorded:")
    for key in ("mean_wait", "p95_wait", "max_wait", "mean_bounded_slowdown", "utilization"):
        print(f"  {key} {result[key]:.2f} / {real[key]:.2f}")
    print(f"  error of a job's wait: mean {real['mean_absolute_error']:.1f} s, median "
          f"{real['median_absolute_error']:.1f} s; correlation {real['correlation']:.3f}")


def accuracy(folder: Path) -> None:
    # This file's recorded waits are the published EASY schedule.
    jobs = folder / "jobs.csv"
    report_agreement("KTH-SP2", simulate(DATA / "swf/KTH-SP2.easy.swf.gz", "--jobs", jobs)[0])
    with jobs.open() as file:
        same = [row["wait"] == row["recorded_wait"] for row in csv.DictReader(file)]
    print(f"  {sum(same) / len(same):.1%} of the jobs start in the same second")

    conf = folder / "micro.conf"
    conf.write_text((DATA / "settings/04.conf").read_text() + MICRO_MACHINE)
    report_agreement("micro", simulate(DATA / "sacct/micro-real-run.txt", "--conf", conf,
                                       "--qos", "supporters=100", "--jobs", jobs)[0])
    with jobs.open() as file:
        rows = list(csv.DictReader(file))
    for name, whole in (("a node or more", True), ("part of a node", False)):
        some = [row for row in rows if (int(row["cpus"]) >= 12) == whole]
        waits = [fmean(int(row[key]) for row in some) for key in ("wait", "recorded_wait")]
        print(f"  {len(some)} jobs of {name}: mean_wait {waits[0]:.0f} / {waits[1]:.0f}")


def controller(folder: Path) -> None:
    import lab
    lab.isolate()
    draw = random.Random(1)
    with lab.Cluster(nodes={"n1": "CPUs=16 RealMemory=65536"}) as cluster:
        cluster.add_accounts({"physics": ["ann", "bob"], "biology": ["cy"]})
        cluster.start(CONTROLLER_POLICY)
        for _ in range(60):
            seconds = draw.randint(4, 20)
            cluster.submit(draw.choice(["ann", "ann", "bob", "cy"]),
                           f"-c {draw.choice([1, 1, 2, 4, 4, 8, 12])} -t {seconds // 4}",
                           f"sleep {seconds}")
            time.sleep(draw.expovariate(1 / 2))
        lab.until(lambda: cluster.run("sacct -aXnP -o State").split() == ["COMPLETED"] * 60, 900)
        trace = folder / "trace.txt"
        trace.write_text(cluster.run(cluster.run("spolicy simulate --sacct-command")))
        cluster.run(f"sacctmgr dump lab file={cluster.dir}/shares.cfg")
        report_agreement("test cluster", simulate(trace, "--conf", cluster.dir / "slurm.conf",
                                                  "--shares", cluster.dir / "shares.cfg")[0])


def main() -> None:
    parts = {"speed": speed, "accuracy": accuracy, "controller": controller}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=list(parts), help="default: all")
    chosen = parser.parse_args().part
    for name in [chosen] if chosen else parts:
        if name != "controller" and not DATA.is_dir():
            print(f"{name}: skipped, since the public traces are not in {DATA}")
            continue
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
