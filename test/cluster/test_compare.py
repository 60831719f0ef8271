# SPDX-License-Identifier: GPL-2.0-or-later
"""multifactor and priority/custom, started from the same saved state, report the same."""

import struct

import pytest

import lab
from random_site import HARDWARE, RandomSite, differences, report
from support import DAY, Clock, all_running, recalculations, with_base

BASE = with_base(HARDWARE) + "\n"


def last_decay(cluster):
    saved = lab.until(lambda: list(cluster.state_dir.glob("priority_last_decay_ran")))[0]
    try:
        return struct.unpack(">qq", saved.read_bytes())[0]
    except (FileNotFoundError, struct.error):  # being replaced
        return 0


def wait_for_multifactor(cluster, since):
    lab.until(lambda: last_decay(cluster) > since, what="multifactor's recalculation")


def prepare(cluster, seed, running):
    """Leaves the controller stopped, and its state saved."""
    site = RandomSite(cluster, seed)
    clock = Clock(cluster).start(BASE, plugin="multifactor", slurmd=running)
    if running:
        all_running(cluster, {user: f"-A {account} -p b -t 25-0 -c 3 --mem=9G --gres=gpu:1"
                              for account, user, *_ in site.members[:3]})
    cluster.drain()
    site.fill_queue(clock, 30)
    before = last_decay(cluster)
    clock.restart(slurmd=False)
    wait_for_multifactor(cluster, before)
    cluster.stop()
    cluster.save_state()
    # Over a long gap, multifactor decays the usage of running jobs too much.
    clock.advance(2 if running else 2 * DAY)
    return clock


def ours(cluster, clock, settings):
    cluster.restore_state()
    before = recalculations(cluster)
    clock.start(BASE + settings, plugin="custom", slurmd=False)
    lab.until(lambda: recalculations(cluster) > before, what="the first recalculation")
    result = report(cluster)
    cluster.kill()
    return result


def multifactor(cluster, clock, settings):
    cluster.restore_state()
    before = last_decay(cluster)
    clock.start(BASE + settings, plugin="multifactor", slurmd=False)
    wait_for_multifactor(cluster, before)
    result = report(cluster)
    cluster.kill()
    return result


def flags(*each):
    return [f"PriorityFlags={flag}" for flag in each]


@pytest.mark.parametrize("seed, running, variants", [
    (1, False, ["", *flags("NO_FAIR_TREE", "ACCRUE_ALWAYS", "INCR_ONLY", "NO_NORMAL_ALL")]),
    (2, False, flags("NO_NORMAL_ASSOC", "NO_NORMAL_PART", "NO_NORMAL_QOS", "NO_NORMAL_TRES",
                     "NO_FAIR_TREE\nFairShareDampeningFactor=3")),
    (3, False, ["PriorityFavorSmall=YES", "PriorityMaxAge=1-0\nPriorityDecayHalfLife=1-0",
                *flags("SMALL_RELATIVE_TO_TIME", "SMALL_RELATIVE_TO_TIME\nPriorityFavorSmall=YES",
                       "NO_FAIR_TREE,ACCRUE_ALWAYS,NO_NORMAL_PART")]),
    (4, True, ["", "BurstBufferType=burst_buffer/custom",
               *flags("CALCULATE_RUNNING", "MAX_TRES", "MAX_TRES_GRES",
                      "NO_FAIR_TREE,CALCULATE_RUNNING")]),
], ids=["algorithms", "normalising", "size-and-age", "running-jobs"])
def test_every_number_is_multifactors(cluster, seed, running, variants):
    clock = prepare(cluster, seed, running)
    wrong = {}
    for settings in variants:
        expected = multifactor(cluster, clock, settings)
        assert len({key[1] for key in expected if key[0] == "sprio"}) >= 25
        scheduled = [key[1] for key in expected if key[0] == "scheduler"]
        assert len(scheduled) > len(set(scheduled)) >= 25  # some in several partitions
        seen = ours(cluster, clock, settings)
        if (23, 2) <= cluster.version < (23, 11, 6):
            # There multifactor starts before the jobs are loaded, and so counts a running job's
            # whole time limit as still to run.
            expected |= {key: seen[key] for key in expected if "tres_run_mins" in key}
        wrong[settings] = differences(expected, seen)
    assert not any(wrong.values()), "\n".join(
        f"{settings!r}, {len(lines)} in all: {line}"
        for settings, lines in wrong.items() for line in lines[:8] + lines[8:][-8:])


@pytest.mark.parametrize("seed", [5, 6])
def test_depth_oblivious_is_multifactors_once_that_has_seen_every_user(cluster, seed):
    clock = prepare(cluster, seed, running=False)
    settings = ("PriorityFlags=DEPTH_OBLIVIOUS\nPriorityCalcPeriod=1\nPriorityMaxAge=1-0\n"
                "MessageTimeout=100")
    seen = ours(cluster, clock, settings)

    # multifactor is right only in a pass that follows `sshare -a`. A fast clock brings that on.
    cluster.restore_state()
    before = last_decay(cluster)
    cluster.start(BASE + settings, plugin="multifactor", slurmd=False,
                  env=lab.faketime(f"@{clock.date(form='%Y-%m-%d %H:%M:%S')} x15"))
    wait_for_multifactor(cluster, before)
    cluster.sshare()
    wait_for_multifactor(cluster, last_decay(cluster))
    assert differences(report(cluster), seen) == []
