# SPDX-License-Identifier: GPL-2.0-or-later
"""spolicy explain, shares and check against a running controller."""

import re

import lab
import pytest
import spolicy_site as site
from spolicy_site import spolicy

WEIGHTS = ("PriorityWeightFairshare=100000\nPriorityWeightJobSize=10000\n"
           "PriorityWeightPartition=1000\nPriorityWeightTRES=CPU=6400\n")


def still_view(cluster, job):
    """explain's rows and sprio's, with no recalculation between them."""
    def attempt():
        before = cluster.sprio(), site.scheduler_ranks(cluster)
        answer = spolicy(cluster, f"explain {job}")
        return (answer, *before) if cluster.sprio() == before[0] else None
    return lab.until(attempt, what="a quiet moment")


def assert_matches_sprio(cluster, jobs):
    for job in jobs:
        answer, listed, ranks = still_view(cluster, job)
        rows = {row.partition: row for row in listed if row.job_id == job}
        assert {row["partition"] for row in answer["jobs"]} == set(rows)
        assert not answer["partial"]
        for ours in answer["jobs"]:
            theirs = rows[ours["partition"]]
            assert ours["priority"] == pytest.approx(theirs.priority, abs=1)
            assert ours["rank"] == ranks[job, ours["partition"]]
            assert ours["columns"] == pytest.approx({
                "site": theirs.site, "age": theirs.age, "assoc": theirs.assoc,
                "fairshare": theirs.fairshare, "jobsize": theirs.jobsize, "qos": theirs.qos,
                "partition": theirs.partition_factor, "tres": sum(theirs.tres.values()),
                "nice": theirs.nice}, abs=1)


@pytest.mark.parametrize("policy", site.POLICIES)
def test_explain_matches_sprio_and_shares_matches_sshare(make_cluster, policy):
    cluster = site.start(make_cluster, policy)
    assert_matches_sprio(cluster, site.fill_queue(cluster))

    shares = {(row["account"], row["user"]): row for row in spolicy(cluster, "shares")["shares"]}
    if policy == "no-database":
        assert shares["", "ann"]["raw_usage"] > 127  # 64 CPUs for 2 s, decayed
        assert shares["", "ann"]["fairshare"] < shares["", "bob"]["fairshare"]
        return
    sshare = cluster.sshare()
    assert set(shares) == set(sshare)
    assert shares["physics", ""]["parent_id"] == shares["science", ""]["id"]
    for key, usage in site.USAGE.items():
        assert shares[key]["raw_usage"] == pytest.approx(usage, rel=1e-3)
        assert shares[key]["fairshare"] == pytest.approx(sshare[key].fairshare, abs=2e-6)
        assert shares[key]["norm_usage"] == pytest.approx(usage / 135000, abs=1e-6)


@pytest.mark.parametrize("flags", ["FAIR_TREE", "NO_FAIR_TREE"])
def test_works_under_multifactor(cluster, flags):
    site.add_people(cluster)
    cluster.start(f"{WEIGHTS}PriorityFlags={flags}\n{site.PARTITIONS}", plugin="multifactor")
    lab.until(lambda: cluster.sshare()["physics", "ann"].fairshare, what="fair share")
    jobs = site.fill_queue(cluster)
    assert_matches_sprio(cluster, jobs)
    listed = {(row.job_id, row.partition): row.priority for row in cluster.sprio()}
    computed = spolicy(cluster, "whatif")["jobs"]
    assert {(row["job_id"], row["partition"]): row["priority"] for row in computed} == (
        pytest.approx(listed, abs=1))
    assert spolicy(cluster, "shares --me", "ann")["shares"][0]["fairshare"] == pytest.approx(
        cluster.sshare()["physics", "ann"].fairshare, abs=2e-6)

    trial = spolicy(cluster, "whatif --set PriorityParameters=fairshare=0")
    assert trial["changes"][0] == {"setting": "PriorityType", "from": "priority/multifactor",
                                   "to": "priority/custom"}
    assert all(row["new_priority"] < row["priority"] for row in trial["jobs"])


def test_shows_the_values_that_went_in(make_cluster):
    cluster = site.start(make_cluster, "gpu-lab")
    ann = site.fill_queue(cluster)[0]
    lab.until(lambda: cluster.priority(ann).jobsize == 1250, what="a recalculation")
    formulas = spolicy(cluster, f"explain {ann}")["jobs"][0]["formulas"]
    assert formulas["jobsize"]["inputs"] == {"cpus": 2, "account_max(cpus)": 16}
    assert formulas["fairshare"]["inputs"]["level_fs"] == pytest.approx(0.5 / 0.9)
    assert re.search(r"jobsize +1250 +10000 +0.125000 +cpus/account_max\(cpus\) +cpus=2 ",
                     cluster.run(f"spolicy explain {ann}"))
    assert all(len(row) == 12 for row in cluster.rows(f"spolicy explain {ann} -nP"))


def test_names_what_separates_two_jobs(cluster):
    site.add_people(cluster)
    cluster.start(WEIGHTS + site.PARTITIONS + "PartitionName=urgent Nodes=ALL PriorityTier=5\n")
    cluster.run("scontrol create reservation Reservation=course StartTime=now+1day Duration=60 "
                "Users=ann Nodes=ALL")
    cluster.drain()
    ann, twin, cat = (cluster.submit(user) for user in ("ann", "ann", "cat"))
    big, tier, reserved, fixed = (cluster.submit("ann", options) for options in
                                  ("-c32", "-p urgent", "--reservation=course", ""))
    cluster.run(f"scontrol update job {fixed} priority=999999")
    cluster.priority(cat)
    cluster.priority(fixed)

    def verdict(one, other):
        return spolicy(cluster, f"explain {one} {other}")["comparison"]

    for first, second, reasons in [(cat, ann, ["fairshare"]), (big, ann, ["tres"]),
                                   (ann, twin, ["submit_time", "job_id"]), (tier, cat, ["tier"]),
                                   (reserved, tier, ["reservation"]), (fixed, cat, ["admin"])]:
        assert verdict(second, first)["first"] == first
        assert verdict(first, second)["decided_by"] in reasons
    assert verdict(ann, cat)["parting"] == {"account": "science",
                                            "branches": ["biology", "physics"]}
    words = cluster.run(f"spolicy explain {cat}")
    for expected in ("rank 3 of 6", "reservation", "set by an admin", "higher PriorityTier"):
        assert expected in words


def test_covers_jobs_that_sprio_leaves_out(bare_cluster):
    cluster = bare_cluster
    cluster.start(WEIGHTS)
    running = cluster.submit("ann")
    cluster.wait_for(running, "RUNNING")
    cluster.drain()
    for state, options, word in [("held", "--hold", "scontrol release"),
                                 ("dependent", f"-d afterok:{running}", f"afterok:{running}"),
                                 ("deferred", "--begin=now+1hour", "begin time")]:
        job = cluster.submit("ann", f"-c2 {options}")
        row, = spolicy(cluster, f"explain {job}")["jobs"]
        assert (row["state"], row["rank"], row["columns"]["tres"]) == (state, None, 200)
        assert row["priority"] == int(cluster.job(job)["Priority"])
        assert word in cluster.run(f"spolicy explain {job}")
    assert "RUNNING" in cluster.run(f"spolicy explain {running}")

    array = cluster.submit("bob", "--array=2-20:2")
    row, = spolicy(cluster, f"explain {array}_6")["jobs"]
    assert (row["job_id"], row["rank"]) == (array, 1)
    for name, status in (f"{array}_7", 1), ("999", 1), ("seven", 2):
        done = cluster.call(f"spolicy explain {name}")
        assert (done.returncode, done.stdout) == (status, "")
        assert name in done.stderr


def test_names_reach_the_terminal_as_text(bare_cluster):
    cluster = bare_cluster
    cluster.start(WEIGHTS)
    cluster.drain()
    account = '=a\x1b[2j|"b'
    job = cluster.submit("ann", f"-J '\x1b]0;x\x07' -A '{account}'")
    for command in (f"explain {job}", "whatif", "whatif -P", f"explain {job} --json"):
        output = cluster.run(f"spolicy {command}")
        assert "\x1b" not in output and "[2j" in output
    assert cluster.rows("spolicy whatif -nP")[0][3] == "'=a\\x1b[2j\\x7c\"b"
    assert spolicy(cluster, f"explain {job}")["jobs"][0]["account"] == account


def test_shares_for_a_user_and_for_prometheus(make_cluster):
    cluster = site.start(make_cluster, "projects")
    cluster.sacctmgr("add user ann account=geology")
    lab.until(lambda: ("geology", "ann") in cluster.sshare())
    rows = cluster.rows("spolicy shares --me -nP", "ann")
    assert {row[0]: row[-1] for row in rows} == {"physics": "2099-12-31", "geology": "2020-03-31"}

    samples = dict(line.rsplit(" ", 1) for line in
                   cluster.run("spolicy shares --prometheus").splitlines() if line[0] != "#")
    assert all(re.fullmatch(r'spolicy_\w+\{(\w+="[^"]*",?)+\}', name) for name in samples)
    usage = samples['spolicy_raw_usage{cluster="lab",account="physics",user="bob",partition="",'
                    'parent="physics"}']
    assert float(usage) == pytest.approx(10000, rel=1e-3)


def test_check_uses_the_running_cluster(make_cluster):
    cluster = site.start(make_cluster, "projects")
    cluster.write("/etc/slurm/projects.csv", "account,end_date\nphysiks,2099-12-31\n")
    assert any("'physiks' matches no account; did you mean 'physics'?" in each["message"]
               for each in spolicy(cluster, "check")["warnings"])
    cluster.write("/etc/slurm/projects.csv", "account,end_date\nphysics,2099-12-31\n")
    site.fill_queue(cluster)
    idle = {each["setting"] for each in spolicy(cluster, "check")["warnings"]
            if "separates no jobs" in each["message"]}
    assert idle - {"PriorityWeightAge"} == {"PriorityWeightQOS"}
    assert "did you mean 'short'?" in cluster.run(
        "spolicy check --set \"PriorityParameters=age=partition=='shrot'\"")

    assert "only has sub-accounts" in cluster.run(
        "spolicy check --set \"PriorityParameters=age=account=='science'\"")
    # With slurmdbd the shares are sacctmgr's, so the plugin does not read this column.
    cluster.write("users.csv", "user,shares,boost\nann,plenty,1\n")
    answer = spolicy(cluster, "check --set PriorityParameters=user_data=users.csv,age=user.boost")
    assert answer["valid"] and answer["live"] and not answer["partial"]

    shown = cluster.write("shown.txt", cluster.run("scontrol show config"))
    assert spolicy(cluster, f"check --conf {shown}")["settings"] == (
        spolicy(cluster, "check")["settings"])


@pytest.mark.parametrize("lines", [
    "PriorityParameters=age=wait / 7d", "PriorityParameters=age=1, qos=1", "PriorityMaxAge=7d",
    'PriorityParameters="age = 1 # note"', "PriorityParameters=age=1,\\\n  qos=1", "PriorityFlags=",
    "PriorityWeightAge=1e3", "PriorityDecayHalfLife=0", "PriorityWieghtAge=1", "PriorityTier=1",
    'priorityparameters = "age = 1, \\ # note\r\n  qos = 1"\r', "PriorityWeightAge=1k # note",
    "PriorityParameters=age=1,\\\nqos=1 PriorityWeightQOS=5", "PriorityFlags=NO_FAIRTREE"])
def test_check_refuses_what_slurm_refuses(bare_cluster, lines):
    cluster = bare_cluster
    cluster.write("slurm.conf", (cluster.dir / "slurm.conf").read_text() + lines + "\n")
    slurm_reads_it = cluster.call("scontrol show hostnames n1").returncode == 0
    assert cluster.call("spolicy check --offline").returncode == (0 if slurm_reads_it else 1)


def test_says_when_the_controller_is_unreachable(bare_cluster):
    bare_cluster.configure(WEIGHTS + "MessageTimeout=1\n")
    done = bare_cluster.call("spolicy explain 1")
    assert done.returncode == 1 and "cannot reach the Slurm controller" in done.stderr
    answer = spolicy(bare_cluster, "check")
    assert answer["valid"] and not answer["live"] and "cannot reach" in answer["notes"][0]
