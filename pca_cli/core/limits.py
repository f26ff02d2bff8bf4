"""The limits on T² and Q: from theory, and widened to what the training rows showed.

A function here takes `tail`, the chance that a normal row lies beyond the limit.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.calibration import Calibration
from pca_cli.core.fit import Fit
from pca_cli.core.quantiles import chi2_quantile, f_quantile


class Limits(NamedTuple):
    t2: float
    q: float | None  # None when no component is discarded


def for_training_rows(fit: Fit, tail: float) -> Limits:
    """Give the textbook limits for the training rows, which lie closer to the fit than new rows do."""
    k, share = fit.rank, 1 + 1e-9  # with only k + 1 rows, each has the largest T² possible
    n = max(fit.effective_rows, k + 1)
    if n >= k + 2:
        odds = k / (n - k - 1) * f_quantile(k, n - k - 1, np.array([tail]))[0]
        share = odds / (1 + odds)  # the quantile of Beta(k / 2, (n − k − 1) / 2)
    return Limits(float((n - 1) ** 2 / n * share), _box(fit, tail))


def for_new_rows(fit: Fit, calibration: Calibration | None, tail: float) -> Limits:
    """Give the textbook limits for new rows, widened if a calibration is given."""
    limits = Limits(float(_hotelling(fit, np.array([tail]))[0]), _box(fit, tail))
    if calibration is None:
        return limits
    widened = for_farthest_row(fit, calibration, tail)
    return Limits(widened.t2, None if limits.q is None or widened.q is None else max(limits.q, widened.q))


def for_farthest_row(fit: Fit, calibration: Calibration | None, tail: float) -> Limits:
    """Give limits that hold in any tail, even the tiny ones of a large batch, where Box's formula is too rough."""

    def limit(theory: Callable[[Fit, Floats], Floats], statistic: str) -> float:
        if calibration is None:
            return float(theory(fit, np.array([tail]))[0])
        return _widened(lambda tails: theory(fit, tails), calibration, getattr(calibration, statistic), tail)

    return Limits(limit(_hotelling, "t2"), limit(_saddlepoint, "q") if fit.discards else None)


def _hotelling(fit: Fit, tails: Floats) -> Floats:
    k = fit.rank
    n = max(fit.effective_rows, k + 1)
    return k * (n * n - 1) / (n * (n - k)) * f_quantile(k, n - k, tails)


def _box(fit: Fit, tail: float) -> float | None:
    if not fit.discards:
        return None
    shares, counts = fit.discarded  # as shares, since the eigenvalues' own squares may overflow
    first, second = float(counts @ shares), float(counts @ shares**2)
    return float(second / first * chi2_quantile(first**2 / second, np.array([tail]))[0] * fit.sample_eigenvalues[0])


def _saddlepoint(fit: Fit, tails: Floats) -> Floats:
    """Find quantiles of a weighted sum of χ² variables, from Barndorff-Nielsen's form of the saddlepoint tail."""
    shares, counts = fit.discarded
    largest, ratios = shares.max() * fit.sample_eigenvalues[0], shares / shares.max()
    # Each saddlepoint gives one quantile and its tail, so a grid of them traces the whole curve.
    doubled = np.concatenate(
        (-np.geomspace(1e4, 1e-4, 150), np.geomspace(1e-4, 0.5, 300), 1 - np.geomspace(0.49, 1e-4, 200))
    )
    remains = 1 - doubled[:, None] * ratios
    quantiles = (ratios / remains) @ counts
    signed_root = np.sign(doubled) * np.sqrt(doubled * quantiles + np.log(remains) @ counts)
    standardised = doubled / 2 * np.sqrt(2 * (ratios / remains) ** 2 @ counts)
    deviates = signed_root + np.log(standardised / signed_root) / signed_root
    from statistics import NormalDist  # a plain run needs no limits

    wanted = [-NormalDist().inv_cdf(tail) for tail in tails]
    limits: Floats = largest * np.exp(np.interp(wanted, deviates, np.log(quantiles)))
    return limits


def _widened(theory: Callable[[Floats], Floats], calibration: Calibration, seen: Floats, tail: float) -> float:
    """Take the largest of theory, the training rows' own quantile, and their trend beyond the largest of them."""
    rows = calibration.rows
    logs = np.log(np.maximum(seen, 1e-300))

    def seen_at(ranks: Floats) -> Floats:
        return np.asarray(np.interp(np.log(ranks), np.log(calibration.ranks), logs))

    rank = tail * (rows + 1)
    expected = float(np.log(theory(np.array([tail]))[0]))
    limit = max(expected, float(seen_at(np.array([rank]))[0]))
    anchor = min(max(np.sqrt(rows), 12.0), rows / 2)
    if rank < anchor:
        # Hill's estimate of how much heavier than theory the tail is, from the rows above the anchor.
        ranks = np.linspace(1, anchor, 32)
        excess = seen_at(ranks) - np.log(theory(ranks / (rows + 1)))
        heaviness = max(0.0, float(np.mean(excess - excess[-1])))
        limit = max(limit, expected + excess[-1] + heaviness * np.log(anchor / rank))
    return float(np.exp(min(limit, 700)))
