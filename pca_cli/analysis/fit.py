"""Fitting a recipe and a PCA to a table."""

from collections.abc import Sequence

from pca_cli.analysis.account import describe_input
from pca_cli.analysis.analyses.order import ANALYSES
from pca_cli.analysis.components import default_prefix
from pca_cli.analysis.gaps import judge_gaps, worst_columns
from pca_cli.analysis.interface import Prepared
from pca_cli.analysis.model import Model
from pca_cli.analysis.model_loading import model_from
from pca_cli.analysis.run import Run
from pca_cli.analysis.signs import with_chosen_signs
from pca_cli.core.fit import Fit
from pca_cli.core.fitting.method import Fitted, fit_rows
from pca_cli.core.fitting.precision import is_precise_enough
from pca_cli.core.moments import Moments, measure
from pca_cli.engine.dataset import Dataset
from pca_cli.errors import PcaError
from pca_cli.recipe.recipe import Recipe, fit_steps, new_recipe
from pca_cli.recipe.stage import Stage
from pca_cli.recipe.steps.adjust import Adjust
from pca_cli.recipe.steps.missing import RowCounts
from pca_cli.recipe.steps.order import PREPARING_STEPS, SHAPING_STEPS
from pca_cli.recipe.steps.select import Select
from pca_cli.recipe.steps.step import Step
from pca_cli.system import memory
from pca_cli.table import sizes
from pca_cli.table.columns import Columns
from pca_cli.wording import counted, quoted

_MATRICES = {
    "standard": "PCA of the correlation matrix (columns standardised)",
    "pareto": "PCA with Pareto scaling (columns divided by the root of their deviation)",
    "none": "PCA of the covariance matrix (columns centred, not scaled)",
}
_UNCENTRED = {
    "standard": "columns divided by their deviation, not centred",
    "pareto": "columns divided by the root of their deviation, not centred",
    "none": "columns neither centred nor scaled",
}
_CONVENTIONS = {"sklearn": "scikit-learn's", "prcomp": "prcomp's", "factominer": "FactoMineR's"}
_MANY_SET_ASIDE = 0.23
_WORK_FOR_THREADS = 1e9  # in multiplications; below it, BLAS's threads cost more than they save


def fit(run: Run) -> Prepared:
    """Fit the steps and the components that the options ask for. Return the model, with its rows ready to score."""
    options = run.options
    earlier = None if options.signs.align is None else model_from(options.signs.align)
    _announce_rows(run)
    stage = Stage.start(run.reader, run.pass_through()._replace(interprets=True, is_fitting=True))
    shaping, stage = fit_steps(SHAPING_STEPS, stage, options)
    for analysis in ANALYSES:
        stage = stage.with_rows(analysis.observe(stage.rows, run))
    preparing, stage = fit_steps(PREPARING_STEPS, stage, options)
    prepared = fit_components(run, [*shaping, *preparing], Dataset.of(stage.rows))
    return with_chosen_signs(prepared, earlier)


def _announce_rows(run: Run) -> None:
    """Tell the output how many rows are sure to come, so that a format with a limit can refuse them early."""
    expect, shape = run.wanted.expect_rows, run.options.shape
    if expect is None or run.options.prepare.missing == "drop":
        return
    run.ledger.watch(RowCounts, lambda counts: expect(counts.rows))
    if not (shape.filter or shape.drop_time or shape.group_by):
        expect(run.reader.source.known_rows or 0)


def fit_components(run: Run, steps: Sequence[Step], dataset: Dataset, notes_k: bool = True) -> Prepared:
    """Fit the prepared rows, and note how. The input is described here too, since this may be its first pass."""
    columns, in_float32 = dataset.columns, _allows_float32(run, steps, dataset)
    moments = measure(dataset.training_rows(takes_float32=in_float32), in_float32=in_float32)
    recipe = new_recipe(run.reader, steps)
    describe_input(run, steps, columns)
    judge_gaps(run, recipe.missing, columns)
    moments = _require_enough(run, moments, columns, recipe.select.weights is not None)
    if (adjust := recipe.find(Adjust)) is not None:
        moments = moments._replace(spent_freedom=min(adjust.freedom, moments.rows - 2))
    return fit_moments(run, recipe, dataset, moments, notes_k)


def _allows_float32(run: Run, steps: Sequence[Step], dataset: Dataset) -> bool:
    """Tell whether the input is float32, and large enough to gain by float32 products."""
    is_float32 = any(isinstance(step, Select) and step.single_precision for step in steps)
    is_large = sizes.gains_by_float32(run.reader.source.known_rows, len(dataset.columns.fitted))
    return is_float32 and is_large and not run.options.fit.robust


def fit_moments(run: Run, recipe: Recipe, dataset: Dataset, moments: Moments, notes_k: bool = True) -> Prepared:
    """Fit the rows that have these moments, and note how."""
    try:
        fitted = _fit_rows(run, recipe, dataset, moments)
        is_settled = is_precise_enough(fitted.fit, moments)
    except PcaError:
        if moments.rounding is None:
            raise
        is_settled = False  # Rounding may have caused the error, or the numbers in its message.
    if not is_settled:
        in_float64 = measure(dataset.training_rows())
        assert in_float64 is not None
        fitted = _fit_rows(run, recipe, dataset, in_float64._replace(spent_freedom=moments.spent_freedom))
    run.journal.end_progress()
    route = "" if fitted.route == "covariance" else f"; {fitted.route} route"
    if fitted.moments.rounding is not None:
        route += "; products in float32"
    run.journal.note("Method", method_of(fitted.fit) + route)
    if notes_k:
        run.journal.note("Kept", fitted.k_reason)
    _describe_iterations(run, fitted)
    for warning in fitted.warnings:
        run.journal.warn(warning)
    prefix = default_prefix(fitted.fit) if run.options.output.prefix is None else run.options.output.prefix
    return Prepared(run, Model(recipe, list(dataset.columns.fitted), prefix, fitted.fit), dataset, fitted)


def _fit_rows(run: Run, recipe: Recipe, dataset: Dataset, moments: Moments) -> Fitted:
    columns, pool = dataset.columns, run.reader.engine.pool
    smaller, larger = sorted((moments.rows, len(columns.fitted)))
    # Products that the first pass took are not taken again.
    work = smaller**2 * (larger if moments.products is None else smaller)
    with pool.blas_threads(pool.cores if work > _WORK_FOR_THREADS else 1):
        return fit_rows(
            dataset.training_rows(),
            moments,
            run.options.fit,
            columns.fitted,
            columns.is_indicator,
            recipe.missing.rule,
            run.journal.progress,
            memory.require,
        )


def _describe_iterations(run: Run, fitted: Fitted) -> None:
    fit = fitted.fit
    if fit.options.robust:
        offered = fit.rows + fitted.set_aside
        share = fitted.set_aside / offered
        run.journal.note(
            "Robust", f"{fitted.set_aside:,} of {counted(offered, 'row')} set aside as outlying ({share:.1%})"
        )
        if share > _MANY_SET_ASIDE:
            run.journal.warn(
                f"--robust set aside {share:.0%} of the rows, and it assumes that at least 75% belong together. The "
                "table may hold several groups, or skewed columns that need --log."
            )
    if fitted.imputing_steps:
        steps = counted(fitted.imputing_steps, "step")
        run.journal.note("Imputed", f"by regularised iterative PCA with {counted(fit.k, 'component')}, in {steps}")


def method_of(fit: Fit) -> str:
    """Describe the scaling, the divisors and any whitening or rotation, in one line."""
    options = fit.options
    if options.no_center:
        parts = [
            f"truncated SVD ({_UNCENTRED[options.scale]}), with {_CONVENTIONS[options.convention]} divisors",
            "variances, shares and correlations are taken about 0",
        ]
    elif (options.scale, options.convention) == ("standard", "sklearn"):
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
