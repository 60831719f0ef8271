#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""The figures in docs/replay-model.md: how fast `spolicy simulate` is, and how close to the truth.

`speed` and `accuracy` read public traces and recorded runs in ../shared/data. `scaling` needs
nothing. `controller` runs busy little sites on private clusters, so it needs root and takes about
ten minutes.
"""

import argparse
import contextlib
import csv
import gzip
import itertools
import json
import os
import random
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from operator import itemgetter
from pathlib import Path
from statistics import correlation, fmean
from typing import Any, Sequence

TOP = Path(__file__).resolve().parents[2]
DATA = TOP.parent / "shared/data"
SPOLICY = Path(os.environ.get("LAB_BUILD_DIR", TOP / "build")) / "spolicy"
FULL_MODEL = ("--scheduler=slurm", "--runs=1")
RICC = DATA / "swf/RICC-2010-2.swf.gz"
WEIGHTS = ("--set=PriorityWeightAge=1000", "--set=PriorityWeightFairshare=10000",
           "--set=PriorityWeightJobSize=1000")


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


def report_speed(name: str, *arguments: str | Path) -> int:
    """Returns the seconds that the replay spans."""
    result, seconds, megabytes = simulate(*arguments)
    span: int = result["end"] - result["begin"]
    print(f"{name}: {result['jobs']} jobs, {seconds:.2f} s of CPU, {megabytes:.0f} MB, "
          f"{span / seconds:,.0f} times real time", flush=True)
    return span


def speed(folder: Path) -> None:
    policy = ("--cpus=8192", "--nodes=1024", f"--conf={DATA}/settings/15.conf")
    first = folder / "first.swf"
    with gzip.open(RICC, "rt") as lines:
        first.write_text("".join(itertools.islice(lines, 50000)))
    report_speed("slurm, RICC's first 50,000", first, *policy, *FULL_MODEL)
    report_speed("slurm, the same with no weights", first, *policy[:2], *FULL_MODEL)
    span = report_speed("easy, RICC", RICC, *policy)
    report_speed("easy, RICC, etc/gpu-lab.conf", RICC, "--cpus=8192",
                 f"--conf={TOP}/etc/gpu-lab.conf")
    repeat_trace(RICC, 11, span, folder / "long.swf.gz")
    report_speed("easy, RICC eleven times", folder / "long.swf.gz", *policy)
    report_speed("slurm, the same on 4,096 nodes", folder / "long.swf.gz", "--cpus=32768",
                 "--nodes=4096", policy[-1], *FULL_MODEL)


def write_swf(path: Path, jobs: Sequence[tuple[int, int, int, int]]) -> Path:
    """Each job is its submit time, run time, CPUs and user."""
    path.write_text("".join(
        f"{number} {submit} -1 {run} {cpus} -1 -1 {cpus} {run + run // 8} -1 1 {user} {user % 5} "
        "-1 -1 -1 -1 -1\n" for number, (submit, run, cpus, user) in enumerate(jobs, 1)))
    return path


def scaling(folder: Path) -> None:
    draw = random.Random(1)

    def deep(count: int, sizes: Sequence[int], users: int) -> Path:
        return write_swf(folder / "deep.swf", [
            (job // 100, draw.randint(60, 3600), draw.choice(sizes), draw.randint(1, users))
            for job in range(count)])

    def strangers(count: int) -> Path:
        path = folder / "strangers.txt"
        path.write_text("JobID|User|Account|Submit|ElapsedRaw|TimelimitRaw|NCPUS\n" + "".join(
            f"{job}|u{job}|a{job}|{1700000000 + 30 * job}|{draw.randint(60, 600)}|10|"
            f"{draw.choice([1, 2, 4, 8])}\n" for job in range(1, count + 1)))
        return path

    year = 360 * 86400
    calm = write_swf(folder / "calm.swf", [(0, year, 32, 1), (1, year // 2, 64, 1),
                                           (2, year // 2, 64, 2), (3, year, 8, 1)])
    for name, model in ("easy", ()), ("slurm", FULL_MODEL):
        options = ("--cpus=64", "--nodes=8", *WEIGHTS, *model)
        report_speed(f"{name}, four jobs with calc_period=1s", calm, *options,
                     "--set=PriorityParameters=calc_period=1s")
        for count in 10000, 100000:
            report_speed(f"{name}, all waiting at once, of 100 kinds",
                         deep(count, [1, 2, 4, 8, 16], 20), *options)
        for count in 1000, 10000:
            report_speed(f"{name}, all waiting at once, nearly all unlike",
                         deep(count, range(1, 65), 200), *options)
        for count in 6000, 60000:
            trace = strangers(count)
            report_speed(f"{name}, an account for each job", trace, *options)
            report_speed(f"{name}, the same with no fair share", trace, *options,
                         "--set=PriorityWeightFairshare=0")


def report_agreement(name: str, results: Sequence[dict[str, Any]]) -> None:
    def error(key: str) -> float:
        return fmean(each[key] / each["recorded"][key] - 1 for each in results)

    def mean(key: str) -> float:
        return fmean(each["recorded"][key] for each in results)

    misses = [abs(each["mean_wait"] / each["recorded"]["mean_wait"] - 1) for each in results]
    print(f"{name}: recorded mean wait {mean('mean_wait'):.0f} s; mean wait "
          f"{error('mean_wait'):+.1%} (without signs {fmean(misses):.1%}, at worst "
          f"{max(misses):.1%}), 95th percentile {error('p95_wait'):+.1%}, a job's error "
          f"{mean('mean_absolute_error'):.1f} s, correlation {mean('correlation'):.3f}", flush=True)


def rows_of(trace: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(trace.read_text().splitlines(), delimiter="|"))


def wait_of(row: dict[str, str]) -> int:
    return int(row["Start"]) - int(row["Eligible"])


def report_second_real_runs() -> None:
    """How well the controller repeats itself, which no replay can much exceed."""
    figures = []
    for second in sorted(DATA.glob("runs/lab-*/trace-2.txt")):
        one, other = ([wait_of(row) for row in sorted(rows_of(trace), key=itemgetter("JobName"))]
                      for trace in (second.with_name("trace.txt"), second))
        figures.append((abs(fmean(other) / fmean(one) - 1),
                        fmean(abs(a - b) for a, b in zip(one, other)), correlation(one, other)))
    print("lab, a second real run: mean wait off by {:.1%}, a job's error {:.1f} s, correlation "
          "{:.3f}".format(*map(fmean, zip(*figures))))


def recorded_waits(run: Path) -> dict[str, float]:
    """The mean of each account, over the folder's real runs of the same jobs."""
    rows = [row for trace in run.glob("trace*.txt") for row in rows_of(trace)]
    return {account: fmean(wait_of(row) for row in rows if row["Account"] == account)
            for account in {row["Account"] for row in rows}}


def effect_of_a_change(*options: str) -> float:
    """The jobs of a run under `fair` also ran under `size`. By how much does the replay miss an
    account's change in mean wait, on average?"""
    misses = []
    for fair in sorted(DATA.glob("runs/lab-*-fair")):
        size = fair.with_name(fair.name.replace("fair", "size"))
        before, after = ({each["account"]: each["mean_wait"] for each in
                          simulate(fair / "trace.txt", f"--conf={run}/slurm.conf",
                                   f"--shares={fair}/shares.cfg", f"--shares={fair}/qos.txt",
                                   *options)[0]["accounts"]} for run in (fair, size))
        real = [recorded_waits(run) for run in (fair, size)]
        misses += [abs(after[name] - before[name] - real[1][name] + real[0][name])
                   for name in before]
    return fmean(misses)


def accuracy(folder: Path) -> None:
    for model in "--scheduler=slurm", "--scheduler=easy":
        for name in "micro", "lab":
            report_agreement(f"{name}, {model}", [simulate(run, model)[0] for run in
                                                  sorted(DATA.glob(f"runs/{name}*"))])
        print(f"  an account's change under size is off by {effect_of_a_change(model):.1f} s")
    report_second_real_runs()
    # This file's recorded waits are the published EASY schedule.
    jobs = folder / "jobs.csv"
    report_agreement("KTH-SP2", [simulate(DATA / "swf/KTH-SP2.easy.swf.gz", "--jobs", jobs)[0]])
    with jobs.open() as file:
        same = [row["wait"] == row["recorded_wait"] for row in csv.DictReader(file)]
    print(f"  {sum(same) / len(same):.1%} of the jobs start in the same second")


def controller(folder: Path) -> None:
    import lab
    import replay_sites
    lab.isolate()

    def record(name: str, cluster: lab.Cluster) -> None:
        replay_sites.run(cluster, replay_sites.SITES[name], seed=1)
        cluster.run("spolicy collect site --days 1")
        site = Path(shutil.copytree(cluster.dir / "work/site", folder / name))
        for model in "--scheduler=slurm", "--scheduler=easy":
            report_agreement(f"{name}, {model}", [simulate(site, model)[0]])

    with contextlib.ExitStack() as stack, ThreadPoolExecutor(len(replay_sites.SITES)) as pool:
        clusters = [stack.enter_context(lab.Cluster(nodes=replay_sites.NODES))
                    for _ in replay_sites.SITES]
        clusters[0].add_users(*itertools.chain(*replay_sites.ACCOUNTS.values()))
        list(pool.map(record, replay_sites.SITES, clusters))


def main() -> None:
    parts = {"speed": speed, "scaling": scaling, "accuracy": accuracy, "controller": controller}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=list(parts), help="default: all")
    chosen = parser.parse_args().part
    for name in [chosen] if chosen else parts:
        if name in ("speed", "accuracy") and not DATA.is_dir():
            print(f"{name}: skipped, since the public traces are not in {DATA}")
            continue
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
