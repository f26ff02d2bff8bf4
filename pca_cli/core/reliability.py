"""Cronbach's alpha of the columns that belong to each component."""

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.moments import Moments
from pca_cli.core.rows import Rows

SALIENT = 0.3  # a column belongs to no component unless one of its loadings is at least this large


def scoring_keys(loadings: Floats) -> Floats:
    """Return (k, p) keys that give each column to the component that it loads most on: 1, or −1 if it is reversed."""
    sizes = np.abs(loadings)
    is_main = np.arange(len(loadings))[:, None] == sizes.argmax(axis=0)
    return np.where(is_main & (sizes >= SALIENT), np.sign(loadings), 0)


def alpha_of_covariances(covariances: Floats, key: Floats) -> float:
    """Return the alpha of one scale from the (p, p) covariances. `key` is as for `item_moments`."""
    items = np.flatnonzero(key)
    among = covariances[np.ix_(items, items)] * np.outer(key[items], key[items])
    return _alpha(among.diagonal(), float(among.sum()))


def item_moments(rows: Rows, key: Floats) -> Moments | None:
    """Measure the items of one scale and, last, their total. `key` multiplies the columns; its zeros leave them out.

    Only the rows that have every item count, as in SPSS. Imputed answers would agree too well.
    """
    if np.count_nonzero(key) < 2:
        return None
    items = rows.values[:, key != 0] * key[key != 0]
    totals = items.sum(axis=1)
    return Moments.of(Rows(np.column_stack((items, totals)), rows.weights).where(~np.isnan(totals)), False)


def alpha_of_moments(moments: Moments | None) -> float:
    """Return the alpha of the items that `item_moments` measured."""
    return np.nan if moments is None else _alpha(moments.squares[:-1], float(moments.squares[-1]))


def _alpha(item_variances: Floats, total_variance: float) -> float:
    count = len(item_variances)
    if count < 2 or not total_variance > 0:
        return np.nan
    return count / (count - 1) * (1 - float(item_variances.sum()) / total_variance)
