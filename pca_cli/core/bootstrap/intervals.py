"""Intervals for the correlations and the shares of variance, from refits of seeded resamples."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.bootstrap.refits import ByMoments, ByRows, matched
from pca_cli.core.bootstrap.resampling import CONFIDENCE, Resampling
from pca_cli.core.fit import Fit
from pca_cli.core.row_groups import DealtRows, GroupMoments, scaled_spreads
from pca_cli.core.rows import Progress

_MOST_SINGLE_ROWS = 5_000  # up to here, each row is a group of its own if there is room
_FEWEST_GROUPS, _USUAL_GROUPS = 100, 500
_GROUPS_BYTES = 64 << 20
_CELLS_AT_ONCE = 1 << 19


class Layout(NamedTuple):
    """How a table is held for resampling."""

    groups: int
    holds_rows: bool  # and not the groups' moments
    needed_bytes: int

    @classmethod
    def of(cls, fit: Fit, resamples: int) -> "Layout":
        width = int(np.count_nonzero(fit.scaling.varies))
        for_a_group, for_rows = GroupMoments.bytes_for_a_group(width), 24 * fit.rows * width
        for_work = 8 * (resamples // 5 * fit.k * width + 8 * min(width, fit.rows) ** 2)
        room = _GROUPS_BYTES // for_a_group
        groups = int(np.clip(room, _FEWEST_GROUPS, _USUAL_GROUPS))
        if fit.rows <= max(min(room, _MOST_SINGLE_ROWS), groups):
            groups = fit.rows
        if fit.rows < width or (groups > room and for_rows < groups * for_a_group):
            return cls(min(fit.rows, _MOST_SINGLE_ROWS), True, for_rows + for_work)
        return cls(groups, False, groups * for_a_group + for_work)


class Intervals(NamedTuple):
    low: Floats  # (k, p) for `Fit.correlations`
    high: Floats
    share_low: Floats  # (k,) for `Fit.component_shares`
    share_high: Floats
    congruence: Floats  # (k,) the median, between a component and its counterparts in the resamples
    congruence_low: Floats
    resampling: Resampling


def bootstrap(
    fit: Fit,
    blocks: Iterable[DealtRows],
    layout: Layout,
    resamples: int,
    progress: Progress,
    is_in_time: bool = False,
    imputed_shares: Floats | None = None,
) -> Intervals:
    """Resample the groups of rows, and refit. With `is_in_time`, the groups follow each other in time.

    `imputed_shares` (p,) are the shares of each column's cells that were imputed.
    """
    table = (ByRows if layout.holds_rows else ByMoments)(fit, blocks, layout.groups)
    varies, resampling = fit.scaling.varies, Resampling(layout.groups)
    if is_in_time:
        # A group moves the fit as far as its squared scores depart from their mean.
        squares, weights = table.squares_along(fit.loadings[: fit.rank, varies] * scaled_spreads(fit))
        resampling = Resampling.in_time(squares - np.outer(weights, squares.sum(axis=0) / weights.sum()))
    tail = resampling.tail(table.squared_weights)
    width, random = int(np.count_nonzero(varies)), np.random.default_rng(1)
    at_once = max(1, _CELLS_AT_ONCE // max(layout.groups, width * min(width, fit.rows)))
    correlations, shares, congruences = _Tails(resamples, tail), [], []
    for done in range(0, resamples, at_once):
        progress(f"Bootstrap, resample {done + 1:,} of {resamples:,}")
        refits = matched(fit, table.decompose(resampling.counts(min(at_once, resamples - done), random)))
        correlations.add(refits.correlations)
        shares.append(refits.shares)
        congruences.append(refits.congruences)
    low, high = np.zeros((2, *fit.loadings.shape))
    low[:, varies], high[:, varies] = correlations.bounds()
    if imputed_shares is not None:
        low, high = (_widened(fit, bound, imputed_shares) for bound in (low, high))
    share_low, share_high = _share_bounds(fit, np.vstack(shares), tail)
    congruence, congruence_low = np.quantile(np.vstack(congruences), [0.5, (1 - CONFIDENCE) / 2], axis=0)
    low, high = np.minimum(low, fit.correlations), np.maximum(high, fit.correlations)
    return Intervals(low, high, share_low, share_high, congruence, congruence_low, resampling)


def _widened(fit: Fit, bound: Floats, imputed_shares: Floats) -> Floats:
    """Allow for imputed cells, which stay as they are in every resample, though new ones would follow the refit.

    Each round of imputing would move a column's loadings again by the imputed share of the last move.
    """
    widened = fit.correlations + (bound - fit.correlations) / (1 - imputed_shares)
    most = np.maximum(np.abs(bound), 1)
    return np.clip(widened, -most, most)


def _share_bounds(fit: Fit, shares: Floats, tail: float) -> tuple[Floats, Floats]:
    """Centre the percentiles on the fit's shares. Repeated rows inflate a resample's, most of all in a wide table."""
    low, middle, high = np.quantile(shares, [tail, 0.5, 1 - tail], axis=0)
    shift = fit.component_shares - middle
    return np.maximum(low + shift, 0), np.minimum(high + shift, 1)


class _Tails:
    """Keeps only as many of the lowest and the highest values of each entry as its interval needs."""

    def __init__(self, resamples: int, tail: float) -> None:
        self._place = max((resamples + 1) * tail - 1, 0)  # of the lower bound among the sorted values, from 0
        self._count = math.floor(self._place) + 2
        self._batches: list[Floats] = []

    def add(self, values: Floats) -> None:
        self._batches.append(values)
        if sum(map(len, self._batches)) > 4 * self._count:
            self._batches = [self._ends()]

    def bounds(self) -> tuple[Floats, Floats]:
        ends, inner, fraction = self._ends(), self._count - 1, self._place % 1
        low, high = (each[inner - 1] * (1 - fraction) + each[inner] * fraction for each in (ends, ends[::-1]))
        return low, high

    def _ends(self) -> Floats:
        ordered = np.sort(np.concatenate(self._batches), axis=0)
        return np.concatenate((ordered[: self._count], ordered[-self._count :]))
