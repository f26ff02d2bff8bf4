"""A block's centred products in float32, and a measure of what that rounding cost."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from pca_cli.arrays import Floats
from pca_cli.core import centring

_MOST_COLUMNS = 2_048  # past this, a matrix for each block takes too much memory
_PROBED_ROWS, _PROBED_COLUMNS = 32, 16
_SAFE_SQUARES = 1e-20, 1e30  # outside this range, a block's products could underflow or overflow


class Rounding(Struct, frozen=True):
    """The errors of the products that were also taken in float64."""

    squares: Floats  # (p,)
    probed: Floats  # between the `probed_columns`

    def __add__(self, other: "Rounding") -> "Rounding":
        return Rounding(self.squares + other.squares, self.probed + other.probed)


class Products(NamedTuple):
    """The sums are of the values less the origin, which is near their mean."""

    origin: Floats
    sums: Floats
    products: Floats  # (p, p); the diagonal is exact
    rounding: Rounding


def products_of(values: Floats) -> Products | None:
    """Centre and multiply a block. Return None if it doesn't suit float32, as with gaps or huge values."""
    rows, width = values.shape
    if width > _MOST_COLUMNS or not centring.IS_COMPILED:
        return None
    origin = values[:: max(1, rows // _PROBED_ROWS)].mean(axis=0, dtype=np.float64).astype(np.float32)
    centred, sums, squares = np.empty(values.shape, np.float32), np.zeros(width), np.zeros(width)
    centring.centre(np.ascontiguousarray(values).data, origin.data, centred.data, sums.data, squares.data)
    if not ((squares == 0) | ((squares > _SAFE_SQUARES[0]) & (squares < _SAFE_SQUARES[1]))).all():
        return None
    products, columns = (centred.T @ centred).astype(np.float64), probed_columns(width)
    probe = centred[:, columns].astype(np.float64)
    rounding = Rounding(products.diagonal() - squares, products[columns, columns] - probe.T @ probe)
    np.fill_diagonal(products, squares)
    return Products(origin.astype(np.float64), sums, products, rounding)


def probed_columns(width: int) -> slice:
    return slice(0, width, max(1, width // _PROBED_COLUMNS))
