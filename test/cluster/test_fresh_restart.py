# SPDX-License-Identifier: GPL-2.0-or-later
"""Whatever the plugin keeps between recalculations, after any change it reports what a freshly
started controller does."""

import pytest

from random_site import HARDWARE, QOS, RandomSite, differences, report
from support import (DAY, NO_DECAY, Clock, eventually, policy, recalculated, recalculations,
                     wait_for_accrual)

FORMULAS = (
    "fairshare=min(level_fs,1)*fair_tree,age=min(wait/time_limit,9)/9*(wait>1h),"
    "jobsize=cpus/account_max(cpus)/user_rank(),assoc=default(account.boost,assoc_factor),"
    "partition=partition_factor*billing/partition_sum(billing),qos=if(qos=='low',gpus,qos_factor),"
    "site=site_factor+100*user_count()+queue_sum(mem_gb)+nodes+1000*account_shares,"
    "account_data=/etc/slurm/accounts.csv")


def changes(site):
    """{name: function}, each of which changes one thing at random."""
    cluster, pick, number = site.cluster, site.random.choice, site.random.randint

    def plain_job():
        return pick([job.job_id for job in cluster.squeue("-t PENDING")
                     if job.name.isdigit() and job.priority > 0])

    def update(fields):
        return lambda: cluster.run(f"scontrol update job {plain_job()} {fields()}")

    def member():
        account, user = pick(site.members)[:2]
        return f"user {user} where account={account}"

    def scontrol(arguments):
        return lambda: cluster.run(f"scontrol {arguments}")

    def release():
        cluster.run(f"scontrol release {site.jobs[0]}")
        wait_for_accrual(cluster, site.jobs[0])  # sprio lists it only from then

    def add_user():
        cluster.sacctmgr(f"add user newcomer account={site.accounts[0]}")
        site.members.append((site.accounts[0], "newcomer"))
        cluster.submit("newcomer")

    def change_account():
        account, user = site.members[0]
        cluster.sacctmgr(f"add account extra parent={account}")
        cluster.sacctmgr(f"add user {user} account=extra")
        job = cluster.submit(user, f"-A {account} -p a")
        recalculated(cluster)
        cluster.run(f"scontrol update job {job} Account=extra")

    return {
        "submit": lambda: [site.submit() for _ in range(3)],
        "cancel": lambda: cluster.run(f"scancel {plain_job()}"),
        "hold": lambda: cluster.run(f"scontrol hold {plain_job()}"),
        "release": release,
        "split an array": scontrol(f"update job {site.jobs[1]}_2 Nice=40"),
        "nice": update(lambda: f"Nice={number(-900, 900)}"),
        "site factor": update(lambda: f"SiteFactor={number(1, 900)}"),
        "admin's priority": update(lambda: f"Priority={number(1, 900)}"),
        "time limit": update(lambda: f"TimeLimit={number(2, 900)}"),
        "size": update(lambda: "NumCPUs=14 NumTasks=14 CPUsPerTask=1"),
        "memory": update(lambda: f"MinMemoryNode={number(1000, 9000)}"),
        "job's QOS": update(lambda: f"QOS={pick(QOS)}"),
        "job's partition": update(lambda: "Partition=b"),
        "job's account": change_account,
        "defer": update(lambda: "StartTime=now+90days"),
        "dependency": update(lambda: f"Dependency=afterany:{cluster.submit('root', '--hold')}"),
        "partition factor": scontrol(f"update PartitionName=c PriorityJobFactor={number(5, 9)}"),
        "partition tier": scontrol("update PartitionName=a PriorityTier=7"),
        "partition nodes": scontrol("update PartitionName=a Nodes=n1,spare[2-3]"),
        "partition time": scontrol("update PartitionName=b MaxTime=9-0"),
        "new partition": scontrol("create PartitionName=d Nodes=n1 PriorityJobFactor=11"),
        "new node": scontrol("create NodeName=late CPUs=48 RealMemory=9000 State=FUTURE"),
        "node down": scontrol("update NodeName=spare2 State=DOWN Reason=test"),
        "QOS priority": lambda: cluster.sacctmgr(f"modify qos low set Priority={number(21, 60)}"),
        "new QOS": lambda: cluster.sacctmgr("add qos top Priority=100"),
        "user's shares": lambda: cluster.sacctmgr(
            f"modify {member()} set Fairshare={number(50, 99)}"),
        "user's priority": lambda: cluster.sacctmgr(
            f"modify {member()} set Priority={number(61, 99)}"),
        "account's shares": lambda: cluster.sacctmgr(
            f"modify account {pick(site.accounts)} set Fairshare={number(101, 900)}"),
        "move an account": lambda: cluster.sacctmgr(
            f"modify account {site.accounts[2]} set parent={site.accounts[1]}"),
        "clear usage": lambda: cluster.sacctmgr(f"modify {member()} set RawUsage=0"),
        "new user": add_user,
        "table": lambda: cluster.write("/etc/slurm/accounts.csv",
                                       f"account,boost\n{site.accounts[0]},0.{number(1, 9)}\n"),
    }


@pytest.mark.slow
@pytest.mark.parametrize("seed, part, together, parameters", [
    (11, slice(None), 2, ""), (12, slice(0, None, 2), 1, FORMULAS),
    (13, slice(1, None, 2), 1, FORMULAS)], ids=["plain", "formulas-even", "formulas-odd"])
def test_after_each_change_priorities_are_those_of_a_fresh_start(cluster, seed, part, together,
                                                                 parameters):
    site = RandomSite(cluster, seed)
    cluster.write("/etc/slurm/accounts.csv", "account,boost\nacct1,0.5\n")
    clock = Clock(cluster).start(policy(HARDWARE, NO_DECAY, "MaxNodeCount=8\nTreeWidth=65533",
                                        parameters=parameters), slurmd=False)
    cluster.drain()
    site.fill_queue(clock, 24)
    clock.advance(DAY)
    todo = list(changes(site).items())[part]
    site.random.shuffle(todo)
    recalculated(cluster)

    wrong = {}
    for first in range(0, len(todo), together):
        step = dict(todo[first:first + together])
        for change in step.values():
            change()
        recalculated(cluster)
        kept = report(cluster)
        cluster.stop()
        before = recalculations(cluster)
        clock.start(slurmd=False, options="-R")  # -R keeps what scontrol did to partitions
        eventually(lambda: recalculations(cluster) > before, True)
        if found := differences(report(cluster), kept):
            wrong[" and ".join(step)] = found[:5]
    assert not wrong, "\n".join(f"{name}: {line}" for name in wrong for line in wrong[name])
