# SPDX-License-Identifier: GPL-2.0-or-later
"""A folder of traces and policies in which to run simulate and tune, with no Slurm in sight."""

import csv
import json
import os
import random
import re
import subprocess
from pathlib import Path
from typing import Any, Sequence

TOP = Path(__file__).resolve().parents[2]
SPOLICY = Path(os.environ.get("LAB_BUILD_DIR", TOP / "build")).resolve() / "spolicy"
ENVIRONMENT = os.environ | {"SLURM_CONF": os.devnull, "TZ": "UTC"}
HEADER = "JobID|User|Account|Submit|ElapsedRaw|TimelimitRaw|NCPUS\n"
BEGIN = 1709251200
HOSTILE = ["</script><script>document.title='owned'</script>", "<img src=x onerror=alert(1)>",
           "=1+1", '@a","=b', "a;=1+1", "__proto__", "\x1b[2J\u202eevil", "<!--<script>",
           '"@DATA@"x', "w" * 300]


def busy_trace(jobs: int, accounts: Sequence[str] = ("bio", "law", "art")) -> str:
    """sacct's output for a queue that keeps 16 CPUs busy. The first account is the heaviest."""
    draw = random.Random(1)
    lines = []
    for job in range(1, jobs + 1):
        account = draw.choice([accounts[0], *accounts])
        run = draw.choice([20, 60, 600, 3000])
        lines.append(f"{job}|user{job % 5}|{account}|{BEGIN + job * 420}|{run}|{run // 30 + 1}|"
                     f"{draw.choice([1, 2, 4, 8, 16])}\n")
    return HEADER + "".join(lines)


class Folder:
    def __init__(self, path: Path):
        self.path = path
        self.environment = dict(ENVIRONMENT)

    def write(self, name: str, text: str) -> str:
        (self.path / name).write_text(text)
        return name

    def start(self, *words: str | Path) -> "subprocess.Popen[bytes]":
        return subprocess.Popen([SPOLICY, *words], cwd=self.path, env=self.environment,
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                stderr=subprocess.PIPE)

    def run(self, *words: str | Path, status: int = 0, stdin: bytes = b"") -> tuple[str, str]:
        """Standard output and standard error."""
        process = self.start(*words)
        output, errors = process.communicate(stdin, timeout=600)
        assert process.returncode == status, errors
        return output.decode(), errors.decode()

    def json(self, *words: str | Path, stdin: bytes = b"") -> Any:
        return json.loads(self.run(*words, "--json", stdin=stdin)[0])

    def render(self, name: str, *actions: str) -> "subprocess.CompletedProcess[str]":
        """The page once its scripts have run without a complaint."""
        # In a network namespace of its own, the browser can reach nothing.
        browser = subprocess.run(
            ["unshare", "--map-root-user", "--net", "chromium", "--headless", "--no-sandbox",
             "--disable-gpu", "--disable-dev-shm-usage", "--enable-logging=stderr",
             f"--user-data-dir={self.path}/profile", *(actions or ["--dump-dom"]),
             (self.path / name).as_uri()],
            capture_output=True, text=True, timeout=300)
        # The browser's own pages write to the console too.
        assert not re.search("CONSOLE(?!.*source: chrome)", browser.stderr)
        return browser

    def csv(self, name: str) -> list[dict[str, str]]:
        with open(self.path / name, newline="") as file:
            return list(csv.DictReader(file))
