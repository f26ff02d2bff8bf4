"""From a table's moments to its components, by the route that suits its shape.

covariance  columns ≤ rows: the p × p matrix of the columns
Gram        rows < columns: the n × n matrix of the rows, which has the same eigenvalues
Lanczos     both large: repeated passes over the rows, with neither matrix formed
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pca_cli.core.fit import NO_VARIANCE, Fit
from pca_cli.core.fitting import lanczos
from pca_cli.core.fitting.passes import CentredRows, FittedRows
from pca_cli.core.moments import Moments
from pca_cli.core.rows import Floats, Mask, Rows, RowsInMemory
from pca_cli.core.scaling import Scaling
from pca_cli.errors import PcaError, counted, quoted
from pca_cli.options import CONVENTIONS, FitOptions

WHOLE_SPECTRUM = 1_500  # past this size, only the components that are asked for are computed
FORMED_MATRIX = 6_000  # past this size, the matrix isn't formed unless the whole spectrum is needed
_SMALL_MATRIX = 200  # up to this size, nothing is quicker than computing every eigenvector
_QUICK_PASSES = 9

RequireMemory = Callable[[float, str, str], None]  # takes the bytes, the job and the fix; raises if they aren't free


class Problem(NamedTuple):
    """What is to be fitted, apart from the rows."""

    options: FitOptions
    columns: Sequence[str]
    is_indicator: Mask
    require_memory: RequireMemory | None = None
    lowers_k: bool = False  # a k that the table can't give is lowered, not refused
    is_draft: bool = False  # a step towards a fit, which needs no discarded eigenvalues, and may have empty columns
    tolerance: float = lanczos.TOLERANCE

    def reserve(self, needed: float, job: str, fix: str) -> None:
        if self.require_memory is not None:
            self.require_memory(needed, job, fix)

    def draft(self, k: int, tolerance: float = lanczos.TOLERANCE) -> "Problem":
        options = self.options.replace(k=k, variance=None, whiten=False, rotate=None, robust=False)
        return self._replace(options=options, lowers_k=True, is_draft=True, tolerance=tolerance)


class Decomposed(NamedTuple):
    fit: Fit
    route: str
    noise_thresholds: Floats | None  # under -k auto: what each eigenvalue had to exceed


class _Spectrum(NamedTuple):
    eigenvalues: Floats  # largest first
    vectors: Callable[[int], Floats]  # the first k, as (k, columns that vary)
    other_squares: float  # the sum of the squares of the eigenvalues that weren't computed


def decompose(rows: FittedRows, moments: Moments, problem: Problem, k: int | None = None) -> Decomposed:
    """A `k` that is given stands in for the choice that --variance or -k auto would make."""
    options, width = problem.options, len(problem.columns)
    for column in np.flatnonzero(moments.counts == 0) if not problem.is_draft else ():
        raise PcaError(
            f"{quoted(problem.columns[column])} has no values to fill its gaps from.\nLeave it out with --exclude."
        )
    scaling = Scaling.of(moments, options, problem.columns, problem.is_indicator)
    varying, rank = np.flatnonzero(scaling.varies), min(moments.rows - 1, scaling.dimensions)
    if rank < 1:
        raise PcaError("No fitted column varies, so there are no components.\nChoose other columns with --cols.")
    given_k = _given_k(problem, moments.rows, len(varying), rank)

    # With these multipliers, the products of centred columns are covariances of scaled ones, in units of `unit`².
    # That keeps the eigenvalues near 1, so that their squares can be summed whatever the size of the data.
    unit = 2.0 ** np.round(np.log2((scaling.deviation / scaling.scale).max()))
    divisor = (moments.rows - CONVENTIONS[options.convention][1]) * (moments.weight / moments.rows)
    multipliers = scaling.varies / scaling.scale / (unit * np.sqrt(divisor))
    route, spectrum = _spectrum(CentredRows(rows, scaling, moments.gaps > 0), moments, multipliers, given_k, problem)

    largest = spectrum.eigenvalues[0]
    eigenvalues = np.where(spectrum.eigenvalues > NO_VARIANCE * largest, spectrum.eigenvalues * unit**2, 0.0)[:rank]
    no_loadings, relative_squares = np.empty((0, width)), float(spectrum.other_squares / largest**2)
    fit = Fit(options, moments.rows, moments.effective_rows, scaling, no_loadings, eigenvalues, relative_squares)
    thresholds = None
    if k is None and options.variance is not None:
        k = _components_for_share(fit, options.variance)
    elif k is None and options.k == "auto":
        from pca_cli.core.fitting.noise import noise_thresholds

        thresholds = noise_thresholds(fit)
        k = max(1, int(np.cumprod(eigenvalues > thresholds).sum()))
    k = min(k or given_k or rank, rank)
    problem.reserve(32 * k * width, f"Holding {k:,} components of {width:,} columns", "Keep fewer.")
    loadings = np.zeros((k, width))
    loadings[:, varying] = spectrum.vectors(k)
    return Decomposed(replace(fit, loadings=loadings), route, thresholds)


def decompose_array(rows: Rows, problem: Problem) -> Fit:
    """For a draft. The rows are at hand, and any gap stands at its column's mean."""
    moments = Moments.of(rows, with_products=len(rows.values) >= len(problem.columns))
    assert moments is not None
    return decompose(FittedRows(RowsInMemory(rows)), moments, problem._replace(is_draft=True)).fit


def _components_for_share(fit: Fit, share: float) -> int:
    reached = np.cumsum(fit.eigenvalues) / fit.eigenvalues.sum()
    return int(np.argmax(reached >= share - NO_VARIANCE)) + 1


def _given_k(problem: Problem, rows: int, varying: int, rank: int) -> int | None:
    """None if it takes the whole spectrum to decide."""
    k = problem.options.k
    if k is None and problem.options.variance is None:
        return min(2, rank)
    if not isinstance(k, int):
        return None
    if k > rank and not problem.lowers_k:
        levels = " (each category loses one)" if problem.is_indicator.any() else ""
        raise PcaError(
            f"-k {k} is more than {counted(rows, 'row')} and {counted(varying, 'varying column')}{levels} can "
            f"give.\nAsk for {rank} at most, or -k all."
        )
    return min(k, rank)


def _spectrum(
    table: CentredRows, moments: Moments, multipliers: Floats, k: int | None, problem: Problem
) -> tuple[str, _Spectrum]:
    varying = int(np.count_nonzero(multipliers))
    size, tolerance = min(moments.rows, varying), problem.tolerance
    may_stop_at_k = problem.is_draft or size > WHOLE_SPECTRUM
    leading = k if k is not None and may_stop_at_k and _suits_lanczos(size, k) else None
    if leading is not None and size > FORMED_MATRIX:
        width = len(multipliers)
        needed = 8 * width * (lanczos.basis_size(width, leading) + 16 * lanczos.block_size(leading))
        problem.reserve(needed, f"Fitting {width:,} columns", "Choose fewer columns or components.")
        return "Lanczos", _by_passes(table, multipliers, leading, tolerance)
    # The eigensolver copies the matrix, and works in two more of its size besides its result.
    problem.reserve(
        8 * size**2 * (5 if leading is None else 2),
        f"An exact fit of this table, through a {size:,} × {size:,} matrix,",
        "--variance, -k auto and -k all need every eigenvalue. Ask for a small number of components, such as "
        "-k 10, or choose fewer columns.",
    )

    def solve(matrix: Floats) -> _Spectrum:
        return _whole_spectrum(matrix, k) if leading is None else _leading_spectrum(matrix, leading, tolerance)

    if moments.rows < varying:
        return "Gram", _by_gram(table, multipliers, moments.rows, solve)
    return "covariance", solve(_covariance(table, multipliers, moments.all_products()))


def _whole_spectrum(matrix: Floats, k: int | None) -> _Spectrum:
    """Most of eigh's time goes on vectors that aren't kept. If the kept ones stand out, Lanczos finds them sooner."""
    if k is not None and _suits_lanczos(len(matrix), k):
        try:
            found, vectors = lanczos.largest(lambda block: block @ matrix, len(matrix), k, 1e-13, _QUICK_PASSES)
        except lanczos.NotConverged:
            pass
        else:
            if found[-1] > 1e-3 * found[0]:  # the tolerance is relative to the largest
                return _Spectrum(np.linalg.eigvalsh(matrix)[::-1], lambda k: vectors[:k], 0.0)
    values, columns = np.linalg.eigh(matrix)
    return _Spectrum(values[::-1], lambda k: columns[:, ::-1][:, :k].T, 0.0)


def _suits_lanczos(size: int, k: int) -> bool:
    return size > _SMALL_MATRIX and size > 10 * lanczos.block_size(k)


def _leading_spectrum(matrix: Floats, k: int, tolerance: float) -> _Spectrum:
    values, vectors = lanczos.largest(lambda block: block @ matrix, len(matrix), k, tolerance)
    return _Spectrum(values, lambda k: vectors[:k], max(0.0, float(np.vdot(matrix, matrix) - values @ values)))


def _covariance(table: CentredRows, multipliers: Floats, products: Floats | None) -> Floats:
    varying = np.flatnonzero(multipliers)
    chosen = slice(None) if len(varying) == len(multipliers) else varying

    def products_of(centred: Floats) -> Floats:
        centred = centred[:, chosen]
        return centred.T @ centred

    if products is None:
        matrix = table.total(products_of, 8 * len(varying) ** 2)
        matrix *= multipliers[varying]
    else:
        matrix = products[chosen][:, chosen] * multipliers[varying]
    matrix *= multipliers[varying, None]
    return matrix


def _by_gram(table: CentredRows, multipliers: Floats, rows: int, solve: Callable[[Floats], _Spectrum]) -> _Spectrum:
    matrix = np.zeros((rows, rows))
    for columns, block in table.column_blocks():
        block *= multipliers[columns]
        matrix += block @ block.T
    of_rows = solve(matrix)

    def vectors(k: int) -> Floats:
        mixes = np.ascontiguousarray(of_rows.vectors(k))
        directions = np.hstack([mixes @ block for _, block in table.column_blocks()]) * multipliers
        return _orthonormal(directions[:, multipliers > 0])

    return of_rows._replace(vectors=vectors)


def _by_passes(table: CentredRows, multipliers: Floats, k: int, tolerance: float) -> _Spectrum:
    def multiply(block: Floats) -> Floats:
        scaled = block * multipliers
        return table.total(lambda centred: (scaled @ centred.T) @ centred, block.nbytes) * multipliers

    values, vectors = lanczos.largest(multiply, len(multipliers), k, tolerance)
    others = lanczos.other_squares(multiply, vectors)
    return _Spectrum(values, lambda k: _orthonormal(vectors[:k, multipliers > 0]), others)


def _orthonormal(directions: Floats) -> Floats:
    """QR gives unit length, and also a proper direction to a component that has no variance."""
    return np.asarray(np.linalg.qr(directions.T)[0].T)
