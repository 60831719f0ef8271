# SPDX-License-Identifier: GPL-2.0-or-later
"""What the clusters of one namespace share: Unix users, munged and MariaDB."""

import functools
import os
import subprocess

from .daemon import Daemon
from .installation import installation
from .isolation import HOME, write_etc
from .waiting import listening

MUNGE_SOCKET = HOME / "munge/socket"
GROUP = 100
_DATABASE_PORT = 3306
_FIRST_UID = 20000
_uids: dict[str, int] = {}


def add_users(*names: str) -> None:
    for name in names:
        if name != "root":
            _uids.setdefault(name, _FIRST_UID + len(_uids))
    write_etc("group", f"root:x:0:\nusers:x:{GROUP}:\nnogroup:x:65534:\n")
    write_etc("passwd", "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n"
              + "".join(f"{name}:x:{id_}:{GROUP}::/tmp:/bin/sh\n" for name, id_ in _uids.items()))


def forget_users() -> None:
    _uids.clear()
    add_users()


def uid(name: str) -> int:
    """The id of this Unix user, who is created if need be."""
    if name not in _uids:
        add_users(name)
    return _uids.get(name, 0)


@functools.cache
def munged() -> Daemon:
    folder = MUNGE_SOCKET.parent
    folder.mkdir()
    key = folder / "key"
    key.touch(0o600)
    key.write_bytes(os.urandom(128))
    daemon = Daemon(
        [installation().services_prefix / "sbin/munged", "--foreground", "--force",
         f"--key-file={key}", f"--socket={MUNGE_SOCKET}", f"--pid-file={folder}/pid",
         f"--seed-file={folder}/seed", "--num-threads=4"],
        installation().environment(), folder / "munged.log")
    daemon.wait_until(MUNGE_SOCKET.exists)
    return daemon


@functools.cache
def _mariadb() -> Daemon:
    prefix, env = installation().services_prefix, installation().environment()
    folder = HOME / "mariadb"
    folder.mkdir()
    options = ["--no-defaults", f"--basedir={prefix}", f"--datadir={folder}/data",
               f"--tmpdir={folder}", "--innodb-log-file-size=16M", "--innodb-use-native-aio=0",
               "--innodb-flush-method=fsync"]
    done = subprocess.run([f"{prefix}/bin/mariadb-install-db", *options, "--skip-test-db",
                           "--auth-root-authentication-method=normal"],
                          env=env, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"mariadb-install-db failed:\n{done.stdout}{done.stderr}")
    daemon = Daemon([prefix / "sbin/mariadbd", *options, "--user=root", f"--socket={folder}/socket",
                     "--bind-address=127.0.0.1", f"--port={_DATABASE_PORT}",
                     "--innodb-flush-log-at-trx-commit=0", "--innodb-buffer-pool-size=256M"],
                    env, folder / "mariadbd.log")
    daemon.wait_until(lambda: listening(_DATABASE_PORT))
    return daemon


def sql(statement: str) -> str:
    """Run a statement in MariaDB, which starts at the first use."""
    _mariadb()
    return subprocess.run(
        ["mariadb", "--no-defaults", "--host=127.0.0.1", "--user=root", "--batch",
         "--skip-column-names", "--execute", statement],
        env=installation().environment(), check=True, stdout=subprocess.PIPE, text=True).stdout
