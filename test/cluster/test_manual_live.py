# SPDX-License-Identifier: GPL-2.0-or-later
"""The manual's examples that need a cluster. A function `scene_NAME` sets up the scene NAME."""

import re

import pytest

import lab
import manual
from grant_support import NO_ROOM, come_to, with_grants
from support import (HOUR, Clock, all_running, eventually, finish, recalculate_now,
                     wait_for_accrual, with_base)

ACCOUNTS = {"physics": ["ann", "bob"], "biology": ["cat"]}


def scene_multifactor(cluster):
    """Four jobs wait under multifactor."""
    cluster.add_accounts(ACCOUNTS)
    cluster.set_usage({("physics", "ann"): 9000, ("physics", "bob"): 2000, ("biology", "cat"): 500})
    cluster.start("PriorityWeightFairshare=100000", plugin="multifactor", slurmd=False)
    cluster.drain()
    for user in ("ann", "ann", "bob", "cat"):
        cluster.priority(cluster.submit(user))


def scene_campus(cluster):
    """Under the manual's first policy, jobs 1 to 3 have run, 4 runs, and 5 to 8 have waited half a
    day. GPUs have become dearer since job 3 used them."""
    page = (manual.TOP / "docs/install.md").read_text().split("## A first policy")[1]
    weights, policy = re.findall(r"```ini\n(.*?)```", page, re.S)[:2]

    def settings(gpu):
        return with_base(
            f"{weights}SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1,"
            "bf_window=10080\n"
            f"PartitionName=main Nodes=ALL Default=YES TRESBillingWeights=CPU=1,GRES/gpu={gpu}")

    cluster.add_accounts(ACCOUNTS)
    cluster.write("priority.policy", policy)
    clock = Clock(cluster).start(settings(gpu=4))
    past = all_running(cluster, {"ann": "-c32", "bob": "-c8", "cat": "-c4 --gres=gpu:2"})
    clock.advance(30 * HOUR)
    for job in past.values():
        finish(cluster, job)
    all_running(cluster, {"ann": "-c60 -t1-0"})
    waiting = [cluster.submit(user, options) for user, options in (
        ("bob", "-c16 -t8:00:00"), ("ann", "-c8 -t1:30:00"), ("ann", "-c8 -t1:30:00"),
        ("cat", "-c32 -t2-0"))]
    wait_for_accrual(cluster, *waiting)
    clock.advance(12 * HOUR)
    cluster.configure(settings(gpu=16))
    recalculate_now(cluster)
    eventually(lambda: [cluster.job(job)["Reason"] for job in waiting],
               ["Priority", "Priority", "Priority", "Resources"])
    lab.until(lambda: "N/A" not in cluster.run("squeue -h -t PD -o %S"), what="backfill's plan")


def scene_researcher(cluster):
    """Eight CPUs are idle for three days, until job 2 is due. ann's job 3 asks for a week."""
    cluster.add_accounts(ACCOUNTS)
    cluster.sacctmgr(f"modify account physics set GrpTRESMins=cpu={5000 * 60}")
    cluster.set_usage({("physics", "ann"): 3000 * HOUR, ("biology", "cat"): 500 * HOUR},
                      {("physics", "ann"): {"cpu": 3000 * HOUR}})
    cluster.start(with_base(
        "PriorityWeightFairshare=100000\n"
        "SchedulerParameters=batch_sched_delay=0,bf_interval=1,bf_window=20160"))
    all_running(cluster, {"cat": "-c56 -t3-0"})
    cluster.submit("cat", "-c64 -t1-0")
    cluster.submit("ann", "-c8 -t7-0")
    lab.until(lambda: "N/A" not in cluster.run("squeue -h -t PD -o %S"), what="backfill's plan")


def scene_grants(cluster):
    """Under the policy of grants.md, biology has used 3,840 hours, and its job 4 is stopped."""
    page = (manual.TOP / "docs/grants.md").read_text()
    rules, table = (page.split(f"```{kind}\n")[1].split("```")[0] for kind in ("ini", "csv"))
    cluster.add_accounts(ACCOUNTS)
    (cluster.dir / "shared").mkdir()
    clock = Clock(cluster)
    clock.advance_to(2031, 3, 4)
    clock.start(with_grants(cluster, table, rules=rules, parameters=",publish_dir=shared"))
    past = all_running(cluster, {"cat": "-c32 -t5-0:01", "ann": "-c4 -t5-0:01"})
    clock.advance(120 * HOUR)
    for job in past.values():
        finish(cluster, job)
    all_running(cluster, {"ann": "-c8 -t1-0"})
    come_to(cluster, {cluster.submit("cat", "-c32 -t8:00:00"): NO_ROOM})
    lab.until(lambda: "take 192" in cluster.call("spolicy balance", "ann").stdout,
              what="the published balances")


@pytest.mark.parametrize("page, scene", manual.pages_and_scenes(live=True))
def test_the_examples_show_real_output(cluster, page, scene):
    globals()[f"scene_{scene}"](cluster)

    def run(script, user):
        return cluster.call(script, user).stdout.replace(str(cluster.dir), "/etc/slurm")

    manual.check(page, scene, run, manual.same_on_a_cluster)
