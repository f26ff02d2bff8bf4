"""Means and centred products of columns, computed on blocks and merged exactly."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_ORIGIN_ROWS = 64


class Moments(NamedTuple):
    """The mean is origin + offset, kept apart because their sum would round away what 1.7e9 ± 1 varies by."""

    rows: int
    counts: Floats  # (p,) values present
    origin: Floats  # (p,)
    offset: Floats  # (p,)
    squares: Floats  # (p,) centred sums of squares
    products: Floats | None  # (p, p) centred sums of products, if they were asked for

    @classmethod
    def of(cls, values: Floats, with_products: bool, has_gaps: bool = False) -> "Moments":
        """`values` is (n, p), with n > 0. NaN is skipped if `has_gaps`, which rules out the products."""
        rows, width = values.shape
        # Shift to near the mean first, so that a large offset never enters a product.
        with np.errstate(all="ignore"):
            if has_gaps:
                present = ~np.isnan(values)
                counts = present.sum(axis=0, dtype=np.float64)
                origin = np.where(present, values, 0).sum(axis=0) / np.maximum(counts, 1)
                shifted = np.where(present, values - origin, 0)
            else:
                counts, origin = np.full(width, float(rows)), values[:_ORIGIN_ROWS].mean(axis=0)
                shifted = values - origin
            sums = np.ones(rows) @ shifted
            offset = sums / np.maximum(counts, 1)
            if not with_products or has_gaps:
                return cls(
                    rows,
                    counts,
                    origin,
                    offset,
                    np.einsum("ij,ij->j", shifted, shifted) - sums * offset,
                    None,
                )
            products = shifted.T @ shifted
            products -= np.outer(sums, offset)
        return cls(rows, counts, origin, offset, products.diagonal().copy(), products)

    def merge(self, other: "Moments") -> "Moments":
        """The update of Chan, Golub and LeVeque. It uses up `self`."""
        with np.errstate(all="ignore"):
            counts = self.counts + other.counts
            origin = np.where(self.counts > 0, self.origin, other.origin)
            gap = (other.origin - origin) + (other.offset - self.offset)
            move = gap * (other.counts / np.maximum(counts, 1))
            products = self.products if other.products is not None else None
            if products is not None:
                products += other.products
                products += np.outer(move * self.counts, gap)
            squares = self.squares + other.squares + move * self.counts * gap
        return Moments(self.rows + other.rows, counts, origin, self.offset + move, squares, products)
