# SPDX-License-Identifier: GPL-2.0-or-later
"""spolicy check says beforehand whether slurmctld will find a plugin that was built for it."""

import json
import re
import struct
import subprocess

import pytest

import lab

PLUGIN = "priority_custom.so"


def version_text(later=0):
    major, minor, micro = lab.installation().version
    return f"{major}.{minor:02}.{micro + later}"


def plugin_of_the_next_release():
    """Our plugin, with the micro release in `plugin_version` one higher."""
    file = lab.installation().plugin_dir / PLUGIN
    table = subprocess.check_output(["objdump", "-FD", "--disassemble=plugin_version",
                                     "--section=.rodata", file], text=True)
    offset = int(re.search(r"<plugin_version\S*> \(File Offset: (\w+)\)", table)[1], 16)
    content = bytearray(file.read_bytes())
    struct.pack_into("I", content, offset, struct.unpack_from("I", content, offset)[0] + 1)
    return content


def configure(cluster, *plugins):
    """Gives PluginDir a folder for each content (None: no file), and then Slurm's own plugins."""
    stock = cluster.dir / "stock"
    stock.mkdir()
    for file in lab.installation().stock_plugin_dir.glob("*.so"):
        if file.name != PLUGIN:
            (stock / file.name).symlink_to(file)
    folders = [cluster.dir / f"plugins{number}" for number in range(len(plugins))]
    for folder, content in zip(folders, plugins):
        folder.mkdir()
        if content is not None:
            (folder / PLUGIN).write_bytes(content)
    cluster.configure(f"PriorityWeightAge=1000\nPluginDir={':'.join(map(str, [*folders, stock]))}")


def findings(cluster, before="", options="--offline"):
    """The errors and the warnings about the plugin file."""
    spolicy = lab.installation().build_dir / "spolicy"
    done = cluster.call(f"{before} {spolicy} check --json {options}")
    answer = json.loads(done.stdout)
    assert done.returncode == (1 if answer["errors"] else 0)
    return [[each["message"] for each in answer[level] if PLUGIN in each["message"]]
            for level in ("errors", "warnings")]


@pytest.mark.parametrize("content, words", [
    (plugin_of_the_next_release, "plugins0/priority_custom.so was built for Slurm {next}"),
    (lambda: None, "there is no priority_custom.so in "),
    (lambda: (lab.installation().plugin_dir / PLUGIN).read_bytes()[:5000], "is damaged"),
], ids=["left over", "missing", "cut short"])
def test_check_refuses_the_plugin_file_that_slurmctld_refuses(bare_cluster, content, words):
    configure(bare_cluster, content())
    [[error], []] = findings(bare_cluster)
    assert words.format(next=version_text(later=1)) in error
    assert f"will not start; install the plugin built for Slurm {version_text()}" in error
    with pytest.raises(lab.StartError):
        bare_cluster.start(slurmd=False)


def test_slurmctld_and_check_both_go_past_a_leftover_to_a_good_plugin(bare_cluster):
    configure(bare_cluster, plugin_of_the_next_release(), None,
              (lab.installation().plugin_dir / PLUGIN).read_bytes())
    bare_cluster.start(slurmd=False)
    assert findings(bare_cluster, options="") == [[], []]


def test_check_goes_by_the_slurmctld_on_disk_while_the_old_one_still_runs(bare_cluster):
    bare_cluster.start("PriorityWeightAge=1000", slurmd=False)
    (bare_cluster.dir / "sbin").mkdir()
    bare_cluster.write("sbin/slurmctld", f"#!/bin/sh\necho slurm {version_text(1)}\n").chmod(0o755)
    [[error], []] = findings(bare_cluster, f"PATH={bare_cluster.dir}/sbin:$PATH", options="")
    assert f"was built for Slurm {version_text()}, so {bare_cluster.dir}/sbin/slurmctld" in error


def test_with_no_plugindir_check_looks_beside_slurms_own_plugins(bare_cluster):
    stock = lab.installation().stock_plugin_dir
    if (stock / PLUGIN).exists():
        pytest.skip("the plugin is installed in this Slurm")
    bare_cluster.configure("PriorityWeightAge=1000\nPluginDir=")
    [[error], []] = findings(bare_cluster)
    assert f"there is no priority_custom.so in {stock}, so" in error
