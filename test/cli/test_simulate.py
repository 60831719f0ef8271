# SPDX-License-Identifier: GPL-2.0-or-later
"""spolicy simulate, as an admin runs it."""

import gzip
import html
import re
import shutil

import pytest

from replay_folder import BEGIN, HEADER, HOSTILE, TOP, Folder, busy_trace

DATA = TOP.parent / "shared/data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"the public traces are not in {DATA}")

# Ann has the machine for 1000 s. Then either she or Bob, who came later, gets it.
THREE_JOBS = HEADER + (f"1|ann|bio|{BEGIN}|1000|20|8\n2|ann|bio|{BEGIN + 1}|100|2|8\n"
                       f"3|bob|law|{BEGIN + 2}|10|1|8\n")


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path)
    folder.write("trace", THREE_JOBS)
    folder.write("fair.conf", "PriorityWeightFairshare=1000\n")
    folder.write("age.conf", "PriorityWeightAge=1000\n")
    return folder


def test_policies_stand_side_by_side(folder):
    command = ["simulate", "trace", "--cpus=8", "--conf=fair.conf", "--conf=age.conf"]
    result = folder.json(*command, "--jobs=jobs.csv")
    assert [(row["policy"], row["job_id"], row["wait"]) for row in folder.csv("jobs.csv")] == [
        ("fair.conf", "1", "0"), ("fair.conf", "2", "1009"), ("fair.conf", "3", "998"),
        ("age.conf", "1", "0"), ("age.conf", "2", "999"), ("age.conf", "3", "1098")]
    assert [policy["mean_wait"] for policy in result["policies"]] == [669, 699]
    assert (result["jobs"], result["skipped"], result["utilization"]) == (3, 0, 1)
    assert result["mean_bounded_slowdown"] == pytest.approx((1 + 11.09 + 100.8) / 3)
    assert re.search(r"^law +age.conf +1 +18m 18s .* 0.9% +50.0%$", folder.run(*command)[0], re.M)
    assert "age.conf|account|law|1|1098|" in folder.run(*command, "-P")[0]


def test_the_machine_comes_from_the_first_conf(folder):
    folder.write("slurm.conf", "SlurmctldHost=ctl\nPriorityType=priority/multifactor\n"
                 "PriorityWeightAge=7\nNodeName=n[1-3] CPUs=4\n"
                 "PartitionName=small Nodes=n1\nPartitionName=big Nodes=n[2-3] Default=YES\n")
    first, second = folder.json("simulate", "trace", "--conf=slurm.conf",
                                "--conf=fair.conf", "--scheduler=easy")["policies"]
    assert (first["cpus"], first["mean_wait"], second["mean_wait"]) == (12, 699, 669)
    assert second["settings"]["PriorityWeightAge"] == "7"


def test_shares_and_tables_reach_the_policy(folder):
    folder.write("dump", "Parent - root\nAccount - bio:Fairshare=5\nAccount - law:Fairshare=0\n")
    result = folder.json("simulate", "trace", "--cpus=8", "--conf=fair.conf", "--shares=dump")
    assert result["mean_wait"] == 699
    assert [account["shares"] for account in result["accounts"]] == [1, 0]
    (folder.path / "etc").mkdir()
    folder.write("etc/bonus.csv", "account,bonus\nlaw,50\n")
    folder.write("etc/bonus.conf",
                 "PriorityParameters=site=default(account.bonus,0),account_data=bonus.csv\n")
    assert folder.json("simulate", "trace", "--cpus=8", "--conf=etc/bonus.conf")["mean_wait"] == 669


def test_partitions_of_the_trace_take_the_default_billing(folder):
    folder.write("trace", "JobID|User|Account|Partition|Submit|ElapsedRaw|AllocTRES\n"
                 f"1|ann|bio|cpu|{BEGIN}|60|cpu=2\n"
                 f"2|bob|law|gpu|{BEGIN}|60|cpu=2,mem=4G,gres/gpu=1\n")
    result = folder.json("simulate", "trace", "--cpus=8", "--conf", TOP / "etc/gpu-lab.conf")
    assert [(each["account"], each["usage"]) for each in result["accounts"]] == [
        ("law", 0.8), ("bio", 0.2)]


def test_a_fragments_default_billing_reaches_the_partitions_and_no_other_fragment(folder):
    folder.write("trace", "JobID|User|Account|Submit|ElapsedRaw|AllocTRES\n"
                 f"1|ann|bio|{BEGIN}|60|cpu=2\n2|bob|law|{BEGIN}|60|cpu=2,mem=6G\n")
    folder.write("slurm.conf", "SlurmctldHost=ctl\nNodeName=n CPUs=8\nPartitionName=p Nodes=n\n")
    folder.write("memory.conf", "PartitionName=DEFAULT TRESBillingWeights=CPU=1,Mem=1G\n")
    for machine in "--conf=slurm.conf", "--cpus=8":
        result = folder.json("simulate", "trace", machine, "--conf=memory.conf", "--conf=age.conf")
        assert [{each["account"]: each["usage"] for each in policy["accounts"]}["law"]
                for policy in result["policies"][-2:]] == [0.8, 0.5]


@pytest.mark.parametrize("words, message", [
    ("--set PriorityType=priority/basic", "would ignore the weights"),
    ("--set PriorityType=priority/multifactor --set PriorityParameters=age=1", "that is assumed"),
    ("--set PriorityParameters=qos=1", "PriorityWeightQOS is 0"),
    ("--set PriorityParameters=age=sqrt(-cpus)", "age: the formula had no value for 3 jobs"),
    ("--qos nromal=5 --memory 4TB", "did you mean 'normal'?")])
def test_it_says_when_a_setting_does_not_do_what_it_seems_to(folder, words, message):
    command = ["simulate", "trace", "--cpus=8", "--conf=age.conf"]
    assert folder.json(*command)["warnings"] == []
    warning, = folder.json(*command, *words.split())["warnings"]
    assert message in warning["message"]


def test_start_and_end_tell_hours_from_minutes_in_a_shortened_elapsed(folder):
    folder.write("trace", "JobID|User|Account|Submit|Start|End|Elapsed|NCPUS\n"
                 f"1|ann|bio|{BEGIN}|{BEGIN}|{BEGIN + 9000}|2:30|1\n"
                 f"2|bob|law|{BEGIN}|{BEGIN}|{BEGIN + 150}|2:30|1\n")
    result = folder.json("simulate", "trace", "--cpus=8")
    assert [each["usage"] for each in result["accounts"]] == pytest.approx([60 / 61, 1 / 61])


def test_the_same_input_gives_the_same_output(folder):
    trace = busy_trace(500).encode()
    runs = [folder.run("simulate", "-", "--cpus=16", "--conf=fair.conf", "--json",
                       "--jobs=/dev/stdout", stdin=data) for data in (trace, gzip.compress(trace))]
    assert runs[0] == runs[1] and '"jobs":500' in runs[0][0]


def test_skipped_jobs_are_counted(folder):
    folder.write("trace", THREE_JOBS + f"4|ann|bio|{BEGIN}|5|1|9\n5|ann\n")
    result = folder.json("simulate", "trace", "--cpus=8")
    assert result["skipped"] == 2
    assert result["skipped_by_reason"] == {"unreadable": 1, "more CPUs than its partition has": 1}
    assert "1 job: unreadable (first: line 6" in folder.run("simulate", "trace", "--cpus=8")[1]


@pytest.mark.parametrize("words, status, message", [
    ("", 2, "sacct --allusers"),
    ("trace", 2, "--cpus"),
    ("trace --cpus=0", 2, "--cpus must be"),
    ("trace --cpus=8 --qos=high", 2, "NAME=PRIORITY"),
    ("- --cpus=8 --conf=-", 2, "only one file"),
    ("absent --cpus=8", 1, "absent: No such file"),
    (". --cpus=8", 1, "Is a directory"),
    ("fair.conf --cpus=8", 1, "neither sacct's header nor"),
    ("trace --cpus=4", 1, "more CPUs than"),
    ("trace --cpus=8 --shares=trace", 1, "trace: line 1"),
    ("trace --cpus=8 --set=PriorityParameters=age=wiat", 1, "did you mean 'wait'"),
    ("trace --cpus=8 --jobs=./trace", 1, "uses that file already"),
    ("trace --cpus=8 --report=absent/page.html", 1, "No such file"),
])
def test_a_mistake_is_named(folder, words, status, message):
    assert message in folder.run("simulate", *words.split(), status=status)[1]
    assert (folder.path / "trace").read_text() == THREE_JOBS


def test_names_stay_text_in_a_spreadsheet_and_a_terminal(folder):
    folder.write("trace", busy_trace(200, HOSTILE))
    output, _ = folder.run("simulate", "trace", "--cpus=16", "--jobs=jobs.csv")
    assert "\\x1b[2J" in output and not re.search("[\x1b\u202e]", output)
    rows = folder.csv("jobs.csv")
    assert len({row["account"] for row in rows}) == len(HOSTILE)
    assert {"'=1+1", "'@a\",\"=b"} < {row["account"] for row in rows}
    assert not any(re.match("[=+@-]|.*;", cell) for row in rows for cell in row.values())


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
@pytest.mark.parametrize("confs", [["fair.conf"], ["fair.conf", "<b>&.conf"]])
def test_the_report_draws_offline_and_names_stay_text(folder, confs):
    folder.write("trace", busy_trace(400, HOSTILE))
    folder.write("<b>&.conf", "PriorityWeightJobSize=1000\nPriorityFavorSmall=YES\n")
    folder.run("simulate", "trace", "--cpus=16", "--report=page.html",
               *(f"--conf={conf}" for conf in confs))
    source = (folder.path / "page.html").read_text()
    assert "Chart.js Contributors" in source and "MIT License" in source
    assert "default-src 'none'" in source

    browser = folder.render("page.html")
    assert '<body data-charts="9">' in browser.stdout, browser.stderr
    assert "<title>Priority policies, replayed</title>" in browser.stdout
    page, scripts = re.subn(r"<script\b[^>]*>(/\*!|\s|\{).*?</script>", "", browser.stdout,
                            flags=re.S)
    assert scripts == 3 and "<b>" not in page
    table = re.search('<table id="accounts">(.*?)</table>', page, re.S)[1]
    names = {html.unescape(name) for name in re.findall("<tr><td[^>]*>([^<]*)</td>", table)}
    assert names == {name.replace("\x1b", "\\u001b").replace("\u202e", "\\u202e")
                     for name in HOSTILE}
    assert ("Who gains and who loses" in page) == (len(confs) > 1)


@needs_data
def test_kth_gives_the_published_figures(folder):
    result = folder.json("simulate", DATA / "swf/KTH-SP2.swf.gz", "--jobs=jobs.csv")
    assert (result["jobs"], result["cpus"]) == (28481, 100)
    assert result["mean_bounded_slowdown"] == pytest.approx(92.58, rel=0.03)
    assert result["mean_wait"] == pytest.approx(6837, rel=0.03)
    with gzip.open(DATA / "swf/KTH-SP2.easy.swf.gz", "rt") as lines:
        published = {line.split()[0]: line.split()[2] for line in lines if line[0] not in ";\n"}
    same = sum(published[row["job_id"]] == row["wait"] for row in folder.csv("jobs.csv"))
    assert same >= 0.97 * 28481


XDMOD = ("--columns=JobID,JobIDRaw,Cluster,Partition,QOS,Account,Group,GID,User,UID,Submit,"
         "Eligible,Start,End,Elapsed,ExitCode,State,NNodes,NCPUS,ReqCPUS,ReqMem,ReqTRES,AllocTRES,"
         "Timelimit,NodeList,JobName")


@needs_data
@pytest.mark.parametrize("name, options, records", [
    ("swf/KTH-SP2.easy.swf.gz", [], 28481),
    ("swf/NASA-iPSC.swf.gz", [], 18239),
    ("swf/RICC-2010-2.swf.gz", ["--cpus=8192"], 447794),
    ("sacct/micro-real-run.txt", ["--cpus=120"], 500),
    ("sacct/xdmod-phillips.txt.gz", ["--cpus=1000", XDMOD], 4285),
    ("sacct/xdmod-arrays.txt", ["--cpus=1000", XDMOD], 1 + 3 + 2 + 4 + 4 + 9),
    ("sacct/gcm-gpu-multiline.txt",
     ["--cpus=20480", "--shares", DATA / "sacct/parent-sentinel.dump"], 6),
])
def test_every_record_of_a_public_trace_is_accounted_for(folder, name, options, records):
    result = folder.json("simulate", DATA / name, *options)
    assert result["jobs"] + result["skipped"] + result["steps"] == records
    assert "unreadable" not in result["skipped_by_reason"]


@needs_data
def test_public_multifactor_settings_work_as_they_are(folder):
    confs = [f"--conf={conf}" for conf in sorted(DATA.glob("settings/*.conf"))]
    result = folder.json("simulate", DATA / "sacct/micro-real-run.txt", "--cpus=120", *confs)
    assert [policy["jobs"] for policy in result["policies"]] == [500] * 16
