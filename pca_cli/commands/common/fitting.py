"""Fitting a dataset, and saying how it was done."""

from collections.abc import Sequence

from pca_cli.commands.common.account import describe_input, judge_gaps, worst_columns
from pca_cli.commands.common.run import Run
from pca_cli.core.fit import Fit
from pca_cli.core.fitting.method import Fitted, fit_rows
from pca_cli.core.moments import Moments, measure
from pca_cli.engine.dataset import Dataset
from pca_cli.errors import PcaError
from pca_cli.present.findings import Components, Rotated
from pca_cli.recipe.recipe import Recipe
from pca_cli.recipe.steps.missing import Missing
from pca_cli.recipe.steps.step import Step
from pca_cli.system import memory
from pca_cli.table.columns import Columns
from pca_cli.wording import counted, quoted

_MATRICES = {
    "standard": "PCA of the correlation matrix (columns standardised)",
    "pareto": "PCA with Pareto scaling (columns divided by the root of their deviation)",
    "none": "PCA of the covariance matrix (columns centred, not scaled)",
}
_CONVENTIONS = {"sklearn": "scikit-learn's", "prcomp": "prcomp's", "factominer": "FactoMineR's"}
_MANY_SET_ASIDE = 0.23
_WORK_FOR_THREADS = 1e9  # in multiplications; below it, BLAS's threads cost more than they save


def fit_dataset(run: Run, steps: Sequence[Step], missing: Missing, dataset: Dataset, is_lazy: bool = False) -> Fitted:
    """Fit the dataset, and say how. The input is described here too, since this may be the first pass to read it.

    If `is_lazy`, the discarded eigenvalues may be left in `later_eigenvalues`.
    """
    columns, rows, pool = dataset.columns, dataset.training_rows(), run.reader.engine.pool
    moments = measure(rows)
    describe_input(run, steps, columns)
    judge_gaps(run, missing, columns)
    moments = _require_enough(run, moments, columns, Recipe.of_steps(steps).select.weights is not None)
    smaller, larger = sorted((moments.rows, len(columns.fitted)))
    # Products that the first pass took are not taken again.
    work = smaller**2 * (larger if moments.products is None else smaller)
    with pool.blas_threads(pool.cores if work > _WORK_FOR_THREADS else 1):
        fitted = fit_rows(
            rows,
            moments,
            run.options.fit,
            columns.fitted,
            columns.is_indicator,
            missing.rule,
            run.say.progress,
            memory.require,
        )
        fitted = fitted if is_lazy else fitted.with_all_eigenvalues()
    run.say.end_progress()
    route = "" if fitted.route == "covariance" else f"; {fitted.route} route"
    run.say.note("Method", method_of(fitted.fit) + route)
    run.say.note("Kept", fitted.k_reason)
    _describe_iterations(run, fitted)
    for warning in fitted.warnings:
        run.say.warn(warning)
    return fitted


def _describe_iterations(run: Run, fitted: Fitted) -> None:
    fit = fitted.fit
    if fit.options.robust:
        offered = fit.rows + fitted.set_aside
        share = fitted.set_aside / offered
        run.say.note("Robust", f"{fitted.set_aside:,} of {counted(offered, 'row')} set aside as outlying ({share:.1%})")
        if share > _MANY_SET_ASIDE:
            run.say.warn(
                f"--robust set aside {share:.0%} of the rows, and it assumes that at least 75% belong together. The "
                "table may hold several groups, or skewed columns that need --log."
            )
    if fitted.imputing_steps:
        steps = counted(fitted.imputing_steps, "step")
        run.say.note("Imputed", f"by regularised iterative PCA with {counted(fit.k, 'component')}, in {steps}")


def method_of(fit: Fit) -> str:
    """Describe the scaling, the divisors and any whitening or rotation, in one line."""
    options = fit.options
    if (options.scale, options.convention) == ("standard", "sklearn"):
        # These eigenvalues are n / (n − 1) times those of the correlation matrix.
        parts = [
            "PCA of standardised columns",
            "eigenvalues as in scikit-learn (--convention prcomp gives those of R and SPSS)",
        ]
    else:
        parts = [f"{_MATRICES[options.scale]}, with {_CONVENTIONS[options.convention]} divisors"]
    if options.whiten:
        parts.append("scores whitened")
    if options.rotate:
        parts.append(f"{options.rotate} rotation")
    return "; ".join(parts)


def default_prefix(fit: Fit) -> str:
    return "PC" if fit.rotation is None else "RC"


def components_of(fit: Fit, columns: Sequence[str], prefix: str, fitted: Fitted | None = None) -> Components:
    rotated, options = None, fit.options
    if options.rotate:
        between = fit.component_correlations if options.rotate == "promax" else None
        rotated = Rotated(options.rotate, fit.rotated_variance, fit.component_shares, between)
    chosen_by = "parallel analysis" if options.k == "auto" else ""
    chosen_by = chosen_by if options.variance is None else f"a target of {options.variance * 100:g}% of the variance"
    return Components(
        columns,
        prefix,
        fit.eigenvalues,
        fit.shares,
        fit.loadings,
        options.scale,
        fit.correlations,
        rotated,
        fit.scaling.is_indicator,
        chosen_by,
        None if fitted is None else fitted.noise_thresholds,
        options.convention,
    )


def _require_enough(run: Run, moments: Moments | None, columns: Columns, is_weighted: bool) -> Moments:
    if moments is None or moments.rows < 2:
        problem = f"A fit needs 2 complete rows or more, and has {moments.rows if moments else 0}"
        if (condition := run.options.columns.fit_on) is not None:
            raise PcaError(f"{problem} where --fit-on {quoted(condition)} holds.\nWiden the condition.")
        if is_weighted:
            problem += " with a weight above 0"
        worst = worst_columns(run, columns)
        raise PcaError(f"{problem}." + (f"\nThe columns with most missing: {worst}." if worst else ""))
    return moments
