# SPDX-License-Identifier: GPL-2.0-or-later
"""What an admin sees of files that are odd or too large. test/unit/io has the many forms."""

import gzip
import json
import resource
import subprocess

import pytest

from replay_folder import BEGIN, ENVIRONMENT, HEADER, SPOLICY, Folder

ROW = f"1|ann|bio|{BEGIN}|60|2|1\n"


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def test_a_job_with_no_account_goes_to_its_users_default(folder):
    folder.write("trace", f"JobID|User|Submit|ElapsedRaw|NCPUS\n1|bob|{BEGIN}|60|1\n")
    folder.write("dump", "Parent - root\nAccount - astro:Fairshare=90\nAccount - bio:Fairshare=10\n"
                 "Parent - astro\nUser - bob:DefaultAccount='bio'\n"
                 "Parent - bio\nUser - bob:DefaultAccount='bio'\n")
    accounts = folder.json("simulate", "trace", "--cpus=4", "--shares=dump")["accounts"]
    assert [each["account"] for each in accounts if each["jobs"]] == ["bio"]


def test_cons_tres_makes_jobs_wait_for_memory_by_default(folder):
    folder.write("trace", "JobID|User|Submit|Elapsed|Timelimit|AllocTRES\n" + "".join(
        f"{job}|ann|{BEGIN}|01:00:00|01:00:00|cpu=2,mem=60000M,node=1\n" for job in (1, 2)))
    folder.write("slurm.conf", "SlurmctldHost=c\nSelectType=select/cons_tres\n"
                 "NodeName=a CPUs=16 RealMemory=64000\nNodeName=f CPUs=8 State=FUTURE\n"
                 "PartitionName=p Nodes=ALL Default=YES\n")
    result = folder.json("simulate", "trace", "--conf=slurm.conf")
    # The scheduler takes a few seconds to see that a job has ended.
    assert result["cpus"] == 16 and 3600 <= result["max_wait"] < 3660


def test_says_when_a_tables_names_may_be_in_another_column(folder):
    folder.write("trace", HEADER + ROW)
    folder.write("p.conf", "PriorityType=priority/custom\nPriorityWeightQOS=1000\n"
                 "PriorityParameters=qos=account.boost,account_data=t.csv\n")
    folder.write("t.csv", "No.,account,boost\n1,bio,0.5\n2,chem,0.25\n")
    assert folder.json("simulate", "trace", "--cpus=4", "--conf=p.conf")["warnings"] == []
    assert folder.json("check", "--offline", "--conf=p.conf")["notes"] == []
    folder.write("t.csv", "code,account,boost\nx7,bio,0.5\n")
    warnings = folder.json("simulate", "trace", "--cpus=4", "--conf=p.conf")["warnings"]
    assert "put it first" in warnings[0]["message"]
    assert "put it first" in folder.json("check", "--offline", "--conf=p.conf")["notes"][0]


def test_check_takes_text_in_a_shares_column_that_the_plugin_would_not_read(folder):
    folder.write("users.csv", "user,shares,boost\nann,many,1\n")
    folder.write("p.conf", "PriorityType=priority/custom\nPriorityWeightQOS=1000\n"
                 "PriorityParameters=qos=user.boost,user_data=users.csv\n"
                 "AccountingStorageType=accounting_storage/slurmdbd\n")
    assert folder.json("check", "--offline", "--conf=p.conf")["valid"]


@pytest.mark.parametrize("filler, message", [(b"\n", "limit of 2000100 lines"),
                                             (b"\0", "line 3 is over 4 MiB")])
def test_a_small_gzip_file_of_gigabytes_is_refused_by_a_limit(folder, filler, message):
    (folder.path / "trace.gz").write_bytes(
        gzip.compress((HEADER + ROW).encode()) + gzip.compress(filler * 2 ** 20) * 4096)
    assert message in folder.run("simulate", "trace.gz", "--cpus=4", status=1)[1]


def test_running_out_of_memory_is_explained(folder):
    folder.write("trace", HEADER + ROW.replace("1|", "1_[1-4000000]|", 1))
    done = subprocess.run(
        [SPOLICY, "simulate", folder.path / "trace", "--cpus=4", "--json"], capture_output=True,
        text=True, env=ENVIRONMENT,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 ** 27, 2 ** 27)))
    assert done.returncode == 1 and "out of memory" in done.stderr
    assert "ulimit" in json.loads(done.stdout)["errors"][0]["message"]
