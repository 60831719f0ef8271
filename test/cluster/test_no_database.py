# SPDX-License-Identifier: GPL-2.0-or-later
"""With no slurmdbd, fair share runs over Unix users. A waiting job's SITE column shows usage."""

import re

import pytest

from support import (AGE, DAY, HOUR, NO_DECAY, TWO_PARTITIONS, Clock, all_running, column,
                     eventually, finish, job_time, jobs_saved, policy, priorities, recalculated,
                     running, steadily, wait_for_accrual)

SHOW_USAGE = "site=raw_usage"


def watch(cluster, *users):
    """Reads these users' usage."""
    cluster.drain()
    jobs = [cluster.submit(user) for user in users]
    return lambda: column(cluster, "site", *jobs)


def use_an_hour(cluster, clock):
    job = running(cluster, "ann", "-c 10")
    clock.advance(HOUR)
    return 10 * finish(cluster, job)


@pytest.mark.sanitize
@pytest.mark.parametrize("flags", ["", "PriorityFlags=NO_FAIR_TREE"], ids=["tree", "classic"])
def test_columns_are_there_at_once_after_a_restart(bare_cluster, flags):
    cluster = bare_cluster
    cluster.start(policy(TWO_PARTITIONS, flags, "PriorityWeightFairshare=50", period="1h"),
                  slurmd=False)
    cluster.drain()
    job = cluster.submit("ann", "-p b -A anything")
    eventually(lambda: priorities(cluster, job), {"b": 1050})
    cluster.restart(slurmd=False)
    eventually(lambda: column(cluster, "partition_factor", job), [1000], seconds=5)
    assert priorities(cluster, job) == {"b": 1050}
    assert cluster.sshare() == {}


def test_age_and_shares_from_the_user_table(bare_cluster):
    cluster = bare_cluster
    table = cluster.write("users.csv", "user,shares\nann,1\n")
    clock = Clock(cluster).start(policy(AGE, "PriorityWeightFairshare=1000",
                                        parameters=f"user_data={table}"))
    used = all_running(cluster, {"ann": "-c 10", "bob": "-c 5"})
    cluster.drain()
    jobs = [cluster.submit(user) for user in used]
    wait_for_accrual(cluster, *jobs)
    clock.advance(11 * HOUR)
    eventually(lambda: column(cluster, "age", *jobs), [1000, 1000])
    assert column(cluster, "fairshare", *jobs) == [500, 1000]
    cluster.write(table, "user,shares\nann,3\n")
    eventually(lambda: column(cluster, "fairshare", *jobs), [1000, 500])


def test_jobs_are_charged_for_what_they_ran_through_a_crash(bare_cluster):
    cluster = bare_cluster
    clock = Clock(cluster).start(policy(NO_DECAY, parameters=SHOW_USAGE))
    jobs = all_running(cluster, dict.fromkeys(["early", "paused", "requeued", "late"], "-c 10"))
    read = watch(cluster, *jobs)
    clock.advance(30)
    seconds = {"early": finish(cluster, jobs["early"])}
    cluster.run(f"scontrol suspend {jobs['paused']}")
    start = job_time(cluster, jobs["requeued"], "StartTime")
    cluster.run(f"scontrol requeuehold {jobs['requeued']}")
    cluster.wait_for(jobs["requeued"], "PENDING")
    requeued = job_time(cluster, jobs["requeued"], "SubmitTime") - start
    clock.advance(70)
    jobs_saved(cluster)
    recalculated(cluster)
    cluster.kill()
    clock.advance(100)
    clock.start()
    seconds |= {user: finish(cluster, jobs[user]) for user in ("paused", "late")}
    steadily(cluster, read, [10 * seconds["early"], 10 * seconds["paused"],
                             pytest.approx(10 * requeued, abs=20), 10 * seconds["late"]])


def test_decay_window_and_reset_period_apply_across_restarts(bare_cluster):
    cluster = bare_cluster
    clock = Clock(cluster).start(policy("PriorityDecayHalfLife=2-0",
                                        parameters=f"{SHOW_USAGE},usage_window=5d"))
    used = use_an_hour(cluster, clock)
    read = watch(cluster, "ann")
    cluster.stop()
    clock.advance(4 * DAY - HOUR / 2)
    clock.start()
    eventually(read, [pytest.approx(used / 4, rel=1e-3)])
    clock.advance(DAY + 3 * HOUR)
    eventually(read, [0])

    # The window hid that usage, and did not clear it.
    cluster.reconfigure(policy(NO_DECAY, parameters=SHOW_USAGE))
    eventually(read, [pytest.approx(used * 2 ** -(123 / 48), rel=1e-3)])
    cluster.reconfigure(policy(NO_DECAY.replace("NONE", "WEEKLY"), parameters=SHOW_USAGE))
    clock.advance(7 * DAY)
    eventually(read, [0])


def test_adding_slurmdbd_later_starts_associations_at_zero_and_keeps_the_users_usage(cluster):
    with_database = policy("PriorityDecayHalfLife=2-0", parameters=SHOW_USAGE)
    keys = re.findall(r"^AccountingStorage\w+=", (cluster.dir / "slurm.conf").read_text(),
                      re.MULTILINE)
    without = "\n".join([with_database, *keys])
    cluster.add_accounts({"physics": ["ann"]})
    clock = Clock(cluster).start(without)
    used = use_an_hour(cluster, clock)
    read = watch(cluster, "ann")
    eventually(read, [pytest.approx(used, rel=0.01)])

    cluster.stop()
    (cluster.state_dir / "clustername").unlink()  # newer Slurm keeps a cluster id there
    clock.start(with_database)
    clock.advance(2 * DAY - HOUR / 2)
    steadily(cluster, read, [0])
    assert cluster.sshare()["physics", "ann"].raw_usage == 0

    clock.restart(without)
    eventually(read, [pytest.approx(used / 2, rel=1e-3)])
