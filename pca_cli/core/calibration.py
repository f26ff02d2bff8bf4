"""How large T² and Q were on the training rows, summed up without keeping any row."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pca_cli.core.decompose import fit_array
from pca_cli.core.fit import Fit
from pca_cli.core.moments import Floats
from pca_cli.errors import PcaError

FEW_ROWS = 1_000  # up to here, each row is judged by a fit that didn't see it
_FEW_CELLS = 40_000_000
_FOLDS = 10
_RANKS = 80
# Positive floats sort as their bits do, so the top bits are a logarithmic bin: 256 to each doubling.
_DROPPED_BITS = 44

Bins = tuple[int, NDArray[np.intp]]  # the first bin, and the counts from there


class Calibration(NamedTuple):
    """The value at each rank, counted from the largest."""

    rows: int
    cross_validated: bool
    ranks: Floats
    t2: Floats
    q: Floats


def has_few_rows(fit: Fit) -> bool:
    return 4 <= fit.rows <= FEW_ROWS and fit.rows * fit.loadings.shape[1] <= _FEW_CELLS


def binned(values: Floats) -> Bins:
    bins = np.clip(values, 1e-300, 1e300).view(np.int64) >> _DROPPED_BITS
    first = int(bins.min()) if len(bins) else 0
    return first, np.bincount(bins - first)


class Histogram:
    def __init__(self) -> None:
        self._counts = np.zeros(1 << (63 - _DROPPED_BITS), np.intp)

    def add(self, bins: Bins) -> None:
        self._counts[bins[0] : bins[0] + len(bins[1])] += bins[1]

    def at(self, ranks: Floats) -> Floats:
        occupied = np.flatnonzero(self._counts != 0)[::-1]
        bins = occupied[np.searchsorted(np.cumsum(self._counts[occupied]), ranks)]
        return ((bins.astype(np.int64) + 1) << _DROPPED_BITS).view(np.float64)  # each bin's upper edge


def from_histograms(fit: Fit, t2: Histogram, q: Histogram) -> Calibration:
    """A row pulls the fit towards itself, so a new row's Q is larger than a fitted one's, by about this much."""
    ranks, pull = _ranks(fit.rows), fit.rank + 1 + 2 * (fit.spec.scale != "none")
    inflation = (fit.rows + pull) / max(fit.rows - pull, 1)
    return Calibration(fit.rows, False, ranks, t2.at(ranks), q.at(ranks) * inflation)


def cross_validated(fit: Fit, values: Floats, columns: list[str]) -> Calibration:
    spec = fit.spec.replace(k=fit.rank, variance=None, whiten=False)
    folds = np.random.default_rng(0).permutation(len(values)) % min(_FOLDS, len(values))
    t2, q = np.zeros(len(values)), np.zeros(len(values))
    for fold in range(folds.max() + 1):
        held_out = folds == fold
        with suppress(PcaError):  # without these rows nothing varies, so there is nothing to judge them by
            without = fit_array(values[~held_out], spec, columns, at_most=True).fit
            centred = without.scaling.centre(values[held_out], fill=True)
            # A column that only these rows move has no scale in that fit; the whole fit's stands in.
            centred /= np.where(without.scaling.varies, 1, fit.scaling.scale)
            t2[held_out], q[held_out], _ = without.distances(centred, without.project(centred))
    ranks = _ranks(len(values))
    places = len(values) - ranks.astype(np.intp)
    return Calibration(len(values), True, ranks, np.sort(t2)[places], np.sort(q)[places])


def _ranks(rows: int) -> Floats:
    return np.unique(np.round(np.geomspace(1, rows, _RANKS)))
