# SPDX-License-Identifier: GPL-2.0-or-later
"""A seeded random account tree and queue, and a comparison of all that Slurm reports of them."""

import dataclasses
import math
import random

import lab
from support import HOUR, Clock, in_scheduler, wait_for_accrual

HARDWARE = """\
NodeName=spare[1-3] NodeAddr=127.0.1.[1-3] CPUs=16 RealMemory=65536 State=DRAIN
PartitionName=a Nodes=n1 PriorityJobFactor=1 Default=YES TRESBillingWeights=CPU=1,Mem=0.25G
PartitionName=b Nodes=ALL PriorityJobFactor=4 PriorityTier=2 MaxTime=30-0 \
TRESBillingWeights=CPU=2,Mem=1G,GRES/gpu=5
PartitionName=c Nodes=n1,spare1 PriorityJobFactor=0
PriorityWeightAge=10000
PriorityWeightAssoc=3000
PriorityWeightFairshare=100000
PriorityWeightJobSize=20000
PriorityWeightPartition=5000
PriorityWeightQOS=7000
PriorityWeightTRES=CPU=4000,Mem=2,GRES/gpu=900"""
QOS = ("normal", "low", "high")

Report = dict[tuple[object, ...], float | None]


class RandomSite:
    """Accounts several levels deep, with Fairshare=parent, zero shares, zero usage, users in two
    accounts and partition associations. No two accounts tie: multifactor ranks those wrongly."""

    def __init__(self, cluster: lab.Cluster, seed: int):
        self.cluster = cluster
        self.random = random.Random(seed)
        self.accounts = [f"acct{number}" for number in range(9)]
        self.members: list[tuple[str, ...]] = []
        self.jobs: list[int] = []
        cluster.sacctmgr("add qos low Priority=3")
        cluster.sacctmgr("add qos high Priority=20")
        cluster.load(self._accounts() + self._users())
        cluster.sacctmgr(f"modify account root set QOS={','.join(QOS)}")
        first = {member[0]: member for member in reversed(self.members)}
        used = {member: self.random.uniform(1e6, 1e8) for member in self.members
                if member in first.values() or self.random.random() < 0.7}
        cluster.set_usage(used, {member: {"cpu": raw / 2} for member, raw in used.items()})

    def _accounts(self) -> str:
        dump = ""
        for number, account in enumerate(self.accounts):
            parent = self.random.choice(self.accounts[:number]) if number > 2 else "root"
            shares = {4: "parent", 7: "0"}.get(number, str(self.random.randint(1, 100)))
            dump += f"Parent - '{parent}'\nAccount - '{account}':Fairshare={shares}\n"
        return dump

    def _users(self) -> str:
        dump = ""
        defaults: dict[str, str] = {}
        for account in self.accounts:
            dump += f"Parent - '{account}'\n"
            for place, number in enumerate(self.random.sample(range(16),
                                                              self.random.randint(1, 4))):
                user = f"user{number}"
                shares = self.random.choice(["1", "7", "40", *(["0", "parent"] if place else [])])
                line = (f"User - '{user}':DefaultAccount='{defaults.setdefault(user, account)}'"
                        f":Priority={self.random.choice([0, 5, 60])}")
                dump += f"{line}:Fairshare={shares}\n"
                self.members.append((account, user))
                if self.random.random() < 0.15:
                    dump += f"{line}:Fairshare=3:Partition='b'\n"
                    self.members.append((account, user, "b"))
        return dump

    def submit(self, options: str = "") -> int:
        """A job of random size, owner and place."""
        pick = self.random.choice
        account, user = pick(self.members)[:2]
        # Slurm refuses several partitions to a user who has a partition association.
        several = [] if (account, user, "b") in self.members else ["a,b", "c,b,a"]
        partition = pick(["a", "b", "c", *several])
        qos = pick([*QOS, *(["low,high"] if self.cluster.version >= (24, 11) else [])])
        size = pick(["-c 1", "-n 6", "-c 12 --mem=40G", "-c 2 --gres=gpu:1",
                     "-N 2 -n 4" if partition == "b" else "-c 3"])
        limit = pick(["-t 1", "-t 30", "-t 2-0", *([] if "," in partition else [""])])
        self.jobs.append(self.cluster.submit(
            user, f"-A {account} -p {partition} -q {qos} {size} {limit} {options}"))
        return self.jobs[-1]

    def fill_queue(self, clock: Clock, count: int) -> None:
        """Jobs of every kind, submitted over days."""
        kinds = ["--hold", "--array=1-5", "--nice=700", "--nice=900000", "--begin=now+60days"]
        for number in range(count):
            self.submit(kinds[number] if number < len(kinds) else "")
            if number % 6 == 5:
                clock.advance(self.random.randint(1, 60) * HOUR)
        self.submit(f"--dependency=afterok:{self.jobs[0]}")
        account, user = self.members[0]
        parts = self.cluster.submit(user, f"-A {account} -p a -c 2 : -A {account} -p c -c 5")
        self.cluster.run(f"scontrol update job {self.submit('-p a')} Priority=4321")
        self.cluster.run(f"scontrol update job {self.submit()} SiteFactor=250")
        # An array or a heterogeneous job can begin a pass later than one submitted after it.
        wait_for_accrual(self.cluster, self.jobs[1], self.jobs[-1], parts)


def _flatten(key: tuple[object, ...], record: dict[str, object]) -> Report:
    result: Report = {}
    for name, value in record.items():
        if isinstance(value, dict):
            result |= _flatten((*key, name), value)
        elif not isinstance(value, str):
            assert value is None or isinstance(value, (int, float))
            result[(*key, name)] = value
    return result


def report(cluster: lab.Cluster) -> Report:
    """Every number in sprio and sshare, and each priority that the scheduler uses."""
    result: Report = {}
    for source, normalized in (("sprio", False), ("sprio -n", True)):
        for row in cluster.sprio(normalized=normalized):
            result |= _flatten((source, row.job_id, row.partition, row.qos_name),
                               dataclasses.asdict(row))
    result |= {("scheduler", *key): priority for key, priority in in_scheduler(cluster).items()}
    for key, share in cluster.sshare().items():
        result |= _flatten(("sshare", *key), dataclasses.asdict(share))
    return result


def differences(expected: Report, seen: Report) -> list[str]:
    """What differs by more than 0.1%, and by more than one in the last digit printed."""
    def same(key: tuple[object, ...]) -> bool:
        one, other = expected[key], seen[key]
        if one is None or other is None:
            return one is other
        last_digit = 1.0
        if key[0] == "sprio -n":
            last_digit = 0.01 if key[-2] == "tres" else 1e-4
        elif key[0] == "sshare" and key[-1] != "raw_usage" and "tres" not in str(key[-2]):
            last_digit = 1e-6
        return math.isclose(one, other, rel_tol=1e-3, abs_tol=last_digit * 1.001)

    return [f"{key}: expected {expected.get(key, 'nothing')}, got {seen.get(key, 'nothing')}"
            for key in expected | seen if key not in expected or key not in seen or not same(key)]
