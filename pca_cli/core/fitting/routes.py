"""The three routes to a table's eigenvalues and eigenvectors.

covariance  columns ≤ rows: the p × p matrix of the columns
Gram        rows < columns: the n × n matrix of the rows, which has the same eigenvalues
Lanczos     both large: repeated passes over the rows, with neither matrix formed
"""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.fitting import lanczos
from pca_cli.core.fitting.passes import CentredRows

_SMALL_MATRIX = 200  # up to this size, nothing is quicker than computing every eigenvector
_QUICK_PASSES = 20
_QUICK_TOLERANCE = 1e-13


class Spectrum(NamedTuple):
    eigenvalues: Floats  # largest first
    vectors: Callable[[int], Floats]  # the first k, as (k, columns that vary)
    other_squares: float = 0.0  # the sum of the squares of the eigenvalues that weren't computed
    matrix: Floats | None = None  # given if those are to be computed later


def whole_spectrum(matrix: Floats, k: int | None) -> Spectrum:
    """Decompose the matrix. If the k kept components stand out, Lanczos finds those, and the rest can wait."""
    if k is not None and len(matrix) > max(_SMALL_MATRIX, 2 * _QUICK_PASSES * (k + 2)):
        with suppress(lanczos.NotConverged):
            leading = leading_spectrum(matrix, k, _QUICK_TOLERANCE, _QUICK_PASSES)
            if leading.eigenvalues[-1] > 1e-3 * leading.eigenvalues[0]:  # the tolerance is relative to the largest
                return leading._replace(matrix=matrix)
    values, columns = np.linalg.eigh(matrix)
    return Spectrum(values[::-1], lambda k: columns[:, ::-1][:, :k].T)


def suits_lanczos(size: int, k: int) -> bool:
    return size > _SMALL_MATRIX and size > 10 * lanczos.block_size(k)


def leading_spectrum(matrix: Floats, k: int, tolerance: float, passes: int | None = None) -> Spectrum:
    values, vectors = lanczos.largest(lambda block: block @ matrix, len(matrix), k, tolerance, passes)
    return Spectrum(values, lambda k: vectors[:k], max(0.0, float(np.vdot(matrix, matrix) - values @ values)))


def covariance(table: CentredRows, multipliers: Floats, products: Floats | None) -> Floats:
    """Scale `products` in place into the covariance matrix. Without `products`, take a pass to compute them."""
    varying = np.flatnonzero(multipliers)
    chosen = slice(None) if len(varying) == len(multipliers) else varying

    def products_of(centred: Floats) -> Floats:
        centred = centred[:, chosen]
        return centred.T @ centred

    matrix = table.total(products_of, 8 * len(varying) ** 2) if products is None else products[chosen][:, chosen]
    matrix *= multipliers[varying]
    matrix *= multipliers[varying, None]
    return matrix


def by_gram(table: CentredRows, multipliers: Floats, rows: int, solve: Callable[[Floats], Spectrum]) -> Spectrum:
    def products_of(columns: slice, block: Floats) -> Floats:
        block *= multipliers[columns]
        return block @ block.T

    matrix = np.zeros((rows, rows))
    for products in table.by_columns(products_of, matrix.nbytes):
        matrix += products
    of_rows = solve(matrix)

    def vectors(k: int) -> Floats:
        mixes = np.ascontiguousarray(of_rows.vectors(k))
        directions = np.hstack(list(table.by_columns(lambda _, block: mixes @ block, matrix.nbytes))) * multipliers
        return _orthonormal(directions[:, multipliers > 0])

    return of_rows._replace(vectors=vectors)


def by_passes(table: CentredRows, multipliers: Floats, k: int, tolerance: float) -> Spectrum:
    def multiply(block: Floats) -> Floats:
        scaled = block * multipliers
        return table.total(lambda centred: (scaled @ centred.T) @ centred, block.nbytes) * multipliers

    values, vectors = lanczos.largest(multiply, len(multipliers), k, tolerance)
    others = lanczos.other_squares(multiply, vectors)
    return Spectrum(values, lambda k: _orthonormal(vectors[:k, multipliers > 0]), others)


def _orthonormal(directions: Floats) -> Floats:
    """Make the directions orthonormal. QR also gives a proper direction to a component that has no variance."""
    return np.asarray(np.linalg.qr(directions.T)[0].T)
