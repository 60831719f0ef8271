# SPDX-License-Identifier: GPL-2.0-or-later
"""Formulas on a real controller: what each variable reads, and totals over the queue."""

import pytest

from spolicy_site import spolicy
from support import (HOUR, NO_DECAY, TWO_PARTITIONS, Clock, column, eventually, job_time, logged,
                     policy, priorities, recalculate_now, recalculated, running, said, steadily,
                     waiting_interactively)

WEIGHTS = {"age": "Age", "assoc": "Assoc", "fairshare": "Fairshare", "jobsize": "JobSize",
           "partition": "Partition", "qos": "QOS"}
ROW_FIELDS = {"partition": "partition_factor"}


def assert_values(cluster, job, expected, *lines):
    """Shows each formula, from 0 to 10,000, in one of sprio's columns: six at a time."""
    items = list(expected.items())
    for first in range(0, len(items), len(WEIGHTS)):
        batch = dict(zip(WEIGHTS, items[first:]))
        cluster.reconfigure(policy(
            *lines, *(f"PriorityWeight{name}=100000000" for name in WEIGHTS.values()),
            parameters=",".join(f"{key}=({text})/10000" for key, (text, _) in batch.items())))

        def values():
            row = cluster.priority(job)
            return {text: getattr(row, ROW_FIELDS.get(key, key)) / 10000
                    for key, (text, _) in batch.items()}

        eventually(values, pytest.approx(dict(batch.values()), abs=2e-4), seconds=10)


def test_each_variable_reads_what_the_manual_says(cluster):
    cluster.add_accounts({"science": [], "arts": ["cy"]})
    cluster.add_accounts({"physics": ["ann", "bob"]}, parent="science")
    cluster.sacctmgr("add qos free UsageFactor=0 Priority=4")
    cluster.sacctmgr("add qos high Priority=16")
    cluster.sacctmgr("modify user ann,bob set QOS+=free")
    cluster.sacctmgr("modify user ann set Priority=7")
    cluster.sacctmgr("modify user cy set Priority=28")
    cluster.set_usage({("physics", "ann"): 600, ("physics", "bob"): 200, ("arts", "cy"): 200})
    lines = (NO_DECAY, "PartitionName=main Nodes=ALL Default=YES PriorityJobFactor=2 "
                       "TRESBillingWeights=CPU=1,Mem=0.25G,GRES/gpu=5",
             "PartitionName=best Nodes=ALL PriorityJobFactor=10")
    clock = Clock(cluster)
    clock.advance_to_noon()
    clock.start(policy(*lines))
    running(cluster, "ann", "-q free -c 3 --mem=4G")
    running(cluster, "bob", "-q free -c 5 --mem=8G")
    job = running(cluster, "ann", "-q free -c 4 --mem=6G --gres=gpu:2 -t 90 "
                                  f"--deadline={clock.date(50 * HOUR)}")
    cluster.drain()
    cluster.run(f"scontrol requeue {job}")
    cluster.wait_for(job, "PENDING")
    clock.advance(200)
    cluster.run(f"scontrol update job {job} SiteFactor=33")
    cluster.submit("ann", "-c 10 -p best")
    cluster.submit("bob", "-c 20")
    cluster.submit("cy", "-c 40")
    cluster.submit("ann", "-c 60 --hold")

    assert_values(cluster, job, {
        "cpus": 4, "nodes": 1, "mem_gb": 6, "gpus": 2, "billing": 15.5, "tres('mem')": 6144,
        "time_limit": 5400, "restarts": 1, "site_factor": 33, "floor((now-today)/1h)": 12,
        f"deadline-{job_time(cluster, job, 'Deadline')}+5": 5, "assoc_priority": 7,
        "assoc_factor": 0.25, "partition_factor": 0.2, "qos_factor": 0.25,
        "jobsize_factor": (1 + 4 / 64) / 2, "fairshare_factor": 0.25,
        "(user=='ANN')+2*(account=='physics')+4*(partition!='best')+8*in(qos,'a','free')": 15,
        # ann has 1/6 of the shares; her effective usage is 0.6 + (0.8 - 0.6) / 2.
        "fair_tree": 0.25, "classic": 2 ** -4.2, "depth_oblivious": 2 ** -3.6, "level_fs": 2 / 3,
        "user_usage": 0.6, "user_shares": 1 / 6, "account_usage": 0.8, "account_shares": 1 / 3,
        "raw_usage": 600, "account_raw_usage": 800, "user_running": 4, "account_running": 11,
        "user_sum(cpus)": 14, "account_sum(cpus)": 34, "partition_sum(cpus)": 64,
        "queue_max(cpus)": 40, "account_min(cpus)": 4, "queue_count()": 4,
    }, *lines)
    # The plugin reads only what a policy needs, so no other formula must make up for these.
    for alone in ({"time_limit": 5400}, {"(deadline<inf)": 1}, {"user_count()": 2},
                  {"user_sum(jobsize_factor)": (2 + 14 / 64) / 2}, {"queue_sum(site_factor)": 33},
                  {"queue_sum(qos=='free')": 1},
                  {"queue_sum(tres('billing'))": 15.5 + 10 + 60 * 1.25},
                  {"queue_min(time_limit)": 5400}, {"queue_sum(restarts)": 1},
                  {"account_sum(gpus)": 2}, {"queue_sum(user=='ann')": 2}):
        assert_values(cluster, job, alone, *lines)


def test_sprio_and_spolicy_agree_on_interactive_and_qos_priority(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    cluster.sacctmgr("add qos high Priority=16")
    cluster.sacctmgr("modify user ann set QOS+=high")
    cluster.start(policy(parameters="site=1+1000*interactive+qos_priority"), slurmd=False)
    cluster.drain()
    jobs = [cluster.submit("ann", "-q high"), waiting_interactively(cluster, "ann", "srun -q high"),
            waiting_interactively(cluster, "ann", "salloc")]
    steadily(cluster, lambda: column(cluster, "site", *jobs), [17, 1017, 1001])
    tried = spolicy(cluster, "whatif --set PriorityParameters=site=1+interactive+2*qos_priority")
    assert {job["job_id"]: job["new_priority"] for job in tried["jobs"]} == dict(
        zip(jobs, [33, 34, 2]))


@pytest.mark.sanitize
def test_every_column_can_differ_between_partitions_and_they_add_up(bare_cluster):
    cluster = bare_cluster
    cluster.start(policy(
        TWO_PARTITIONS, "PriorityWeightAge=100\nPriorityWeightJobSize=10\nPriorityWeightQOS=40",
        "PriorityParameters=\"age = if(partition == 'a', 7, 0.5), jobsize = -1, \\\n"
        "    qos = 1 / partition_count(), site = if(partition == 'b', -300.9, 20)\""), slurmd=False)
    cluster.drain()
    job = cluster.submit("ann", "-p a,b --nice=5")
    cluster.submit("bob", "-p b --array=1-9")
    eventually(lambda: [(row.age, row.jobsize, row.qos, row.site)
                        for row in cluster.sprio(f"-j {job} -S r")],
               [(100, 0, 40, 20), (50, 0, 20, -300)])
    assert priorities(cluster, job) == {"a": 405, "b": 765}


@pytest.mark.sanitize
def test_a_burst_is_ranked_and_totalled_at_submission(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"], "biology": ["ann"]})
    cluster.start(policy(parameters="site=1000*user_rank()+account_sum(cpus)", period="1h"),
                  slurmd=False)
    cluster.drain()

    def priority(job):
        return int(cluster.job(job)["Priority"])

    first = cluster.submit("ann", "-c 2")
    assert priority(first) == 1002
    recalculate_now(cluster)
    for _ in range(3):
        cluster.call("sbatch --test-only -c 50 --wrap true", "ann")
    assert cluster.call("sbatch -c 50 --mem=9T --wrap true", "ann").returncode != 0
    cluster.submit("ann", "-c 30 --hold")
    burst = [cluster.submit("ann", "-c 1") for _ in range(20)]
    assert [job.priority for job in cluster.squeue("-S i")][2:] == [
        1000 * (2 + place) + 3 + place for place in range(20)]

    # An update replaces what the job counted for; user_rank() spans accounts.
    for cpus in (9, 5):
        cluster.run(f"scontrol update job {first} NumCPUs={cpus} NumTasks={cpus} CPUsPerTask=1")
        assert priority(first) == 1000 + 20 + cpus
    assert priority(cluster.submit("bob", "-c 7")) == 1000 + 32
    assert priority(cluster.submit("ann", "-c 3 -A biology")) == 22000 + 3

    cluster.run(f"scancel {first}")
    recalculate_now(cluster)
    assert [priority(job) for job in (burst[0], burst[-1])] == [1027, 20027]


def test_totals_leave_out_jobs_that_are_not_eligible(bare_cluster):
    cluster = bare_cluster
    cluster.start(policy(parameters="site=queue_sum(cpus)"))
    first = running(cluster, "ann", "-c 1")
    cluster.drain()
    for options in ("-c 2 --hold", f"-c 4 --dependency=afterok:{first}", "-c 8 --begin=now+1day",
                    "-c 16 --array=1-50"):
        cluster.submit("ann", options)
    job = cluster.submit("ann", "-c 32")
    steadily(cluster, lambda: column(cluster, "site", job), [48])


@pytest.mark.sanitize
def test_a_result_that_is_not_a_number_counts_as_zero_and_is_logged_sparingly(bare_cluster):
    cluster = bare_cluster
    cluster.start(policy("PriorityWeightAge=1000\nPriorityWeightJobSize=100\nPriorityWeightQOS=10",
                         parameters="age=sqrt(-cpus),jobsize=cpus/0,qos=0/0,site=inf-inf"),
                  slurmd=False)
    cluster.drain()
    for _ in range(10):
        cluster.submit("ann")
    logged(cluster, "age", "has no value")
    steadily(cluster, lambda: [job.priority for job in cluster.squeue()], [100] * 10)
    recalculated(cluster)
    assert len(said(cluster, "has no value")) <= 4


def test_a_date_holds_from_its_midnight(bare_cluster):
    cluster = bare_cluster
    clock = Clock(cluster)
    clock.advance_to(2037, 3, 30, 23)
    clock.start(policy("PriorityWeightQOS=100", parameters="qos=today>=2037-03-31"), slurmd=False)
    job = cluster.submit("ann")
    steadily(cluster, lambda: column(cluster, "qos", job), [0])
    clock.advance(HOUR)
    eventually(lambda: column(cluster, "qos", job), [100])
    refused = cluster.call("spolicy check --set 'PriorityParameters=qos=today>=3/31/2037'")
    assert refused.returncode == 1 and "YYYY-MM-DD" in refused.stdout
