# SPDX-License-Identifier: GPL-2.0-or-later
"""Plain CMake, as on a system that quickstart.sh does not serve."""

import os
import shutil
from pathlib import Path

import pytest

import lab


@pytest.fixture
def configure(run, tmp_path):
    """Configures a new build folder, and returns what CMake said, on one line."""
    def configurer(*options, status=0):
        return " ".join(run("cmake", "-S", lab.SOURCE_DIR, "-B", tmp_path / "build", *options,
                            status=status).split())
    return configurer


@pytest.fixture
def tree_of(cache, tmp_path):
    """Makes as much of a source tree as configuring looks at, labelled with a version."""
    def maker(version):
        tree = tmp_path / "slurm"
        for file in ("src/slurmctld/slurmctld.h", "slurm/slurm_version.h.in"):
            (tree / file).parent.mkdir(parents=True)
            shutil.copy(Path(cache["SLURM_SOURCE_DIR"], file), tree / file)
        (tree / "META").write_text("Major: {}\nMinor: {}\nMicro: {}\n".format(*version.split(".")))
        return f"-DSLURM_SOURCE_DIR={tree}"
    return maker


def test_with_no_slurm_the_plugin_is_left_out_and_the_core_is_tested(configure, run, tmp_path):
    assert "The plugin is left out" in configure(f"-DSLURM_PREFIX={tmp_path}")
    targets = run("cmake", "--build", tmp_path / "build", "--target", "help")
    assert "core_test" in targets and "spolicy" in targets
    assert "priority_custom" not in targets.replace("priority_custom.8", "")


@pytest.mark.parametrize("version", ["21.08.8", "26.11.0"])
def test_an_unsupported_release_is_refused(configure, tree_of, version):
    said = configure(tree_of(version), status=1)
    assert f"Slurm {version} in " in said and "Slurm 22.05 to 26.05" in said


def test_a_tree_and_a_prefix_of_different_micro_releases_are_refused(configure, tree_of):
    major, minor, micro = lab.installation().version
    said = configure(tree_of(f"{major}.{minor:02}.{micro + 1}"),
                     f"-DSLURM_PREFIX={lab.installation().slurm_prefix}", status=1)
    assert "loads only into the version it was built for" in said


def test_a_folder_that_is_no_source_tree_is_refused(configure, tmp_path):
    assert "is not a Slurm source tree" in configure(f"-DSLURM_SOURCE_DIR={tmp_path}", status=1)


def test_the_plugin_goes_by_default_where_slurm_keeps_its_own(configure, cache):
    slurm = lab.installation()
    said = configure(f"-DSLURM_SOURCE_DIR={cache['SLURM_SOURCE_DIR']}",
                     f"-DSLURM_PREFIX={slurm.slurm_prefix}")
    assert f"installs into {slurm.stock_plugin_dir} " in said


def test_install_honours_prefix_and_destdir(run, build, tmp_path):
    run("cmake", "--install", build, "--prefix", "/opt/site",
        env=os.environ | {"DESTDIR": str(tmp_path)})
    prefix, slurm = tmp_path / "opt/site", lab.installation()
    installed = {str(file.relative_to(prefix)) for file in tmp_path.rglob("*") if file.is_file()}
    doc = "share/doc/slurm-priority-custom"
    assert installed >= {
        f"{slurm.stock_plugin_dir.relative_to(slurm.slurm_prefix)}/priority_custom.so",
        "bin/spolicy", "share/man/man1/spolicy.1", "share/bash-completion/completions/spolicy",
        f"{doc}/copyright", f"{doc}/docs/COPYING",
        *(f"{doc}/examples/{file.name}" for file in (lab.SOURCE_DIR / "etc").iterdir())}
    assert str(build) not in run("readelf", "--dynamic", prefix / "bin/spolicy")
