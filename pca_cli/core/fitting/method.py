"""Fitting a table: set outliers aside, fill gaps, decompose, rotate and choose the signs."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.core.criteria.choice import Choice
from pca_cli.core.fit import Fit
from pca_cli.core.fitting.decompose import LaterEigenvalues, Problem, decompose
from pca_cli.core.fitting.passes import CentredRows, FittedRows, RowRule
from pca_cli.core.fitting.precision import is_nearly_singular
from pca_cli.core.moments import EAGER_COLUMNS, Moments, measure
from pca_cli.core.rows import Progress, RequireMemory, RowBlocks, Rows, RowsInMemory
from pca_cli.core.signs import with_largest_positive
from pca_cli.errors import PcaError
from pca_cli.options import FitOptions
from pca_cli.wording import counted, either, listing, quoted

_COLLAPSED = 0.95  # oblique components that correlate beyond this are hardly two


class Fitted(NamedTuple):
    """A fit, and how it came about."""

    fit: Fit
    route: str
    warnings: list[str]
    choice: Choice | None  # under -k auto and -k cv: what the criterion found
    set_aside: int  # rows that --robust left out of `fit.rows`
    imputing_steps: int
    missing: str | None
    columns: Sequence[str]
    rows: FittedRows
    moments: Moments  # of those rows, with imputed gaps filled
    later_eigenvalues: LaterEigenvalues | None  # those that `fit` still lacks
    before_imputing: tuple[Fit, Moments]

    @property
    def k_reason(self) -> str:
        """How the number of components was chosen, as a phrase."""
        options, kept = self.fit.options, counted(self.fit.k, "component")
        if options.variance is not None:
            return f"{kept}, the fewest that explain {options.variance * 100:g}% of the variance"
        if options.k == "auto":
            return f"{kept}, by parallel analysis (eigenvalues above the 95th percentile of random data)"
        if options.k == "cv":
            return f"{kept}, by cross-validation (the least error in predicting the cells of held-out rows)"
        if options.k == "all":
            return f"{kept}, all that there are"
        return f"{kept}, " + ("the default (-k auto chooses from the data)" if options.k is None else "as -k asks")

    @property
    def is_outlying(self) -> Callable[[Floats], Mask] | None:
        """Under --robust, tells which of a block's fitted rows were set aside. It can be pickled."""
        return self.rows.rule.is_outlying

    def correlation_matrix(self) -> Callable[[], Floats] | None:
        """Return a function that gives the correlations of the varying columns, or None if wide or uncentred.

        Call this while the rows can still be read, since gaps or float32 products may call for another pass.
        Means fill the gaps, because imputed values correlate even in noise.
        """
        varying, (start, moments) = np.flatnonzero(self.fit.scaling.varies), self.before_imputing
        if len(self.columns) > EAGER_COLUMNS or len(varying) >= self.fit.rows or self.fit.options.no_center:
            return None
        is_blurred = moments.rounding is not None and is_nearly_singular(_correlations(moments, varying))
        if moments.products is None or is_blurred:
            rows = CentredRows(self.rows.without_imputing(), start.scaling, moments.gaps > 0)
            products = rows.total(lambda centred: centred.T @ centred, 8 * len(self.columns) ** 2)
            moments = moments._replace(products=products, corrections=())
        return partial(_correlations, moments, varying)

    @property
    def centred(self) -> CentredRows:
        return CentredRows(self.rows, self.fit.scaling, self.moments.gaps > 0)


def fit_rows(
    table: RowBlocks,
    moments: Moments,
    options: FitOptions,
    columns: Sequence[str],
    is_indicator: Mask | None = None,
    missing: str | None = None,
    progress: Progress = lambda text: None,
    require_memory: RequireMemory | None = None,
    lowers_k: bool = False,
) -> Fitted:
    """Fit a table of two rows or more, whose `moments` come from `measure(table)`.

    With `lowers_k`, too large a k is lowered, not refused.
    """
    is_indicator = np.zeros(len(columns), np.bool_) if is_indicator is None else is_indicator
    problem, passes = Problem(options, columns, is_indicator, require_memory, lowers_k, progress), count(1)
    rows = FittedRows(table, RowRule(), lambda: progress(f"Fitting, pass {next(passes)}"))
    warnings: list[str] = []
    offered_rows, imputing_steps = moments.rows, 0
    if options.robust:
        from pca_cli.core.fitting.robust import find_screen

        rows = rows._replace(table=table.local())
        screen, warnings = find_screen(rows, moments.rows, problem)
        rows = rows._replace(rule=RowRule(screen.is_outlying))
        moments = _require_rows(rows.measure(moments.products is not None))
    for column in np.flatnonzero(moments.counts == 0).tolist():
        where = " outside the rows that --robust set aside" if options.robust else ""
        raise PcaError(
            f"{quoted(columns[column])} has no values to fill its gaps from{where}.\nLeave it out with --exclude."
        )
    fit, route, choice, later = decompose(rows, moments, problem)
    # Imputing strengthens the components that it fills from, so whether they are noise is judged before it.
    before_imputing = fit, moments
    if choice is not None and not choice.k:
        wanted = "above the noise" if options.k == "auto" else "that helps to predict held-out cells"
        warnings.append(f"-k {options.k} found no component {wanted}, and kept the first one all the same.")
    if missing == "impute" and moments.gaps:
        from pca_cli.core.fitting.impute import impute

        rows = rows._replace(table=table.local(), on_pass=lambda: progress(f"Imputing, pass {next(passes)}"))
        rows, moments, draft, imputing_steps, has_converged = impute(rows, fit, problem)
        fit, route, _, later = decompose(rows, moments, problem, draft.k)
        if not has_converged:
            warnings.append(
                f"--missing impute did not converge in {imputing_steps} steps, so the filled values are uncertain. "
                "Keep fewer components with -k, or leave out the emptiest columns with --max-missing."
            )

    if constant := [columns[at] for at in np.flatnonzero(~fit.scaling.varies).tolist()]:
        warnings.insert(0, f"{counted(len(constant), 'constant column')}, given zero loadings: {listing(constant)}.")
    fit = with_largest_positive(fit)
    if (options.whiten or options.rotate) and fit.rank < fit.k:
        raise PcaError(
            f"{'--rotate' if options.rotate else '--whiten'} can't give component {fit.rank + 1} unit variance: "
            f"it has none.\nKeep {fit.rank} at most, with -k."
        )
    if options.rotate:
        from pca_cli.core.fitting.rotation import rotated

        fit, has_converged = rotated(fit)
        fit = with_largest_positive(fit)
        if not has_converged:
            warnings.append(f"--rotate {options.rotate} did not converge. Keep fewer components, with -k.")
        warnings += _collapsed_axes(fit)
    rows, set_aside = FittedRows(rows.table, rows.rule), offered_rows - moments.rows
    return Fitted(
        fit,
        route,
        warnings,
        choice,
        set_aside,
        imputing_steps,
        missing,
        columns,
        rows,
        moments,
        later,
        before_imputing,
    )


def fit_array(
    rows: Rows,
    options: FitOptions,
    columns: Sequence[str],
    is_indicator: Mask | None = None,
    missing: str | None = None,
    lowers_k: bool = False,
) -> Fitted:
    """Fit rows that are all at hand."""
    table = RowsInMemory(rows)
    moments = _require_rows(measure(table, with_products=len(rows.values) >= len(columns)))
    return fit_rows(table, moments, options, columns, is_indicator, missing, lowers_k=lowers_k)


def _collapsed_axes(fit: Fit) -> list[str]:
    """Return a warning if an oblique rotation has made two components nearly the same, which inflates the pattern."""
    between = np.triu(np.abs(fit.component_correlations), 1)
    if between.max() <= _COLLAPSED:
        return []
    first, second = np.unravel_index(between.argmax(), between.shape)
    other_scale = "give --scale standard" if fit.options.scale != "standard" else None
    other_rotation = "use --rotate oblimin" if fit.options.rotate == "promax" else "use --rotate varimax"
    return [
        f"--rotate {fit.options.rotate} made components {first + 1} and {second + 1} nearly the same (they correlate "
        f"beyond {_COLLAPSED} in size), so their loadings are inflated and mean little. "
        + either(other_scale, other_rotation, "keep fewer")
    ]


def _correlations(moments: Moments, varying: Indices) -> Floats:
    products, lengths = moments.all_products(), np.sqrt(moments.squares[varying])
    assert products is not None
    return np.asarray(products[np.ix_(varying, varying)] / lengths / lengths[:, None])


def _require_rows(moments: Moments | None) -> Moments:
    if moments is None or moments.rows < 2:
        raise PcaError(f"A fit needs 2 rows or more, and has {moments.rows if moments else 0}.")
    return moments
