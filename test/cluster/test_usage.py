# SPDX-License-Identifier: GPL-2.0-or-later
"""Billing, decay and reset periods, in Slurm's own counters."""

import math

import pytest

from support import (DAY, HOUR, MINUTE, NO_DECAY, Clock, all_running, column, decayed, eventually,
                     finish, policy, recalculate_now, recalculated, running, span, steadily,
                     usage)


@pytest.mark.parametrize("flags, rate", [("", 10), ("PriorityFlags=MAX_TRES", 8)],
                         ids=["sum", "max"])
def test_a_job_is_billed_by_its_partitions_weights(make_cluster, flags, rate):
    hardware = "CPUs=8 RealMemory=16384 Gres=gpu:"
    cluster = make_cluster(nodes={"n1": hardware + "2", "n2": hardware + "no_consume:2"})
    cluster.add_accounts({"physics": ["memory", "gpus", "shared"]})
    clock = Clock(cluster).start(policy(
        NO_DECAY, flags, "PartitionName=mem Nodes=n1 TRESBillingWeights=CPU=1,Mem=1G",
        "PartitionName=gpu Nodes=ALL TRESBillingWeights=CPU=1,GRES/gpu=10"))
    jobs = all_running(cluster, {"memory": "-p mem -c 2 --mem=8G",
                                 "gpus": "-p gpu -w n1 --gres=gpu:2",
                                 "shared": "-p gpu -w n2 --gres=gpu:2"})
    clock.advance(60)
    rates = {"memory": rate, "gpus": 20 if flags else 21, "shared": 1}
    seconds = {user: finish(cluster, job) for user, job in jobs.items()}
    eventually(lambda: usage(cluster), {user: rates[user] * seconds[user] for user in jobs})
    assert cluster.assoc_usage()["physics", ""].tres_mins["gres/gpu"] == 2 * seconds["gpus"] // 60


@pytest.mark.parametrize("half_life, period", [(5, "1s"), (5, "1h"), (1, "1h")])
def test_decay_inside_a_period_is_exact(cluster, half_life, period):
    cluster.add_accounts({"physics": ["ann"]})
    clock = Clock(cluster).start(policy(f"PriorityDecayHalfLife={half_life}", period=period))
    job = running(cluster, "ann", "-c 10")
    for _ in range(3):
        clock.advance(99)
        if period == "1s":
            recalculated(cluster)
    finish(cluster, job)
    earliest = clock.now() - (2 if period == "1s" else 1)
    recalculate_now(cluster)
    seen = usage(cluster)["ann"]
    least, most = (10 * decayed(*span(cluster, job), now, half_life * MINUTE)
                   for now in (clock.now(), earliest))
    assert least <= seen <= most


def test_usage_is_charged_under_half_lives_of_zero_and_of_a_year(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    clock = Clock(cluster).start(policy(NO_DECAY))
    job = running(cluster, "ann", "-c 2")
    clock.advance(60)
    used = 2 * finish(cluster, job)
    clock.advance(400 * DAY)
    steadily(cluster, lambda: usage(cluster), {"ann": used})

    cluster.reconfigure(policy("PriorityDecayHalfLife=365-0"))
    job = running(cluster, "ann", "-c 2")
    clock.advance(60)
    used += 2 * finish(cluster, job)
    eventually(lambda: usage(cluster), {"ann": pytest.approx(used, abs=0.01)})
    clock.advance(365 * DAY)
    eventually(lambda: usage(cluster), {"ann": pytest.approx(used / 2, abs=0.01)})


def test_usage_survives_a_decay_too_deep_for_a_double(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    cluster.set_usage({("physics", "ann"): 1e9})
    clock = Clock(cluster)
    cluster.set_last_decay(clock.now() - DAY)
    clock.start(policy("PriorityDecayHalfLife=1\nPriorityWeightFairshare=1000"))
    eventually(lambda: usage(cluster), {})
    assert all(math.isfinite(share.fairshare or 0) for share in cluster.sshare().values())
    running(cluster, "ann", "-c 64")
    waiting = cluster.submit("ann")
    eventually(lambda: column(cluster, "fairshare", waiting), [500])
    assert usage(cluster)["ann"] > 0


def test_restarts_do_not_repeat_decay(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    cluster.set_usage({("physics", "ann"): 1000})
    clock = Clock(cluster).start(policy("PriorityDecayHalfLife=10:00:00"), slurmd=False)
    for end in (cluster.stop, cluster.kill):
        clock.advance(3 * HOUR)
        recalculated(cluster)
        end()
        clock.advance(2 * HOUR)
        clock.start(slurmd=False)
    steadily(cluster, lambda: usage(cluster), {"ann": pytest.approx(500, abs=1)})


def test_a_daily_reset_happens_once_and_spares_a_no_decay_qos(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    cluster.sacctmgr("add qos kept Flags=NoDecay")
    cluster.set_usage({("physics", "ann"): 5000}, {("physics", "ann"): {"cpu": 5000}})
    cluster.set_qos_usage({"normal": 2000, "kept": 3000})
    clock = Clock(cluster)
    clock.advance_to_noon()
    clock.start(policy("PriorityDecayHalfLife=0\nPriorityUsageResetPeriod=DAILY"))
    clock.advance(10 * HOUR)
    steadily(cluster, lambda: usage(cluster), {"ann": 5000})
    clock.advance(4 * HOUR)
    eventually(lambda: usage(cluster), {})
    assert cluster.assoc_usage()["physics", ""].tres_mins["cpu"] == 0
    assert {name: qos.raw for name, qos in cluster.qos_usage().items()} == {"normal": 0,
                                                                            "kept": 3000}
    job = running(cluster, "ann", "-c 2")
    clock.advance(60)
    used = 2 * finish(cluster, job)
    clock.restart()
    steadily(cluster, lambda: usage(cluster), {"ann": used})


def test_a_reset_period_of_now_clears_usage_once(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    cluster.set_usage({("physics", "ann"): 5000})
    clock = Clock(cluster).start(policy(NO_DECAY))
    eventually(lambda: usage(cluster), {"ann": 5000})
    cluster.reconfigure(policy(NO_DECAY.replace("NONE", "NOW")))
    eventually(lambda: usage(cluster), {})
    job = running(cluster, "ann", "-c 2")
    clock.advance(60)
    used = 2 * finish(cluster, job)
    cluster.run("scontrol setdebugflags +Gres")
    steadily(cluster, lambda: usage(cluster), {"ann": used})


def test_a_qos_scales_usage_by_its_factor_and_may_forbid_decay(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    cluster.sacctmgr("add qos double UsageFactor=2 Flags=NoDecay")
    cluster.sacctmgr("add qos free UsageFactor=0")
    cluster.sacctmgr("modify account physics set QOS=double,free")
    clock = Clock(cluster).start(policy("PriorityDecayHalfLife=7-0"))
    jobs = all_running(cluster, {"ann": "-c 2 -t 10 -q double", "bob": "-c 2 -t 10 -q free"})
    clock.advance(60)
    used = 4 * finish(cluster, jobs["ann"])
    finish(cluster, jobs["bob"])
    eventually(lambda: usage(cluster), {"ann": pytest.approx(used, abs=0.1)})
    clock.advance(7 * DAY)
    eventually(lambda: usage(cluster), {"ann": pytest.approx(used / 2, abs=0.1)})
    qos = cluster.qos_usage()
    assert (qos["double"].raw, qos["free"].raw) == (used, 0)
    assert cluster.assoc_usage()["physics", ""].tres_run_mins["cpu"] == 0
    assert qos["free"].tres_run_mins["cpu"] == 0


@pytest.mark.sanitize
def test_raw_usage_set_to_zero_stays_cleared_while_a_job_runs_on(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"], "biology": ["cy"]})
    cluster.set_usage({("physics", "ann"): 1e6, ("physics", "bob"): 2e6, ("biology", "cy"): 4e6})
    cluster.set_qos_usage({"normal": 7e6})
    cluster.start(policy(NO_DECAY))
    job = running(cluster, "ann", "-c 10")
    cluster.sacctmgr("modify user ann where account=physics set RawUsage=0")
    cluster.sacctmgr("modify account biology set RawUsage=0")
    cluster.sacctmgr("modify qos normal set RawUsage=0")
    eventually(lambda: cluster.qos_usage()["normal"].raw < 1e6, True)
    recalculated(cluster)
    most = 10 * finish(cluster, job)
    recalculated(cluster)
    left = usage(cluster)
    assert 0 < left["ann"] <= most and left == {"ann": left["ann"], "bob": 2e6}
    assert cluster.assoc_usage()["root", ""].raw == 2e6 + left["ann"]
    assert 0 < cluster.qos_usage()["normal"].raw <= most
    cluster.restart()
    steadily(cluster, lambda: usage(cluster), left)
