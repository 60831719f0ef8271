# SPDX-License-Identifier: GPL-2.0-or-later
"""What spolicy collect and publish_dir keep of a real cluster, and for whom."""

import json

import lab

POLICY = """\
account_data = awards.csv  # the dean's remark
site = default(account.bonus, 0) + default(account.tier == 'a, #1', 0)
"""
AWARDS = 'Account;Salary;Bonus;Tier\nbio;98765;0,5;"a, #1"\nlaw;98765;;\n'


def finished(cluster, count):
    lab.until(lambda: cluster.run("sacct -aXnP -o State").count("COMPLETED") == count)


def test_nothing_private_is_kept_or_left_readable(cluster):
    cluster.add_accounts({"bio": ["ann"]})
    cluster.write("site.policy", POLICY)
    cluster.write("awards.csv", AWARDS).chmod(0o600)
    (cluster.dir / "published").mkdir()
    cluster.start("PriorityParameters=file=site.policy,publish_dir=published\n"
                  "PrivateData=jobs,usage,users")
    cluster.submit("ann", "--export=ALL,KEY=hunter2 --exclusive --array=0-1%1",
                   "true hunter2 |\ntrue hunter2")
    finished(cluster, 2)

    site = cluster.dir / "work/site"
    site.mkdir(0o755)
    cluster.run("umask 0; spolicy collect site --days 1")
    assert {path.name for path in (site, *site.rglob("*")) if path.stat().st_mode & 0o077} == set()
    everything = "".join(path.read_text() for path in site.rglob("*") if path.is_file())
    assert "hunter2" not in everything and "98765" not in everything
    assert (site / "trace.txt").read_text().count("|sbatch --exclusive --array=*%1\n") == 2
    assert (site / "files/awards.csv").read_text() == (
        'name,bonus,tier\n"bio",0.5,"a, #1"\n"law",,""\n')
    assert json.loads(cluster.run("spolicy simulate site --json"))["jobs"] == 2

    for name in "published", "tables":
        copy = cluster.dir / f"published/priority_custom_{name}"
        lab.until(copy.exists)
        assert b"'a, #1'" in copy.read_bytes() and b"dean" not in copy.read_bytes()
