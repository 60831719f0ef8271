# SPDX-License-Identifier: GPL-2.0-or-later
"""The short recipes of docs/recipes.md, taken from the page. test_sites.py has the others."""

import re
from pathlib import Path

import pytest

import lab
from support import (DAY, HOUR, NO_DECAY, Clock, column, eventually, finish, policy, recipe,
                     running, wait_for_accrual)


def test_every_recipe_has_a_test():
    tests = "".join(file.read_text() for file in Path(__file__).parent.glob("test_*.py"))
    page = (lab.SOURCE_DIR / "docs/recipes.md").read_text()
    headings = re.findall(r"^## (.*)", page, re.MULTILINE)
    tested = re.findall(r'(?:recipe|Centre)\(\s*(?:cluster, )?"(.*?)"', tests)
    assert headings and [each for each in headings if each not in tested] == []


def test_expansion_factor(bare_cluster):
    cluster = bare_cluster
    clock = Clock(cluster).start(policy(recipe("Expansion factor")), slurmd=False)
    cluster.drain()
    jobs = [cluster.submit("ann", limit) for limit in ("-t 60", "-t 10:00:00", "-t 5-0", "")]
    wait_for_accrual(cluster, *jobs)
    clock.advance(20 * HOUR)
    eventually(lambda: column(cluster, "age", *jobs), pytest.approx([10000, 2000, 167, 0], abs=2))


def test_deadline(bare_cluster):
    cluster = bare_cluster
    clock = Clock(cluster).start(policy(recipe("Deadline")), slurmd=False)
    cluster.drain()
    jobs = [cluster.submit("ann", "-t 60"),
            cluster.submit("ann", f"-t 60 --deadline={clock.date(13 * HOUR)}"),
            cluster.submit("ann", f"-t 60 --deadline={clock.date(3 * DAY)}")]
    eventually(lambda: column(cluster, "site", *jobs), pytest.approx([0, 5000, 0], abs=5))
    clock.advance(6 * HOUR)
    eventually(lambda: column(cluster, "site", *jobs), pytest.approx([0, 7500, 0], abs=5))


def test_no_flooding(bare_cluster):
    cluster = bare_cluster
    cluster.start(policy(recipe("No flooding")), slurmd=False)
    cluster.drain()
    jobs = [cluster.submit(user) for user in ("ann", "ann", "ann", "ann", "bob")]
    eventually(lambda: column(cluster, "priority", *jobs), [12000, 6000, 4000, 3000, 12000])
    cluster.run(f"scancel {jobs[0]}")
    eventually(lambda: column(cluster, "priority", *jobs[1:]), [12000, 6000, 4000, 12000])


def test_running_usage(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    cluster.set_usage({("physics", "ann"): 1000})  # so she ranks second of two throughout
    cluster.start(policy(recipe("Running usage")))
    first, second = running(cluster, "ann", "-c 32"), running(cluster, "ann", "-c 32")
    waiting = cluster.submit("ann", "-c 64")
    eventually(lambda: column(cluster, "fairshare", waiting), [pytest.approx(5000 / 3, abs=1)])
    finish(cluster, second)
    eventually(lambda: column(cluster, "fairshare", waiting), [2500])
    cluster.drain()
    finish(cluster, first)
    eventually(lambda: column(cluster, "fairshare", waiting), [5000])


def test_a_gpu_ledger(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    cluster.set_usage({("physics", "ann"): 1e6})
    clock = Clock(cluster).start(policy(recipe("A GPU ledger"), NO_DECAY))
    job = running(cluster, "bob", "--gres=gpu:2")
    clock.advance(100)
    finish(cluster, job)
    cluster.drain()
    jobs = [cluster.submit(user, options) for options in ("", "--gres=gpu:1")
            for user in ("ann", "bob")]
    # root, who has used nothing, is first of three in both.
    eventually(lambda: column(cluster, "fairshare", *jobs), [3333, 6667, 6667, 3333])
