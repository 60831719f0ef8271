# SPDX-License-Identifier: GPL-2.0-or-later
"""What the tests of grants share."""

import json
from typing import Any

import lab
from support import eventually, with_base

GATE = "BurstBufferType=burst_buffer/custom"
CPU_GRANTS = "[ledger cpu]\ncharge = if(partition == 'free', 0, cpus)\ngrants = grants.csv\n"
NO_ROOM = "Policy: the grant has too few cpu hours left"
NO_GRANT = "Policy: no grant of cpu hours is in force"
PARTITIONS = "PartitionName=main Nodes=ALL Default=YES\nPartitionName=free Nodes=ALL"
MEMBERS = {"physics": ["ann", "bob"], "biology": ["cy"]}


def with_grants(cluster: lab.Cluster, table: str, *lines: str, rules: str = CPU_GRANTS,
                parameters: str = "") -> str:
    """Writes the policy and its table; the settings, at Slurm's period of five minutes."""
    cluster.write("priority.policy", rules)
    cluster.write("grants.csv", table)
    text = "\n".join([*lines, f"PriorityParameters=file=priority.policy{parameters}"])
    return with_base("\n".join([text, *(line for line in (GATE, PARTITIONS)
                                        if line.partition("=")[0] + "=" not in text)]))


def fates(cluster: lab.Cluster, *jobs: int) -> list[str]:
    """For each job its state, or if it is pending, its reason."""
    found = {job.job_id: job.reason if job.state == "PENDING" else job.state
             for job in cluster.squeue("-t all")}
    return [found.get(job, "gone") for job in jobs]


def come_to(cluster: lab.Cluster, expected: dict[int, str]) -> None:
    eventually(lambda: dict(zip(expected, fates(cluster, *expected))), expected)


def balances(cluster: lab.Cluster, words: str = "", user: str | None = None) -> dict[str, Any]:
    """By holder: `physics`, or `physics/ann`."""
    found = json.loads(cluster.run(f"spolicy balance --json {words}", user))["balances"]
    return {"/".join(filter(None, (each["account"], each["user"], each["qos"]))): each
            for each in found}


def hours(cluster: lab.Cluster, holder: str, key: str, words: str = "") -> Any:
    done = cluster.call(f"spolicy balance --json {words}")
    return balances(cluster, words).get(holder, {}).get(key) if done.returncode == 0 else None


def problems(cluster: lab.Cluster) -> list[str]:
    status = json.loads(cluster.call("spolicy status --json").stdout)
    return [each["kind"] for each in status["problems"]]
