"""Simulations of the test that tells real groups from the pieces of one cloud."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_samples

from pca_cli.core.clustering.kmeans import ClusterSums, nearest
from pca_cli.core.clustering.sampling import PrioritySample
from pca_cli.core.clustering.search import segment
from pca_cli.core.rows import Rows, RowsInMemory


def segmented(values, weights=None, count=None):
    values = values - np.average(values, axis=0, weights=weights)
    blocks = [Rows(values, weights).between(start, start + 20_000) for start in range(0, len(values), 20_000)]
    return segment(RowsInMemory(*blocks), count, values.var(axis=0), np.zeros((0, values.shape[1])))


def curved(random, rows):
    along = random.normal(size=rows)
    return np.column_stack([along, 0.6 * along**2]) + 0.25 * random.normal(size=(rows, 2))


CLOUDS = {
    "round": lambda random, rows: random.normal(size=(rows, 2)),
    "elongated": lambda random, rows: random.normal(size=(rows, 3)) * [10, 1, 0.5],
    "flat": lambda random, rows: random.uniform(size=(rows, 2)) * [3, 1],
    "skewed": lambda random, rows: np.exp(random.normal(size=(rows, 1)) + 0.5 * random.normal(size=(rows, 2))),
    "heavy-tailed": lambda random, rows: random.standard_t(3, (rows, 3)),
    "curved": curved,
    "many components": lambda random, rows: random.normal(size=(rows, 15)),
}


@pytest.mark.parametrize("shape", CLOUDS)
def test_one_cloud_seldom_has_clusters(shape):
    random = np.random.default_rng(0)
    counts = [len(segmented(CLOUDS[shape](random, rows)).centres) for rows in (25, 60, 120, 250, 500) * 2]
    assert counts.count(1) >= 9, counts


def test_one_weighted_cloud_seldom_has_clusters():
    random = np.random.default_rng(0)
    found = [segmented(CLOUDS["elongated"](random, 150), random.lognormal(size=150)) for _ in range(10)]
    assert sum(len(each.centres) == 1 for each in found) >= 9


def groups(random, sizes, dimensions, apart=8):
    """Make round groups whose centres are at least `apart` deviations from each other."""
    grid = np.indices([4] * min(dimensions, 3)).reshape(min(dimensions, 3), -1).T
    centres = np.pad(random.permutation(grid)[: len(sizes)], [(0, 0), (0, dimensions - grid.shape[1])]) * apart
    truth = np.repeat(np.arange(len(sizes)), sizes)
    return centres[truth] + random.normal(size=(len(truth), dimensions)), truth


@pytest.mark.parametrize(
    ("sizes", "dimensions"),
    [([50, 50], 1), ([6, 6, 6], 2), ([300, 60, 20], 2), ([50] * 4, 10), ([30] * 6, 3), ([25] * 10, 2)],
)
def test_separate_groups_are_found(sizes, dimensions):
    values, truth = groups(np.random.default_rng(len(sizes)), sizes, dimensions, apart=10)
    found = segmented(values)
    clusters, _ = nearest(found.centres, values - values.mean(axis=0))
    assert len(found.centres) == found.separate == len(set(zip(truth, clusters, strict=True))) == len(sizes)
    widths = silhouette_samples(values, clusters)
    assert found.silhouette == pytest.approx(widths.mean())
    assert found.silhouettes == pytest.approx([widths[clusters == each].mean() for each in range(len(sizes))])


def test_weighted_groups_are_found_and_an_outlier_does_not_hide_them():
    random = np.random.default_rng(1)
    values, _ = groups(random, [80] * 3, 2)
    assert len(segmented(values, random.lognormal(size=240)).centres) == 3
    assert segmented(np.vstack([values, [[150, 150]]])).separate == 3


@pytest.mark.parametrize("has_far_rows", [False, True])
def test_a_long_table_is_clustered_as_well_as_by_scikit_learn(has_far_rows):
    random = np.random.default_rng(2)
    values, weights = random.normal(size=(120_000, 2)) * [2, 1], random.uniform(0.5, 2, 120_000)
    if has_far_rows:
        values[:3] += 900
    values -= np.average(values, axis=0, weights=weights)
    ours = ClusterSums.of(segmented(values, weights, 6).centres, Rows(values, weights)).squares
    assert ours < 1.001 * KMeans(6, n_init=3, random_state=0).fit(values, sample_weight=weights).inertia_


def test_a_sample_estimates_weighted_sums_wherever_the_blocks_end():
    random = np.random.default_rng(3)
    weights = random.lognormal(0, 2, 50_000)
    rows, samples = Rows(np.log(weights)[:, None], weights), []
    for step in (777, 50_000):
        sample = PrioritySample(2_000, seed=0)
        for start in range(0, 50_000, step):
            sample.add(rows.between(start, start + step))
        samples.append(sample.rows())
    assert len(samples[0].values) == 2_000
    assert all(map(np.array_equal, *samples))
    assert samples[0].weights @ samples[0].values == pytest.approx(weights @ rows.values, rel=0.03)
