# SPDX-License-Identifier: GPL-2.0-or-later
"""What spolicy says of grants. Expected values are worked out by hand."""

import json
import subprocess

import pytest

import lab
from grant_support import (CPU_GRANTS, MEMBERS, NO_ROOM, balances, come_to, hours, problems,
                           with_grants)
from support import (DAY, HOUR, Clock, accounted, all_running, assert_verified, column, eventually,
                     finish, recalculate_now, running, with_base)
from usage_support import CPU_LEDGER, change, refused

TABLE = """account,user,hours,start,end,name
physics,,1000,2031-01-01,2031-12-31,year
physics,,100,2031-03-01,2031-03-31,boost
physics,,500,2030-01-01,2030-12-31,last year
physics,bob,50,,,
biology,,40,2031-01-01,2031-12-31,
"""


def near(amount):
    return pytest.approx(amount, abs=0.2)


def after_a_days_work(cluster, *lines, **options):
    """ann has used 120 hours and bob 30, on 4 March."""
    cluster.add_accounts(MEMBERS)
    clock = Clock(cluster)
    clock.advance_to(2031, 3, 4, 8)
    clock.start(with_grants(cluster, TABLE, *lines, **options))
    jobs = all_running(cluster, {"ann": "-c12 -t11:00:00", "bob": "-c3 -t11:00:00"})
    clock.advance(10 * HOUR)
    for job in jobs.values():
        finish(cluster, job)
    eventually(lambda: hours(cluster, "physics", "reserved"), 0)
    return clock, jobs


def publishing(cluster):
    (cluster.dir / "shared").mkdir()
    return f",publish_dir={cluster.dir}/shared"


def members(balance):
    return {each["user"]: each["used"] for each in balance["members"]}


def test_balance_and_the_statement_agree_through_a_refund(cluster):
    clock, jobs = after_a_days_work(cluster)
    running(cluster, "ann", "-c2 -t10:00:00")
    eventually(lambda: hours(cluster, "physics", "reserved"), near(20))
    found = balances(cluster, "--all")
    assert {name: (each["granted"], each["left"]) for name, each in found.items()} == {
        "physics": (1100, near(950)), "physics/bob": (50, near(20)), "biology": (40, 40)}
    assert [(each["name"], each["used"], each["in_force"]) for each in found["physics"]["grants"]
            ] == [("last year", 0, False), ("boost", 100, True), ("year", near(50), True)]
    assert members(found["physics"]) == {"ann": near(120), "bob": near(30)}
    # 950 hours at 5 a day are 190 days, or a few seconds less.
    assert found["physics"]["runs_out"] in ("2031-09-09", "2031-09-10")
    assert found["biology"]["runs_out"] is None
    assert set(balances(cluster, "-u ann")) == {"physics"}
    assert set(balances(cluster, "-A physics")) == {"physics", "physics/bob"}
    assert "did you mean 'physics'" in cluster.call("spolicy balance -A phisics").stderr
    assert "add or edit a row" in refused(cluster, "adjust -A physics --ledger cpu --hours -5")

    change(cluster, f"refund {jobs['bob']}")
    assert balances(cluster)["physics"]["used"] == near(120)
    cluster.run("scancel -u ann")
    clock.advance(DAY)
    report = json.loads(cluster.run("spolicy report --ledger cpu -A physics --json"))
    [row] = [each for each in report["rows"] if each["name"] == "physics"]
    assert (row["hours"], row["refunded"], row["granted"]) == (
        pytest.approx(balances(cluster)["physics"]["used"]), near(30), 1100)
    assert [(each["name"], each["used"]) for each in report["grants"]] == [
        ("boost", 100), ("year", near(20)), (None, 0)]
    cluster.run("spolicy report --ledger cpu -A physics --html statement.html")
    assert '"name":"boost"' in cluster.run("cat statement.html")
    metrics = cluster.run("spolicy balance --prometheus")
    assert ('spolicy_grant_hours{cluster="lab",ledger="cpu",account="physics",user="",qos=""} 1100'
            in metrics.splitlines())


@pytest.mark.sanitize
def test_under_private_data_each_sees_only_their_own(cluster):
    shared = cluster.dir / "shared"
    shared.mkdir()
    cluster.add_accounts({**MEMBERS, "staff": ["dora", "opal"]})
    cluster.sacctmgr("add coordinator account=physics names=dora")
    cluster.sacctmgr("modify user opal set AdminLevel=Operator")
    table = "account,user,hours\nphysics,,100\nphysics,bob,50\nbiology,,40\n"
    settings = with_grants(cluster, table, parameters=f",publish_dir={shared}")
    cluster.start(settings)
    for job in [cluster.submit(user, "-t1", "sleep 1") for user in ("ann", "bob")]:
        cluster.wait_for(job, "COMPLETED")

    def seen_by(user, words=""):
        if cluster.call("spolicy balance", user).returncode != 0:
            return None
        return {name: sorted(members(each))
                for name, each in balances(cluster, words, user).items()}

    everything = {"physics": ["ann", "bob"], "physics/bob": ["bob"], "biology": []}
    eventually(lambda: seen_by("ann"), {"physics": ["ann", "bob"]})
    assert seen_by("opal") == seen_by("cy", "-A root") == everything

    cluster.reconfigure(settings + "\nPrivateData=usage,users,accounts,jobs")
    eventually(lambda: seen_by("opal", "-A root") == everything and seen_by("ann"),
               {"physics": ["ann"]})
    assert seen_by("bob") == {"physics": ["bob"], "physics/bob": ["bob"]}
    assert seen_by("dora") == {"physics": ["ann", "bob"], "physics/bob": ["bob"]}
    assert seen_by("cy", "-A physics") == seen_by("stranger") == {}
    files = " ".join(str(each) for each in shared.rglob("*") if each.is_file())
    readable = cluster.call(f"cat {files}", "cy").stdout
    assert "biology" in readable and "physics" not in readable and "bob" not in readable


def test_a_former_coordinator_is_sent_no_newer_figures(cluster):
    cluster.add_accounts(MEMBERS)
    cluster.sacctmgr("add coordinator account=physics names=cy")
    cluster.start(with_grants(cluster, "account,hours\nphysics,100\nbiology,100",
                              "PrivateData=usage", parameters=publishing(cluster)))

    def seen():
        known = cluster.call("spolicy balance", "cy").returncode == 0
        return known and {name: each["reserved"] > 0
                          for name, each in balances(cluster, "", "cy").items()}

    eventually(seen, {"physics": False, "biology": False})
    cluster.sacctmgr("delete coordinator account=physics names=cy")
    lab.until(lambda: "cy" not in cluster.run("scontrol show assoc flags=users users=cy")
              .partition("Coord")[2], what="the controller to hear of it")
    running(cluster, "cy", "-t10")
    eventually(seen, {"biology": True})


def test_sshare_keeps_the_shares_that_the_priorities_were_made_from(cluster):
    """A start or an end renews the balances, but no priority."""
    cluster.add_accounts(MEMBERS)
    cluster.set_usage({("physics", "ann"): 1})
    cluster.start(with_grants(cluster, "account,hours\nbiology,100\nphysics,0",
                              "PriorityWeightFairshare=10000"))
    recalculate_now(cluster)
    before = cluster.sshare()["physics", "ann"].fairshare
    job = cluster.submit("cy", "-c64 -t10", "sleep 2")
    cluster.submit("ann", "-t10")
    cluster.wait_for(job, "COMPLETED")
    eventually(lambda: hours(cluster, "biology", "reserved"), 0)
    assert cluster.sshare()["biology", "cy"].raw_usage >= 64
    assert cluster.sshare()["physics", "ann"].fairshare == before
    assert_verified(cluster)


def test_a_folder_that_cannot_keep_them_private_gets_no_balances(cluster):
    shared = cluster.dir / "shared"
    shared.mkdir()
    subprocess.run(["mount", "-n", "-t", "ramfs", "-o", "mode=755", "lab", shared], check=True)
    try:
        cluster.add_accounts(MEMBERS)
        cluster.start(with_grants(cluster, TABLE, "PrivateData=usage",
                                  parameters=f",publish_dir={shared}"), slurmd=False)
        eventually(lambda: "no balance is published" in cluster.call("spolicy status").stdout, True)
        assert not list(shared.glob("*balances*"))
        told = cluster.call("spolicy balance", "ann")
        assert told.returncode == 1 and "PrivateData keeps them out" in told.stderr
    finally:
        subprocess.run(["umount", "-nl", shared], check=True)


def test_slurms_own_budgets_need_no_grants(cluster):
    cluster.add_accounts(MEMBERS)
    cluster.sacctmgr("modify account physics set GrpTRESMins=cpu=6000")
    cluster.sacctmgr("modify qos normal set GrpTRESMins=billing=600")
    cluster.set_usage({("physics", "ann"): 30 * HOUR}, {("physics", "ann"): {"cpu": 30 * HOUR}})
    cluster.start(slurmd=False, plugin="multifactor")
    found = balances(cluster, "", "bob")
    assert {name: (each["tres"], each["left"]) for name, each in found.items()} == {
        "physics": ("cpu", near(70)), "normal": ("billing", 10)}
    assert set(balances(cluster, "", "cy")) == {"normal"}


def test_a_site_switches_in_the_middle_of_its_year(cluster):
    """ann's job is known only to slurmdbd, and bob's has a receipt."""
    cluster.add_accounts(MEMBERS)
    clock = Clock(cluster)
    clock.advance_to(2031, 2, 27)
    clock.start(with_base("MinJobAge=2"), plugin="multifactor")
    for user, options in ("ann", "-c12"), ("bob", "-c3"):
        job = running(cluster, user, options)
        clock.advance(10 * HOUR)
        finish(cluster, job)
        accounted(cluster)
        clock.advance(3 * DAY)
        lab.until(lambda: not cluster.squeue("-t all"), what="Slurm to forget the job")
        if user == "ann":
            clock.restart(plugin="custom")
    clock.restart(with_grants(cluster, TABLE))
    eventually(lambda: hours(cluster, "physics", "used"), 0)
    assert "has counted only since" in cluster.run("spolicy balance")
    assert "no price for all or a part of 1 run" in cluster.run("spolicy report --ledger cpu 2>&1")
    for _ in range(2):
        change(cluster, "rebuild")
        grants = balances(cluster)["physics"]["grants"]
        assert {each["name"]: each["used"] for each in grants} == {
            "boost": near(30), "year": near(120)}
    assert "has counted only since" not in cluster.run("spolicy balance")
    assert "no price" not in cluster.run("spolicy report --ledger cpu 2>&1")

    clock.restart(with_grants(cluster, TABLE), plugin="multifactor")
    assert json.loads(cluster.run("spolicy balance -A physics --json"))["partial"]


def test_previews_name_an_edit_that_is_not_in_force(cluster):
    after_a_days_work(cluster)
    commands = "whatif --reprice", "usage rebuild --dry-run"
    assert not any("not in force" in cluster.run(f"spolicy {each} 2>&1") for each in commands)
    cluster.write("priority.policy", CPU_GRANTS.replace("0, cpus", "0, 2 * cpus"))
    for each in commands:
        assert "not in force: policy.ledger.cpu.charge" in cluster.run(f"spolicy {each} 2>&1")
    cluster.write("priority.policy", CPU_GRANTS.replace("ledger cpu", "ledger core"))
    assert "the ledger core is new to grants" in cluster.run("spolicy check")


def test_answers_name_what_really_binds(cluster):
    cluster.load("Parent - 'root'\nAccount - 'science'\nParent - 'science'\nAccount - 'physics'\n"
                 "Parent - 'physics'\nUser - 'ann':DefaultAccount='physics'\n")
    cluster.start(with_grants(cluster, "account,hours\nscience,10\nphysics,100",
                              parameters=publishing(cluster)))
    eventually(lambda: hours(cluster, "physics", "left"), 100)
    assert "room with science, which has only 10 cpu" in cluster.run("spolicy balance -A physics")
    assert "room with" not in cluster.run("spolicy balance -A science")
    array = "spolicy quote -a1-6 -c5 -t60"
    eventually(lambda: "some tasks may have to wait" in cluster.run(array, "ann"), True)
    assert "grant" not in cluster.run("spolicy quote -c100 -t60", "ann")


def test_check_whatif_verify_and_simulate_know_grants(cluster):
    rules = "qos = default(grant_left(cpu) / granted(cpu), 1)\nsite = cost(cpu) / 1h\n" + CPU_GRANTS
    clock, _ = after_a_days_work(cluster, "PriorityWeightQOS=1100", rules=rules)
    cluster.drain()
    jobs = [cluster.submit(user, options) for user, options in (
        ("ann", "-c10 -t10:00:00"), ("bob", "-c21 -t60"), ("cy", "--exclusive -t30"))]
    come_to(cluster, {jobs[1]: NO_ROOM})
    recalculate_now(cluster)
    assert column(cluster, "qos", *jobs) == pytest.approx([950, 440, 1100], abs=3)
    assert column(cluster, "site", *jobs) == [100, 21, 32]
    assert_verified(cluster)

    cluster.add_accounts({"geology": ["di"]})
    cluster.write("next.csv",
                  "account,user,hours\nphysics,,249\nbiology,,99\nbiolgy,,1\nbiology,ann,1")
    trial = f"--set policy.ledger.cpu.grants={cluster.dir}/next.csv"
    stops = json.loads(cluster.run(f"spolicy whatif --json {trial}"))["stops"]
    assert [(each["job_id"], each["reason"], each["new_reason"]) for each in stops] == [
        (jobs[0], None, NO_ROOM), (jobs[1], NO_ROOM, None)]
    checked = cluster.run(f"spolicy check {trial}")
    for words in ("line 4 matches nobody: there is no account 'biolgy'; did you mean 'biology'?",
                  "line 5 matches nobody: 'ann' is not in 'biology'",
                  "no grant covers 1 account, so this ledger does not limit it: geology"):
        assert words in checked
    assert problems(cluster) == []

    cluster.run("scancel -t PD")
    accounted(cluster)
    now = " ".join(f"{name}={value}" for name, value in clock.env.items())
    cluster.run(f"env {now} spolicy collect site --days 2")
    assert "boost" not in cluster.run("cat $(find site -name grants.csv)")
    replay = json.loads(cluster.run("spolicy simulate site --json --runs 1 --warm-up 0"))
    assert any(each.startswith("stopping jobs") for each in replay["not_modelled"])


def test_a_closed_project_keeps_its_use_in_its_balance_and_its_departments_statement(cluster):
    cluster.add_accounts({"science": []})
    cluster.add_accounts(MEMBERS, parent="science")
    table = "account,user,hours\nscience,,1000\nbiology,,100\nbiology,cy,90\n"
    clock = Clock(cluster).start(with_grants(cluster, table))
    jobs = all_running(cluster, {"cy": "-c 10 -t 90", "ann": "-c 2 -t 90"})
    clock.advance(HOUR)
    cy, ann = 10 * finish(cluster, jobs["cy"]) / HOUR, 2 * finish(cluster, jobs["ann"]) / HOUR
    cluster.sacctmgr("delete account biology")
    lab.until(lambda: ("biology", "") not in cluster.assoc_usage())
    recalculate_now(cluster)
    eventually(lambda: {name: each["used"] for name, each in balances(cluster).items()},
               pytest.approx({"science": cy + ann, "biology": cy, "biology/cy": cy}))
    cluster.env |= clock.env
    statement = json.loads(cluster.run("spolicy report --ledger cpu -A science --json"))
    assert statement["total"]["hours"] == pytest.approx(cy + ann)


def test_a_rebuild_shows_what_it_draws_from_grants_that_a_ledger_has_gained(bare_cluster):
    cluster = bare_cluster
    table = "user,hours\nann,100\nbob,5\n"
    clock = Clock(cluster).start(with_grants(cluster, table, rules=CPU_LEDGER))
    job = running(cluster, "ann", "-c 10 -t 90")
    clock.advance(HOUR)
    seconds = finish(cluster, job)
    recalculate_now(cluster)
    clock.restart(with_grants(cluster, table, parameters=publishing(cluster)))
    moved = {each["user"]: each["after"] - each["before"]
             for each in change(cluster, "rebuild --ledger cpu")["changes"]}
    assert moved["ann"] == pytest.approx(10 * seconds)

    # The plugin has never seen a job of bob's.
    recalculate_now(cluster)
    eventually(lambda: (json.loads(cluster.run("spolicy quote -c4 -t600 --json", "bob"))
                        ["blocked_by"] or {}).get("kind"), "grant")
