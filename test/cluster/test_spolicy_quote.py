# SPDX-License-Identifier: GPL-2.0-or-later
"""What spolicy quote says of a job, beside what becomes of that job once it is submitted."""

import json
import re

import lab
import pytest
from spolicy_site import scheduler_ranks, spolicy
from support import HOUR, policy, recalculated, running

CORES = "Sockets=1 CoresPerSocket=8 ThreadsPerCore=2 RealMemory=65536"
NODES = {"n1": f"{CORES} Gres=gpu:4", "n2": f"{CORES} Gres=gpu:4"}
WEIGHTS = ("PriorityWeightFairshare=100000\nPriorityWeightJobSize=10000\nPriorityWeightQOS=3000\n"
           "PriorityWeightPartition=1000\nPriorityWeightTRES=CPU=3200,Mem=1280,GRES/gpu=800")
SCRIPT = """\
#!/bin/bash
#SBATCH --job-name="a b" -o /dev/null   # a comment
#SBATCH -c 4 --mem=3G

#SBATCH --time 1-0
#SBATCH --gres=gpu:1
sleep 3600
#SBATCH -c 16
"""
# Where Slurm has a choice of layouts, it may give the job less than the quote's most.
EXACT = ["", "-c3 -t90", "-n4 -N1 -c2 --mem=10G -t2:00:00", "-N2 --ntasks-per-node=4 -t1-0",
         "-c2 --gres=gpu:3 -q high -t30", "-N1 --exclusive --mem=4G -t10", "-c2 --mem=0 -t10",
         "-c2 --mem-per-cpu=6G -p cheap -t20", "-c2 -A music -t45", "job.sh", "-t5 -c6 job.sh",
         "--gpus=1 --cpus-per-gpu=4 -t60", "-p cheap --mem=9G -t60"]
AT_MOST = ["-n6 -t60", "-N1-2 -n4 --mem=2G -t60", "-n2 --gpus=3 -t60",
           "-n2 --mem-per-cpu=6G -p cheap -t20"]


def submit(cluster, user, options):
    return (int(cluster.run(f"sbatch --parsable {options}", user)) if "job.sh" in options
            else cluster.submit(user, options))


def minutes(text):
    days, _, rest = text.rpartition("-")
    return int(days or 0) * 1440 + int(rest[:2]) * 60 + int(rest[3:5])


def test_the_job_gets_the_quoted_priority_rank_and_cost(make_cluster):
    cluster = make_cluster(nodes=NODES)
    cluster.add_accounts({"physics": ["ann", "bob"], "music": ["ann"]})
    cluster.sacctmgr("add qos high Priority=10 UsageFactor=2")
    cluster.sacctmgr("modify cluster lab set QOS=normal,high DefaultQOS=normal")
    cluster.sacctmgr("modify user ann set DefaultAccount=physics")
    cluster.set_usage({("physics", "ann"): 900 * HOUR, ("physics", "bob"): 5000 * HOUR,
                       ("music", "ann"): 10 * HOUR})
    cluster.write("work/job.sh", SCRIPT)
    cluster.write("priority.policy", "[ledger gpu]\ncharge = gpus\n")
    cluster.start(policy(
        WEIGHTS, "PartitionName=main Nodes=ALL Default=YES DefaultTime=15 PriorityJobFactor=4 "
        "TRESBillingWeights=CPU=1,Mem=0.25G,GRES/gpu=8",
        "PartitionName=cheap Nodes=ALL PriorityJobFactor=1 MaxMemPerCPU=2048",
        parameters="file=priority.policy"))
    filler = running(cluster, "bob", "-N2 --exclusive -t60")

    quotes = {}
    for options in EXACT + AT_MOST:
        quote = spolicy(cluster, f"quote {options}", "ann")
        job = submit(cluster, "ann", options)
        quotes[job] = options, quote
        assert (quote["blocked_by"], quote["could_start"], quote["alerts"]) == (None, False, [])
        # Once Slurm has tried a job on some nodes, it may count its size anew.
        first = lab.until(lambda: re.findall(rf"JobId={job} .*InitPrio=(\d+)", cluster.log()))[0]
        assert int(first) == pytest.approx(quote["priority"], abs=1), options
    for user, options in ("ann", "-c2 -t5 -A music --nice=900"), ("bob", "-c2 -t5"):
        quote = spolicy(cluster, f"quote {options}", user)
        job = cluster.submit(user, options)
        cluster.priority(job)
        assert scheduler_ranks(cluster)[job, "main"] == quote["rank"] > 1
        cluster.run(f"scancel {job}")

    cluster.run(f"scancel {filler}")
    while quotes:
        for job in map(int, lab.until(lambda: cluster.run("squeue -h -t R -o %i").split())):
            options, quote = quotes.pop(job)
            record = cluster.job(job)
            given = dict(item.split("=") for item in
                         record.get("AllocTRES", record.get("TRES")).split(","))
            hours = minutes(record["TimeLimit"]) / 60
            real = {None: int(given["billing"]) * hours * (2 if record["QOS"] == "high" else 1),
                    "gpu": int(given.get("gres/gpu", 0)) * hours}
            said = {cost["ledger"]: cost["hours"] for cost in quote["costs"]}
            # Slurm shows the billing cut to a whole number, and charges its fraction too.
            assert all(said[ledger] >= real[ledger] - 1e-6 for ledger in real), options
            if options in EXACT:
                assert said[None] < real[None] + 2 * hours, options
                assert said["gpu"] == pytest.approx(real["gpu"]), options
            cluster.run(f"scancel {job}")


def test_the_job_meets_the_quoted_blocker(cluster):
    cluster.add_accounts({"physics": ["ann"], "biology": ["cat"]})
    cluster.sacctmgr("modify account physics set GrpTRES=cpu=10 GrpTRESMins=cpu=60000 "
                     "GrpSubmitJobs=5")
    cluster.sacctmgr("add qos secret")
    cluster.set_usage({("physics", "ann"): 900 * HOUR}, {("physics", "ann"): {"cpu": 900 * HOUR}})
    cluster.start(policy("AccountingStorageEnforce=associations,limits,qos,safe",
                         "PriorityWeightFairshare=1000", "PartitionName=main Nodes=ALL Default=YES",
                         "PartitionName=brief Nodes=ALL MaxTime=10"))
    running(cluster, "ann", "-c8 -t30")
    cluster.run("scontrol create reservation Reservation=repair StartTime=now+3days Duration=60 "
                "Users=root Flags=maint Nodes=ALL")
    for user, options, kind, limit, reason in [
            ("ann", "-c4 -t10", "limit", "GrpTRES", "AssocGrpCpuLimit"),
            ("ann", "-c2 -t60:00:00", "limit", "GrpTRESMins", "AssocGrpCPUMinutesLimit"),
            ("cat", "-p brief -t20", "limit", "MaxTime", "PartitionTimeLimit"),
            ("cat", "-t4-0", "reservation", None, "ReqNodeNotAvail")]:
        quote = spolicy(cluster, f"quote {options}", user)
        assert (quote["blocked_by"]["kind"], quote["blocked_by"]["limit"]) == (kind, limit)
        job = cluster.submit(user, options)
        lab.until(lambda: reason in cluster.job(job)["Reason"], what=reason)
        cluster.run(f"scancel {job}")
        assert bool(quote["sooner"]) == (limit != "GrpTRES")
        for change in quote["sooner"]:
            options += f" {change['option']}={change['value']}"
            cluster.run(f"scancel {running(cluster, user, options)}")
            lab.until(lambda: len(cluster.squeue()) == 1, what="the job to end")

    # Of 1,000 hours, 900 are used.
    cost, = spolicy(cluster, "quote -c2 -t5:00:00 --array=1-3", "ann")["costs"]
    assert (cost["hours"], cost["left"]) == (30, pytest.approx(70, abs=1))
    assert spolicy(cluster, "quote -c2 -t60", "ann")["could_start"]

    too_many = spolicy(cluster, "quote --array=1-5 -t1", "ann")
    assert too_many["blocked_by"]["limit"] == "GrpSubmitJobs"
    assert "Submit" in cluster.call("sbatch --array=1-5 -t1 --wrap true", "ann").stderr

    for options, cause in [("-A biology", "not in the account 'biology'"),
                           ("-p mian", "did you mean 'main'"), ("-q secret", "may not use the QOS"),
                           ("-t soon", "--time"), ("--mem=lots", "--mem")]:
        done = cluster.call(f"spolicy quote {options}", "ann")
        assert done.returncode != 0 and cause in done.stderr
        assert cluster.call(f"sbatch {options} --wrap true", "ann").returncode != 0
    cluster.write("work/odd.sh", "#!/bin/sh\n#SBATCH --ntasks-per-core=1 --mail-type=END\ntrue\n")
    alert, = spolicy(cluster, "quote odd.sh", "ann")["alerts"]
    assert "--ntasks-per-core" in alert and "--mail-type" not in alert

    cluster.restart(cluster.settings + "\nPrivateData=jobs,usage,users,reservations\n"
                    "JobSubmitPlugins=require_timelimit")
    quote = spolicy(cluster, "quote -t4-0", "cat")
    assert (quote["rank"], quote["sooner"], quote["could_start"]) == (None, [], False)
    notes = " ".join(quote["notes"])
    assert "PrivateData hides other people's jobs" in notes and "require_timelimit" in notes
    assert "physics" not in json.dumps(quote)
    assert cluster.priority(cluster.submit("cat", "-t4-0")).priority == pytest.approx(
        quote["priority"], abs=1)


def start_with_rules(make_cluster):
    cluster = make_cluster(nodes=NODES)
    cluster.add_accounts({"physics": ["ann", "bob"], "music": ["cat"]})
    limits = {"wall": "MaxWall=120 MaxJobsPerUser=1", "node": "MaxTRESPerUser=node=1",
              "gpu": "MaxTRESPerUser=gres/gpu=1", "cpu": "MaxTRESPerJob=cpu=8"}
    cluster.sacctmgr(f"add qos {','.join(limits)}")
    cluster.sacctmgr(f"modify cluster lab set QOS=normal,{','.join(limits)} DefaultQOS=normal")
    cluster.write("priority.policy", "qos = 0\n")
    cluster.start(policy(
        "AccountingStorageEnforce=associations,limits,qos\nMaxArraySize=100",
        "PriorityWeightJobSize=1000\nPriorityWeightPartition=100000",
        "PartitionName=main Nodes=ALL Default=YES DefaultTime=10 DefMemPerCPU=1",
        "PartitionName=short Nodes=ALL MaxTime=60 MaxNodes=1 PriorityJobFactor=4 DefMemPerCPU=1",
        "PartitionName=theirs Nodes=ALL AllowAccounts=music PriorityJobFactor=4 DefMemPerCPU=1",
        "PartitionName=staff Nodes=ALL AllowGroups=root", parameters="file=priority.policy"))
    for name, values in limits.items():
        cluster.sacctmgr(f"modify qos {name} set {values}")
    return cluster


def test_on_idle_nodes_a_job_starts_just_if_its_quote_says_so(make_cluster):
    cluster = start_with_rules(make_cluster)
    for name, user in ("course", "ann"), ("private", "bob"):
        cluster.run(f"scontrol create reservation Reservation={name} StartTime=now+{len(name)}days "
                    f"Duration=60 Users={user} Nodes=n1")
    for options in ["-n20 --ntasks-per-node=16", "-n3 --ntasks-per-node=2", "-p theirs,main -t5",
                    "-J name -o /dev/null --mail-type=END -q cpu -c8", "-a 99"]:
        quote = spolicy(cluster, f"quote {options}", "ann")
        assert (quote["could_start"], quote["partition"]) == (True, "main"), options
        cluster.run(f"scancel {running(cluster, 'ann', options)}")
        lab.until(lambda: not cluster.squeue(), what="the job to end")
    for options, limit in [("-q wall -t200", "MaxWall"), ("-q node -n20", "MaxTRESPerUser"),
                           ("-q gpu --exclusive", "MaxTRESPerUser"),
                           ("-q cpu --exclusive", "MaxTRESPerJob"),
                           ("-p short -n20 -t5", "MaxNodes"), ("--mem-per-cpu=40G", None),
                           ("--reservation=course -N2", None)]:
        blocker = spolicy(cluster, f"quote {options}", "ann")["blocked_by"]
        assert blocker["limit"] == limit and "Waiting will not help" in blocker["message"], options
        done = cluster.call(f"sbatch --parsable {options} --wrap 'sleep 600'", "ann")
        if done.returncode == 0:
            job = int(done.stdout)
            lab.until(lambda: cluster.job(job)["Reason"] != "None", what=options)
            explained, = spolicy(cluster, f"explain {job}", "ann")["jobs"]
            assert not limit or "Waiting will not" in explained["blocked_by"]["message"], options
            cluster.run(f"scancel {job}")
    for options, cause in [("-p staff", "in no group"), ("-a 1-100", "MaxArraySize"),
                           ("--mem=1.5G", "whole amount"), ("--mem=1 --mem-per-cpu=1", "only one"),
                           ("--reservation=private", "for other users")]:
        assert cause in cluster.call(f"spolicy quote {options}", "ann").stderr
        done = cluster.call(f"sbatch --parsable {options} --wrap true", "ann")
        if done.returncode == 0:  # newer Slurms let such a job wait
            job = int(done.stdout)
            lab.until(lambda: cluster.job(job)["Reason"] != "None", what=options)
            assert options == "-p staff" and cluster.job(job)["JobState"] == "PENDING"
    assert "A job of 32 CPUs, 80 GB on 2 nodes" in cluster.run(
        "spolicy quote -n32 --mem=40G", "ann")


def test_a_job_is_first_in_line_only_where_it_may_run(make_cluster):
    cluster = start_with_rules(make_cluster)
    running(cluster, "cat", "-q wall -N2 --exclusive -t60")
    stuck = cluster.submit("cat", "-q wall -t200 -N2")
    lab.until(lambda: cluster.job(stuck)["Reason"].startswith("QOS"), what="a limit")
    assert spolicy(cluster, "quote -q wall -t200", "cat")["blocked_by"]["limit"] == "MaxWall"

    job = cluster.submit("ann", "-p theirs,short,main -t120")
    rows = spolicy(cluster, f"explain {job}", "ann")["jobs"]
    assert {row["partition"]: row["blocked_by"] and row["blocked_by"]["limit"] for row in rows} == {
        "theirs": "AllowAccounts", "short": "MaxTime", "main": None}
    lab.until(lambda: cluster.job(job)["Reason"] != "None", what="Slurm to try the job")
    recalculated(cluster)
    # Slurm now counts both threads of its core in its size, which is no cause for a warning.
    assert cluster.run(f"spolicy explain {job} 2>&1", "ann").startswith(
        f"Job {job} is first in line in main among the jobs that can start, and waits")
    cluster.submit("bob", "-p short -t5")
    assert "but behind 1 job of partitions that" in cluster.run(f"spolicy explain {job}", "ann")
