# SPDX-License-Identifier: GPL-2.0-or-later
"""Plain CMake, as on a system that quickstart.sh does not serve."""

import os
import shutil
from pathlib import Path

import pytest

import lab
import manual
from installing import RUNTIMES, libraries_needed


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


def test_a_slurm_that_is_too_old_is_refused(configure, tree_of):
    said = configure(tree_of("21.08.8"), status=1)
    assert "Slurm 21.08.8 in " in said and "needs Slurm 22.05 or later" in said


def test_a_newer_slurm_than_we_know_is_taken_with_a_pointer_to_the_tests(configure, tree_of):
    said = configure(tree_of("31.05.0"))
    assert "Slurm 31.05.0 in " in said and "is newer than" in said and "cluster-test" in said
    assert "The plugin is for Slurm 31.05.0" in said


def test_one_message_names_every_missing_library(configure):
    said = configure(*(f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON"
                       for name in ("fmt", "CLI11", "ZLIB", "GTest")), status=1)
    assert said.count("CMake Error") == 1
    assert "apt install libfmt-dev libcli11-dev zlib1g-dev libgtest-dev libgmock-dev On" in said
    assert "packaging/quickstart.sh dist" in said and "-DBUILD_TESTING=OFF" in said


def test_without_chart_js_and_scdoc_only_charts_and_man_pages_are_lost(configure, run, tmp_path):
    said = configure("-DCHART_JS=OFF", "-DSCDOC=OFF")
    assert "tables but no charts" in said and "spolicy.1 is left out" in said
    run("cmake", "--build", tmp_path / "build", "--target", "manuals")
    [page] = (tmp_path / "build").rglob("report_page.inc")
    assert "Chart.js Contributors" not in page.read_text() and "@CHART_JS@" not in page.read_text()


def test_a_file_that_is_no_tarball_of_slurm_is_refused(configure, run, tmp_path):
    run("tar", "-czf", tmp_path / "other.tar.gz", "-C", lab.SOURCE_DIR, "include")
    said = configure(f"-DSLURM_SOURCE_DIR={tmp_path}/other.tar.gz", status=1)
    assert "is not a tarball of Slurm" in said


def test_the_plugin_needs_only_the_c_and_cxx_runtimes(run, build):
    for plugin in ("priority_custom.so", "burst_buffer_custom.so"):
        assert libraries_needed(run, build / plugin) <= RUNTIMES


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


def test_with_only_libslurm_dev_the_deb_is_still_for_debians_slurm(configure, cache, tmp_path):
    slurm, prefix = lab.installation(), tmp_path / "usr"
    plugins = slurm.stock_plugin_dir.relative_to(slurm.slurm_prefix)
    (prefix / plugins.parent).mkdir(parents=True)
    for file in ("include", plugins.parent / "libslurm.so"):
        (prefix / file).symlink_to(slurm.slurm_prefix / file)
    said = configure(f"-DSLURM_SOURCE_DIR={cache['SLURM_SOURCE_DIR']}", f"-DSLURM_PREFIX={prefix}")
    assert f"installs into {prefix / plugins} " in said
    assert "slurm-wlm-basic-plugins (>=" in (tmp_path / "build/CPackConfig.cmake").read_text()


def test_install_honours_prefix_and_destdir(run, build, tmp_path):
    run("cmake", "--install", build, "--prefix", "/opt/site",
        env=os.environ | {"DESTDIR": str(tmp_path)})
    prefix, slurm = tmp_path / "opt/site", lab.installation()
    installed = {str(file.relative_to(prefix)) for file in tmp_path.rglob("*") if file.is_file()}
    doc = "share/doc/slurm-priority-custom"
    assert installed >= {
        f"{slurm.stock_plugin_dir.relative_to(slurm.slurm_prefix)}/priority_custom.so",
        f"{slurm.stock_plugin_dir.relative_to(slurm.slurm_prefix)}/burst_buffer_custom.so",
        "bin/spolicy", "share/man/man1/spolicy.1", "share/bash-completion/completions/spolicy",
        f"{doc}/copyright", f"{doc}/docs/COPYING",
        *(f"{doc}/examples/{file.name}" for file in (lab.SOURCE_DIR / "etc").glob("*.*"))}
    assert manual.broken_links(prefix / doc) == []
    assert str(build) not in run("readelf", "--dynamic", prefix / "bin/spolicy")
