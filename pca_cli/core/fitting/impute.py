"""Regularised iterative PCA (Josse and Husson, 2012): fill the gaps from a fit, fit the filled table, and repeat.

The paper keeps the filled table between steps. Here only the imputer is kept, and each pass solves for the values that
the paper's steps would settle on under that imputer. The fixed point is the same, and no memory is needed for the rows.
"""

from bisect import bisect_left
from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pca_cli.arrays import Floats
from pca_cli.core.fit import NO_VARIANCE, Fit
from pca_cli.core.fitting.decompose import Problem, decompose
from pca_cli.core.fitting.passes import FittedRows
from pca_cli.core.gaps import MOST_WEIGHT, Imputer
from pca_cli.core.moments import Moments
from pca_cli.errors import PcaError
from pca_cli.wording import counted

MAX_STEPS = 500
# A step that moves no mean, scale or loading by more than this, in deviations, is the last.
_TOLERANCE, _TOLERANCE_IF_LARGE = 1e-9, 1e-5
_LARGE_CELLS = 1_000_000
_REMEMBERED_STEPS = 8
_ACCELERATE_BELOW = 0.02  # Extrapolating from further away could lead to a fixed point that the paper's steps avoid.


class Imputed(NamedTuple):
    rows: FittedRows  # with their gaps filled
    moments: Moments
    fit: Fit  # a draft
    steps: int
    has_converged: bool


def impute(rows: FittedRows, start: Fit, problem: Problem) -> Imputed:
    """Fill the gaps, starting from the fit of the table filled with means.

    Under --variance, k is chosen again on the imputed table.
    """
    if (share := problem.options.variance) is None:
        if start.k == start.freedom < start.scaling.dimensions:
            raise PcaError(
                f"--missing impute can't estimate gaps with {counted(start.k, 'component')}: that many fit "
                f"{start.rows} rows exactly, whatever fills the gaps.\n"
                "Give -k auto or a smaller -k, or else --missing mean."
            )
        return _iterate(rows, start, problem.draft(start.k))
    with_k = cache(lambda k: _iterate(rows, replace(start, loadings=start.loadings[:k]), problem.draft(k)))

    def is_enough(k: int) -> bool:
        return bool(with_k(k).fit.shares[:k].sum() >= share - NO_VARIANCE)

    # Means add noise, so `start` has too many components. Small numbers are tried first, as they converge sooner.
    low, high = 1, 1
    while high < start.k and not is_enough(high):
        low, high = high + 1, min(2 * high, start.k)
    return with_k(low + bisect_left(range(low, high), True, key=is_enough))


def _iterate(rows: FittedRows, start: Fit, problem: Problem) -> Imputed:
    tolerance = _TOLERANCE if start.rows * len(problem.columns) <= _LARGE_CELLS else _TOLERANCE_IF_LARGE
    space, accelerator = _ImputerSpace(start), _Anderson()
    point = space.point(start.imputer)
    step = 0
    while True:
        step += 1
        rows = rows._replace(rule=rows.rule._replace(imputer=space.imputer(point)))
        moments = rows.measure()
        assert moments is not None
        fit = decompose(rows, moments, problem).fit
        image = space.point(fit.imputer, near=point)
        change = np.abs(image - point).max()
        if change <= tolerance or step == MAX_STEPS:
            return Imputed(rows, moments, fit, step, bool(change <= tolerance))
        point = accelerator.next(point, image) if change < _ACCELERATE_BELOW else accelerator.restart(image)


class _ImputerSpace:
    """An imputer as an array (2 + k, p) in which steps can be extrapolated: its means, log scales and factors."""

    def __init__(self, start: Fit) -> None:
        self._start = start.scaling
        self._k = start.k
        self._unit = np.where(start.scaling.deviation > 0, start.scaling.deviation, np.inf)

    def point(self, imputer: Imputer, near: Floats | None = None) -> Floats:
        scaling, start = imputer.scaling, self._start
        factors = np.pad(imputer.factors, ((0, self._k - len(imputer.factors)), (0, 0)))
        if near is not None:
            # Factors that differ by a rotation fill gaps alike, so take the rotation that is closest (Procrustes).
            left, _, right = np.linalg.svd(near[2:] @ factors.T)
            factors = left @ right @ factors
        shift = (scaling.origin - start.origin) + (scaling.offset - start.offset)
        return np.vstack((shift / self._unit, np.log(scaling.scale / start.scale), factors))

    def imputer(self, point: Floats) -> Imputer:
        start, factors = self._start, point[2:]
        offset = start.offset + point[0] * start.deviation
        origin = start.origin + offset
        scaling = start._replace(
            origin=origin, offset=(start.origin - origin) + offset, scale=start.scale * np.exp(point[1])
        )
        weights, axes = np.linalg.eigh(factors @ factors.T)
        # Extrapolation may overshoot the bound on the factors' singular values.
        return Imputer(scaling, np.sqrt(MOST_WEIGHT / np.maximum(weights, MOST_WEIGHT))[:, None] * axes.T @ factors)


class _Anderson:
    """Anderson's acceleration: the next point mixes the latest images so that their changes cancel as far as can be."""

    def __init__(self) -> None:
        self._images: list[Floats] = []
        self._changes: list[Floats] = []

    def restart(self, image: Floats) -> Floats:
        self._images, self._changes = [], []
        return image

    def next(self, point: Floats, image: Floats) -> Floats:
        change = (image - point).ravel()
        self._images = [*self._images[-_REMEMBERED_STEPS:], image.ravel()]
        self._changes = [*self._changes[-_REMEMBERED_STEPS:], change]
        mix = np.linalg.lstsq(np.diff(self._changes, axis=0).T, change, rcond=1e-10)[0]
        mixed = image - (mix @ np.diff(self._images, axis=0)).reshape(image.shape)
        leap = (mixed - point).ravel()
        # A leap against the plain step heads for a fixed point that is unstable.
        if leap @ change <= 0:
            return self.restart(image)
        return np.asarray(point + (mixed - point) * min(1, 5 * _ACCELERATE_BELOW / np.abs(leap).max()))
