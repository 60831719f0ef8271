# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs real jobs through random kills, restarts and reconfigures of the controller, then compares
each user's usage, in Slurm's counters and in two named ledgers, with what sacct says they ran.
Run by `quickstart.sh soak`."""

import argparse
import random
import re
import sys
import time
from dataclasses import dataclass

import lab
from support import (NO_DECAY, NO_LIMITS, accounted, jobs_saved, ledger_usage, mirror_ledgers,
                     policy, recalculated, usage)

USERS = ("ann", "bob", "cy", "di")
MOST_CPUS = 4
MOST_JOBS = 12


@dataclass(frozen=True)
class Outcome:
    charged: dict[str, float]
    accounted: dict[str, int]
    """CPU-seconds in sacct."""
    ledgers: list[dict[str, float]]


def disturb(cluster: lab.Cluster, chance: random.Random) -> str:
    action = chance.choice(["kill", "kill", "restart", "reconfigure"])
    # Slurm sends again what slurmdbd has not confirmed, and sacct miscounts a repeated suspension.
    lab.until(lambda: re.search(r"DBD Agent queue size: +0\b", cluster.run("sdiag")),
              what="slurmdbd to have every record")
    if action == "kill":
        # Slurm saves its jobs seconds late. If it forgot some, sacct would be no measure.
        jobs_saved(cluster)
        time.sleep(chance.random())
        cluster.kill()
        cluster.start()
    elif action == "restart":
        cluster.restart()
    else:
        cluster.reconfigure()
    return action


def change_jobs(cluster: lab.Cluster, chance: random.Random) -> None:
    """Jobs end only here, so never unseen between Slurm's last save and a kill."""
    for job in cluster.squeue("-t RUNNING,SUSPENDED"):
        commands = (["scontrol resume"] if job.state == "SUSPENDED"
                    else ["scontrol suspend", "scancel --batch --signal=USR1"])
        command = chance.choice([*commands, "scancel", "", ""])
        if command == "scontrol suspend":  # slurmdbd cannot store two in one second
            lab.until(lambda: cluster.job(job.job_id)["SuspendTime"] != time.strftime("%FT%T"))
        if command:
            cluster.call(f"{command} {job.job_id}")
    for _ in range(min(3, MOST_JOBS - len(cluster.squeue()))):
        cluster.submit(chance.choice(USERS), f"-c {chance.randint(1, MOST_CPUS)} --no-requeue",
                       "exec sleep 3600")
    lab.until(lambda: not cluster.squeue("-t PENDING,COMPLETING"), what="the jobs to settle")


def soak(cluster: lab.Cluster, kills: int, seed: int, limits: bool) -> Outcome:
    chance = random.Random(seed)
    cluster.add_accounts({"physics": USERS[:2], "biology": USERS[2:]})
    cluster.start(policy(NO_DECAY, "" if limits else NO_LIMITS, "PriorityWeightFairshare=1000",
                         parameters="usage_window=1h," + mirror_ledgers()))
    done = 0
    while done < kills:
        change_jobs(cluster, chance)
        action = disturb(cluster, chance)
        done += action == "kill"
        print(f"{action}; {done} of {kills} kills done", flush=True)
    cluster.run("scancel -p main")
    in_sacct = accounted(cluster)
    recalculated(cluster)
    return Outcome(usage(cluster), {user: used for user, used in in_sacct.items() if used},
                   [ledger_usage(cluster, name) for name in ("whole", "split")])


def main() -> None:
    parser = argparse.ArgumentParser(prog="quickstart.sh soak", description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-limits", action="store_true",
                        help="run without AccountingStorageEnforce=limits")
    arguments = parser.parse_args()
    lab.isolate()
    with lab.Cluster() as cluster:
        outcome = soak(cluster, arguments.kills, arguments.seed, not arguments.no_limits)
    print(f"{'user':8}{'charged':>10}{'sacct':>10}")
    for user in USERS:
        print(f"{user:8}{outcome.charged.get(user, 0):10.0f}{outcome.accounted.get(user, 0):10}")
    if any(each != outcome.accounted for each in (outcome.charged, *outcome.ledgers)):
        sys.exit("Usage differs from sacct.")


if __name__ == "__main__":
    main()
