# SPDX-License-Identifier: GPL-2.0-or-later
"""Counts the bytes that the plugin writes each period, with a large tree and a full window."""

import re
import time
from pathlib import Path

import big_queue
import lab

USERS = 50_000
PERIODS = 150  # enough for the file to be written whole again


def written(cluster: lab.Cluster) -> int:
    """By the plugin's thread."""
    for task in Path(f"/proc/{cluster.pid()}/task").iterdir():
        if (task / "comm").read_text() == "priority\n":
            return int(re.findall(r"wchar: (\d+)", (task / "io").read_text())[0])
    raise RuntimeError("the plugin has no thread")


def run() -> None:
    print(f"\nBytes written each period, with {USERS:,} users and a window")
    for running, periods in (0, 10), (1000, PERIODS):
        with lab.Cluster(nodes={}) as cluster:
            big_queue.build(cluster, jobs=1000, users=USERS, running=running)
            big_queue.start(cluster, "custom", "PriorityParameters=calc_period=1s,usage_window=1h")
            state = cluster.state_dir / "priority_custom_state"
            lab.until(state.exists)
            whole = state.stat().st_size
            time.sleep(3)
            before = written(cluster)
            time.sleep(periods)
            each = (written(cluster) - before) // periods
            print(f"{running:,} running jobs: {each:,}, of a state of {whole:,}", flush=True)
