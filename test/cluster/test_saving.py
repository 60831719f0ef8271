# SPDX-License-Identifier: GPL-2.0-or-later
"""What the plugin writes and reads when little changes, and the upgrade from state format 1."""

import json
import re
from pathlib import Path

import pytest

import lab
from support import (HOUR, NO_DECAY, Clock, eventually, finish, jobs_saved, logged, policy,
                     recalculated, running, said, steadily, usage)

STATE = "priority_custom_state"
WINDOW = policy(NO_DECAY, parameters="usage_window=100h")


def in_window(cluster):
    """Each user's part of the usage that fair share sees."""
    if cluster.sshare():
        return {key[1]: row.norm_usage for key, row in cluster.sshare().items()
                if key[1] in ("ann", "bob")}
    rows = json.loads(cluster.run("spolicy shares --json"))["shares"]
    return {row["user"]: row["norm_usage"] for row in rows if row["user"] in ("ann", "bob")}


def bytes_read(cluster):
    """By all of slurmctld's threads, also those that have ended."""
    return int(re.search(r"rchar: (\d+)", Path(f"/proc/{cluster.pid()}/io").read_text())[1])


def test_an_idle_controller_writes_only_a_heartbeat_and_a_crash_keeps_the_windows_history(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"]})
    clock = Clock(cluster).start(WINDOW)
    used = {}
    for user in ("ann", "bob"):
        clock.advance(60 * HOUR)
        job = running(cluster, user, "-c 10")
        clock.advance(1000)
        used[user] = 10 * finish(cluster, job)
    jobs_saved(cluster)
    recalculated(cluster)

    def files():
        return {file.name: (file.stat().st_mtime_ns, file.stat().st_size)
                for file in cluster.state_dir.glob("priority_*") if file.suffix != ".new"}

    def read_files():  # one may be renamed under us
        try:
            return files()
        except FileNotFoundError:
            return None

    before = lab.until(read_files)
    saved = cluster.state_dir / "assoc_usage"
    saved.unlink(missing_ok=True)
    clock.advance(300)
    lab.until(saved.exists, what="Slurm's five-minute save")
    recalculated(cluster)
    after = lab.until(read_files)
    assert {name.removesuffix(".old") for name in after if after[name] != before.get(name)} == {
        "priority_custom_heartbeat", "priority_last_decay_ran"}
    assert after["priority_custom_heartbeat"][1] < 4096

    cluster.kill()
    clock.start()
    logged(cluster, "recovered usage")
    steadily(cluster, lambda: usage(cluster), used)
    clock.advance(50 * HOUR)  # ann's hours leave the window, and bob's do not
    eventually(lambda: in_window(cluster), {"ann": 0, "bob": 1})


@pytest.mark.parametrize("name, saved_at, used", [
    ("slurmdbd", 1798493378, {"ann": 10030, "bob": 5010}),
    ("no-database", 1798493373, {"ann": 10010, "bob": 5005}),
])
def test_a_state_of_format_1_carries_on(make_cluster, name, saved_at, used):
    """The fixtures are described in test/unit/io/state/state_file_test.cpp."""
    cluster = make_cluster(database=name == "slurmdbd")
    if name == "slurmdbd":
        cluster.add_accounts({"physics": ["ann", "bob"]})
    old = (lab.SOURCE_DIR / f"test/unit/io/state/fixtures/version-1-{name}.state").read_bytes()
    (cluster.state_dir / STATE).write_bytes(old)
    cluster.set_last_decay(saved_at)
    clock = Clock(cluster)
    clock.advance(saved_at + 10 - clock.now())
    clock.start(WINDOW, slurmd=False)
    recalculated(cluster)
    cluster.kill()
    clock.start(slurmd=False)
    recalculated(cluster)

    assert (cluster.state_dir / STATE).read_bytes()[8] == 3
    assert not said(cluster, "damaged")
    cluster.env |= clock.env  # spolicy must not take the state for an old one
    assert in_window(cluster) == pytest.approx(
        {user: each / sum(used.values()) for user, each in used.items()}, abs=1e-5)
    clock.advance(50 * HOUR)
    recalculated(cluster)
    assert in_window(cluster) == {"ann": 0, "bob": 1}


def test_a_broken_table_is_not_read_again_until_it_changes(bare_cluster):
    cluster = bare_cluster
    rows = "".join(f"user{number},1\n" for number in range(20_000))
    table = cluster.write("users.csv", f"user,bonus\n{rows}ann,many\n")
    cluster.start(policy(parameters="site=default(user.bonus,0),user_data=users.csv"), slurmd=False)
    logged(cluster, "users.csv", "many")
    recalculated(cluster)
    before = bytes_read(cluster)
    recalculated(cluster)
    assert bytes_read(cluster) - before < table.stat().st_size
    cluster.write("users.csv", "user,bonus\nann,1\n")
    logged(cluster, "in order again")
