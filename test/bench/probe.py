# SPDX-License-Identifier: GPL-2.0-or-later
"""Reads the log of lock_probe.c. Times are seconds."""

import time
from dataclasses import dataclass
from itertools import compress
from pathlib import Path


@dataclass(frozen=True)
class Event:
    kind: str
    thread: str
    start: float
    wall: float
    cpu: float


@dataclass(frozen=True)
class Cycle:
    """One recalculation."""

    start: float
    end: float
    cpu: float
    events: list[Event]

    def longest(self, kind: str, clock: str = "wall") -> float:
        return max((getattr(e, clock) for e in self.events if e.kind.startswith(kind)), default=0)

    def total(self, kind: str) -> float:
        return sum(e.wall for e in self.events if e.kind.startswith(kind))


def read(log: Path) -> list[Event]:
    time.sleep(0.1)  # the probe writes every 20 ms
    lines = log.read_text().split("\n")[:-1]
    events = [Event(kind, thread, *map(float, rest))
              for kind, thread, *rest in map(str.split, lines)]
    for kind, fault in ("lost", "lost events"), ("save_locked", "saw a save under a Slurm lock"):
        if any(event.kind == kind for event in events):
            raise RuntimeError(f"the probe {fault}")
    return sorted(events, key=lambda event: event.start)


def cycles(events: list[Event], period: float) -> list[Cycle]:
    """A cycle is a burst of work by the plugin's threads; a pause of period/4 separates two.

    Its CPU time runs from the middle of the pause before it to the middle of the one after, so
    whatever the plugin does between cycles counts too. The last burst has no such pause.
    """
    bursts: list[list[Event]] = []
    ends: list[float] = []
    for event in events:
        # The plugin glances at Slurm's counters each second, which must not join two bursts.
        glance = event.kind == "assoc_read" and event.cpu < 2e-4
        if event.thread == "own" and event.kind != "total" and not glance:
            if not bursts or event.start - ends[-1] > period / 4:
                bursts.append([])
                ends.append(0)
            bursts[-1].append(event)
            ends[-1] = max(ends[-1], event.start + event.wall)
    # A look for started and ended jobs is no cycle, but its CPU time counts toward the next.
    scored = [any(event.kind == "job_write" for event in burst) for burst in bursts]
    bursts, ends = list(compress(bursts, scored)), list(compress(ends, scored))
    totals = [event for event in events if event.kind == "total"]
    result, used = [], 0.0
    for burst, end, following in zip(bursts, ends, bursts[1:]):
        before, used = used, next(e.cpu for e in totals if e.start > (end + following[0].start) / 2)
        result.append(Cycle(burst[0].start, end, used - before, burst))
    return result
