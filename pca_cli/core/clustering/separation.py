"""Whether clusters are more distinct than the pieces into which k-means cuts one cloud.

Real groups have a valley between them, where the rows thin out. One cloud has none, however long, skewed or curved it
is. Chance makes shallow valleys, and k-means seeks them out. So a valley counts only if it is deeper than those that
k-means finds in simulated clouds with the same rows, weights and variances. Those clouds are uniform, since of all
shapes with one peak, a flat one has the deepest chance valleys.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats, Mask
from pca_cli.core.clustering.kmeans import from_starts, nearest, squared_distances
from pca_cli.core.rows import Rows

_CLOUDS = 39
_DEEPER_BY_CHANCE = 1  # of those clouds may have a deeper valley, which makes a test at the 5% level
# The widths of the windows at a centre and in a valley, as shares of the distance between two centres. A few rows can
# prove only a valley that is wide as well as empty.
_WINDOWS, _WINDOWS_FOR_FEW_ROWS, _FEW_ROWS = (0.5, 0.5), (0.3, 0.7), 30
_CLEARLY = 1.6  # times as deep
_IN_TUBE = 0.95  # the share of a cluster's rows that a tube around its centre holds
_TOLERANCE = 1e-3


class Separate(NamedTuple):
    """How many groups stand apart. One cloud is 1 group."""

    groups: int
    clear_groups: int  # those whose valleys are far deeper than chance makes them


def count_separate(rows: Rows, partitions: Sequence[Floats], random: "np.random.Generator") -> list[Separate]:
    """Count the separate groups that each set of centres finds in the rows."""
    depths = [_valley_depths(rows, centres) for centres in partitions]
    observed = max(map(_deepest_split, depths), default=0)
    limit = _chance_depth(rows, [len(centres) for centres in partitions], observed, random)
    paths = map(_deepest_on_the_way, depths)
    return [Separate(_count_peaks(each <= limit), _count_peaks(each <= _CLEARLY * limit)) for each in paths]


def _chance_depth(rows: Rows, counts: Sequence[int], observed: float, random: "np.random.Generator") -> float:
    """Return the depth that the deepest valley of one cloud seldom exceeds, or stop early at one above `observed`."""
    centred = rows.values - np.average(rows.values, axis=0, weights=rows.weights)
    shares = np.ones(len(centred)) if rows.weights is None else rows.weights
    sides = np.linalg.svd(centred * np.sqrt(shares / shares.sum())[:, None], compute_uv=False)
    deepest = [0.0] * (_DEEPER_BY_CHANCE + 1)
    for _ in range(_CLOUDS):
        if deepest[0] >= observed:
            break
        cloud = Rows(random.uniform(-1, 1, (len(sides), len(centred))).T * sides, rows.weights)
        partitions = [from_starts(cloud, count, 1, random, _TOLERANCE)[0].centres for count in counts]
        depth = max(_deepest_split(_valley_depths(cloud, centres)) for centres in partitions)
        deepest = sorted([*deepest, depth])[1:]
    return deepest[0]


def _valley_depths(rows: Rows, centres: Floats) -> Floats:
    """Measure how far the rows thin out from each centre to halfway to each other, in standard errors.

    Rows are counted in a tube along the line between the centres: in a window at the first centre, and in a window
    at the midpoint. The depth is infinite if a third centre lies between the two.
    """
    weights = np.ones(len(rows.values)) if rows.weights is None else rows.weights
    squares, apart = squared_distances(centres, rows.values), squared_distances(centres, centres)
    clusters, _ = nearest(centres, rows.values)
    depths = np.zeros(apart.shape)
    peak_width, valley_width = _WINDOWS_FOR_FEW_ROWS if len(weights) < _FEW_ROWS else _WINDOWS
    ratio = peak_width / valley_width
    for own in np.unique(clusters):
        is_neighbour = (apart[own] > 0) & ((apart[own] + apart).min(axis=1) >= apart[own] * (1 - 1e-9))
        lengths = apart[own, is_neighbour, None]
        along = (squares[own] - squares[is_neighbour]) / (2 * lengths) + 0.5  # 0 at this centre, and 1 at the other
        across = squares[own] - along**2 * lengths
        of_members = np.sort(across[:, clusters == own])
        radius = of_members[:, int(_IN_TUBE * of_members.shape[1]), None]
        in_tube = across <= radius + 1e-9 * lengths
        peak, valley = in_tube & (np.abs(along) <= peak_width / 2), in_tube & (np.abs(along - 0.5) < valley_width / 2)
        error = np.sqrt(ratio * ((peak | valley) @ weights**2))
        depths[own] = np.inf
        depths[own, is_neighbour] = (peak @ weights - ratio * (valley @ weights)) / np.where(error > 0, error, 1)
    np.fill_diagonal(depths, -np.inf)
    return depths


def _deepest_on_the_way(depths: Floats) -> Floats:
    """For each two clusters, return the deepest valley on the easiest path from the first to the second."""
    for through in range(len(depths)):
        depths = np.minimum(depths, np.maximum(depths[:, through, None], depths[through]))
    return depths


def _deepest_split(depths: Floats) -> float:
    """Return the least depth at which some cluster can be reached from all the others, so that they are one cloud."""
    return float(_deepest_on_the_way(depths).max(axis=0).min())


def _count_peaks(reaches: Mask) -> int:
    """Count the sets of clusters that reach each other and no others. A cloud's tail reaches its peak, and is none."""
    is_peak = (reaches <= reaches.T).all(axis=1)
    return len(np.unique(reaches[is_peak], axis=0))
