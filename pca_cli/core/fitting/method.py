"""Fitting a table: set outliers aside, fill gaps, decompose, rotate and choose the signs."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.core.fit import Fit
from pca_cli.core.fitting.decompose import LaterEigenvalues, Problem, RequireMemory, decompose
from pca_cli.core.fitting.passes import CentredRows, FittedRows, RowRule
from pca_cli.core.moments import EAGER_COLUMNS, Moments, measure
from pca_cli.core.rows import RowBlocks, Rows, RowsInMemory
from pca_cli.core.scaling import Scaling
from pca_cli.core.signs import with_largest_positive
from pca_cli.errors import PcaError
from pca_cli.options import FitOptions
from pca_cli.wording import counted, listing, quoted


class Fitted(NamedTuple):
    """A fit, and how it came about."""

    fit: Fit
    route: str
    warnings: list[str]
    noise_thresholds: Floats | None  # under -k auto: what each eigenvalue had to exceed
    set_aside: int  # rows that --robust left out of `fit.rows`
    imputing_steps: int
    missing: str | None
    columns: Sequence[str]
    rows: FittedRows
    moments: Moments  # of those rows, with imputed gaps filled
    later_eigenvalues: LaterEigenvalues | None  # those that `fit` still lacks
    before_imputing: tuple[Scaling, Moments]

    def with_all_eigenvalues(self) -> "Fitted":
        later = self.later_eigenvalues
        return self if later is None else self._replace(fit=later.add_to(self.fit), later_eigenvalues=None)

    @property
    def k_reason(self) -> str:
        """How the number of components was chosen, as a phrase."""
        options, kept = self.fit.options, counted(self.fit.k, "component")
        if options.variance is not None:
            return f"{kept}, the fewest that explain {options.variance * 100:g}% of the variance"
        if options.k == "auto":
            return f"{kept}, by parallel analysis (eigenvalues above the 95th percentile of random data)"
        if options.k == "all":
            return f"{kept}, all that there are"
        return f"{kept}, " + ("the default (-k auto chooses from the data)" if options.k is None else "as -k asks")

    @property
    def is_outlying(self) -> Callable[[Floats], Mask] | None:
        """Under --robust, tells which of a block's fitted rows were set aside. It can be pickled."""
        return self.rows.rule.is_outlying

    def correlation_matrix(self) -> Callable[[], Floats] | None:
        """Return a function that gives the correlations of the varying columns, or None for a wide table.

        Call this while the rows can still be read, since gaps call for another pass. Means fill the gaps, because
        imputed values correlate even in noise.
        """
        varying, (scaling, moments) = np.flatnonzero(self.fit.scaling.varies), self.before_imputing
        if len(self.columns) > EAGER_COLUMNS or len(varying) >= self.fit.rows:
            return None
        if moments.products is None:
            rows = CentredRows(self.rows.without_imputing(), scaling, moments.gaps > 0)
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
    progress: Callable[[str], None] = lambda text: None,
    require_memory: RequireMemory | None = None,
    lowers_k: bool = False,
) -> Fitted:
    """Fit a table of two rows or more, whose `moments` come from `measure(table)`.

    With `lowers_k`, too large a k is lowered, not refused.
    """
    is_indicator = np.zeros(len(columns), np.bool_) if is_indicator is None else is_indicator
    problem, passes = Problem(options, columns, is_indicator, require_memory, lowers_k), count(1)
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
    fit, route, thresholds, later = decompose(rows, moments, problem)
    # Imputing strengthens the components that it fills from, so whether they are noise is judged before it.
    before_imputing = fit.scaling, moments
    if thresholds is not None and not _above_noise(fit, thresholds):
        warnings.append("-k auto found no component above the noise, and kept the first one all the same.")
    if missing == "impute" and moments.gaps:
        from pca_cli.core.fitting.impute import impute

        rows = rows._replace(table=table.local(), on_pass=lambda: progress(f"Imputing, pass {next(passes)}"))
        rows, moments, draft, imputing_steps, has_converged = impute(rows, fit, problem)
        start, (fit, route, _, later) = fit, decompose(rows, moments, problem, draft.k)
        if thresholds is not None and _above_noise(fit, thresholds) != _above_noise(start, thresholds):
            thresholds = None  # drawn beside the new eigenvalues, they would suggest another verdict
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
    rows, set_aside = FittedRows(rows.table, rows.rule), offered_rows - moments.rows
    return Fitted(
        fit,
        route,
        warnings,
        thresholds,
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


def _above_noise(fit: Fit, thresholds: Floats) -> int:
    count = min(len(fit.eigenvalues), len(thresholds))
    return int(np.cumprod(fit.eigenvalues[:count] > thresholds[:count]).sum())


def _correlations(moments: Moments, varying: Indices) -> Floats:
    products, lengths = moments.all_products(), np.sqrt(moments.squares[varying])
    assert products is not None
    return np.asarray(products[np.ix_(varying, varying)] / lengths / lengths[:, None])


def _require_rows(moments: Moments | None) -> Moments:
    if moments is None or moments.rows < 2:
        raise PcaError(f"A fit needs 2 rows or more, and has {moments.rows if moments else 0}.")
    return moments
