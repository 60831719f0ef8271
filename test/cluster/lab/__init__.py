# SPDX-License-Identifier: GPL-2.0-or-later
"""Private, throwaway Slurm clusters of real daemons: munged, MariaDB, slurmdbd, slurmctld, slurmd.

Tests get one from the fixtures in conftest.py. A script, run as root, does:

    lab.isolate()
    with lab.Cluster() as cluster:
        cluster.add_accounts({"physics": ["ann", "bob"]})
        cluster.set_usage({("physics", "ann"): 1000})
        cluster.start("PriorityWeightFairshare=1000")
        cluster.drain()
        job = cluster.submit("ann", "-c 4")
        print(cluster.priority(job).fairshare)

installation.py says how Slurm and our build are found.
"""

from .cluster import Cluster
from .commands import CommandError
from .daemon import StartError
from .installation import SOURCE_DIR, Installation, installation
from .isolation import isolate
from .reports import Job, PriorityRow, Share, Usage
from .state import faketime
from .waiting import until

__all__ = [
    "SOURCE_DIR", "Cluster", "CommandError", "Installation", "Job", "PriorityRow", "Share",
    "StartError", "Usage", "faketime", "installation", "isolate", "until",
]
