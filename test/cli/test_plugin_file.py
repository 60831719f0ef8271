# SPDX-License-Identifier: GPL-2.0-or-later
"""spolicy check on hosts with Slurm laid out in each usual way, and plugins of several versions."""

import json
import os
import random
import subprocess

import pytest

from replay_folder import SPOLICY

CONF = "ClusterName=c\nSlurmctldHost=head\nPriorityType=priority/custom\nPriorityWeightAge=1000\n"


@pytest.fixture(scope="module")
def plugins(tmp_path_factory):
    """Stripped plugins for Slurm 24.05.3 and 24.05.10."""
    file = tmp_path_factory.mktemp("plugins") / "plugin.so"
    made = {}
    for version, number in (("24.05.3", 0x180503), ("24.05.10", 0x18050a)):
        subprocess.run(["cc", "-shared", "-s", "-xc", "-", "-o", file], check=True, text=True,
                       input=f"const unsigned plugin_version_2 = 1, plugin_version = {number};")
        made[version] = file.read_bytes()
    return made


def install(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    file.chmod(0o755)


@pytest.fixture
def check(tmp_path):
    """Checks this host's slurm.conf, with only tmp_path/bin in PATH."""
    (tmp_path / "bin").mkdir()

    def checker(lines=""):
        (tmp_path / "slurm.conf").write_text(CONF + lines)
        done = subprocess.run([SPOLICY, "check", "--offline", "--json"], capture_output=True,
                              env=os.environ | {"PATH": f"{tmp_path}/bin",
                                                "SLURM_CONF": f"{tmp_path}/slurm.conf"})
        answer = json.loads(done.stdout)
        assert done.returncode == (1 if answer["errors"] else 0)
        return [[each["message"].split(": ", 2)[2] for each in answer[level]]  # past file and key
                for level in ("errors", "warnings")]
    return checker


@pytest.mark.parametrize("folder", ["lib64/slurm", "lib/slurm", "lib/x86_64-linux-gnu/slurm",
                                    "lib/aarch64-linux-gnu/slurm-wlm"])
def test_the_default_plugindir_is_slurms_own(check, plugins, tmp_path, folder):
    install(tmp_path / "sbin/slurmctld", b"#!/bin/sh\necho slurm 24.05.10-2\n")
    install(tmp_path / folder / "priority_multifactor.so", plugins["24.05.10"])
    ending = (f", so {tmp_path}/sbin/slurmctld will not start; "
              "install the plugin built for Slurm 24.05.10")
    assert check() == [[f"there is no priority_custom.so in {tmp_path / folder}{ending}"], []]

    ours = tmp_path / folder / "priority_custom.so"
    install(ours, plugins["24.05.3"])
    assert check() == [[f"{ours} was built for Slurm 24.05.3{ending}"], []]
    assert check("PriorityType=priority/multifactor\n")[0] == []
    install(ours, plugins["24.05.10"])
    assert check() == [[], []]


def test_if_slurmctld_does_not_run_its_plugins_tell_the_version(check, plugins, tmp_path):
    install(tmp_path / "sbin/slurmctld", b"#!/bin/sh\necho no 1.2.3; exit 1\n")
    install(tmp_path / "lib/slurm/priority_multifactor.so", plugins["24.05.10"])
    for name in ("multifactor", "custom"):
        install(tmp_path / f"old/priority_{name}.so", plugins["24.05.3"])
    [[error], []] = check(f"PluginDir={tmp_path}/old\n")
    assert "was built for Slurm 24.05.3" in error and error.endswith("Slurm 24.05.10")


def test_on_a_login_node_a_leftover_is_a_warning_about_sshare(check, plugins, tmp_path):
    install(tmp_path / "bin/sshare", b"")
    install(tmp_path / "lib64/slurm/priority_multifactor.so", plugins["24.05.10"])
    install(tmp_path / "lib64/slurm/priority_custom.so", plugins["24.05.3"])
    [[], [warning]] = check()
    assert "was built for Slurm 24.05.3, so sshare cannot load it on this host" in warning


def test_a_host_without_slurm_finds_no_fault(check):
    assert check() == check("PluginDir=/nonexistent\n") == [[], []]


def test_a_damaged_plugin_gets_a_verdict_and_no_crash(check, plugins, tmp_path):
    install(tmp_path / "sbin/slurmctld", b"#!/bin/sh\necho slurm 24.05.10\n")
    whole, draw = plugins["24.05.3"], random.Random(1)
    for attempt in range(30):
        damaged = bytearray(whole[:draw.randrange(len(whole))] if attempt % 3 == 0 else whole)
        for _ in range(100):  # the tables that are read lie at the two ends
            damaged[draw.randrange(-2000, 1000) % len(damaged)] = draw.choice([0, 0x7f, 0xff])
        install(tmp_path / "plugins/priority_custom.so", damaged)
        [[error], []] = check(f"PluginDir={tmp_path}/plugins\n")
        assert "will not start" in error
