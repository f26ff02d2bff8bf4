"""Regressing every column on a few covariates, from sums that are gathered a block at a time.

A row of the design has a 1, then a standardised value for each number, and an indicator for each category's level.
It is sparse, since a category may have many levels.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from pca_cli.arrays import Floats, Indices

_COLLINEAR = 1e-10  # of the largest eigenvalue of the design's correlations


class Design(NamedTuple):
    """The entries of a design matrix that may not be 0. Each array is (rows, 1 + covariates)."""

    places: Indices
    entries: Floats
    width: int

    @classmethod
    def of(cls, rows: int, terms: Sequence[tuple[Indices | int, Floats | float, int]]) -> "Design":
        """Join the terms. Each gives the rows' places among its own columns, their entries, and its width."""
        places, entries, start = np.zeros((rows, 1 + len(terms)), np.intp), np.ones((rows, 1 + len(terms))), 1
        for at, (own_places, own_entries, width) in enumerate(terms, 1):
            places[:, at], entries[:, at] = start + own_places, own_entries
            start += width
        return cls(places, entries, start)

    def matrix(self) -> Any:
        from scipy.sparse import csr_array

        rows, count = self.places.shape
        starts = np.arange(rows + 1) * count
        return csr_array((self.entries.ravel(), self.places.ravel(), starts), shape=(rows, self.width))

    def pairs(self, rows: Indices) -> "Design":
        """Return the products of each pair of the design's columns, for some of its rows."""
        places, entries, shape = self.places[rows], self.entries[rows], (len(rows), self.places.shape[1] ** 2)
        return Design(
            (places[:, :, None] * self.width + places[:, None, :]).reshape(shape),
            (entries[:, :, None] * entries[:, None, :]).reshape(shape),
            self.width**2,
        )


class Regression(NamedTuple):
    means: Floats  # (p,) each column's prediction at the covariates' means
    slopes: Floats  # (q − 1, p) for the design's columns after the first
    design_means: Floats  # (q − 1,)
    rank: int  # the degrees of freedom that the covariates take


class RegressionSums(Struct, frozen=True):
    """The weighted sums from which each column is regressed, over the rows in which that column has a value."""

    rows: int
    products: Floats  # (q, q) of the design, over all the rows
    with_values: Floats  # (q, p)
    at_gaps: Any  # sparse (p, q × q): the part of `products` that comes from each column's gaps

    @classmethod
    def of(cls, design: Design, values: Floats, weights: Floats | None) -> "RegressionSums":
        from scipy.sparse import csr_array

        weights = np.ones(len(values)) if weights is None else weights
        weighted, is_gap = design._replace(entries=design.entries * weights[:, None]).matrix().T, np.isnan(values)
        incomplete = np.flatnonzero(is_gap.any(axis=1))
        gaps = csr_array(is_gap[incomplete].T * weights[incomplete])
        with_values = weighted @ (np.where(is_gap, 0, values) if len(incomplete) else values)
        return cls(
            len(values), (weighted @ design.matrix()).toarray(), with_values, gaps @ design.pairs(incomplete).matrix()
        )

    def __add__(self, later: "RegressionSums") -> "RegressionSums":
        return RegressionSums(
            self.rows + later.rows,
            self.products + later.products,
            self.with_values + later.with_values,
            self.at_gaps + later.at_gaps,
        )

    def solve(self) -> Regression:
        design_means = self.products[0, 1:] / self.products[0, 0]
        means, slopes, rank = _least_squares(self.products, self.with_values, design_means)
        starts = self.at_gaps.indptr
        for column in np.flatnonzero(np.diff(starts)).tolist():
            products, own = self.products.copy(), slice(starts[column], starts[column + 1])
            products.ravel()[self.at_gaps.indices[own]] -= self.at_gaps.data[own]
            if products[0, 0] > _COLLINEAR * self.products[0, 0]:  # otherwise the column has no values
                one = slice(column, column + 1)
                means[one], slopes[:, one], _ = _least_squares(products, self.with_values[:, one], design_means)
        return Regression(means, slopes, design_means, rank)

    def explained_squares(self) -> Floats:
        """Return the centred sum of squares of each column's predictions. The columns must have no gaps."""
        found = self.solve()
        return np.asarray((found.slopes * _centred(self.products, self.with_values)).sum(axis=0))


def _least_squares(products: Floats, with_values: Floats, at: Floats) -> tuple[Floats, Floats, int]:
    """Return the predictions at a point of the design, the slopes and the rank. Collinear terms share an effect."""
    covariances = _centred(products, products[:, 1:])
    variances = covariances.diagonal()
    lengths = np.sqrt(np.where(variances > _COLLINEAR * products[0, 0], variances, np.inf))
    values, axes = np.linalg.eigh(covariances / lengths / lengths[:, None])
    is_kept = values > _COLLINEAR * max(values[-1], 1)
    axes = axes[:, is_kept] / lengths[:, None]
    slopes = axes / values[is_kept] @ (axes.T @ _centred(products, with_values))
    predictions = with_values[0] / products[0, 0] + (at - products[0, 1:] / products[0, 0]) @ slopes
    return predictions, slopes, int(np.count_nonzero(is_kept))


def _centred(products: Floats, with_values: Floats) -> Floats:
    """Turn the design's products with some columns into centred ones, without the row for the constant."""
    return np.asarray(with_values[1:] - np.outer(products[0, 1:] / products[0, 0], with_values[0]))
