# SPDX-License-Identifier: GPL-2.0-or-later
"""What spolicy makes of lets and ledgers, on the controller and through publish_dir.

test_endings.py and test_soak.py hold the ledgers to sacct.
"""

import pytest

import lab
from spolicy_site import spolicy
from support import (DAY, HOUR, Clock, all_running, column, compile_library, eventually, export,
                     finish, jobs_saved, ledger_usage, policy, recalculated, running, steadily)

POLICY = """\
account_data = awards.csv
let hours = account_raw_usage(gpu) / 1h
let gold = default(account.tier == 'gold', 0)
site = site_factor + 100 * hours + 7 * gold
fairshare = classic(local)

[ledger gpu]
charge = gpus
half_life = none
shares = account.gpu_shares

[ledger local]
per = partition
half_life = 1d
"""
PARTITIONS = "PartitionName=a Nodes=ALL Default=YES\nPartitionName=b Nodes=ALL"
PUBLISHED = "file=site.policy,publish_dir=published"


def settings(parameters=PUBLISHED, *lines):
    return policy(PARTITIONS, "PriorityWeightFairshare=10000", *lines, parameters=parameters)


def used_site(cluster):
    """ann has had 3 GPUs for an hour in partition a, and bob 1 in b. Each has a job waiting in a.
    Only root can read the policy and its table."""
    cluster.add_accounts({"physics": ["ann"], "biology": ["bob"]})
    cluster.write("site.policy", POLICY).chmod(0o600)
    cluster.write("awards.csv", "account,gpu_shares,tier,salary\n"
                                "physics,8,gold,secret\nbiology,1,,secret\n").chmod(0o600)
    (cluster.dir / "published").mkdir()
    clock = Clock(cluster).start(settings())
    jobs = all_running(cluster, {"ann": "--gres=gpu:3", "bob": "--gres=gpu:1 -p b"})
    clock.advance(HOUR)
    used = {"ann": 3 * finish(cluster, jobs["ann"]), "bob": finish(cluster, jobs["bob"])}
    cluster.drain()
    waiting = [cluster.submit(user) for user in ("ann", "bob")]
    steadily(cluster, lambda: ledger_usage(cluster, "gpu"), used)
    return used, waiting


def published(cluster):
    return b"".join((cluster.dir / f"published/priority_custom_{name}").read_bytes()
                    for name in ("published", "tables"))


def inputs(cluster, job, name, user=None):
    return spolicy(cluster, f"explain {job}", user)["jobs"][0]["formulas"][name]


def test_each_command_knows_lets_and_ledgers(cluster):
    used, (ann, bob) = used_site(cluster)
    assert column(cluster, "site", ann, bob) == [used["ann"] // 36 + 7, used["bob"] // 36]
    assert inputs(cluster, ann, "site")["inputs"] == pytest.approx({
        "hours": used["ann"] / HOUR, "gold": 1, "account_raw_usage(gpu)": used["ann"],
        "account.tier=='gold'": 1, "site_factor": 0})
    verified = spolicy(cluster, "verify")
    assert (verified["compared"], verified["differing"], verified["partial"]) == (2, 0, False)
    assert spolicy(cluster, "check")["errors"] == []
    assert "100 * hours" in spolicy(cluster, "status")["policy_in_force"]

    # root has the tenth share.
    rows = {row["account"]: row for row in spolicy(cluster, "shares --ledger gpu")["shares"]
            if not row["user"]}
    assert (rows["physics"]["norm_shares"], rows["biology"]["norm_shares"]) == (0.8, 0.1)
    assert {(row["user"], row["ledger_partition"]): row["norm_usage"]
            for row in spolicy(cluster, "shares --ledger local -A physics")["shares"]
            if row["user"]} == {("ann", "a"): 1, ("ann", "b"): 0}
    assert "did you mean 'gpu'" in cluster.call("spolicy shares --ledger gpus").stderr

    # In a, ann has a third of the shares and all the usage; bob none.
    assert column(cluster, "fairshare", ann, bob) == [1250, 10000]
    tried = spolicy(cluster, "whatif --set policy.let.gold=1 --set policy.fairshare=0")
    assert [change["setting"] for change in tried["changes"]] == ["policy.fairshare",
                                                                  "policy.let.gold"]
    assert {job["job_id"]: job["new_priority"] for job in tried["jobs"]} == {
        ann: used["ann"] // 36 + 7, bob: used["bob"] // 36 + 7}
    later = spolicy(cluster, "whatif --after 1d --set 'policy.site=raw_usage(local)' "
                             "--set policy.fairshare=0")
    now = ledger_usage(cluster, "local")
    assert [job["new_priority"] for job in sorted(later["jobs"], key=lambda it: it["job_id"])] == [
        pytest.approx(now["ann"] / 2, abs=2), 1]
    assert "simulate" in cluster.call("spolicy whatif --set policy.ledger.gpu.charge=cpus").stderr

    # If bob keeps his pace in b, ann stays ahead of him there; in a, decay alone changes nothing.
    courses = spolicy(cluster, "forecast ann --ledger local --for 2d")["associations"]
    assert {each["ledger_partition"]: each["points"][-1]["fairshare"] for each in courses} == (
        pytest.approx({"a": 1 / 3, "b": 1}))

    cluster.run("spolicy collect saved --days 2")
    (cluster.dir / "site.policy").unlink()
    assert (cluster.dir / "work/saved/files/site.policy").read_text() == POLICY
    assert spolicy(cluster, "check --offline --conf saved/slurm.conf")["errors"] == []


def test_a_user_sees_what_is_published_and_is_told_what_is_not(cluster):
    used, (ann, _) = used_site(cluster)
    assert ledger_usage(cluster, "gpu", "ann") == used
    assert inputs(cluster, ann, "site", "ann") == inputs(cluster, ann, "site")
    assert not spolicy(cluster, f"explain {ann}", "ann")["partial"]
    assert b"gold" in published(cluster) and b"secret" not in published(cluster)
    points = column(cluster, "site", ann)[0]

    def seen_by_ann():
        recalculated(cluster)
        answer = spolicy(cluster, f"explain {ann}", "ann")
        assert answer["partial"] and answer["jobs"][0]["columns"]["site"] == points
        assert cluster.call("spolicy shares --ledger gpu", "ann").returncode == 1
        return answer

    cluster.reconfigure(settings(PUBLISHED, "PrivateData=usage"))
    assert "hours" in seen_by_ann()["jobs"][0]["formulas"]["site"]["hidden"]
    assert b"physics" not in published(cluster)

    cluster.reconfigure(settings("file=site.policy"))
    assert "the policy file" in seen_by_ann()["unseen"][0]
    (cluster.dir / "site.policy").chmod(0o644)
    answer = seen_by_ann()
    assert "hours" in answer["jobs"][0]["formulas"]["site"]["hidden"]
    assert any("not confirmed to be in force" in note for note in answer["notes"])


@pytest.mark.sanitize
def test_a_ledger_is_charged_published_refunded_and_rebuilt_on_the_real_clock(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    cluster.write("site.policy", "fairshare = fair_tree(gpu)\n"
                                 "[ledger gpu]\ncharge = gpus\nhalf_life = none\nper = partition\n")
    (cluster.dir / "published").mkdir()
    cluster.start(settings())
    jobs = all_running(cluster, {"ann": "--gres=gpu:3", "bob": "--gres=gpu:1 -p b"})
    lab.until(lambda: len(ledger_usage(cluster, "gpu")) == 2)
    cluster.reconfigure()
    used = {"ann": 3 * finish(cluster, jobs["ann"]), "bob": finish(cluster, jobs["bob"])}
    steadily(cluster, lambda: ledger_usage(cluster, "gpu", "ann"), used)
    trace = export(cluster, *jobs.values())
    for change in f"refund {jobs['ann']}", f"rebuild {trace}":
        cluster.run(f"spolicy usage {change} --reason test -i")
        steadily(cluster, lambda: ledger_usage(cluster, "gpu", "ann"), {"bob": used["bob"]})


def test_a_publish_dir_that_cannot_be_written_is_a_warning_until_it_is_made(bare_cluster):
    cluster = bare_cluster
    cluster.start(policy(parameters="publish_dir=published"), slurmd=False)
    gauge = 'kind="cannot_save"} 1'

    def warnings():
        status = spolicy(cluster, "status")
        assert status["problems"] == []
        return [warning["kind"] for warning in status["warnings"]]

    recalculated(cluster)
    eventually(warnings, ["cannot_save"])
    metrics = cluster.run("spolicy status --prometheus").splitlines()
    assert [line.partition("{")[0] for line in metrics if gauge in line] == ["spolicy_warning"]
    assert "published: No such file" in cluster.call("spolicy check 2>&1").stdout
    (cluster.dir / "published").mkdir()
    eventually(warnings, [])
    assert "publish_dir" not in cluster.call("spolicy check 2>&1").stdout


def test_with_no_database_ledgers_outlast_a_crash_and_users_see_their_shares(bare_cluster):
    cluster = bare_cluster
    file = cluster.write("site.policy", "publish_dir = published\n"
                                        "[ledger day]\nhalf_life = none\nreset = daily\n")
    (cluster.dir / "published").mkdir()
    outage = cluster.dir / "outage"
    clock = Clock(cluster)
    clock.env["LD_PRELOAD"] += f":{compile_library('file_faults', cluster.dir)}"
    clock.env["OUTAGE_FILE"] = str(outage)
    clock.advance_to_noon()
    clock.start(policy(parameters="file=site.policy"))
    job = running(cluster, "ann", "-c 4")
    clock.advance(HOUR)
    jobs_saved(cluster)
    recalculated(cluster)
    cluster.kill()
    clock.advance(100)
    clock.start()
    used = {"ann": 4 * finish(cluster, job)}
    steadily(cluster, lambda: ledger_usage(cluster, "day", "bob"), used)
    own = spolicy(cluster, "shares --me", "ann")
    assert not own["partial"] and own["shares"][0]["norm_usage"] == 1

    # A slip loses nothing.
    text = file.read_text()
    for written in ("", text):
        file.write_text(written)
        cluster.reconfigure()
        recalculated(cluster)
    assert ledger_usage(cluster, "day") == used

    # While the folder hangs, the ledger is reset on time and the copy waits.
    outage.touch()
    recalculated(cluster)
    clock.advance(DAY)
    recalculated(cluster)
    eventually(lambda: ledger_usage(cluster, "day"), {})
    assert "out of date" in cluster.call("spolicy shares --ledger day", "bob").stderr
    outage.unlink()
    lab.until(lambda: cluster.call("spolicy shares --ledger day", "bob").returncode == 0)
    eventually(lambda: ledger_usage(cluster, "day", "bob"), {})


def test_reservations_wckeys_arrays_and_running_jobs_read_alike_in_sprio_and_spolicy(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    cluster.write("qos.csv", "qos,bonus\nnormal,100000\n")
    cluster.start(policy("TrackWCKey=yes", parameters=(
        "qos_data=qos.csv,site=qos.bonus+(reservation=='course')+2*(wckey=='grant')+4*in_array"
        "+10*user_running_jobs+100*account_running_jobs+1000*account_rank()")))
    all_running(cluster, {"ann": "-t 60", "bob": "-t 60"})
    running(cluster, "ann", "-t 60")
    cluster.run("scontrol create reservation=course start=now duration=60 users=ann nodes=n1 "
                "flags=ignore_jobs")
    cluster.drain()
    jobs = [cluster.submit("ann", "--reservation=course"), cluster.submit("bob", "--wckey=grant"),
            cluster.submit("bob", "--array=1-3")]
    steadily(cluster, lambda: column(cluster, "site", *jobs), [101321, 102312, 103314])
    tried = spolicy(cluster, "whatif")["jobs"]
    assert {job["job_id"]: job["new_priority"] for job in tried} == dict(
        zip(jobs, [101321, 102312, 103314]))


def test_a_spent_quota_stays_spent_until_its_period_ends(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    cluster.write("site.policy", "site = raw_usage(month) < 5h\n[ledger month]\nreset = monthly\n")
    clock = Clock(cluster)
    clock.advance_to(2037, 3, 2)
    clock.start(policy("PriorityDecayHalfLife=7-0", parameters="file=site.policy"))
    job = running(cluster, "ann", "-c 6")
    clock.advance(HOUR)
    used = {"ann": 6 * finish(cluster, job)}
    cluster.drain()
    waiting = cluster.submit("ann")
    clock.advance(28 * DAY)
    recalculated(cluster)
    steadily(cluster, lambda: ledger_usage(cluster, "month"), used)
    assert column(cluster, "site", waiting) == [0]
    clock.advance(2 * DAY)
    eventually(lambda: column(cluster, "site", waiting), [1])


def test_under_multifactor_a_ledger_is_unknown_and_not_zero(cluster):
    used, (ann, _) = used_site(cluster)
    cluster.write("site.policy", POLICY).chmod(0o644)
    (cluster.dir / "awards.csv").chmod(0o644)
    cluster.restart(plugin="multifactor")
    ours = f"--policy {cluster.dir}/site.policy"
    for user in ("root", "ann"):
        for command in ("shares", "shares -P", "shares --json", "shares --prometheus", "forecast"):
            done = cluster.call(f"spolicy {command} --ledger gpu {ours}", user)
            assert (done.returncode, done.stdout.count("physics")) == (1, 0), done.stdout
            assert "priority/custom is not running" in done.stdout + done.stderr
        [job] = spolicy(cluster, f"explain {ann} {ours}", user)["jobs"]
        assert job["priority"] is None and job["formulas"]["site"]["inputs"]["hours"] is None
    cluster.restart(plugin="custom")
    eventually(lambda: ledger_usage(cluster, "gpu"), used)


def test_before_the_first_switch_a_ledger_would_start_empty(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    path = cluster.write("site.policy", "site = 7 + raw_usage(new)\n[ledger new]\n")
    cluster.start(policy(), plugin="multifactor", slurmd=False)
    job = cluster.submit("ann")
    assert spolicy(cluster, f"explain {job} --policy {path}")["jobs"][0]["priority"] == 7
    assert "counted nothing yet" in cluster.call(
        f"spolicy shares --ledger new --policy {path}").stderr
