"""From a table's moments to its components, by the route that suits its shape.

covariance  columns ≤ rows: the p × p matrix of the columns
Gram        rows < columns: the n × n matrix of the rows, which has the same eigenvalues
Lanczos     both large: repeated passes over the rows, with neither matrix formed
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from pca_cli import memory
from pca_cli.core import lanczos
from pca_cli.core.fit import NO_VARIANCE, Fit, Scaling
from pca_cli.core.moments import Floats, Moments
from pca_cli.errors import PcaError, counted
from pca_cli.options import CONVENTIONS, FitOptions

EAGER_COLUMNS = 1_024  # up to here, each block's products are taken as it is read
WHOLE_SPECTRUM = 1_500  # past this size, only the components that are asked for are computed
FORMED_MATRIX = 6_000  # past this size, the matrix isn't formed unless the whole spectrum is needed
_SIGN_TIE = 1e-9


class CentredTable(Protocol):
    """The fitted rows, less their means."""

    def total(self, work: Callable[[Floats], Floats], result_bytes: int) -> Floats:
        """The sum of `work` over runs of rows."""

    def slabs(self) -> Iterator[tuple[slice, Floats]]:
        """Every row, a run of columns at a time. A slab may be changed."""


class Fitted(NamedTuple):
    fit: Fit
    route: str
    warnings: list[str]


class InMemory(NamedTuple):
    centred: Floats

    def total(self, work: Callable[[Floats], Floats], result_bytes: int) -> Floats:
        return work(self.centred)

    def slabs(self) -> Iterator[tuple[slice, Floats]]:
        yield slice(None), self.centred.copy()


def fit_array(values: Floats, spec: FitOptions, columns: list[str], at_most: bool = False) -> Fitted:
    """Fit rows that are all at hand. A missing value stands at its column's mean."""
    has_gaps = bool(np.isnan(values).any())
    moments = Moments.of(values, False, has_gaps)
    return decompose(moments, lambda scaling: InMemory(scaling.centre(values, has_gaps)), spec, columns, at_most)


def decompose(
    moments: Moments,
    centred: Callable[[Scaling], CentredTable],
    spec: FitOptions,
    columns: list[str],
    at_most: bool = False,
) -> Fitted:
    """With `at_most`, a k that the table can't give is lowered, not refused."""
    rows = moments.rows
    scaling = Scaling.of(moments, spec, columns)
    varying = np.flatnonzero(scaling.varies)
    rank = min(rows - 1, len(varying))
    if not len(varying):
        raise PcaError("No fitted column varies, so there are no components.\nChoose other columns with --cols.")
    k = min(2, rank) if spec.k is None and spec.variance is None else spec.k
    if isinstance(k, int) and k > rank:
        if not at_most:
            raise PcaError(
                f"-k {k} is more than {counted(rows, 'row')} and {counted(len(varying), 'varying column')} can "
                f"give.\nAsk for {rank} at most, or -k all."
            )
        k = rank

    size = min(rows, len(varying))
    partial = k if isinstance(k, int) and size > WHOLE_SPECTRUM and 10 * lanczos.block_size(k) < size else None
    # With these weights, the products of centred columns are covariances of scaled ones.
    weights = scaling.varies / scaling.scale / np.sqrt(rows - CONVENTIONS[spec.convention][1])
    table = centred(scaling)
    spectrum: _Spectrum
    if partial is not None and size > FORMED_MATRIX:
        route, spectrum = "Lanczos", _by_passes(table, weights, partial)
    else:
        _require_memory(size, partial is None)
        if rows < len(varying):
            route, spectrum = "Gram", _by_gram(table, weights, rows, partial)
        else:
            route, spectrum = "covariance", _by_covariance(table, weights, moments.all_products(), partial)

    eigenvalues = spectrum.eigenvalues[:rank]
    eigenvalues = np.where(eigenvalues > NO_VARIANCE * eigenvalues[0], eigenvalues, 0.0)
    warnings: list[str] = []
    if not isinstance(k, int):
        variances = Fit(spec, rows, scaling, np.empty((0, 0)), eigenvalues).variances[varying]
        k = _how_many(spec, eigenvalues, variances, rows, warnings)
    if spec.whiten and not eigenvalues[k - 1]:
        raise PcaError(
            f"--whiten can't give component {np.count_nonzero(eigenvalues) + 1} unit variance: it has none.\n"
            f"Keep {np.count_nonzero(eigenvalues)} at most, with -k."
        )
    memory.require(32 * k * len(columns), f"Holding {k:,} components of {len(columns):,} columns", "Keep fewer.")
    loadings = np.zeros((k, len(columns)))
    loadings[:, varying] = spectrum.vectors(k)
    fit = Fit(spec, rows, scaling, loadings, eigenvalues, spectrum.uncomputed_squares)
    return Fitted(fit.with_signs(_signs(loadings)), route, warnings)


class _Spectrum(NamedTuple):
    eigenvalues: Floats  # largest first
    vectors: Callable[[int], Floats]  # the first k, as (k, columns that vary)
    uncomputed_squares: float


def _of_matrix(matrix: Floats, partial: int | None) -> _Spectrum:
    if partial is None:
        values, columns = np.linalg.eigh(matrix)
        return _Spectrum(values[::-1], lambda k: columns[:, ::-1][:, :k].T, 0.0)
    values, vectors, _ = lanczos.largest(lambda block: block @ matrix, len(matrix), partial)
    return _Spectrum(values, lambda k: vectors[:k], max(0.0, float(np.vdot(matrix, matrix) - values @ values)))


def _by_covariance(table: CentredTable, weights: Floats, products: Floats | None, partial: int | None) -> _Spectrum:
    varying = np.flatnonzero(weights)
    chosen = slice(None) if len(varying) == len(weights) else varying

    def gather(rows: Floats) -> Floats:
        rows = rows[:, chosen]
        return rows.T @ rows

    matrix = table.total(gather, 8 * len(varying) ** 2) if products is None else products[np.ix_(varying, varying)]
    matrix *= weights[varying]
    matrix *= weights[varying, None]
    return _of_matrix(matrix, partial)


def _by_gram(table: CentredTable, weights: Floats, rows: int, partial: int | None) -> _Spectrum:
    matrix = np.zeros((rows, rows))
    for columns, slab in table.slabs():
        slab *= weights[columns]
        matrix += slab @ slab.T
    of_rows = _of_matrix(matrix, partial)

    def vectors(k: int) -> Floats:
        mixes = np.ascontiguousarray(of_rows.vectors(k))
        directions = np.hstack([mixes @ slab for _, slab in table.slabs()]) * weights
        # QR gives unit length, and also a proper direction to a component that has no variance.
        unit: Floats = np.linalg.qr(directions[:, weights > 0].T)[0].T
        return unit

    return of_rows._replace(vectors=vectors)


def _by_passes(table: CentredTable, weights: Floats, k: int) -> _Spectrum:
    size = len(weights)
    needed = 8 * size * (lanczos.basis_size(size, k) + 16 * lanczos.block_size(k))
    memory.require(needed, f"Fitting {size:,} columns", "Choose fewer columns or components.")

    def multiply(block: Floats) -> Floats:
        weighted = block * weights
        return table.total(lambda rows: (weighted @ rows.T) @ rows, block.nbytes) * weights

    values, vectors, others = lanczos.largest(multiply, size, k)
    return _Spectrum(values, lambda k: np.linalg.qr(vectors[:k, weights > 0].T)[0].T, others)


def _require_memory(size: int, whole_spectrum: bool) -> None:
    # The eigensolver copies the matrix, and works in two more of its size besides its result.
    memory.require(
        8 * size**2 * (5 if whole_spectrum else 2),
        f"An exact fit of this table, through a {size:,} × {size:,} matrix,",
        "--variance, -k auto and -k all need every eigenvalue. Ask for a small number of components, such as "
        "-k 10, or choose fewer columns.",
    )


def _how_many(spec: FitOptions, eigenvalues: Floats, variances: Floats, rows: int, warnings: list[str]) -> int:
    if spec.variance is not None:
        reached = np.cumsum(eigenvalues) / eigenvalues.sum()
        return int(np.argmax(reached >= spec.variance - NO_VARIANCE)) + 1
    if spec.k == "all":
        return len(eigenvalues)
    from pca_cli.core.noise import components_above_noise

    if not (k := components_above_noise(eigenvalues, variances, rows)):
        warnings.append("-k auto found no component above the noise, and kept the first one all the same.")
    return max(k, 1)


def _signs(loadings: Floats) -> Floats:
    sizes = np.abs(loadings)
    deciding = np.argmax(sizes >= sizes.max(axis=1, keepdims=True) - _SIGN_TIE, axis=1)
    return np.where(loadings[np.arange(len(loadings)), deciding] < 0, -1.0, 1.0)
