# SPDX-License-Identifier: GPL-2.0-or-later
"""One table of limits and one of queue orders. Each case goes through a real slurmctld, through
`spolicy explain`, and through the replay of what `spolicy collect` saved."""

import csv
import time
from datetime import datetime
from typing import NamedTuple

import lab
import pytest
from spolicy_site import spolicy


class Case(NamedTuple):
    """A job of 4 CPUs for an hour runs, and a second one asks to. Each case has an account below a
    parent account, a QOS, and a partition with a QOS of its own, which `settings` are for."""
    settings: dict[str, str]
    stopped_by: tuple[str, str] | None     # the limit and its owner
    second: str = ""                       # more options for the second job
    never: bool = False                    # it could not start even alone, so no first job runs
    since: tuple[int, int] = (22, 5)


def alone(owner, limit, value, **more):
    return Case({owner: f"{limit}={value}"}, (limit, owner), **more)


COMMON = {"GrpJobs": 1, "GrpTRES": "cpu=6", "GrpTRESRunMins": "cpu=300"}
PER_JOB = {"MaxTRESPerJob": "cpu=3", "MaxTRESPerNode": "cpu=3", "MaxTRESMinsPerJob": "cpu=200",
           "MaxWall": 30, "GrpTRESMins": "cpu=0", "GrpWall": 0}
OF_QOS = {"MaxJobsPerUser": 1, "MaxJobsPerAccount": 1, "MaxTRESPerUser": "cpu=6",
          "MaxTRESPerAccount": "cpu=6"}
LIMITS = {
    **{f"{limit} of {owner}": alone(owner, limit, value, never=limit in PER_JOB)
       for owner in ("parent", "qos") for limit, value in (COMMON | PER_JOB).items()},
    **{limit: alone("qos", limit, value) for limit, value in OF_QOS.items()},
    **{limit: alone("qos", limit, "cpu=300", since=(24, 5))
       for limit in ("MaxTRESRunMinsPerUser", "MaxTRESRunMinsPerAccount")},
    "MaxJobs": alone("parent", "MaxJobs", 1),
    "MinTRESPerJob": alone("qos", "MinTRESPerJob", "cpu=5", never=True),

    "the nearest Max limit counts": Case({"parent": "MaxJobs=1", "account": "MaxJobs=2"}, None),
    "every Grp limit counts": Case({"parent": "GrpJobs=1", "account": "GrpJobs=2"},
                                   ("GrpJobs", "parent")),
    "a QOS overrides an account": Case({"parent": "GrpTRES=cpu=6", "qos": "GrpTRES=cpu=8"}, None),
    "only for the same TRES": Case({"parent": "GrpTRES=cpu=6", "qos": "GrpTRES=node=8"},
                                   ("GrpTRES", "parent")),
    "PerAccount overrides": Case({"parent": "MaxJobs=1", "qos": "MaxJobsPerAccount=2"}, None),
    "the partition's QOS comes first": Case({"partition": "GrpJobs=2", "qos": "GrpJobs=1"}, None),
    "and stops a job": Case({"partition": "GrpJobs=1", "qos": "GrpJobs=2"},
                            ("GrpJobs", "partition")),
    "OverPartQOS": Case({"partition": "GrpJobs=1", "qos": "GrpJobs=2 Flags=OverPartQOS"}, None),

    "LimitFactor raises": Case({"parent": "GrpTRES=cpu=4", "qos": "LimitFactor=2"}, None),
    "LimitFactor lowers": Case({"parent": "GrpTRES=cpu=12", "qos": "LimitFactor=0.5"},
                               ("GrpTRES", "parent")),
    "UsageFactor raises run-minutes": Case({"qos": "GrpTRESRunMins=cpu=600 UsageFactor=2"},
                                           ("GrpTRESRunMins", "qos")),
    "UsageFactor lowers them": Case({"qos": "GrpTRESRunMins=cpu=400 UsageFactor=0.5"}, None),
    "UsageFactorSafe": Case({"qos": "GrpTRESRunMins=cpu=800 UsageFactor=2 Flags=UsageFactorSafe"},
                            ("GrpTRESRunMins", "qos")),
    "Relative has room": Case({"partition": "Flags=Relative GrpTRES=cpu=5"}, None, since=(23, 11)),
    "Relative is full": Case({"partition": "Flags=Relative GrpTRES=cpu=1"},
                             ("GrpTRES", "partition"), since=(23, 11)),

    "tasks spread over nodes": Case({"qos": "MaxTRESPerNode=cpu=8"}, None, "-p small -c1 -n16"),
    "a whole node": Case({"qos": "MinTRESPerJob=cpu=8"}, None, "-p small -c1 --exclusive"),
}
# The options of two jobs that wait for one node, as submitted, and which starts first.
ORDERS = {
    "job_id": (["", ""], 0),
    "qos": (["", "-q favoured"], 1),
    "tier": (["-q favoured", "-p tier-up"], 1),
    "preemption": (["-q favoured", "-q preemptor"], 1),
}
NODES = {"big": "CPUs=400 RealMemory=999999", "s1": "CPUs=8 RealMemory=99999",
         "s2": "CPUs=8 RealMemory=99999", **{f"o{i}": "CPUs=1 RealMemory=9999" for i in range(4)}}


def owner_name(number, owner):
    return f"{owner}{number}"


def start_site(cluster, cases):
    qos = [owner_name(number, owner) for number in cases for owner in ("qos", "partition")]
    cluster.sacctmgr(f"add qos {','.join(qos)},favoured,preemptor")
    cluster.sacctmgr("modify qos favoured set Priority=10")
    # With no priority it would follow the jobs that follow `favoured`, and Slurm's sort of such a
    # circle may put any of them first.
    cluster.sacctmgr("modify qos preemptor set Preempt=favoured Priority=5")
    cluster.load("Parent - 'root'\n"
                 "User - 'ann':DefaultAccount='root':QOS='normal,favoured,preemptor'\n"
                 + "".join(f"Parent - 'root'\nAccount - 'parent{n}'\nParent - 'parent{n}'\n"
                           f"Account - 'account{n}'\nParent - 'account{n}'\n"
                           f"User - 'ann':DefaultAccount='root':QOS='qos{n}'\n" for n in cases))
    for number, case in cases.items():
        for owner, values in case.settings.items():
            kind = "qos" if owner in ("qos", "partition") else "account"
            cluster.sacctmgr(f"modify {kind} {owner_name(number, owner)} set {values}")
    cluster.start("\n".join([
        "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=2,"
        "bf_interval=1,default_queue_depth=1000",
        "PreemptType=preempt/qos\nPreemptMode=CANCEL\nPriorityWeightQOS=1000",
        "PartitionName=small Nodes=s[1-2]",
        *(f"PartitionName=p{number} Nodes=big QOS=partition{number}" for number in cases),
        *(f"PartitionName={name} Nodes=o{i}" for i, name in enumerate(ORDERS)),
        f"PartitionName=tier-up Nodes=o{list(ORDERS).index('tier')} PriorityTier=2"]))


def states(cluster):
    return {int(job): (state, reason) for job, state, reason in
            cluster.rows("squeue -h -t all -o '%i|%T|%r'")}


class Played(NamedTuple):
    numbers: dict[str, int]
    second: dict[str, int]
    pairs: dict[str, list[int]]
    foreseen: dict[int, dict]       # explain's blocked_by, before Slurm had tried the job
    explained: dict[int, dict]      # and afterwards
    compared: dict[str, dict]
    released: int                   # shortly before the first jobs were ended
    real: dict[int, int]            # start times
    replayed: dict[int, float]


@pytest.fixture(scope="module")
def played():
    with lab.Cluster(nodes=NODES) as cluster:
        numbers = {name: number for number, (name, case) in enumerate(LIMITS.items())
                   if cluster.version >= case.since}
        cases = {number: LIMITS[name] for name, number in numbers.items()}
        start_site(cluster, cases)

        def submit(number, more="", script="sleep 3600"):
            return cluster.submit("ann", f"-c4 --mem=1 -t60 -A account{number} -q qos{number} "
                                         f"-p p{number} {more}", script)

        def set_partitions(state):
            names = ["small", *(f"p{number}" for number in cases)]
            cluster.run("scontrol", stdin="".join(f"update PartitionName={name} State={state}\n"
                                                  for name in names))

        def blockers():
            rows = spolicy(cluster, "explain --me", "ann")["jobs"]
            return {row["job_id"]: row["blocked_by"] for row in rows}

        first = [submit(number) for number, case in cases.items()
                 if not case.never and not case.second]
        first += [cluster.submit("ann", f"-p {name} -t60") for name in ORDERS]
        lab.until(lambda: all(state == "RUNNING" for state, _ in states(cluster).values()))
        lab.until(lambda: cluster.job(first[-1])["RunTime"] >= "00:00:02")
        set_partitions("DOWN")
        second = {name: submit(number, cases[number].second, "sleep 1")
                  for name, number in numbers.items()}
        pairs = {name: [cluster.submit("ann", f"-p {name} -t1 {each}", "sleep 2")
                        for each in options] for name, (options, _) in ORDERS.items()}
        foreseen = blockers()
        compared = {name: spolicy(cluster, f"explain {a} {b}") for name, (a, b) in pairs.items()}
        set_partitions("UP")

        def settled():
            now = states(cluster)
            return all(now[job][0] == "COMPLETED" or now[job][1].startswith(("Assoc", "QOS", "Max"))
                       for job in second.values())

        lab.until(settled, 120)
        explained = blockers()
        # The first jobs may begin, and so end, a little sooner in the replay than they really did.
        released = int(time.time())
        lab.until(lambda: time.time() > released + 5)
        never = [job for name, job in second.items() if LIMITS[name].never]
        cluster.run(f"scancel {' '.join(map(str, first + never))}")
        lab.until(lambda: {"PENDING", "RUNNING"}.isdisjoint(
            cluster.run("sacct -aXnP -o State").split()), 120)
        rows = cluster.rows("SLURM_TIME_FORMAT=%s sacct -aXnP -o JobID,Start,State")
        real = {int(job): int(start) for job, start, state in rows if state == "COMPLETED"}
        cluster.run("spolicy collect site --days 1")
        cluster.run("spolicy simulate site --jobs jobs.csv")
        with open(cluster.dir / "work/jobs.csv") as file:
            replayed = {int(row["job_id"]): datetime.fromisoformat(row["start"]).timestamp()
                        for row in csv.DictReader(file)}
        return Played(numbers, second, pairs, foreseen, explained, compared, released, real,
                      replayed)


def check_limit(played, name):
    case, job = LIMITS[name], played.second[name]
    expected = case.stopped_by and (case.stopped_by[0],
                                    owner_name(played.numbers[name], case.stopped_by[1]))

    def limit_in(blockers):
        found = blockers.get(job)
        return (found["limit"], found["owner"]) if found and found["kind"] == "limit" else None

    assert limit_in(played.explained) == expected, name
    # Only Slurm knows whether an admin set the time limit, which would let it past MaxWall.
    assert limit_in(played.foreseen) == expected or "MaxWall" in name, name
    if case.never:
        assert job not in played.real and job not in played.replayed, name
    else:
        assert (played.real[job] >= played.released) == bool(expected), name
        assert (played.replayed[job] >= played.released) == bool(expected), name


def check_order(played, name):
    winner = played.pairs[name][ORDERS[name][1]]
    comparison, rows = played.compared[name]["comparison"], played.compared[name]["jobs"]
    assert comparison["first"] == winner, name
    assert comparison["decided_by"] in ((name, "submit_time") if name == "job_id" else (name,))
    assert [row["rank"] for row in rows if row["job_id"] == winner] == [1], name
    for starts in played.real, played.replayed:
        assert min(played.pairs[name], key=starts.get) == winner, name


# One test, since each of pytest's workers would play all the cases again.
@pytest.mark.slow
def test_slurm_explain_and_the_replay_agree_on_every_case(played):
    for name in played.numbers:
        check_limit(played, name)
    for name in ORDERS:
        check_order(played, name)
