# SPDX-License-Identifier: GPL-2.0-or-later
"""spolicy status, for each kind of problem, and what goes with it for Prometheus."""

import json
import re
import shutil
import subprocess
import time
from pathlib import Path

import lab
import pytest
from lab.isolation import mount
from spolicy_site import spolicy
from support import compile_library, eventually, policy

WEIGHT = "PriorityWeightAge=1000"


def status(cluster, user=None):
    done = cluster.call("spolicy status --json", user)
    answer = json.loads(done.stdout)
    assert done.returncode == (1 if answer["problems"] else 0)
    return answer


def with_problems(cluster, *kinds, user=None):
    """The answer, once its problems are just these."""
    seen = {}

    def read():
        seen.update(status(cluster, user))
        return [each["kind"] for each in seen["problems"]]

    eventually(read, list(kinds))
    return seen


def promtool(*arguments, stdin=""):
    program = shutil.which("promtool", path=lab.installation().services_prefix / "bin")
    program = program or shutil.which("promtool") or pytest.skip("there is no promtool")
    done = subprocess.run([program, *arguments], input=stdin, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_follows_a_policy_from_edit_to_reconfigure_to_refusal(bare_cluster):
    cluster = bare_cluster
    cluster.start(policy(WEIGHT, parameters="age=0.5"), slurmd=False)
    answer = with_problems(cluster)
    assert (answer["healthy"], answer["loaded"], answer["partial"]) == (True, True, False)
    assert answer["policy_in_force"] == "calc_period=1s,age=0.5"
    assert cluster.run("spolicy --version").split()[1] == answer["plugin_version"]
    assert time.time() - 30 < answer["last_recalculation"] <= answer["last_save"] <= time.time()
    assert 0 <= answer["longest_lock_hold"] < 30
    assert cluster.run("spolicy status").startswith("Healthy")

    elsewhere = status(cluster, "ann")
    assert elsewhere["partial"] and not elsewhere["problems"]
    assert {elsewhere[key] for key in ("healthy", "loaded", "last_recalculation")} == {None}
    metrics = cluster.run("spolicy status --prometheus", "ann")
    assert re.findall(r'kind="(\w+)"', metrics) == ["down"]

    cluster.configure(policy(WEIGHT, "PartitionName=main Nodes=ALL Default=YES PriorityJobFactor=3",
                             parameters="age=0.25"))
    for user in ("root", "ann"):
        message = with_problems(cluster, "not_applied", user=user)["problems"][0]["message"]
        assert "age=0.5 in force" in message and "PriorityJobFactor (1 in force, 3" in message
    cluster.reconfigure()
    assert with_problems(cluster)["policy_in_force"] == "calc_period=1s,age=0.25"

    cluster.reconfigure(policy(WEIGHT, parameters="age=wiat"))
    answer = with_problems(cluster, "policy_rejected")
    assert answer["healthy"] is False and "wiat" in answer["problems"][0]["message"]
    assert answer["policy_in_force"] == "calc_period=1s,age=0.25"
    with_problems(cluster, "policy_rejected", user="ann")
    job = cluster.submit("ann")
    for command in (f"explain {job}", "whatif", "shares", "forecast ann"):
        for user in ("root", "ann"):
            assert "not in force" in cluster.run(f"spolicy {command}", user).splitlines()[0]
    assert spolicy(cluster, f"explain {job}")["jobs"][0]["formulas"]["age"]["formula"] == "0.25"


def test_never_takes_an_earlier_run_for_this_one(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    settings = policy(WEIGHT, "MessageTimeout=2", parameters="age=0.5")
    cluster.start(settings, slurmd=False)
    with_problems(cluster)
    cluster.kill()
    answer = with_problems(cluster, "down")
    assert (answer["healthy"], answer["loaded"], answer["policy_in_force"]) == (False, None, None)

    cluster.start(policy(WEIGHT, parameters="age=0.5"), plugin="multifactor", slurmd=False)
    answer = with_problems(cluster)
    assert (answer["healthy"], answer["loaded"]) == (True, False)
    cluster.configure(plugin="custom")
    answer = with_problems(cluster, "not_loaded")
    assert {answer[key] for key in ("plugin_version", "policy_in_force", "last_save")} == {None}

    cluster.reconfigure()
    if cluster.version >= (23, 11):
        assert with_problems(cluster)["loaded"]
        return
    assert "priority/custom" in cluster.run("scontrol show config")
    assert with_problems(cluster, "not_loaded")["loaded"] is False
    assert "not in force" in cluster.run("spolicy shares").splitlines()[0]
    cluster.restart(slurmd=False)
    cluster.reconfigure(plugin="multifactor")
    assert with_problems(cluster, "not_applied")["loaded"]


def test_tables_missing_values_and_a_folder_that_takes_no_writes(bare_cluster):
    cluster = bare_cluster
    table = cluster.write("users.csv", "user,boost\nann,1\n")
    mount("-t", "tmpfs", "-o", "size=4m", "lab", cluster.state_dir)
    try:
        cluster.start(policy(WEIGHT, parameters="user_data=users.csv,age=user.boost"), slurmd=False)
        cluster.submit("ann")
        cluster.submit("bob")
        eventually(lambda: [each["kind"] for each in status(cluster)["warnings"]], ["no_value"])
        assert with_problems(cluster)["healthy"]

        cluster.write("users.csv", 'user,boost\nann,"a\x1b[2j"\n')
        assert "users.csv" in with_problems(cluster, "table")["problems"][0]["message"]
        assert "\x1b" not in cluster.call("spolicy status").stdout
        assert "not in force" in lab.until(
            lambda: spolicy(cluster, "whatif")["alerts"], what="an alert")[0]
        table.unlink()
        with_problems(cluster, "table")
        cluster.write("users.csv", "user,boost\nann,1\nbob,1\n")
        eventually(lambda: with_problems(cluster)["warnings"], [])

        # The remount fails while a file is being written.
        remount = f"mount -n -o remount,ro {cluster.state_dir}"
        lab.until(lambda: cluster.call(remount).returncode == 0)
        assert "Read-only" in with_problems(cluster, "cannot_save")["problems"][0]["message"]
        mount("-o", "remount,rw", cluster.state_dir)
        with_problems(cluster)
    finally:
        cluster.kill()
        cluster.run(f"umount -nl {cluster.state_dir}")


def test_a_state_that_is_refused_and_a_worker_that_hangs(bare_cluster):
    cluster = bare_cluster
    cluster.start(policy(WEIGHT), slurmd=False)
    with_problems(cluster)
    cluster.restart(slurmd=False, env={
        "LD_PRELOAD": str(compile_library("file_faults", cluster.dir)),
        "DENIED_FILE": str(cluster.state_dir / "priority_custom_state"),
        "STALL_FILE": str(cluster.dir / "stall")})
    with_problems(cluster, "cannot_save")
    stall = cluster.write("stall", "")
    with_problems(cluster, "cannot_save", "late")
    stall.unlink()
    with_problems(cluster, "cannot_save")


def test_the_timer_writes_a_file_that_prometheus_takes(bare_cluster):
    cluster = bare_cluster
    cluster.start(policy(WEIGHT), slurmd=False)
    cluster.configure(policy("PriorityWeightAge=5"))
    with_problems(cluster, "not_applied")
    unit = (lab.SOURCE_DIR / "etc/spolicy-status.service").read_text()
    command = re.findall(r"^ExecStart=(.*)", unit, re.MULTILINE)[0].replace("$$", "$")
    cluster.run(f"FILE=spolicy.prom {command}")
    text = (cluster.dir / "work/spolicy.prom").read_text()
    samples = dict(line.rsplit(" ", 1) for line in text.splitlines() if line[0] != "#")
    assert float(samples['spolicy_healthy{cluster="lab"}']) == 0
    assert {re.findall(r'kind="(\w+)"', name)[0]: float(value) for name, value in samples.items()
            if name.startswith("spolicy_problem")} == {
        "down": 0, "not_loaded": 0, "not_applied": 1, "policy_rejected": 0, "table": 0,
        "cannot_save": 0, "late": 0, "usage": 0, "no_companion": 0}
    rules = (lab.SOURCE_DIR / "etc/spolicy-alerts.yml").read_text()
    assert set(re.findall(r"spolicy_\w+", rules)) <= {name.split("{")[0] for name in samples}
    promtool("check", "metrics", stdin=text)

    assert not re.search("^Environment=BALANCES", unit, re.MULTILINE)
    command = re.findall(r"^ExecStart=-(.*)", unit, re.MULTILINE)[0].replace("$$", "$")
    cluster.run(f"BALANCES=balance.prom READER=4321 {command}")
    assert cluster.run("stat -c '%a %u' balance.prom").strip() == "600 4321"


def test_the_alert_rules():
    promtool("test", "rules", Path(__file__).with_name("spolicy_alerts_test.yml"))
