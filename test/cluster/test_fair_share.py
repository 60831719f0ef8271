# SPDX-License-Identifier: GPL-2.0-or-later
"""The corners of fair share: ties, parent and zero shares, new users, and the usage window."""

import json
import math

import pytest

from support import DAY, NO_DECAY, Clock, column, eventually, policy, recalculated, steadily

ALGORITHMS = ("", "PriorityFlags=NO_FAIR_TREE", "PriorityFlags=DEPTH_OBLIVIOUS")


def start(cluster, users, *lines, **options):
    """Reads the FAIRSHARE column, out of 1000, of a job of each user."""
    cluster.start(policy(NO_DECAY, "PriorityWeightFairshare=1000", *lines, **options), slurmd=False)
    cluster.drain()
    jobs = [cluster.submit(user) for user in users]
    return lambda: column(cluster, "fairshare", *jobs)


# Equal ratios tie too, however their quotients round.
@pytest.mark.parametrize("scale, shares", [(100, 1), (0.1, 3)], ids=["same", "same-ratio"])
def test_the_users_of_tied_accounts_are_ranked_together(cluster, scale, shares):
    cluster.add_accounts({"left": ["a", "b"], "right": ["c", "d"]})
    cluster.sacctmgr(f"modify account right set Fairshare={7 * shares}")
    cluster.sacctmgr("modify account left set Fairshare=7")
    cluster.set_usage({("left", "a"): scale, ("left", "b"): 9 * scale,
                       ("right", "c"): shares * scale, ("right", "d"): 9 * shares * scale})
    eventually(start(cluster, "abcd"), [800, 400, 800, 400])


@pytest.mark.sanitize
def test_a_new_user_has_their_real_factor_within_seconds(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    cluster.set_usage({("physics", "ann"): 1000})
    eventually(start(cluster, ["ann"], period="1h"), [500])
    cluster.sacctmgr("add user bob account=physics")
    eventually(lambda: ("physics", "bob") in cluster.assoc_usage(), True)
    job = cluster.submit("bob")
    eventually(lambda: column(cluster, "fairshare", job), [667], seconds=10)


def test_depth_oblivious_counts_an_idle_sibling_before_anyone_runs_sshare(cluster):
    cluster.add_accounts({"physics": ["heavy", "idle"], "biology": ["other"]})
    cluster.set_usage({("physics", "heavy"): 800, ("physics", "idle"): 100,
                       ("biology", "other"): 100})
    factors = start(cluster, ["heavy"], "PriorityFlags=DEPTH_OBLIVIOUS")
    # Both levels are over their shares, so this is plain usage over shares: 0.8 / (1/6).
    steadily(cluster, factors, [round(1000 * 2 ** -4.8)])
    assert cluster.sshare()["physics", "heavy"].fairshare == pytest.approx(2 ** -4.8, abs=1e-6)


def test_users_at_fairshare_parent_always_have_the_same_factor(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"], "biology": ["cy"]})
    cluster.sacctmgr("modify user ann,bob set Fairshare=parent")
    cluster.set_usage({("physics", "ann"): 600, ("biology", "cy"): 300})
    factors = start(cluster, ["ann", "bob", "cy"])
    eventually(factors, [500, 500, 750])
    cluster.sacctmgr("modify account physics set Fairshare=4")
    eventually(factors, [750, 750, 250])
    settings = cluster.settings
    for flags in ALGORITHMS[1:]:
        cluster.reconfigure(f"{settings}\n{flags}")
        eventually(factors, [500, 500, 250])
        shares = cluster.sshare()
        assert shares["physics", "ann"].fairshare == shares["physics", "bob"].fairshare == 0.5


def test_zero_shares_rank_last_and_stay_finite(cluster):
    cluster.add_accounts({"physics": ["idle", "busy"]})
    cluster.sacctmgr("modify user idle set Fairshare=0")
    cluster.set_usage({("physics", "busy"): 600})
    factors = start(cluster, ["idle", "busy"])
    eventually(factors, [333, 667])
    assert cluster.sshare()["physics", "idle"].level_fs == 0

    cluster.sacctmgr("modify user busy,root set Fairshare=0")
    cluster.sacctmgr("modify account physics set Fairshare=0")
    settings = cluster.settings
    for flags in ALGORITHMS:
        cluster.reconfigure(f"{settings}\n{flags}")
        recalculated(cluster)
        idle, busy = factors()
        assert 0 <= idle == busy <= 1000
        assert all(1 <= job.priority <= 1000 for job in cluster.squeue())
        assert all(math.isfinite(share.fairshare or 0) for share in cluster.sshare().values())


def test_shares_with_no_usage_are_strict_json(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    eventually(start(cluster, ["ann"]), [1000])
    shares = json.loads(cluster.run("spolicy shares --json"), parse_constant=pytest.fail)["shares"]
    assert [row["fairshare"] for row in shares if row["user"] == "ann"] == [1]


def test_usage_from_before_a_window_fades_evenly_and_follows_slurms_changes(cluster):
    cluster.add_accounts({"physics": ["ann", "bob", "cy"]})
    cluster.set_usage({("physics", "ann"): 10000, ("physics", "bob"): 20000,
                       ("physics", "cy"): 40000})
    clock = Clock(cluster).start(
        policy(NO_DECAY, parameters="usage_window=10d,site=account_raw_usage"), slurmd=False)
    cluster.drain()
    job = cluster.submit("ann")

    def in_window(expected):
        eventually(lambda: column(cluster, "site", job), [pytest.approx(expected, abs=10)])

    in_window(70000)
    clock.advance(2.55 * DAY)
    in_window(70000 * 0.745)
    assert cluster.sshare()["physics", ""].raw_usage == 70000
    cluster.sacctmgr("modify user bob where account=physics set RawUsage=0")
    in_window(50000 * 0.745)
    cluster.sacctmgr("delete user cy")
    eventually(lambda: ("physics", "cy") in cluster.sshare(), False)
    recalculated(cluster)
    in_window(50000 * 0.745)
    clock.advance(7.6 * DAY)  # a window is exact to one bucket, a hundredth of its length
    in_window(0)
