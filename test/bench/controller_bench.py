# SPDX-License-Identifier: GPL-2.0-or-later
"""Times priority/multifactor and priority/custom in slurmctld, on one large saved queue."""

import re
import statistics
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import big_queue
import lab
import probe

Samples = dict[str, list[float]]
SITES = ("gpu-lab", "projects")
# What is printed: the sample's name, its label, and the factor and unit to print it in.
ROWS = (
    ("hold", "Longest job-lock hold", 1e3, "ms"),
    ("hold_cpu", "  its CPU time", 1e3, "ms"),
    ("held", "Job lock held a cycle, in all", 1e3, "ms"),
    ("assoc_hold", "Longest association-lock hold", 1e3, "ms"),
    ("cpu", "CPU a cycle", 1e3, "ms"),
    *((f"cpu {site}", f"  with etc/{site}.conf's formulas", 1e3, "ms") for site in SITES),
    ("latency", "Worst write request in a cycle", 1e3, "ms"),
    ("one_job", "Job-lock hold for sprio -j", 1e3, "ms"),
    ("sprio", "Plugin CPU for a full sprio", 1e3, "ms"),
    ("set", "Scoring a lone submission", 1e6, "us"),
    ("burst", "  one of 50 in a row", 1e6, "us"),
    ("memory", "Controller memory", 1, "MB"),
    ("save", "Saving the state file", 1e3, "ms"),
    ("save projects", "  with a full window", 1e3, "ms"),
)


@dataclass(frozen=True)
class Size:
    jobs: int
    users: int
    running: int = 0

    def period(self) -> int:
        """Seconds between cycles: long enough for multifactor to rest between two."""
        return 1 + (self.jobs + 250_000) // 300_000


class Run:
    """One start of slurmctld under the probe, which cycles quickly for a while and then rests."""

    def __init__(self, cluster: lab.Cluster, size: Size, plugin: str, cycles: int,
                 settings: str = "", period: int = 0):
        self.cluster, self.size, self.period = cluster, size, period or size.period()
        self.log = cluster.dir / "probe.log"
        big_queue.start(cluster, plugin, settings, {
            "LOCK_PROBE_LOG": str(self.log),
            "LOCK_PROBE_PERIOD": f"{self.period},{self.period * (cycles + 3)}"})
        self.rests_at = time.monotonic() + self.period * (cycles + 5)

    def cycles(self, start: float, end: float) -> list[probe.Cycle]:
        found = [cycle for cycle in probe.cycles(probe.read(self.log), self.period)[1:]
                 if start < cycle.start and cycle.end < end]
        if len(found) < 2:
            raise RuntimeError(f"saw only {len(found)} steady cycles; is the machine busy?")
        return found

    def quiet_cycles(self, count: int) -> list[probe.Cycle]:
        time.sleep(self.period * (count + 2))
        return self.cycles(0, time.monotonic())

    def worst_latencies(self, count: int) -> list[float]:
        """For each cycle, the slowest of the write requests that met it."""
        start = time.monotonic()
        output = self.cluster.run(f"{big_queue.tool('write_stream')} {self.period * (count + 1)}")
        requests = [tuple(map(float, line.split())) for line in output.splitlines()]
        return [max(took for began, took in requests
                    if began < cycle.end and began + took > cycle.start)
                for cycle in self.cycles(start, time.monotonic())]

    def calls(self, command: str, repeats: int) -> list[list[probe.Event]]:
        """What the plugin did for each run of a command."""
        time.sleep(max(0.0, self.rests_at - time.monotonic()))
        spans = []
        for _ in range(repeats):
            start = time.monotonic()
            self.cluster.run(f"{command} >{self.cluster.dir}/output")
            spans.append((start, time.monotonic()))
        events = [event for event in probe.read(self.log) if event.thread == "caller"]
        return [[event for event in events if start < event.start < end] for start, end in spans]

    def memory(self) -> float:
        status = Path(f"/proc/{self.cluster.pid()}/status").read_text()
        return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) / 1024


def submission(parts: int) -> str:
    """A command that submits one job, heterogeneous if it has several parts."""
    part = "--uid=u0 --gid=100 -A a_0_0_0 -p p0 -o /dev/null"
    return (f"LD_PRELOAD={big_queue.tool('scale_fill.so')} "
            f"sbatch {' : '.join([part] * parts)} --wrap true")


def measure_plugin(cluster: lab.Cluster, size: Size, plugin: str, count: int,
                   samples: Samples) -> None:
    run = Run(cluster, size, plugin, 2 * count + 1)
    for cycle in run.quiet_cycles(count):
        samples["hold"].append(cycle.longest("job"))
        samples["hold_cpu"].append(cycle.longest("job", "cpu"))
        samples["held"].append(cycle.total("job"))
        samples["assoc_hold"].append(cycle.longest("assoc"))
        samples["cpu"].append(cycle.cpu)
        samples["save"] += [event.wall for event in cycle.events if event.kind == "save"]
    samples["memory"].append(run.memory())
    samples["latency"] += run.worst_latencies(count)
    samples["one_job"] += [max(event.wall for event in call if event.kind.startswith("job"))
                           for call in run.calls(f"sprio -h -j {size.running + size.jobs}", 5)]
    samples["sprio"] += [event.cpu for call in run.calls("sprio -h -o %i", 3)
                         for event in call if event.kind == "factors"]
    if len((cluster.dir / "output").read_text().splitlines()) < size.jobs:
        raise RuntimeError("sprio lists too few jobs")
    # Last, because a change makes slurmctld save all its jobs.
    for name, parts, repeats in ("set", 1, 100), ("burst", 50, 5):
        samples[name] += [event.wall for call in run.calls(submission(parts), repeats)
                          for event in call if event.kind == "set"]
    cluster.kill()


def site_formulas(site: str) -> str:
    text = (lab.SOURCE_DIR / f"etc/{site}.conf").read_text().replace("\\\n", "")
    return str(re.findall(r"(?m)^PriorityParameters=.*", text)[0])


def write_projects(cluster: lab.Cluster, accounts: list[str]) -> None:
    cluster.write("/etc/slurm/projects.csv", "account,end_date\n" + "".join(
        f"{account},{2020 + number % 20}-06-30\n" for number, account in enumerate(accounts)))


def measure_site(cluster: lab.Cluster, size: Size, site: str, count: int, samples: Samples) -> None:
    """The site's formulas on top of the plain policy's weights, so that every column is on.

    A window that is new has the usage so far spread over all its buckets: it is full.
    """
    run = Run(cluster, size, "custom", count, site_formulas(site))
    for cycle in run.quiet_cycles(count):
        samples[f"cpu {site}"].append(cycle.cpu)
        samples[f"save {site}"] += [event.wall for event in cycle.events if event.kind == "save"]
    cluster.kill()


def report(size: Size, stock: Samples, ours: Samples) -> None:
    print(f"\n{size.jobs:,} pending jobs, {size.running:,} running, {size.users:,} users "
          "(medians; for custom, the range too)")
    print(f"{'':42}{'multifactor':>13}{'custom':>13}{'ratio':>9}")
    for name, label, factor, unit in ROWS:
        mine = [value * factor for value in ours[name]]
        theirs = [value * factor for value in stock[name.split()[0]]]
        line = f"{label:42}"
        line += f"{statistics.median(theirs):10.2f} {unit}" if theirs else " " * 13
        line += f"{statistics.median(mine):10.3f} {unit}"
        line += f"{statistics.median(theirs) / statistics.median(mine):9.2f}" if theirs else " " * 9
        print(f"{line}   {min(mine):.3f} to {max(mine):.3f}", flush=True)


def run(size: Size, cycles: int, repeats: int) -> None:
    stock: Samples = defaultdict(list)
    ours: Samples = defaultdict(list)
    with lab.Cluster(nodes={}) as cluster:
        accounts = big_queue.build(cluster, jobs=size.jobs, users=size.users, running=size.running)
        write_projects(cluster, accounts)
        for _ in range(repeats):
            measure_plugin(cluster, size, "multifactor", cycles, stock)
            measure_plugin(cluster, size, "custom", cycles, ours)
            for site in SITES:
                measure_site(cluster, size, site, cycles, ours)
    report(size, stock, ours)
