"""Choosing each component's sign, which the mathematics leaves open."""

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.fit import Fit

_TIE = 1e-9


def with_largest_positive(fit: Fit) -> Fit:
    """Make each component's largest loading positive, which is the default. Among ties, the first column decides."""
    sizes = np.abs(fit.directions)
    deciding = np.argmax(sizes >= sizes.max(axis=1, keepdims=True) - _TIE, axis=1)
    return with_positive(fit, fit.directions[np.arange(fit.k), deciding])


def with_positive(fit: Fit, evidence: Floats) -> Fit:
    """Flip each leading component whose number in `evidence`, such as a correlation, is negative."""
    signs = np.ones(fit.k)
    signs[np.flatnonzero(evidence < 0)] = -1
    return fit.with_signs(signs)
