# SPDX-License-Identifier: GPL-2.0-or-later
"""These tests need what `packaging/quickstart.sh install-test` prepares."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import lab


@pytest.fixture(scope="session")
def build():
    return Path(os.environ.get("LAB_BUILD_DIR", lab.SOURCE_DIR / "build"))


@pytest.fixture(scope="session")
def cache(build):
    """The main build's CMake variables."""
    text = (build / "CMakeCache.txt").read_text()
    return dict(re.findall(r"^(\w+):\w+=(.*)$", text, re.MULTILINE))


@pytest.fixture(scope="session")
def run():
    """Runs a command that must end with `status`, and returns all that it printed."""
    def runner(*command, status=0, **options):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True, **options)
        assert done.returncode == status, done.stdout[-8000:]
        return done.stdout
    return runner


@pytest.fixture
def scratch(build, request):
    """A folder on the build's file system: /tmp may be small, or forbid running programs."""
    folder = build / "scratch" / request.node.name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    yield folder
    shutil.rmtree(folder)
