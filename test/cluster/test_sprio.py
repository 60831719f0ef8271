# SPDX-License-Identifier: GPL-2.0-or-later
"""sprio's filters and forms, and who may see which jobs."""

import pytest

from support import TWO_PARTITIONS, eventually, policy, recalculate_now


def listed(cluster, options="", user=None):
    return sorted((row.job_id, row.partition) for row in cluster.sprio(options, user))


@pytest.mark.sanitize
def test_sprio_filters_by_job_user_and_partition(bare_cluster):
    cluster = bare_cluster
    cluster.start(policy(TWO_PARTITIONS), slurmd=False)
    cluster.drain()
    one, two = cluster.submit("ann", "-p a"), cluster.submit("bob", "-p a,b")
    array = cluster.submit("cy", "-p b --array=1-20")
    held = cluster.submit("ann", "--hold")
    rows = [(one, "a"), (two, "a"), (two, "b"), (array, "b")]
    eventually(lambda: listed(cluster), rows)

    if not (24, 5) <= cluster.version < (25, 11):  # those releases' sprio cannot parse a list
        assert listed(cluster, f"-j {one},{array}") == [rows[0], rows[3]]
        assert listed(cluster, f"-j {one},{one}") == rows[:1]
        assert listed(cluster, f"-p a -u bob -j {one},{two}") == rows[1:2]
    assert listed(cluster, f"-p a -u bob -j {two}") == rows[1:2]
    assert listed(cluster, "-u bob") == rows[1:3]
    assert listed(cluster, "-u ann,cy") == [rows[0], rows[3]]
    assert listed(cluster, "-p b") == rows[2:]
    assert listed(cluster, "-p b,a") == rows
    for nothing in (f"-j {held}", "-j 999", "-u root", "-p absent", f"-j {one} -u bob"):
        assert "|" not in cluster.call(f"sprio -h -o '%i|%r' {nothing}").stdout
    if cluster.version >= (24, 5):  # older sprio refuses this form
        assert listed(cluster, f"-j {array}_7") == rows[3:]


@pytest.mark.sanitize
def test_jobs_that_came_or_went_since_the_last_recalculation(bare_cluster):
    cluster = bare_cluster
    cluster.start(policy(TWO_PARTITIONS, "MinJobAge=2", period="1d"), slurmd=False)
    cluster.drain()
    jobs = [cluster.submit("ann") for _ in range(3)]

    def lists_each_once():
        eventually(lambda: listed(cluster), [(job, "a") for job in jobs])

    recalculate_now(cluster)
    jobs.append(cluster.submit("ann"))
    lists_each_once()
    # A gap in the ids, wider than the plugin looks across.
    cluster.call("for i in $(seq 300); do sbatch --test-only --uid=ann --wrap true; done")
    jobs.append(cluster.submit("ann"))
    assert jobs[-1] > jobs[-2] + 256
    lists_each_once()
    cluster.run(f"scancel {jobs.pop(0)}")
    eventually(lambda: len(cluster.squeue("-t all")), len(jobs), seconds=90)
    lists_each_once()


def test_normalised_columns_and_weights_are_finite_with_no_usage(cluster):
    cluster.add_accounts({"physics": ["ann"]})
    cluster.sacctmgr("modify qos normal set Priority=5")
    cluster.start(policy(TWO_PARTITIONS, "PriorityWeightQOS=300\nPriorityWeightFairshare=20",
                         "PriorityWeightTRES=CPU=640"), slurmd=False)
    cluster.drain()
    job = cluster.submit("ann", "-c 16")
    eventually(lambda: cluster.priority(job).priority, 250 + 300 + 20 + 160)
    [row] = cluster.sprio(normalized=True)
    assert (row.partition_factor, row.qos, row.fairshare) == (0.25, 1, 1)
    assert (row.assoc, row.age, row.jobsize, row.tres) == (0, 0, 0, {"cpu": 0.25})
    assert cluster.rows("sprio -w -h -o '%F|%P|%Q|%T'")[-1] == ["20", "1000", "300", "CPU=640"]
    assert "nan" not in cluster.run("sprio -nl; sshare -al").lower()


@pytest.mark.sanitize
def test_private_jobs_show_to_their_owner_coordinator_and_operators(cluster):
    cluster.add_accounts({"physics": ["ann", "bob", "head"], "biology": ["cy", "op"]})
    cluster.sacctmgr("add coordinator account=physics names=head")
    cluster.sacctmgr("modify user op set AdminLevel=Operator")
    cluster.start(policy("PrivateData=jobs"), slurmd=False)
    cluster.drain()
    jobs = {user: cluster.submit(user) for user in ("ann", "bob", "cy")}
    eventually(lambda: len(cluster.sprio()), 3)

    def owners(viewer, options=""):
        return sorted(row.user for row in cluster.sprio(options, viewer))

    assert owners("ann") == ["ann"]
    assert owners("cy") == ["cy"]
    assert owners("head") == ["ann", "bob"]
    assert owners("op") == ["ann", "bob", "cy"]
    for options in (f"-j {jobs['bob']}", "-u bob"):
        assert "bob" not in cluster.call(f"sprio -h -o %u {options}", "ann").stdout
        assert owners("head", options) == ["bob"]

    cluster.reconfigure(policy())
    assert owners("ann") == ["ann", "bob", "cy"]


def test_private_jobs_show_to_those_who_share_their_mcs_label(cluster):
    cluster.add_accounts({"physics": ["ann", "bob"], "biology": ["cy"]})
    cluster.start(policy("PrivateData=jobs\nMCSPlugin=mcs/account",
                         "MCSParameters=enforced,privatedata"), slurmd=False)
    cluster.drain()
    for user in ("ann", "bob", "cy"):
        cluster.submit(user)
    eventually(lambda: sorted(row.user for row in cluster.sprio(user="ann")), ["ann", "bob"])
