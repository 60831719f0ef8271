# SPDX-License-Identifier: GPL-2.0-or-later
"""The policy file on a real controller: when it is read, and each of its faults."""

import json

import pytest

import lab
from support import (NO_DECAY, all_running, column, finish, jobs_saved, ledger_usage, logged,
                     policy, recalculated, said, steadily)

NAMED = policy(parameters="file=site.policy")


def problems(cluster):
    answer = json.loads(cluster.call("spolicy status --json").stdout)
    return [problem["kind"] for problem in answer["problems"]]


def assert_in_force(cluster, job, points, *kinds):
    recalculated(cluster)
    steadily(cluster, lambda: column(cluster, "site", job), [points])
    assert problems(cluster) == list(kinds)


@pytest.mark.sanitize
def test_the_file_is_read_at_a_reconfigure_and_a_bad_one_keeps_the_last_text(bare_cluster):
    cluster = bare_cluster
    file = cluster.dir / "site.policy"
    file.write_text("# From Notepad\r\nlet ten = 10\r\nsite = ten *\r\n  cpus\r\n", "utf-16")
    cluster.start(NAMED, slurmd=False)
    cluster.drain()
    job = cluster.submit("ann", "-c 3")
    assert_in_force(cluster, job, 30)

    file.write_text("site = 20 * cpus\n")
    assert_in_force(cluster, job, 30, "not_applied")
    cluster.reconfigure()
    assert_in_force(cluster, job, 60)

    file.write_text("\nsite = 30 * cups\n")
    cluster.reconfigure()
    logged(cluster, "site.policy line 2, column 13", "did you mean 'cpus'", "stays in force")
    assert_in_force(cluster, job, 60, "policy_rejected")
    explained = json.loads(cluster.run(f"spolicy explain {job} --json"))
    assert explained["jobs"][0]["formulas"]["site"]["formula"] == "20 * cpus"
    assert "not in force" in explained["alerts"][0]

    jobs_saved(cluster)
    cluster.kill()
    file.unlink()
    cluster.start(slurmd=False)
    assert_in_force(cluster, job, 60, "policy_rejected")


def test_with_no_accepted_text_a_reconfigure_keeps_the_policy_and_a_start_fails(bare_cluster):
    cluster = bare_cluster
    cluster.write("site.policy", "site = 10 * cpus\n")
    cluster.write("other.policy", "site = (\n")
    cluster.start(NAMED, slurmd=False)
    cluster.drain()
    job = cluster.submit("ann", "-c 3")
    recalculated(cluster)
    mistakes = [policy(parameters="file=other.policy"), policy(parameters="file=absent.policy"),
                policy(parameters="file=site.policy,agee=1")]
    for settings in mistakes:
        cluster.reconfigure(settings)
        assert_in_force(cluster, job, 30, "policy_rejected")
    cluster.stop()
    for settings in mistakes:
        with pytest.raises(lab.StartError):
            cluster.start(settings, slurmd=False)
    assert "fatal: priority/custom: policy file: other.policy line 1, column 9" in cluster.log()


@pytest.mark.slow
def test_a_backup_keeps_the_saved_text_and_goes_on_with_the_ledgers(make_cluster):
    cluster = make_cluster(backup=True)
    cluster.add_accounts({"physics": ["ann", "bob"]})
    ledger = "\n[ledger double]\ncharge = 2 * cpus\n"
    cluster.write("site.policy", "site = 10 * cpus" + ledger)
    cluster.start(policy(NO_DECAY, parameters="file=site.policy"))
    cluster.start_backup()
    jobs = all_running(cluster, {"ann": "-c 10", "bob": "-c 5"})
    waiting = cluster.submit("ann", "-c 64")
    recalculated(cluster)
    expected = {"bob": 10 * finish(cluster, jobs["bob"])}
    jobs_saved(cluster)
    recalculated(cluster)

    cluster.write("site.policy", "site = 20 * cpus" + ledger)
    cluster.run("scontrol takeover")
    recalculated(cluster, "backup")
    assert said(cluster, "copy of site.policy", name="backup")
    assert column(cluster, "site", waiting) == [640]
    assert problems(cluster) == ["not_applied"]

    cluster.drain()
    expected["ann"] = 20 * finish(cluster, jobs["ann"])
    cluster.reconfigure()
    lab.until(lambda: column(cluster, "site", waiting) == [1280], what="the backup's own copy")
    recalculated(cluster, "backup")
    assert ledger_usage(cluster, "double") == expected
