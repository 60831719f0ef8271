# SPDX-License-Identifier: GPL-2.0-or-later
"""Fixtures that give each test fresh clusters. Each pytest-xdist worker has its own namespaces."""

import contextlib
import shlex
import sys

import pytest

import lab
from lab import isolation
from support import assert_verified

# The other tests end amid a fault, a race or a change that is not yet in force.
VERIFIED = {f"test_{name}" for name in (
    "age", "backfill", "compare", "fair_share", "formulas", "job_kinds", "limits", "no_database",
    "partition_changes", "recipes", "sites", "spolicy_blockers", "spolicy_explain",
    "spolicy_predictions", "sprio", "tables")}


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    if not (config.getoption("numprocesses", None) or config.option.collectonly):
        lab.isolate()


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(specs):
    for spec in specs:
        spec.python = shlex.join([sys.executable, "-P", isolation.__file__, sys.executable])


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    from xdist.scheduler import LoadScheduling

    class TwoAtATime(LoadScheduling):
        """With the usual large batches, one worker is still busy minutes after the others."""

        def _send_tests(self, node, num):
            super()._send_tests(node, max(0, min(num, 2 - len(self.node2pending[node]))))

    return TwoAtATime(config, log)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.get_closest_marker("slow") is None)


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item):
    """Runs after the test's own body, if that passed."""
    if item.path.stem in VERIFIED:
        for cluster in lab.Cluster.open():
            if cluster.alive() and cluster.sprio():
                assert_verified(cluster)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.failed:
        for cluster in lab.Cluster.open():
            for name, log in cluster.logs().items():
                lines = log.splitlines()[-40 if name in ("slurmctld", "backup") else -8:]
                report.sections.append((f"{cluster.dir.name}: {name}", "\n".join(lines)))


@pytest.fixture
def make_cluster():
    """Makes clusters from the arguments of lab.Cluster, and removes them after the test."""
    with contextlib.ExitStack() as stack:
        yield lambda **arguments: stack.enter_context(lab.Cluster(**arguments))


@pytest.fixture
def cluster(make_cluster):
    """A cluster with slurmdbd running and slurmctld not yet started."""
    return make_cluster()


@pytest.fixture
def bare_cluster(make_cluster):
    """A cluster with no database, and slurmctld not yet started."""
    return make_cluster(database=False)


@pytest.fixture(scope="session")
def slurm_version():
    """Such as (22, 5, 8)."""
    return lab.installation().version
