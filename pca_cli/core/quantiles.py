"""Quantiles of the F and χ² distributions. Importing SciPy for them would take much of a `check`'s time."""

import numpy as np
from numpy.polynomial.legendre import leggauss

from pca_cli.arrays import Floats

_NODES, _WEIGHTS = leggauss(12)
_EDGES = np.sinh(np.linspace(-6, 6, 481))  # in standard deviations; closer together near the peak
_NEWTON_STEPS = 4


def chi2_quantile(freedom: float, tails: Floats) -> Floats:
    """The values that χ² exceeds with these probabilities."""
    return freedom * f_quantile(freedom, np.inf, tails)


@np.errstate(all="ignore")
def f_quantile(numerator: float, denominator: float, tails: Floats) -> Floats:
    """The values that F exceeds with these probabilities, given its two degrees of freedom.

    The density of log F is smooth and has one peak, at 0. It is integrated piece by piece with Gauss's rule.
    """
    a, b = numerator / 2, denominator / 2

    def density(y: Floats) -> Floats:
        growth = a * np.expm1(y)
        return np.exp(a * y - (growth if np.isinf(b) else (a + b) * np.log1p(growth / (a + b))))

    def area(left: Floats, right: Floats) -> Floats:
        half = (right - left) / 2
        return density((left + half)[:, None] + half[:, None] * _NODES) @ _WEIGHTS * half

    edges = _EDGES * np.sqrt(1 / a + 1 / b)
    beyond = np.cumsum(area(edges[:-1], edges[1:])[::-1])[::-1]  # the area to the right of each edge
    wanted = tails * beyond[0]
    right = np.clip(np.searchsorted(-beyond, -wanted, "right"), 1, len(beyond) - 1)
    y = edges[right - 1]
    for _ in range(_NEWTON_STEPS):
        found = beyond[right] + area(y, edges[right])
        y = np.clip(y + np.log(found / wanted) * found / density(y), edges[right - 1], edges[right])
    return np.asarray(np.exp(y))
