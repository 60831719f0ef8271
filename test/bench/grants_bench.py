# SPDX-License-Identifier: GPL-2.0-or-later
"""Times a policy with 5,000 grants against the plain policy, under both plugins."""

import random
import re
import statistics
import struct
import time
import zlib
from collections import defaultdict

import big_queue
import lab
import probe
from controller_bench import Run, Samples, Size, submission

SIZE = Size(100_000, 10_000)
PERIOD = 6  # long enough for the review that follows each recalculation
POLICY = "qos = default(grant_left(cpu) > 0, 1)\n[ledger cpu]\ngrants = grants.csv\n"
GRANTS = "PriorityParameters=file=grants.policy\nBurstBufferType=burst_buffer/custom\n"
CONTENDERS = {"multifactor": ("multifactor", ""), "plain": ("custom", ""),
              "grants": ("custom", GRANTS)}
SCHEDULING = "SchedulerParameters=sched_interval=1,bf_interval=-1\n"
ROWS = (("cpu", "CPU a cycle, with its review, ms"), ("hold", "Longest job-lock hold, ms"),
        ("assoc", "Longest association-lock hold, ms"), ("submit", "A submission, ms"),
        ("pass", "A scheduling pass, ms"), ("memory", "Controller memory, MB"))


def write_grants(cluster: lab.Cluster, groups: list[str], spent: int) -> None:
    """A row for each group, and caps for 4,000 users. So many tenths of each have no hours."""
    holders = [f"{group}," for group in groups] + [f",u{n}" for n in range(5000 - len(groups))]
    cluster.write("grants.csv", "account,user,hours,start,renew\n" + "".join(
        f"{holder},{0 if n % 10 < spent else 10**8},2020-01-01,yearly\n"
        for n, holder in enumerate(holders)))


def whole_periods(run: Run, count: int) -> list[probe.Cycle]:
    """From one recalculation's stamp to the next, so with the review that comes seconds later."""
    time.sleep(PERIOD * (count + 1) + 1)
    events = [event for event in probe.read(run.log)
              if event.thread == "own" or event.kind == "total"]
    stamps = [event.start for event in events if event.kind == "stamp"][1:]

    def cpu_at(moment: float) -> float:
        return [event.cpu for event in events if event.kind == "total" and event.start < moment][-1]

    return [probe.Cycle(begin, end, cpu_at(end) - cpu_at(begin),
                        [event for event in events if begin < event.start < end])
            for begin, end in zip(stamps, stamps[1:])]


def stopped(cluster: lab.Cluster) -> int:
    return cluster.run("squeue -h -t PD -o %r").count("Policy: ")


def measure_scheduling(cluster: lab.Cluster, plugin: str, settings: str, samples: Samples) -> None:
    """By slurmctld's own clock, once the nodes are full."""
    big_queue.start(cluster, plugin, settings + SCHEDULING)
    time.sleep(10)
    cluster.run("sdiag -r")
    for _ in range(20):
        cluster.run(submission(1).replace("--wrap", "-t 60 --wrap"))
        time.sleep(0.5)
    told = cluster.run("sdiag")
    samples["submit"].append(
        int(re.findall(r"REQUEST_SUBMIT_BATCH_JOB .*ave_time:(\d+)", told)[0]) / 1e3)
    samples["pass"].append(int(re.findall(r"Mean cycle: +(\d+)", told)[0]) / 1e3)
    cluster.kill()


def measure_marking(cluster: lab.Cluster, groups: list[str]) -> None:
    write_grants(cluster, groups, 0)
    run = Run(cluster, SIZE, "custom", 0, GRANTS, period=3600)
    lab.until(lambda: "Healthy" in cluster.call("spolicy status").stdout, what="the first cycle")
    for spent, verb in (5, "Marking"), (0, "Letting go"):
        before, start = stopped(cluster), time.monotonic()
        write_grants(cluster, groups, spent)
        time.sleep(8)
        holds = [event for event in probe.read(run.log) if event.start > start
                 and event.thread == "own" and event.kind.startswith("job")]
        last_write = max(event.start for event in holds if event.kind == "job_write")
        print(f"{verb} {abs(stopped(cluster) - before):,} jobs: done after "
              f"{last_write - start:.1f} s; longest hold "
              f"{1e3 * max(e.wall for e in holds):.2f} ms, "
              f"{1e3 * max(e.cpu for e in holds):.2f} ms of CPU")
    write_grants(cluster, groups, 1)
    for words in ("-u u7", "--json"):
        took = []
        for _ in range(5):
            start = time.monotonic()
            cluster.run(f"spolicy balance {words} >/dev/null")
            took.append(time.monotonic() - start)
        print(f"spolicy balance {words}: {statistics.median(took):.2f} s")
    cluster.stop()
    cluster.save_state("stopped")


def add_a_year(cluster: lab.Cluster, ids: list[int], each_day: int) -> None:
    """Appends a record of daily usage to the state, as docs/state-file.md lays it out."""
    def text(data: bytes) -> bytes:
        return struct.pack("<I", len(data)) + data

    rand, today = random.Random(1), int(time.time() // 86400)
    days = b"".join(
        text(b"cpu") + struct.pack(f"<BqI{each_day}dI{each_day}I", 0, day, each_day,
                                   *[3600.0] * each_day, each_day,
                                   *sorted(rand.sample(ids, each_day)))
        for day in range(today - 365, today))
    for name in ("priority_custom_state", "priority_custom_state.old"):
        whole = (cluster.state_dir / name).read_bytes()
        sequence = struct.unpack_from("<Q", whole, 16)[0]
        record = text(struct.pack("<Q", sequence + 1) + text(b"days") + text(b"") + b"\1"
                      + text(days))
        record += struct.pack("<I", zlib.crc32(record))
        (cluster.state_dir / name).write_bytes(whole + record)


def measure_a_year(cluster: lab.Cluster) -> None:
    ids = [int(id_) for id_, user in cluster.rows("sacctmgr -nP show assoc format=id,user") if user]
    for each_day in 0, SIZE.users // 3, SIZE.users:
        cluster.restore_state("stopped")
        if each_day:
            add_a_year(cluster, ids, each_day)
        cluster.save_state()
        run = Run(cluster, SIZE, "custom", 2, GRANTS, PERIOD)
        cpu = statistics.median(cycle.cpu for cycle in whole_periods(run, 3))
        used = sum(float(row[5]) for row in cluster.rows("spolicy balance -nP") if not row[2])
        print(f"A year in which {each_day:,} users ran each day: {run.memory():.0f} MB, "
              f"{1e3 * cpu:.0f} ms a cycle; {used:,.0f} hours used this year")
        cluster.kill()


def run(cycles: int, repeats: int) -> None:
    samples: dict[str, Samples] = {name: defaultdict(list) for name in CONTENDERS}
    with lab.Cluster(nodes={}) as cluster:
        accounts = big_queue.build(cluster, jobs=SIZE.jobs, users=SIZE.users)
        groups = [account for account in accounts if account.count("_") == 3]
        cluster.write("grants.policy", POLICY)
        write_grants(cluster, groups, 1)
        for _ in range(repeats):
            for name, (plugin, settings) in CONTENDERS.items():
                started = Run(cluster, SIZE, plugin, cycles, settings, PERIOD)
                for cycle in whole_periods(started, cycles):
                    samples[name]["cpu"].append(1e3 * cycle.cpu)
                    samples[name]["hold"].append(1e3 * cycle.longest("job"))
                    samples[name]["assoc"].append(1e3 * cycle.longest("assoc"))
                samples[name]["memory"].append(started.memory())
                marked = stopped(cluster)
                cluster.kill()
                measure_scheduling(cluster, plugin, settings, samples[name])
        print(f"\n{SIZE.jobs:,} pending jobs, {marked:,} of them stopped; {SIZE.users:,} users "
              "(medians)")
        print(f"{'':34}" + "".join(f"{name:>14}" for name in CONTENDERS))
        for key, label in ROWS:
            print(f"{label:34}" + "".join(f"{statistics.median(samples[name][key]):14.2f}"
                                          for name in CONTENDERS), flush=True)
        measure_marking(cluster, groups)
        measure_a_year(cluster)
