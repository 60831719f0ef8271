# SPDX-License-Identifier: GPL-2.0-or-later
"""spolicy verify, and that spolicy's figures are the controller's."""

import json
import random

import lab
import pytest
import spolicy_site as site
from spolicy_site import spolicy
from support import (HOUR, TWO_PARTITIONS, Clock, assert_verified, eventually, logged, policy,
                     recalculated, running, with_base)

WEIGHTS = ("PriorityWeightFairshare=100000\nPriorityWeightJobSize=10000\nPriorityWeightAge=60000\n"
           "PriorityWeightPartition=1000\nPriorityWeightTRES=CPU=6400\nPriorityMaxAge=1:00\n")


def verify(cluster, options="", user=None):
    done = cluster.call(f"spolicy verify --json {options}", user)
    return done.returncode, json.loads(done.stdout)


def test_under_multifactor_it_agrees_and_finds_a_real_difference(cluster):
    site.add_people(cluster)
    settings = f"{WEIGHTS}PriorityParameters=fairshare=0\n{site.PARTITIONS}"
    cluster.start(settings, plugin="multifactor")
    assert [verify(cluster)[0], verify(cluster)[1]["compared"]] == [1, 0]
    jobs = site.fill_queue(cluster)
    code, answer = verify(cluster)
    assert (code, answer["compared"], answer["differing"], answer["jobs"]) == (0, 4, 0, [])
    assert "not how usage is counted" in cluster.run("spolicy verify")

    cluster.configure(settings.replace("JobSize=10000", "JobSize=4000000"))
    code, answer = verify(cluster)
    assert (code, answer["differing"]) == (1, 4) and "PriorityWeightJobSize" in answer["alerts"][0]
    assert {(row["column"], row["cause"]) for row in answer["jobs"]} == {("jobsize", None)}
    # bob has one node of one, and 16 CPUs of 64. That takes him past dan and cat.
    bob, = (row for row in answer["jobs"] if row["job_id"] == jobs[1])
    assert (bob["live"], bob["computed"], bob["places"]) == (6250, 2500000, 2)


def test_tied_accounts_are_a_known_cause(cluster):
    cluster.add_accounts({"left": ["ann", "bob"], "right": ["cat", "dan"]})
    cluster.set_usage({("left", "ann"): 100, ("left", "bob"): 900,
                       ("right", "cat"): 100, ("right", "dan"): 900})
    cluster.start("PriorityWeightFairshare=1000", plugin="multifactor", slurmd=False)
    lab.until(lambda: cluster.sshare()["left", "ann"].fairshare, what="fair share")
    for user in ("ann", "bob", "cat", "dan"):
        cluster.priority(cluster.submit(user))
    code, answer = verify(cluster)
    assert (code, answer["differing"]) == (0, 3)
    assert sorted((row["live"], row["computed"], row["cause"]) for row in answer["jobs"]) == [
        (pytest.approx(live), pytest.approx(computed), "tied_accounts")
        for live, computed in [(200, 400), (600, 400), (600, 800)]]
    for command in ("whatif", "shares"):
        assert "tied accounts" in cluster.run(f"spolicy {command}").splitlines()[0]
    # A wrong weight is not put down to the tie.
    assert verify(cluster, "--set PriorityWeightFairshare=2000")[0] == 1


def test_a_deleted_partition_is_a_known_cause(bare_cluster):
    cluster = bare_cluster
    cluster.start(TWO_PARTITIONS, plugin="multifactor", slurmd=False)
    cluster.run("scontrol delete PartitionName=b")
    cluster.priority(cluster.submit("ann"))
    code, answer = verify(cluster)
    assert [code, *((row["live"], row["computed"], row["cause"]) for row in answer["jobs"])] == [
        0, (250, 1000, "partitions_changed")]


@pytest.mark.parametrize("plugin, settings", [
    ("multifactor", ""),
    ("multifactor", "PriorityFlags=NO_FAIR_TREE"),
    ("custom", "PriorityParameters=fairshare=2^(-user_usage/user_shares)"),
    ("custom", "PriorityParameters=calc_period=1s,age=wait/account_sum(wait),jobsize=1/user_rank(),"
               "partition=1/(1+user_running)")],
    ids=["fair-tree", "classic", "long-period", "short-period"])
def test_stays_quiet_while_jobs_start_end_and_age(cluster, plugin, settings):
    # Usage is so small that every job's end upsets the ranks.
    site.add_people(cluster, {key: usage / 5000 for key, usage in site.USAGE.items()})
    cluster.start(with_base(f"{WEIGHTS}{settings}\n{site.PARTITIONS}"), plugin=plugin)
    rand = random.Random(1)
    running(cluster, "root", "-c16")
    for user in site.ACCOUNTS:
        cluster.submit(user, "-c64 -p short,long")
    before = cluster.sshare()["root", ""].raw_usage
    for _ in range(8):
        for user in rand.sample(sorted(site.ACCOUNTS), 2):
            cluster.submit(user, f"-c{rand.randint(8, 24)} -t1", "sleep 1")
        code, answer = verify(cluster)
        assert (code, answer["differing"]) == (0, 0), answer
        assert answer["compared"] >= 4
    lab.until(lambda: cluster.sshare()["root", ""].raw_usage > before + 8, what="jobs to end")
    assert verify(cluster)[1]["differing"] == 0
    assert spolicy(cluster, "shares")["alerts"] == []
    assert verify(cluster, "--set PriorityWeightFairshare=50000")[0] == 1


def test_allows_for_the_time_since_the_recalculation_and_no_more(bare_cluster):
    cluster = bare_cluster
    clock = Clock(cluster).start(policy("PriorityWeightAge=100000", "PriorityMaxAge=10:00:00"),
                                 slurmd=False)
    job = cluster.submit("ann")
    cluster.priority(job)
    clock.advance(HOUR)
    lab.until(lambda: cluster.priority(job).age >= 10000, what="age")
    for user in ("root", "ann"):
        assert verify(cluster, user=user)[0] == 0
        assert verify(cluster, "--set PriorityWeightAge=102000", user)[0] == 1


CLOUD = ("NodeName=c[1-9] NodeAddr=127.0.1.[1-9] CPUs=64 State=CLOUD\nResumeProgram=/bin/true\n"
         "SuspendProgram=/bin/true\nSuspendTime=600\nSuspendExcNodes=n1\n")


# One node and 32 CPUs: half of 1/nodes + 32/CPUs.
@pytest.mark.parametrize("settings", [
    CLOUD + "PartitionName=main Nodes=ALL Default=YES",
    CLOUD + "PartitionName=main Nodes=n1,c[1-4] Default=YES\nPartitionName=b Nodes=c[3-7]",
    "MaxNodeCount=100"], ids=["cloud", "cloud-in-no-partition", "MaxNodeCount"])
def test_the_cluster_has_the_size_that_the_controller_gives_it(bare_cluster, settings):
    cluster = bare_cluster
    cluster.start(policy("PriorityWeightJobSize=100000", settings), slurmd=False)
    job = cluster.submit("ann", "-c32 --mem=1 -w n1")
    if "CLOUD" in settings:
        expected = 7500
    else:
        expected = 25500 if cluster.version < (23, 2) else 75000
    eventually(lambda: cluster.priority(job).jobsize, expected)
    answer = spolicy(cluster, "whatif")
    assert answer["jobs"][0]["priority"] == pytest.approx(expected, abs=1)
    assert answer["alerts"] == [] and verify(cluster)[0] == 0


def test_with_no_database_shares_counts_what_is_running(bare_cluster):
    cluster = bare_cluster
    cluster.start(policy("PriorityWeightFairshare=10000",
                         parameters="fairshare=1/(1+user_running/16)"))
    running(cluster, "ann", "-c16")
    waiting = cluster.submit("ann", "-c64")
    eventually(lambda: cluster.priority(waiting).fairshare, 5000)
    recalculated(cluster)
    assert spolicy(cluster, "shares -u ann")["shares"][0]["fairshare"] == 0.5


def test_the_check_after_each_test_catches_a_missed_recalculation(bare_cluster):
    """With a period of an hour, an edit of a table stands for a change that the plugin missed."""
    cluster = bare_cluster
    cluster.write("users.csv", "user,bonus\nann,100\n")
    cluster.start(policy(parameters="user_data=users.csv,site=user.bonus", period="1h"),
                  slurmd=False)
    logged(cluster, "recalculated")
    cluster.submit("ann")
    assert_verified(cluster)
    cluster.write("users.csv", "user,bonus\nann,200\n")
    with pytest.raises(AssertionError, match="spolicy verify"):
        assert_verified(cluster)
