# SPDX-License-Identifier: GPL-2.0-or-later
"""Seeded queues on real daemons, in which the advice of `spolicy explain` is put to the test."""

import contextlib
import random
import re
from dataclasses import dataclass
from typing import Any

import lab
from spolicy_site import spolicy
from support import policy

USERS = {"physics": ["ann", "bob"], "biology": ["cat"], "geology": ["dan"], "music": ["eve"]}
SITES = 4
"""A seed's queue runs on the site `seed % SITES`."""
_PASS = re.compile(r": beginning\n.*?: (?:completed testing|no jobs to backfill)", re.DOTALL)


@dataclass(frozen=True)
class Trial:
    """One waiting job, which was given the advised time limit, or with no advice one minute."""

    seed: int
    options: str
    advice: str | None
    said_to_start: bool
    """spolicy expected it to start as it was, although the schedulers had passed it over."""
    started: bool


def nodes(site: int) -> dict[str, str]:
    """Odd sites have two threads in a core."""
    cpus = f"Sockets=1 CoresPerSocket={8 if site % 2 else 16} ThreadsPerCore={1 + site % 2}"
    return {**{f"n{n}": f"{cpus} RealMemory=65536" for n in (1, 2, 3)},
            "big": f"{cpus} RealMemory=262144 Features=fat",
            **{f"g{n}": f"{cpus} RealMemory=131072 Gres=gpu:4" for n in (1, 2)}}


def start(cluster: lab.Cluster, site: int) -> None:
    """Backfill has Slurm's defaults but for its interval, and on the last two sites its window."""
    cluster.add_accounts(USERS)
    for change in (f"modify account physics set GrpTRESRunMins=cpu={40 * 24 * 60}",
                   f"modify account geology set GrpTRESMins=cpu={600 * 60}",
                   "add qos high Priority=10 MaxWall=12:00:00 MaxTRESPerUser=cpu=32",
                   "modify cluster lab set QOS=normal,high DefaultQOS=normal"):
        cluster.sacctmgr(change)
    window = ",bf_window=10080,bf_resolution=300" if site >= 2 else ""
    cluster.start(policy(
        f"SchedulerParameters=batch_sched_delay=0,bf_interval=1{window}",
        "AccountingStorageEnforce=associations,limits,qos,safe,nojobs,nosteps",
        "PriorityWeightJobSize=10000\nPriorityWeightQOS=1000\nMinJobAge=2",
        "PartitionName=main Nodes=ALL Default=YES MaxTime=7-0",
        "PartitionName=brief Nodes=n[2-3],g2 MaxTime=8:00:00", period="1h"))
    cluster.sacctmgr("modify account biology set GrpTRES=cpu=24,gres/gpu=4")  # it knows GPUs now


def _request(rand: random.Random, hours: list[int]) -> str:
    shape = rand.choice([
        f"-c{rand.choice([1, 2, 3, 4, 8, 12])}", f"-c{rand.choice([2, 4, 8, 16])}",
        f"-n{rand.choice([4, 6, 12, 20])}", f"-N2 --ntasks-per-node={rand.choice([2, 4, 8])}",
        f"-c{rand.choice([2, 4])} --gres=gpu:{rand.randint(1, 4)}",
        f"-n2 --gpus={rand.randint(2, 5)}", f"-n{rand.randint(1, 3)} --gpus-per-task=1",
        "-N1 --exclusive", f"-c{rand.choice([2, 6])} -C fat", "-c4 --array=1-3"])
    memory = rand.choice(["", "", "--mem=8G", "--mem=40G", "--mem=100G", "--mem-per-cpu=4G"])
    place = rand.choice(["", "", "", "", "", "-q high", "-p brief", "-p main,brief"])
    return f"{shape} {memory} {place} -t{60 * rand.choice(hours) + rand.randrange(60)}"


def _fill(cluster: lab.Cluster, rand: random.Random) -> dict[int, str]:
    """Jobs that take part of the machine, wide ones that wait for it, and long ones behind those.
    Returns the options of each."""
    names = list(nodes(0))
    for number in range(rand.choice([0, 0, 1, 1, 2])):
        begin = rand.choice(["now", *(f"now+{hours}hours" for hours in (1, 5, 20, 50))])
        count = 1 if begin == "now" else rand.choice([1, 3, len(names)])
        cluster.run(f"scontrol create reservation Reservation=r{number} StartTime={begin} "
                    f"Duration=600 Users=root Nodes={','.join(rand.sample(names, count))} "
                    f"Flags={rand.choice(['maint', 'overlap'])}" + ",overlap" * number)
    first = [_request(rand, [0, 1, 3, 7, 15, 30]) for _ in range(rand.randint(3, 9))]
    wide = [f"-N{rand.randint(3, 6)} {rand.choice(['--exclusive', '--ntasks-per-node=14'])} "
            f"-t{rand.randint(60, 2000)}" for _ in range(rand.randint(0, 2))]
    last = [_request(rand, [5, 12, 24, 48, 100]) for _ in range(rand.randint(4, 8))]
    jobs = {}
    for options in first + wide + last:
        user = "eve" if options in wide else rand.choice(sum(USERS.values(), []))
        with contextlib.suppress(lab.CommandError):  # no node has all that it asks for
            jobs[cluster.submit(user, options, "exec sleep 3600")] = options
    return jobs


def backfill_passes(cluster: lab.Cluster, count: int) -> None:
    """Wait for so many whole passes."""
    with (cluster.dir / "slurmctld.log").open(errors="replace") as log:
        log.seek(0, 2)
        text = ""

        def passes() -> int:
            nonlocal text
            text += log.read()
            return len(_PASS.findall(text))

        for done in range(count):
            # Backfill rests while nothing changes.
            cluster.run(f"scontrol update NodeName=n1 Comment={log.tell()}.{done}")
            lab.until(lambda: passes() > done, what="a backfill pass")


def _running(cluster: lab.Cluster) -> list[str]:
    """The id of each running job, or of its array."""
    return sorted(cluster.run("squeue -h -t R -o %F").split())


def _settle(cluster: lab.Cluster) -> None:
    """Until a pass starts nothing."""
    before = None
    while before != (before := _running(cluster)):
        backfill_passes(cluster, 1)


def _try(cluster: lab.Cluster, seed: int, job: int, options: str) -> Trial:
    label, user = cluster.run(f"squeue -h -t PD -j {job} -o '%i %u'").split()
    rows: list[Any] = spolicy(cluster, f"explain '{label}'", user)["jobs"]
    advice = [each["message"] for row in rows for each in row["sooner"]]
    before = _running(cluster).count(str(job))
    cluster.run(advice[0].split(": ", 1)[1] if advice else
                f"scontrol update JobId='{label}' TimeLimit=1", user)
    backfill_passes(cluster, 2)
    started = _running(cluster).count(str(job)) > before
    if not advice:
        cluster.run(f"scancel {job}")  # or it would end amid the next trial
    return Trial(seed, options, advice[0] if advice else None,
                 any(row["could_start"] for row in rows), started)


def run(cluster: lab.Cluster, seed: int, most: int = 3) -> list[Trial]:
    """Make the seed's queue, try some of its waiting jobs in turn, and empty it."""
    rand = random.Random(seed)
    jobs = _fill(cluster, rand)
    trials: list[Trial] = []
    for job in rand.sample(list(jobs), len(jobs)):
        def waits() -> bool:
            return str(job) in cluster.run("squeue -h -t PD -o %F").split()

        if len(trials) < most and waits():
            _settle(cluster)
            if waits():
                trials.append(_try(cluster, seed, job, jobs[job]))
    cluster.run("scancel -t PD; scancel -p main; scancel -p brief")
    lab.until(lambda: not cluster.run("squeue -h"), what="the jobs to end")
    for name in re.findall(r"ReservationName=(\w+)", cluster.run("scontrol show reservations")):
        cluster.run(f"scontrol delete Reservation={name}")
    return trials
