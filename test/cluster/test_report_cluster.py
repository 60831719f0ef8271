# SPDX-License-Identifier: GPL-2.0-or-later
"""spolicy report against sreport, for the same real jobs."""

import json
import time

import pytest

import lab
from lab import services

HOUR = 3600
SETTINGS = """
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
PartitionName=main Nodes=ALL Default=YES
PartitionName=gpu Nodes=ALL TRESBillingWeights=CPU=1.5,GRES/gpu=10
"""
ACCOUNTS = """
Parent - 'root'
Account - 'sci':Fairshare=6
Account - 'law':Fairshare=3
Parent - 'sci'
Account - 'bio':Fairshare=2
Account - 'geo':Fairshare=1
Parent - 'bio'
User - 'ann':DefaultAccount='bio'
Parent - 'geo'
User - 'bob':DefaultAccount='geo'
Parent - 'law'
User - 'ann':DefaultAccount='bio'
User - 'cy':DefaultAccount='law'
"""


def run_jobs(cluster):
    """Leaves one job running, one requeued and held, and three ended."""
    running = cluster.submit("cy", "-c 5")
    requeued = cluster.submit("ann", "-A law -c 2")
    cluster.wait_for(running, "RUNNING")
    cluster.wait_for(requeued, "RUNNING")
    for user, options in [("ann", "-c 8"), ("bob", "-p gpu -c 3 --gres=gpu:2 --qos=double"),
                          ("ann", "-p gpu -c 1 --gres=gpu:1")]:
        cluster.wait_for(cluster.submit(user, options, "sleep 2"), "COMPLETED")
    cluster.run(f"scontrol requeuehold {requeued}")
    lab.until(lambda: sorted(cluster.run("sacct -aXDnP -o State").replace("PENDING", "").split())
              == ["COMPLETED"] * 3 + ["REQUEUED", "RUNNING"], what="slurmdbd to have every job")


def stretch_over_four_hours(cluster, begin):
    """sreport knows only whole hours that are over, so move the jobs' records into such hours."""
    stamps = [int(word) for word in cluster.run(
        "SLURM_TIME_FORMAT=%s sacct -aXDn -o Submit,End").split() if word.isdigit()]
    scale = 4 * HOUR // (max(stamps) - min(stamps))
    [database] = [line.split("=")[1] for line in (cluster.dir / "slurmdbd.conf").read_text().split()
                  if line.startswith("StorageLoc=")]
    moves = ", ".join(f"{column} = IF({column} BETWEEN 1 AND {max(stamps)}, "
                      f"{begin} + ({column} - {min(stamps)}) * {scale}, {column})"
                      for column in ("time_submit", "time_eligible", "time_start", "time_end"))
    services.sql(f"UPDATE {database}.lab_job_table SET {moves}; "
                 f"UPDATE {database}.lab_event_table SET time_start = {begin} WHERE time_end = 0")
    cluster.sacctmgr(f"rollup {stamp(begin)} {stamp(begin + 5 * HOUR)}")


def stamp(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))


def test_every_total_is_sreports_to_the_second(cluster):
    cluster.env["TZ"] = "UTC"
    cluster.load(ACCOUNTS)
    cluster.sacctmgr("add qos double UsageFactor=2")
    cluster.sacctmgr("modify user bob set qos+=double")
    cluster.start(SETTINGS)
    run_jobs(cluster)
    shares = {account: float(part) for account, user, part in cluster.rows(
        "sshare -anP -o Account,User,NormShares") if part and not user}
    begin = int(time.time()) // HOUR * HOUR - 6 * HOUR
    stretch_over_four_hours(cluster, begin)
    cluster.run("spolicy collect site --days 1")

    def report(options):
        return json.loads(cluster.run(f"spolicy report site --json {options}"))

    # The first period holds all the jobs that ended. The others cut through jobs at both ends.
    for first, last in [(0, 5), (1, 3), (2, 3)]:
        start, end = stamp(begin + first * HOUR), stamp(begin + last * HOUR)
        for tres in ("cpu", "billing", "gres/gpu"):
            accounts, users = {}, {}
            for account, user, used in cluster.rows(
                    f"sreport -nP -t seconds -T {tres} cluster AccountUtilizationByUser "
                    f"start={start} end={end} format=Accounts,Login,Used"):
                if int(used) > 0:
                    sums, name = (users, user) if user else (accounts, account)
                    sums[name] = sums.get(name, 0) + int(used)
            total = accounts.pop("root", 0)
            assert total > 0 or (tres == "gres/gpu" and first > 0)
            for by, expected in [("account", accounts), ("user", users), ("partition", None),
                                 ("qos", None)]:
                ours = report(f"--from {start} --to {end} --tres {tres} --by {by}")
                seconds = {row["name"]: round(row["hours"] * HOUR) for row in ours["rows"]
                           if row["hours"] > 0}
                assert round(ours["total"]["hours"] * HOUR) == total
                if expected is None:
                    assert sum(seconds.values()) == total
                else:
                    assert seconds == expected

    rows = {row["name"]: row for row in report("")["rows"]}
    assert {name: row["jobs"] for name, row in rows.items()} == {
        "sci": 3, "bio": 2, "geo": 1, "law": 2}
    # Under Fair Tree, sshare gives each account's part of its parent.
    assert [rows[name]["shares"] for name in ("law", "sci", "bio")] == pytest.approx(
        [shares["law"], shares["sci"], shares["sci"] * shares["bio"]], abs=1e-6)
