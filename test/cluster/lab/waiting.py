# SPDX-License-Identifier: GPL-2.0-or-later
"""Waiting on conditions."""

import socket
import time
from typing import Callable, TypeVar

T = TypeVar("T")


def until(condition: Callable[[], T | None], seconds: float = 60, what: str = "") -> T:
    """Poll `condition` and return its first true result, or raise TimeoutError."""
    deadline = time.monotonic() + seconds
    pause = 0.02
    while True:
        late = time.monotonic() > deadline
        if result := condition():
            return result
        if late:
            raise TimeoutError(f"waited {seconds} s for {what or 'a condition'}; got {result!r}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.4)


def listening(port: int, address: str = "127.0.0.1") -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((address, port)) == 0
