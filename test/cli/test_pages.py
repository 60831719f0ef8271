# SPDX-License-Identifier: GPL-2.0-or-later
"""The two HTML pages as their readers use them: searched, sorted and printed."""

import html
import json
import re
import shutil
import subprocess

import pytest

from replay_folder import BEGIN, Folder

pytestmark = pytest.mark.skipif(not (shutil.which("chromium") and shutil.which("pdftotext")),
                                reason="Chromium or pdftotext is not installed")
ACCOUNTS = [f"project{i}" for i in range(500)]
POLICIES = {"fifo.conf": "PriorityWeightAge=1\n", "wide.conf": "PriorityWeightJobSize=1000\n",
            "small.conf": "PriorityWeightJobSize=1000\nPriorityFavorSmall=YES\n"}

# Runs after the page's own scripts, at a phone's width, and leaves what it saw in the title.
READER = """<script>{
  document.body.style.width = '320px';
  const table = document.getElementById('TABLE');
  const names = () => [...table.tBodies[0].rows].map((row) => row.cells[0].textContent)
      .filter((name) => name !== 'All');
  const seen = {findings: document.getElementById('findings').textContent};
  const frame = table.parentNode;
  frame.scrollTo(150, 2000);
  const edge = frame.getBoundingClientRect();
  seen.scrolled = [frame.scrollLeft, frame.scrollTop];
  seen.adrift = [table.rows[99].cells[0].getBoundingClientRect().left - edge.left,
                 table.rows[0].cells[1].getBoundingClientRect().top - edge.top];
  table.rows[0].cells[0].click();
  table.rows[0].cells[0].click();
  seen.last = names()[0];
  const box = document.querySelector('input[type=search]');
  box.value = 'Project4';
  box.dispatchEvent(new Event('input'));
  seen.found = names();
  document.title = JSON.stringify(seen);
}</script></body>"""

# Changes every control of the page, leaves it, and presses Back.
RETURNER = """<title></title><iframe src="page.html"></iframe><script>(async () => {
  const frame = document.querySelector('iframe');
  const controls = () => [...frame.contentDocument.querySelectorAll('select, input')];
  const shown = () => controls().map((each) => each.value) + frame.contentDocument.body.innerText;
  const loaded = () => new Promise((done) => { frame.onload = () => setTimeout(done, 100); });
  await loaded();
  const fresh = shown();
  for (const each of controls()) {
    if (each.options) each.selectedIndex = each.options.length - 1; else each.value = 'project4';
    for (const kind of ['input', 'change']) each.dispatchEvent(new Event(kind));
  }
  const chosen = shown();
  frame.contentWindow.location.href = 'away.html';
  await loaded();
  history.back();
  await loaded();
  document.title = chosen !== fresh && [fresh, chosen].includes(shown()) ? 'agrees' : 'differs';
})();</script>"""


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path)
    # The job of project7 really waited longest.
    folder.write("trace", "JobID|User|Account|Submit|Start|ElapsedRaw|NCPUS\n" + "".join(
        f"{i + 1}|ann|{name}|{BEGIN + i}|{BEGIN + i + (11460 if i == 7 else 60)}|60|{1 + i % 16}\n"
        for i, name in enumerate(ACCOUNTS)) + "broken|row\n")
    folder.write("shares", "Account|User|ParentName|Share\nidle||root|1\n" + "".join(
        f"school{i % 5}||root\n{name}||school{i % 5}\n{name}|ann|\n"
        for i, name in enumerate(ACCOUNTS)))
    for name, text in POLICIES.items():
        folder.write(name, text)
    return folder


def read_page(folder, table):
    """What the page says at its top, and the text of each printed sheet."""
    page = (folder.path / "page.html").read_text()
    folder.write("used.html", page.replace("</body>", READER.replace("TABLE", table)))
    dom = folder.render("used.html").stdout
    seen = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))
    assert min(seen["scrolled"]) > 0 and seen["adrift"] == pytest.approx([0, 0], abs=1)
    assert seen["last"] in ("project499", "school4")
    assert seen["found"][0] == "project4" and len(seen["found"]) == 111
    folder.write("away.html", "<p>Another page")
    folder.write("back.html", RETURNER)
    returned = folder.render("back.html", "--dump-dom", "--allow-file-access-from-files",
                             "--virtual-time-budget=20000").stdout
    assert "<title>agrees</title>" in returned
    assert not re.search(r"--\w|line \d| hours\b", seen["findings"])
    folder.render("page.html", f"--print-to-pdf={folder.path}/page.pdf")
    text = subprocess.check_output(["pdftotext", "-layout", folder.path / "page.pdf", "-"],
                                   text=True)
    return seen["findings"].replace("\u00a0", " "), text.split("\f")


def test_the_page_of_report(folder):
    folder.run("report", "trace", "--shares=shares", "--html=page.html")
    findings, sheets = read_page(folder, "rows")
    assert "idle ran no jobs" in findings and "Waited longest: project7, 3h 11m" in findings
    assert all("percentile" in sheet for sheet in sheets if len(re.findall("project", sheet)) > 30)
    printed = "".join(sheets)
    assert len(re.findall(r"project\d+ .*×( +1m){3}$", printed, re.M)) == 499
    assert "Jobs started" in printed
    # 31 rounds of 1 to 16 CPUs and then 1 to 4, for a minute each, make 70.43 hours.
    assert re.search(r"All +500 +70\.43 +100\.0%", printed)


def test_the_page_of_simulate(folder):
    result = folder.json("simulate", "trace", "--shares=shares", "--cpus=16", "--report=page.html",
                         *(f"--conf={name}" for name in POLICIES))
    findings, sheets = read_page(folder, "accounts")
    for policy in result["policies"][1:]:
        assert "the account project" in policy["who_loses"] and policy["who_loses"] in findings
    assert all("small.conf" in sheet for sheet in sheets if len(re.findall("project", sheet)) > 30)
    printed = "".join(sheets)
    assert "Fairness" in printed and "5–16" in printed and "Part of all usage" in printed
    # 500 arrivals, a second apart, make 48 steps of 11 s.
    assert "in billing-hours for each 11s" in printed
    # Whoever waited under the first policy has a change in each of the last two columns.
    whole = set(re.findall(r"(project\d+) .*% .*% .*[≈%].*[≈%]$", printed, re.M))
    assert whole == {row["account"] for row in result["accounts"] if row["mean_wait"] > 0}
