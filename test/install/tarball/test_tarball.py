# SPDX-License-Identifier: GPL-2.0-or-later
"""The release tarball on a build host with no network, and the packages made from it.

They need what `packaging/quickstart.sh tarball-test` prepares. Every build here has the same folder
and flags, so that ccache compiles the code only once.
"""

import os
import re
import shutil
import sys
import sysconfig
import tarfile
from pathlib import Path

import pytest

import lab
from installing import RUNTIMES, as_on_a_head_node, copy_checks, libraries_needed, slurm_version

# RHEL's hardening, unoptimised.
COMPILER_FLAGS = ("-O0 -fexceptions -fstack-protector-strong -Wall -Werror=format-security "
                  "-Wp,-D_GLIBCXX_ASSERTIONS"
                  + (" -Werror" if os.environ.get("PRIORITY_WERROR") == "ON" else ""))
LINKER_FLAGS = "-Wl,-z,relro -Wl,--as-needed -Wl,-z,now"
SOONEST = "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0"
OFFLINE = ("unshare", "--net", "nice")
MULTIARCH = sysconfig.get_config_var("MULTIARCH")  # which Debian's own compiler tells CMake
PLUGIN = "lib64/slurm/priority_custom.so"


class BuildHost:
    """A folder with our tarball, Slurm's beside it, and a stand-in for EL8's gcc-toolset."""

    def __init__(self, run, build, slurm_tree):
        self.run = run
        self.folder = build / "scratch/build-host"
        shutil.rmtree(self.folder, ignore_errors=True)
        self.enable = self.folder / "rh/gcc-toolset-12/enable"
        self.enable.parent.mkdir(parents=True)

        [made] = build.glob("slurm-priority-custom-*.tar.gz")
        self.tarball = Path(shutil.copy(made, self.folder))
        self.slurm_tarball = self.folder / f"slurm-{slurm_version()}.tar.gz"
        with tarfile.open(self.slurm_tarball, "w:gz", compresslevel=1) as tar:
            tar.add(slurm_tree.resolve(), f"slurm-{slurm_version()}")

        tools = build / "conda/el8"
        self.like_el8 = (tools / "complete").exists()
        script = "export CMAKE_CXX_COMPILER_LAUNCHER=ccache\n"
        if self.like_el8:
            script += (f'export PATH="{tools}/bin:$PATH" CMAKE_PREFIX_PATH="{tools}"\n'
                       "export CC=x86_64-conda-linux-gnu-gcc CXX=x86_64-conda-linux-gnu-g++\n")
        self.enable.write_text(script)

    def rpmbuild(self, *options, status=0):
        defined = {"_topdir": self.folder, "_dbpath": self.folder / "db", "rhel": 8,
                   "_scl_prefix": self.folder / "rh", "optflags": COMPILER_FLAGS,
                   "build_ldflags": LINKER_FLAGS, "cmake_options": SOONEST}
        return self.run(*OFFLINE, "rpmbuild", "-ta", self.tarball, "--nodeps", *options,
                        *(f"--define={name} {value}" for name, value in defined.items()),
                        status=status)

    def make_rpms(self, name, *options):
        """The binary and the source package, in a folder of that name."""
        said = self.rpmbuild(*options, f"--define=_rpmdir {self.folder / name}",
                             f"--define=_srcrpmdir {self.folder / name}")
        assert not self.like_el8 or "compiler identification is GNU 11." in said
        shutil.rmtree(self.folder / "BUILD")
        return sorted((self.folder / name).rglob("*.rpm"), key=lambda file: ".src." in file.name)

    def unpack(self, rpm):
        root = rpm.parent / "root"
        self.run("rpm", "--install", "--nodeps", "--root", root, "--dbpath", "/db", rpm)
        return root


@pytest.fixture(scope="module")
def host(run, build, cache):
    made = BuildHost(run, build, Path(cache["SLURM_SOURCE_DIR"]))
    yield made
    shutil.rmtree(made.folder)


@pytest.fixture(scope="module")
def rpms(host):
    return host.make_rpms("usual")


@pytest.fixture(scope="module")
def usr(host, rpms):
    """The RPM's files."""
    return host.unpack(rpms[0]) / "usr"


@pytest.fixture
def spec(host, run, tmp_path):
    """The spec file as rpm reads it with these definitions, in a folder with no Slurm tarball."""
    run("tar", "-xf", host.tarball, "-C", tmp_path, "--strip-components=1", "--wildcards", "*.spec")

    def parse(*definitions):
        return run("rpmspec", "--parse", tmp_path / "slurm-priority-custom.spec",
                   f"--define=_sourcedir {tmp_path}",
                   *(f"--define={each}" for each in definitions))
    return parse


def test_the_tarball_has_each_library_with_its_licence(host):
    with tarfile.open(host.tarball) as tar:
        names = {name.partition("/")[2] for name in tar.getnames()}
    assert names >= {f"third_party/{file}" for file in (
        "include/fmt/format.h", "licenses/libfmt-dev.copyright",
        "include/tl/expected.hpp", "licenses/libexpected-dev.copyright", "licenses/CC0-1.0",
        "include/CLI/CLI.hpp", "licenses/libcli11-dev.copyright",
        "include/nlohmann/json.hpp", "licenses/nlohmann-json3-dev.copyright",
        "libcsv/libcsv.c", "licenses/libcsv-dev.copyright", "licenses/LGPL-2.1",
        "chart.js/chart.min.js", "chart.js/chart.js", "licenses/libjs-chart.js.copyright")}
    assert [name for name in names if name.endswith(".spec")] == ["slurm-priority-custom.spec"]
    assert not {"build", ".git"} & names


def test_the_spec_takes_the_version_from_a_source_tree(spec, tmp_path):
    (tmp_path / "a tree").mkdir()
    (tmp_path / "a tree/META").write_text("  Major:\t25\n  Minor:\t05\n  Micro:\t3\n")
    parsed = spec(f"slurm_source {tmp_path}/a tree", "slurm_package slurm-ohpc")
    assert re.search(r"^Requires: +slurm-ohpc = 25\.05\.3$", parsed, re.MULTILINE)


@pytest.mark.parametrize("given", ["/absent", "/etc", "/etc/passwd"])
def test_without_slurms_source_rpmbuild_says_how_to_give_it(host, given):
    said = host.rpmbuild(f"--define=slurm_source {given}", status=1)
    assert "\nSlurm's source is needed. " in said and "--define 'slurm_source PATH'" in said


@pytest.mark.parametrize("rhel, compiler", [(8, "gcc-toolset-12-gcc-c++"), (9, "gcc-c++")])
def test_only_el8_needs_a_toolset(spec, host, rhel, compiler):
    parsed = spec(f"slurm_source {host.slurm_tarball}", f"rhel {rhel}")
    assert set(re.findall(r"^BuildRequires: +(\S+)", parsed, re.MULTILINE)) == {
        compiler, "cmake", "make", "zlib-devel"}
    assert (". /opt/rh/gcc-toolset-12/enable" in parsed) == (rhel == 8)


def test_the_rpm_holds_slurm_at_its_version_and_has_no_scripts(run, rpms):
    required = run("rpm", "-qp", "--requires", rpms[0]).splitlines()
    assert f"slurm = {slurm_version()}" in required
    [library] = lab.installation().slurm_prefix.glob("lib/*/libslurm.so.[0-9][0-9]")
    assert f"{library.name}()(64bit)" in required
    assert "libslurm" not in run("rpm", "-qp", "--provides", "--list", rpms[0])
    assert run("rpm", "-qp", "--scripts", "--triggers", rpms[0]) == ""


def test_the_rpm_has_the_manual_examples_and_completion(usr):
    doc = usr / "share/doc/slurm-priority-custom"
    wanted = [usr / "share/bash-completion/completions/spolicy", doc / "docs/install.md",
              doc / "licenses/LGPL-2.1",
              *(doc / "examples" / file.name for file in (lab.SOURCE_DIR / "etc").iterdir()),
              *(usr / f"share/man/man{page.stem[-1]}/{page.stem}.gz"
                for page in (lab.SOURCE_DIR / "docs/man").glob("*.scd"))]
    assert [file for file in wanted if not file.exists()] == []
    assert b"Chart.js Contributors" in (usr / "bin/spolicy").read_bytes()


def test_rpmlint_finds_nothing(run, rpms):
    said = run("nice", "rpmlint", "--config", lab.SOURCE_DIR / "packaging/rpmlint.toml", *rpms)
    assert " 0 errors, 0 warnings" in said, said


def test_the_plugin_needs_only_the_c_and_cxx_runtimes(run, usr):
    assert libraries_needed(run, usr / PLUGIN) <= RUNTIMES
    assert libraries_needed(run, usr / "bin/spolicy") <= RUNTIMES | {"libz", "libslurm"}


@pytest.mark.parametrize("file", [PLUGIN, "bin/spolicy"])
def test_nothing_needs_a_newer_glibc_than_el8s_or_libstdcxx_than_el9s(run, host, usr, file):
    if not host.like_el8:
        pytest.skip("GCC 11 and glibc 2.28 need micromamba, on x86-64; Debian's GCC was used")
    needed = run("readelf", "--version-info", usr / file)
    for library, limit in (("GLIBC", (2, 28)), ("GLIBCXX", (3, 4, 29))):
        versions = re.findall(rf"Name: {library}_([0-9.]+)", needed)
        assert max(tuple(map(int, version.split("."))) for version in versions) <= limit


def test_the_rpms_files_run_in_a_real_cluster_with_the_checkout_gone(run, build, usr, scratch,
                                                                     tmp_path):
    copy_checks(scratch / "checks")
    run("cp", "-al", usr, (build / "deps/root").resolve(), scratch)
    hide = 'mount --bind "$1" "$2"; cd "$2"; mount -t tmpfs none "$3"; shift 3; exec "$@"'
    slurm = str(tmp_path / "root/usr")
    run("unshare", "--mount", "sh", "-ec", hide, "sh", scratch, tmp_path, lab.SOURCE_DIR,
        sys.executable, "-m", "pytest", "checks/cluster", env={
            "PATH": os.environ["PATH"], "LAB_SLURM_PREFIX": slurm, "LAB_SERVICES_PREFIX": slurm,
            "LAB_BUILD_DIR": "usr/bin", "LAB_PLUGIN_DIR": "usr/lib64/slurm"})


def test_an_rpm_for_a_slurm_under_its_own_prefix_stays_in_it(run, host):
    rpm, _ = host.make_rpms("own-prefix", "--define=_prefix /opt/site", "--without=slurm_package")
    assert "slurm" not in run("rpm", "-qp", "--requires", rpm)
    assert all(file.startswith("/opt/site/") for file in run("rpm", "-qp", "--list", rpm).split())

    prefix = host.unpack(rpm) / "opt/site"
    assert (prefix / PLUGIN).exists()
    [library] = lab.installation().slurm_prefix.glob("lib/*/libslurm.so.[0-9][0-9]")
    shutil.copy(library, prefix / "lib64")
    assert f"=> {prefix}/bin/../lib64/{library.name} " in run("ldd", prefix / "bin/spolicy")


def test_plain_cmake_makes_a_deb_for_slurm_smd_from_slurms_tarball(run, host, scratch):
    work = host.folder / "BUILD"
    work.mkdir(exist_ok=True)
    run("tar", "-xf", host.tarball, "-C", work)
    [tree] = work.iterdir()
    run(*as_on_a_head_node(scratch), *OFFLINE, "sh", "-ec", f"""
        . "{host.enable}"
        cmake -B build -DSLURM_SOURCE_DIR="{host.slurm_tarball}" -DPRIORITY_STUB_LIBSLURM=ON \\
              -DCMAKE_BUILD_TYPE=None {SOONEST} -DCMAKE_LIBRARY_ARCHITECTURE={MULTIARCH}
        cmake --build build -j2
        cd build && cpack -G DEB""", cwd=tree, env=os.environ | {
            "CFLAGS": COMPILER_FLAGS, "CXXFLAGS": f"{COMPILER_FLAGS} -DNDEBUG"})
    [deb] = tree.glob("build/*.deb")
    depends = run("dpkg-deb", "--field", deb, "Depends")
    bounds = re.findall(r"(\S*slurm\S*) \((\S+) (\S+)\)", depends)
    assert bounds == [("slurm-smd", ">=", slurm_version()),
                      ("slurm-smd", "<<", slurm_version(later=1) + "~")]
    assert "libslurm" not in depends and "libc6" in depends
    files = run("dpkg-deb", "--contents", deb)
    assert f" ./usr/lib/{MULTIARCH}/slurm/priority_custom.so\n" in files
    assert "libslurm" not in files and "man1/spolicy.1.gz" in files
