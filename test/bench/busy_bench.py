# SPDX-License-Identifier: GPL-2.0-or-later
"""Times both plugins in a controller where jobs come, start, end and change all the while."""

import statistics
import time
from collections import defaultdict

import big_queue
import lab
import probe
from controller_bench import Run, Samples, Size, site_formulas

SIZE = Size(100_000, 10_000)
PERIOD = 2
# Without `defer`, a request for an allocation starts its job at once.
LIVE = """\
SchedulerParameters=sched_interval=-1,bf_interval=-1
PartitionName=live Nodes=n1 PriorityTier=10
"""
ENDLESS = "PriorityParameters=jobsize=1/(1+user_sum(cpus*time_limit))+cpus/queue_max(cpus)"
TASKS = 5000
REQUESTS = ("submit", "start", "end", "hold", "release", "array")


def time_an_endless_array(cluster: lab.Cluster, samples: Samples) -> None:
    """Its tasks have no time limit, so each is an infinite part of a total."""
    array = int(cluster.run(
        f"LD_PRELOAD={big_queue.tool('scale_fill.so')} sbatch --parsable --uid=u0 --gid=100 "
        f"-A a_0_0_0 -p p0 -o /dev/null --hold --array=0-{TASKS} --wrap true"))
    cluster.run(f"scontrol update JobId={array}_[1-{TASKS}] Comment=split")
    for name, command in (("release all", f"release {array}"),
                          ("update all", f"update JobId={array} Nice=5")):
        start = time.monotonic()
        cluster.run(f"scontrol {command}")
        samples[name].append(time.monotonic() - start)


def measure(cluster: lab.Cluster, plugin: str, settings: str, cycles: int,
            samples: Samples) -> None:
    run = Run(cluster, SIZE, plugin, cycles + 10, LIVE + settings, PERIOD)
    cluster.start_slurmd("n1")
    time.sleep(PERIOD)  # past the first recalculation, which also makes its indexes
    start = time.monotonic()
    output = cluster.run(f"{big_queue.tool('busy_stream')} {cycles * PERIOD} {SIZE.jobs}")
    end = time.monotonic()
    for kind, took in map(str.split, output.splitlines()):
        samples[kind].append(float(took))
    events = [event for event in probe.read(run.log) if start < event.start < end]
    stamps = [event.start for event in events if event.kind == "stamp"]
    totals = [event.cpu for event in events if event.kind == "total"
              and stamps[0] < event.start < stamps[-1] + 0.05]
    # All that the plugin does counts, between recalculations too; one out of turn does not.
    count = min(len(stamps) - 1, round((stamps[-1] - stamps[0]) / PERIOD))
    samples["cpu"].append((totals[-1] - totals[0]) / count)
    for begin, finish in zip(stamps, stamps[1:]):
        samples["longest"].append(max(event.wall for event in events if event.thread == "own"
                                      and event.kind.startswith("job")
                                      and begin < event.start < finish))
    samples["memory"].append(run.memory())
    time_an_endless_array(cluster, samples)
    cluster.kill("slurmd-n1")
    cluster.kill()


def figures(samples: Samples) -> dict[str, float]:
    result = {"CPU a recalculation, ms": 1e3 * statistics.median(samples["cpu"]),
              "Longest job-lock hold, ms": 1e3 * statistics.median(samples["longest"]),
              "Controller memory, MB": statistics.median(samples["memory"])}
    for kind in REQUESTS:
        result[f"{kind}: median, ms"] = 1e3 * statistics.median(samples[kind])
    # Together, since chance decides which kind meets slurmctld's own save of the jobs.
    every = [took for kind in REQUESTS for took in samples[kind]]
    result["any request: mean, ms"] = 1e3 * statistics.mean(every)
    result["any request: 99th centile, ms"] = 1e3 * statistics.quantiles(every, n=100)[-1]
    result["any request: slowest, ms"] = 1e3 * max(every)
    for kind in "release all", "update all":
        result[f"{kind} {TASKS:,} tasks, ms"] = 1e3 * statistics.median(samples[kind])
    return result


def run(cycles: int, repeats: int) -> None:
    policies = {"multifactor": "", "plain": "", "gpu-lab": site_formulas("gpu-lab"),
                "endless": ENDLESS}
    samples: dict[str, Samples] = {name: defaultdict(list) for name in policies}
    with lab.Cluster() as cluster:
        big_queue.build(cluster, jobs=SIZE.jobs, users=SIZE.users)
        for _ in range(repeats):
            for name, settings in policies.items():
                plugin = "multifactor" if name == "multifactor" else "custom"
                measure(cluster, plugin, settings, cycles, samples[name])
    stock, *ours = map(figures, samples.values())
    print(f"\nA busy controller with {SIZE.jobs:,} pending jobs (multifactor over ours)")
    print(f"{'':32}" + "".join(f"{name:>22}" for name in policies))
    for label, theirs in stock.items():
        cells = [f"{each[label]:.2f} ({theirs / each[label]:.2f})" for each in ours]
        print(f"{label:32}{theirs:22.2f}" + "".join(f"{cell:>22}" for cell in cells), flush=True)
