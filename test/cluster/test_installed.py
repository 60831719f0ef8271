# SPDX-License-Identifier: GPL-2.0-or-later
"""The products as a site gets them. test/install runs this file against each way of installing."""

import json
from pathlib import Path

import pytest

import lab

POLICY = """\
PriorityWeightFairshare=100000
PriorityDecayHalfLife=0
PriorityUsageResetPeriod=NONE
"""


def start(cluster, settings):
    """Four users in all with root, in accounts that each have a third of the shares."""
    cluster.add_accounts({"physics": ["heavy", "idle"], "biology": ["light"]})
    cluster.set_usage({("physics", "heavy"): 7500, ("biology", "light"): 2500})
    cluster.start(POLICY + settings)


def test_the_plugin_orders_real_jobs_by_a_formula(cluster):
    start(cluster, "PriorityParameters=fairshare=1-user_usage")
    plugin = lab.installation().plugin_dir / "priority_custom.so"
    assert str(plugin) in Path(f"/proc/{cluster.pid()}/maps").read_text()
    cluster.drain()
    heavy, light = (cluster.submit(user, "-c 64") for user in ("heavy", "light"))
    lab.until(lambda: [cluster.priority(job).priority for job in (heavy, light)] == [25000, 75000])

    explained = json.loads(cluster.run(f"spolicy explain --json {light}", "light"))["jobs"][0]
    assert (explained["priority"], explained["rank"]) == (75000, 1)
    cluster.resume()
    cluster.wait_for(light, "RUNNING")
    assert cluster.job(heavy)["JobState"] == "PENDING"


@pytest.mark.sanitize
@pytest.mark.parametrize("flags, factor", [
    ("", 3 / 4),  # only root ranks higher
    ("NO_FAIR_TREE", 2 ** -0.75),  # a quarter of the usage on a third of the shares
    ("DEPTH_OBLIVIOUS", 2 ** -0.75),
])
def test_sshare_loads_the_plugin_for_an_ordinary_user(cluster, flags, factor):
    start(cluster, f"PriorityFlags={flags}")
    lab.until(lambda: cluster.sshare(user="light")["biology", "light"].fairshare
              == pytest.approx(factor, abs=1e-6), what=f"a FairShare of {factor}")
    done = cluster.call("sshare -al", "light")
    assert (done.returncode, done.stderr) == (0, "")
