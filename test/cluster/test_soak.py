# SPDX-License-Identifier: GPL-2.0-or-later
"""A short run of soak.py."""

import pytest

from soak import soak


@pytest.mark.slow
@pytest.mark.parametrize("limits", [True, False], ids=["limits", "no-limits"])
def test_usage_is_what_sacct_says_after_kills_restarts_and_reconfigures(cluster, limits):
    outcome = soak(cluster, kills=3, seed=1 + limits, limits=limits)
    assert len(outcome.accounted) > 1
    assert outcome.charged == outcome.accounted
    assert outcome.ledgers == [outcome.accounted] * 2
