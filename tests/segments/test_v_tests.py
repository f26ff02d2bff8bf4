"""The v-tests of the clusters' profiles, on columns that have nothing to do with the clusters."""

import numpy as np
import pytest

from pca_cli.core.clustering.profiles import ColumnSums, Members


@pytest.mark.parametrize("is_level", [False, True])
@pytest.mark.parametrize("spread", [0, 1, 2])
def test_about_one_in_twenty_is_beyond_the_limit(spread, is_level):
    random = np.random.default_rng(0)
    clusters = random.choice(3, 200, p=[0.6, 0.3, 0.1])
    weights = random.lognormal(clusters, spread) if spread else None
    values = random.normal(size=(200, 1000))
    if is_level:
        values = (values > 0.5).astype(float)
    profile = ColumnSums.of(Members(clusters, weights, 3), values).profile(np.full(1000, is_level))
    rates = (np.abs(profile.v_tests) > 1.96).mean(axis=1)
    assert rates.max() < 0.075
    assert spread == 2 or rates.min() > 0.025


def test_blocks_with_gaps_and_a_large_offset_add_up():
    random = np.random.default_rng(1)
    clusters, weights, values = random.choice(3, 90), random.uniform(1, 3, 90), random.normal(size=(90, 2))
    values[:40, 0] = np.nan
    first, second = (
        ColumnSums.of(Members(clusters[rows], weights[rows], 3), values[rows] + 1e9)
        for rows in (slice(30), slice(30, None))
    )
    whole = ColumnSums.of(Members(clusters[40:], weights[40:], 3), values[40:]).profile(np.zeros(2, bool))
    assert (first + second).profile(np.zeros(2, bool)).v_tests[:, 0] == pytest.approx(whole.v_tests[:, 0], abs=1e-5)
