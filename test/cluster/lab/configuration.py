# SPDX-License-Identifier: GPL-2.0-or-later
"""The text of a cluster's configuration files."""

import os
import re
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping

from .installation import installation
from .isolation import ADDRESSES, BACKUP_HOST, PRIMARY_HOST
from .services import MUNGE_SOCKET

DEFAULT_NODES = {"n1": "CPUs=64 RealMemory=524288 Gres=gpu:4"}


@dataclass(frozen=True)
class Layout:
    """What stays the same for a cluster's whole life."""

    folder: Path
    port: int
    """slurmctld's. slurmdbd has the next one, and the nodes those after it."""
    database: str | None
    nodes: Mapping[str, str]
    backup: bool


def slurmdbd_conf(layout: Layout) -> str:
    return f"""\
AuthInfo=socket={MUNGE_SOCKET}
DbdHost={PRIMARY_HOST}
DbdAddr=127.0.0.1
DbdPort={layout.port + 1}
SlurmUser=root
PidFile={layout.folder}/pid/slurmdbd
PluginDir={installation().stock_plugin_dir}
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
StorageLoc={layout.database}
"""


def gres_conf(layout: Layout) -> str:
    """Copies of /dev/null, which this creates, stand in for the nodes' GPUs."""
    text = ""
    for node, hardware in layout.nodes.items():
        for number, (kind, count) in enumerate(
                re.findall(r"gpu:(?:(?!no_consume)([a-z]\w*):)?(?:no_consume:)?(\d+)", hardware)):
            files = [layout.folder / f"gpu/card{number}{index:02}" for index in range(int(count))]
            for file in files:
                if not file.exists():
                    os.mknod(file, stat.S_IFCHR | 0o666, os.stat(os.devnull).st_rdev)
            typed = f" Type={kind}" if kind else ""
            text += f"NodeName={node} Name=gpu{typed} File={','.join(map(str, files))}\n"
    return text


def _defaults(layout: Layout, plugin: str) -> str:
    text = f"""\
ClusterName=lab
SlurmctldHost={PRIMARY_HOST}({ADDRESSES[PRIMARY_HOST]})
SlurmctldPort={layout.port}
SlurmUser=root
AuthInfo=socket={MUNGE_SOCKET}
PluginDir={installation().plugin_dir}:{installation().stock_plugin_dir}
StateSaveLocation={layout.folder}/state
SlurmdSpoolDir={layout.folder}/spool/%n
SlurmctldPidFile={layout.folder}/pid/slurmctld
SlurmdPidFile={layout.folder}/pid/slurmd-%n
SlurmdParameters=config_overrides
ProctrackType=proctrack/pgid
MailProg=/bin/true
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
DefMemPerCPU=1024
GresTypes=gpu
ReturnToService=2
KillWait=2
MaxJobCount=200000
MaxArraySize=100001
PriorityType=priority/{plugin}
"""
    if layout.backup:
        text += f"""\
SlurmctldHost={BACKUP_HOST}({ADDRESSES[BACKUP_HOST]})
CommunicationParameters=NoCtldInAddrAny
SlurmctldTimeout=10
"""
    else:
        text += "MessageTimeout=30\n"
    if layout.database:
        text += f"""\
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort={layout.port + 1}
AccountingStoragePass={MUNGE_SOCKET}
AccountingStorageTRES=gres/gpu
AccountingStorageEnforce=associations,limits,qos
"""
    return text


def slurm_conf(layout: Layout, plugin: str, settings: str) -> str:
    """The defaults, less each key that `settings` sets or leaves out with a bare `Key=`."""
    given = {key.lower() for key in re.findall(r"^\s*(\w+)=", settings, re.MULTILINE)}
    lines = [f"NodeName={name} NodeAddr=127.0.0.1 Port={layout.port + 2 + index} {hardware}"
             for index, (name, hardware) in enumerate(layout.nodes.items())]
    lines += [line for line in _defaults(layout, plugin).splitlines()
              if line.partition("=")[0].lower() not in given]
    lines += [line for line in settings.splitlines() if not re.fullmatch(r"\s*\w+=\s*", line)]
    if not re.search(r"^\s*PartitionName=(?!DEFAULT\s)", settings, re.MULTILINE | re.IGNORECASE):
        lines.append("PartitionName=main Nodes=ALL Default=YES")
    return "\n".join(lines) + "\n"
