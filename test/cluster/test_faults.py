# SPDX-License-Identifier: GPL-2.0-or-later
"""Failover, a silent slurmdbd, wrong clocks, downtime, and changes under running jobs."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import lab
from support import (AGE, DAY, HOUR, NO_DECAY, NO_JOB_RECORDS, NO_LIMITS, Clock, all_running,
                     column, compile_library, decayed, eventually, finish, job_time, jobs_saved,
                     logged, policy, ran, recalculate_now, recalculated, recalculations, running,
                     said, steadily, usage, wait_for_accrual)
from usage_support import held


@pytest.mark.slow
@pytest.mark.sanitize
def test_a_backup_takes_over_with_the_last_good_formula_and_hands_back(make_cluster):
    cluster = make_cluster(backup=True)
    cluster.add_accounts({"physics": ["ann", "bob"]})
    good = policy(NO_DECAY, parameters="site=10*cpus")
    cluster.start(good)
    cluster.start_backup()
    jobs = all_running(cluster, {"ann": "-c 10", "bob": "-c 5"})
    waiting = cluster.submit("ann", "-c 64")
    recalculated(cluster)
    expected = {"bob": 5 * finish(cluster, jobs["bob"])}
    jobs_saved(cluster)
    recalculated(cluster)
    assert recalculations(cluster, "backup") == 0

    cluster.configure(policy(NO_DECAY, parameters="site=10*cups"))
    cluster.kill()
    recalculated(cluster, "backup")
    assert said(cluster, "recovered usage", name="backup")
    assert said(cluster, "cups", "stays in force", name="backup")
    assert column(cluster, "site", waiting) == [640]
    assert usage(cluster)["bob"] == expected["bob"]

    if cluster.version[:2] == (24, 5):
        pytest.skip("the backup of Slurm 24.05.8 never hands back, under multifactor too")
    cluster.start(good)
    recalculated(cluster)
    on_standby = recalculations(cluster, "backup")
    cluster.run(f"scancel {waiting}")
    expected["ann"] = 10 * finish(cluster, jobs["ann"])
    steadily(cluster, lambda: usage(cluster), expected)
    assert recalculations(cluster, "backup") == on_standby


@pytest.mark.slow
@pytest.mark.sanitize
def test_the_same_backup_process_serves_a_second_time(make_cluster):
    version = lab.installation().version
    if version[:2] == (24, 5):
        pytest.skip("the backup of Slurm 24.05.8 never hands back, under multifactor too")
    # Before 23.02.3 such a backup can crash as it closes its old connection to slurmdbd.
    cluster = make_cluster(backup=True, database=version >= (23, 2, 3))
    if version >= (23, 2, 3):
        cluster.add_accounts({"physics": ["ann"]})
    cluster.start(policy(NO_DECAY))
    cluster.start_backup()
    job = running(cluster, "ann", "-c 10")
    cluster.run("scontrol takeover")
    recalculated(cluster, "backup")
    cluster.kill()
    cluster.start()
    recalculated(cluster)
    expected = {"ann": 10 * finish(cluster, job)}
    eventually(lambda: held(cluster), expected)
    cluster.run("scontrol takeover")
    recalculated(cluster, "backup")
    assert held(cluster) == expected


@pytest.mark.sanitize
def test_slurmdbd_goes_down_while_running_and_is_down_at_a_start(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    cluster.set_usage({("physics", "bob"): 1e6})
    cluster.start(policy(NO_DECAY, "PriorityWeightFairshare=3000"))
    job = running(cluster, "ann", "-c 10")
    cluster.drain()
    cluster.kill("slurmdbd")
    waiting = [cluster.submit(user) for user in ("ann", "bob")]
    eventually(lambda: column(cluster, "fairshare", *waiting), [2000, 1000])
    cluster.restart()
    steadily(cluster, lambda: column(cluster, "fairshare", *waiting), [2000, 1000])

    # Slurm replaces its associations and QOS when slurmdbd is back.
    cluster.start_slurmdbd()
    lab.until(lambda: cluster.call("sacctmgr -i add account late").returncode == 0)
    lab.until(lambda: ("late", "") in cluster.assoc_usage(), what="slurmctld to reconnect")
    recalculated(cluster)
    expected = {"ann": 10 * finish(cluster, job), "bob": 1e6}
    steadily(cluster, lambda: usage(cluster), expected)
    assert cluster.qos_usage()["normal"].raw == expected["ann"]


def test_slurmdbd_is_down_at_a_start_and_slurm_has_no_copy_of_the_associations(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    # With any enforcement, slurmctld itself refuses to start like this.
    cluster.start(policy(NO_DECAY, "AccountingStorageEnforce="))
    job = running(cluster, "ann", "-c 10")
    recalculated(cluster)
    expected = {"ann": 10 * finish(cluster, job)}
    steadily(cluster, lambda: usage(cluster), expected)
    cluster.stop()
    cluster.kill("slurmdbd")
    for copy in cluster.state_dir.glob("assoc_mgr_state*"):
        copy.unlink()
    if cluster.version >= (24, 11):  # slurmctld answers nobody until slurmdbd is up
        with ThreadPoolExecutor() as pool:
            started = pool.submit(cluster.start, slurmd=False)
            lab.until(lambda: "Retrying initial connection" in cluster.log(), what="a retry")
            cluster.start_slurmdbd()
            started.result()
    else:
        cluster.start(slurmd=False)
        logged(cluster, "no associations from slurmdbd")
        cluster.start_slurmdbd()
        recalculated(cluster)
        cluster.restart(slurmd=False)  # Slurm asks for its associations only when it starts
    steadily(cluster, lambda: usage(cluster), expected)


def test_the_clock_jumps_back_and_then_forward(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    cluster.set_usage({("physics", "bob"): 1e6})
    clock = Clock(cluster)
    clock.advance(10 * DAY)
    clock.start(policy(AGE, "PriorityDecayHalfLife=7-0"))
    running(cluster, "ann", "-c 64")
    waiting = cluster.submit("bob")
    wait_for_accrual(cluster, waiting)
    clock.advance(HOUR)
    logged(cluster, "clock jumped forward")
    recalculated(cluster)
    before = usage(cluster)
    assert before["ann"] == pytest.approx(64 * HOUR, rel=0.02)

    clock.advance(-3 * DAY)
    logged(cluster, "clock went back")
    recalculated(cluster)
    after = usage(cluster)
    assert before["bob"] * 0.999 < after["bob"] <= before["bob"]  # decay is not undone
    assert before["ann"] * 0.999 < after["ann"] < before["ann"] + 64 * 60
    assert cluster.job(waiting)["Priority"] == "1"  # its wait is not negative
    eventually(lambda: usage(cluster)["ann"] > after["ann"] + 64, True)  # charging goes on
    assert said(cluster, "clock went back")[1:] == []


def test_a_start_with_the_clock_behind_the_state_file(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    cluster.set_usage({("physics", "ann"): 1e6})
    clock = Clock(cluster)
    clock.advance(30 * DAY)
    clock.start(policy("PriorityDecayHalfLife=1-0"), slurmd=False)
    recalculated(cluster)
    cluster.stop()
    clock.advance(-30 * DAY)
    clock.start(slurmd=False)
    logged(cluster, "clock went back")
    steadily(cluster, lambda: usage(cluster), {"ann": pytest.approx(1e6, rel=1e-3)})
    clock.advance(DAY)
    eventually(lambda: usage(cluster), {"ann": pytest.approx(5e5, rel=1e-3)})


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_three_weeks_of_downtime(cluster, end):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    cluster.set_usage({("physics", "bob"): 8e6})
    clock = Clock(cluster).start(policy("PriorityDecayHalfLife=7-0"))
    job = running(cluster, "ann", "-c 10")
    jobs_saved(cluster)
    recalculated(cluster)
    getattr(cluster, end)()
    clock.advance(21 * DAY)
    clock.start()
    # The job ran on: 10 CPUs for three half-lives.
    through = 10 * 60 * decayed(0, 21 * 24 * 60, 21 * 24 * 60, 7 * 24 * 60)
    steadily(cluster, lambda: usage(cluster), pytest.approx({"ann": through, "bob": 1e6}, rel=1e-3))
    assert clock.now() - job_time(cluster, job, "StartTime") >= 21 * DAY


@pytest.mark.sanitize
@pytest.mark.parametrize("enforce", ["", NO_LIMITS], ids=["limits", "no-limits"])
def test_accounts_qos_partitions_and_tres_change_under_running_jobs(cluster, enforce):
    cluster.add_accounts({"left": [], "right": [], "idle": ["cy"]})
    cluster.add_accounts({"physics": ["ann", "bob"]}, parent="left")
    cluster.sacctmgr("add qos brief,unused")
    cluster.sacctmgr("modify user bob set QOS+=brief")
    cluster.set_usage({("idle", "cy"): 700})
    main = "PartitionName=main Nodes=ALL Default=YES"
    cluster.start(policy(NO_DECAY, enforce, main, "PartitionName=doomed Nodes=ALL"))
    jobs = all_running(cluster, {"ann": "-c 10 --gres=gpu:1", "bob": "-c 5 -q brief -p doomed"})
    waiting = cluster.submit("ann", "-c 64 -p main,doomed --begin=now+1day")

    cluster.sacctmgr("modify account physics set parent=right")
    cluster.add_accounts({"new": ["di"]}, parent="physics")
    cluster.sacctmgr("delete qos unused")
    cluster.sacctmgr("add qos fresh Priority=5")
    recalculated(cluster)
    cluster.sacctmgr("delete account idle")
    cluster.run(f"scancel {waiting}")
    # Slurm ends the jobs of a partition that has left slurm.conf.
    cluster.reconfigure(policy(NO_DECAY, enforce, main, "PartitionName=added Nodes=ALL"))
    expected = {"bob": 5 * ran(cluster, jobs["bob"])}
    lab.until(lambda: cluster.call("sacctmgr -i delete qos brief").returncode == 0)
    for tres in ("license/solver,gres/gpu", "license/solver"):
        cluster.restart(policy(NO_DECAY, enforce, main, "Licenses=solver:4",
                               f"AccountingStorageTRES={tres}"))
        recalculated(cluster)
    expected["ann"] = 10 * finish(cluster, jobs["ann"])

    steadily(cluster, lambda: usage(cluster), expected)
    records = cluster.assoc_usage()
    assert [records[account, ""].raw for account in ("left", "right", "physics")] == [
        0, sum(expected.values()), sum(expected.values())]
    assert records["physics", "ann"].tres_mins["license/solver"] == 0


@pytest.mark.sanitize
@pytest.mark.parametrize("period", ["1s", "1h"])
def test_a_user_removed_under_a_running_job_leaves_their_usage_with_the_account(cluster, period):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    cluster.set_usage({("physics", "ann"): 1e6})
    # slurmdbd refuses to remove a user while it knows of a job of theirs.
    cluster.start(policy(NO_DECAY, NO_JOB_RECORDS, period=period))
    job = running(cluster, "ann", "-c 10")
    cluster.submit("ann", "-c 64")
    recalculate_now(cluster)
    charged = cluster.job(job)["RunTime"]
    lab.until(lambda: cluster.job(job)["RunTime"] != charged, what="the job to run on")
    cluster.sacctmgr("delete user ann")
    eventually(lambda: ("physics", "ann") in cluster.assoc_usage(), False)
    expected = 1e6 + 10 * finish(cluster, job)
    recalculate_now(cluster)
    eventually(lambda: cluster.assoc_usage()["physics", ""].raw, expected)
    assert usage(cluster) == {}


def test_a_hung_file_or_directory_server_holds_up_neither_priorities_nor_a_shutdown(bare_cluster):
    cluster = bare_cluster
    table, outage = "/etc/slurm/users.csv", cluster.dir / "outage"
    cluster.write(table, "user,bonus\nann,5\nbob,6\n")
    cluster.start(policy(parameters=f"site=default(user.bonus,1),user_data={table}"), slurmd=False,
                  env={"LD_PRELOAD": str(compile_library("file_faults", cluster.dir)),
                       "OUTAGE_FILE": str(outage)})
    cluster.drain()
    jobs = [cluster.submit("ann")]
    eventually(lambda: column(cluster, "site", *jobs), [5])

    outage.touch()
    cluster.write(table, "user,bonus\nann,7\nbob,8\n")
    jobs.append(cluster.submit("bob"))
    logged(cluster, table, "does not answer")
    logged(cluster, "user names", "does not answer")
    steadily(cluster, lambda: column(cluster, "site", *jobs), [5, 1])
    outage.unlink()
    eventually(lambda: column(cluster, "site", *jobs), [7, 8])

    outage.touch()
    cluster.write(table, "user,bonus\n")
    recalculated(cluster)
    assert cluster.stop() == 0
