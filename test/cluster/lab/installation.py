# SPDX-License-Identifier: GPL-2.0-or-later
"""Where Slurm, munge, MariaDB and our build are. The environment may say:

LAB_BUILD_DIR        holds spolicy and priority_custom.so      build
LAB_PLUGIN_DIR       holds another priority_custom.so to use   LAB_BUILD_DIR
LAB_SERVICES_PREFIX  holds sbin/munged and sbin/mariadbd       LAB_BUILD_DIR/deps/root/usr
LAB_SLURM_PREFIX     holds sbin/slurmctld and bin/sprio        LAB_BUILD_DIR/deps/root/usr
"""

import functools
import os
import re
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from .isolation import HOME, is_isolated, mount

SOURCE_DIR = Path(__file__).resolve().parents[3]
_LIBRARY_FOLDERS = (f"lib/{sysconfig.get_config_var('MULTIARCH')}", "lib64", "lib")


@dataclass(frozen=True)
class Installation:
    """Paths that every user of the lab can reach, even if the checkout is in /root."""

    build_dir: Path
    plugin_dir: Path
    services_prefix: Path
    slurm_prefix: Path
    stock_plugin_dir: Path
    version: tuple[int, int, int]
    """Slurm's, such as (22, 5, 8): compare it as in `version >= (23, 11)`."""

    def daemon(self, name: str) -> Path:
        return self.slurm_prefix / "sbin" / name

    def environment(self) -> dict[str, str]:
        """Finds this Slurm and spolicy first, and carries none of the caller's Slurm settings."""
        prefixes = (self.slurm_prefix, self.services_prefix)
        programs = [self.build_dir, *(p / sub for p in prefixes for sub in ("bin", "sbin"))]
        libraries = [self.stock_plugin_dir, *(p / f for p in prefixes for f in _LIBRARY_FOLDERS),
                     self.services_prefix.parent / _LIBRARY_FOLDERS[0]]
        return {
            "PATH": _search_path(programs) + ":/usr/sbin:/usr/bin:/sbin:/bin",
            "LD_LIBRARY_PATH": _search_path(libraries),
            "LANG": "C.UTF-8",
            "TZ": os.environ.get("TZ", ":/etc/localtime"),
        }


def _search_path(folders: list[Path]) -> str:
    return ":".join(dict.fromkeys(str(folder) for folder in folders if folder.is_dir()))


def _configured(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).resolve()


@functools.cache
def _reachable(folder: Path) -> Path:
    if not is_isolated() or all(parent.stat().st_mode & 0o001 for parent in folder.parents):
        return folder
    alias = HOME / "mounts" / folder.relative_to("/")
    alias.mkdir(parents=True, exist_ok=True)
    mount("--bind", folder, alias)
    return alias


def _slurm_version(multifactor: Path) -> tuple[int, int, int]:
    """Slurm's library, beside its plugins, holds the text that `sinfo -V` prints."""
    library = multifactor.with_name("libslurmfull.so").read_bytes()
    found = re.search(rb"\0(2\d)\.(02|05|08|11)\.(\d+)(-\w+)?\0", library)
    if not found:
        raise RuntimeError(f"cannot tell the version of the Slurm in {multifactor.parent}")
    return int(found[1]), int(found[2]), int(found[3])


@functools.cache
def installation() -> Installation:
    """The installation that the environment names. Call isolate() first."""
    build = _configured("LAB_BUILD_DIR", SOURCE_DIR / "build")
    slurm = _configured("LAB_SLURM_PREFIX", build / "deps/root/usr")
    services = _configured("LAB_SERVICES_PREFIX", build / "deps/root/usr")
    stock = [file for folder in _LIBRARY_FOLDERS
             for file in slurm.glob(f"{folder}/slurm*/priority_multifactor.so")]
    if not stock:
        raise RuntimeError(f"no Slurm in {slurm}: run `packaging/quickstart.sh cluster-test`, "
                           "or set LAB_SLURM_PREFIX")
    return Installation(
        build_dir=_reachable(build),
        plugin_dir=_reachable(_configured("LAB_PLUGIN_DIR", build)),
        services_prefix=_reachable(services.parent) / services.name,
        slurm_prefix=_reachable(slurm),
        stock_plugin_dir=_reachable(slurm) / stock[0].parent.relative_to(slurm),
        version=_slurm_version(stock[0]),
    )
