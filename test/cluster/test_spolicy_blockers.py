# SPDX-License-Identifier: GPL-2.0-or-later
"""What spolicy explain says stops a job, beside what Slurm does; and the budgets in shares."""

import time

import lab
import pytest
from spolicy_site import spolicy
from support import DAY, HOUR, eventually, job_time, policy, running

TRES_LIMITS = [  # name, value, the count in use; the one running job has 4 CPUs for an hour
    ("GrpTRES", 6, 4), ("GrpTRESRunMins", 300, 240), ("GrpTRESMins", 100, 120),
    ("MaxTRESPerJob", 3, None), ("MaxTRESPerNode", 3, None), ("MaxTRESMinsPerJob", 200, None)]
COMMON = [*TRES_LIMITS, ("GrpJobs", 1, 1), ("GrpWall", 0, 0), ("MaxWall", 30, None)]
OF_ACCOUNTS = [*COMMON, ("MaxJobs", 1, 1)]
OF_QOS = [*COMMON, ("MaxJobsPerUser", 1, 1), ("MaxJobsPerAccount", 1, 1), ("MaxTRESPerUser", 6, 4),
          ("MaxTRESPerAccount", 6, 4), ("MinTRESPerJob", 5, None)]


def explain(cluster, job, user=None):
    return spolicy(cluster, f"explain {job}", user)["jobs"][0]


def blocker(cluster, job, user=None):
    return explain(cluster, job, user)["blocked_by"]


def stopped(cluster, job, *words):
    """Wait until Slurm's own reason has one of the words."""
    lab.until(lambda: any(word in cluster.job(job)["Reason"] for word in words),
              what=f"job {job} to wait for {words}")


@pytest.mark.parametrize("kind", ["account", "qos"])
def test_names_every_limit_its_owner_and_how_full_it_is(cluster, kind):
    limits = OF_ACCOUNTS if kind == "account" else list(OF_QOS)
    if kind == "qos" and cluster.version >= (24, 5):
        limits += [("MaxTRESRunMinsPerUser", 300, 240), ("MaxTRESRunMinsPerAccount", 300, 240)]
    # Each limit has an account to itself, above the user's, and a QOS.
    names = [name.lower() for name, *_ in limits]
    cluster.sacctmgr(f"add qos {','.join(names)}")
    cluster.load("".join(
        f"Parent - 'root'\nAccount - '{name}'\nParent - '{name}'\nAccount - '{name}-sub'\n"
        f"Parent - '{name}-sub'\nUser - 'ann':DefaultAccount='{names[0]}-sub':QOS='{name}'\n"
        for name in names))
    cluster.set_usage({}, {("grptresmins-sub", "ann"): {"cpu": 120 * 60}})
    cluster.set_qos_usage({}, {"grptresmins": {"cpu": 120 * 60}})
    cluster.start(policy("PriorityDecayHalfLife=1-0", "NodeName=big NodeAddr=127.0.1.1 CPUs=200",
                         period="1h"))
    options = {name: f"-c4 --mem=1 -t60 -A {name}-sub -q {name}" for name in names}
    first = {name: cluster.submit("ann", options[name])
             for name, (*_, used) in zip(names, limits) if used}
    for job in first.values():
        cluster.wait_for(job, "RUNNING")
    second = {name: cluster.submit("ann", f"--hold {options[name]}") for name in names}
    for name, value, _ in limits:
        unit = "cpu=" if "TRES" in name else ""
        cluster.sacctmgr(f"modify {kind} {name.lower()} set {name}={unit}{value}")
    # Changes reach the controller in order.
    cluster.sacctmgr("add qos last")
    lab.until(lambda: "last" in cluster.qos_usage(), what="the limits")
    if kind == "account" and cluster.version[:2] == (24, 11):
        cluster.reconfigure()  # its slurmdbd fails to send a changed Max limit on to sub-accounts
    cluster.run(f"scontrol release {','.join(map(str, second.values()))}")

    for name, value, used in limits:
        job = second[name.lower()]
        stopped(cluster, job, "Assoc", "QOS", "PerAccount", "PerUser")
        found = blocker(cluster, job)
        assert [found[key] for key in ("kind", "limit", "owner", "owner_kind", "value")] == [
            "limit", name, name.lower(), kind, value]
        assert found["used"] == pytest.approx(used, abs=10 if "Mins" in name else 0.1)
        if not used:
            assert found["until"] is None and "cannot start as it is" in found["message"]
            continue
        filler = first[name.lower()]
        end = job_time(cluster, filler, "EndTime")
        assert (found["jobs"], found["job_ends"]) == ([filler], [end])
        if name == "GrpTRESMins":
            # 120 and the running job's 240 must decay to 100: log2(3.6) days.
            assert found["until"] - time.time() == pytest.approx(1.86 * DAY, abs=HOUR)
        elif "RunMins" in name:
            # 60 of the 300 may be left, which is a quarter of an hour of 4 CPUs.
            assert found["until"] == pytest.approx(end - 900, abs=120)
        else:
            assert found["until"] == end
    assert len(cluster.rows("spolicy explain --me -nP", "ann")) == len(limits)


def test_limits_take_precedence_as_in_slurm_and_private_data_holds(cluster):
    cluster.add_accounts({"science": []})
    cluster.add_accounts({"physics": ["ann"], "biology": ["bob"]}, parent="science")
    cluster.sacctmgr("add qos part,over MaxTRESPerUser=cpu=2")
    cluster.sacctmgr("modify qos over set Flags=OverPartQOS MaxTRESPerUser=cpu=3")
    cluster.sacctmgr("add qos wide GrpTRES=cpu=60 MaxTRESPerUser=cpu=60")
    cluster.sacctmgr("modify account science set GrpTRES=cpu=10 GrpTRESMins=cpu=60000 "
                     "QOS=normal,over,wide DefaultQOS=normal")
    cluster.set_usage({}, {("biology", "bob"): {"cpu": 250 * HOUR}})
    cluster.start(policy("PriorityWeightFairshare=1000", "PartitionName=main Nodes=ALL Default=YES",
                         "PartitionName=small Nodes=ALL QOS=part", parameters="shares=users"))
    bobs = running(cluster, "bob", "-c8 -t60")
    above, partition, over = (cluster.submit("ann", options) for options in
                              ("-c4", "-c4 -p small -q wide", "-c4 -p small -q over"))
    stopped(cluster, above, "AssocGrpCpu")
    stopped(cluster, partition, "QOSMax")
    stopped(cluster, over, "QOSMax")
    assert [(found["owner"], found["owner_kind"], found["value"]) for found in
            (blocker(cluster, job) for job in (above, partition, over))] == [
        ("science", "account", 10), ("part", "partition_qos", 2), ("over", "qos", 3)]
    words = cluster.run(f"spolicy explain {above}")
    assert words.startswith(f"Job {above} cannot start now. Everyone in account science together "
                            "may use 10 CPUs at once")
    assert f"job {bobs} (ends by" in words and "at most 2 CPUs fits now" in words

    # The QOS's GrpTRES overrides the account's, so only a full machine holds this one.
    running(cluster, "ann", "-c50 -q wide -t60")
    turn = cluster.submit("bob", "-c1 --mem=500G -q wide -t10 --nice=5000")
    row = lab.until(lambda: (row := explain(cluster, turn))["expected_start"] and row)
    assert row["expected_start"] == pytest.approx(job_time(cluster, turn, "StartTime"), abs=60)
    assert (row["blocked_by"], row["rank"], row["blocked_ahead"]) == (None, 2, 1)

    rows = {(row["account"], row["user"]): row for row in spolicy(cluster, "shares")["shares"]}
    assert (rows["science", ""]["raw_shares"], rows["science", ""]["counted_shares"]) == (1, 2)
    budget, = rows["physics", "ann"]["budgets"]
    assert (budget["account"], budget["tres"], budget["granted"]) == ("science", "cpu", 1000)
    assert [budget["used"], budget["left"]] == pytest.approx([250, 750], abs=2)
    words = cluster.run("spolicy shares -A physics")
    assert "COUNTED_SHARES" in words and "1000.0" in words

    cluster.restart(cluster.settings + "\nPrivateData=jobs,usage,users,reservations")
    stopped(cluster, above, "AssocGrpCpu")
    found = blocker(cluster, above, "ann")
    assert [found[key] for key in ("limit", "owner", "used", "jobs")] == ["GrpTRES", None, None, []]
    for command in (f"explain {above}", "explain --me", "shares", "verify", "status"):
        for form in ("", "--json"):
            done = cluster.call(f"spolicy {command} {form}", "ann")
            assert "partial" in done.stdout
            for secret in ("bob", "biology", "science"):
                assert secret not in done.stdout + done.stderr


def test_holds_dependencies_times_reservations_and_nodes(bare_cluster):
    cluster = bare_cluster
    cluster.start(policy("PartitionName=main Nodes=ALL Default=YES",
                         "PartitionName=brief Nodes=ALL MaxTime=10"))
    first = running(cluster, "ann", "-t30")
    cluster.run("scontrol create reservation Reservation=repair StartTime=now+2hours Duration=60 "
                "Users=root Flags=maint Nodes=ALL")
    cluster.run("scontrol create reservation Reservation=course StartTime=now+1day Duration=60 "
                "Users=ann Nodes=ALL")
    held, by_admin, after, later, long, course, too_long = (
        cluster.submit("ann", options) for options in
        ("--hold", "--hold", f"-d afterok:{first}", "--begin=now+1hour", "-t 3:00:00",
         "--reservation=course -t5", "-p brief -t20"))
    cluster.run(f"scontrol hold {by_admin}")

    def fields(job, *keys):
        found = blocker(cluster, job)
        return [found[key] for key in ("kind", *keys)]

    assert fields(held, "owner_kind") == ["held", "user"]
    assert fields(by_admin, "owner_kind") == ["held", "admin"]
    assert fields(after, "jobs", "until") == ["dependency", [first],
                                              job_time(cluster, first, "EndTime")]
    assert fields(later, "until") == ["begin_time", job_time(cluster, later, "EligibleTime")]
    assert fields(course, "owner") == ["reservation", "course"]
    stopped(cluster, too_long, "PartitionTimeLimit")
    assert fields(too_long, "limit", "owner", "value") == ["limit", "MaxTime", "brief", 10]

    stopped(cluster, long, "ReqNodeNotAvail")
    assert "Reserved for maintenance" in explain(cluster, long)["reason_detail"]
    kind, name, start, end, longest = fields(long, "owner", "from", "until", "longest_time_limit")
    assert (kind, name, end - start) == ("reservation", "repair", HOUR)
    assert longest == pytest.approx(start - time.time(), abs=120)
    cluster.run(f"scontrol update JobId={long} TimeLimit={longest // 60}", "ann")
    cluster.wait_for(long, "RUNNING")
    assert blocker(cluster, long) is None

    cluster.drain()
    drained = cluster.submit("bob", "-t5")
    eventually(lambda: fields(drained), ["nodes"])
    assert "n1 (lab)" in blocker(cluster, drained)["message"]
    assert [(row[0], row[5]) for row in cluster.rows("spolicy explain --me -nP", "bob")] == [
        (str(drained), "nodes")]
    assert cluster.run("spolicy explain --me", "cat").startswith("You have no waiting jobs.")


def test_components_reservations_and_what_a_partition_lacks(make_cluster):
    cluster = make_cluster(nodes={"n1": "CPUs=8 RealMemory=65536 Features=old",
                                  "n2": "CPUs=8 RealMemory=65536 Features=old,new"})
    cluster.add_accounts({"physics": ["ann"], "biology": ["bob"]})
    cluster.sacctmgr("modify account biology set GrpTRES=cpu=3")
    cluster.start(policy("PartitionName=main Nodes=ALL Default=YES", "PartitionName=gone Nodes=n2",
                         "PartitionName=thin Nodes=n1 MaxCPUsPerNode=2"))

    def fields(job, *keys):
        found = blocker(cluster, job) or {}
        return [found.get(key) for key in ("kind", *keys)]

    def reserve(name, options):
        cluster.run(f"scontrol create reservation Reservation={name} Duration=60 {options}")

    # It comes first: on Slurm 26.05, submitting it takes running jobs out of the account's GrpTRES.
    components = cluster.submit("bob", "--hold -c1 -t5 : -c2 -t5")
    running(cluster, "bob", "-t30")
    cluster.run(f"scontrol release {components}")
    eventually(lambda: fields(components, "limit", "used", "needed"), ["limit", "GrpTRES", 1, 3])
    assert cluster.job(components)["JobState"] == "PENDING"
    cluster.run("scancel -u bob")

    running(cluster, "ann", "-p thin -c2 -t30")
    thin = cluster.submit("ann", "-p thin -t5")
    assert fields(thin, "limit", "owner", "value") == ["limit", "MaxCPUsPerNode", "thin", 2]

    # The only node with the feature is reserved now, for somebody else.
    for flags in "", "Flags=MAGNETIC":
        reserve("bobs", f"StartTime=now Users=bob Nodes=n2 {flags}")
        new = cluster.submit("ann", "-C new -t5")
        assert fields(new, "owner") == ["reservation", "bobs"]
        behind = cluster.submit("ann", "-c8 -t5")
        assert fields(behind) != ["reservation"]    # since n1 would serve it too
        assert "reservation bobs keeps" in " ".join(explain(cluster, behind)["remarks"])
        cluster.run(f"scancel {behind}; scontrol delete Reservation=bobs")
        cluster.wait_for(new, "RUNNING")
        cluster.run(f"scancel {new}")
        lab.until(lambda: cluster.job(new)["JobState"] == "CANCELLED")

    filler = running(cluster, "ann", "-w n2 -c8 -t30")
    reserve("tomorrow", "StartTime=now+1day Users=ann Nodes=n2 Flags=FLEX")
    flex, new, gone = (cluster.submit("ann", f"-t5 {options}") for options in
                       ("-c8 --reservation=tomorrow", "-C new", "-p gone"))
    assert fields(flex) == [None]
    cluster.run("scontrol update NodeName=n2 ActiveFeatures=old AvailableFeatures=old")
    cluster.run("scontrol update PartitionName=gone Nodes=")
    assert "meet its constraint 'new'" in blocker(cluster, new)["message"]
    assert "gone has no nodes" in blocker(cluster, gone)["message"]
    cluster.run(f"scancel {filler}")
    cluster.wait_for(flex, "RUNNING")
    assert cluster.job(thin)["JobState"] == "PENDING"
