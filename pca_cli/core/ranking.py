"""Ranks and weighted quantile groups of one score."""

import numpy as np

from pca_cli.arrays import Floats, Indices

# Scores that differ by less than this share of their deviation are tied. Equal rows can differ that much by rounding.
TIED = 1e-11


def ranks(ascending: Floats, scores: Floats, tolerance: float) -> Indices:
    """Rank scores among the sorted scores, from 1 for the highest. Tied scores share the best of their ranks."""
    order = np.argsort(scores)  # in order, the searches stay in the processor's cache
    found = np.empty(len(scores), np.intp)
    found[order] = np.searchsorted(ascending, scores[order] + tolerance, "right")
    return len(ascending) + 1 - found


def cut_points(ascending: Floats, cumulative_weights: Floats | None, groups: int, tolerance: float) -> Floats:
    """Return the groups − 1 scores that cut the rows into groups of equal weight, as Stata's xtile does.

    A group ends with the row at which its share of the weight is reached, and with every row tied with that row.
    The cut lies halfway to the next score, so that no rounding takes a row across it.
    """
    steps = np.arange(1, groups)
    if cumulative_weights is None:
        last = (steps * len(ascending) - 1) // groups
    else:
        last = np.searchsorted(cumulative_weights, steps / groups * cumulative_weights[-1] * (1 - 1e-11))
    following = np.searchsorted(ascending, ascending[last] + tolerance, "right")
    has_following = following < len(ascending)
    halfway = (ascending[following - 1] + ascending[np.where(has_following, following, -1)]) / 2
    return np.where(has_following, halfway, halfway + tolerance)


def quantile_groups(cuts: Floats, scores: Floats) -> Indices:
    """Return each score's group, from 1 for the lowest."""
    return np.searchsorted(cuts, scores) + 1
