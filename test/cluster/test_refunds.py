# SPDX-License-Identifier: GPL-2.0-or-later
"""A refund takes back what is left of what the job paid, and nothing else."""

import calendar
import time

import pytest

import lab
from support import (HOUR, NO_DECAY, Clock, eventually, export, finish, policy, recalculated,
                     running, steadily, usage)
from usage_support import (CPU_LEDGER, change, held, log, receipts, refused, run_for, with_ledgers)

WEIGHTS = "PartitionName=main Nodes=ALL Default=YES TRESBillingWeights=CPU={}"


def test_an_id_names_one_job_of_this_cluster_and_each_run_is_refunded_once(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    clock = Clock(cluster).start(policy(NO_DECAY))
    jobs, seconds = run_for(cluster, clock, 100, ann="-c 10")
    array = cluster.submit("bob", "-c 2 --array=0-1")
    lab.until(lambda: len(cluster.squeue("-r -t R")) == 2)
    clock.advance(100)
    cluster.run(f"scancel {array}")
    lab.until(lambda: len(receipts(cluster, str(array))) == 2)
    tasks = {each["job"]: each for each in receipts(cluster, str(array))}
    first, second = tasks[f"{array}_0"], tasks[f"{array}_1"]
    everything = {"ann": 10 * seconds["ann"], "bob": 2 * (first["seconds"] + second["seconds"])}
    assert jobs["ann"] == 1 and first["job_id"] != array

    for no_job in 0, 2**32 + 1, 999:
        assert "no such job" in refused(cluster, f"refund {no_job}")
    steadily(cluster, lambda: usage(cluster), everything)

    change(cluster, f"refund {first['job']} {first['job_id']}")
    for spelling in first["job"], first["job_id"]:
        assert "already refunded" in refused(cluster, f"refund {spelling}")
    assert usage(cluster) == everything | {"bob": 2 * second["seconds"]}
    assert [each["refunded"] for each in receipts(cluster, first["job"])] == [True]

    foreign = cluster.write("foreign.txt", "".join(
        line + ("|Cluster\n" if number == 0 else "|other\n")
        for number, line in enumerate(export(cluster, 1).read_text().replace("ann", "bob")
                                      .splitlines()))
        + export(cluster, 1).read_text().splitlines()[1] + "|lab\n")
    change(cluster, f"refund 1 --trace {foreign}")
    assert usage(cluster) == {"bob": 2 * second["seconds"]}


def test_after_ids_have_wrapped_an_id_means_the_latest_job(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    clock = Clock(cluster).start(policy(NO_DECAY))
    jobs, seconds = run_for(cluster, clock, 100, ann="-c 10")
    export(cluster, 1)
    clock.advance(HOUR)
    between = clock.date()
    clock.advance(HOUR)
    cluster.stop()
    for file in cluster.state_dir.glob("job_state*"):
        file.unlink()
    (cluster.dir / "work/started.1").unlink()
    cluster.kill("slurmd-n1")
    (cluster.dir / "spool/n1/cred_state").unlink(missing_ok=True)
    clock.start()
    later, _ = run_for(cluster, clock, 100, bob="-c 5")
    assert jobs["ann"] == later["bob"] == 1

    change(cluster, "refund 1")
    assert usage(cluster) == {"ann": 10 * seconds["ann"]}
    assert "already refunded" in refused(cluster, "refund 1")
    change(cluster, f"refund 1 --before {between}")
    assert usage(cluster) == {}


@pytest.mark.parametrize("database", [True, False], ids=["slurmdbd", "no-database"])
def test_a_refund_is_at_the_prices_that_were_paid_whatever_they_are_now(make_cluster, database):
    cluster = make_cluster(database=database)
    if database:
        cluster.add_accounts({"physics": ["ann", "bob"]})
    clock = Clock(cluster).start(with_ledgers(cluster, CPU_LEDGER, NO_DECAY, WEIGHTS.format(1)))
    first, _ = run_for(cluster, clock, 1000, ann="-c 10", bob="-c 1")
    change(cluster, f"refund {first['bob']}")
    if database:
        cluster.sacctmgr("modify qos normal set UsageFactor=3")
    # The ledger is dropped for a while, and comes back with other rules.
    for ledgers in "", "[ledger cpu]\ncharge = 7 * cpus\nper = partition\nhalf_life = none\n":
        cluster.reconfigure(with_ledgers(cluster, ledgers, NO_DECAY, WEIGHTS.format(2)))
        recalculated(cluster)
    _, seconds = run_for(cluster, clock, 100, ann="-c 4")
    factor = 3 if database else 1

    change(cluster, f"refund {first['ann']}")
    assert held(cluster) == {"ann": factor * 2 * 4 * seconds["ann"]}
    [later] = [each for each in receipts(cluster, "-u ann") if not each["refunded"]]
    paid = {each["ledger"]: each["amount"] for each in later["paid"]}
    assert paid[None] == factor * 2 * 4 * seconds["ann"]
    assert held(cluster, "cpu") == {"ann": paid["cpu"]} and paid["cpu"] >= 7 * 4 * seconds["ann"]


def test_a_refund_follows_a_change_of_half_life(bare_cluster):
    cluster = bare_cluster
    clock = Clock(cluster).start(with_ledgers(cluster, CPU_LEDGER, NO_DECAY))
    jobs, seconds = run_for(cluster, clock, 1000, ann="-c 10", bob="-c 10")
    run_for(cluster, clock, 1000, ann="-c 1")
    clock.advance(100 * HOUR)
    recalculated(cluster)
    cluster.reconfigure(with_ledgers(cluster, CPU_LEDGER.replace("none", "100h"), NO_DECAY))
    recalculated(cluster)
    clock.advance(100 * HOUR)
    moved = {row["ledger"]: row["before"] - row["after"]
             for row in change(cluster, f"refund {jobs['ann']}")["changes"] if row["user"]}
    assert moved == pytest.approx({None: 10 * seconds["ann"], "cpu": 5 * seconds["ann"]}, rel=1e-4)


def test_a_refund_finds_the_usage_where_it_now_is(cluster):
    cluster.add_accounts({"physics": ["ann", "bob", "cy"]})
    clock = Clock(cluster).start(policy(NO_DECAY))
    first, seconds = run_for(cluster, clock, 1000, ann="-c 10", bob="-c 5", cy="-c 2")
    export(cluster, *first.values())
    cluster.sacctmgr("modify user bob account=physics set RawUsage=0")
    cluster.sacctmgr("delete user ann")
    lab.until(lambda: ("physics", "ann") not in cluster.assoc_usage())
    recalculated(cluster)
    cluster.sacctmgr("add user ann account=physics")
    lab.until(lambda: ("physics", "ann") in cluster.assoc_usage())
    _, later = run_for(cluster, clock, 100, ann="-c 3", bob="-c 4")
    own = {"ann": 3 * later["ann"], "bob": 4 * later["bob"], "cy": 2 * seconds["cy"]}
    assert cluster.assoc_usage()["physics", ""].raw == sum(own.values()) + 10 * seconds["ann"]

    change(cluster, f"refund {first['ann']}")
    zeroed = change(cluster, f"refund {first['bob']}")
    assert not [row for row in zeroed["changes"] if row["user"]]
    assert usage(cluster) == own
    assert cluster.assoc_usage()["physics", ""].raw == sum(own.values())


def test_a_refund_that_moves_nothing_says_so_and_adjust_names_what_it_leaves(bare_cluster):
    cluster = bare_cluster
    clock = Clock(cluster).start(with_ledgers(cluster, CPU_LEDGER, NO_DECAY))
    jobs, _ = run_for(cluster, clock, 100, ann="-c 10")
    credit = "spolicy usage adjust -u ann --hours -99 --reason test -i"
    assert "leaves alone the ledger cpu" in cluster.call(credit).stderr
    assert "leaves alone the main usage" in cluster.call(f"{credit} --ledger cpu").stderr
    assert "moves nothing" in cluster.call(f"spolicy usage refund {jobs['ann']} --dry-run").stderr


def test_a_job_from_before_the_plugin_is_refunded_once_out_of_the_opening_balance(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    clock = Clock(cluster).start(policy(NO_DECAY), plugin="multifactor")
    old, seconds = run_for(cluster, clock, 1000, ann="-c 10", bob="-c 5")
    export(cluster, *old.values())
    clock.advance(300)
    eventually(lambda: set(usage(cluster)), {"ann", "bob"})
    cluster.sacctmgr("modify user bob account=physics set RawUsage=0")
    eventually(lambda: set(usage(cluster)), {"ann"})
    # Slurm forgets them, so they are known from slurmdbd alone.
    cluster.stop()
    for file in cluster.state_dir.glob("job_state*"):
        file.unlink()
    clock.start(policy(NO_DECAY, "FirstJobId=100"), plugin="custom")
    _, later = run_for(cluster, clock, 100, ann="-c 3", bob="-c 4")

    change(cluster, f"refund {old['ann']} {old['bob']}")
    # Multifactor's own count can be a second out.
    assert usage(cluster) == {"ann": pytest.approx(3 * later["ann"], abs=10),
                              "bob": 4 * later["bob"]}
    assert "already refunded" in refused(cluster, f"refund {old['ann']}")
    assert [(each["imported"], each["refunded"], each["seconds"])
            for each in receipts(cluster, str(old["ann"]))] == [(True, True, seconds["ann"])]


def test_a_state_of_format_2_keeps_its_log_and_its_jobs_are_refunded_once(bare_cluster):
    """Release 1.1.0 wrote both fixtures. Job 1 is ann's and job 2 is bob's, which it refunded."""
    cluster, fixtures = bare_cluster, lab.SOURCE_DIR / "test/unit/io/state/fixtures"
    cluster.add_users("ann", "bob")
    trace = fixtures / "version-2-refunded.jobs"
    ann = dict(word.partition("=")[::2] for word in trace.read_text().splitlines()[0].split())
    start, end = (calendar.timegm(time.strptime(ann[key], "%Y-%m-%dT%H:%M:%S"))
                  for key in ("StartTime", "EndTime"))
    (cluster.state_dir / "priority_custom_state").write_bytes(
        (fixtures / "version-2-refunded.state").read_bytes())
    clock = Clock(cluster)
    clock.advance(end + HOUR - clock.now())
    clock.start(with_ledgers(cluster, CPU_LEDGER, NO_DECAY, "FirstJobId=100"), slurmd=False)
    cluster.env |= clock.env | {"TZ": "UTC"}
    recalculated(cluster)

    assert [each["details"] for each in log(cluster)] == ["1 job: 2", "1 hours for user bob"]
    assert held(cluster) == {"ann": 10 * (end - start), "bob": HOUR}
    assert "already refunded" in refused(cluster, f"refund 2 --trace {trace}")
    change(cluster, f"refund 1 --trace {trace}")
    assert (held(cluster), held(cluster, "cpu")) == ({"bob": HOUR}, {})
    assert "already refunded" in refused(cluster, f"refund 1 --trace {trace}")


def test_a_backup_refunds_what_the_primary_charged(make_cluster):
    cluster = make_cluster(backup=True)
    cluster.add_accounts({"physics": ["ann", "bob"]})
    cluster.start(with_ledgers(cluster, CPU_LEDGER, NO_DECAY))
    cluster.start_backup()
    jobs = {user: running(cluster, user, "-c 10") for user in ("ann", "bob")}
    recalculated(cluster)
    finish(cluster, jobs["ann"])
    recalculated(cluster)
    cluster.run("scontrol takeover")
    recalculated(cluster, "backup")
    bobs = {"bob": 10 * finish(cluster, jobs["bob"])}

    assert change(cluster, "rebuild")["changes"] == []
    change(cluster, f"refund {jobs['ann']}")
    assert usage(cluster) == held(cluster, "cpu") == bobs


def test_a_job_that_was_requeued_and_then_cancelled_while_waiting_is_refunded(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    clock = Clock(cluster).start(policy(NO_DECAY))
    job = running(cluster, "ann", "-c 10")
    clock.advance(HOUR)
    cluster.run(f"scontrol requeuehold {job}")
    cluster.wait_for(job, "PENDING")
    cluster.run(f"scancel {job}")
    lab.until(lambda: "CANCELLED" in cluster.run("sacct -nXD -S 2020-01-01 -E 2090-01-01"))
    recalculated(cluster)
    assert held(cluster)["ann"] >= 10 * HOUR
    change(cluster, f"refund {job}")
    assert held(cluster) == {}


def test_an_empty_name_is_refused_and_a_ledger_has_any_case(bare_cluster):
    cluster = bare_cluster
    clock = Clock(cluster).start(with_ledgers(cluster, CPU_LEDGER, NO_DECAY))
    run_for(cluster, clock, HOUR, ann="-c 10")
    for empty in "-u", "--ledger", "--tres":
        done = cluster.call(f"spolicy usage adjust -A root {empty} '' --hours -1 --dry-run")
        assert done.returncode == 2 and "it is empty" in done.stderr
    change(cluster, "adjust -u ann --ledger CPU --hours 5")
    undone = change(cluster, "adjust -u ann --ledger cpu --hours -5")
    assert any("will give back less" in each["message"] for each in undone["warnings"])
