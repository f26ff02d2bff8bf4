"""Rousseeuw's silhouette: from −1 to 1, how much nearer a row is to its own cluster than to the next."""

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.clustering.kmeans import nearest, squared_distances
from pca_cli.core.rows import Rows

_ROWS_AT_ONCE = 32


@np.errstate(all="ignore")
def silhouettes(rows: Rows, centres: Floats) -> tuple[float, Floats]:
    """Return the mean silhouette of all the rows, and of each cluster. Every mean is weighted.

    A row that is alone in its cluster has 0. The result is NaN for a cluster that has no rows or no other beside it.
    """
    values, every_row = rows.values, np.arange(len(rows.values))
    weights = np.ones(len(values)) if rows.weights is None else rows.weights
    clusters, _ = nearest(centres, values)
    if len(np.unique(clusters)) < 2:
        return np.nan, np.full(len(centres), np.nan)
    membership = np.eye(len(centres))[clusters] * weights[:, None]
    sizes = membership.sum(axis=0)
    parts = [values[start : start + _ROWS_AT_ONCE] for start in range(0, len(values), _ROWS_AT_ONCE)]
    sums = np.vstack([np.sqrt(squared_distances(part, values)) @ membership for part in parts])

    companions = sizes[clusters] - weights
    within = sums[every_row, clusters] / companions
    sums[every_row, clusters] = np.inf
    between = np.nanmin(sums / sizes, axis=1)
    widths = np.where(companions > 0, (between - within) / np.maximum(within, between), 0)
    return float(np.average(widths, weights=weights)), widths @ membership / sizes
