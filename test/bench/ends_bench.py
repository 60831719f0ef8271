# SPDX-License-Identifier: GPL-2.0-or-later
"""Times requests under both plugins while a hundred jobs end each second."""

import statistics
import time
from collections import defaultdict

import big_queue
import lab
import probe
from busy_bench import PERIOD
from controller_bench import Run, Samples, Size

SIZE = Size(100_000, 10_000, running=10_000)
PLUGINS = ("multifactor", "custom")


def run(cycles: int, repeats: int) -> None:
    samples: dict[str, Samples] = {plugin: defaultdict(list) for plugin in PLUGINS}
    with lab.Cluster(nodes={}) as cluster:
        big_queue.build(cluster, jobs=SIZE.jobs, users=SIZE.users, running=SIZE.running)
        for _ in range(repeats):
            for plugin in PLUGINS:
                started = Run(cluster, SIZE, plugin, cycles + 10, period=PERIOD)
                time.sleep(PERIOD)
                began = time.monotonic()
                output = cluster.run(f"{big_queue.tool('busy_stream')} {cycles * PERIOD}")
                ends = output.count("end ")
                samples[plugin]["rate"].append(ends / (time.monotonic() - began))
                for kind, took in map(str.split, output.splitlines()):
                    samples[plugin][kind].append(1e3 * float(took))
                probe.read(started.log)  # fails if a file was saved under a lock of Slurm's
                cluster.kill()
    print(f"\nJobs end among {SIZE.jobs:,} pending and {SIZE.running:,} running")
    for plugin, each in samples.items():
        print(f"{plugin}: {statistics.median(each['rate']):.0f} ends a second")
        for kind in "end", "submit":
            print(f"  {kind}, ms: median {statistics.median(each[kind]):.2f}, mean "
                  f"{statistics.mean(each[kind]):.2f}, 99th centile "
                  f"{statistics.quantiles(each[kind], n=100)[-1]:.1f}", flush=True)
