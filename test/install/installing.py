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
    for file in ("pytest.ini", "cluster/conftest.py", "cluster/support.py",
                 "cluster/test_installed.py"):
        shutil.copy(tests / file, folder / file)


def as_on_a_head_node(folder: Path) -> list[str | Path]:
    """Words before a command that then finds libslurm installed from a package, as Debian's is.

    The package goes into overlays in `folder`, which only that command sees.
    """
    [library] = lab.installation().slurm_prefix.glob("lib/*/libslurm.so.[0-9][0-9]")
    abi = library.suffix[1:]
    package = folder / "package"
    (package / "DEBIAN").mkdir(parents=True)
    (package / "DEBIAN/control").write_text(
        f"Package: libslurm{abi}\nVersion: 99\nArchitecture: all\nMaintainer: -\nDescription: -\n")
    (package / "DEBIAN/shlibs").write_text(f"libslurm {abi} libslurm{abi} (>= 99)\n")
    (package / "usr/lib" / library.parent.name).mkdir(parents=True)
    shutil.copy(library, package / "usr/lib" / library.parent.name)
    script = """
        dpkg-deb -Znone --build "$0/package" "$0/libslurm.deb"
        for lower in /usr/lib /var/lib/dpkg; do
            mkdir -p "$0/upper$lower" "$0/work$lower"
            mount -nt overlay none $lower \\
                -o "lowerdir=$lower,upperdir=$0/upper$lower,workdir=$0/work$lower"
        done
        dpkg --log=/dev/null --auto-deconfigure --force-all --install "$0/libslurm.deb"
        exec "$@"
    """
    return ["unshare", "--mount", "sh", "-ec", script, folder]
