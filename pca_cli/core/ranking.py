"""Ranks and weighted quantile groups of one score."""

import numpy as np

from pca_cli.arrays import Floats, Indices

# Scores that differ by less than this share of their range are tied. Equal rows can differ that much by rounding.
TIED = 1e-11


def ranks(ascending: Floats, scores: Floats, tolerance: float) -> Indices:
    """Rank scores among the sorted scores, from 1 for the highest. Tied scores share the best of their ranks."""
    order = np.argsort(scores)  # in order, the searches stay in the processor's cache
    found = np.empty(len(scores), np.intp)
    found[order] = np.searchsorted(ascending, scores[order] + tolerance, "right")
    return len(ascending) + 1 - found


def cut_points(ascending: Floats, cumulative_weights: Floats | None, groups: int, tolerance: float) -> Floats:
    """Return the groups − 1 scores that cut the rows into groups of as nearly equal weight as whole rows allow.

    A row, or a set of tied rows, goes to the group that holds the middle of its weight. Each cut lies halfway between
    two scores, so that no rounding takes a row across it.
    """
    rows = len(ascending)
    targets = np.arange(1, groups) / groups * weight_of_first(np.array(rows), cumulative_weights)
    across = targets.astype(np.intp) if cumulative_weights is None else np.searchsorted(cumulative_weights, targets)
    starts = np.searchsorted(ascending, ascending[across] - tolerance, "left")
    stops = np.searchsorted(ascending, ascending[across] + tolerance, "right")
    middles = (weight_of_first(starts, cumulative_weights) + weight_of_first(stops, cumulative_weights)) / 2
    below = np.where(middles <= targets * (1 + 1e-12), stops, starts)  # how many rows are under each cut
    halfway: Floats = (ascending[np.maximum(below - 1, 0)] + ascending[np.minimum(below, rows - 1)]) / 2
    halfway[below == 0] -= tolerance
    halfway[below == rows] += tolerance
    return halfway


def weight_of_first(counts: Indices, cumulative_weights: Floats | None) -> Floats:
    """Return the weight of the lowest so many rows."""
    if cumulative_weights is None:
        return counts.astype(np.float64)
    return np.where(counts > 0, cumulative_weights[counts - 1], 0)


def quantile_groups(cuts: Floats, scores: Floats) -> Indices:
    """Return each score's group, from 1 for the lowest."""
    return np.searchsorted(cuts, scores) + 1
