# SPDX-License-Identifier: GPL-2.0-or-later
"""account_data and user_data: edited, broken and removed under a running controller."""

import json
import os
import time
from pathlib import Path

import pytest

from spolicy_site import spolicy
from support import column, eventually, logged, policy, recalculated, said, steadily

ACCOUNTS, USERS = Path("/etc/slurm/accounts.csv"), Path("/etc/slurm/users.csv")
PARAMETERS = ("site=default(account.points,-1)+default(user.bonus,0),"
              f"account_data={ACCOUNTS},user_data={USERS}")


@pytest.fixture
def points(cluster):
    """Reads the SITE column of ann and bob, in science/physics, and cy, in arts."""
    cluster.add_accounts({"science": [], "arts": ["cy"]})
    cluster.add_accounts({"physics": ["ann", "bob"]}, parent="science")
    cluster.write(ACCOUNTS, "account,points\nscience,100\nphysics,\n")
    cluster.write(USERS, "user,bonus\nbob,5\n")
    cluster.start(policy(parameters=PARAMETERS), slurmd=False)
    cluster.drain()
    jobs = [cluster.submit(user) for user in ("ann", "bob", "cy")]
    eventually(lambda: column(cluster, "site", *jobs), [100, 105, -1])
    return lambda: column(cluster, "site", *jobs)


@pytest.mark.sanitize
def test_edits_apply_with_no_reconfigure(cluster, points):
    assert said(cluster, str(ACCOUNTS))
    # As a spreadsheet saves it.
    ACCOUNTS.write_bytes('\ufeffPoints 2026;\r\n\r\nAccount;POINTS\r\n"Physics";200,0\r\n;\r\n'
                         'ROOT;7\r\n'.encode())
    eventually(points, [200, 205, 7])

    # The same size, and the same time to the second.
    before = USERS.stat()
    USERS.write_text("user,bonus\nann,9\n")
    os.utime(USERS, ns=(before.st_atime_ns, before.st_mtime_ns + 1))
    eventually(points, [209, 200, 7])

    # An older file moved into its place.
    older = cluster.write("/etc/slurm/older.csv", "user,bonus\nann,3\n")
    os.utime(older, (time.time() - 9999,) * 2)
    older.replace(USERS)
    eventually(points, [203, 200, 7])


@pytest.mark.sanitize
def test_a_broken_table_leaves_the_last_good_values_also_across_restarts(cluster, points):
    for text, words in {
        "account,points\narts,1\nphysics,2\nARTS,3\n": ("4", "ARTS"),
        "account,points\narts,1\nphysics,03/04/2026\n": ("3", "03/04/2026"),
    }.items():
        cluster.write(ACCOUNTS, text)
        logged(cluster, str(ACCOUNTS), "stays in force", *words)
        assert points() == [100, 105, -1]
    with ACCOUNTS.open("w") as huge:
        huge.truncate(65 << 20)
    logged(cluster, str(ACCOUNTS), "64 MiB")

    USERS.unlink()
    logged(cluster, str(USERS), "stays in force")
    cluster.restart(slurmd=False)
    steadily(cluster, points, [100, 105, -1])

    cluster.write(ACCOUNTS, "account,points\narts,1\n")
    eventually(points, [-1, 4, 1])


def findings(cluster, level):
    answer = json.loads(cluster.call("spolicy status --json").stdout)
    return [(each["kind"], each["message"]) for each in answer[level]]


def test_a_table_that_loses_its_rows_is_broken_unless_it_says_that_it_is_empty(cluster, points):
    cluster.write(ACCOUNTS, "account,points\n")
    logged(cluster, str(ACCOUNTS), "'# empty'", "stays in force")
    for disturb in (lambda: None, cluster.reconfigure, lambda: cluster.restart(slurmd=False)):
        disturb()
        steadily(cluster, points, [100, 105, -1])
        [(kind, message)] = findings(cluster, "problems")
        assert kind == "table" and "had rows and now has none" in message
    assert "had rows and now has none" in cluster.call("spolicy check").stdout
    for user in ("root", "ann"):
        answer = spolicy(cluster, "explain 1", user)
        assert answer["partial"] and "account.points" in answer["jobs"][0]["formulas"]["site"][
            "hidden"]

    cluster.write(ACCOUNTS, "account,points\n# empty\n")
    eventually(points, [-1, 4, -1])
    cluster.restart(slurmd=False)
    steadily(cluster, points, [-1, 4, -1])
    assert findings(cluster, "problems") == []


def test_status_warns_of_rows_that_match_nobody(cluster, points):
    assert findings(cluster, "warnings") == []
    cluster.write(ACCOUNTS, "account,points\nsceince,100\n")
    cluster.write(USERS, "user,bonus\nbob,5\nzebedee,1\n")
    assert findings(cluster, "warnings") == [
        ("unmatched_row",
         "account_data: the row 'sceince' matches no account; did you mean 'science'?"),
        ("unmatched_row", "user_data: the row 'zebedee' matches no user")]
    assert 'kind="unmatched_row"} 1' in cluster.run("spolicy status --prometheus")


def test_a_table_that_never_existed_is_not_fatal(bare_cluster):
    cluster = bare_cluster
    cluster.start(policy(parameters=f"site=user.bonus,user_data={USERS}"), slurmd=False)
    cluster.drain()
    job = cluster.submit("ann")
    logged(cluster, str(USERS))
    recalculated(cluster)
    assert cluster.job(job)["Priority"] == "1"
    cluster.write(USERS, "user,bonus\nann,50\n")
    eventually(lambda: cluster.job(job)["Priority"], "50")
