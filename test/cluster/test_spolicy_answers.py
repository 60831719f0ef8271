# SPDX-License-Identifier: GPL-2.0-or-later
"""The three lines with which spolicy explain begins, and whether its advice starts a job."""

import re

import lab
import pytest
import seeded_queues
from spolicy_site import spolicy
from support import HOUR, eventually, policy, running


def three_lines(cluster, job, user):
    why, when, remedy, gap = cluster.run(f"spolicy explain {job}", user).splitlines()[:4]
    assert not gap
    return why, when, remedy


def test_says_in_words_what_sets_a_job_back(cluster):
    cluster.add_accounts({"physics": ["ann"], "biology": ["cat"], "geology": ["dan"]})
    # With root, physics has a quarter of the shares, and three quarters of the usage.
    cluster.set_usage({("physics", "ann"): 3000 * HOUR, ("biology", "cat"): 500 * HOUR,
                       ("geology", "dan"): 500 * HOUR})
    cluster.start(policy("PriorityWeightFairshare=1000"))
    running(cluster, "dan", "-c64 -t60")
    first, _, job = (cluster.submit(user, "-t60") for user in ("cat", "dan", "ann"))
    lab.until(lambda: cluster.job(job)["StartTime"] != "Unknown", what="backfill's plan")
    why, when, _ = three_lines(cluster, job, "ann")
    assert why == (f"Job {job} waits for its turn behind 2 jobs in main, mainly because your "
                   "project physics has used 3 times its share lately.")
    assert when.startswith(f"Slurm expects it to start at {cluster.job(job)['StartTime'][:13]}")
    assert "ann's project physics" in three_lines(cluster, job, "cat")[0]
    assert "is first in line" in three_lines(cluster, first, "cat")[0]
    assert cluster.run("spolicy explain", "ann") == cluster.run("spolicy explain --me", "ann")
    assert re.search(r"USED_HOURS.*\nphysics +ann .* (3000\.0|2999\.\d) ",
                     cluster.run("spolicy shares --me", "ann"))

    cluster.write("priority.policy", "let left = 2000 - account_raw_usage / 1h\nqos = left > 0\n")
    cluster.reconfigure(policy("PriorityWeightFairshare=1000\nPriorityWeightQOS=1000000",
                               parameters="file=priority.policy"))
    eventually(lambda: cluster.priority(first).qos, 1000000)
    assert ("because of what your project has used (3,000 hours), for which the site's qos formula "
            "gives it 1000000 points less") in three_lines(cluster, job, "ann")[0]


def test_a_shorter_limit_fills_the_gap_unless_private_data_hides_it(bare_cluster):
    cluster = bare_cluster
    cluster.start(policy("SchedulerParameters=batch_sched_delay=0,bf_interval=1,bf_window=20160"))
    running(cluster, "bob", "-c56 -t3-0")
    wide = cluster.submit("bob", "-c64 -t1-0")
    lab.until(lambda: cluster.job(wide)["StartTime"] != "Unknown", what="backfill's plan")
    job = cluster.submit("ann", "-c8 -t7-0 --nice=100000")
    seeded_queues.backfill_passes(cluster, 1)
    command = f"scontrol update JobId={job} TimeLimit=2-23:00:00"
    assert three_lines(cluster, job, "ann")[2].endswith(command)
    assert command in cluster.run("spolicy explain", "ann")

    settings = cluster.settings
    cluster.reconfigure(settings + "\nPrivateData=jobs")
    assert spolicy(cluster, f"explain {job}", "ann")["jobs"][0]["sooner"] == []
    assert "PrivateData hides other people's jobs" in three_lines(cluster, job, "ann")[2]

    assert cluster.job(job)["JobState"] == "PENDING"
    cluster.run(command, "ann")
    cluster.wait_for(job, "RUNNING")


def test_the_queue_is_read_only_for_a_job_that_has_a_place_in_it(bare_cluster):
    cluster = bare_cluster
    cluster.start(policy("PriorityWeightJobSize=1000"))
    cluster.drain()
    held = cluster.submit("ann", "--hold")
    bobs = cluster.submit("bob")
    cluster.submit("ann", f"-d afterok:{held}")
    cluster.submit("dan", f"-d afterok:{bobs}")

    def reads_the_queue(command, user):
        cluster.run("sdiag --reset")
        cluster.run(f"spolicy {command}", user)
        return bool(re.search(r"REQUEST_(JOB_INFO|PRIORITY_FACTORS) ", cluster.run("sdiag")))

    assert reads_the_queue("explain", "bob") and reads_the_queue("explain", "dan")
    for command, user in [("explain", "cat"), ("explain", "ann"), (f"explain {held}", "ann"),
                          ("shares", "bob"), ("balance", "bob")]:
        assert not reads_the_queue(command, user)
    assert "put on hold" in three_lines(cluster, held, "ann")[0]


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [(1, 5), (2, 6)])
def test_the_advice_holds_in_seeded_queues(make_cluster, seeds):
    """test/bench/sooner_bench.py does this for two hundred."""
    site = seeds[0] % seeded_queues.SITES
    cluster = make_cluster(nodes=seeded_queues.nodes(site))
    seeded_queues.start(cluster, site)
    trials = [trial for seed in seeds for trial in seeded_queues.run(cluster, seed)]
    assert [trial for trial in trials if trial.started != bool(trial.advice)] == []
    assert {trial.started for trial in trials} == {True, False}
