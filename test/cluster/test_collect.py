# SPDX-License-Identifier: GPL-2.0-or-later
"""What spolicy collect and publish_dir keep of a real cluster, and for whom."""

import json
import time

import lab
import pytest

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
    cluster.submit("ann", "--comment=KEY=hunter2 --exclusive --array=0-1%1",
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

    # Neither a draft nor a failed export is in force.
    saved = {path: path.read_text() for path in (site / "files").iterdir()}
    cluster.write("site.policy", "qos = 0.123\n")
    cluster.write("awards.csv", AWARDS.splitlines()[0])
    cluster.run("spolicy collect site --days 1")
    assert {path: path.read_text() for path in saved} == saved


def simulated(cluster, source):
    cluster.run(f"spolicy simulate {source} --runs 1 --jobs jobs.csv")
    return (cluster.dir / "work/jobs.csv").read_text()


def test_the_jobs_are_those_that_sacct_gives(make_cluster):
    cluster = make_cluster(nodes={"n1": "CPUs=8 RealMemory=65536 Gres=gpu:2 Features=a,b",
                                  "n2": "CPUs=8 RealMemory=65536"})
    cluster.add_accounts({"bio": ["ann"]})
    cluster.start("SchedulerParameters=batch_sched_delay=0,bf_interval=1")
    for options in ("-t5 --gres=gpu:1 --mem=3G", "-t UNLIMITED -C 'a|b'", "--array=3-4",
                    "-t5 -c1 : -c2"):
        cluster.submit("ann", options, "sleep 1")
    finished(cluster, 6)
    cluster.run("SLURM_CLUSTERS=elsewhere spolicy collect site --days 2")
    expected = simulated(cluster, "site")
    assert expected.count("\n") == 7
    cluster.run(cluster.run("spolicy simulate --sacct-command").strip()
                + " --endtime=now+60 > site/trace.txt")
    assert simulated(cluster, "site") == expected


def test_what_slurmdbd_hides_or_has_purged_is_not_taken_for_the_whole(cluster):
    cluster.add_accounts({"bio": ["ann", "cy"], "law": ["bob"]})
    cluster.sacctmgr("add coordinator account=bio names=ann")
    cluster.sacctmgr("modify user bob set AdminLevel=Operator")
    cluster.start()
    for user in "ann", "bob", "cy":
        cluster.submit(user, "", "true")
    finished(cluster, 3)
    assert json.loads(cluster.run("spolicy collect open --days 1 --json", "ann"))["records"] == 3

    cluster.stop("slurmdbd")
    with open(cluster.dir / "slurmdbd.conf", "a") as conf:
        conf.write("PrivateData=jobs\nPurgeJobAfter=48hours\n")
    cluster.start_slurmdbd()
    refused = cluster.call("spolicy collect anns", "ann")
    assert refused.returncode == 1 and "PrivateData in slurmdbd.conf" in refused.stderr
    assert not (cluster.dir / "work/anns").exists()
    result = json.loads(cluster.run("spolicy collect bobs --days 30 --json", "bob"))
    assert result["records"] == 3 and "PurgeJobAfter" in result["warnings"][0]["message"]
    assert time.time() - result["from"] == pytest.approx(48.5 * 3600, abs=1900)


def test_the_settings_of_this_release_are_all_kept_or_known(make_cluster):
    cluster = make_cluster(nodes={"n1": "CPUs=4", "n2": "CPUs=4"})
    cluster.sacctmgr("modify qos normal set LimitFactor=2")
    if cluster.version >= (24, 5):
        cluster.sacctmgr("modify qos normal set MaxTRESRunMinsPerUser=cpu=900")
    settings = ["PartitionName=main Nodes=ALL Default=YES", "DefMemPerCPU=",
                "SelectTypeParameters=CR_Core"]
    left_out = {"ExclusiveUser"}
    if cluster.version >= (25, 5):
        cluster.write("topology.yaml", "- topology: fat\n  cluster_default: true\n  tree:\n"
                      "    switches:\n    - switch: s\n      nodes: n[1-2]\n"
                      "- topology: plain\n  flat: true\n")
        settings.append("PartitionName=own Nodes=n1 ExclusiveUser=YES Topology=plain")
        left_out = {"Topology", "Exclusive" if cluster.version >= (26, 5) else "ExclusiveUser"}
    else:
        cluster.write("topology.conf", "SwitchName=s Nodes=n[1-2]\n")
        settings += ["TopologyPlugin=topology/tree", "PartitionName=own Nodes=n1 ExclusiveUser=YES"]
    cluster.start("\n".join(settings))
    cluster.submit("root", "-t5", "true")
    finished(cluster, 1)
    assert json.loads(cluster.run("spolicy collect site --days 1 --json"))["warnings"] == []
    result = json.loads(cluster.run("spolicy simulate site --json"))
    assert set(result["not_modelled"]) == left_out
    assert "Nodes=n[1-2]" in (cluster.dir / "work/site/topology.conf").read_text()
    qos = (cluster.dir / "work/site/qos.txt").read_text()
    assert "LimitFactor" in qos and ("cpu=900" in qos) == (cluster.version >= (24, 5))
