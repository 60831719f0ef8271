# SPDX-License-Identifier: GPL-2.0-or-later
"""Commands against a recalculation that moves every priority every second."""

import concurrent.futures
import random
import re
import threading

import pytest

import lab
from support import NO_JOB_RECORDS, TWO_PARTITIONS, eventually, policy

TASKS = 3000
SECONDS = 12
# The clock is in the lowest digit, so all else can be checked at any moment.
CLOCK = "site=now-10*floor(now/10)"
FORMULAS = CLOCK + "+0*queue_count()*user_rank()+time_limit*10/1m"


class Tasks:
    """Some tasks of an array, and what each one's priority must be."""

    def __init__(self, cluster, array, numbers, seed, counts_minutes):
        self.counts_minutes = counts_minutes
        self.cluster, self.array, self.random = cluster, array, random.Random(seed)
        self.fixed = {}
        self.minutes = dict.fromkeys(numbers, 2)

    def scontrol(self, command, numbers):
        if numbers:
            names = f"{self.array}_[{','.join(map(str, sorted(numbers)))}]"
            self.cluster.run("scontrol " + command.format(f"'{names}'"))

    def change(self):
        chosen = self.random.sample(sorted(self.minutes), 100)
        action = self.random.choice(["hold", "release", "set", "update"] * 3 + ["cancel"])
        # Below any computed priority: Slurm ignores an admin who asks for the present one.
        value = self.random.randint(3, 249)
        if action in ("hold", "release"):
            self.scontrol("hold {}", chosen)
            self.fixed |= dict.fromkeys(chosen, 0)
        if action == "release":
            self.scontrol("release {}", chosen)
            self.fixed = {task: each for task, each in self.fixed.items() if task not in chosen}
        elif action == "set":
            chosen = [task for task in chosen if self.fixed.get(task) != 0]  # Slurm may refuse
            self.scontrol(f"update JobId={{}} Priority={value}", chosen)
            self.fixed |= dict.fromkeys(chosen, value)
        elif action == "update":
            self.scontrol(f"update JobId={{}} TimeLimit={value}", chosen)
            self.minutes |= dict.fromkeys(chosen, value)
        elif action == "cancel":
            self.cluster.run(f"scancel {self.array}_{chosen[0]}")
            del self.minutes[chosen[0]]

    def check(self):
        seen = {int(task): int(priority) for task, priority in
                self.cluster.rows(f"squeue -h -r -t PENDING -j {self.array} -o '%K|%Q'")}
        for task, minutes in self.minutes.items():
            if task in self.fixed:
                assert seen[task] == self.fixed[task], f"task {task}"
            else:
                assert seen[task] // 10 == 25 + minutes * self.counts_minutes, f"task {task}"


@pytest.mark.sanitize
@pytest.mark.parametrize("formulas", [FORMULAS, CLOCK], ids=["copied", "in-place"])
def test_no_hold_update_or_admins_priority_is_overwritten(cluster, formulas):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    # Otherwise each hold waits for the database, and there is time for only a few.
    cluster.start(policy(TWO_PARTITIONS, "DebugFlags=", NO_JOB_RECORDS, parameters=formulas))
    array = cluster.submit("ann", f"--array=0-{TASKS} -t 1 -c 64 --hold")
    cluster.submit("bob", "-c 1")
    eventually(lambda: len(cluster.squeue("-t RUNNING")), 1)
    # Updating some tasks of an array gives each a record of its own.
    cluster.run(f"scontrol update JobId={array}_[1-{TASKS}] TimeLimit=2; scontrol release {array}")
    done = threading.Event()

    def change_and_check(half):
        tasks = Tasks(cluster, array, range(1 + half, TASKS + 1, 2), half, formulas == FORMULAS)
        rounds = 0
        while not done.wait(0.05):
            for _ in range(4):
                tasks.change()
            tasks.check()
            rounds += 1
        return tasks, rounds

    def disturb():
        while not done.wait(0.3):
            job = cluster.submit("bob", "-p a,b -c 2 --array=1-2 -t 1", "true")
            cluster.run(f"sprio -u bob; sshare -a; scontrol setdebug info; scancel -Q {job}")

    with concurrent.futures.ThreadPoolExecutor() as pool:
        work = [pool.submit(change_and_check, 0), pool.submit(change_and_check, 1),
                pool.submit(disturb)]
        concurrent.futures.wait(work, SECONDS, concurrent.futures.FIRST_EXCEPTION)
        done.set()
        results = [each.result() for each in work]

    def last_digit():
        return cluster.job(f"{array}_0")["Priority"][-1]

    before = last_digit()
    lab.until(lambda: last_digit() != before, what="recalculations to go on")
    for tasks, rounds in results[:2]:
        assert rounds > 0 and 0 in tasks.fixed.values()
        tasks.check()
    assert cluster.stop() == 0


@pytest.mark.sanitize
def test_a_shutdown_during_recalculations_still_saves_the_queue(bare_cluster):
    cluster = bare_cluster
    cluster.start(policy("DebugFlags=", parameters=FORMULAS), slurmd=False)
    cluster.drain()
    array = cluster.submit("ann", f"--array=0-{TASKS} -t 1")
    cluster.run(f"scontrol update JobId={array}_[1-{TASKS}] TimeLimit=2")
    for number in range(4):
        cluster.reconfigure()
        job = cluster.submit(f"new{number}", "-t 1")  # an unknown user starts a recalculation
        assert cluster.stop() == 0
        cluster.start(slurmd=False)
        assert cluster.job(job)["JobState"] == "PENDING"
    assert "semaphore still set" not in cluster.log()


def test_polling_clients_hear_of_a_change_only_when_a_priority_moved(bare_cluster):
    """The same stamp cuts a backfill pass short."""
    cluster = bare_cluster
    quiet = "SchedulerParameters=defer,sched_interval=-1,bf_interval=-1"

    def answers():
        """How many of five polls got a new answer."""
        output = cluster.call("timeout 4.5 stdbuf -oL squeue -v -i 1").stdout
        stamps = re.findall(r"last_update_time=(\d+)", output)
        return len(set(stamps)) if len(stamps) > 2 else None

    cluster.start(policy(quiet, parameters="site=7"), slurmd=False)
    cluster.drain()
    cluster.submit("ann")
    eventually(answers, 1, seconds=60)
    cluster.reconfigure(policy(quiet, parameters="site=now-1000*floor(now/1000)"))
    for _ in range(2):  # the first may be the reconfigure's doing
        lab.until(lambda: (answers() or 0) > 2, 60, "new answers")
