# SPDX-License-Identifier: GPL-2.0-or-later
"""Files as sites really have them. Each figure is worked out by hand from fixtures/exports."""

import shutil

import pytest

from replay_folder import TOP, Folder

HOUR = 3600
DAY = "2026-05-04T"


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(TOP / "test/cli/fixtures/exports", tmp_path, dirs_exist_ok=True)
    return Folder(tmp_path)


def by_name(result, key):
    return {row["name"]: row[key] for row in result["rows"]}


def notes(result):
    return "\n".join(warning["message"] for warning in result["warnings"])


def edit(folder, name, old, new):
    text = (folder.path / name).read_text()
    assert old in text
    return folder.write(name, text.replace(old, new))


@pytest.mark.parametrize("name, jobs, hours, wait", [
    ("3-node-fail.txt", 1, 3, HOUR), ("4a-monthly.txt", 1, 100, 2 * HOUR),
    ("4b-monthly-late.txt", 1, 100, 2 * HOUR), ("5-requested.txt", 1, 64, 0),
    ("6a-suspended.txt", 1, 20, 0), ("7-joined.txt", 2, 16, 0), ("16-line-break.csv", 2, 12, 0)])
def test_jobs_hours_and_waits(folder, name, jobs, hours, wait):
    result = folder.json("report", name)
    assert [result["total"][key] for key in ("jobs", "hours", "mean_wait")] == [jobs, hours, wait]
    assert "left out" not in notes(result) and "billed nothing" not in notes(result)


@pytest.mark.parametrize("name, old, new, jobs, hours", [
    ("3-node-fail.txt", "NODE_FAIL", "FAILED", 1, 3),
    ("3-node-fail.txt", "41|ines|optics|2026-05-04T08", "40|ines|optics|2026-05-04T08", 2, 3),
    ("4a-monthly.txt", "COMPLETED", "RUNNING", 1, 100),
    ("4b-monthly-late.txt", "2026-05-01T00:00:00|04:00:00", "2026-05-01T02:00:00|06:00:00", 1, 100),
    ("5-requested.txt", "230400", "115200", 1, 32),
    ("3-node-fail.txt", "optics|2026-05-04T09:30:00", "optics|2026-05-04T09:29:59", 1, 3),
    ("3-node-fail.txt", "09:00:00|2026-05-04T09:30:00|", "08:00:00|2026-05-04T09:30:00|", 1, 3),
    ("3-node-fail.txt", "Start|End", "Begun|Ended", 1, 3),
    ("3-node-fail.txt", "optics|2026-05-04T09:30:00", "optics|2026-05-04T11:00:00", 2, 3),
    ("6a-suspended.txt", "Suspended", "CPUTime", 1, 8),
    ("16-line-break.csv", "first pass", "a,b,c,d,e,f,g,h,i", 2, 12),
    ("16-line-break.csv", "first pass", "a\nb,c,d,e,f,g,h,i,j", 2, 12),
    ("16-line-break.csv", "first pass\nsee", "a, b, c\nd\n\ne, f, g, h", 2, 12)])
def test_others_of_their_kinds(folder, name, old, new, jobs, hours):
    total = folder.json("report", edit(folder, name, old, new))["total"]
    assert (total["jobs"], total["hours"]) == (jobs, hours)


def test_quotes_that_two_jobs_leave_open_do_not_join_them(folder):
    folder.write("t", "JobID|JobName|User|Submit|Elapsed|NCPUS\n"
                 f'1|"a|ann|{DAY}08:00:00|01:00:00|1\n2|b"|bob|{DAY}08:00:00|01:00:00|2\n')
    assert folder.json("report", "t")["total"]["hours"] == 3


@pytest.mark.parametrize("name", ["4a-monthly.txt", "4b-monthly-late.txt"])
def test_pieces_with_a_gap_between_them_stay_where_they_ran(folder, name):
    edit(folder, name, "05-01T00:00:00|2026-05-01T06", "06-01T00:00:00|2026-06-01T06")
    total = folder.json("report", name)["total"]
    assert (total["jobs"], total["hours"], total["mean_wait"]) == (1, 100, 2 * HOUR)
    assert folder.json("report", name, "--from=2026-06-01")["total"]["hours"] == 60


def test_pieces_from_exports_with_other_columns_are_one_job(folder):
    folder.write("t", "JobID|User|Submit|Start|Elapsed|AllocTRES\n"
                 f"1|ann|{DAY}08:00:00|{DAY}08:00:00|01:00:00|billing=6,cpu=2,node=1\n"
                 "JobID|User|Submit|Start|Elapsed|NCPUS\n"
                 f"1|ann|{DAY}08:00:00|{DAY}09:00:00|02:00:00|2\n")
    total = folder.json("report", "t")["total"]
    assert (total["jobs"], total["hours"]) == (1, 18)


def test_a_column_that_only_one_export_has_is_pointed_out(folder):
    edit(folder, "7-joined.txt", "node=1", "node=1,gres/gpu=1")
    said = notes(folder.json("report", "7-joined.txt", "--tres=gres/gpu"))
    assert "only some of the joined exports have AllocTRES," in said


def test_a_request_that_is_counted_is_pointed_out(folder):
    result = folder.json("report", edit(folder, "5-requested.txt", "CPUTimeRAW", "Other"))
    assert result["total"]["hours"] == 2 and "export AllocTRES or NCPUS" in notes(result)


def test_a_job_with_no_start_began_its_elapsed_time_before_its_end(folder):
    result = folder.json("report", "6b-no-start.txt", "--from=2026-05-01", "--to=2026-06-01")
    assert by_name(result, "hours") == {"optics": 20, "poetry": 2}


def test_the_weights_price_only_the_export_with_no_billing(folder):
    folder.write("w.conf", 'PartitionName=DEFAULT TRESBillingWeights="CPU=3"\n')
    result = folder.json("report", "7-joined.txt", "--conf=w.conf")
    assert by_name(result, "hours") == {"optics": 24, "poetry": 8}


def test_a_runaway_job_is_named(folder):
    said = notes(folder.json("report", "8-runaway.txt"))
    assert "job 81 has run 120d under a limit of 4h" in said and "show runawayjobs" in said


@pytest.mark.parametrize("old, new, said", [
    ("120-00", "400-00", "still running after a year; see `sacctmgr show runawayjobs`"),
    ("Unknown|120-00:00:00|04:00:00|RUNNING", "2026-05-05T08:00:00|120-00:00:00|04:00:00|CANCELLED",
     "job 81 has run 120d under a limit of 4h")])
def test_other_runaway_jobs_are_pointed_out(folder, old, new, said):
    assert said in notes(folder.json("report", edit(folder, "8-runaway.txt", old, new)))


@pytest.mark.parametrize("limit", ["Partition_Limit", "UNLIMITED", ""])
def test_a_runaway_job_with_no_limit_of_its_own_is_named(folder, limit):
    edit(folder, "8-runaway.txt", "|04:00:00|RUNNING", f"|{limit}|RUNNING")
    said = notes(folder.json("report", "8-runaway.txt"))
    assert "show runawayjobs` (first: line 2: job 81)" in said


@pytest.mark.parametrize("row, said", [
    (f"{DAY}08:00:00|{DAY}08:00:00|Unknown|", "export Elapsed too"),
    (f"{DAY}08:50:00|{DAY}08:05:00|{DAY}08:25:00|00:20:00", "set TZ"),
    (f"{DAY}07:50:00|{DAY}08:10:00|{DAY}11:10:00|02:00:00", "set TZ"),
    (f"{DAY}08:00:00|{DAY}08:00:00|2026-05-05T08:00:00|02:00:00", "taken to have run first")])
def test_times_that_a_row_leaves_open_are_pointed_out(folder, row, said):
    plain = ("JobID|User|NCPUS|Submit|Start|End|Elapsed\n"
             f"1|ann|1|{DAY}12:00:00|{DAY}12:00:00|{DAY}13:00:00|01:00:00\n")
    for text in (plain, f"{plain}2|bob|1|{row}\n"):
        result = folder.json("report", folder.write("t", text), f"--from={DAY}11:00:00")
        assert (said in notes(result)) == (text != plain)


@pytest.mark.parametrize("last_column, hours", [("Partition", 3), ("SubmitLine", 1)])
def test_another_delimiter_is_taken_only_where_no_user_could_have_typed_it(folder, last_column,
                                                                           hours):
    header = f"JobID|User|Submit|Elapsed|NCPUS|{last_column}\n"
    folder.write("t", f"{header}1|ann|{DAY}08:00:00|01:00:00|1|x\n" +
                 f"{header}2|bob|{DAY}08:00:00|01:00:00|2|x\n".replace("|", "~#"))
    result = folder.json("report", "t")
    assert result["total"]["hours"] == hours
    assert ("another delimiter" in notes(result)) == (hours == 1)


def test_the_hour_that_comes_twice(folder):
    folder.environment["TZ"] = "CET-1CEST,M3.5.0,M10.5.0/3"
    assert folder.json("report", "9-clock-back.txt")["total"]["mean_wait"] == 20 * 60
    result = folder.json("report", "9-clock-back-no-elapsed.txt")
    assert by_name(result, "hours") == {"optics": 2, "poetry": 6}
    assert "comes twice" not in notes(result)
    unsettled = edit(folder, "9-clock-back-no-elapsed.txt", "T02:50:00|2026-10-25T02:10:00|2026",
                     "T01:50:00|2026-10-25T02:10:00|2026")
    assert "SLURM_TIME_FORMAT=%s" in notes(folder.json("report", unsettled))


def test_the_completion_log_has_the_allocation_in_proccnt(folder):
    folder.write("log", "JobId=7 UserId=ann(1) GroupId=g(1) Name=a JobState=COMPLETED Partition=p "
                 f"TimeLimit=60 StartTime={DAY}08:00:00 EndTime={DAY}09:00:00 NodeList=n1 "
                 "NodeCnt=1 ProcCnt=64 WorkDir=/w ReservationName= Tres=cpu=1,node=1,billing=1 "
                 f"Account=a QOS=normal WcKey= Cluster=c SubmitTime={DAY}08:00:00 "
                 f"EligibleTime={DAY}08:00:00 DerivedExitCode=0:0 ExitCode=0:0\n")
    assert folder.json("report", "log")["total"]["hours"] == 64


def test_a_report_on_swf_counts_the_allocated_processors(folder):
    folder.write("swf", "1 0 0 3600 4 -1 -1 8 3600 -1 1 1 1 -1 -1 -1 -1 -1\n"
                 "2 0 0 3600 -1 -1 -1 2 3600 -1 1 1 1 -1 -1 -1 -1 -1\n")
    assert folder.json("report", "swf")["total"]["hours"] == 6


@pytest.mark.parametrize("before, after", [(False, False), (True, False), (False, True)])
def test_a_job_in_parts_counts_once_in_swf(folder, before, after):
    whole = "1 0 600 7200 8 -1 -1 8 7200 -1 1 1 1 -1 1 -1 -1 -1\n"
    folder.write("swf", whole * before + "1 0 600 3600 8 -1 -1 8 7200 -1 2 1 1 -1 1 -1 -1 -1\n"
                 "1 -1 1200 3600 8 -1 -1 8 7200 -1 3 1 1 -1 1 -1 -1 -1\n" + whole * after +
                 "2 0 0 3600 8 -1 -1 8 7200 -1 1 2 2 -1 1 -1 -1 -1\n")
    total = folder.json("report", "swf")["total"]
    assert (total["jobs"], total["hours"], total["mean_wait"]) == (2, 24, 300)


def test_a_listing_with_no_shares_is_not_taken_for_equal_ones(folder):
    folder.write("norm", "Account|User|NormShares\nroot||1\n optics||0.9\n poetry||0.1\n")
    result = folder.json("report", "2-jobs.txt", "--shares=norm")
    assert result["shares_assumed"] and "RawShares" in notes(result)
    for shares, assumed in (("norm", True), ("12-root-line.cfg", False)):
        output = folder.run("simulate", "2-jobs.txt", "--cpus=4", f"--shares={shares}")[0]
        assert ("equal shares are assumed" in output) == assumed


def test_cluster_chooses_among_the_shares_though_the_trace_names_none(folder):
    folder.write("two", "Cluster|Account|ParentName|Share\nheron|optics|root|9\n"
                 "heron|poetry|root|1\negret|optics|root|1\n")
    result = folder.json("report", "queue.txt", "--shares=two", "--cluster=heron")
    assert by_name(result, "shares")["optics"] == pytest.approx(0.9)
    assert "all its jobs are taken" in notes(result)


def test_shares_that_have_lost_their_tree_are_refused(folder):
    assert "ParentName" in folder.run("report", "2-jobs.txt", "--shares=2-assoc.txt", status=1)[1]
    folder.write("tree", "Account|ParentName\nphysics|root\noptics|physics\n")
    result = folder.json("report", "2-jobs.txt", "--shares=2-assoc.txt", "--shares=tree")
    assert by_name(result, "shares")["optics"] == pytest.approx(0.9)


def test_shares_that_may_have_lost_their_tree_get_a_note(folder):
    edit(folder, "2-assoc.txt", "heron|optics|||", "heron|physics|pia||1\nheron|optics|||")
    for command in (["report"], ["simulate", "--cpus=4"]):
        result = folder.json(*command, "2-jobs.txt", "--shares=2-assoc.txt")
        assert "every account is taken to be under root" in notes(result)


def test_sacctmgrs_tree_shows_the_parents_by_indenting(folder):
    edit(folder, "2-assoc.txt", "heron|p", "heron| p")
    edit(folder, "2-assoc.txt", "heron|o", "heron|  o")
    result = folder.json("report", "2-jobs.txt", "--shares=2-assoc.txt")
    assert by_name(result, "shares")["optics"] == pytest.approx(0.9)
    assert "ParentName" not in notes(result)


def test_a_dump_may_have_a_line_for_root(folder):
    result = folder.json("report", "2-jobs.txt", "--shares=12-root-line.cfg")
    assert by_name(result, "shares")["optics"] == 0.75


def test_topology_yaml_and_a_partitions_topology_are_listed(folder):
    edit(folder, "10-yaml/slurm.conf", "Nodes=h3", "Nodes=h3 Topology=racks")
    result = folder.json("simulate", "10-yaml/jobs.txt", "--conf=10-yaml/slurm.conf")
    assert {"topology.yaml", "Topology"} <= set(result["not_modelled"])


def test_a_table_that_matches_no_job_is_pointed_out(folder):
    said = notes(folder.json("simulate", "queue.txt", "--cpus=1", "--conf=11-portal.conf"))
    assert "no row names an account of the trace" in said and "slurm_account_name" in said


@pytest.mark.parametrize("name", ["13-header", "14-first-repeats", "15-date-order"])
def test_the_table_lets_optics_go_first(folder, name):
    result = folder.json("simulate", "queue.txt", "--cpus=1", f"--conf={name}.conf")
    waits = {row["account"]: row["mean_wait"] for row in result["accounts"]}
    assert waits == {"filler": 0, "optics": 49 * 60, "poetry": 110 * 60}
    assert "no row names" not in notes(result)


def test_the_first_column_may_repeat_late_and_in_other_letters(folder):
    folder.write("14-first-repeats.csv", "PI,Account,points\n" +
                 "".join(f"pi{i},a{i},1\n" for i in range(200)) + "PI7,optics,500\n")
    result = folder.json("simulate", "queue.txt", "--cpus=1", "--conf=14-first-repeats.conf")
    assert {row["account"]: row["mean_wait"] for row in result["accounts"]}["optics"] == 49 * 60


def test_a_table_whose_dates_show_both_orders_is_refused(folder):
    edit(folder, "15-date-order.csv", "poetry", "art,31/12/2026\npoetry")
    assert "ambiguous" in folder.run("simulate", "queue.txt", "--cpus=1",
                                     "--conf=15-date-order.conf", status=1)[1]


@pytest.mark.parametrize("header", ["Award Hours*", "Budget (€)"])
def test_a_header_that_no_formula_can_spell_must_be_renamed(folder, header):
    edit(folder, "13-header.csv", "Award (Hours)", header)
    assert "rename it" in folder.run("simulate", "queue.txt", "--cpus=1", "--conf=13-header.conf",
                                     status=1)[1]
