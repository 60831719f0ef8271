# SPDX-License-Identifier: GPL-2.0-or-later
"""Random jobs against small grants, through crashes and a takeover.

The grants are held to sacct's records, by a model that knows nothing of the plugin. For a longer
run, set GRANT_SOAK_SECONDS and GRANT_SOAK_SEED.
"""

import contextlib
import os
import random
import re
import time
from dataclasses import dataclass, replace

import pytest

import lab
from grant_support import balances, with_grants
from support import eventually

SECONDS = float(os.environ.get("GRANT_SOAK_SECONDS", 45))
SEED = int(os.environ.get("GRANT_SOAK_SEED", 1))
NODE = "CPUs=8 RealMemory=65536"
RULES = ("[ledger cpu]\ncharge = cpus * if(partition == 'free', 0, if(partition == 'dear', 2, 1))\n"
         "grants = grants.csv\noverdraft = 0.25\n")
PRICES = {"main": 1, "dear": 2, "free": 0}
SETTINGS = """\
PartitionName=main Nodes=ALL Default=YES
PartitionName=dear Nodes=ALL PriorityTier=2
PartitionName=free Nodes=ALL MaxTime=1
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
PriorityWeightAge=1000
SlurmdTimeout=0"""
ACCOUNTS = {"ann": "physics", "bob": "physics", "cy": "optics", "rich": "wealthy"}
HOLDERS = {"science": {"ann", "bob", "cy"}, "physics": {"ann", "bob"}, "physics/bob": {"bob"},
           "optics": {"cy"}}
# Slurm forgets what it had not saved at a crash, and the plugin may lose its last five seconds.
LOST_AT_A_CRASH = 7


@dataclass
class Run:
    user: str
    rate: int
    start: int
    end: int
    limit: int

    def holds(self, at):
        """What it has used by then, or while it runs, the most that it can come to."""
        return self.rate * (self.end - self.start if self.end <= at else self.limit)


def recorded_runs(cluster, crashes):
    """All that may have been used, and what certainly was."""
    scripts_done = cluster.rows("cat done.*")
    every, certain = [], []
    for job, state, user, partition, cpus, start, end, minutes in cluster.rows(
            "SLURM_TIME_FORMAT=%s sacct -anPXD -S 2020-01-01 -o "
            "JobIDRaw,State,User,Partition,AllocCPUS,Start,End,TimelimitRaw"):
        if not (start.isdigit() and end.isdigit() and int(end) > int(start)
                and partition in PRICES):
            continue
        run = Run(user, int(cpus) * PRICES[partition], int(start), int(end), 60 * int(minutes))
        every.append(run)
        if any(run.start <= back and run.end >= down - LOST_AT_A_CRASH for down, back in crashes):
            continue
        # If a job is requeued after its end, slurmdbd moves that end to the time of the requeue.
        ends = [int(at) for done, at in scripts_done
                if state == "REQUEUED" and done == job and int(at) >= run.start]
        certain.append(replace(run, end=min([run.end, *ends])))
    return every, certain


def submit_one(cluster, rng, earlier):
    user = rng.choice(list(ACCOUNTS))
    options = rng.choice([
        "", "", "-a 1-4", "--exclusive", "--time-min=1 -t2", "-p dear", "-p main,dear", "-N1-2",
        "-p dear,free -t1", f"-d afterany:{rng.choice(earlier)}" if earlier else "", ": -t1 -c2"])
    done = cluster.call(f"sbatch --parsable -o /dev/null -t1 -c{rng.randint(1, 4)} {options} "
                        f"--wrap 'sleep {rng.uniform(1, 4):.1f}; "
                        f"date \"+$SLURM_JOB_ID|%s\" >>done.{user}'", user)
    return [int(done.stdout)] if done.returncode == 0 else []


def least_cost(partitions, cpus, minutes, exclusive, nodes):
    most_nodes = int(nodes.split("-")[-1])
    return min(PRICES[each] for each in partitions.split(",")) * 60 * minutes * (
        8 * most_nodes if exclusive else cpus * most_nodes)


def waiting(cluster):
    """Each waiting job's user, reason and cost. A heterogeneous job is added up."""
    jobs = {}
    for line in cluster.run("scontrol -o show job").splitlines():
        job = dict(re.findall(r"(?:^| )([\w/]+)=(\S*)", line))
        if job.get("JobState") != "PENDING":
            continue
        entry = jobs.setdefault(job.get("HetJobId", job["JobId"]),
                                [job["UserId"].partition("(")[0], job["Reason"], 0])
        entry[2] += least_cost(job["Partition"], int(job["CPUs/Task"]),
                               int(job["TimeLimit"].split(":")[1]),
                               job["OverSubscribe"] == "NO" or job.get("Exclusive") == "NODE",
                               job["NumNodes"])
    return jobs


@pytest.mark.slow
def test_no_holder_overspends_and_no_job_that_fits_stays_stopped(make_cluster):
    rng = random.Random(SEED)
    cluster = make_cluster(nodes=dict.fromkeys(("n1", "n2", "n3", "n4"), NODE), backup=True)
    cluster.add_accounts({"science": [], "wealthy": ["rich"]})
    cluster.add_accounts({"physics": ["ann", "bob"], "optics": ["cy"]}, parent="science")
    scale = max(SECONDS / 45, 1) ** 0.5
    granted = {"science": 720 * scale, "physics": 540 * scale, "physics/bob": 270 * scale,
               "optics": 432 * scale}
    table = "account,user,hours\nwealthy,,1000\n" + "".join(
        f"{name.replace('/', ',') if '/' in name else name + ','},{seconds / 3600}\n"
        for name, seconds in granted.items())
    cluster.start(with_grants(cluster, table, SETTINGS, rules=RULES))
    cluster.start_backup()
    own_hold = cluster.submit("ann", "-H -t1")

    jobs, crashes, stops = [], [], 0
    began = time.monotonic()
    faults = ["kill", "takeover"]
    while (elapsed := time.monotonic() - began) < SECONDS:
        if faults and elapsed > SECONDS * (3 - len(faults)) / 3:
            down = time.time()
            if faults.pop(0) == "kill":
                cluster.kill()
                cluster.start()
            else:
                cluster.run("scontrol takeover")
                lab.until(lambda: cluster.call("squeue").returncode == 0, what="the backup")
            crashes.append((down, time.time()))
        with contextlib.suppress(TimeoutError):
            lab.until(lambda: sum(job.reason in ("None", "Priority", "Resources")
                                  for job in cluster.squeue("-t PD")) < 3, 1)
            for _ in range(rng.randint(1, 6)):
                jobs += submit_one(cluster, rng, jobs[-5:])
        queue = cluster.squeue()
        if rng.random() < 0.15 and (runs := [job for job in queue if job.state == "RUNNING"]):
            job = rng.choice(runs)
            cluster.call(f"scontrol requeue {job.job_id}", job.user)
        for job in queue:
            if job.reason == "BeginTime":
                cluster.call(f"scontrol update job {job.job_id} StartTime=now")
            assert not (job.user == "rich" and job.reason.startswith("Policy")), job
            stops += job.reason.startswith("Policy")
    assert stops > 0

    # Once the queue stands still, whatever waits must not fit.
    def settled():
        left = waiting(cluster)
        for name, (_, reason, _) in left.items():
            if reason == "BeginTime":
                cluster.call(f"scontrol update job {name} StartTime=now")
            # Slurm holds a job that it launches again, having forgotten the start at a crash.
            if reason == "launch_failed_requeued_held":
                cluster.call(f"scontrol release {name}")
        if cluster.squeue("-t RUNNING,COMPLETING"):
            return "jobs run"
        found = balances(cluster)
        if any(each["reserved"] > 0 for each in found.values()):
            return "hours are reserved"
        return [(name, reason) for name, (user, reason, cost) in left.items()
                if name != str(own_hold) and not reason.startswith("Dependency")
                and (not reason.startswith("Policy") or all(
                    3600 * found[holder]["used"] + cost <= 1.25 * granted[holder] - 1e-6
                    for holder, users in HOLDERS.items() if user in users))]

    eventually(settled, [], 120 * scale)
    assert cluster.job(own_hold)["Reason"] == "JobHeldUser"

    def disagreements():
        every, certain = recorded_runs(cluster, crashes)
        found = balances(cluster)
        return [holder for holder, users in HOLDERS.items() if not (
            sum(run.holds(run.end) for run in certain if run.user in users) - 1e-3
            <= 3600 * found[holder]["used"]
            <= sum(run.holds(run.end) for run in every if run.user in users) + 32 * 2 * sum(
                back - down + LOST_AT_A_CRASH for down, back in crashes))]

    eventually(disagreements, [])
    _, runs = recorded_runs(cluster, crashes)
    assert len(runs) > 10
    for holder, users in HOLDERS.items():
        own = [run for run in runs if run.user in users and run.rate > 0]
        for at in {run.start for run in own}:
            held = sum(run.holds(at) for run in own if run.start <= at)
            assert held <= 1.25 * granted[holder] + 1e-6, f"{holder} at {at}"
