# SPDX-License-Identifier: GPL-2.0-or-later
"""Giving a controller a past: Slurm's saved usage, and a shifted clock."""

import struct
import time
from pathlib import Path
from typing import Iterable, Mapping

_PROTOCOLS = {(22, 5): 38, (23, 2): 39, (23, 11): 40, (24, 5): 41, (24, 11): 42, (25, 5): 43,
              (25, 11): 44, (26, 5): 45}


def _text(text: str) -> bytes:
    return struct.pack(">I", len(text) + 1) + text.encode() + b"\0" if text else bytes(4)


def usage_file(version: tuple[int, int, int],
               records: Iterable[tuple[int, float, Mapping[int, float]]]) -> bytes:
    """An assoc_usage or qos_usage file of (id, raw usage, {TRES id: seconds}) records."""
    # A newer Slurm than we know still reads the files of the last few releases.
    protocol = _PROTOCOLS[min(version[:2], max(_PROTOCOLS))]
    parts = [struct.pack(">Hq", protocol << 8, int(time.time()))]
    for id_, raw, tres in records:
        by_tres = ",".join(f"{tres_id}={amount:f}" for tres_id, amount in tres.items())
        parts += [struct.pack(">I", id_), _text(f"{raw:f}"), _text(by_tres), bytes(4)]
    return b"".join(parts)


def decay_file(ran: float, reset: float) -> bytes:
    """A priority_last_decay_ran file."""
    return struct.pack(">qq", int(ran), int(reset))


def faketime(spec: str) -> dict[str, str]:
    """The environment that shifts a daemon's clock: "+2d", "@2030-01-01 00:00:00", "+0 x10".

    munged keeps the true time and alone checks the age of credentials, so clients still work.
    """
    libraries = [file for folder in ("lib/*", "lib64")
                 for file in sorted(Path("/usr").glob(f"{folder}/faketime/libfaketimeMT.so.1"))]
    if not libraries:
        raise RuntimeError("libfaketime is not installed")
    return {"LD_PRELOAD": str(libraries[0]), "FAKETIME": spec, "NO_FAKE_STAT": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
