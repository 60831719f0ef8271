# SPDX-License-Identifier: GPL-2.0-or-later
"""spolicy report, as an admin runs it."""

import html
import re
import shutil

import pytest

from replay_folder import BEGIN, HOSTILE, Folder

HOUR = 3600
HEADER = "JobID|User|Account|Partition|QOS|Submit|Start|End|AllocTRES|State\n"
MARCH_1 = ["--from=2024-03-01", "--to=2024-03-02"]


def job(number, names, submit, start, end, tres):
    times = "|".join(str(BEGIN + hours * HOUR) for hours in (submit, start, end))
    return f"{number}|{names}|{times}|{tres}|COMPLETED\n"


def jobs_of(accounts):
    return HEADER + "".join(job(i + 1, f"ann|{name}|main|normal", 0, i % 9, 30 + i, "cpu=2")
                            for i, name in enumerate(accounts))


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path)
    # On 1 March, bio has 4 * 5 + 10 * 4 billing-hours, and law has 20 * 1.
    folder.write("trace.txt", HEADER
                 + job(1, "ann|bio|main|normal", -9, -3, 5, "billing=4,cpu=4")
                 + job(2, "bob|bio|gpu|high", 18, 20, 30, "billing=10,cpu=1,gres/gpu=1")
                 + job(3, "ann|law|gone|normal", 1, 2, 3, "billing=20,cpu=9000"))
    folder.write("shares.cfg", "Cluster - 'c'\nParent - 'root'\nAccount - 'bio':Fairshare=1\n"
                 "Account - 'law':Fairshare=3\nParent - 'bio'\nUser - 'ann'\nUser - 'bob'\n"
                 "Parent - 'law'\nUser - 'ann'\n")
    return folder


def test_text_json_and_csv_give_the_same_figures(folder):
    result = folder.json("report", ".", *MARCH_1, "--csv=rows.csv")
    keys = ["name", "jobs", "hours", "usage", "shares", "mean_wait", "p95_wait"]
    expected = [["bio", 2, 60, 0.75, 0.25, 7200, 7200], ["law", 1, 20, 0.25, 0.75, 3600, 3600]]
    assert [[row[key] for key in keys] for row in result["rows"]] == expected
    assert [[row["name"], *(float(row[key]) for key in keys[1:])]
            for row in folder.csv("rows.csv")] == expected
    assert (result["from"], result["to"], result["warnings"]) == (BEGIN, BEGIN + 24 * HOUR, [])
    assert re.search(r"^bio +2 +60.000 +75.0% +25.0% +2h +2h$",
                     folder.run("report", ".", *MARCH_1)[0], re.M)
    saved = (folder.path / "rows.csv").read_text()
    assert folder.run("report", ".", *MARCH_1, "--csv", "-")[0] == saved
    assert folder.run("report", ".", *MARCH_1, "-P")[0] == saved.replace(",", "|")


@pytest.mark.parametrize("option, expected", [
    ("--by=user", {"ann": (40, 0.875), "bob": (40, 0.125)}),
    ("--by=partition", {"gpu": (40, None), "main": (20, None), "gone": (20, None)}),
    ("--by=QOS", {"normal": (40, None), "high": (40, None)}),
    ("--tres=gres/gpu", {"bio": (4, 0.25), "law": (0, 0.75)})])
def test_other_rows_and_other_hours(folder, option, expected):
    rows = folder.json("report", ".", *MARCH_1, option)["rows"]
    assert {row["name"]: (row["hours"], row["shares"]) for row in rows} == expected


def test_a_job_that_todays_machine_could_not_run_still_counts(folder):
    folder.write("slurm.conf", "NodeName=n1 CPUs=4\nPartitionName=main Nodes=n1\n")
    assert folder.json("report", ".", *MARCH_1)["total"]["hours"] == 80


def test_faulty_settings_stop_a_report_only_if_they_were_asked_for(folder):
    folder.write("slurm.conf", "PriorityParameters=age=nonsense\n")
    assert "the settings could not all be read" in folder.run("report", ".")[1]
    assert "nonsense" in folder.run("report", "trace.txt", "--conf=slurm.conf", status=1)[1]


def test_assumed_shares_and_a_period_beyond_the_trace_are_pointed_out(folder):
    _, notes = folder.run("report", "-", "--to=2024-04-01",
                          stdin=(folder.path / "trace.txt").read_bytes())
    assert "equal shares are assumed" in notes
    assert "the trace covers only 2024-02-29T21:00:00 to 2024-03-02T06:00:00" in notes


@pytest.mark.parametrize("options, status, message", [
    (["--by=job"], 2, "job not in {account,user,partition,qos}"),
    (["--from=3/4/2024"], 2, "is not a date like"),
    (["--to=2024-02-30"], 2, "is not a date like"),
    (["--from=2024-03-01", "--to=2024-03-01"], 2, "--from must be before --to"),
    (["--csv=-", "--json"], 2, "cannot share the output"),
    (["--from=2025-01-01"], 1, "ran from 2024-02-29T21:00:00 to 2024-03-02T06:00:00"),
    (["--tres=gpu"], 1, "they held cpu, billing, gres/gpu"),
    (["--html=trace.txt"], 1, "trace.txt"),
    (["--shares=absent"], 1, "absent")])
def test_a_mistake_is_named_and_nothing_is_overwritten(folder, options, status, message):
    assert message in folder.run("report", ".", *options, status=status)[1]
    assert (folder.path / "trace.txt").read_text().startswith(HEADER)


def test_names_stay_text_on_a_terminal_and_in_a_spreadsheet(folder):
    output, _ = folder.run("report", folder.write("odd", jobs_of(HOSTILE)), "--csv=rows.csv")
    assert "\\x1b[2J" in output and not re.search("[\x1b\u202e]", output)
    rows = folder.csv("rows.csv")
    assert len({row["name"] for row in rows}) == len(HOSTILE)
    assert not any(re.match("[=+@-]|.*;", cell) for row in rows for cell in row.values())


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_page_of_500_accounts_draws_offline_and_names_stay_text(folder):
    # The last are the heaviest, and so are charted.
    accounts = [f"project{i}" for i in range(500 - len(HOSTILE))] + HOSTILE
    folder.run("report", folder.write("<b>", jobs_of(accounts)), "--html=page.html")
    dom = folder.render("page.html").stdout
    assert '<body data-charts="9">' in dom and "<title>Shares and what was delivered<" in dom
    page, scripts = re.subn(r"<script\b[^>]*>(/\*!|\s|\{).*?</script>", "", dom, flags=re.S)
    assert scripts == 3 and "<b>" not in page
    table = re.search('<table id="rows">(.*?)</table>', page, re.S)[1]
    names = {html.unescape(name) for name in re.findall("<tr><td[^>]*>([^<]*)</td>", table)}
    assert names == {name.replace("\x1b", "\\u001b").replace("\u202e", "\\u202e")
                     for name in ["All", *accounts]}
