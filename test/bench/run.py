#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Measures speed and memory. docs/performance.md has the method and the figures."""

import argparse
import subprocess
import sys
from pathlib import Path

import asking_bench
import big_queue
import busy_bench
import controller_bench
import ends_bench
import grants_bench
import lab
import ledger_bench
import order_bench
import rebuild_bench
import saving_bench
from controller_bench import Size

HERE = Path(__file__).resolve().parent
SIZES = {
    "100k": Size(100_000, 10_000),
    "running": Size(100_000, 10_000, running=10_000),
    "1m": Size(1_000_000, 50_000),
}
TIMED = {"busy": busy_bench.run, "ends": ends_bench.run, "ledgers": ledger_bench.run,
         "grants": grants_bench.run}
COUNTED = {"order": order_bench.run, "saving": saving_bench.run, "rebuild": rebuild_bench.run,
           "asking": asking_bench.run}
CLUSTERS = (*TIMED, *COUNTED)
SCRIPTS = {"spolicy": "spolicy_bench.py", "replay": "replay_bench.py", "sooner": "sooner_bench.py"}
PARTS = ["core", "json", *SIZES, *CLUSTERS, *SCRIPTS]


def main() -> None:
    parser = argparse.ArgumentParser(prog="quickstart.sh bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART",
                        help=f"any of {', '.join(PARTS)} (default: all but 1m, which takes ten "
                             "minutes and 6 GB)")
    parser.add_argument("--cycles", type=int, default=8, help="cycles to measure in each start")
    parser.add_argument("--repeats", type=int, default=1, help="starts of each plugin")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()}; choose from {', '.join(PARTS)}")
    if arguments.cycles < 3 or arguments.repeats < 1:
        parser.error("it takes at least 3 cycles and 1 repeat")
    parts = arguments.parts or [part for part in PARTS if part != "1m"]
    # The scripts make namespaces of their own, so they run before this process enters any.
    for part in sorted(parts, key=lambda part: part in SIZES or part in CLUSTERS):
        if part in SIZES:
            lab.isolate()
            controller_bench.run(SIZES[part], arguments.cycles, arguments.repeats)
        elif part in TIMED:
            lab.isolate()
            TIMED[part](arguments.cycles, arguments.repeats)
        elif part in COUNTED:
            lab.isolate()
            COUNTED[part]()
        elif part in SCRIPTS:
            subprocess.run([sys.executable, HERE / SCRIPTS[part]], check=True)
        else:
            subprocess.run([big_queue.tool(f"{part}_bench")], check=True)


if __name__ == "__main__":
    main()
