"""Weighted means and centred products of columns, computed on blocks and merged exactly."""

import math
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core import float32
from pca_cli.core.rows import RowBlocks, Rows, small_product, zero_gaps

EAGER_COLUMNS = 1_024  # up to here, each block's products are taken as it is read
# A mean within this many deviations of 0 can be subtracted after a product, at a cost of two digits at most.
_NEAR_ZERO = 8
_PROBED_ROWS = 32
_BAND = 128
_PENDING_CORRECTIONS = 64
_HEAVIEST_ROWS = 200


class Moments(NamedTuple):
    """The mean is origin + offset, kept apart because their sum would round away what 1.7e9 ± 1 varies by.

    Sums are weighted by the rows' weights as they were given. Without weights, each row weighs 1.
    """

    rows: int  # with a weight above 0
    gaps: int  # missing cells
    weight: float
    weight_norm: float  # the root of the sum of the weights' squares
    counts: Floats  # (p,) the weight of the values that are present
    origin: Floats  # (p,)
    offset: Floats  # (p,)
    squares: Floats  # (p,) centred sums of squares
    # (p, p) centred sums of products, before `corrections`, as `_upper_products` gives them; None if wide or with gaps.
    products: Floats | None
    # Each (sign, v) adds sign × vv' to the products. They are cheaper to multiply out together.
    corrections: tuple[tuple[float, Floats], ...] = ()
    heaviest: Floats = np.empty(0)  # the largest weights, if the rows are weighted
    spent_freedom: int = 0  # the degrees of freedom that --adjust-for took from each column. `merge` doesn't keep it
    rounding: float32.Rounding | None = None  # None if all the products were float64

    @classmethod
    def of(cls, block: Rows, with_products: bool = True, in_float32: bool = False) -> "Moments | None":
        """Measure one block. Return None if no row has any weight. `in_float32` allows float32 products."""
        values, weights = block.with_weight()
        # `Scaling` refuses a column that overflows. As a decorator, this would stop the method from being pickled.
        with np.errstate(all="ignore"):
            if not len(values):
                return None
            if in_float32 and weights is None and (rounded := float32.products_of(values)) is not None:
                return cls._of_rounded(rounded, len(values))
            return cls._of(values.astype(np.float64, copy=False), weights, with_products)

    @classmethod
    def _of_rounded(cls, block: float32.Products, rows: int) -> "Moments":
        counts, offset, excess = np.full(len(block.sums), float(rows)), block.sums / rows, block.sums / math.sqrt(rows)
        squares = block.products.diagonal() - excess**2
        moments = cls(rows, 0, rows, math.sqrt(rows), counts, block.origin, offset, squares, block.products)
        return moments._replace(corrections=((-1, excess),), rounding=block.rounding)

    @classmethod
    def _of(cls, values: Floats, given_weights: Floats | None, with_products: bool) -> "Moments":
        rows, width = values.shape
        weights = np.ones(rows) if given_weights is None else given_weights
        weight = float(rows if given_weights is None else weights.sum())
        weight_norm = math.sqrt(rows) if given_weights is None else weight * float(np.linalg.norm(weights / weight))
        counts, origin, gaps = np.full(width, weight), small_product(weights, values) / weight, 0
        if np.isnan(origin).any():
            centred = values.copy("K")
            present = (values == values).astype(np.float64)
            gaps, counts = len(zero_gaps(centred)), small_product(weights, present)
            origin = _ratio(small_product(weights, centred), counts)
            centred -= origin
            centred *= present
            offset = _ratio(small_product(weights, centred), counts)
        elif given_weights is None and _is_near_zero(values, origin):
            centred, origin, offset = values, np.zeros(width), origin
        else:
            # Subtract the rounded mean first, so that a large offset never enters a product.
            centred = values - origin
            offset = small_product(weights, centred) / weight
        if given_weights is not None:
            centred *= np.sqrt(weights)[:, None]
        excess = offset * np.sqrt(counts)  # what is left of the mean in the sums below
        products = _upper_products(centred) if with_products and not gaps and width <= EAGER_COLUMNS else None
        squares = (np.einsum("ij,ij->j", centred, centred) if products is None else products.diagonal()) - excess**2
        moments = cls(rows, gaps, weight, weight_norm, counts, origin, offset, squares, products, ((-1, excess),))
        return moments if given_weights is None else moments._replace(heaviest=_heaviest(given_weights))

    @np.errstate(all="ignore")
    def merge(self, other: "Moments") -> "Moments":
        """Combine two blocks' moments, as Chan, Golub and LeVeque do. This overwrites `self.products`."""
        counts = self.counts + other.counts
        origin = np.where(self.counts > 0, self.origin, other.origin)
        difference = (other.origin - origin) + (other.offset - self.offset)
        share = _ratio(other.counts, counts)
        shift = difference * np.sqrt(self.counts * share)
        merged = Moments(
            self.rows + other.rows,
            self.gaps + other.gaps,
            self.weight + other.weight,
            math.hypot(self.weight_norm, other.weight_norm),
            counts,
            origin,
            self.offset + difference * share,
            self.squares + other.squares + shift**2,
            None,
            heaviest=_heaviest(np.concatenate((self.heaviest, other.heaviest))),
        )
        if self.products is None or other.products is None:
            return merged
        np.add(self.products, other.products, out=self.products)
        ours, theirs = self.rounding, other.rounding
        merged = merged._replace(
            products=self.products,
            corrections=(*self.corrections, *other.corrections, (1, shift)),
            rounding=ours + theirs if ours and theirs else ours or theirs,
        )
        if len(merged.corrections) < _PENDING_CORRECTIONS:
            return merged
        return merged._replace(products=merged.all_products(), corrections=())

    def all_products(self) -> Floats | None:
        """Return the products as a new array, with the corrections applied."""
        if self.products is None:
            return None
        signs = np.array([sign for sign, _ in self.corrections])
        vectors = np.reshape([vector for _, vector in self.corrections], (len(signs), len(self.products)))
        products: Floats = (vectors.T * signs) @ vectors
        products += self.products
        for start in range(_BAND, len(products), _BAND):
            products[start : start + _BAND, :start] = products[:start, start : start + _BAND].T
        return products

    def about_zero(self) -> "Moments":
        """Return the moments with the sums of squares and products taken about 0. A gap stands at its column's mean."""
        shift, zeros = (self.origin + self.offset) * math.sqrt(self.weight), np.zeros_like(self.origin)
        corrections = (*self.corrections, (1, shift))
        return self._replace(origin=zeros, offset=zeros, squares=self.squares + shift**2, corrections=corrections)

    @property
    def freedom(self) -> int:
        """The degrees of freedom of the centred sums."""
        return self.rows - 1 - self.spent_freedom

    @property
    def effective_rows(self) -> float:
        """Kish's effective sample size: how many rows of equal weight would give means as precise."""
        return round((self.weight / self.weight_norm) ** 2, 4)  # so that equal weights give exactly `rows`

    @property
    def mean_weight(self) -> float:
        return self.weight / self.rows

    @property
    def has_uneven_weights(self) -> bool:
        return round(self.effective_rows) < self.rows


def measure(table: RowBlocks, with_products: bool = True, in_float32: bool = False) -> Moments | None:
    """Take the first pass, and return the table's moments, or None if there is no row to fit."""
    return merged(table.map(partial(Moments.of, with_products=with_products, in_float32=in_float32)))


def merged(blocks: Iterable[Moments | None]) -> Moments | None:
    total = None
    for block in blocks:
        if block is not None:
            total = block if total is None else total.merge(block)
    return total


def _heaviest(weights: Floats) -> Floats:
    """Return the largest weights, in ascending order."""
    return np.sort(weights)[-_HEAVIEST_ROWS:].copy()


def _upper_products(centred: Floats) -> Floats:
    """Compute the products, with zeros to the left of each band's diagonal block. Mirroring every block is slow."""
    if (width := centred.shape[1]) <= _BAND:
        return small_product(centred.T, centred)
    products = np.empty((width, width))
    for start in range(0, width, _BAND):
        band, after = slice(start, start + _BAND), slice(start + _BAND, None)
        products[band, :start] = 0
        np.matmul(centred[:, band].T, centred[:, band], out=products[band, band])
        np.matmul(centred[:, band].T, centred[:, after], out=products[band, after])
    return products


def _is_near_zero(values: Floats, mean: Floats) -> bool:
    """Tell from a few rows whether every mean is near 0. A short block is as quickly centred, so it gives False."""
    if len(values) < 4 * _PROBED_ROWS:
        return False
    probe = values[:: len(values) // _PROBED_ROWS]
    return bool((np.abs(mean) <= _NEAR_ZERO * np.abs(probe - mean).mean(axis=0)).all())


def _ratio(sums: Floats, counts: Floats) -> Floats:
    return sums / np.where(counts > 0, counts, 1)
