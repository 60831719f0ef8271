# SPDX-License-Identifier: GPL-2.0-or-later
"""The sources keep to the diagram in docs/architecture.md."""

import graphlib
import re
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
FOLDERS = {folder.name: [folder] for folder in (TOP / "src").iterdir() if folder.is_dir()}
FOLDERS["core"].append(TOP / "include")
FOLDERS["plugin"] = [TOP / "plugin"]


def may_call():
    """Each layer, with itself and all that its arrows lead to."""
    arrows = {}
    page = (TOP / "docs/architecture.md").read_text()
    for caller, called in re.findall(r"(\w+) --> (\w+)", page):
        arrows.setdefault(caller, set()).add(called)
    reach = {}
    for layer in graphlib.TopologicalSorter(arrows).static_order():
        reach[layer] = {layer}.union(*(reach[called] for called in arrows.get(layer, ())))
    return reach


def includes(layer):
    return [(str(file.relative_to(TOP)), name) for folder in FOLDERS[layer]
            for file in folder.rglob("*") if file.suffix in (".h", ".cpp", ".inc")
            for name in re.findall(r'^#include [<"](.+)[>"]', file.read_text(), re.MULTILINE)]


def test_each_folder_includes_only_what_the_diagram_lets_it_call():
    reach = may_call()
    assert reach.keys() == FOLDERS.keys()
    assert [(file, name) for layer in FOLDERS for file, name in includes(layer)
            if name.split("/")[0] in FOLDERS.keys() - reach[layer]] == []


def test_only_the_plugin_and_the_live_view_know_slurm():
    assert {layer for layer in FOLDERS for _, name in includes(layer)
            if name.startswith(("slurm/", "src/"))} == {"plugin", "live"}


def test_the_core_knows_no_clock_file_or_thread():
    outside = {"chrono", "cstdio", "fcntl.h", "filesystem", "fstream", "iostream", "mutex",
               "thread", "unistd.h"}
    assert [(file, name) for file, name in includes("core") if name in outside] == []
