# SPDX-License-Identifier: GPL-2.0-or-later
"""spolicy check beside a real slurmctld, on seeded variations of slurm.conf.

CONF_SEEDS=500 tries more of them.
"""

import json
import os
import random
import re
import shutil

import pytest

import lab

SEEDS = int(os.environ.get("CONF_SEEDS", 48))
MEGABYTES = {"M": 1, "G": 1024, "T": 1024 ** 2}

# Lines that Slurm takes or refuses; the test asks slurmctld which.
ODD_LINES = [
    "PartitionName=p0 MaxTime=60", "PartitionName=P0", "NodeName=a0", "NodeName=ALL",
    'PartitionName=x Nodes="a0 b1"', "PartitionName=x Nodes=nowhere", 'PartitionName=x Nodes=""',
    "PartitionName=x Nodes=a0, b1", "PartitionName=x Nodes=b[2-1]", "PartitionName=x Nodes=A0",
    'PartitionName=x TRESBillingWeights="CPU=1.0, Mem=0.25G"',
    'PartitionName=x TRESBillingWeights="CPU=1 ,Mem=1G"',
    'PartitionName=x TRESBillingWeights="CPU= 1,Mem=1GB "',
    "PartitionName=x TRESBillingWeights=GRES/gpu=2", "PartitionName=x TRESBillingWeights=CPU",
    "PartitionName=x State=OPEN", "PartitionName=x State=drained", "PartitionName=x Shared=maybe",
    "PartitionName=x OverSubscribe=FORCE:2", "PartitionName=x DefaultTime=1h",
    "PartitionName=x MaxTime=1d", "PartitionName=x PriorityTier=70000",
    "PartitionName=x PriorityTier=1k", "PartitionName=x MaxNodes=UNLIMITED",
    "PartitionName=x Hidden=sure", "PartitionName=x PreemptMode=KILL", "PartitionName=x Colour=red",
    "NodeName=x State=SLEEPY", "NodeName=x RealMemory=64G", "NodeName=x RealMemory=64k",
    "NodeName=x[1-3] NodeAddr=127.0.0.[1-2]", "NodeName=x Weight=-1",
    "NodeName=DEFAULT NodeAddr=127.0.0.1", "DownNodes=a0 State=DRAIN Reason=\"new disk\"",
    "PriorityParameters=calc_period=2s,\\\n# share\nfairshare=classic",
    "PriorityParameters=calc_period=2s,\\\n\nfairshare=classic",
    "PriorityParameters=calc_period=2s,\nfairshare=classic",
    "PriorityParameters=calc_period=2s,\\ # share\nfairshare=classic",
    "PriorityWeightAge = 0x10", "PriorityWeightAge=1,000", "PriorityMaxAge=1-0:0:0:0",
    "FairShareDampeningFactor=1k", "SchedulerTyp=sched/backfill", "KillOnBadExit=yes",
    "UsePAM=maybe", "CacheGroups=0", "MinJobAge=5 WaitTime=0", "SelectTypeParameters=CR_Memory",
    "SelectTypeParameters=CR_Core,CR_Memory", "SelectTypeParameters=cr_cpu,CR_LLN",
    "PreemptType=preempt/partition_prio", "PreemptMode=CANCEL",
    "PreemptType=preempt/partition_prio\nPreemptMode=SUSPEND",
    "PreemptType=preempt/partition_prio\nPreemptMode=SUSPEND,GANG",
    "AccountingStorageTRES=gpu", "Include", "Include sub/outer.conf",
    # Offline, these depend on the release or are not judged, and check must say so.
    "PartitionName=x Nodes=feature{ib}", "PowerAction=r Location=slurmd Program=/bin/true",
    "PreemptParameters=youngest_first", "AccountingStorageTRES=gres/gpu", "DebugFlags=Nonsense",
    "EnforcePartLimits=SOME", "FirstJobId=0"]
BEYOND_OFFLINE = ODD_LINES[-7:]
# From 24.05.5 Slurm starts with this line, by accident. It is a mistake all the same.
SURVIVED = "PartitionName=x PreemptMode=KILL"


def some(rng, chance, **choices):
    pairs = [f"{key}={rng.choice(values)}" for key, values in choices.items()
             if rng.random() < chance]
    rng.shuffle(pairs)
    return " ".join(pairs)


def node_keys(rng, chance):
    return some(rng, chance, CPUs=[0, 4, 8, 12, 16, 24], Procs=[2, 8], Boards=[1, 2],
                Sockets=[1, 2, 4], SocketsPerBoard=[1, 2], CoresPerSocket=[2, 4, 6],
                ThreadsPerCore=[1, 2], CoreSpecCount=[1, 2, 30], CPUSpecList=["0", "0-2", "1,99"],
                RealMemory=[1000, "4k", "0x200"], MemSpecLimit=[100, 9999],
                Feature=["ib", "eth"], Features=["ib,big", "big"],
                State=["FUTURE", "DOWN", "UNKNOWN"])


def partition_keys(rng, chance):
    return some(rng, chance, Priority=[0, 10], PriorityTier=[3, "010"], PriorityJobFactor=[2, 500],
                MaxTime=[60, "1-0", "2:30", "1:00:01", "INFINITE"])


def variation(seed):
    """Nodes and partitions, and for two seeds in three an odd line."""
    rng = random.Random(seed)
    lines = []
    for names in "a0", "a1", "a2", "b[1-3]", "c[08-10]":
        if rng.random() < 0.3:
            lines.append(f"NodeName=DEFAULT {node_keys(rng, 0.15)}")
        lines.append(f"NodeName={names} NodeAddr=127.0.0.1 {node_keys(rng, 0.3)}")
    lines += ["NodeSet=fast Feature=ib", "NodeSet=both Nodes=a0 Feature=big"]
    for number, nodes in enumerate(["a0", "a1", "a2", "b[1-2],c09", '"b3 c10"', "fast", "both,a1"]):
        if rng.random() < 0.2:
            lines.append(f"PartitionName=DEFAULT {partition_keys(rng, 0.3)}")
        lines.append(f"PartitionName=p{number} Nodes={nodes} {partition_keys(rng, 0.4)}")
    order = random.Random(0).sample(ODD_LINES, len(ODD_LINES))
    odd = order[(seed - seed // 3) % len(order)] if seed % 3 else ""
    return "\n".join([*lines, odd, ""]), odd


def seconds(limit):
    if limit == "UNLIMITED":
        return None
    days, _, clock = limit.rpartition("-")
    hours, minutes, rest = map(int, clock.split(":"))
    return ((int(days or 0) * 24 + hours) * 60 + minutes) * 60 + rest


def slurms_partitions(cluster):
    found = {}
    for line in cluster.run("scontrol -ao show partition").splitlines():
        fields = dict(re.findall(r"(\w+)=(\S*)", line))
        tres = dict(re.findall(r"(\w+)=([^,]*)", fields["TRES"]))
        memory = tres.get("mem", "0M")
        found[fields["PartitionName"]] = {
            "partition": fields["PartitionName"], "nodes": int(tres.get("node", 0)),
            "cpus": int(tres.get("cpu", 0)), "memory": float(memory[:-1]) * MEGABYTES[memory[-1]],
            "job_factor": int(fields["PriorityJobFactor"]), "tier": int(fields["PriorityTier"]),
            "max_time": seconds(fields["MaxTime"])}
    return found


def check(cluster, options=""):
    return json.loads(cluster.call(f"spolicy check --json {options}").stdout)


def starts(cluster, settings):
    shutil.rmtree(cluster.state_dir)
    cluster.state_dir.mkdir()
    try:
        cluster.start(settings, slurmd=False)
    except lab.StartError:
        return False
    return True


@pytest.mark.parametrize("part", range(3))
def test_check_and_slurmctld_agree_on_the_verdict_and_the_partitions(bare_cluster, part):
    cluster = bare_cluster
    (cluster.dir / "sub").mkdir()
    cluster.write("sub/outer.conf", "Include inner.conf\n")
    cluster.write("sub/inner.conf" if cluster.version < (23,) else "inner.conf", "MinJobAge=9\n")
    verdicts = set()
    for seed in range(part * SEEDS // 3, (part + 1) * SEEDS // 3):
        settings, odd = variation(seed)
        if odd == SURVIVED and cluster.version >= (24, 5, 5):
            cluster.configure(settings)
            assert "KILL" in str(check(cluster, "--offline")["errors"])
            continue
        started = starts(cluster, settings)
        verdicts.add(started)
        about = f"seed {seed}:\n{settings}\n{cluster.log()[-400:]}"
        offline = check(cluster, "--offline")
        if odd in BEYOND_OFFLINE:
            assert offline["valid"] and offline["not_judged"], about
        elif offline["valid"] and not started:
            assert "needs Slurm" in "".join(offline["notes"]), about
        else:
            assert offline["valid"] == started, about
        # With no controller to wait for, only Slurm's parser is asked.
        conf = shutil.copy(cluster.dir / "slurm.conf", cluster.dir / "new.conf")
        asked = json.loads(cluster.call(
            f"SLURM_CONF=/nonexistent spolicy check --json --conf {conf}").stdout)
        assert asked["valid"] == started, about
        if started:
            assert asked["by_slurm"], about
            ours = {each["partition"]: each for each in offline["partitions"]}
            assert ours == slurms_partitions(cluster), about
        cluster.kill()
    assert verdicts == {True, False}


def test_an_error_that_only_slurms_parser_sees_is_an_error(bare_cluster):
    cluster = bare_cluster
    cluster.start("PriorityWeightAge=1000", slurmd=False)
    answer = check(cluster)
    assert answer["valid"] and answer["live"] and answer["by_slurm"]
    bad = cluster.write("new.conf", (cluster.dir / "slurm.conf").read_text() + "DebugFlags=No\n")
    assert "DebugFlags invalid: No" in check(cluster, f"--conf {bad}")["errors"][0]["message"]
    bad.replace(cluster.dir / "slurm.conf")
    assert "DebugFlags invalid: No" in check(cluster)["errors"][0]["message"]


def test_check_finds_slurm_conf_under_slurms_own_prefix(bare_cluster):
    """A copy of libslurm with another path compiled in stands for a Slurm built with a prefix."""
    cluster = bare_cluster
    cluster.start("PriorityWeightAge=1000", slurmd=False)
    name, library = re.search(r"(libslurm\.so\S*) => (\S+)",
                              cluster.run("ldd $(command -v spolicy)")).groups()
    usual, own = b"/etc/slurm/slurm.conf\0", b"/etc/slurm/own/x.conf\0"
    with open(library, "rb") as file:
        code = file.read()
    if usual not in code:
        pytest.skip("this libslurm is not built for /etc/slurm")
    (cluster.dir / name).write_bytes(code.replace(usual, own))
    good = (cluster.dir / "slurm.conf").read_text()
    cluster.write("/etc/slurm/slurm.conf", good)
    cluster.run("mkdir /etc/slurm/own")
    conf = cluster.write("/etc/slurm/own/slurm.conf", good + "PriorityParameters=age=wiat\n")
    done = cluster.call(f"env -u SLURM_CONF LD_PRELOAD={cluster.dir / name} spolicy check --json")
    cluster.run("rm -r /etc/slurm/own")
    answer = json.loads(done.stdout)
    assert answer["checked"] == str(conf) and "wiat" in answer["errors"][0]["message"]
