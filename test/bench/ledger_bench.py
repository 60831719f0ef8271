# SPDX-License-Identifier: GPL-2.0-or-later
"""Times a policy with named ledgers against the plain policy, under both plugins."""

import statistics
from collections import defaultdict

import big_queue
import lab
from controller_bench import Run, Samples, Size

SIZE = Size(100_000, 10_000, running=10_000)
PARTITIONS = 8
POLICY = """\
account_data = awards.csv
let overspent = account_raw_usage(month) > default(account.monthly_hours, inf) * 1h
fairshare = if(gpus > 0, fair_tree(gpu), fair_tree(local))
qos = if(overspent, 0, qos_factor)

[ledger gpu]
charge = gpus + cpus / 64
half_life = 3d
shares = account.gpu_shares

[ledger month]
half_life = none
reset = monthly

[ledger local]
per = partition
"""
CONTENDERS = {"multifactor": ("multifactor", ""), "plain": ("custom", ""),
              "ledgers": ("custom", "PriorityParameters=file=ledgers.policy\n")}
ROWS = (("cpu", "CPU a cycle, ms"), ("hold", "Longest job-lock hold, ms"),
        ("hold_cpu", "  its CPU time, ms"), ("memory", "Controller memory, MB"))


def run(cycles: int, repeats: int) -> None:
    samples: dict[str, Samples] = {name: defaultdict(list) for name in CONTENDERS}
    with lab.Cluster(nodes={}) as cluster:
        accounts = big_queue.build(cluster, jobs=SIZE.jobs, users=SIZE.users, running=SIZE.running,
                                   partitions=PARTITIONS)
        cluster.write("ledgers.policy", POLICY)
        cluster.write("awards.csv", "account,monthly_hours,gpu_shares\n" + "".join(
            f"{account},{1000 + number},{1 + number % 9}\n"
            for number, account in enumerate(accounts)))
        for _ in range(repeats):
            for name, (plugin, settings) in CONTENDERS.items():
                started = Run(cluster, SIZE, plugin, cycles,
                              big_queue.more_partitions(PARTITIONS) + settings)
                for cycle in started.quiet_cycles(cycles):
                    samples[name]["cpu"].append(1e3 * cycle.cpu)
                    samples[name]["hold"].append(1e3 * cycle.longest("job"))
                    samples[name]["hold_cpu"].append(1e3 * cycle.longest("job", "cpu"))
                samples[name]["memory"].append(started.memory())
                cluster.kill()
        if "ledger local" not in cluster.log():
            raise RuntimeError("the policy with ledgers was not in force")
    print(f"\n{SIZE.jobs:,} pending jobs, {SIZE.running:,} running, {SIZE.users:,} users, "
          f"{PARTITIONS} partitions (medians)")
    print(f"{'':30}" + "".join(f"{name:>14}" for name in CONTENDERS))
    for key, label in ROWS:
        print(f"{label:30}" + "".join(f"{statistics.median(samples[name][key]):14.2f}"
                                      for name in CONTENDERS))
