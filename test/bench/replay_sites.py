# SPDX-License-Identifier: GPL-2.0-or-later
"""Busy little sites, each with one trait of Slurm's scheduling, and what a real controller does
with them. A run takes five to eight minutes and almost no CPU."""

import random
import time
from dataclasses import dataclass
from typing import Callable

import lab

NODES = {
    **{f"c{i}": "Sockets=1 CoresPerSocket=8 RealMemory=16000" for i in (1, 2, 3, 4)},
    **{f"g{i}": "Sockets=1 CoresPerSocket=16 RealMemory=64000 Gres=gpu:4" for i in (1, 2)}}
ACCOUNTS = {"wide": ["ann", "bob"], "gpu": ["cy", "di"], "small": ["eve", "fay", "gus"]}
POLICY = """\
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=2,bf_resolution=1
PriorityParameters=calc_period=2s
PriorityDecayHalfLife=2
PriorityMaxAge=5
PriorityWeightFairshare=100000
PriorityWeightAge=10000
DefMemPerCPU=1000
"""


@dataclass(frozen=True)
class Site:
    settings: str = ""
    sacctmgr: tuple[str, ...] = ()
    options: Callable[[random.Random, str], str] = lambda draw, account: ""
    """More options of sbatch, for a job of this account."""
    jobs: int = 150


def by_account(**choices: list[str]) -> Callable[[random.Random, str], str]:
    return lambda draw, account: draw.choice(choices.get(account, [""]))


SITES = {
    "plain": Site(),
    "limits": Site(
        "PartitionName=main Nodes=ALL Default=YES QOS=part",
        ("modify qos part set MaxTRESPerAccount=cpu=40", "modify user eve set MaxJobs=2",
         "modify account wide set GrpTRES=node=4", "modify account gpu set GrpJobs=3")),
    "qos-requeue": Site(
        "PreemptType=preempt/qos\nPreemptMode=REQUEUE\nPriorityWeightQOS=200000",
        ("modify qos high set Priority=10 Preempt=normal",),
        by_account(gpu=["", "-q high"], wide=["", "", "", "-q high"])),
    "partition-cancel": Site(
        "PreemptType=preempt/partition_prio\nPreemptMode=CANCEL\n"
        "PartitionName=main Nodes=ALL Default=YES\n"
        "PartitionName=owner Nodes=c[3-4],g2 PriorityTier=2",
        options=by_account(gpu=["", "-p owner"], small=["", "", "-p owner"])),
    "shared-nodes": Site(
        "PartitionName=main Nodes=c[1-4],g1 Default=YES\nPartitionName=gpu Nodes=g[1-2]\n"
        "PartitionName=short Nodes=c[3-4],g2 PriorityTier=2",
        options=by_account(gpu=["-p gpu"], small=["", "-p short"])),
    "exclusive": Site(
        "PartitionName=main Nodes=ALL Default=YES\n"
        "PartitionName=whole Nodes=c[1-3] OverSubscribe=EXCLUSIVE",
        options=by_account(small=["", "", "", "--exclusive", "-p whole"]), jobs=120),
    "arrays": Site(
        sacctmgr=("modify account small set MaxJobsAccrue=2",),
        settings="PriorityWeightAge=300000",
        options=by_account(small=["", "", "--array=1-8%2", "--array=1-5"]), jobs=90),
}


def workload(site: Site, seed: int) -> list[tuple[float, str, str, str]]:
    """When each job is submitted, by whom, with which options, and its script."""
    draw = random.Random(seed)
    jobs = []
    for at in sorted(draw.uniform(0, 130) for _ in range(site.jobs)):
        account = draw.choices(list(ACCOUNTS), [1, 1, 2])[0]
        gpus = draw.choice([1, 1, 2, 4])
        shape = {"wide": f"-N {draw.choice([1, 1, 2, 3])} --ntasks-per-node=8",
                 "gpu": f"-c {2 * gpus} --gres=gpu:{gpus} --mem={8000 * gpus}",
                 "small": f"-c {draw.choice([1, 2, 4, 6])} --mem={draw.choice([1, 2, 6, 12])}000"}
        options = f"{shape[account]} -t {draw.choice([1, 1, 2, 3, 5])} "
        jobs.append((at, draw.choice(ACCOUNTS[account]), options + site.options(draw, account),
                     f"sleep {draw.randint(4, 25)}"))
    return jobs


def run(cluster: lab.Cluster, site: Site, seed: int) -> None:
    """Sets up a cluster of NODES, and returns when slurmdbd has seen every job end."""
    cluster.add_accounts(ACCOUNTS)
    cluster.sacctmgr("add qos high,part")
    cluster.sacctmgr("modify account root set qos+=high")
    keys = {line.partition("=")[0] for line in site.settings.splitlines()}
    policy = [line for line in POLICY.splitlines() if line.partition("=")[0] not in keys]
    cluster.start("\n".join([*policy, site.settings]))
    for command in site.sacctmgr:
        cluster.sacctmgr(command)
    zero = time.monotonic() + 2
    for at, user, options, script in workload(site, seed):
        time.sleep(max(0, zero + at - time.monotonic()))
        cluster.submit(user, options, script)
    while cluster.run("squeue -h"):
        time.sleep(3)
    lab.until(lambda: not cluster.run("sacct -aXn -s PENDING,RUNNING"), what="slurmdbd")
