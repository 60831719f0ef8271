# SPDX-License-Identifier: GPL-2.0-or-later
"""A large seeded account tree and queue on a real slurmctld 22.05."""

import random
import re

import lab
from lab import services

# Both schedulers are off, so the queue stays as it is and little else takes the job lock.
# Age is worth over a point a second, so every priority changes in every cycle.
# Limits are off because with them slurmctld scans all users for each job it creates or loads.
SETTINGS = (
    "NodeName=f[1-250] NodeAddr=127.0.1.[1-250] CPUs=64 RealMemory=524288 Gres=gpu:4 State=IDLE\n"
    + "".join(f"PartitionName=p{i} Nodes=f[{1 + 50 * i}-250] PriorityJobFactor={10 * (i + 1)} "
              "TRESBillingWeights=CPU=1,Mem=0.25G,GRES/gpu=8\n" for i in range(4))
    + """\
SchedulerParameters=defer,sched_interval=-1,bf_interval=-1
AccountingStorageEnforce=associations,qos,nojobs,nosteps
SlurmdTimeout=0
MessageTimeout=100
MaxJobCount=2000000
PriorityCalcPeriod=60
PriorityWeightAge=1000000
PriorityWeightAssoc=10000
PriorityWeightFairshare=1000000
PriorityWeightJobSize=10000
PriorityWeightPartition=10000
PriorityWeightQOS=100000
PriorityWeightTRES=CPU=10000,Mem=10000,GRES/gpu=30000
""")


def more_partitions(count: int) -> str:
    """Settings that bring the partitions up to `count`."""
    return "".join(f"PartitionName=p{i} Nodes=f[1-250] TRESBillingWeights=CPU=1,GRES/gpu=8\n"
                   for i in range(4, count))


def tool(name: str) -> str:
    """The path of a program or library of the `benchmarks` target."""
    path = lab.installation().build_dir / "bench" / name
    if not path.exists():
        raise SystemExit(f"{path} is missing: run `packaging/quickstart.sh bench` on Slurm 22.05")
    return str(path)


def _insert(table: str, values: list[str]) -> str:
    return "".join(f"INSERT INTO {table} VALUES {','.join(values[i:i + 5000])};\n"
                   for i in range(0, len(values), 5000))


def _add_accounts(cluster: lab.Cluster, users: int, fanout: int) -> list[str]:
    """Division > department > group > 10 users, written as SQL because sacctmgr is too slow."""
    rand = random.Random(1)
    accounts: list[str] = []
    rows: list[str] = []
    usage: dict[tuple[str, ...], float] = {}
    edge = 1  # slurmdbd keeps the tree as nested sets

    def add(account: str, parent: str, members: range, depth: int) -> None:
        nonlocal edge
        left = edge = edge + 1
        accounts.append(account)
        if depth < 3:
            split(account, members, depth)
        for n in members if depth == 3 else ():
            rows.append(f"(0,1,'u{n}','{account}','',{edge + 1},{edge + 2},"
                        f"{rand.randint(1, 10)},{rand.randint(1, 100)})")
            usage[account, f"u{n}"] = rand.lognormvariate(12, 2) if rand.random() < 0.8 else 0
            edge += 2
        edge += 1
        rows.append(f"(0,0,'','{account}','{parent}',{left},{edge},{rand.randint(1, 100)},NULL)")

    def split(parent: str, members: range, depth: int) -> None:
        for i in range(min(fanout, len(members))):
            add(f"{parent if depth else 'a'}_{i}", parent, members[i::fanout], depth + 1)

    for name, priority in ("low", 10), ("high", 100):
        cluster.sacctmgr(f"add qos {name} priority={priority}")
    cluster.sacctmgr("modify qos normal set priority=50")
    cluster.sacctmgr("modify cluster lab set qos=normal,low,high defaultqos=normal")
    split("root", range(users), 0)
    database = re.findall(r"StorageLoc=(\w+)", (cluster.dir / "slurmdbd.conf").read_text())[0]
    script = cluster.write("accounts.sql", (
        f"USE {database};\n"
        f"UPDATE lab_assoc_table SET lft={edge + 1},rgt={edge + 2} WHERE user='root';\n"
        f"UPDATE lab_assoc_table SET rgt={edge + 3} WHERE lft=1;\n"
        + _insert("acct_table (creation_time,name,description,organization)",
                  [f"(0,'{account}','','')" for account in accounts])
        + _insert("user_table (creation_time,name)", [f"(0,'u{n}')" for n in range(users)])
        + _insert("lab_assoc_table (creation_time,is_def,user,acct,parent_acct,lft,rgt,shares,"
                  "priority)", rows)))
    services.sql(f"source {script}")
    cluster.set_usage(usage)
    return accounts


def build(cluster: lab.Cluster, *, jobs: int, users: int, running: int = 0,
          partitions: int = 4) -> list[str]:
    """Fill the database, and save a queue for start(). Returns the accounts."""
    fanout = max(2, round((users / 10) ** (1 / 3)))
    accounts = _add_accounts(cluster, users, fanout)
    cluster.start(SETTINGS + more_partitions(partitions), plugin="multifactor", slurmd=False, env={
        "LD_PRELOAD": tool("scale_fill.so"),
        "SCALE_FILL": f"{jobs},{running},{users},{fanout},{partitions}"})
    cluster.kill()  # it has saved the jobs before it listens
    for old in cluster.state_dir.glob("*.old"):
        old.unlink()
    cluster.save_state()
    return accounts


def start(cluster: lab.Cluster, plugin: str, settings: str = "",
          probe: dict[str, str] | None = None) -> None:
    """Start slurmctld on the saved queue; with `probe`, under lock_probe.c with those variables."""
    cluster.restore_state()
    preload = [tool("lock_probe.so")] if probe else []
    cluster.start(SETTINGS + settings, plugin=plugin, slurmd=False, env={
        "LD_PRELOAD": ":".join([*preload, tool("scale_fill.so")]), **(probe or {})})
