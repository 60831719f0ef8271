# SPDX-License-Identifier: GPL-2.0-or-later
"""What the tests of `spolicy usage` share."""

import json
from typing import Any

import lab
from support import Clock, all_running, finish, policy, recalculated, with_base

GPU_LEDGER = "[ledger gpu]\ncharge = gpus\nhalf_life = none\n"
CPU_LEDGER = "[ledger cpu]\ncharge = cpus\nhalf_life = none\n"


def change(cluster: lab.Cluster, words: str) -> Any:
    return json.loads(cluster.run(f"spolicy usage {words} --reason test -i --json"))


def refused(cluster: lab.Cluster, words: str, user: str | None = None) -> str:
    done = cluster.call(f"spolicy usage {words} --reason test -i", user)
    assert done.returncode == 1
    return done.stderr


def log(cluster: lab.Cluster) -> Any:
    return json.loads(cluster.run("spolicy usage log --json"))["entries"]


def receipts(cluster: lab.Cluster, words: str = "") -> Any:
    return json.loads(cluster.run(f"spolicy usage receipts {words} --json"))["receipts"]


def held(cluster: lab.Cluster, ledger: str = "") -> dict[str, float]:
    """Each user's usage in a ledger, from the preview of a change that is not made."""
    words = "adjust -A root --hours -1e9 --dry-run" + (f" --ledger {ledger}" if ledger else "")
    done = cluster.call(f"spolicy usage {words} --json")
    if "no usage there" in done.stderr:
        return {}
    totals: dict[str, float] = {}
    for row in json.loads(done.stdout)["changes"]:
        if row["user"]:
            totals[row["user"]] = totals.get(row["user"], 0) + row["before"]
    return totals


def symptoms(cluster: lab.Cluster, which: str = "problems") -> list[str]:
    """The messages about usage in `spolicy status`."""
    status = json.loads(cluster.call("spolicy status --json").stdout)
    return [each["message"] for each in status[which] if each["kind"] == "usage"]


def with_ledgers(cluster: lab.Cluster, ledgers: str, *lines: str, period: str | None = "1s") -> str:
    """Writes a policy file; the settings that name it. No period means Slurm's five minutes."""
    cluster.write("priority.policy", ledgers)
    if period is None:
        return with_base("\n".join([*lines, "PriorityParameters=file=priority.policy"]))
    return policy(*lines, parameters="file=priority.policy", period=period)


def run_for(cluster: lab.Cluster, clock: Clock, seconds: int,
            **options: str) -> tuple[dict[str, int], dict[str, int]]:
    """Runs a job for each user. Their ids, and the seconds that Slurm says they ran."""
    jobs = all_running(cluster, options)
    clock.advance(seconds)
    ran = {user: finish(cluster, job) for user, job in jobs.items()}
    if cluster.plugin == "custom":
        recalculated(cluster)
    return jobs, ran
