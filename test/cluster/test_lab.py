# SPDX-License-Identifier: GPL-2.0-or-later
"""The harness itself, with Slurm's own multifactor: what the other tests take on trust."""

import time

import pytest

import lab


def test_seeded_usage_reaches_every_report_and_survives_a_restore(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    cluster.set_usage({("physics", "ann"): 6000}, {("physics", "ann"): {"cpu": 6000}})
    cluster.set_qos_usage({"normal": 1200})
    cluster.start("PriorityWeightFairshare=1000\nPriorityWeightTRES=CPU=640\n"
                  "PriorityDecayHalfLife=0\nPriorityUsageResetPeriod=NONE", plugin="multifactor")
    cluster.drain()
    job = cluster.submit("ann", "-c 4")
    cluster.stop()
    cluster.save_state()
    cluster.start()
    cluster.run(f"scancel {job}")
    cluster.stop()
    cluster.restore_state()
    cluster.start()

    # Fair Tree ranks three users: root, bob, ann.
    lab.until(lambda: cluster.priority(job).fairshare == 333)
    assert cluster.priority(job).tres == {"cpu": 40}
    assert [(row.state, row.priority) for row in cluster.squeue()] == [("PENDING", 373)]
    assert cluster.sshare()["physics", "ann"].raw_usage == 6000
    assert cluster.sshare()["physics", "bob"].fairshare == pytest.approx(2 / 3)
    assert cluster.assoc_usage()["physics", ""].tres_mins["cpu"] == 100
    assert cluster.qos_usage()["normal"].raw == 1200
    cluster.resume()
    cluster.wait_for(job, "RUNNING")


def test_a_job_runs_on_two_nodes_with_gpus_and_no_database(make_cluster):
    cluster = make_cluster(database=False, nodes=dict.fromkeys(
        ["a", "b"], "CPUs=2 RealMemory=4096 Gres=gpu:8"))
    cluster.start(plugin="multifactor", daemonize=True)
    cluster.reconfigure("PriorityWeightAge=5")
    job = cluster.submit("ann", "-N 2 --gres=gpu:8 -o names", "scontrol show hostnames")
    cluster.wait_for(job, "COMPLETED")
    assert (cluster.dir / "work/names").read_text().split()[-2:] == ["a", "b"]
    cluster.stop()
    assert not cluster.alive()


def test_the_backup_takes_over(make_cluster):
    cluster = make_cluster(database=False, backup=True)
    cluster.start(plugin="multifactor")
    cluster.start_backup()
    job = cluster.submit("ann", "--hold")
    cluster.run("scontrol takeover")
    lab.until(lambda: "Running as primary" in cluster.log("backup"))
    assert cluster.job(job)["Reason"] == "JobHeldUser"


def test_the_controller_clock_can_be_shifted(bare_cluster):
    bare_cluster.start(plugin="multifactor", slurmd=False, env=lab.faketime("+2d"))
    job = bare_cluster.submit("ann", "--hold")
    submitted = int(bare_cluster.run(f"SLURM_TIME_FORMAT=%s squeue -h -j {job} -o %V"))
    assert submitted - time.time() == pytest.approx(2 * 86400, abs=600)


def test_a_controller_that_refuses_to_start_says_why(bare_cluster):
    with pytest.raises(lab.StartError, match="priority/absent"):
        bare_cluster.start(plugin="absent")
