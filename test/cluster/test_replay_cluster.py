# SPDX-License-Identifier: GPL-2.0-or-later
"""simulate against what a real controller did, and tune as a real job array."""

import csv
import json
import random
import signal
import subprocess

import lab


def start_order(cluster, options=""):
    cluster.run(f"spolicy simulate trace.txt --shares shares.cfg --jobs jobs.csv {options}")
    with open(cluster.dir / "work/jobs.csv") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["start"])
    return [int(row["job_id"]) for row in rows]


def test_the_replay_starts_jobs_in_the_controllers_order(make_cluster):
    cluster = make_cluster(nodes={"n1": "CPUs=8 RealMemory=65536 Gres=gpu:1"})
    cluster.add_accounts({"physics": ["heavy"], "biology": ["light"]})
    cluster.start("PriorityWeightFairshare=10000\nPriorityParameters=calc_period=1s\n"
                  "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=1")
    first = cluster.submit("heavy", "-c 6 -t 10 --gres=gpu:1",
                           "until [ -e go ]; do sleep 0.2; done; sleep 2")
    cluster.wait_for(first, "RUNNING")
    older = cluster.submit("heavy", "-c 8 -t 2", "sleep 2")
    deserving = cluster.submit("light", "-c 8 -t 2", "sleep 2")
    too_long = cluster.submit("heavy", "-c 2 -t 60", "sleep 2")
    lab.until(lambda: cluster.priority(deserving).fairshare > cluster.priority(older).fairshare)
    backfilled = cluster.submit("heavy", "-c 2 -t 1", "sleep 2")
    cluster.wait_for(backfilled, "COMPLETED")
    needs_gpu = cluster.submit("heavy", "-c 2 -t 1 --gres=gpu:1", "sleep 2")
    cancelled = cluster.submit("light", "-c 8")
    lab.until(lambda: cluster.run(f"sacct -Xn -j {cancelled}"), what="the job to reach slurmdbd")
    cluster.run(f"scancel {cancelled}")
    cluster.write("work/go", "")
    lab.until(lambda: cluster.run("sacct -aXnP -o State").count("COMPLETED") == 6, 180)

    cluster.run(cluster.run("spolicy simulate --sacct-command").strip() + " > trace.txt")
    cluster.run("sacctmgr dump lab file=shares.cfg")
    real = sorted((start, int(job)) for job, start, state in
                  cluster.rows("sacct -aXnP -o JobID,Start,State") if state == "COMPLETED")
    expected = [first, backfilled, deserving, older, too_long, needs_gpu]
    assert [job for _, job in real] == expected
    assert start_order(cluster) == expected
    assert start_order(cluster, "--set PriorityWeightFairshare=0")[2:4] == [older, deserving]
    result = json.loads(cluster.run("spolicy simulate trace.txt --json"))
    assert (result["jobs"], result["cpus"]) == (6, 8)
    assert result["skipped_by_reason"] == {"never started": 1}


def write_trace(cluster):
    draw = random.Random(1)
    lines = [f"{job} {job * 200} -1 {draw.randint(10, 900)} {draw.choice([1, 2, 8, 16])} -1 -1 -1 "
             f"1000 -1 1 {job % 5} {job % 2} -1 -1 -1 -1 -1\n" for job in range(1, 400)]
    cluster.write("work/it's a $trace.swf", "".join(lines))
    return ["spolicy", "tune", "it's a $trace.swf", "--cpus=16", "--trials=8", "--json"]


def launch(cluster, command):
    return subprocess.Popen(command, env=cluster.env, cwd=cluster.dir / "work", text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def finish(process, status=0):
    output, errors = process.communicate(timeout=300)
    assert process.returncode == status, errors
    return output, errors


def test_a_job_array_finds_what_threads_find(bare_cluster):
    cluster = bare_cluster
    cluster.start()
    command = write_trace(cluster)
    local, _ = finish(launch(cluster, command))
    merged, errors = finish(launch(cluster, [*command, "--sbatch", "--tasks=3",
                                             "--sbatch-option=--comment=a 'b'"]))
    assert json.loads(merged) == json.loads(local)
    assert json.loads(merged)["trials"] == 8
    assert "has 3 tasks for 5 trials" in errors
    tasks = cluster.rows("squeue -h -r -t all -o '%j|%k'")
    assert tasks == [["spolicy-tune", "a 'b'"]] * (3 + 2 + 2)
    assert not list((cluster.dir / "work").glob("spolicy-tune-*"))


def test_a_search_survives_a_refused_a_failed_and_an_interrupted_array(bare_cluster):
    cluster = bare_cluster
    cluster.start()
    command = [*write_trace(cluster), "--sbatch", "--tasks=2"]
    _, errors = finish(launch(cluster, [*command, "--sbatch-option=--partition=nowhere"]), 1)
    assert "sbatch failed" in errors and "partition" in errors

    cluster.drain()
    interrupted = launch(cluster, command)
    lab.until(cluster.squeue, what="the array")
    interrupted.send_signal(signal.SIGINT)
    assert "cancelled job array" in finish(interrupted, -signal.SIGINT)[1]
    lab.until(lambda: not cluster.squeue(), what="the array to go")

    # Figures from other input must not be merged.
    failing = launch(cluster, command)
    lab.until(cluster.squeue, what="the array")
    trace = cluster.dir / "work" / command[2]
    original = trace.read_text()
    trace.write_text(original.replace(" 1000 ", " 2000 "))
    cluster.resume()
    _, errors = finish(failing, 1)
    assert "5 trials not done" in errors and "not as they were at submission" in errors

    trace.write_text(original)
    assert json.loads(finish(launch(cluster, command))[0])["trials"] == 8
