# SPDX-License-Identifier: GPL-2.0-or-later
"""Receipts and usage through crashes, outages, damaged files and steps of the clock."""

import stat
import subprocess
import time

import pytest

import lab
from support import (DAY, HOUR, NO_DECAY, Clock, all_running, eventually, export, finish, job_time,
                     jobs_saved, logged, policy, ran, recalculated, running, steadily, usage)
from usage_support import (CPU_LEDGER, symptoms, change, held, log, receipts, refused, run_for,
                           with_ledgers)

FOLDER = "priority_custom_receipts"


def shown_for_five_seconds(cluster):
    """The usage, once Slurm has shown it for that long."""
    shown, since = usage(cluster), time.monotonic()
    lab.until(lambda: usage(cluster) == shown and time.monotonic() > since + 5)
    return shown


@pytest.mark.slow
def test_what_sshare_has_shown_for_five_seconds_outlasts_a_crash_at_the_default_period(cluster):
    cluster.add_accounts({"physics": ["ann", "bob", "cy"]})
    cluster.set_usage({("physics", "cy"): 1e6})
    clock = Clock(cluster).start(with_ledgers(cluster, CPU_LEDGER, NO_DECAY, period=None))
    jobs = all_running(cluster, {"ann": "-c 10 --requeue", "bob": "-c 5"})
    clock.advance(20)
    cluster.run(f"scontrol requeuehold {jobs['ann']}")
    seconds = finish(cluster, jobs["bob"])
    cluster.sacctmgr("modify user cy account=physics set RawUsage=0")
    eventually(lambda: set(usage(cluster)), {"ann", "bob"})
    shown = shown_for_five_seconds(cluster)
    assert shown["bob"] == 5 * seconds and shown["ann"] >= 10 * 20

    cluster.kill()
    for file in cluster.state_dir.glob("job_state*"):  # as if Slurm had purged both jobs
        file.unlink()
    clock.start()
    eventually(lambda: usage(cluster), shown)
    assert held(cluster, "cpu") == shown
    assert change(cluster, "rebuild")["changes"] == []


@pytest.mark.slow
def test_a_run_that_ends_in_an_outage_does_not_pay_for_it_and_one_that_goes_on_does(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    clock = Clock(cluster).start(policy(NO_DECAY))
    short = cluster.submit("ann", "-c 10 -t 600",
                           "touch began; until [ -e end ]; do sleep 0.1; done")
    long = running(cluster, "bob", "-c 5 -t 600")
    lab.until((cluster.dir / "work/began").exists)
    jobs_saved(cluster)
    recalculated(cluster)
    cluster.kill()
    (cluster.dir / "work/end").touch()
    clock.advance(HOUR)
    clock.start()
    by_slurm = ran(cluster, short)
    clock.advance(100)
    bobs = 5 * finish(cluster, long)
    recalculated(cluster)

    [receipt] = receipts(cluster, str(short))
    assert receipt["outage"] >= HOUR and receipt["seconds"] == by_slurm - receipt["outage"]
    assert "of an outage not charged" in cluster.run(f"spolicy usage receipts {short}")
    assert usage(cluster) == {"ann": 10 * receipt["seconds"], "bob": bobs}
    export(cluster, short, long)
    assert change(cluster, "rebuild --force")["changes"] == []


def test_a_change_that_cannot_be_saved_is_in_neither_the_counters_nor_the_log(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    cluster.set_usage({("physics", "ann"): HOUR})
    cluster.start(policy(NO_DECAY), slurmd=False)
    asking = subprocess.Popen(
        "exec spolicy usage adjust -A physics -u ann --hours 1 --reason test", shell=True,
        env=cluster.env, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT)
    assert "Usage, in hours" in asking.stdout.readline()
    files = list(cluster.state_dir.glob("priority_custom_state*"))
    for file in files:
        subprocess.run(["mount", "-n", "--bind", "-o", "ro", file, file], check=True)
    assert "Applied" not in asking.communicate("y\n")[0] and asking.returncode == 1
    steadily(cluster, lambda: usage(cluster), {"ann": HOUR})

    subprocess.run(["umount", "-n", *files], check=True)
    cluster.restart(slurmd=False)
    steadily(cluster, lambda: usage(cluster), {"ann": HOUR})
    assert log(cluster) == []


def test_a_job_that_ends_while_the_disk_is_full_can_be_refunded_afterwards(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    subprocess.run(["mount", "-n", "-t", "tmpfs", "-o", "size=4m,mode=755", "lab",
                    cluster.state_dir], check=True)
    clock = Clock(cluster).start(with_ledgers(cluster, CPU_LEDGER, NO_DECAY))
    job = running(cluster, "ann", "-c 10")
    clock.advance(1000)
    filler = cluster.state_dir / "filler"
    cluster.call(f"cat /dev/zero >{filler}")
    used = {"ann": 10 * finish(cluster, job)}
    logged(cluster, "no receipts are kept")
    steadily(cluster, lambda: usage(cluster), used)

    filler.unlink()
    export(cluster, job)
    assert held(cluster, "cpu") == used
    change(cluster, f"refund {job}")
    assert usage(cluster) == held(cluster, "cpu") == {}
    subprocess.run(["umount", "-n", "--lazy", cluster.state_dir], check=True)


@pytest.mark.parametrize("damage", ["cut", "flipped"])
def test_a_damaged_file_costs_its_receipts_and_no_usage(cluster, damage):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    clock = Clock(cluster).start(with_ledgers(cluster, CPU_LEDGER, NO_DECAY))
    _, first = run_for(cluster, clock, 100, ann="-c 10")
    jobs, second = run_for(cluster, clock, 100, bob="-c 5")
    export(cluster, jobs["bob"])
    cluster.stop()
    [file] = (cluster.state_dir / FOLDER).iterdir()
    assert [stat.S_IMODE(each.stat().st_mode) for each in (file.parent, file)] == [0o700, 0o600]
    data = bytearray(file.read_bytes())
    data[-20] ^= 4
    file.write_bytes(data[:-20] if damage == "cut" else data)
    clock.start()

    used = {"ann": 10 * first["ann"], "bob": 5 * second["bob"]}
    steadily(cluster, lambda: usage(cluster), used)
    assert [each["user"] for each in receipts(cluster)] == ["ann"]
    assert file.name in cluster.call("spolicy usage receipts").stderr
    assert change(cluster, "rebuild")["changes"] == []
    change(cluster, f"refund {jobs['bob']}")
    assert usage(cluster) == held(cluster, "cpu") == {"ann": used["ann"]}


def test_receipts_expire_and_their_usage_stays(bare_cluster):
    cluster = bare_cluster
    clock = Clock(cluster).start(policy(NO_DECAY, parameters="keep_receipts=10d"))
    jobs, seconds = run_for(cluster, clock, 100, ann="-c 10")
    assert "root or SlurmUser" in cluster.call("spolicy usage receipts", "ann").stderr
    cluster.stop()
    clock.advance(12 * DAY)
    clock.start()
    eventually(lambda: receipts(cluster), [])
    assert "no such job" in refused(cluster, f"refund {jobs['ann']}")
    assert change(cluster, "rebuild")["changes"] == []
    assert held(cluster) == {"ann": 10 * seconds["ann"]} and symptoms(cluster) == []


@pytest.mark.parametrize("step", [-20 * DAY, 40 * DAY], ids=["back", "forward"])
def test_a_clock_that_steps_and_comes_right_again_costs_no_period(cluster, step):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    clock = Clock(cluster)
    clock.advance_to(time.localtime().tm_year + 1, 3, 10)
    clock.start(with_ledgers(cluster, "[ledger month]\nreset = monthly\n",
                             "PriorityDecayHalfLife=7-0", "PriorityUsageResetPeriod=MONTHLY"))
    jobs, seconds = run_for(cluster, clock, 1000, ann="-c 10")
    before = usage(cluster)["ann"]
    for each in step, -step:
        clock.advance(each)
        recalculated(cluster)

    assert held(cluster, "month") == {"ann": 10 * seconds["ann"]}
    assert usage(cluster)["ann"] == pytest.approx(before, rel=1e-4)
    assert change(cluster, "rebuild")["changes"] == []
    assert receipts(cluster)[0]["end"] == job_time(cluster, jobs["ann"], "EndTime")
    clock.advance(30 * DAY)
    eventually(lambda: usage(cluster), {})
    moved = change(cluster, f"refund {jobs['ann']}")["changes"]
    assert {(row["ledger"], row["period"], row["after"]) for row in moved} == {("month", -1, 0)}
