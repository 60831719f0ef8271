# SPDX-License-Identifier: GPL-2.0-or-later
"""The recipes that have a policy file, as shipped in etc/. Expected values are worked out by hand.

In Fair Tree's ranks the user root, who has used nothing, comes first.
"""

import re

import pytest

import lab
from support import (DAY, HOUR, Clock, all_running, column, eventually, file_recipe, finish,
                     recalculated, running, steadily, wait_for_accrual, waiting_interactively)

# No slurmd runs on these, and salloc needs none.
MANY_NODES = ("NodeName=f[1-1250] NodeAddr=127.0.[1-5].[1-250] CPUs=3 RealMemory=4096 State=IDLE\n"
              "PartitionName=main Nodes=f[1-1250] Default=YES")
# A year far enough ahead. Its 3 March is a Monday.
YEAR = 2031


def started(cluster, settings, month=3, day=4, **options):
    """A controller whose clock says noon on that day, and whose ledgers have begun."""
    clock = Clock(cluster)
    clock.advance_to(YEAR, month, day)
    clock.start(settings, **options)
    recalculated(cluster)
    return clock


def allocate(cluster, user, options):
    cluster.run(f"salloc --no-shell {options}", user)


def use(cluster, clock, hours, options):
    """Each user runs a job with their options for that long, and a few seconds."""
    jobs = all_running(cluster, options)
    clock.advance(hours * HOUR)
    for job in jobs.values():
        finish(cluster, job)


def test_the_manual_shows_each_policy_file_as_it_is_shipped():
    page = (lab.SOURCE_DIR / "docs/recipes.md").read_text()
    shown = re.findall(r"```ini\n([^`]*file=(\S+)\n)```\n\n.*:\n\n```ini\n([^`]*)```", page)
    assert len(shown) == 14
    for settings, name, text in shown:
        header = "".join(f"#   {line}\n" for line in settings.splitlines())
        assert (lab.SOURCE_DIR / "etc" / name).read_text().endswith(f"{header}\n{text}")


def test_wide_jobs_and_overspent_projects(cluster):
    cluster.add_accounts({"climate": ["ann"], "fusion": ["bob"], "genomics": ["cy"]})
    clock = started(cluster, file_recipe(cluster, "Wide jobs and overspent projects", MANY_NODES),
                    slurmd=False)
    for user in ("ann", "bob", "cy"):
        allocate(cluster, user, "-N 10")
    clock.advance(95 * HOUR)  # 950 node-hours each, of 1,000, 900 and 700
    cluster.run("scontrol update PartitionName=main State=DOWN")
    jobs = [cluster.submit("ann", f"-N {nodes}") for nodes in (99, 100, 500, 1000)]
    jobs += [cluster.submit("bob"), cluster.submit("cy")]
    days = [365, 370, 375, 380, 335, 0]
    eventually(lambda: column(cluster, "site", *jobs), [1440 * each for each in days])
    # Equal shares and equal use tie in Fair Tree but for seconds; none is below a quarter.
    assert all(360 <= points <= 1080 for points in column(cluster, "fairshare", *jobs))


def test_size_patience_and_mondays(bare_cluster):
    cluster = bare_cluster
    clock = started(cluster, file_recipe(cluster, "Size, patience and Mondays", MANY_NODES), day=2,
                    slurmd=False)
    cluster.drain("f[1-1250]")
    jobs = [cluster.submit("ann", options) for options in ("-N 10 -t 60", "-N 40 -t 6:00:00")]
    wait_for_accrual(cluster, *jobs)
    clock.advance(3 * HOUR)  # 10 * 3^2, and 40 * 0.5^2
    eventually(lambda: column(cluster, "priority", *jobs), pytest.approx([90, 10], abs=1))
    clock.advance(21 * HOUR)  # Monday: 10 * 24^2 and 40 * 4^2, and a quarter and all of 10^9
    eventually(lambda: column(cluster, "priority", *jobs),
               pytest.approx([250_005_760, 1_000_000_640], abs=5))


def test_quotas_that_carry_over(cluster):
    cluster.add_accounts({"climate": ["ann"], "fusion": ["bob"]})
    partitions = "PartitionName=main Nodes=ALL Default=YES\nPartitionName=shut Nodes=ALL State=DOWN"
    clock = started(cluster, file_recipe(cluster, "Quotas that carry over", partitions))
    use(cluster, clock, 10, {"ann": "-c 4", "bob": "-c 15"})
    # Of 100 hours, ann carries 60 into April and may use 260. bob owes 50, and may use 150.
    clock.advance_to(YEAR, 4, 2)
    use(cluster, clock, 10, {"ann": "-c 25", "bob": "-c 16"})
    jobs = [cluster.submit(user, "-p shut") for user in ("ann", "bob")]
    steadily(cluster, lambda: column(cluster, "qos", *jobs), [1_000_000, 0])
    use(cluster, clock, 1, {"ann": "-c 11"})
    eventually(lambda: column(cluster, "qos", *jobs), [0, 0])
    clock.advance_to(YEAR, 5, 1)
    eventually(lambda: column(cluster, "qos", *jobs), [1_000_000, 1_000_000])


def test_discounts(cluster):
    users = {"ann": "-N 1025", "bob": "-N 900", "cy": "-N 1200 -q preemptible", "di": "-N 1"}
    cluster.add_accounts({"physics": list(users)})
    cluster.sacctmgr("add qos preemptible")
    cluster.sacctmgr("modify user cy set QOS+=preemptible")
    clock = started(cluster, file_recipe(cluster, "Discounts", MANY_NODES), slurmd=False)
    for user, options in users.items():
        allocate(cluster, user, options)
    clock.advance(HOUR)
    cluster.run("scontrol update PartitionName=main State=DOWN")
    jobs = [cluster.submit(user) for user in users]
    # Each second costs them 820, 900, 0 and 1.
    eventually(lambda: column(cluster, "fairshare", *jobs), [4000, 2000, 8000, 6000])


def test_condo(cluster):
    cluster.add_accounts({"climate": [], "fusion": ["bob"]})
    cluster.add_accounts({"ice": ["ann"]}, parent="climate")
    partitions = "\n".join(f"PartitionName={name} Nodes=ALL" for name in ("ocean", "plasma", "all"))
    clock = started(cluster, file_recipe(cluster, "Condo", partitions))
    use(cluster, clock, 1, {"ann": "-p ocean -c 60", "bob": "-p ocean -c 1"})
    cluster.drain()
    for user in ("ann", "bob"):
        cluster.submit(user, "-p ocean,plasma,all")
    # ann's use was free, so she ties with root.
    eventually(lambda: {(row.user, row.partition): row.priority for row in cluster.sprio()}, {
        ("ann", "ocean"): 1_010_000, ("ann", "plasma"): 10_000, ("ann", "all"): 10_000,
        ("bob", "ocean"): 3333, ("bob", "plasma"): 1_003_333, ("bob", "all"): 3333})


def test_fair_share_in_each_partition(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    partitions = "\n".join(f"PartitionName={name} Nodes=ALL" for name in ("a", "b", "idle"))
    clock = started(cluster, file_recipe(cluster, "Fair share in each partition", partitions))
    running(cluster, "ann", "-p a -c 60")
    running(cluster, "bob", "-p b -c 1")
    clock.advance(DAY)
    cluster.drain()
    for user in ("ann", "bob"):
        cluster.submit(user, "-p a,b,idle")
    eventually(lambda: {(row.user, row.partition): row.fairshare for row in cluster.sprio()}, {
        ("ann", "a"): 3333, ("ann", "b"): 6667, ("ann", "idle"): 10000,
        ("bob", "a"): 6667, ("bob", "b"): 3333, ("bob", "idle"): 10000})


def test_teaching(bare_cluster):
    cluster = bare_cluster
    clock = started(cluster, file_recipe(cluster, "Teaching"), day=7, slurmd=False)  # a Friday
    cluster.drain()
    jobs = [cluster.submit("ann"), waiting_interactively(cluster, "bob", "salloc")]
    for day, hour, points in (7, 16, 10**6), (7, 17, 0), (10, 9, 10**6), (15, 12, 0):
        clock.advance_to(YEAR, 3, day, hour)
        eventually(lambda: column(cluster, "qos", *jobs), [0, points])
