# SPDX-License-Identifier: GPL-2.0-or-later
"""kill -9, damaged state files, and a state folder that cannot be written."""

import contextlib
import struct
import subprocess
import zlib

import pytest

import lab
from support import (NO_DECAY, NO_LIMITS, Clock, all_running, compile_library, eventually, finish,
                     jobs_saved, logged, policy, recalculated, running, said, steadily, usage)

STATE = "priority_custom_state"


def with_unsaved_usage(cluster):
    """A controller that has charged a finished job, which Slurm's saved counters lack."""
    cluster.add_accounts({"physics": ["ann", "bob"]})
    cluster.set_usage({("physics", "bob"): 500})
    cluster.start(policy(NO_DECAY))
    job = running(cluster, "ann", "-c 10")
    recalculated(cluster)
    expected = {"ann": 10 * finish(cluster, job), "bob": 500}
    jobs_saved(cluster)
    recalculated(cluster)
    recalculated(cluster)  # so the file before has it too
    assert usage(cluster) == expected
    return expected


@pytest.mark.parametrize("enforce", ["", NO_LIMITS], ids=["limits", "no-limits"])
def test_a_crash_loses_nothing_of_a_running_and_a_finished_job(cluster, enforce):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    clock = Clock(cluster).start(policy(NO_DECAY, enforce))
    jobs = all_running(cluster, {"ann": "-c 10", "bob": "-c 10"})
    saved = cluster.state_dir / "assoc_usage"
    saved.unlink(missing_ok=True)
    clock.advance(300)
    lab.until(saved.exists, what="Slurm's five-minute save")
    clock.advance(100)
    expected = {"bob": 10 * finish(cluster, jobs["bob"])}
    clock.advance(90)
    jobs_saved(cluster)
    recalculated(cluster)
    cluster.kill()
    clock.advance(17)
    clock.start()
    logged(cluster, "recovered usage")
    cluster.kill()  # again, before Slurm has saved what was recovered
    clock.start()
    expected["ann"] = 10 * finish(cluster, jobs["ann"])
    steadily(cluster, lambda: usage(cluster), expected)
    assert cluster.assoc_usage()["root", ""].raw == sum(expected.values())
    assert cluster.qos_usage()["normal"].raw == sum(expected.values())


def test_a_crash_between_recalculations_charges_a_finished_job_once(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    clock = Clock(cluster).start(policy(NO_DECAY, period="1h"))
    job = running(cluster, "ann", "-c 10")
    clock.advance(100)
    expected = {"ann": 10 * finish(cluster, job)}
    eventually(lambda: usage(cluster), expected)
    # Slurm's counters are now newer than our file.
    saved = cluster.state_dir / "assoc_usage"
    saved.unlink(missing_ok=True)
    clock.advance(300)
    lab.until(saved.exists, what="Slurm's five-minute save")
    jobs_saved(cluster)
    cluster.kill()
    clock.start(policy(NO_DECAY))
    steadily(cluster, lambda: usage(cluster), expected)


@pytest.mark.parametrize("enforce", ["", NO_LIMITS], ids=["limits", "no-limits"])
def test_a_crash_that_undoes_a_requeue_or_a_purge_charges_no_run_again(cluster, enforce):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    clock = Clock(cluster).start(policy(NO_DECAY, enforce, "MinJobAge=2"))
    jobs = all_running(cluster, {"ann": "-c 10", "bob": "-c 10"})
    recalculated(cluster)
    clock.advance(500)
    jobs_saved(cluster)
    older = (cluster.state_dir / "job_state").read_bytes()
    cluster.run(f"scontrol requeuehold {jobs['ann']}; scancel {jobs['bob']}")
    cluster.wait_for(jobs["ann"], "PENDING")
    lab.until(lambda: not cluster.squeue("-t all -u bob"), what="Slurm to purge the job")
    recalculated(cluster)
    expected = usage(cluster)
    assert min(expected["ann"], expected["bob"]) >= 5000
    cluster.kill()
    (cluster.state_dir / "job_state").write_bytes(older)
    clock.start(slurmd=False)
    recalculated(cluster)
    assert usage(cluster) == expected


def test_cleared_usage_does_not_come_back_after_a_crash(cluster):
    with_unsaved_usage(cluster)
    cluster.sacctmgr("modify account physics set RawUsage=0")
    steadily(cluster, lambda: usage(cluster), {})
    cluster.kill()
    cluster.start()
    steadily(cluster, lambda: usage(cluster), {})


@pytest.mark.sanitize
def test_an_interrupted_save_or_a_damaged_file_falls_back_to_the_one_before(cluster):
    expected = with_unsaved_usage(cluster)
    cluster.kill()
    state, new, damaged = (cluster.state_dir / (STATE + end) for end in ("", ".new", ".damaged"))
    lab.until(lambda: state.exists() or new.rename(state))
    cluster.save_state()
    good = state.read_bytes()
    middle = len(good) // 2

    def recover():
        cluster.start()
        steadily(cluster, lambda: usage(cluster), expected)
        cluster.kill()

    for interrupt in (lambda: new.write_bytes(good[:middle]), lambda: state.rename(new)):
        cluster.restore_state()
        interrupt()
        recover()
    assert not said(cluster, "damaged")

    def flipped(at):
        return good[:at] + bytes([good[at] ^ 4]) + good[at + 1:]

    for bad in (good[:middle], b"", flipped(middle), flipped(8)):  # the last in the version
        cluster.restore_state()
        state.write_bytes(bad)
        complaints = len(said(cluster, "damaged"))
        recover()
        assert len(said(cluster, "damaged")) > complaints
        assert damaged.read_bytes() == bad


def test_with_both_files_damaged_slurms_counters_carry_on(cluster):
    expected = with_unsaved_usage(cluster)
    cluster.stop()
    for name in (STATE, STATE + ".old"):
        (cluster.state_dir / name).write_text("not a state file")
    cluster.start()
    logged(cluster, "damaged")
    steadily(cluster, lambda: usage(cluster), expected)


@pytest.mark.sanitize
def test_a_newer_state_file_is_refused_and_never_overwritten(cluster):
    expected = with_unsaved_usage(cluster)
    cluster.stop()
    state = cluster.state_dir / STATE
    body = state.read_bytes()[:8] + struct.pack("<I", 999) + b"what a later release writes"
    newer = body + struct.pack("<I", zlib.crc32(body))
    state.write_bytes(newer)
    cluster.start()
    logged(cluster, "newer")
    job = running(cluster, "ann", "-c 10")
    recalculated(cluster)
    expected["ann"] += 10 * finish(cluster, job)
    cluster.reconfigure()
    cluster.restart()
    steadily(cluster, lambda: usage(cluster), expected)
    assert state.read_bytes() == newer


def test_a_state_file_that_may_not_be_read_is_left_alone(cluster):
    expected = with_unsaved_usage(cluster)
    cluster.stop()
    state = cluster.state_dir / STATE
    good = state.read_bytes()
    cluster.start(env={"LD_PRELOAD": str(compile_library("file_faults", cluster.dir)),
                       "DENIED_FILE": str(state)})
    logged(cluster, "refusing", "Permission denied")
    steadily(cluster, lambda: usage(cluster), expected)
    assert state.read_bytes() == good and not said(cluster, "damaged")


@contextlib.contextmanager
def full(folder):
    with contextlib.suppress(OSError), (folder / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))
    yield
    (folder / "filler").unlink()


@contextlib.contextmanager
def read_only(folder):
    def remount(mode):  # refused while a file is open for writing
        return subprocess.run(["mount", "-n", "-o", f"remount,{mode}", folder]).returncode == 0

    lab.until(lambda: remount("ro"))
    yield
    assert remount("rw")


@pytest.mark.parametrize("fault", [full, read_only])
def test_a_state_folder_that_cannot_be_written(cluster, fault):
    subprocess.run(["mount", "-n", "-t", "tmpfs", "-o", "size=1m", "lab", cluster.state_dir],
                   check=True)
    cluster.add_accounts({"physics": ["ann"]})
    cluster.start(policy(NO_DECAY))
    job = running(cluster, "ann", "-c 10")
    jobs_saved(cluster)
    with fault(cluster.state_dir):
        logged(cluster, "cannot save")
        before = usage(cluster).get("ann", 0)
        recalculated(cluster)
        assert usage(cluster)["ann"] > before
    expected = {"ann": 10 * finish(cluster, job)}
    jobs_saved(cluster)
    recalculated(cluster)
    cluster.kill()
    cluster.start()
    steadily(cluster, lambda: usage(cluster), expected)
    assert not said(cluster, "damaged")
    subprocess.run(["umount", "-n", "--lazy", cluster.state_dir], check=True)
