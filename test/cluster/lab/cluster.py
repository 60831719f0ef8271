# SPDX-License-Identifier: GPL-2.0-or-later
"""A cluster's daemons, configuration and saved state."""

import itertools
import os
import shlex
import shutil
import signal
from pathlib import Path
from typing import Any, Iterable, Mapping

from . import configuration, sanitizers, services, state
from .daemon import Daemon
from .installation import installation
from .isolation import ADDRESSES, BACKUP_HOST, HOME, PRIMARY_HOST, is_isolated
from .reports import Reports, association_key
from .waiting import listening, until

_numbers = itertools.count()
_open: list["Cluster"] = []


class Cluster(Reports):
    """A fresh cluster named "lab". slurmdbd runs at once; slurmctld and slurmd from start().

    database  False for a cluster with no slurmdbd.
    nodes     {name: hardware}, each able to run a slurmd. By default one, "n1", with 64 CPUs,
              512 GB and 4 GPUs. Nodes that need no slurmd can go in the settings instead.
    backup    Whether slurm.conf names a backup controller, for start_backup().

    Daemons are named "slurmctld", "backup", "slurmdbd" and "slurmd-NODE".
    """

    def __init__(self, *, database: bool = True, nodes: Mapping[str, str] | None = None,
                 backup: bool = False):
        if not is_isolated():
            raise RuntimeError("call lab.isolate() first")
        number = next(_numbers)
        super().__init__(HOME / f"cluster{number}")
        self._layout = configuration.Layout(
            self.dir, 6000 + number % 250 * 100, f"lab{number}" if database else None,
            configuration.DEFAULT_NODES if nodes is None else nodes, backup)
        self._daemons: dict[str, Daemon] = {}
        self.state_dir = self.dir / "state"
        self.settings = ""
        self.plugin = "custom"
        if not _open:
            services.forget_users()
        _open.append(self)
        self._create_files()
        services.munged()
        if database:
            services.sql(f"CREATE DATABASE {self._layout.database}")
            self.start_slurmdbd()
            self.sacctmgr("add cluster lab")

    def _create_files(self) -> None:
        for folder in ("state", "spool", "pid", "gpu", "bin", "work", "sanitizer"):
            (self.dir / folder).mkdir(parents=True)
        for folder in ("work", "sanitizer"):
            (self.dir / folder).chmod(0o1777)
        self.write("gres.conf", configuration.gres_conf(self._layout))
        self.write("slurmdbd.conf", configuration.slurmdbd_conf(self._layout)).chmod(0o600)
        if self.version >= (24, 5):
            self.write("cgroup.conf", "CgroupPlugin=disabled\n")
        if wrapper := sanitizers.wrapper(self.dir / "sanitizer"):
            sshare = shlex.join([*wrapper, f"{installation().slurm_prefix}/bin/sshare"])
            self.write("bin/sshare", f'#!/bin/sh\nexec {sshare} "$@"\n').chmod(0o755)
        self.env["PATH"] = f"{self.dir}/bin:{self.env['PATH']}"
        self.configure()

    @staticmethod
    def open() -> list["Cluster"]:
        """The clusters that have not been closed."""
        return list(_open)

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Remove the cluster. Raises AssertionError if a sanitizer reported a fault."""
        if self not in _open:
            return
        _open.remove(self)
        for name in reversed(list(self._daemons)):
            self.kill(name)
        self._end_jobs()
        findings = sanitizers.findings(self.dir / "sanitizer", self.logs().values())
        if self._layout.database:
            services.sql(f"DROP DATABASE {self._layout.database}")
        shutil.rmtree(self.dir, ignore_errors=True)
        for file in Path("/etc/slurm").iterdir() if not _open else ():
            file.unlink()
        if findings:
            raise AssertionError("sanitizer reports:\n" + "\n".join(findings))

    def _end_jobs(self) -> None:
        # slurmstepd and its job outlive slurmd. Both work in our folder.
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if (process / "cwd").readlink().is_relative_to(self.dir):
                    os.kill(int(process.name), signal.SIGKILL)
            except OSError:
                continue

    def configure(self, settings: str | None = None, *, plugin: str | None = None) -> None:
        """Write slurm.conf. What is not given stays as it was.

        settings  Lines of slurm.conf. Each replaces the default for its key (configuration.py
                  has them); a bare `Key=` only removes it. Unless they define a partition, there
                  is one named "main".
        plugin    "custom" (at first) or "multifactor", unless the settings have PriorityType.
        """
        self.settings = self.settings if settings is None else settings
        self.plugin = plugin or self.plugin
        self.write("slurm.conf", configuration.slurm_conf(self._layout, self.plugin, self.settings))

    def start(self, settings: str | None = None, *, plugin: str | None = None,
              slurmd: bool = True, prefix: str = "", env: Mapping[str, str] | None = None,
              options: str = "", daemonize: bool = False) -> None:
        """configure(), then start slurmctld and wait until it answers, or raise StartError.

        slurmd     Whether to start one on each node that has none yet.
        prefix     Words before slurmctld, such as a profiler; `options` come after it.
        env        More environment for slurmctld, such as lab.faketime("+1d").
        daemonize  Run it without -D.
        """
        self.configure(settings, plugin=plugin)
        self._start_controller("slurmctld", PRIMARY_HOST, shlex.split(prefix), env or {},
                               shlex.split(options), daemonize)
        if slurmd:
            self.start_slurmd(*(node for node in self._layout.nodes
                                if not self.alive(f"slurmd-{node}")))

    def start_backup(self, env: Mapping[str, str] | None = None) -> None:
        """Start the standby controller. `scontrol takeover` or stopping the primary promotes it."""
        # It needs a host name of its own, and it would kill the process in a shared pid file.
        script = (f"echo {BACKUP_HOST} >/proc/sys/kernel/hostname && "
                  f'mount -n -t tmpfs lab {self.dir}/pid && exec "$@"')
        self._start_controller("backup", BACKUP_HOST,
                               ["unshare", "--uts", "--mount", "sh", "-c", script, "sh"],
                               env or {}, [], False)

    def _start_controller(self, name: str, host: str, prefix: list[str], env: Mapping[str, str],
                          options: list[str], daemonize: bool) -> None:
        wrapper = sanitizers.wrapper(self.dir / "sanitizer", env.get("LD_PRELOAD", ""))
        mode = ["-L", f"{self.dir}/{name}.log"] if daemonize else ["-D"]
        if self.version >= (25, 5):
            mode.append("-i")  # or it refuses a state folder that lacks any of Slurm's files
        daemon = self._spawn(
            name, [*prefix, *wrapper, installation().daemon("slurmctld"), *mode, *options], env,
            self.dir / "pid/slurmctld" if daemonize else None)
        # From 23.11 the port opens before the plugins load.
        daemon.wait_until(lambda: listening(self._layout.port, ADDRESSES[host])
                          and f"at {host} is UP" in self.call("scontrol ping").stdout)

    def start_slurmd(self, *nodes: str, booted: bool = False) -> None:
        """`booted` makes each node say that it has only just been switched on."""
        stepd = installation().daemon("slurmstepd")
        for node in nodes:
            self._spawn(f"slurmd-{node}",
                        [installation().daemon("slurmd"), "-D", "-N", node, "-d", stepd,
                         *(["-b"] if booted else [])])
        for node in nodes:
            self._daemons[f"slurmd-{node}"].wait_until(lambda: self._registered(node), 90)

    def _registered(self, node: str) -> bool:
        record = self.run(f"scontrol show node {node}")
        return "SlurmdStartTime=None" not in record and "NOT_RESPONDING" not in record

    def start_slurmdbd(self) -> None:
        daemon = self._spawn("slurmdbd", [installation().daemon("slurmdbd"), "-D"])
        daemon.wait_until(lambda: listening(self._layout.port + 1))

    def _spawn(self, name: str, command: list[str | Path], env: Mapping[str, str] | None = None,
               pid_file: Path | None = None) -> Daemon:
        if self.alive(name):
            raise RuntimeError(f"{name} is running already")
        self._daemons[name] = Daemon(command, self.env | dict(env or {}),
                                     self.dir / f"{name}.log", pid_file)
        return self._daemons[name]

    def stop(self, name: str = "slurmctld") -> int:
        """Shut a daemon down cleanly and return its exit status."""
        return self._daemons.pop(name).stop()

    def kill(self, name: str = "slurmctld") -> None:
        """kill -9."""
        self._daemons.pop(name).stop(signal.SIGKILL)

    def restart(self, settings: str | None = None, **options: Any) -> None:
        """stop(), then start() with these arguments."""
        self.stop()
        self.start(settings, **options)

    def reconfigure(self, settings: str | None = None, *, plugin: str | None = None) -> None:
        """configure(), `scontrol reconfigure`, and wait until the controller answers again."""
        self.configure(settings, plugin=plugin)
        self.run("scontrol reconfigure")
        until(lambda: " is UP" in self.call("scontrol ping").stdout, what="the controller")

    def alive(self, name: str = "slurmctld") -> bool:
        return name in self._daemons and self._daemons[name].alive()

    def pid(self, name: str = "slurmctld") -> int:
        return self._daemons[name].pid

    def log(self, name: str = "slurmctld") -> str:
        """All that the daemon has logged, over all its starts."""
        return (self.dir / f"{name}.log").read_text(errors="replace")

    def logs(self) -> dict[str, str]:
        return {file.stem: self.log(file.stem) for file in sorted(self.dir.glob("*.log"))}

    def save_state(self, name: str = "saved") -> Path:
        """With slurmctld stopped: copy StateSaveLocation, for restore_state()."""
        shutil.rmtree(self.dir / name, ignore_errors=True)
        return Path(shutil.copytree(self.state_dir, self.dir / name))

    def restore_state(self, name: str = "saved") -> None:
        shutil.rmtree(self.state_dir)
        shutil.copytree(self.dir / name, self.state_dir)

    def set_usage(self, usage: Mapping[tuple[str, ...], float],
                  tres: Mapping[tuple[str, ...], Mapping[str, float]] | None = None) -> None:
        """With slurmctld stopped: replace all associations' saved usage.

        usage  {(account, user) or (account, user, partition): RawUsage}
        tres   {the same keys: {"cpu": seconds}}. Slurm knows gres/gpu after a first start().
        """
        rows = self.rows("sacctmgr -nP show assoc format=id,account,user,partition")
        ids = {association_key(*row[1:]): int(row[0]) for row in rows}
        self._write_usage("assoc_usage", ids, usage, tres or {})

    def set_qos_usage(self, usage: Mapping[str, float],
                      tres: Mapping[str, Mapping[str, float]] | None = None) -> None:
        """The same for QOS, by name."""
        ids = {name: int(id_) for id_, name in self.rows("sacctmgr -nP show qos format=id,name")}
        self._write_usage("qos_usage", ids, usage, tres or {})

    def _write_usage(self, file: str, ids: Mapping[Any, int], usage: Mapping[Any, float],
                     tres: Mapping[Any, Mapping[str, float]]) -> None:
        known: Iterable[list[str]] = self.rows("sacctmgr -nP show tres") if tres else ()
        tres_ids = {f"{kind}/{name}".rstrip("/"): int(id_) for kind, name, id_ in known}
        records = [(ids[key], usage.get(key, 0),
                    {tres_ids[name]: amount for name, amount in tres.get(key, {}).items()})
                   for key in {**usage, **tres}]
        (self.state_dir / file).write_bytes(state.usage_file(self.version, records))

    def set_last_decay(self, ran: float, reset: float | None = None) -> None:
        """With slurmctld stopped: when usage was last decayed and last reset, in Unix time."""
        (self.state_dir / "priority_last_decay_ran").write_bytes(
            state.decay_file(ran, ran if reset is None else reset))
