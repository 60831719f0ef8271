# SPDX-License-Identifier: GPL-2.0-or-later
"""What the tests of each way of installing share."""

import re
import shutil
from pathlib import Path
from typing import Callable

import lab

RUNTIMES = {"ld-linux", "libc", "libm", "libpthread", "libdl", "librt", "libgcc_s", "libstdc++"}


def libraries_needed(run: Callable[..., str], file: Path) -> set[str]:
    names = re.findall(r"\(NEEDED\).*\[(ld-linux|[^.]+)", run("readelf", "--dynamic", file))
    assert "libc" in names
    return set(names)


def slurm_version(later: int = 0) -> str:
    major, minor, micro = lab.installation().version
    return f"{major}.{minor:02}.{micro + later}"


def copy_checks(folder: Path) -> None:
    """test_installed.py and its harness, which is all that these tests take from the checkout."""
    tests = lab.SOURCE_DIR / "test"
    shutil.copytree(tests / "cluster/lab", folder / "cluster/lab")
    for file in ("pytest.ini", "cluster/conftest.py", "cluster/test_installed.py"):
        shutil.copy(tests / file, folder / file)
