# SPDX-License-Identifier: GPL-2.0-or-later
"""Running a plugin that was built with sanitizers inside a Slurm that was not."""

import functools
import re
import subprocess
from pathlib import Path
from typing import Iterable

from .installation import installation

PLUGIN = "priority_custom.so"


@functools.cache
def runtimes() -> list[str]:
    """The libraries to preload: none for an ordinary build."""
    plugin = installation().plugin_dir / PLUGIN
    if not plugin.exists():
        return []
    needed = subprocess.run(["ldd", plugin], capture_output=True, text=True, check=True).stdout
    found = re.findall(r"=> (\S*/lib(?:asan|tsan|ubsan)\.so\S*)", needed)
    # The runtime looks up the C++ library's exception functions when it starts.
    return found + re.findall(r"=> (\S*/libstdc\+\+\.so\S*)", needed) if found else []


def wrapper(folder: Path, also_preload: str = "") -> list[str]:
    """The words to put before a program that loads the plugin. Reports go to `folder`."""
    if not runtimes():
        return []
    log = f"log_path={folder}/report"
    # GCC's runtimes cannot place their shadow memory under a recent kernel's address randomisation.
    # Slurm frees little at exit, so leaks are looked for in the soak test instead.
    return ["setarch", "--addr-no-randomize", "env",
            f"LD_PRELOAD={':'.join(filter(None, [*runtimes(), also_preload]))}",
            f"ASAN_OPTIONS={log}:detect_leaks=0",
            "UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1",
            f"TSAN_OPTIONS={log}:exitcode=0:report_thread_leaks=0:report_signal_unsafe=0"]


def findings(folder: Path, logs: Iterable[str]) -> list[str]:
    """Every report, but for ThreadSanitizer's on Slurm's own code."""
    reports = [report for file in sorted(folder.iterdir())
               for report in file.read_text(errors="replace").split("==================\n")]
    # Beside AddressSanitizer, GCC's UBSan writes to standard error whatever it is told.
    reports += [found for log in logs
                for found in re.findall(r"^.*: runtime error: .*(?:\n +#.*)*", log, re.MULTILINE)]
    return [report for report in reports
            if report.strip() and ("ThreadSanitizer" not in report or _involves_plugin(report))]


def _involves_plugin(report: str) -> bool:
    # What follows the accesses only says where the threads, locks and memory came from.
    accesses = re.split(r"^  (?:Location is|Mutex M\d+ \S+ created|Thread T\d+ .*created)", report,
                        flags=re.MULTILINE)[0]
    return PLUGIN in accesses or "FATAL" in accesses
