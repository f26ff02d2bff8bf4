"""Quantiles and tails of the F and χ² distributions. Importing SciPy for them would take much of a run's time.

The density of log F is smooth and has one peak, at 0. It is integrated piece by piece with Gauss's rule.
"""

from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats

# Gauss-Legendre quadrature with 12 nodes, by Golub and Welsch's method, which spares importing numpy.polynomial.
_NODES, _VECTORS = np.linalg.eigh(np.diag([k / (4 * k * k - 1) ** 0.5 for k in range(1, 12)], -1))
_WEIGHTS: Floats = 2 * _VECTORS[0] ** 2
_EDGES = np.sinh(np.linspace(-6, 6, 481))  # in standard deviations; closer together near the peak
_OUTWARD_EDGES = _EDGES[240::4]
_NEWTON_STEPS = 4
_TAILS_WORTH_SCIPY = 2_000  # so many take as long as its import


class _LogF(NamedTuple):
    """The distribution of log F, with a density of 1 at its peak. `a` and `b` are half the degrees of freedom."""

    a: float
    b: float

    @property
    def deviation(self) -> float:
        return float(np.sqrt(1 / self.a + 1 / self.b))

    def density(self, y: Floats) -> Floats:
        a, b = self
        growth = a * np.expm1(y)
        return np.exp(a * y - (growth if np.isinf(b) else (a + b) * np.log1p(growth / (a + b))))

    def areas(self, left: Floats, right: Floats) -> Floats:
        half = (right - left) / 2
        return self.density((left + half)[:, None] + half[:, None] * _NODES) @ _WEIGHTS * half

    def area_beyond(self, y: float, direction: int) -> float:
        """Return the area from y outwards: to the right for a direction of 1, and to the left for −1."""
        a, b = self
        slope = a - a / (np.exp(-y) - a * np.expm1(-y) / (a + b))  # of the density's logarithm
        edges = y + direction * _OUTWARD_EDGES / (1 / self.deviation + abs(slope))
        return abs(float(self.areas(edges[:-1], edges[1:]).sum()))


def chi2_quantile(freedom: float, tails: Floats) -> Floats:
    """Return the values that χ² exceeds with these probabilities."""
    return freedom * f_quantile(freedom, np.inf, tails)


def chi2_tail(freedom: float, value: float) -> float:
    """Return the probability that χ² exceeds the value."""
    return f_tail(freedom, np.inf, value / freedom)


@np.errstate(all="ignore")
def f_quantile(numerator: float, denominator: float, tails: Floats) -> Floats:
    """Return the values that F exceeds with these probabilities, given its two degrees of freedom."""
    log_f = _LogF(numerator / 2, denominator / 2)
    edges = _EDGES * log_f.deviation
    beyond = np.cumsum(log_f.areas(edges[:-1], edges[1:])[::-1])[::-1]  # the area to the right of each edge
    wanted = tails * beyond[0]
    right = np.clip(np.searchsorted(-beyond, -wanted, "right"), 1, len(beyond) - 1)
    y = edges[right - 1]
    for _ in range(_NEWTON_STEPS):
        found = beyond[right] + log_f.areas(y, edges[right])
        y = np.clip(y + np.log(found / wanted) * found / log_f.density(y), edges[right - 1], edges[right])
    return np.asarray(np.exp(y))


@np.errstate(all="ignore")
def f_tail(numerator: float, denominator: float, value: float) -> float:
    """Return the probability that F exceeds the value, given its two degrees of freedom."""
    if not value > 1e-100:
        return 1.0
    if np.isinf(value):
        return 0.0
    log_f, y = _LogF(numerator / 2, denominator / 2), float(np.log(value))
    whole = log_f.area_beyond(0, 1) + log_f.area_beyond(0, -1)
    return log_f.area_beyond(y, 1) / whole if y > 0 else 1 - log_f.area_beyond(y, -1) / whole


def f_tails(numerators: Floats, denominators: Floats, values: Floats) -> Floats:
    """Return `f_tail` for each entry of three arrays of one length."""
    if len(values) < _TAILS_WORTH_SCIPY:
        return np.array(list(map(f_tail, numerators, denominators, values)))
    from scipy.special import fdtrc

    return np.asarray(fdtrc(numerators, denominators, values))
