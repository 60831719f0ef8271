# SPDX-License-Identifier: GPL-2.0-or-later
"""Stopping jobs, at Slurm's period of five minutes. Expected values are worked out by hand."""

import math
import re

import pytest

import lab
from grant_support import (CPU_GRANTS, GATE, MEMBERS, NO_GRANT, NO_ROOM, come_to, fates, hours,
                           problems, with_grants)
from support import (HOUR, Clock, column, eventually, finish, jobs_saved, recalculated, running,
                     wait_for_accrual)
from usage_support import change

TEN_HOURS = "account,hours\nphysics,10\n"
ONLY_BACKFILL = ("SchedulerParameters=defer,sched_interval=-1,bf_interval=1,bf_resolution=1,"
                 "batch_sched_delay=0")


@pytest.fixture
def site(cluster):
    cluster.add_accounts(MEMBERS)
    return cluster


def running_tasks(cluster, job):
    return len(cluster.squeue(f"-r -t RUNNING -j {job}"))


@pytest.mark.sanitize
def test_a_job_starts_when_it_fits_and_no_sooner(site):
    site.start(with_grants(site, TEN_HOURS))
    first = running(site, "ann", "-c6 -t60")
    jobs = [site.submit("bob", options) for options in ("-c5 -t60", "-c1", "-c3 -t60", "-p free")]
    other = site.submit("cy", "-c30")
    unlimited = "Policy: the job needs a time limit to use cpu hours"
    come_to(site, dict(zip([*jobs, other], [NO_ROOM, unlimited, "RUNNING", "RUNNING", "RUNNING"])))
    assert site.priority(jobs[0]).priority > 0

    finish(site, first)
    come_to(site, {jobs[0]: "RUNNING", jobs[1]: unlimited})
    site.run(f"scontrol update job {jobs[1]} TimeLimit=3:00:00")
    come_to(site, {jobs[1]: NO_ROOM})
    site.write("grants.csv", TEN_HOURS + "physics,2\n")
    come_to(site, {jobs[1]: "RUNNING"})
    assert problems(site) == []


@pytest.mark.parametrize("scheduler", ["", ONLY_BACKFILL], ids=["main", "backfill"])
def test_an_array_runs_as_many_tasks_as_fit(site, scheduler):
    site.start(with_grants(site, "account,hours\nphysics,7\n", scheduler))
    array = site.submit("ann", "-a 1-20 -c2 -t60")
    come_to(site, {array: NO_ROOM})
    assert running_tasks(site, array) == 3
    site.run(f"scancel {array}_1")
    eventually(lambda: site.job(f"{array}_4")["JobState"], "RUNNING")
    come_to(site, {array: NO_ROOM})
    assert running_tasks(site, array) == 3


def test_the_tasks_to_which_slurm_copies_a_stop_are_let_go_too(site):
    site.start(with_grants(site, TEN_HOURS))
    array = site.submit("ann", "-H -a 1-5 -c3 -t60")
    site.run(f"scontrol update job {array}_[1-4] Nice=0")  # gives each task a record of its own
    site.run(f"scontrol release {array}")
    eventually(lambda: sorted(job.reason for job in site.squeue("-r")),
               ["None"] * 3 + [NO_ROOM] * 2)
    site.write("grants.csv", TEN_HOURS + "physics,6\n")
    eventually(lambda: running_tasks(site, array), 5)


def test_backfill_cannot_cut_a_time_limit_to_fit_the_grant(site):
    site.start(with_grants(site, "account,hours\nphysics,2.05\n", ONLY_BACKFILL))
    dear, array = (site.submit("ann", f"-t60 --time-min=1 {options}")
                   for options in ("-c3", "-c2 -a 1-20"))
    come_to(site, {dear: NO_ROOM, array: NO_ROOM})
    assert running_tasks(site, array) in (1, 2)  # Slurm 22.05 leaves a started task at its minimum
    assert set(site.run("squeue -h -t PD -o %l").split()) == {"1:00:00"}


def test_a_cost_is_of_all_that_the_job_can_be_given(make_cluster):
    node = "Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=65536"
    site = make_cluster(database=False, nodes={"n1": node, "n2": node})
    site.add_users("ann")
    site.start(with_grants(site, "user,hours\nann,7.5\n"))
    # A node has 8 CPUs, and a core two.
    dear = [site.submit("ann", f"-t60 {options}")
            for options in ("--exclusive", "-c7", "-N1-2 -c4", "-c4 : -t60 -c4")]
    come_to(site, dict.fromkeys([*dear, dear[-1] + 1], NO_ROOM))
    fits = site.submit("ann", "-t60 -c2 : -t60 -c4")
    come_to(site, {fits: "RUNNING", fits + 1: "RUNNING", **dict.fromkeys(dear, NO_ROOM)})
    eventually(lambda: hours(site, "ann", "reserved"), pytest.approx(6, abs=0.1))
    assert "CPU count per node can not be satisfied" in site.call(
        "sbatch -t60 -c9 --wrap true", "ann").stderr


def test_no_request_is_given_more_than_its_cost_allowed_for(make_cluster):
    node = "Sockets=2 CoresPerSocket={} ThreadsPerCore=2 RealMemory={} Gres=gpu:{}"
    site = make_cluster(nodes={"n1": node.format(2, 32768, 2), "n2": node.format(4, 65536, 4)})
    site.add_accounts(MEMBERS)
    site.start(with_grants(
        site, "", "PartitionName=main Nodes=ALL Default=YES",
        "PartitionName=lean Nodes=ALL MaxMemPerCPU=2048",
        "PartitionName=gpu Nodes=ALL DefCpuPerGPU=3 DefMemPerGPU=5000",
        "PartitionName=whole Nodes=ALL OverSubscribe=EXCLUSIVE",
        parameters=",calc_period=1s",
        rules="site = cost(cpu) / time_limit * 1e6 + cost(other) / time_limit\n[ledger cpu]\n"
              "charge = cpus\n[ledger other]\ncharge = 1000 * ceil(mem_gb) + 10 * gpus + nodes"))
    site.drain()
    requests = [
        "", "-c3", "-n5", "-n3 -c3", "-N2", "-N1-2 -c3", "-N2 --ntasks-per-node=3", "--mincpus=5",
        "--exclusive", "--exclusive -n9", "-p whole -N2", "-N1 --mem=0", "-n3 --mem=3G",
        "-c3 --mem-per-cpu=3G", "-c3 --threads-per-core=1", "-n3 --hint=nomultithread",
        "-n2 --ntasks-per-core=1", "-p lean -n2 --mem-per-cpu=6G", "-p lean --mem=9G",
        "-p lean -N2 --mem=9G", "-p lean -n2 --mem=9G", "--gres=gpu:1 -N1-2", "--gpus=5",
        "--gpus=2 --cpus-per-gpu=3", "--gpus=2 --mem-per-gpu=6G", "-n3 --gpus-per-task=1",
        "-p gpu --gpus=2", "--exclusive --gres=gpu:1", "-N1 --sockets-per-node=2 -n2"]
    jobs = [site.submit("ann", f"-t1 {options}", "true") for options in requests]
    recalculated(site)
    costs = [int(each) for each in column(site, "site", *jobs)]
    site.resume()
    over = {}
    for options, job, cost in zip(requests, jobs, costs):
        site.wait_for(job, "COMPLETED")
        tres = lab.until(lambda: site.run(f"sacct -nPX --noconvert -j {job} -o AllocTRES").strip())
        got = {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", tres)}
        given = (got["cpu"], math.ceil(got["mem"] / 1024), got.get("gpu", 0), got["node"])
        most = (cost // 10**6, cost // 1000 % 1000, cost // 10 % 100, cost % 10)
        if any(real > allowed for real, allowed in zip(given, most)):
            over[options] = (given, most)
    assert over == {}


def test_a_stopped_job_is_in_nobodys_way_and_hides_no_other_reason(site):
    site.start(with_grants(site, TEN_HOURS, "PriorityWeightJobSize=1000"))
    filler = running(site, "cy", "-c60 -t30")
    widest = site.submit("ann", "-c64 -t60")
    held = site.submit("ann", "-c64 -t60")
    after = site.submit("ann", f"-c11 -t60 -d afterany:{filler}")
    later = site.submit("ann", "-c11 -t60 --begin=now+1hour")
    come_to(site, {widest: NO_ROOM, held: NO_ROOM, after: "Dependency", later: "BeginTime"})
    site.run(f"scontrol hold {held}", "ann")
    # It would delay the widest job, were nodes kept for that.
    behind = site.submit("cy", "-c2 -t10:00:00")
    either = site.submit("bob", "-c2 -t10:00:00 -p main,free")
    come_to(site, {behind: "RUNNING", either: "RUNNING"})
    assert site.job(either)["Partition"] == "free"

    site.run(f"scancel {filler} {behind} {either}")
    come_to(site, {after: NO_ROOM})
    site.run(f"scancel {widest}")
    site.write("grants.csv", "account,hours\nphysics,1000\n")
    come_to(site, {after: "RUNNING", held: "JobHeldUser", later: "BeginTime"})


def test_nothing_that_an_owner_or_a_coordinator_can_do_gets_past_it(site):
    site.sacctmgr("add coordinator account=physics names=bob")
    site.sacctmgr("add user ann account=biology")
    site.start(with_grants(site, TEN_HOURS, "SchedulerParameters=enable_user_top,bf_interval=1,"
                           "batch_sched_delay=0,sched_interval=1,permit_job_expansion"))
    runs = running(site, "ann", "-c8 -t60")
    stopped = site.submit("ann", "-c3 -t60")
    moved = [site.submit("ann", f"-H -c3 -t60 {where}") for where in ("-p free", "-A biology")]
    site.run(f"scontrol update job {moved[0]} Partition=main", "ann")
    site.run(f"scontrol update job {moved[1]} Account=physics", "ann")
    site.run(f"scontrol release {moved[0]},{moved[1]}", "ann")
    for user in ("ann", "bob"):
        for words in ("release J", "uhold J", "release J", "top J", "requeue J",
                      *(f"update job J {each}" for each in (
                          "Priority=99999", "Nice=0", "StartTime=now", "TimeMin=1", "Dependency=",
                          "OverSubscribe=yes", "Comment=x", "BurstBuffer=", "Name=other",
                          "AdminComment=x", "SiteFactor=5", "Partition=main", "QOS=normal"))):
            site.call(f"scontrol {words.replace(' J', f' {stopped}')}", user)
        for words in ("TimeLimit=5:00:00", "TimeLimit+=60", "EndTime=now+5hours", "Partition=free",
                      "Account=biology"):
            site.call(f"scontrol update job {runs} {words}", user)
        site.call(f"scontrol suspend {runs}", user)
        assert site.call("srun -I2 -c3 -t60 true", user).returncode != 0
    assert site.job(runs)["TimeLimit"] == "01:00:00"
    site.call("sacctmgr -i modify account physics set RawUsage=0", "bob")
    come_to(site, {site.submit("cy", "-t1"): "RUNNING",
                   **dict.fromkeys([stopped, *moved], NO_ROOM)})

    # An admin can give a running job more time, and that is then reserved too.
    site.run(f"scontrol update job {runs} TimeLimit=1:15:00")
    eventually(lambda: hours(site, "physics", "reserved"), pytest.approx(10, abs=0.2))
    come_to(site, {site.submit("ann", "-c1 -t30"): NO_ROOM})


def test_removing_and_adding_a_member_frees_no_hours(site):
    clock = Clock(site).start(with_grants(site, "account,user,hours\nphysics,ann,10\n"))
    job = running(site, "ann", "-c4 -t2:10:00")
    clock.advance(2 * HOUR)
    finish(site, job)
    site.sacctmgr("add user ann account=biology")
    site.sacctmgr("modify user ann set DefaultAccount=biology")
    lab.until(lambda: site.call("sacctmgr -i remove user ann account=physics").returncode == 0,
              what="slurmdbd to see the job's end")
    site.sacctmgr("add user ann account=physics")
    jobs = [site.submit("ann", f"-A physics -t60 -c{cpus}") for cpus in (3, 1)]
    come_to(site, dict(zip(jobs, [NO_ROOM, "RUNNING"])))


def test_midnight_a_refund_and_a_deadline(site):
    clock = Clock(site)
    clock.advance_to(2031, 3, 31, 21)
    clock.start(with_grants(
        site, "account,hours,start,end,renew\nphysics,10,2031-01-01,,quarterly\n"
              "biology,100,,2031-03-31,\n", "PriorityWeightAge=1000"))
    spent = running(site, "ann", "-c5 -t2:00:00")
    clock.advance(1.9 * HOUR)
    finish(site, spent)
    waits, late = (site.submit("ann", f"-c8 -t60 {more}")
                   for more in ("", "--deadline=2031-04-01T00:10"))
    come_to(site, {waits: NO_ROOM})
    wait_for_accrual(site, waits)
    accrued = site.job(waits)["AccrueTime"]
    clock.advance(0.5 * HOUR)
    come_to(site, {late: "DEADLINE"})
    assert site.job(waits)["AccrueTime"] == accrued

    change(site, f"refund {spent}")
    come_to(site, {waits: "RUNNING"})
    next_quarter = site.submit("bob", "-c10 -t60")
    come_to(site, {next_quarter: NO_ROOM})
    # The job that runs over midnight is paid from the quarter in which it started.
    clock.advance(0.65 * HOUR)
    come_to(site, {next_quarter: "RUNNING", waits: "RUNNING", site.submit("cy", "-t1"): NO_GRANT})


def test_a_rule_stops_a_job_in_the_sites_own_words(bare_cluster):
    site = bare_cluster
    rules = ("[rule two]\nwhen = user_running_jobs >= 2\nsay = 'Two at a time, 100%s'\n"
             "stop = yes\n[rule night]\nwhen = cpus > 8 && hour < 18\n"
             "say = 'Wide jobs run at night'\nstop = yes")
    clock = Clock(site)
    clock.advance_to(2031, 3, 4, 17)
    clock.start(with_grants(site, "", rules=rules))
    array, wide = site.submit("ann", "-a 1-9"), site.submit("bob", "-c9")
    come_to(site, {array: "Policy: Two at a time, 100%s", wide: "Policy: Wide jobs run at night"})
    assert running_tasks(site, array) == 2
    clock.advance(HOUR)
    come_to(site, {wide: "RUNNING"})


@pytest.mark.sanitize
def test_a_stop_outlasts_a_crash_a_reconfigure_and_a_broken_table(site):
    site.start(with_grants(site, TEN_HOURS))
    running(site, "ann", "-c8 -t60")
    stopped = site.submit("bob", "-c3 -t60")
    come_to(site, {stopped: NO_ROOM})
    site.write("grants.csv", "account,hours,start,end\nphysics,99,2031-02-01,2031-01-01\n")
    eventually(lambda: problems(site), ["table"])
    assert "grants.csv line 2: it ends on 2031-01-01, before" in site.call("spolicy status").stdout
    jobs_saved(site)
    site.kill()
    for step in (site.start, site.reconfigure):
        step()
        come_to(site, {site.submit("cy"): "RUNNING", site.submit("ann", "-c3 -t60"): NO_ROOM,
                       stopped: NO_ROOM})
    site.write("grants.csv", "account,hours\n")
    eventually(lambda: "it had rows and now has none" in site.call("spolicy status").stdout, True)
    assert fates(site, stopped) == [NO_ROOM]


def test_everything_may_start_while_the_state_is_lost(site):
    site.start(with_grants(site, TEN_HOURS))
    stopped = site.submit("ann", "-c11 -t60")
    come_to(site, {stopped: NO_ROOM})
    site.stop()
    for copy in ("priority_custom_state", "priority_custom_state.old"):
        (site.state_dir / copy).write_text("damaged")
    site.start()
    come_to(site, {stopped: "RUNNING"})
    assert "no job is stopped" in site.call("spolicy status").stdout
    change(site, "rebuild")
    eventually(lambda: problems(site), [])
    come_to(site, {site.submit("ann", "-t1"): NO_ROOM})


@pytest.mark.parametrize("way", ["multifactor", "no companion", "no stops", "both at once"])
def test_going_back_leaves_no_job_stuck(site, way):
    settings = with_grants(site, TEN_HOURS)
    site.start(settings)
    stopped = site.submit("ann", "-c11 -t60")
    come_to(site, {stopped: NO_ROOM})
    if way == "no stops":
        site.write("priority.policy", CPU_GRANTS + "overdraft = inf\n")
        site.reconfigure()
    else:
        site.restart(settings if way == "multifactor" else settings.replace(GATE, ""),
                     plugin="custom" if way == "no companion" else "multifactor")
    if way == "both at once":
        page = (lab.SOURCE_DIR / "docs/install.md").read_text().split("## Going back")[1]
        site.run(page.split("```sh\n")[1].split("```")[0])
    come_to(site, {stopped: "RUNNING"})
    if way == "no companion":
        assert problems(site) == ["no_companion"]
        checked = site.call("spolicy check")
        assert checked.returncode == 1 and "BurstBufferType" in checked.stdout


def test_the_companion_has_no_buffers_and_leaves_other_jobs_alone(bare_cluster):
    site = bare_cluster
    site.start(GATE)
    for options, script in (("--bb=capacity=1G", "true"), ("", "#DW jobdw capacity=1G\ntrue")):
        refused = site.call(f"sbatch {options}", "ann", stdin=f"#!/bin/sh\n{script}\n")
        assert refused.returncode != 0 and "no burst buffers" in refused.stderr
    site.wait_for(site.submit("ann", "", "true\n#BB is only a remark here"), "COMPLETED")
    assert site.call("scontrol show burstbuffer").returncode == 0
    assert site.run("srun echo ran", "ann") == "ran\n"
