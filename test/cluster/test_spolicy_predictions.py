# SPDX-License-Identifier: GPL-2.0-or-later
"""What whatif and forecast say against what then happens, and what an ordinary user is shown."""

import re
import shlex
import time

import lab
import pytest
import spolicy_site as site
import support
from spolicy_site import spolicy
from support import HOUR, Clock, all_running, export, finish, recalculated


def priorities(cluster):
    return {(row.job_id, row.partition): row.priority for row in cluster.sprio()}


def predicted(answer, field):
    return {(row["job_id"], row["partition"]): row[field] for row in answer["jobs"]}


@pytest.mark.parametrize("policy", site.POLICIES)
def test_whatif_predicts_the_controller(make_cluster, policy):
    # The change is made some seconds after the prediction, so age is left out of both sides.
    cluster = site.start(make_cluster, policy, "PriorityWeightAge=0")
    jobs = site.fill_queue(cluster)
    lab.until(lambda: predicted(spolicy(cluster, "whatif"), "priority")
              == pytest.approx(priorities(cluster), abs=1), what="whatif's present side")
    changes = ["PriorityWeightFairshare=20000", "PriorityWeightPartition=70000",
               "PriorityWeightTRES=CPU=4000",
               f"PriorityParameters={site.parameters(policy)},"
               "site=site_factor+1000000*cpus/queue_max(cpus)+1000*classic"]
    before = priorities(cluster), cluster.run("scontrol show config | grep ^Priority")
    answer = spolicy(cluster, "whatif --set 'PartitionName=long PriorityJobFactor=8' "
                     + " ".join(f"--set {shlex.quote(change)}" for change in changes))
    assert priorities(cluster) == pytest.approx(before[0], abs=1)
    assert cluster.run("scontrol show config | grep ^Priority") == before[1]
    assert predicted(answer, "rank") == site.scheduler_ranks(cluster)
    assert predicted(answer, "rank") != predicted(answer, "new_rank")

    cluster.reconfigure(site.settings(policy, "\n".join(["PriorityWeightAge=0", *changes]))
                        .replace("PriorityJobFactor=1", "PriorityJobFactor=8"))
    expected = predicted(answer, "new_priority")
    lab.until(lambda: priorities(cluster) == pytest.approx(expected, abs=1), 20, str(expected))
    assert predicted(answer, "new_rank") == site.scheduler_ranks(cluster)
    bob, = (row for row in answer["jobs"] if row["job_id"] == jobs[1])
    summed, = (row for row in answer["users"] if row["user"] == "bob")
    assert summed["places"] == bob["rank"] - bob["new_rank"]
    assert sum(row["places"] for row in answer["accounts"]) == 0


def test_whatif_predicts_other_shares(cluster):
    site.add_people(cluster)
    cluster.start("PriorityWeightFairshare=100000\nPriorityParameters=calc_period=1s,"
                  f"fairshare=(classic+fair_tree)/2\n{site.PARTITIONS}")
    site.fill_queue(cluster)
    cluster.run("sacctmgr dump lab file=lab.cfg")
    assert spolicy(cluster, "whatif --shares lab.cfg")["changes"] == []
    dump = re.sub(r"(Account - 'physics'.*Fairshare=)1", r"\g<1>50",
                  (cluster.dir / "work/lab.cfg").read_text())
    cluster.write("work/lab.cfg", dump + "Parent - 'geology'\nUser - 'eve':Fairshare=3\n")
    answer = spolicy(cluster, "whatif --shares lab.cfg")
    assert [tuple(change.values()) for change in answer["changes"] if change["from"]] == [
        ("Account=physics Fairshare", "1", "50")]
    assert predicted(answer, "rank") != predicted(answer, "new_rank")
    cluster.sacctmgr("modify account physics set Fairshare=50")
    cluster.sacctmgr("add user eve account=geology Fairshare=3")
    expected = predicted(answer, "new_priority")
    lab.until(lambda: priorities(cluster) == pytest.approx(expected, abs=1), 20, str(expected))


def test_whatif_with_history_predicts_a_rebuild_under_new_prices(cluster):
    site.add_people(cluster, {})
    weights = "PriorityWeightFairshare=100000\nPriorityWeightQOS=10000"
    partition = "PartitionName=main Nodes=ALL Default=YES TRESBillingWeights=CPU=1,GRES/gpu={}"
    clock = Clock(cluster).start(support.policy(weights, support.NO_DECAY, partition.format(1),
                                                parameters="fairshare=1-user_usage"))
    recalculated(cluster)
    jobs = all_running(cluster, {"ann": "-c 10", "bob": "-c 1 --gres=gpu:2", "cat": "-c 2"})
    clock.advance(HOUR)
    finish(cluster, jobs["bob"])
    clock.advance(HOUR)
    finish(cluster, jobs["ann"])
    cluster.run("spolicy usage adjust -A geology -u dan --hours 3 --reason test -i")
    trace = export(cluster, jobs["ann"], jobs["bob"])
    cluster.drain()
    for user in ("ann", "bob", "cat", "dan"):
        cluster.submit(user)

    new = support.policy(weights, "PriorityDecayHalfLife=4:00:00", partition.format(20),
                         parameters="file=priority.policy")
    cluster.write("priority.policy", "fairshare = 1 - user_usage\n"
                  "qos = 1 - user_usage(gpu)\n[ledger gpu]\ncharge = gpus\n")
    conf = cluster.write("new.conf", new)
    answer = spolicy(cluster, f"whatif --history {trace} --conf {conf}")
    assert predicted(answer, "rank") != predicted(answer, "new_rank")
    cluster.reconfigure(new)
    recalculated(cluster)
    cluster.run(f"spolicy usage rebuild {trace} --reason test -i")
    recalculated(cluster)
    # cat's job goes on meanwhile, at 2 CPUs in about 200,000 CPU-seconds.
    assert priorities(cluster) == pytest.approx(predicted(answer, "new_priority"), abs=30)


def test_whatif_looks_ahead_and_sends_history_to_simulate(make_cluster):
    cluster = site.start(make_cluster, "projects")
    cluster.write("/etc/slurm/projects.csv", "account,end_date\nphysics,"
                  + time.strftime("%F", time.localtime(time.time() + 86400)))
    jobs = site.fill_queue(cluster)
    deferred = cluster.submit("cat", "--begin=now+1day")
    rows = {row["job_id"]: row for row in spolicy(cluster, "whatif --after 3d")["jobs"]}
    gains = [rows[job]["new_priority"] - rows[job]["priority"] for job in jobs]
    assert gains == pytest.approx([86400 - 1000000] * 2 + [86400] * 2, abs=120)
    assert rows[deferred]["rank"] is None and rows[deferred]["new_rank"] == 3

    for change in ("PriorityDecayHalfLife=1-0", "PriorityParameters=usage_window=7d",
                   "PartitionName=long TRESBillingWeights=CPU=2"):
        done = cluster.call(f"spolicy whatif --set '{change}'")
        assert done.returncode == 1 and "spolicy simulate" in done.stderr


@pytest.mark.parametrize("policy", site.POLICIES)
def test_forecast_predicts_the_controller(make_cluster, policy):
    # ann has stopped. bob and cat run on, and overtake her in about a quarter of a minute.
    cluster = site.start(make_cluster, policy, "PriorityDecayHalfLife=1",
                         {("physics", "ann"): 150})
    for job in [cluster.submit("bob", "-c8 --mem=1M"), cluster.submit("cat", "-c16 --mem=1M")]:
        cluster.wait_for(job, "RUNNING")

    def fairshare():
        if policy == "no-database":
            return cluster.priority(waiting).fairshare / 100000
        return cluster.sshare()["physics", "ann"].fairshare

    cluster.drain()
    waiting = cluster.submit("ann")
    lab.until(lambda: any(row["user"] == "cat" and row["raw_usage"] > 0
                          for row in spolicy(cluster, "shares")["shares"]))
    options = "forecast ann --others running --for 30s --steps 30"
    course = {point["time"]: point["fairshare"] for point in spolicy(cluster, options)["points"]}
    first, last = min(course), max(course)
    assert course[last] > course[first] + 0.03
    target = (course[first] + course[last]) / 2
    recovery = spolicy(cluster, f"{options} --target {target}")["recovery_time"]

    # The controller's value and the forecast's start are each up to a recalculation old.
    slack = 3
    seen = []
    while (asked := int(time.time())) < last - 2 * slack:
        value = fairshare()
        answered = int(time.time())
        near = [course[at] for at in course if asked - slack <= at <= answered + slack]
        if asked - slack >= first and answered + slack <= last:
            assert min(near) - 1e-3 <= value <= max(near) + 1e-3
            assert (value < target and asked <= recovery + slack
                    or value >= target and answered >= recovery - slack)
            seen.append(value)
        time.sleep(0.5)
    assert seen[-1] > seen[0]


def test_forecast_states_its_assumption(cluster):
    site.add_people(cluster, {("geology", "dan"): 300000, ("biology", "cat"): 100000})
    cluster.start("PriorityWeightFairshare=1000\n"
                  "PriorityParameters=fairshare=1-user_usage,calc_period=1s\n")
    # dan's usage halves each week and cat's is held, so they are level after log2(3) weeks.
    steady = spolicy(cluster, "forecast dan")
    assert (steady["recovery_time"] - steady["points"][0]["time"]) / 604800 == pytest.approx(
        1.58496, abs=1e-3)
    idle = spolicy(cluster, "forecast dan --others idle")
    assert idle["recovery_time"] is None
    assert idle["points"][-1]["fairshare"] == pytest.approx(0.25)
    words = cluster.run("spolicy forecast", "dan")
    assert "It recovers to 0.5 in 11d 2h" in words and "This assumes" in words and "***" in words
    assert cluster.call("spolicy forecast nobody").returncode == 1


def test_forecast_answers_for_each_partition_of_a_user(cluster):
    cluster.add_accounts({"physics": ["bob"]})
    cluster.sacctmgr("add user ann account=physics partition=short,long")
    cluster.set_usage({("physics", "ann", "short"): 600, ("physics", "ann", "long"): 100,
                       ("physics", "bob"): 300})
    cluster.start("PriorityWeightFairshare=1000\nPriorityParameters=fairshare=1-user_usage\n"
                  + site.PARTITIONS, slurmd=False)
    answers = spolicy(cluster, "forecast ann")["associations"]
    assert {each["partition"]: each["points"][0]["fairshare"] for each in answers} == (
        pytest.approx({"short": 0.4, "long": 0.9}))
    words = cluster.run("spolicy forecast ann")
    assert "partition short, is 0.4" in words and "partition long, is 0.9" in words


@pytest.mark.parametrize("policy", site.POLICIES)
def test_private_data_stays_private(make_cluster, policy):
    cluster = site.start(make_cluster, policy, "PrivateData=jobs,usage,users\nPriorityWeightAge=0")
    ann, bob, *_ = site.fill_queue(cluster)
    for command in (f"explain {ann}", "shares", "shares --me", "forecast ann", "check",
                    "whatif --set PriorityWeightFairshare=7"):
        assert spolicy(cluster, command, "ann")["partial"], command
        for form in ("", "-P", "--json"):
            done = cluster.call(f"spolicy {command} {form}", "ann")
            assert "partial" in done.stdout + done.stderr
            for secret in ("bob", "cat", "dan", "biology", "geology"):
                assert secret not in (done.stdout + done.stderr).replace("Location", "")
    for command in (f"explain {bob}", f"explain {ann} {bob}", "forecast bob"):
        assert cluster.call(f"spolicy {command}", "ann").returncode == 1
    assert not spolicy(cluster, f"explain {ann}")["partial"]

    def own_numbers_are_right():
        listed = cluster.priority(ann)
        row, = spolicy(cluster, f"explain {ann}", "ann")["jobs"]
        moved, = spolicy(cluster, "whatif --set PriorityWeightFairshare=0", "ann")["jobs"]
        assert row["rank"] is None and moved["rank"] is None and moved["new_rank"] is None
        return ([row["priority"], moved["priority"], moved["new_priority"]] == pytest.approx(
            [listed.priority, listed.priority, max(1, listed.priority - listed.fairshare)], abs=2))
    lab.until(own_numbers_are_right, 20)


def test_an_ordinary_user_recovers_windowed_usage_without_the_state_file(make_cluster):
    cluster = site.start(make_cluster, "projects", "PriorityWeightAge=0")
    site.fill_queue(cluster)
    answer = spolicy(cluster, "whatif", "ann")
    assert not answer["partial"]
    # Slurm sends fractions of usage with six decimals, and the weight is a million.
    assert predicted(answer, "priority") == pytest.approx(priorities(cluster), abs=3)
    assert "state file" in spolicy(cluster, "forecast", "ann")["unseen"][0]
