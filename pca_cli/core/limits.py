"""The limits on T² and Q: from theory, and widened to what the training rows showed.

A function here takes `tail`, the chance that a normal row lies beyond the limit.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from pca_cli.core.calibration import Calibration
from pca_cli.core.fit import NO_VARIANCE, Fit
from pca_cli.core.moments import Floats


class Limits(NamedTuple):
    t2: float
    q: float | None  # None when no component is discarded


def for_training_rows(fit: Fit, tail: float) -> Limits:
    n, k = fit.rows, fit.rank
    share = special.betainccinv(k / 2, (n - k - 1) / 2, tail) if n > k + 1 else 1 + 1e-9
    return Limits(float((n - 1) ** 2 / n * share), _box(fit, tail))


def for_new_rows(fit: Fit, calibration: Calibration | None, tail: float) -> Limits:
    """The textbook limits, widened if a calibration is given."""
    limits = Limits(float(_hotelling(fit, np.array(tail))), _box(fit, tail))
    if calibration is None:
        return limits
    widened = for_farthest_row(fit, calibration, tail)
    return Limits(widened.t2, None if limits.q is None or widened.q is None else max(limits.q, widened.q))


def for_farthest_row(fit: Fit, calibration: Calibration | None, tail: float) -> Limits:
    """For the tiny tails that a large batch calls for, where Box's formula is too rough."""

    def limit(theory: Callable[[Fit, Floats], Floats], statistic: str) -> float:
        if calibration is None:
            return float(theory(fit, np.array([tail]))[0])
        return _widened(lambda tails: theory(fit, tails), calibration, getattr(calibration, statistic), tail)

    return Limits(limit(_hotelling, "t2"), limit(_saddlepoint, "q") if fit.discards else None)


def _hotelling(fit: Fit, tails: Floats) -> Floats:
    """k(n² − 1) / (n(n − k)) · F(k, n − k), with F by way of the beta distribution, which keeps small tails."""
    n, k = fit.rows, fit.rank
    limit: Floats = (n * n - 1) / n * (1 / special.betaincinv((n - k) / 2, k / 2, tails) - 1)
    return limit


def _discarded(fit: Fit) -> tuple[Floats, Floats]:
    """The discarded eigenvalues, and how many times each counts."""
    known = fit.sample_eigenvalues[fit.rank :]
    to_sample = fit.sample_eigenvalues[0] / fit.eigenvalues[0]
    floor = NO_VARIANCE * fit.sample_eigenvalues[0]  # so that rounding alone never makes an outlier
    others = float(np.count_nonzero(fit.scaling.varies) - len(fit.eigenvalues))
    value = floor
    if fit.uncomputed_squares > 0 and (rest := fit.variances.sum() - fit.eigenvalues.sum()) > 0:
        # Those that weren't computed stand as equal ones with the same sum, and sum of squares.
        others = float(np.clip(rest**2 / fit.uncomputed_squares, 1, others))
        value = rest / others * to_sample
    return np.maximum(np.append(known, value), floor), np.append(np.ones(len(known)), others)


def _box(fit: Fit, tail: float) -> float | None:
    if not fit.discards:
        return None
    values, counts = _discarded(fit)
    first, second = counts @ values, counts @ values**2
    return float(second / first * special.chdtri(first**2 / second, tail))


def _saddlepoint(fit: Fit, tails: Floats) -> Floats:
    """Quantiles of a weighted sum of χ² variables, from Barndorff-Nielsen's form of the saddlepoint tail."""
    values, counts = _discarded(fit)
    largest = values.max()
    ratios = values / largest
    # Each saddlepoint gives one quantile and its tail, so a grid of them traces the whole curve.
    doubled = np.concatenate(
        (-np.geomspace(1e4, 1e-4, 150), np.geomspace(1e-4, 0.5, 300), 1 - np.geomspace(0.49, 1e-4, 200))
    )
    remains = 1 - doubled[:, None] * ratios
    quantiles = (ratios / remains) @ counts
    signed_root = np.sign(doubled) * np.sqrt(doubled * quantiles + np.log(remains) @ counts)
    standardised = doubled / 2 * np.sqrt(2 * (ratios / remains) ** 2 @ counts)
    deviates = signed_root + np.log(standardised / signed_root) / signed_root
    limits: Floats = largest * np.exp(np.interp(-special.ndtri(tails), deviates, np.log(quantiles)))
    return limits


def _widened(theory: Callable[[Floats], Floats], calibration: Calibration, seen: Floats, tail: float) -> float:
    """The largest of theory, the training rows' own quantile, and their trend carried on past the last of them."""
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
