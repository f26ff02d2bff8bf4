"""Means and centred products of columns, computed on blocks and merged exactly."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_PENDING_GAPS = 64


class Moments(NamedTuple):
    """The mean is origin + offset, kept apart because their sum would round away what 1.7e9 ± 1 varies by."""

    rows: int
    counts: Floats  # (p,) values present
    origin: Floats  # (p,)
    offset: Floats  # (p,)
    squares: Floats  # (p,) centred sums of squares
    products: Floats | None  # (p, p) centred sums of products, if they were asked for, less those of `gaps`
    gaps: tuple[Floats, ...] = ()  # between merged blocks' means, weighted; cheaper to multiply out together

    @classmethod
    def of(cls, values: Floats, with_products: bool, has_gaps: bool = False) -> "Moments":
        """`values` is (n, p), with n > 0. NaN is skipped if `has_gaps`, which rules out the products."""
        rows, width = values.shape
        ones = np.ones(rows)
        # Shift to the rounded mean first, so that a large offset never enters a product.
        with np.errstate(all="ignore"):
            if has_gaps:
                present = ~np.isnan(values)
                counts = present.sum(axis=0, dtype=np.float64)
                origin = ones @ np.where(present, values, 0) / np.maximum(counts, 1)
                shifted = np.where(present, values - origin, 0)
            else:
                counts, origin = np.full(width, float(rows)), ones @ values / rows
                shifted = values - origin
            offset = ones @ shifted / np.maximum(counts, 1)
            if not with_products or has_gaps:
                return cls(
                    rows,
                    counts,
                    origin,
                    offset,
                    np.einsum("ij,ij->j", shifted, shifted) - counts * offset**2,
                    None,
                )
            products = shifted.T @ shifted
            if (rows * offset**2 > 1e-20 * products.diagonal()).any():  # else it changes no digit
                products -= np.outer(rows * offset, offset)
        return cls(rows, counts, origin, offset, products.diagonal().copy(), products)

    def merge(self, other: "Moments") -> "Moments":
        """The update of Chan, Golub and LeVeque. It uses up `self`."""
        with np.errstate(all="ignore"):
            counts = self.counts + other.counts
            origin = np.where(self.counts > 0, self.origin, other.origin)
            gap = (other.origin - origin) + (other.offset - self.offset)
            share = other.counts / np.maximum(counts, 1)
            weighted = gap * np.sqrt(self.counts * share)
            squares = self.squares + other.squares + weighted**2
            merged = Moments(self.rows + other.rows, counts, origin, self.offset + gap * share, squares, None)
            if self.products is None or other.products is None:
                return merged
            np.add(self.products, other.products, out=self.products)
            merged = merged._replace(products=self.products, gaps=(*self.gaps, *other.gaps, weighted))
            return (
                merged._replace(products=merged.all_products(), gaps=())
                if len(merged.gaps) >= _PENDING_GAPS
                else merged
            )

    def all_products(self) -> Floats | None:
        if self.products is None or not self.gaps:
            return self.products
        gaps = np.array(self.gaps)
        return self.products + gaps.T @ gaps
