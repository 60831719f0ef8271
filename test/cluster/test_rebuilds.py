# SPDX-License-Identifier: GPL-2.0-or-later
"""A rebuild prices the runs that it has a receipt or a record of, and leaves all else alone."""

import json

import pytest

import lab
from support import (DAY, HOUR, NO_DECAY, Clock, eventually, export, finish, job_time, policy,
                     ran, recalculated, running, steadily, usage)
from usage_support import (CPU_LEDGER, GPU_LEDGER, symptoms, change, held, receipts, run_for,
                           with_ledgers)

WEIGHTS = "PartitionName=main Nodes=ALL Default=YES TRESBillingWeights=CPU={}"


def test_at_unchanged_prices_nothing_moves_whatever_has_happened_or_the_trace_lacks(cluster):
    cluster.add_accounts({"science": []})
    cluster.add_accounts({"physics": ["ann", "bob"], "closed": ["cy"]}, parent="science")
    ledgers = GPU_LEDGER + "[ledger paid]\ncharge = cpus * (wckey != 'free')\nhalf_life = none\n"
    lines = ("PriorityDecayHalfLife=7-0", "PriorityUsageResetPeriod=DAILY")
    clock = Clock(cluster)
    clock.advance_to_noon()
    clock.start(with_ledgers(cluster, ledgers, *lines))
    run_for(cluster, clock, 1000, ann="-c 7")
    clock.advance(DAY)
    jobs, _ = run_for(cluster, clock, 1000, ann="-c 10 --gres=gpu:2", bob="-c 5 --wckey=free",
                      cy="-c 2")
    whole = export(cluster, *jobs.values())
    cluster.sacctmgr("modify user bob account=physics set RawUsage=0")
    cluster.sacctmgr("delete user cy")
    cluster.sacctmgr("delete account closed")
    lab.until(lambda: ("closed", "") not in cluster.assoc_usage())
    change(cluster, "adjust -A physics -u ann --hours -1")

    thin = cluster.write("thin.txt", cluster.run(
        "SLURM_TIME_FORMAT=%s sacct -XP -u ann -S 2020-01-01 -E 2090-01-01 "
        "-o JobID,User,Account,Partition,Submit,Start,End,AllocCPUS"))
    for source in "", whole, thin, "--force", "--qos":
        assert change(cluster, f"rebuild {source}")["changes"] == [], source


def test_with_no_slurmdbd_an_exclusive_and_a_suspended_job_keep_their_price(bare_cluster):
    cluster, trace = bare_cluster, bare_cluster.dir / "jobs.log"
    lines = (NO_DECAY, "JobCompType=jobcomp/filetxt", f"JobCompLoc={trace}")
    clock = Clock(cluster).start(policy(*lines, WEIGHTS.format(1)))
    _, seconds = run_for(cluster, clock, 1000, ann="--exclusive")
    paused = running(cluster, "bob", "-c 10")
    clock.advance(500)
    recalculated(cluster)
    cluster.run(f"scontrol suspend {paused}")
    recalculated(cluster)
    clock.advance(HOUR)
    cluster.run(f"scontrol resume {paused}")
    clock.advance(500)
    used = {"ann": 64 * seconds["ann"], "bob": 10 * finish(cluster, paused)}
    lab.until(lambda: trace.read_text().count("\n") == 2)
    assert held(cluster) == used
    assert change(cluster, f"rebuild {trace}")["changes"] == []

    cluster.reconfigure(policy(*lines, WEIGHTS.format(3)))
    change(cluster, "rebuild")
    assert held(cluster) == {user: 3 * each for user, each in used.items()}
    assert change(cluster, "rebuild")["changes"] == []


def test_a_command_line_shaped_like_a_row_charges_nobody(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    cluster.start(policy(NO_DECAY))
    job = running(cluster, "ann", "-c 2")
    recalculated(cluster)
    used = {"ann": 2 * finish(cluster, job)}
    export(cluster, job)
    sacct = 'SLURM_TIME_FORMAT=%s sh -c "$(spolicy simulate --sacct-command){}"'
    row = cluster.run(sacct.format("")).splitlines()[1]
    cluster.write("row", "exit\n" + row.replace("ann", "bob").replace("1", "77", 1) + "\n")
    forger = int(cluster.run(f'sbatch --parsable --wrap "$(cat {cluster.dir}/row)"', "ann"))
    used["ann"] += ran(cluster, forger)
    export(cluster, forger)

    trace = cluster.write("forged.txt", cluster.run(sacct.format("")))
    assert "bob" in trace.read_text()
    assert change(cluster, f"rebuild {trace}")["changes"] == []
    assert cluster.call(f"spolicy usage refund 77 --trace {trace} --dry-run").returncode == 1
    steadily(cluster, lambda: usage(cluster), used)
    report = json.loads(cluster.run(f"spolicy report {trace} --by user --json"))
    assert not [each for each in report["rows"] if each["name"] == "bob" and each["jobs"]]


def test_a_job_pays_the_charge_of_its_time_and_one_with_no_value_is_a_problem(bare_cluster):
    cluster = bare_cluster
    cluster.write("users.csv", "user,rate\nann,2\n")
    rule = "user_data = users.csv\n[ledger own]\ncharge = {} * cpus * user.rate\nhalf_life = none\n"
    clock = Clock(cluster).start(with_ledgers(cluster, rule.format(1), NO_DECAY, period="1h"))
    jobs = {user: running(cluster, user, "-c 10") for user in ("ann", "bob")}
    clock.advance(100)
    seconds = {user: finish(cluster, job) for user, job in jobs.items()}
    cluster.reconfigure(with_ledgers(cluster, rule.format(5), NO_DECAY))
    recalculated(cluster)
    assert held(cluster, "own") == {"ann": 20 * seconds["ann"]}

    cluster.write("users.csv", "user,rate\nann,2\nbob,3\n")
    cluster.restart(env=clock.env)
    recalculated(cluster)
    [problem] = symptoms(cluster)
    assert f"job {jobs['bob']}" in problem and "rebuild --ledger own" in problem
    change(cluster, "rebuild --ledger own")
    assert held(cluster, "own") == {"ann": 100 * seconds["ann"], "bob": 150 * seconds["bob"]}
    eventually(lambda: symptoms(cluster), [])


def test_the_jobs_of_two_days_under_multifactor_are_missed_until_a_rebuild_fetches_them(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    settings = with_ledgers(cluster, CPU_LEDGER, NO_DECAY)
    clock = Clock(cluster).start(settings)
    _, first = run_for(cluster, clock, 1000, ann="-c 10")
    clock.restart(policy(NO_DECAY, "MinJobAge=2"), plugin="multifactor")
    clock.advance(DAY)
    jobs, second = run_for(cluster, clock, 1000, bob="-c 5")
    export(cluster, jobs["bob"])
    clock.advance(DAY)
    lab.until(lambda: not cluster.squeue("-t all"), what="Slurm to forget the jobs")
    eventually(lambda: set(usage(cluster)), {"ann", "bob"})
    clock.restart(settings, plugin="custom")
    recalculated(cluster)
    used = {"ann": 10 * first["ann"], "bob": 5 * second["bob"]}
    assert "spolicy usage rebuild" in symptoms(cluster)[0]
    assert "may be missing" in cluster.run("spolicy report 2>&1")

    change(cluster, "rebuild")
    assert held(cluster, "cpu") == used
    assert usage(cluster) == pytest.approx(used, abs=10)  # multifactor's count can be a second out
    assert [each["imported"] for each in receipts(cluster)] == [False, True]
    eventually(lambda: symptoms(cluster), [])
    assert change(cluster, "rebuild")["changes"] == []


@pytest.mark.parametrize("at_the_switch", ["running", "ended", "purged"])
def test_a_job_that_shrank_under_multifactor_is_imported_at_each_size(make_cluster, at_the_switch):
    purged = at_the_switch == "purged"
    cluster = make_cluster(nodes=dict.fromkeys(["n1", "n2"], "CPUs=10 RealMemory=16384"))
    cluster.add_accounts({"physics": ["ann"]})
    settings = with_ledgers(cluster, CPU_LEDGER, NO_DECAY)
    clock = Clock(cluster).start(settings)
    clock.restart(policy(NO_DECAY, f"MinJobAge={2 if purged else 9999}"), plugin="multifactor")
    job = running(cluster, "ann", "-N 2 -n 20 -t 60")
    start = job_time(cluster, job, "StartTime")
    clock.advance(300)
    cluster.run(f"scontrol update job {job} NumNodes=1")
    resize = job_time(cluster, job, "ResizeTime")
    clock.advance(500)
    if at_the_switch == "running":
        clock.restart(policy(NO_DECAY, "MinJobAge=9999"))  # so that multifactor charges it
        clock.restart(settings, plugin="custom")
        recalculated(cluster)
        change(cluster, "rebuild")
    cluster.run(f"scancel {job}")
    end = int(lab.until(lambda: cluster.run(
        f"SLURM_TIME_FORMAT=%s sacct -nXPD -S 2020-01-01 -E 2090-01-01 -j {job} -o State,End"
    ).partition("CANCELLED")[2]).partition("|")[2])
    if purged:
        lab.until(lambda: not cluster.squeue("-t all"), what="Slurm to forget the job")
    clock.restart(settings + "\nMinJobAge=9999", plugin="custom")
    recalculated(cluster)

    change(cluster, "rebuild")
    assert held(cluster, "cpu") == {"ann": 20 * (resize - start) + 10 * (end - resize)}
    assert change(cluster, "rebuild --force")["changes"] == []
    change(cluster, f"refund {job}")
    assert held(cluster, "cpu") == {}


def test_whatif_and_report_need_no_trace(cluster):
    cluster.add_accounts({"physics": ["ann"], "biology": ["bob"]})
    lines = (NO_DECAY, "PriorityWeightFairshare=1000")
    clock = Clock(cluster).start(with_ledgers(cluster, GPU_LEDGER, *lines, WEIGHTS.format(1)))
    _, seconds = run_for(cluster, clock, HOUR, ann="-c 2 --gres=gpu:2", bob="-c 10")
    cluster.drain()
    waiting = {user: cluster.submit(user) for user in ("ann", "bob")}
    recalculated(cluster)
    cluster.env |= clock.env

    answer = json.loads(cluster.run(
        f"spolicy whatif --reprice --json --set '{WEIGHTS.format(1)},GRES/gpu=100'"))
    assert {each["job_id"]: (each["priority"], each["new_priority"])
            for each in answer["jobs"]} == {waiting["ann"]: (666, 333), waiting["bob"]: (333, 666)}

    def hours(words):
        rows = json.loads(cluster.run(f"spolicy report --json {words}"))["rows"]
        return {row["name"]: row["hours"] for row in rows if row["hours"] and row["name"] != "root"}

    assert hours("") == pytest.approx({"physics": 2 * seconds["ann"] / HOUR,
                                       "biology": 10 * seconds["bob"] / HOUR}, abs=0.01)
    assert hours("--ledger gpu") == pytest.approx({"physics": 2 * seconds["ann"] / HOUR}, abs=0.01)
    assert list(hours("-A biology")) == ["biology"]
