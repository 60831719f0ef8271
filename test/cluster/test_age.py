# SPDX-License-Identifier: GPL-2.0-or-later
"""When a job earns age, and when it does not."""

import time

import pytest

from support import (AGE, HOUR, NO_LIMITS, TWO_PARTITIONS, Clock, column, eventually, finish,
                     policy, recalculate_now, steadily, wait_for_accrual)


def start(cluster, *lines, **options):
    cluster.add_accounts({"physics": ["ann"]})
    clock = Clock(cluster).start(policy(AGE, *lines, **options))
    cluster.drain()
    return clock


def ages(*expected):
    return pytest.approx(list(expected), abs=2)


def test_no_age_is_earned_while_held_dependent_or_deferred(cluster):
    clock = start(cluster)
    cluster.sacctmgr("modify user ann set MaxJobsAccrue=4")
    held, gate = cluster.submit("ann", "--hold"), cluster.submit("root", "--hold")
    dependent = cluster.submit("ann", f"--dependency=afterany:{gate}")
    deferred = cluster.submit("ann", f"--begin={clock.date(5 * HOUR)}")
    plain = [cluster.submit("ann") for _ in range(4)]
    wait_for_accrual(cluster, *plain)  # so the other three took no slot
    cluster.run(f"scancel {plain[1]} {plain[2]} {plain[3]}")

    clock.advance(5 * HOUR - 600)
    eventually(lambda: column(cluster, "age", plain[0]), ages(483))
    assert column(cluster, "age", held, dependent, deferred) == [None] * 3
    assert cluster.job(held)["Priority"] == "0"
    clock.advance(600)
    cluster.run(f"scontrol release {held}; scancel {gate}")
    wait_for_accrual(cluster, held, dependent, deferred)
    clock.advance(HOUR)
    eventually(lambda: column(cluster, "age", held, dependent, deferred, plain[0]),
               ages(100, 100, 100, 600))


def test_accrue_always_counts_from_submission_until_it_is_dropped(cluster):
    clock = start(cluster, "PriorityFlags=ACCRUE_ALWAYS")
    job = cluster.submit("ann", "--begin=now+3days")
    wait_for_accrual(cluster, job)
    clock.advance(5 * HOUR)
    eventually(lambda: column(cluster, "age", job), ages(500))
    cluster.reconfigure(policy(AGE))
    steadily(cluster, lambda: cluster.job(job)["Priority"], "1")
    assert cluster.sprio() == []


def test_resetting_the_accrue_time_lasts(cluster):
    clock = start(cluster)
    job = cluster.submit("ann")
    wait_for_accrual(cluster, job)
    clock.advance(5 * HOUR)
    eventually(lambda: column(cluster, "age", job), ages(500))
    cluster.run(f"scontrol update job {job} ResetAccrueTime")
    wait_for_accrual(cluster, job)
    clock.advance(HOUR)
    steadily(cluster, lambda: column(cluster, "age", job), ages(100))


@pytest.mark.parametrize("enforce", ["", NO_LIMITS], ids=["limits", "no-limits"])
@pytest.mark.parametrize("finished", [False, True], ids=["running", "finished"])
def test_a_requeued_job_loses_its_age_at_once(cluster, finished, enforce):
    clock = start(cluster, TWO_PARTITIONS, enforce, period="1d")
    job = cluster.submit("ann", "-p a")
    wait_for_accrual(cluster, job)
    clock.advance(5 * HOUR)
    recalculate_now(cluster)
    cluster.resume()
    assert int(cluster.wait_for(job, "RUNNING")["Priority"]) == pytest.approx(750, abs=2)
    if finished:
        finish(cluster, job)
        time.sleep(2)  # so that only the requeue, and not the end, can be what the plugin notices
    cluster.run(f"scontrol requeue {job}")
    cluster.wait_for(job, "PENDING")
    eventually(lambda: cluster.job(job)["Priority"], "250", seconds=5)


def test_only_as_many_jobs_as_the_limit_allows_earn_age(cluster):
    clock = start(cluster)
    cluster.sacctmgr("modify user ann set MaxJobsAccrue=2")
    eventually(lambda: "MaxJobsAccrue=2" in cluster.assoc_usage()["physics", "ann"].text, True)
    jobs = [cluster.submit("ann") for _ in range(30)]
    wait_for_accrual(cluster, *jobs[:2])
    clock.advance(5 * HOUR)
    eventually(lambda: column(cluster, "age", *jobs), ages(500, 500, *[0] * 28))
