#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""How often the time limit that explain advises starts a job, and how often it finds one."""

import argparse
import contextlib
from concurrent.futures import ThreadPoolExecutor

import lab
import seeded_queues
from seeded_queues import SITES, Trial

CLUSTERS = 3 * SITES  # side by side, since each mostly waits for backfill


def report(trials: list[Trial]) -> None:
    advised = [each for each in trials if each.advice]
    could = [each for each in trials if each.started]
    for each in trials:
        if bool(each.advice) != each.started or each.said_to_start:
            print(each)
    right = sum(each.started for each in advised)
    print(f"{len(trials)} waiting jobs in {len({each.seed for each in trials})} queues")
    print(f"The advised limit started the job: {right} of {len(advised)}")
    print(f"A shorter limit started it, and explain had said so: {right} of {len(could)}")
    print(f"Said to be about to start, and not started: {sum(e.said_to_start for e in trials)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=1000, help="the first seed")
    parser.add_argument("--queues", type=int, default=216)
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.queues)
    lab.isolate()
    with contextlib.ExitStack() as stack:
        clusters = {}
        for place in sorted({seed % CLUSTERS for seed in seeds}):
            site = place % SITES
            clusters[place] = stack.enter_context(lab.Cluster(nodes=seeded_queues.nodes(site)))
            seeded_queues.start(clusters[place], site)

        def run_share(place: int) -> list[Trial]:
            return [trial for seed in seeds if seed % CLUSTERS == place
                    for trial in seeded_queues.run(clusters[place], seed)]

        with ThreadPoolExecutor(CLUSTERS) as pool:
            report(sum(pool.map(run_share, clusters), []))


if __name__ == "__main__":
    main()
