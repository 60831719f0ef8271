# SPDX-License-Identifier: GPL-2.0-or-later
"""spolicy usage: adjust, refund, rebuild and log."""

import os
import shutil

import pytest

import lab
from support import (HOUR, MINUTE, NO_DECAY, Clock, all_running, eventually, export, finish,
                     jobs_saved, policy, ran, recalculated, running, steadily, usage)
from usage_support import GPU_LEDGER, change, held, log, refused


@pytest.mark.sanitize
def test_an_adjustment_shows_at_once_in_every_ancestor_and_outlasts_a_restart(cluster):
    cluster.add_accounts({"top": []})
    cluster.add_accounts({"physics": ["ann", "bob"]}, parent="top")
    cluster.sacctmgr("modify account top set GrpTRESMins=cpu=100000")
    cluster.set_usage({("physics", "ann"): 30 * HOUR, ("physics", "bob"): 10 * HOUR})
    cluster.start(policy(NO_DECAY, parameters="usage_window=100h", period="1h"), slurmd=False)

    credit = "spolicy usage adjust --account top --hours -20 --reason 'node failure'"
    assert "Nothing was changed" in cluster.run(f"{credit} --dry-run")
    declined = cluster.call(credit, stdin="n\n")
    assert "--tres cpu" in declined.stderr and log(cluster) == []
    assert "Applied" in cluster.run(credit, stdin="y\n")
    assert usage(cluster) == {"ann": 15 * HOUR, "bob": 5 * HOUR}

    done = change(cluster, "adjust -A physics -u bob --hours 10")
    assert [(row["account"], row["user"], row["after"] - row["before"]) for row in done["changes"]
            ] == [(account, user, 10 * HOUR) for account, user in
                  (("root", ""), ("top", ""), ("physics", ""), ("physics", "bob"))]
    assert cluster.sshare()["physics", "bob"].norm_usage == pytest.approx(0.5, abs=1e-4)
    change(cluster, "adjust -A physics --hours 6")
    change(cluster, "adjust -A top --tres cpu --hours 2")
    change(cluster, "adjust -A physics -u ann --hours -999")
    for _ in range(2):
        records = cluster.assoc_usage()
        assert usage(cluster) == {"bob": 15 * HOUR}
        assert (records["top", ""].raw, records["top", ""].tres_mins["cpu"]) == (21 * HOUR, 120)
        cluster.restart(policy(NO_DECAY, parameters="usage_window=100h"), slurmd=False)
        recalculated(cluster)
    cluster.stop()
    assert [(each["by"], each["action"], each["reason"]) for each in log(cluster)] == [
        ("root", "adjust", "node failure"), *[("root", "adjust", "test")] * 4]


def test_a_refund_reverses_every_counter_once_and_frees_a_budget(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    cluster.sacctmgr("modify account physics set GrpTRESMins=cpu=100")
    cluster.sacctmgr("modify qos normal set UsageFactor=2")
    cluster.sacctmgr("add qos attached")
    cluster.write("priority.policy", GPU_LEDGER)
    clock = Clock(cluster).start(policy(
        NO_DECAY, "PartitionName=main Nodes=ALL Default=YES QOS=attached "
        "TRESBillingWeights=CPU=0.25,GRES/gpu=3", parameters="file=priority.policy"))
    recalculated(cluster)
    jobs = all_running(cluster, {"ann": "-c 10 -t 9 --gres=gpu:2", "bob": "-c 1 -t 9 --gres=gpu:1"})
    lab.until(lambda: "is still running" in refused(cluster, f"refund {jobs['ann']}"))
    clock.advance(12 * MINUTE)
    seconds = {user: ran(cluster, job) for user, job in jobs.items()}
    export(cluster, *jobs.values())
    waiting = cluster.submit("bob", "-t 1")
    eventually(lambda: cluster.job(waiting)["Reason"], "AssocGrpCPUMinutesLimit")
    cluster.drain()

    assert change(cluster, f"refund {jobs['ann']}")["applied"]
    bobs = 2 * 3.25 * seconds["bob"]
    assert usage(cluster) == pytest.approx({"bob": bobs}, abs=0.01)
    assert [cluster.qos_usage()[name].raw for name in ("normal", "attached")] == pytest.approx(
        [bobs, bobs], abs=1)
    assert held(cluster, "gpu") == {"bob": seconds["bob"]}
    assert "already refunded" in refused(cluster, f"refund {jobs['ann']}")
    cluster.resume()
    cluster.wait_for(waiting, "RUNNING")


def test_a_rebuild_changes_nothing_at_the_same_prices_and_reprices_at_others(cluster):
    cluster.add_accounts({"physics": ["ann", "bob", "cy", "di"]})
    cluster.sacctmgr("add qos cheap UsageFactor=0.5")
    cluster.sacctmgr("modify user bob set QOS+=cheap")

    def settings(weights, *lines, **options):
        return policy(f"PartitionName=main Nodes=ALL Default=YES TRESBillingWeights={weights}",
                      *lines, **options)

    cluster.start(settings("CPU=1,GRES/gpu=10", "PriorityDecayHalfLife=10"))
    recalculated(cluster)
    jobs = all_running(cluster, {"ann": "-c 10 --gres=gpu:1", "bob": "-c 4 -q cheap", "cy": "-c 2",
                                 "di": "-c 3"})
    recalculated(cluster)
    cluster.run(f"scontrol suspend {jobs['cy']}")
    recalculated(cluster)
    cluster.run(f"scontrol resume {jobs['cy']}")
    recalculated(cluster)
    seconds = {user: finish(cluster, jobs[user]) for user in ("ann", "bob", "cy")}
    change(cluster, "adjust -A physics -u cy --hours 1")
    trace = export(cluster, jobs["ann"], jobs["bob"], jobs["cy"])
    late = running(cluster, "ann", "-c 5")
    recalculated(cluster)
    late_seconds = finish(cluster, late)
    assert change(cluster, f"rebuild {trace}")["changes"] == []

    seconds["di"] = finish(cluster, jobs["di"])
    trace = export(cluster, late, *jobs.values())
    change(cluster, f"refund {jobs['bob']}")
    cluster.write("priority.policy", GPU_LEDGER)
    cluster.reconfigure(settings("CPU=2,GRES/gpu=100", NO_DECAY, parameters="file=priority.policy"))
    recalculated(cluster)
    qos = cluster.qos_usage()["normal"].raw
    change(cluster, f"rebuild {trace}")
    steadily(cluster, lambda: usage(cluster), {
        "ann": 120 * seconds["ann"] + 10 * late_seconds, "cy": 4 * seconds["cy"] + HOUR,
        "di": 6 * seconds["di"]})
    assert held(cluster, "gpu") == {"ann": seconds["ann"]}
    assert cluster.qos_usage()["normal"].raw == qos


def test_with_no_slurmdbd_the_log_of_ended_jobs_serves_and_a_running_job_carries_on(bare_cluster):
    cluster, trace = bare_cluster, bare_cluster.dir / "jobs.log"
    clock = Clock(cluster).start(policy(NO_DECAY, "JobCompType=jobcomp/filetxt",
                                        f"JobCompLoc={trace}"))
    recalculated(cluster)
    jobs = all_running(cluster, {"ann": "-c 10", "bob": "-c 5", "cy": "-c 2"})
    clock.advance(1000)
    seconds = {user: finish(cluster, jobs[user]) for user in ("ann", "bob")}
    lab.until(lambda: trace.read_text().count("\n") == 2)
    change(cluster, "adjust --user ann --hours -1")
    change(cluster, f"refund {jobs['bob']} --trace {trace}")
    assert change(cluster, f"rebuild {trace}")["changes"] == []
    seconds["cy"] = finish(cluster, jobs["cy"])
    assert held(cluster) == {"ann": 10 * seconds["ann"] - HOUR, "cy": 2 * seconds["cy"]}


def test_the_log_of_ended_jobs_has_the_run_of_a_requeued_job(bare_cluster):
    cluster, trace = bare_cluster, bare_cluster.dir / "jobs.log"
    clock = Clock(cluster).start(policy(NO_DECAY, "JobCompType=jobcomp/filetxt",
                                        f"JobCompLoc={trace}"))
    recalculated(cluster)
    job = running(cluster, "ann", "-c 10 --requeue")
    recalculated(cluster)  # with no slurmdbd, a run that the plugin has not seen leaves no trace
    clock.advance(1000)
    cluster.run(f"scontrol requeuehold {job}")
    lab.until(lambda: trace.exists() and trace.read_text().endswith("\n"))
    row = change(cluster, f"refund {job} --trace {trace}")["changes"][-1]
    assert row["before"] >= 10 * 1000 and row["after"] <= 10


def test_raw_usage_0_clears_a_debit_of_one_tres(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    cluster.start(policy(NO_DECAY), slurmd=False)
    for who in ("-u ann", ""):
        change(cluster, f"adjust -A physics {who} --tres cpu --hours 2")
    assert cluster.assoc_usage()["physics", ""].tres_mins["cpu"] == 240
    cluster.sacctmgr("modify account physics set RawUsage=0")
    steadily(cluster, lambda: cluster.assoc_usage()["physics", ""].tres_mins["cpu"], 0)


def test_only_root_and_slurmuser_can_ask_and_only_in_a_private_folder(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    cluster.set_usage({("physics", "ann"): 10 * HOUR})
    cluster.start(policy(NO_DECAY), slurmd=False)
    credit = "adjust -A physics --hours -1"
    assert "root or SlurmUser" in refused(cluster, credit, "ann")
    cluster.state_dir.chmod(0o777)
    assert "too loose" in refused(cluster, credit)

    def planted(cause):
        """The plugin's own checks, without spolicy's."""
        shutil.copy(cluster.state_dir / "priority_custom_heartbeat", draft)
        os.chown(draft, cluster.uid("ann"), -1)
        draft.rename(cluster.state_dir / "priority_custom_request")
        lab.until(lambda: f"refused a request to change usage: {cause}" in cluster.log())

    draft = cluster.state_dir / "draft"
    planted("the permissions of StateSaveLocation are too loose")
    cluster.state_dir.chmod(0o755)
    planted("it is not a plain file that only root or SlurmUser")
    jobs_saved(cluster)
    cluster.kill()
    assert "only while slurmctld is up" in refused(cluster, credit)
    cluster.start(slurmd=False)
    recalculated(cluster)
    assert usage(cluster) == {"ann": 10 * HOUR} and log(cluster) == []
