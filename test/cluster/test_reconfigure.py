# SPDX-License-Identifier: GPL-2.0-or-later
"""Reconfiguring, restarting, bad settings, and switching to and from multifactor."""

import pytest

import lab
from support import (NO_DECAY, TWO_PARTITIONS, Clock, all_running, column, eventually,
                     fast_periods, finish, logged, policy, priorities, recalculated, running, said,
                     steadily, usage)

GOOD = "jobsize=cpus/10"
TYPO = "fairshare=min(levle_fs,1)"
TYPO_MESSAGE = "fairshare: unknown name 'levle_fs' at character 5; did you mean 'level_fs'?"


def queue_one(cluster, settings, options="-c 4", **start):
    cluster.start(settings, slurmd=False, **start)
    cluster.drain()
    return cluster.submit("ann", options)


@pytest.mark.sanitize
def test_a_changed_weight_reaches_old_and_new_jobs_within_seconds(bare_cluster):
    cluster = bare_cluster
    old = queue_one(cluster, policy(TWO_PARTITIONS, period="1h"), "-p b")
    assert priorities(cluster, old) == {"b": 1000}
    cluster.reconfigure(cluster.settings.replace("Partition=1000", "Partition=2000"))
    new = cluster.submit("ann", "-p b")
    eventually(lambda: [job.priority for job in cluster.squeue()], [2000, 2000])
    assert column(cluster, "partition_factor", old, new) == [2000, 2000]


@pytest.mark.parametrize("daemonize", [False, True], ids=["foreground", "daemon"])
def test_a_bad_formula_leaves_the_last_good_one_with_the_new_weights(bare_cluster, daemonize):
    cluster = bare_cluster
    job = queue_one(cluster, policy("PriorityWeightJobSize=1000", parameters=GOOD),
                    daemonize=daemonize)
    assert cluster.priority(job).jobsize == 400
    recalculated(cluster)

    cluster.reconfigure(policy("PriorityWeightJobSize=2000", parameters=TYPO))
    eventually(lambda: column(cluster, "jobsize", job), [800])
    assert "stays in force" in logged(cluster, TYPO_MESSAGE)
    assert cluster.priority(cluster.submit("ann", "-c 2")).jobsize == 400

    cluster.reconfigure()
    steadily(cluster, lambda: column(cluster, "jobsize", job), [800])

    cluster.reconfigure(policy("PriorityWeightJobSize=2000", parameters="jobsize=cpus/5"))
    eventually(lambda: column(cluster, "jobsize", job), [1600])


def test_the_log_keeps_saying_why_a_formula_was_rejected(bare_cluster):
    cluster = bare_cluster
    cluster.start(policy(parameters=GOOD, period="1m"), slurmd=False, env=fast_periods(cluster))
    recalculated(cluster)
    cluster.reconfigure(policy(parameters=TYPO, period="1m"))
    eventually(lambda: len(said(cluster, TYPO_MESSAGE)) >= 3, True)


@pytest.mark.sanitize
def test_no_bad_parameters_take_the_controller_down(bare_cluster):
    cluster = bare_cluster
    job = queue_one(cluster, policy("PriorityWeightJobSize=1000", parameters=GOOD))
    recalculated(cluster)
    for parameters, cause in {
        "fairshare=min": "scontrol write config",
        "farishare=1": "did you mean 'fairshare'",
        "age=1,AGE=0": "repeated",
        "usage_window=14": "ambiguous",
        "age=tres('gres/fpga')": "AccountingStorageTRES",
        "age=user+1": "is text",
        "age=user_sum(queue_count())": "do not nest",
        "age=" + "(" * 65 + "1" + ")" * 65: "64 levels",
        "age=1" + "+1" * 2048: "4096 characters",
        "age=%s%n": "unexpected '%'",
    }.items():
        cluster.reconfigure(policy("PriorityWeightJobSize=1000", parameters=parameters))
        logged(cluster, cause, "stays in force")
    steadily(cluster, lambda: column(cluster, "jobsize", job), [400])


def test_a_typo_in_the_tres_weights_leaves_those_in_force(bare_cluster):
    cluster = bare_cluster
    job = queue_one(cluster, policy("PriorityWeightTRES=CPU=640"))
    assert cluster.priority(job).tres == {"cpu": 40}
    recalculated(cluster)
    for typo in ("CUP=1280", "CPU=lots"):
        complaints = len(said(cluster, "PriorityWeightTRES", "stays in force"))
        cluster.reconfigure(policy(f"PriorityWeightTRES={typo}"))
        eventually(lambda: len(said(cluster, "PriorityWeightTRES", "stays in force")) > complaints,
                   True)
    steadily(cluster, lambda: priorities(cluster, job), {"main": 40})
    cluster.reconfigure(policy("PriorityWeightTRES=CPU=1280"))
    eventually(lambda: priorities(cluster, job), {"main": 80})


def test_a_dampening_factor_of_zero_is_refused(cluster):
    cluster.add_accounts({"physics": ["ann"], "biology": ["bob"]})
    cluster.set_usage({("biology", "bob"): 1000})
    classic = "PriorityFlags=NO_FAIR_TREE\nPriorityWeightFairshare=1000\nFairShareDampeningFactor="
    with pytest.raises(lab.StartError, match="FairShareDampeningFactor"):
        cluster.start(policy(classic + "0"), slurmd=False)
    idle = queue_one(cluster, policy(classic + "3"))
    busy = cluster.submit("bob")
    expected = [1000, 500]  # bob has all the usage and a third of the shares: 2^(-3/3)
    steadily(cluster, lambda: column(cluster, "priority", idle, busy), expected)
    cluster.reconfigure(policy(classic + "0"))
    logged(cluster, "FairShareDampeningFactor", "stays in force")
    steadily(cluster, lambda: column(cluster, "priority", idle, busy), expected)


def test_bad_settings_stop_a_cold_start_even_after_good_ones(bare_cluster):
    cluster = bare_cluster
    with pytest.raises(lab.StartError):
        cluster.start(policy(parameters=TYPO), slurmd=False)
    assert said(cluster, TYPO_MESSAGE)
    job = queue_one(cluster, policy("PriorityWeightJobSize=1000", parameters=GOOD))
    cluster.stop()
    for settings, cause in ((policy(parameters=TYPO), "levle_fs"),
                            (policy("PriorityWeightTRES=CUP=1"), "PriorityWeightTRES")):
        with pytest.raises(lab.StartError, match=cause):
            cluster.start(settings, slurmd=False)
    cluster.start(policy("PriorityWeightJobSize=1000", parameters=GOOD), slurmd=False)
    assert cluster.job(job)["Priority"] == "400"


@pytest.mark.sanitize
def test_a_formula_accepted_live_gives_the_same_after_a_restart(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    weights = "PriorityWeightJobSize=1000\nPriorityWeightFairshare=100"
    job = queue_one(cluster, policy(weights), "-c 4 --gres=gpu:2")
    cluster.reconfigure(policy(weights, parameters="jobsize=tres('gres/gpu')/cpus/user_rank(),"
                                                   "fairshare=fair_tree('gres/gpu')"))
    eventually(lambda: priorities(cluster, job), {"main": 600})
    assert said(cluster, "jobsize=tres('gres/gpu')/cpus/user_rank()")
    assert cluster.stop() == 0
    assert (cluster.state_dir / "priority_custom_clean").exists()
    cluster.start(slurmd=False)
    steadily(cluster, lambda: priorities(cluster, job), {"main": 600})
    assert not said(cluster, "recovered usage")


def test_a_changed_algorithm_applies_at_once(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"], "biology": ["cy"]})
    cluster.set_usage({("physics", "ann"): 600, ("physics", "bob"): 100, ("biology", "cy"): 300})
    job = queue_one(cluster, policy(NO_DECAY, "PriorityWeightFairshare=100000", period="1h"))
    tree = cluster.settings
    # ann has a sixth of the shares. Her effective usage is 0.6 + (0.7 - 0.6) / 2.
    for settings, factor in ((tree, 1 / 4), (tree + "\nPriorityFlags=NO_FAIR_TREE", 2 ** -3.9),
                             (tree, 1 / 4)):
        cluster.reconfigure(settings)
        eventually(lambda: column(cluster, "fairshare", job), [pytest.approx(1e5 * factor, abs=1)])
        assert cluster.sshare()["physics", "ann"].fairshare == pytest.approx(factor, abs=1e-6)


def test_switching_both_ways_keeps_the_queue_and_charges_each_second_once(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    clock = Clock(cluster).start(policy(NO_DECAY, TWO_PARTITIONS), plugin="multifactor")
    jobs = all_running(cluster, {"ann": "-c 10 -t 60", "bob": "-c 3"})
    waiting = cluster.submit("bob", "-c 64 -p a,b")
    clock.advance(100)
    expected = {"bob": 3 * finish(cluster, jobs["bob"])}

    for plugin in ("custom", "multifactor", "custom"):
        clock.restart(plugin=plugin)
        eventually(lambda: priorities(cluster, waiting), {"a": 250, "b": 1000})
        assert usage(cluster)["bob"] == expected["bob"]
        clock.advance(100)
    cluster.run(f"scancel {waiting}")
    expected["ann"] = 10 * finish(cluster, jobs["ann"])
    steadily(cluster, lambda: usage(cluster), expected)
    assert cluster.assoc_usage()["physics", ""].tres_run_mins["cpu"] == 0

    # Our state file is now older than Slurm's counters.
    clock.restart(plugin="multifactor")
    job = running(cluster, "bob", "-c 2")
    clock.advance(100)
    expected["bob"] += 2 * finish(cluster, job)
    assert usage(cluster) == expected
    clock.restart(plugin="custom")
    steadily(cluster, lambda: usage(cluster), expected)
