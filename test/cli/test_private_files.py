# SPDX-License-Identifier: GPL-2.0-or-later
"""What spolicy writes about other people's jobs is for its owner alone."""

import os

import pytest

from replay_folder import Folder, busy_trace


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path)
    folder.write("trace.txt", busy_trace(200))
    before = os.umask(0)
    yield folder
    os.umask(before)


@pytest.mark.parametrize("before", ["absent", "readable", "link"])
@pytest.mark.parametrize("command", ["simulate --cpus=16 --jobs", "simulate --cpus=16 --report",
                                     "report --csv", "report --html"])
def test_an_output_is_private_whatever_was_there(folder, command, before):
    out = folder.path / "out"
    if before == "link":
        out.symlink_to("target")
    if before != "absent":
        out.write_text("old")
    folder.run(*command.split(), "out", "trace.txt")
    assert "bio" in out.read_text() and out.stat().st_mode & 0o777 == 0o600


def test_the_folder_of_tune_is_private(folder):
    folder.run("tune", "trace.txt", "--cpus=16", "--trials=2", "--state=saved")
    saved = folder.path / "saved"
    assert [path.stat().st_mode & 0o777 for path in (saved, *saved.iterdir())] == [0o700, 0o600]
