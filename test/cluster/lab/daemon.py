# SPDX-License-Identifier: GPL-2.0-or-later
"""One daemon process and its log."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path
from typing import Callable, Mapping, Sequence

from .waiting import until


class StartError(RuntimeError):
    """A daemon exited instead of serving. The message ends with the end of its log."""


class Daemon:
    """A started program. Give `pid_file` if it puts itself in the background."""

    def __init__(self, command: Sequence[str | Path], env: Mapping[str, str], log: Path,
                 pid_file: Path | None = None):
        self._log = log
        self._pid_file = pid_file
        if pid_file:
            pid_file.unlink(missing_ok=True)
        with log.open("ab") as out:
            self._log_start = out.tell()
            self._process = subprocess.Popen(
                command, env=env, cwd=log.parent, stdin=subprocess.DEVNULL, stdout=out,
                stderr=subprocess.STDOUT, start_new_session=True)

    @property
    def pid(self) -> int:
        if self._pid_file:
            with contextlib.suppress(FileNotFoundError, ValueError):
                return int(self._pid_file.read_text())
        return self._process.pid

    def alive(self) -> bool:
        if self._process.poll() is None:
            return True
        return self._pid_file is not None and bool(self._processes())

    def _processes(self) -> list[int]:
        """Those told to write our log: a daemon forks when it starts and at a reconfigure."""
        found = set()
        for cmdline in Path("/proc").glob("[0-9]*/cmdline"):
            with contextlib.suppress(OSError):
                if bytes(self._log) in cmdline.read_bytes():
                    found.add(int(cmdline.parent.name))
        return sorted(found)

    def wait_until(self, ready: Callable[[], object], seconds: float = 300) -> None:
        until(lambda: not self.alive() or ready(), seconds, f"{self._log.stem} to start")
        if not self.alive():
            said = self._log.read_bytes()[self._log_start:].decode(errors="replace")
            raise StartError(f"{self._log.stem} exited:\n" + "\n".join(said.splitlines()[-30:]))

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """Send the signal, wait for the end, and return the exit status."""
        if self.alive():
            with contextlib.suppress(ProcessLookupError):
                # The group, in the foreground, so that a wrapper such as strace goes too.
                (os.kill if self._pid_file else os.killpg)(self.pid, how)
        until(lambda: not self.alive(), 120, f"{self._log.stem} to stop")
        return self._process.wait()
