# SPDX-License-Identifier: GPL-2.0-or-later
"""Namespaces that keep a lab away from the machine's own Slurm, munge, database and users.

Inside, the network is a loopback of its own, /run is empty, and changes to /etc stay in memory.
When the isolated process ends, however it ends, the kernel removes every daemon and file.

As a script, it runs the command in its arguments so isolated.
"""

import ctypes
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

HOME = Path("/run/lab")
PRIMARY_HOST = "primary"
BACKUP_HOST = "backup"
ADDRESSES = {PRIMARY_HOST: "127.0.0.1", BACKUP_HOST: "127.0.0.2"}

_MOUNT_UTS_IPC_PID_NET = 0x00020000 | 0x04000000 | 0x08000000 | 0x20000000 | 0x40000000
_PR_SET_PDEATHSIG = 1


def is_isolated() -> bool:
    return (HOME / "isolated").exists()


def isolate() -> None:
    """Continue in private namespaces. Call it before any thread starts. Needs root."""
    if is_isolated():
        return
    sys.stdout.flush()
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.unshare(_MOUNT_UTS_IPC_PID_NET) != 0:
        sys.exit(f"cannot create namespaces ({os.strerror(ctypes.get_errno())}): a private cluster "
                 "needs root, and in a container CAP_SYS_ADMIN and CAP_NET_ADMIN")
    if init := os.fork():
        _wait_outside(init)
    libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if child := os.fork():
        _reap_until(child)
    _furnish()


def _exit_like(status: int) -> NoReturn:
    code = os.waitstatus_to_exitcode(status)
    os._exit(code if code >= 0 else 128 - code)


def _wait_outside(init: int) -> NoReturn:
    # Ctrl-C reaches the isolated process too; it gets a moment to say its last words.
    signal.signal(signal.SIGALRM, lambda *_: os.kill(init, signal.SIGKILL))
    signal.signal(signal.SIGINT, lambda *_: signal.alarm(3))
    _exit_like(os.waitpid(init, 0)[1])


def _reap_until(child: int) -> NoReturn:
    # Unless process 1 collects orphans, cancelled jobs hang in COMPLETING.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    while True:
        pid, status = os.wait()
        if pid == child:
            _exit_like(status)


def mount(*arguments: str | Path) -> None:
    subprocess.run(["mount", "--no-mtab", *arguments], check=True)


def _furnish() -> None:
    os.umask(0o022)
    mount("--make-rprivate", "/")
    mount("-t", "proc", "proc", "/proc")
    mount("-t", "tmpfs", "-o", "mode=755", "lab", "/run")
    mount("-t", "tmpfs", "lab", "/dev/shm")  # libfaketime leaves files there, named by process id
    for folder in ("etc", "etc.work"):
        (HOME / folder).mkdir(parents=True)
    mount("-t", "overlay", "-o", f"lowerdir=/etc,upperdir={HOME}/etc,workdir={HOME}/etc.work",
          "lab", "/etc")
    for folder in ("/etc/slurm", "/etc/munge", "/etc/mysql"):
        os.makedirs(folder, exist_ok=True)
        mount("-t", "tmpfs", "-o", "mode=755", "lab", folder)

    socket.sethostname(PRIMARY_HOST)
    write_etc("hosts", "".join(f"{address} {host}\n" for host, address in ADDRESSES.items())
              + "127.0.0.1 localhost\n")
    write_etc("nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # Also, getaddrinfo(AI_ADDRCONFIG) resolves nothing while 127.0.0.1 is the only address.
    subprocess.run(["ip", "addr", "add", f"{ADDRESSES[BACKUP_HOST]}/8", "dev", "lo"], check=True)
    (HOME / "isolated").touch()


def write_etc(name: str, text: str) -> None:
    """Replace a file in the private /etc: atomically, and never through a symbolic link."""
    draft = Path("/etc", name + ".lab")
    draft.write_text(text)
    draft.replace(Path("/etc", name))


if __name__ == "__main__":
    isolate()
    os.execvp(sys.argv[1], sys.argv[1:])
