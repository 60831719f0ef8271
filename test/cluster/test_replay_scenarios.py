# SPDX-License-Identifier: GPL-2.0-or-later
"""Short scenarios on a real controller, beside the replay of what `spolicy collect` saved of them.
Each has nodes of its own, so that all share one cluster and run at once."""

import csv
import json
import shutil

import pytest

import lab

NODES = {name: "CPUs=4 RealMemory=8192" for name in ("b1", "b2", "l1", "p1", "s1", "s2")}
SETTINGS = """\
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=1,bf_resolution=1
PreemptType=preempt/qos
PreemptMode=CANCEL
PriorityParameters="account_data=bonus.csv, site=default(account.bonus, 0)"
PartitionName=backfill Nodes=b[1-2] Default=YES TRESBillingWeights=CPU=2
PartitionName=limit Nodes=l1
PartitionName=preempt Nodes=p1
PartitionName=both Nodes=s[1-2]
PartitionName=second Nodes=s2
"""
HOLD = "until [ -e go ]; do sleep 0.2; done; sleep 6"
# Name, user, options and script; then whether the job starts while those that hold still run.
SCENARIOS = {
    "backfill": [("holds", "ann", "-c 4 -t 10", HOLD, True),
                 ("reserves", "ann", "-N 2 --ntasks-per-node=3 -t 1", "sleep 1", False),
                 ("too long", "bob", "-c 1 -t 60", "sleep 1", False),
                 ("short", "bob", "-c 1 -t 1", "sleep 1", True)],
    "limit": [("holds", "cy", "-p limit -t 10", HOLD, True),
              ("over", "cy", "-p limit -t 1", "sleep 1", False),
              ("another's", "bob", "-p limit -t 60", "sleep 1", True)],
    "preemption": [("victim", "ann", "-p preempt -c 4 -t 10", HOLD, True),
                   ("urgent", "bob", "-p preempt -c 4 -t 1 -q high", "sleep 1", True)],
    "shared nodes": [("holds", "ann", "-p second -c 3 -t 10", HOLD, True),
                     ("other node", "ann", "-p both -c 3 -t 10", HOLD, True),
                     ("no node has two", "bob", "-p both -c 2 -t 1", "sleep 1", False)],
}


def submit_all(cluster):
    ids = {}
    for scenario, jobs in SCENARIOS.items():
        for name, user, options, script, _ in jobs:
            ids[scenario, name] = cluster.submit(user, options, script)
            if script == HOLD:
                cluster.wait_for(ids[scenario, name], "RUNNING")
            if name == "victim":    # sacct cannot tell the order of events within a second
                lab.until(lambda: cluster.job(ids[scenario, name])["RunTime"] >= "00:00:02")
    return ids


def replayed_waits(cluster, options=""):
    cluster.run(f"SLURM_CONF=/dev/null spolicy simulate moved --jobs jobs.csv {options}")
    with open(cluster.dir / "work/jobs.csv") as file:
        return {int(row["job_id"]): int(row["wait"]) for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def played():
    """The cluster, the jobs' ids, their real times, and when those that hold were released."""
    with lab.Cluster(nodes=NODES) as cluster:
        cluster.add_accounts({"science": []})
        cluster.add_accounts({"bio": ["ann", "bob", "cy"]}, parent="science")
        cluster.sacctmgr("add qos high Preempt=normal")
        cluster.sacctmgr("modify account root set qos+=high")
        cluster.sacctmgr("modify user cy set MaxJobs=1")
        table = cluster.write("bonus.csv", "account,bonus\nbio,5\n")
        cluster.start(SETTINGS)
        ids = submit_all(cluster)
        for key in ("backfill", "short"), ("limit", "another's"), ("preemption", "urgent"):
            cluster.wait_for(ids[key], "COMPLETED")
        released = int(cluster.write("work/go", "").stat().st_mtime)
        lab.until(lambda: cluster.run("sacct -aXnP -o State").count("COMPLETED") == len(ids) - 1)
        cluster.run("spolicy collect site --days 2")
        shutil.move(cluster.dir / "work/site", cluster.dir / "work/moved")
        table.unlink()
        rows = cluster.rows("SLURM_TIME_FORMAT=%s sacct -aXnP -o JobID,Eligible,Start")
        real = {int(job): (int(eligible), int(start)) for job, eligible, start in rows}
        yield cluster, ids, real, released


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_replay_starts_each_job_when_the_controller_did(played, scenario):
    cluster, ids, real, released = played
    replayed = replayed_waits(cluster)
    for name, *_, starts_early in SCENARIOS[scenario]:
        job = ids[scenario, name]
        eligible, start = real[job]
        # Those that hold let go 6 s after the release, so the middle divides early from late.
        assert (start < released + 3) == starts_early, name
        assert (eligible + replayed[job] < released + 3) == starts_early, name
        assert replayed[job] == pytest.approx(start - eligible, abs=5), name


def test_the_easy_model_gets_them_wrong_and_says_what_it_lacks(played):
    cluster, ids, _, _ = played
    waits = replayed_waits(cluster, "--scheduler easy")
    for key in ("backfill", "too long"), ("limit", "over"), ("shared nodes", "no node has two"):
        assert waits[ids[key]] == 0, key
    result = json.loads(cluster.run("spolicy simulate moved --scheduler easy --json"))
    assert {"preemption", "limits of associations and QOS"} <= set(result["not_modelled"])


def test_the_folder_needs_nothing_else(played):
    cluster, ids, _, _ = played
    result = json.loads(cluster.run("SLURM_CONF=/dev/null spolicy simulate moved --json"))
    assert (result["scheduler"], result["jobs"], result["cpus"]) == ("slurm", len(ids), 24)
    assert result["not_modelled"] == [] and result["warm_up"] is None
    assert result["preemptions"] == result["recorded"]["preemptions"] == 1
    assert result["recorded"]["mean_absolute_error"] <= 5 and result["match"]["grade"] != "poor"
    assert "account.bonus, 0" in result["settings"]["PriorityParameters"]
    assert "bio|||science|" in (cluster.dir / "work/moved/assoc.txt").read_text()


def test_collect_asks_for_a_day_at_a_time_and_spares_other_folders(played):
    cluster, ids, _, _ = played
    done = cluster.call("spolicy collect again --days 3 --json")
    assert json.loads(done.stdout)["records"] == len(ids) and "3 of 3 days" in done.stderr

    saved = (cluster.dir / "work/again/trace.txt").read_text()
    cluster.stop("slurmdbd")
    assert "slurmdbd did not send" in cluster.call("spolicy collect again").stderr
    cluster.start_slurmdbd()
    assert (cluster.dir / "work/again/trace.txt").read_text() == saved
    assert "nor an earlier collection" in cluster.call(f"spolicy collect {cluster.dir}").stderr
