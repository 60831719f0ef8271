# SPDX-License-Identifier: GPL-2.0-or-later
"""The .deb and the .rpm, and a real slurmctld on each way of installing, with no checkout."""

import os
import platform
import re
import shutil
import sys

import pytest

import lab
import manual
from installing import as_on_a_head_node, copy_checks, slurm_version

QUICKSTART = "packaging/quickstart.sh"


@pytest.fixture
def deb(build):
    [file] = build.glob("slurm-priority-custom*.deb")
    return file


@pytest.fixture
def rpm(build):
    [file] = build.glob("slurm-priority-custom*.rpm")
    return file


def test_the_deb_runs_in_a_clean_root(run, deb, build, scratch):
    root = scratch / "root"
    run("cp", "-a", build / "roots" / platform.freedesktop_os_release()["VERSION_CODENAME"], root)
    shutil.copy(deb, root / "tmp/plugin.deb")
    copy_checks(root / "tmp/checks")
    enter = [lab.SOURCE_DIR / "packaging/lib/in-root.sh", root]
    install = [*enter, "nice", "apt-get", "install", "--yes", "--no-install-recommends"]
    run(*enter, "apt-get", "update")
    run(*install, "/tmp/plugin.deb")
    assert "PriorityType" not in run(*enter, "sh", "-c", "cat /etc/slurm/* 2>&1 || true")
    assert run(*enter, "spolicy", "--version").startswith("spolicy")
    assert manual.broken_links(root / "usr/share/doc/slurm-priority-custom") == []

    run(*install, "slurmctld", "slurmd", "slurmdbd", "mariadb-server-core", "mariadb-client-core",
        "python3-pytest", "iproute2")
    [stock] = root.glob("usr/lib/*/slurm-wlm/priority_multifactor.so")
    run(*enter, "env", "LAB_SLURM_PREFIX=/usr", "LAB_SERVICES_PREFIX=/usr",
        "LAB_BUILD_DIR=/usr/bin", f"LAB_PLUGIN_DIR=/{stock.parent.relative_to(root)}",
        "python3", "-m", "pytest", "/tmp/checks/cluster")


def test_a_clone_installed_to_a_prefix_runs_once_it_is_gone(run, build, scratch):
    if not (lab.SOURCE_DIR / ".git").exists():
        pytest.skip("this copy of the project is not a git repository")
    clone, prefix = scratch / "clone", scratch / "prefix"
    run("git", "clone", "--depth=1", "--upload-pack=git -c 'safe.directory=*' upload-pack",
        lab.SOURCE_DIR.as_uri(), clone)
    (clone / "build").mkdir()
    run("cp", "-al", (build / "deps").resolve(), clone / "build/deps")  # saves the downloads
    run(clone / QUICKSTART, "build")
    assert "no work to do" in run(clone / QUICKSTART, "build")
    run("cmake", "--install", clone / "build", "--prefix", prefix)
    copy_checks(scratch / "checks")
    shutil.rmtree(clone)

    [plugin] = prefix.rglob("priority_custom.so")
    slurm = str(build / "deps/root/usr")
    run(sys.executable, "-m", "pytest", scratch / "checks/cluster", env={
        "PATH": os.environ["PATH"], "LAB_SLURM_PREFIX": slurm, "LAB_SERVICES_PREFIX": slurm,
        "LAB_BUILD_DIR": str(prefix / "bin"), "LAB_PLUGIN_DIR": str(plugin.parent)})


def test_the_deb_holds_slurm_at_its_version(run, deb):
    bounds = re.findall(r"slurm-wlm-basic-plugins \((\S+) (\S+)\)",
                        run("dpkg-deb", "--field", deb, "Depends"))
    assert bounds == [(">=", slurm_version()), ("<<", slurm_version(later=1) + "~")]


def test_the_deb_is_the_same_where_the_build_host_has_slurm(run, deb, build, scratch):
    run(*as_on_a_head_node(scratch), "nice", "cpack", "-G", "DEB", "-B", scratch / "made",
        cwd=build)
    [made] = scratch.glob("made/*.deb")
    assert run("dpkg-deb", "--field", made, "Depends") == run("dpkg-deb", "--field", deb, "Depends")


def test_the_deb_has_no_scripts_and_nothing_in_etc(run, deb, tmp_path):
    run("dpkg-deb", "--raw-extract", deb, tmp_path)
    assert {file.name for file in (tmp_path / "DEBIAN").iterdir()} == {"control", "md5sums"}
    assert {file.name for file in tmp_path.iterdir()} == {"DEBIAN", "usr"}


def test_lintian_finds_no_error(run, deb):
    assert "E: " not in run("nice", "lintian", "--allow-root", "--fail-on=error", deb)


def test_the_rpm_holds_slurm_at_its_version_and_has_no_scripts(run, rpm):
    assert f"slurm = {slurm_version()}" in run("rpm", "-qp", "--requires", rpm).splitlines()
    assert run("rpm", "-qp", "--scripts", "--triggers", rpm) == ""
    files = run("rpm", "-qp", "--list", rpm).split()
    assert {"/usr/lib64/slurm/priority_custom.so", "/usr/lib64/slurm/burst_buffer_custom.so",
            "/usr/bin/spolicy"} <= set(files)
    assert "/usr/lib64/slurm" not in files
    assert all(file.startswith("/usr/") for file in files)
