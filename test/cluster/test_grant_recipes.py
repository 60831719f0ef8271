# SPDX-License-Identifier: GPL-2.0-or-later
"""The recipes for centres that grant hours, as shipped in etc/. Values are worked out by hand."""

import re

import pytest

from grant_support import NO_GRANT, NO_ROOM, come_to, hours
from support import (HOUR, Clock, all_running, column, eventually, file_recipe, finish,
                     recalculated)

# Slurm launches no job whose credential is from the past, so the tables' dates are moved on.
LATER = 12
PROJECTS = {"climate": ["ann"], "fusion": ["bob"]}
SHUT = "PartitionName=main Nodes=ALL Default=YES\nPartitionName=shut Nodes=ALL State=DOWN"


class Centre:
    def __init__(self, cluster, heading, month, day, *lines):
        settings = file_recipe(cluster, heading, SHUT, *lines)
        for table in cluster.dir.glob("*.csv"):
            table.write_text(re.sub(r"(\d{4})(?=-\d\d-)", lambda year: str(int(year[1]) + LATER),
                                    table.read_text()))
        self.cluster, self.clock = cluster, Clock(cluster)
        self.go_to(month, day)
        self.clock.start(settings)
        recalculated(cluster)

    def go_to(self, month, day):
        self.clock.advance_to(2027 + LATER, month, day)

    def use(self, length, **options):
        """Each user runs a job for that many hours and a few seconds."""
        jobs = all_running(self.cluster, {user: f"-t {length * 60 + 1} {each}"
                                          for user, each in options.items()})
        self.clock.advance(length * HOUR)
        for job in jobs.values():
            finish(self.cluster, job)

    def expect(self, *cases):
        """Each is a user, their options, and what comes of the job. The jobs are then cancelled."""
        jobs = {self.cluster.submit(user, options): fate for user, options, fate in cases}
        come_to(self.cluster, jobs)
        for job in jobs:
            finish(self.cluster, job)

    def points(self, name, expected, *cases):
        jobs = [self.cluster.submit(user, f"-p shut -t1 {options}") for user, options in cases]
        eventually(lambda: column(self.cluster, name, *jobs), expected)

    def used(self, holder, amount, words=""):
        eventually(lambda: hours(self.cluster, holder, "used", words),
                   pytest.approx(amount, abs=0.4))


BOTH = (("ann", ""), ("bob", ""))


def add_qos(cluster, name):
    cluster.sacctmgr(f"add qos {name}")
    cluster.sacctmgr(f"modify user ann,bob set QOS+={name}")


def test_hours_with_an_end_date(cluster):
    cluster.add_accounts(PROJECTS)
    centre = Centre(cluster, "Hours with an end date", 3, 31)
    centre.points("qos", [10**6, 10**6], *BOTH)
    centre.go_to(4, 1)
    centre.points("qos", [0, 10**6], *BOTH)
    centre.use(24, ann="-c40")  # 960 of 1,000
    centre.expect(("ann", "-c41 -t60", "Policy: the grant has too few billing hours left"),
                  ("ann", "-c39 -t60", "RUNNING"))


def test_fiscal_year(cluster):
    cluster.add_accounts(PROJECTS)
    add_qos(cluster, "high")
    centre = Centre(cluster, "Fiscal year", 9, 20)
    centre.use(30, ann="-q high", bob="")
    centre.used("climate", 60)
    # climate has 2/3 of the usage with 9/10 of the shares. root, who has used nothing, is first.
    centre.points("fairshare", [6667, 3333], *BOTH)
    centre.use(36, bob="-q high")  # 102 of 100
    centre.points("qos", [500_000, 10**6, 0], ("ann", ""), ("ann", "-q high"), ("bob", "-q high"))
    centre.expect(("bob", "-t 10-0", "RUNNING"))
    centre.go_to(10, 1)
    centre.points("qos", [500_000, 500_000], *BOTH)
    centre.used("fusion", 0)


def test_separate_cpu_and_gpu_awards(cluster):
    cluster.add_accounts(PROJECTS)
    centre = Centre(cluster, "Separate CPU and GPU awards", 6, 29, "PartitionName=whole Nodes=ALL")
    centre.use(9, ann="-p whole -c1", bob="-c2 --mem=19G")  # 9 * 64, and 9 * 10
    centre.used("climate", 576, "--ledger cpu")
    centre.used("fusion", 90, "--ledger cpu")
    centre.expect(("bob", "-c11 -t60", NO_ROOM), ("bob", "-c11 -t60 --gres=gpu:1", "RUNNING"),
                  ("bob", "-t21:00:00 --gres=gpu:2", NO_ROOM.replace("cpu", "gpu")),
                  ("ann", "-t60 --gres=gpu:1", "Policy: Your project has no GPU award"))
    centre.go_to(7, 1)
    centre.expect(("bob", "-t60 --gres=gpu:1", "Policy: Your project has no GPU award"),
                  ("bob", "-c9 -t60", "RUNNING"))


def test_service_levels(cluster):
    cluster.add_accounts(PROJECTS)
    centre = Centre(cluster, "Service levels", 4, 29)
    centre.points("qos", [0, 10**6], *BOTH)
    centre.use(10, ann="-c19", bob="-c24")  # 190 of 200, and 240 of 250
    centre.expect(("ann", "-c11 -t60", NO_ROOM), ("bob", "-c11 -t60", NO_ROOM))
    centre.go_to(5, 1)
    centre.expect(("ann", "-c20 -t10:00:00", "RUNNING"), ("bob", "-c11 -t60", NO_ROOM))


def test_academic_year(cluster):
    cluster.add_accounts(PROJECTS)
    add_qos(cluster, "low")
    centre = Centre(cluster, "Academic year", 5, 28,
                    "PartitionName=old Nodes=ALL\nPartitionName=ocean Nodes=ALL")
    centre.use(10, ann="-p ocean -c40", bob="-p ocean -c14")  # free, and 280 of 300
    centre.used("climate", 0)
    no_room = NO_ROOM.replace("cpu", "service")
    centre.expect(("bob", "-c21 -t60", no_room), ("bob", "-c21 -t60 -p old", "RUNNING"),
                  ("bob", "-c21 -t9-0 -q low", "RUNNING"))
    centre.go_to(6, 1)
    centre.expect(("bob", "-c30 -t10:00:00", "RUNNING"))


def test_soft_and_hard_limits(cluster):
    cluster.add_accounts(PROJECTS)
    centre = Centre(cluster, "Soft and hard limits", 3, 4, "PartitionName=debug Nodes=ALL")
    centre.use(10, ann="-c45", bob="-c15")  # 450 of 400, with 500 as the most
    centre.points("qos", [0, 10**6], *BOTH)
    centre.expect(("ann", "-c17 -t3:00:00", NO_ROOM), ("ann", "-c16 -t3:00:00", "RUNNING"),
                  ("ann", "-c17 -t9-0 -p debug", "RUNNING"))


def test_a_class(cluster):
    cluster.add_accounts({"hpc101": ["ann", "bob"]})
    centre = Centre(cluster, "A class", 5, 30)
    centre.use(5, ann="-c11")  # 55 of her 60, which leaves the course 45
    centre.expect(("ann", "-c6 -t60", NO_ROOM), ("bob", "-c46 -t60", NO_ROOM),
                  ("bob", "-c44 -t60", "RUNNING"))
    centre.go_to(6, 1)
    centre.expect(("bob", "-t1", NO_GRANT))


def test_by_person(cluster):
    cluster.add_accounts({"climate": ["ann"], "fusion": ["ann", "bob"]})
    centre = Centre(cluster, "By person", 3, 4)
    centre.use(200, ann="-A climate -c50")
    centre.use(200, ann="-A fusion -c50")
    centre.points("fairshare", pytest.approx([2500, 2500, 10000], abs=1),
                  ("ann", "-A climate"), ("ann", "-A fusion"), ("bob", ""))


def test_funding_and_conduct(cluster):
    cluster.add_accounts({"climate": ["ann", "bob"], "fusion": ["cy"]})
    centre = Centre(cluster, "Funding and conduct", 3, 4)
    # With equal shares the order would be the reverse. root, who has used nothing, is first.
    centre.use(1, ann="-c2", bob="-c4", cy="-c1")
    centre.points("fairshare", [5000, 7500, 2500], *BOTH, ("cy", ""))
