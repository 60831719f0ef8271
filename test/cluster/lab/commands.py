# SPDX-License-Identifier: GPL-2.0-or-later
"""Running commands against a cluster, as root or as one of its users."""

import re
import shlex
import subprocess
from pathlib import Path
from typing import Mapping, Sequence

from . import services
from .installation import installation
from .waiting import until

# For a moment after a job is submitted or split, Slurm may refuse to update it. With no slurmdbd,
# it also takes whatever an earlier system call left in errno for the failure of an update.
_BUSY = re.compile("the DB index is being set|"
                   "(Resource temporarily unavailable|Interrupted system call) for job")


class CommandError(RuntimeError):
    """A command failed. The message has the command and what it printed."""


class Commands:
    """The client side of a Cluster. Unix users are created when they are first named."""

    def __init__(self, folder: Path):
        self.dir = folder
        """Holds slurm.conf, the logs and state/. It is in memory, and every user can read it."""
        self.version = installation().version
        self.env = installation().environment() | {"SLURM_CONF": str(folder / "slurm.conf")}

    def call(self, command: str, user: str | None = None, *, stdin: str = "",
             timeout: float = 300) -> "subprocess.CompletedProcess[str]":
        """Run a shell command, whatever its exit status. Slurm and spolicy are on its PATH."""
        other = user if user != "root" else None
        return subprocess.run(
            command, shell=True, env=self.env, cwd=self.dir / "work", input=stdin, text=True,
            errors="replace", capture_output=True, timeout=timeout,
            user=services.uid(other) if other else None,
            group=services.GROUP if other else None, extra_groups=[] if other else None)

    def run(self, command: str, user: str | None = None, *, stdin: str = "",
            timeout: float = 300) -> str:
        """The standard output of a shell command that must succeed."""
        def attempt() -> "subprocess.CompletedProcess[str] | None":
            done = self.call(command, user, stdin=stdin, timeout=timeout)
            return None if done.returncode and _BUSY.search(done.stderr) else done

        done = until(attempt, what=f"Slurm to take {command[:100]}")
        if done.returncode:
            raise CommandError(f"{command}: exit {done.returncode}\n"
                               f"{(done.stdout + done.stderr).strip()[-2000:]}")
        return done.stdout

    def rows(self, command: str, user: str | None = None) -> list[list[str]]:
        """The output of a command, split into lines and at each `|`."""
        return [[field.strip() for field in line.split("|")]
                for line in self.run(command, user).splitlines()]

    def write(self, name: str | Path, text: str) -> Path:
        """Write a file in the cluster's folder or at an absolute path. /etc/slurm is private."""
        path = self.dir / name
        draft = path.with_name(path.name + ".draft")
        draft.write_text(text)
        return draft.replace(path)

    def add_users(self, *names: str) -> None:
        """Create Unix users. One who goes to sacctmgr must exist first."""
        services.add_users(*names)

    def uid(self, name: str) -> int:
        return services.uid(name)

    def sacctmgr(self, arguments: str) -> str:
        """`sacctmgr -i ARGUMENTS`. For `add user NAMES`, it first creates the Unix users."""
        if added := re.match(r"(?:add|create) user (?:names?=)?(\S+)", arguments):
            self.add_users(*added[1].split(","))
        return self.run(f"sacctmgr -i {arguments}")

    def load(self, dump: str) -> None:
        """Load accounts and users in `sacctmgr dump` syntax, without the Cluster line."""
        self.add_users(*re.findall(r"^User - '?([^':\n]+)", dump, re.MULTILINE))
        path = self.write("accounts.cfg", "Cluster - 'lab'\n" + dump)
        self.sacctmgr(f"-Q load {path}")

    def add_accounts(self, members: Mapping[str, Sequence[str]], parent: str = "root") -> None:
        """Add {account: users}, with one share each. A user's first account is the default."""
        self.sacctmgr(f"add account {','.join(members)} parent={parent}")
        for account, users in members.items():
            if users:
                self.sacctmgr(f"add user {','.join(users)} account={account}")

    def submit(self, user: str, options: str = "", script: str = "sleep 3600") -> int:
        """Submit a batch job and return its id. Options come last, so `-c1 : -c2` works."""
        return int(self.run(f"sbatch --parsable -o /dev/null {options} "
                            f"--wrap {shlex.quote(script)}", user))

    def drain(self, nodes: str = "ALL") -> None:
        """Keep jobs pending yet eligible. (In a partition that is down, arrays never are.)"""
        self.run(f"scontrol update NodeName={self._names(nodes)} State=DRAIN Reason=lab")

    def resume(self, nodes: str = "ALL") -> None:
        # 22.05 refuses this between a restart and the node's next registration.
        command = f"scontrol update NodeName={self._names(nodes)} State=UNDRAIN"
        until(lambda: self.call(command).returncode == 0, what=command)

    def _names(self, nodes: str) -> str:
        return ",".join(set(self.run("sinfo -ahN -o %N").split())) if nodes == "ALL" else nodes
