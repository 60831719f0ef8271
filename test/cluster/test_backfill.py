# SPDX-License-Identifier: GPL-2.0-or-later
"""Backfill and `squeue --start` follow our priorities."""

from support import eventually, policy, running


def test_expected_starts_follow_the_priorities_and_a_short_job_fills_the_gap(bare_cluster):
    cluster = bare_cluster
    cluster.start(policy(parameters="site=10*cpus"))
    running(cluster, "ann", "-c 32 -t 60")
    jobs = [cluster.submit("bob", f"-c {cpus} -t 60") for cpus in (60, 64, 62)]

    def planned():
        rows = [row for row in cluster.squeue("--start") if row.job_id in jobs]
        starts = {row.start for row in rows} - {"N/A"}
        return len(starts) == 3 and [row.job_id for row in sorted(rows, key=lambda row: row.start)]

    eventually(planned, [jobs[1], jobs[2], jobs[0]])
    too_long, short = cluster.submit("cy", "-c 9 -t 90"), cluster.submit("cy", "-c 8 -t 10")
    assert cluster.wait_for(short, "RUNNING")["Scheduler"] == "Backfill"
    assert cluster.job(too_long)["JobState"] == "PENDING"

    cluster.reconfigure(policy(parameters="site=if(cpus>9,1000-cpus,0)"))
    eventually(planned, [jobs[0], jobs[2], jobs[1]])
