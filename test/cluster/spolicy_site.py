# SPDX-License-Identifier: GPL-2.0-or-later
"""A small site under one of the policies in etc/, for the tests of spolicy."""

import json
import re
from typing import Any

import lab

# Those whose formulas stand in the file, where a test can add to them.
POLICIES = sorted(file.stem for file in (lab.SOURCE_DIR / "etc").glob("*.conf")
                  if "\nPriorityParameters=file=" not in file.read_text())
PARTITIONS = ("PartitionName=short Nodes=ALL PriorityJobFactor=2 Default=YES\n"
              "PartitionName=long Nodes=ALL PriorityJobFactor=1\n")
ACCOUNTS = {"ann": "physics", "bob": "physics", "cat": "biology", "dan": "geology"}
USAGE: dict[tuple[str, ...], float] = {
    ("physics", "ann"): 90000, ("physics", "bob"): 10000, ("biology", "cat"): 30000,
    ("geology", "dan"): 5000}


def _refuse(word: str) -> None:
    raise ValueError(f"{word} is not JSON")


def spolicy(cluster: lab.Cluster, arguments: str, user: str | None = None) -> Any:
    """The output of `spolicy ARGUMENTS --json`, strictly parsed."""
    return json.loads(cluster.run(f"spolicy {arguments} --json", user), parse_constant=_refuse)


def parameters(policy: str) -> str:
    """The policy's PriorityParameters, recalculated every second."""
    text = (lab.SOURCE_DIR / "etc" / f"{policy}.conf").read_text().replace("\\\n", "")
    return ",".join([*re.findall(r"^PriorityParameters=(\S+)", text, re.MULTILINE),
                     "calc_period=1s"])


def settings(policy: str, more: str = "") -> str:
    return (f"Include {lab.SOURCE_DIR}/etc/{policy}.conf\n"
            f"PriorityParameters={parameters(policy)}\n{more}\n{PARTITIONS}")


def add_people(cluster: lab.Cluster, usage: dict[tuple[str, ...], float] | None = None) -> None:
    """root > science > physics and biology; root > geology."""
    cluster.load("Parent - 'root'\nAccount - 'science'\nAccount - 'geology'\n"
                 "Parent - 'science'\nAccount - 'physics'\nAccount - 'biology'\n"
                 + "".join(f"Parent - '{account}'\nUser - '{user}':DefaultAccount='{account}'\n"
                           for user, account in ACCOUNTS.items()))
    cluster.set_usage(USAGE if usage is None else usage)


def start(make_cluster: Any, policy: str, more: str = "",
          usage: dict[tuple[str, ...], float] | None = None) -> lab.Cluster:
    """A running site. With no database, ann has used the machine for two seconds."""
    database = policy != "no-database"
    cluster: lab.Cluster = make_cluster(database=database)
    cluster.write("/etc/slurm/projects.csv", (lab.SOURCE_DIR / "etc/projects.csv").read_text())
    if database:
        add_people(cluster, usage)
    else:
        cluster.add_users(*ACCOUNTS)
    cluster.start(settings(policy, more))
    if not database:
        cluster.wait_for(cluster.submit("ann", "-c64", "sleep 2"), "COMPLETED")
    return cluster


def fill_queue(cluster: lab.Cluster) -> list[int]:
    """One job each of ann, bob, cat and dan, which stay pending. cat's is in both partitions."""
    cluster.drain()
    jobs = [cluster.submit("ann", "-c2"), cluster.submit("bob", "-c16 --gres=gpu:1"),
            cluster.submit("cat", "-c4 -p short,long"), cluster.submit("dan", "-c8 --nice=7")]
    lab.until(lambda: {row.job_id for row in cluster.sprio()} == set(jobs), what="sprio")
    return jobs


def scheduler_ranks(cluster: lab.Cluster) -> dict[tuple[int, str], int]:
    """Each listed job's place in each partition, by sprio's priority and then by id."""
    rows = sorted(cluster.sprio(), key=lambda row: (-row.priority, row.job_id))
    return {(row.job_id, row.partition):
            1 + sum(other.partition == row.partition for other in rows[:at])
            for at, row in enumerate(rows)}
