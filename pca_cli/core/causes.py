"""Which columns make a row unusual."""

import numpy as np

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.core.fit import Fit
from pca_cli.core.scaling import CONSTANT

MOST = 3
NOTABLE = 0.5  # of the leading column's blame
_WILDEST = 1e12  # in standard deviations


def moved_constants(fit: Fit, centred: Floats) -> Mask:
    """Mark the cells that differ from the one value that the training rows had, as (n, constant columns)."""
    constant = ~fit.scaling.varies
    return np.abs(centred[:, constant]) > 100 * CONSTANT * np.abs(fit.scaling.origin[constant])


def blame(fit: Fit, centred: Floats, t2_limit: float, q_limit: float | None) -> Floats:
    """Measure, for each cell, how far T²/limit + Q/limit would fall if the cell took the value that suits its row.

    These are reconstruction-based contributions. Plain ones smear one bad cell over the columns that go with it.
    """
    centred = tamed(fit, centred)
    loadings, projected = fit.loadings[: fit.rank], fit.project(centred)
    within = fit.score_precision @ loadings / t2_limit
    pull, stiffness = projected[:, : fit.rank] @ within, (within * loadings).sum(axis=0)
    if q_limit is not None:
        pull += fit.residuals(centred, projected) / q_limit
        stiffness += np.maximum(1 - (loadings**2).sum(axis=0), 0) / q_limit
    return np.asarray(pull**2 / np.where(fit.scaling.varies, stiffness, np.inf))


def tamed(fit: Fit, centred: Floats) -> Floats:
    """Return the cells' departures from their means, with 0 for NaN, and clipped so that no square overflows."""
    scaling = fit.scaling
    unsubtracted = scaling.mean - scaling.origin
    bound = _WILDEST * np.hypot(scaling.deviation, unsubtracted)
    return np.nan_to_num(np.clip(centred - unsubtracted, -bound, bound), copy=False)


def leading(weights: Floats) -> Indices:
    """List the heaviest columns of each row, as (n, MOST), with -1 for those that aren't notable."""
    weights = np.array(weights, order="C")
    rows, columns = np.arange(len(weights)), np.empty((len(weights), MOST), np.intp)
    enough = np.maximum(NOTABLE * weights.max(axis=1), np.finfo(float).tiny)
    for place in range(MOST):
        best = weights.argmax(axis=1)
        columns[:, place] = np.where(weights[rows, best] >= enough, best, -1)
        weights[rows, best] = -1
    return columns
