# SPDX-License-Identifier: GPL-2.0-or-later
"""The example policies of etc/, as shipped, included as docs/recipes.md says.

They keep the default period of five minutes, so a reconfigure brings each recalculation forward.
"""

import time

import pytest

import lab
from lab.services import MUNGE_SOCKET
from support import (DAY, HOUR, MINUTE, Clock, accounted, all_running, column, decayed,
                     eventually, finish, job_time, recalculate_now, recipe, running, site_recipe,
                     span, wait_for_accrual)

WEEK = 7 * DAY


def start_order(cluster, jobs):
    """Let jobs that each fill the node start one after the other."""
    order = []
    cluster.resume()
    for _ in jobs:
        order.append(lab.until(lambda: cluster.squeue("-t RUNNING"), what="a job")[0].job_id)
        cluster.run(f"scancel {order[-1]}")
    return order


def set_up_projects(cluster):
    cluster.add_accounts({"physics": ["ann", "bob", "cy"], "biology": ["di", "ann"],
                          "geology": ["ed"]})
    return Clock(cluster), site_recipe("Projects with end dates")


def test_projects_columns_end_date_and_start_order(cluster):
    clock, settings = set_up_projects(cluster)
    cluster.set_usage({("physics", "bob"): 7e6, ("biology", "di"): 3e6})
    clock.advance_to_noon()
    clock.start(settings)
    cluster.drain()
    jobs = [cluster.submit(user, f"-c 64 -t 10 -p {partition}") for user, partition in
            (("ed", "long"), ("bob", "long"), ("cy", "medium"), ("di", "medium"), ("ann", "short"))]
    wait_for_accrual(cluster, *jobs)
    clock.advance(1700)
    recalculate_now(cluster)

    # Shares are 3, 2 and 1 users of 6. geology, in the sample table, ended in 2020.
    physics, biology = 2 ** (-0.7 / (3 / 6)), 2 ** (-0.3 / (2 / 6))
    assert column(cluster, "fairshare", *jobs) == pytest.approx(
        [1e6, 1e6 * physics, 1e6 * physics, 1e6 * biology, 1e6 * physics], rel=1e-4)
    assert column(cluster, "partition_factor", *jobs) == [0, 0, 172800, 172800, 345600]
    assert column(cluster, "qos", *jobs) == [0, 1e6, 1e6, 1e6, 1e6]
    for row in cluster.sprio():
        assert 1700 <= row.age <= clock.now() - job_time(cluster, row.job_id, "AccrueTime")
        assert int(cluster.job(row.job_id)["Priority"]) == pytest.approx(
            row.age + row.fairshare + row.partition_factor + row.qos, abs=1)
    shares = cluster.sshare()
    assert shares["biology", ""].norm_shares == pytest.approx(1 / 3, abs=1e-6)
    assert [shares[member].fairshare for member in
            (("physics", "ann"), ("physics", "bob"), ("biology", "ann"))] == pytest.approx(
                [physics, physics, biology], rel=1e-4)

    # The last day still counts; the day after it does not.
    cluster.write("/etc/slurm/projects.csv",
                  f"account,end_date\ngeology,2020-03-31\nbiology,{clock.date(form='%d.%m.%Y')}\n")
    recalculate_now(cluster)
    assert column(cluster, "qos", *jobs) == [0, 1e6, 1e6, 1e6, 1e6]
    clock.advance(25 * HOUR)
    recalculate_now(cluster)
    assert column(cluster, "qos", *jobs) == [0, 1e6, 1e6, 0, 1e6]
    assert column(cluster, "age", *jobs) == [86400] * 5
    assert start_order(cluster, jobs) == [jobs[index] for index in (4, 2, 1, 0, 3)]


def test_projects_usage_leaves_the_window_but_not_slurms_counters(cluster):
    clock, settings = set_up_projects(cluster)
    clock.start(settings)
    runs = {}
    for user, idle in (("bob", 9 * DAY), ("di", 0)):
        job = running(cluster, user, "-c 10")
        clock.advance(HOUR)
        finish(cluster, job)
        runs[user] = span(cluster, job)
        clock.advance(idle)
    cluster.drain()
    jobs = [cluster.submit(user) for user in ("cy", "di")]

    def left(user):
        return 10 * decayed(*runs[user], clock.now(), WEEK)

    clock.advance(4 * DAY)
    recalculate_now(cluster)
    part = left("bob") / (left("bob") + left("di"))
    assert column(cluster, "fairshare", *jobs) == pytest.approx(
        [1e6 * 2 ** (-part * 2), 1e6 * 2 ** (-(1 - part) * 3)], rel=1e-3)

    clock.restart()
    clock.advance(DAY + 4 * HOUR)
    recalculate_now(cluster)
    assert column(cluster, "fairshare", *jobs) == [1e6, 125000]
    bob = cluster.sshare()["physics", "bob"]
    assert (bob.norm_usage, bob.fairshare) == (0, 1)
    assert bob.raw_usage == pytest.approx(left("bob"), rel=1e-3)


def test_gpu_lab_worked_example(cluster):
    cluster.add_accounts({"vision": ["a", "b", "c"], "speech": ["d"]})
    cluster.sacctmgr("modify user a,b,c set Fairshare=100")
    # What 15,000 and 5,000 have decayed to, one day before the moment of the example.
    cluster.set_usage({("vision", "a"): 15000 * 2 ** (-6 / 7), ("speech", "d"): 1e6,
                       ("vision", "b"): 5000 * 2 ** (-1 / 7)})
    clock = Clock(cluster).start(site_recipe("Ranking within a group"))
    cluster.drain()
    whole_node = "--mem=500G"
    c, b = cluster.submit("c", f"-c 4 {whole_node}"), cluster.submit("b", f"-c 16 {whole_node}")
    other = cluster.submit("d", "-c 64")
    wait_for_accrual(cluster, b, c)
    clock.advance(22 * HOUR)
    a = cluster.submit("a", f"-c 2 {whole_node}")
    wait_for_accrual(cluster, a)
    clock.advance(2 * HOUR)
    recalculate_now(cluster)

    assert column(cluster, "fairshare", a, b, c) == pytest.approx([51563, 94284, 100000], abs=1)
    assert column(cluster, "age", a, b, c) == pytest.approx([1200, 14400, 14400], abs=5)
    assert column(cluster, "jobsize", a, b, c) == [1250, 10000, 2500]
    assert column(cluster, "priority", a, b, c) == pytest.approx([69013, 133684, 131900], abs=5)
    shares = cluster.sshare()
    assert [shares["vision", user].raw_usage for user in "abc"] == pytest.approx([7500, 4101.7, 0],
                                                                                 abs=2)
    assert shares["vision", "b"].fairshare == pytest.approx(0.94284, abs=1e-5)

    cluster.run(f"scancel {other}")
    cluster.sacctmgr("modify user a set Priority=80")
    eventually(lambda: "Priority=80" in cluster.assoc_usage()["vision", "a"].text, True)
    recalculate_now(cluster)
    assert column(cluster, "assoc", a, b, c) == [24000, 15000, 15000]
    assert start_order(cluster, [a, b, c]) == [b, c, a]


def test_gpu_lab_charges_4800_for_ten_minutes_and_sreport_has_the_use(cluster):
    cluster.add_accounts({"vision": ["ann"]})
    # sreport covers only hours that are over, so the job runs in the past.
    clock = Clock(cluster)
    clock.advance(-3 * HOUR)
    clock.start(site_recipe("Ranking within a group",
                            f"AuthInfo=socket={MUNGE_SOCKET},cred_expire={4 * HOUR}"))
    job = running(cluster, "ann", "-c 2 --mem=4G --gres=gpu:1")
    clock.advance(600)
    recalculate_now(cluster)
    assert cluster.sshare()["vision", "ann"].raw_usage >= 4790  # charged while it runs
    seconds = finish(cluster, job)
    recalculate_now(cluster)
    assert cluster.sshare()["vision", "ann"].raw_usage == pytest.approx(4800 * seconds / 600, abs=4)

    assert accounted(cluster) == {"ann": 2 * seconds}
    first, last = [time.strftime("%Y-%m-%dT%H:00:00", time.localtime(time.time() + hours * HOUR))
                   for hours in (-4, 0)]
    cluster.run(f"sacctmgr -i rollup {first} {last}")
    rows = cluster.rows("sreport -nP -t seconds -T cpu,gres/gpu cluster AccountUtilizationByUser "
                        f"start={first} end={last} format=Login,TresName,Used")
    assert [row[1:] for row in rows if row[0] == "ann"] == [["cpu", str(2 * seconds)],
                                                            ["gres/gpu", str(seconds)]]


@pytest.fixture
def institute(make_cluster):
    cluster = make_cluster(nodes={"n1": "CPUs=512 RealMemory=1048576 Gres=gpu:4"})
    cluster.add_users("ann")
    for command in recipe("An account hierarchy with budgets", "sh").splitlines():
        cluster.run(command)
    return cluster


def test_institute_place_in_the_tree_and_sacctmgr_changes(institute):
    cluster = institute
    cluster.add_accounts({"lasers": ["bob"]}, parent="physics")
    cluster.add_accounts({"acme": ["cy", "ann"]}, parent="contracts")
    cluster.set_usage({("optics", "ann"): 9000, ("acme", "cy"): 1000})
    cluster.start(site_recipe("An account hierarchy with budgets"), slurmd=False)
    cluster.drain()
    jobs = [cluster.submit("ann"), cluster.submit("bob"), cluster.submit("cy"),
            cluster.submit("ann", "-A acme")]

    def ranks():  # of five, with root
        recalculate_now(cluster)
        return [points / 20000 for points in column(cluster, "fairshare", *jobs)]

    # bob has used nothing, yet his institute has.
    assert ranks() == [1, 2, 3, 4]
    cluster.sacctmgr("modify account lasers set parent=contracts")
    eventually(ranks, [1, 4, 2, 3])
    cluster.sacctmgr("modify account institute set Fairshare=100")
    eventually(ranks, [4, 3, 1, 2])


def test_institute_budget_is_spent_and_frees_up_as_it_decays(institute):
    cluster = institute
    clock = Clock(cluster).start(site_recipe("An account hierarchy with budgets"))
    job = running(cluster, "ann", "-c 500 --mem=8G --gres=gpu:2")
    clock.advance(130 * MINUTE)
    finish(cluster, job)
    recalculate_now(cluster)
    seconds = decayed(*span(cluster, job), clock.now(), WEEK)
    physics = cluster.assoc_usage()["physics", ""]
    assert physics.raw == pytest.approx((500 + 8 * 0.25 + 2 * 2) * seconds, rel=1e-4)
    assert physics.tres_mins["cpu"] == pytest.approx(500 * seconds / 60, rel=1e-4)

    waiting = cluster.submit("ann")
    eventually(lambda: cluster.job(waiting)["Reason"], "AssocGrpCPUMinutesLimit")
    clock.advance(DAY)
    recalculate_now(cluster)
    cluster.wait_for(waiting, "RUNNING")


def test_institute_high256_goes_first_up_to_256_cpus(institute):
    cluster = institute
    cluster.start(site_recipe("An account hierarchy with budgets"))
    cluster.drain()
    plain = cluster.submit("ann", "-c 400")
    high, over = (cluster.submit("ann", "-c 200 --qos=high256") for _ in range(2))
    eventually(lambda: column(cluster, "qos", plain, high, over), [0, 10000, 10000])
    cluster.resume()
    cluster.wait_for(high, "RUNNING")
    eventually(lambda: cluster.job(over)["Reason"], "QOSMaxCpuPerUserLimit")
    assert cluster.job(plain)["JobState"] == "PENDING"


def test_no_database_the_lighter_user_starts_first_also_after_a_restart(bare_cluster):
    cluster = bare_cluster
    clock = Clock(cluster).start(site_recipe("No database"))
    used = all_running(cluster, {"ann": "-c 40", "bob": "-c 4"})
    cluster.drain()
    jobs = [cluster.submit(user, "-c 64") for user in ("ann", "bob", "cy")]
    wait_for_accrual(cluster, *jobs)
    clock.advance(HOUR)
    for job in used.values():
        finish(cluster, job)
    clock.advance(8 * DAY)
    clock.restart()
    eventually(lambda: column(cluster, "fairshare", *jobs), [33333, 66667, 100000])
    assert column(cluster, "age", *jobs) == [1000] * 3
    assert start_order(cluster, jobs) == jobs[::-1]
