"""From a table's moments to its components: the scaling, the route, and how many to keep."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pca_cli.arrays import Floats, Mask
from pca_cli.core.criteria.choice import Choice, choose_k
from pca_cli.core.fit import NO_VARIANCE, Fit
from pca_cli.core.fitting import lanczos, routes
from pca_cli.core.fitting.passes import CentredRows, FittedRows
from pca_cli.core.fitting.routes import Spectrum
from pca_cli.core.moments import Moments
from pca_cli.core.rows import Progress, RequireMemory, Rows, RowsInMemory
from pca_cli.core.scaling import Scaling
from pca_cli.errors import PcaError
from pca_cli.options import CONVENTIONS, FitOptions
from pca_cli.wording import counted

WHOLE_SPECTRUM = 1_500  # past this size, only the components that are asked for are computed
FORMED_MATRIX = 6_000  # past this size, the matrix isn't formed unless the whole spectrum is needed


def _say_nothing(text: str) -> None:
    """Stand in for a report of progress. Unlike a lambda, this can be pickled with a result."""


class Problem(NamedTuple):
    """What is to be fitted, apart from the rows."""

    options: FitOptions
    columns: Sequence[str]
    is_indicator: Mask
    require_memory: RequireMemory | None = None
    lowers_k: bool = False  # a k that the table can't give is lowered, not refused
    progress: Progress = _say_nothing
    is_draft: bool = False  # a step towards a fit, which needs no discarded eigenvalues
    tolerance: float = lanczos.TOLERANCE

    def reserve(self, needed: float, job: str, fix: str) -> None:
        if self.require_memory is not None:
            self.require_memory(needed, job, fix)

    def draft(self, k: int, tolerance: float = lanczos.TOLERANCE) -> "Problem":
        options = self.options.replace(k=k, variance=None, whiten=False, rotate=None, robust=False)
        return self._replace(options=options, lowers_k=True, is_draft=True, tolerance=tolerance)


class LaterEigenvalues(NamedTuple):
    """The discarded eigenvalues of a large matrix. They take longer than the fit, and the scores don't need them."""

    matrix: Floats
    unit: float
    rank: int

    def add_to(self, fit: Fit) -> Fit:
        later = np.linalg.eigvalsh(self.matrix)[::-1][fit.k : self.rank] * self.unit**2
        eigenvalues = np.concatenate((fit.eigenvalues, np.minimum(later, fit.eigenvalues[-1])))
        return replace(fit, eigenvalues=_without_rounding(eigenvalues), relative_squares=0.0)


class Decomposed(NamedTuple):
    fit: Fit
    route: str
    choice: Choice | None  # under -k auto and -k cv: what the criterion found
    later: LaterEigenvalues | None


def decompose(rows: FittedRows, moments: Moments, problem: Problem, k: int | None = None) -> Decomposed:
    """Scale the columns and find the components. A given `k` replaces the choice of --variance or a criterion."""
    options, width = problem.options, len(problem.columns)
    scaling = Scaling.of(moments, options, problem.columns, problem.is_indicator)
    if options.no_center and problem.is_indicator.any():
        raise PcaError("--no-center can't fit --categorical columns, whose weights assume centring.\nLeave out one.")
    freedom = moments.rows if options.no_center else moments.rows - 1
    varying, rank = np.flatnonzero(scaling.varies), min(freedom, scaling.dimensions)
    if rank < 1:
        raise PcaError("No fitted column varies, so there are no components.\nChoose other columns with --cols.")
    given_k = _given_k(problem, moments.rows, len(varying), rank)

    # With these multipliers, the products of centred columns are covariances of scaled ones, in units of `unit`².
    # That keeps the eigenvalues near 1, so that their squares can be summed whatever the size of the data.
    unit = 2.0 ** np.round(np.log2((np.hypot(scaling.deviation, scaling.mean - scaling.origin) / scaling.scale).max()))
    divisor = (moments.rows - CONVENTIONS[options.convention][1]) * (moments.weight / moments.rows)
    multipliers = scaling.varies / scaling.scale / (unit * np.sqrt(divisor))
    table = CentredRows(rows, scaling, moments.gaps > 0)
    about_origin = moments.about_zero() if options.no_center else moments
    route, spectrum = _spectrum(table, about_origin, multipliers, given_k, problem)

    largest = spectrum.eigenvalues[0]
    eigenvalues = _without_rounding(spectrum.eigenvalues[:rank]) * unit**2
    no_loadings, relative_squares = np.empty((0, width)), float(spectrum.other_squares / largest**2)
    fit = Fit(options, moments.rows, moments.effective_rows, scaling, no_loadings, eigenvalues, relative_squares)
    choice = None
    if k is None and options.variance is not None:
        k = _components_for_share(fit, options.variance)
    elif k is None and options.k in ("auto", "cv"):
        choice = choose_k(fit, moments, rows.map, problem.reserve, problem.progress)
        k = max(1, choice.k)
    k = min(k or given_k or rank, rank)
    problem.reserve(32 * k * width, f"Holding {k:,} components of {width:,} columns", "Keep fewer.")
    loadings = np.zeros((k, width))
    loadings[:, varying] = spectrum.vectors(k)
    later = None if spectrum.matrix is None else LaterEigenvalues(spectrum.matrix, unit, rank)
    return Decomposed(replace(fit, loadings=loadings), route, choice, later)


def decompose_array(rows: Rows, problem: Problem) -> Fit:
    """Make a draft fit of rows that are in memory. Any gap stands at its column's mean."""
    moments = Moments.of(rows, with_products=len(rows.values) >= len(problem.columns))
    assert moments is not None
    return decompose(FittedRows(RowsInMemory(rows)), moments, problem._replace(is_draft=True)).fit


def _without_rounding(eigenvalues: Floats) -> Floats:
    return np.where(eigenvalues > NO_VARIANCE * eigenvalues[0], eigenvalues, 0.0)


def _components_for_share(fit: Fit, share: float) -> int:
    reached = np.cumsum(fit.eigenvalues) / fit.eigenvalues.sum()
    return int(np.argmax(reached >= share - NO_VARIANCE)) + 1


def _given_k(problem: Problem, rows: int, varying: int, rank: int) -> int | None:
    """Return the number of components to keep, or None if it takes the whole spectrum to decide."""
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
) -> tuple[str, Spectrum]:
    varying = int(np.count_nonzero(multipliers))
    size = min(moments.rows, varying)
    may_stop_at_k = problem.is_draft or size > WHOLE_SPECTRUM
    leading = k if k is not None and may_stop_at_k and routes.suits_lanczos(size, k) else None
    if leading is not None and size > FORMED_MATRIX:
        width = len(multipliers)
        needed = 8 * width * (lanczos.basis_size(width, leading) + 16 * lanczos.block_size(leading))
        problem.reserve(needed, f"Fitting {width:,} columns", "Choose fewer columns or components.")
        return "Lanczos", routes.by_passes(table, multipliers, leading, problem.tolerance)
    # The eigensolver copies the matrix, and works in two more of its size besides its result.
    problem.reserve(
        8 * size**2 * (5 if leading is None else 2),
        f"An exact fit of this table, through a {size:,} × {size:,} matrix,",
        "--variance, -k auto, -k cv and -k all need every eigenvalue. Ask for a small number of components, such as "
        "-k 10, or choose fewer columns.",
    )

    def solve(matrix: Floats) -> Spectrum:
        if leading is None:
            return routes.whole_spectrum(matrix, k)
        return routes.leading_spectrum(matrix, leading, problem.tolerance)

    if moments.rows < varying:
        return "Gram", routes.by_gram(table, multipliers, moments.rows, solve)
    return "covariance", solve(routes.covariance(table, multipliers, moments.all_products()))
