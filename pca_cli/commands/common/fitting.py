"""Fitting a dataset, choosing the components' signs, and saying how it was done."""

from collections.abc import Sequence

import numpy as np

from pca_cli.commands.common.account import describe_input, judge_gaps, worst_columns
from pca_cli.commands.common.run import Run
from pca_cli.commands.common.scoring import Scorer
from pca_cli.core import signs
from pca_cli.core.associations import NumberSums
from pca_cli.core.fit import Fit
from pca_cli.core.fitting.method import Fitted, fit_rows
from pca_cli.core.moments import Moments, measure
from pca_cli.engine.dataset import Dataset
from pca_cli.errors import PcaError
from pca_cli.model.model import Model
from pca_cli.present.findings import Components, Rotated
from pca_cli.recipe.steps.missing import Missing
from pca_cli.recipe.steps.step import Step
from pca_cli.system import memory
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns
from pca_cli.table.names import Names
from pca_cli.wording import argument, counted, listing, quoted

_MATRICES = {
    "standard": "PCA of the correlation matrix (columns standardised)",
    "pareto": "PCA with Pareto scaling (columns divided by the root of their deviation)",
    "none": "PCA of the covariance matrix (columns centred, not scaled)",
}
_CONVENTIONS = {"sklearn": "scikit-learn's", "prcomp": "prcomp's", "factominer": "FactoMineR's"}
_LEAST_CONGRUENCE = 0.7
_MANY_SET_ASIDE = 0.23
_WORK_FOR_THREADS = 1e9  # in multiplications; below it, BLAS's threads cost more than they save


def fit_dataset(run: Run, steps: Sequence[Step], missing: Missing, dataset: Dataset, is_lazy: bool = False) -> Fitted:
    """The first pass here reads the input, unless a step has. So this is also where the input is described.

    If `is_lazy`, the discarded eigenvalues may be left in `later_eigenvalues`.
    """
    columns, rows, pool = dataset.columns, dataset.training_rows(), run.reader.engine.pool
    moments = measure(rows)
    describe_input(run, steps, columns)
    judge_gaps(run, missing, columns)
    moments = _require_enough(run, moments, columns)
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
    run.say.note("Method", f"{method_of(fitted.fit)}; {fitted.route} route")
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
    options = fit.options
    method = f"{_MATRICES[options.scale]}, with {_CONVENTIONS[options.convention]} divisors"
    return method + "; scores whitened" * options.whiten + f"; {options.rotate} rotation" * bool(options.rotate)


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
    )


def with_chosen_signs(
    run: Run, fitted: Fitted, missing: Missing, dataset: Dataset, prefix: str, earlier: Model | None
) -> Fitted:
    """Apply --positive, or --align with the earlier model."""
    fit = fitted.fit
    if run.options.signs.positive:
        fit = _rising(run, Scorer(fit, missing, fitted.is_outlying), dataset, prefix)
    elif earlier is not None:
        fit = _aligned(run, fit, dataset.columns, prefix, earlier)
    return fitted._replace(fit=fit)


def _rising(run: Run, scorer: Scorer, dataset: Dataset, prefix: str) -> Fit:
    fit, columns = scorer.fit, dataset.columns
    known = Names(list(dict.fromkeys([*columns.table.all, *columns.fitted])), columns.table.table)
    names = known.select_in_order(run.options.signs.positive, "--positive")
    if len(names) > fit.k:
        raise PcaError(f"--positive names {len(names)} columns, and {counted(fit.k, 'component')} are kept.\nRaise -k.")
    for name in names:
        if name not in columns.fitted and name not in columns.amounts:
            fix = "Name a number column." if name in columns.supplementary else f"Add --supplementary {argument(name)}."
            if levels := [level for level, of in columns.indicators.items() if of == name]:
                fix = f"Name one of its levels, as in --positive {argument(levels[0])}."
                raise PcaError(f"--positive {quoted(name)} is categorical, so it has no direction.\n{fix}")
            raise PcaError(f"--positive {quoted(name)} is neither fitted nor a supplementary number column.\n{fix}")
    sums: dict[str, NumberSums] = {}
    if outside := [name for name in names if name not in columns.fitted]:

        def gather(block: Block) -> dict[str, NumberSums]:
            result = scorer.score(block)
            rows = slice(None) if (fitted := result.fitted) is None else fitted
            return {name: NumberSums.of(result.fitted_scores(), block.numbers[name][rows]) for name in outside}

        for found in dataset.map(gather):
            sums = {name: sums[name] + each if sums else each for name, each in found.items()}
    evidence = np.zeros(len(names))
    for at, name in enumerate(names):
        found_r = sums[name].correlations() if name in sums else fit.structure[:, columns.fitted.index(name)]
        evidence[at] = 0 if found_r is None else found_r[at]
        if abs(evidence[at]) < 0.1:
            run.say.warn(f"--positive: {prefix}{at + 1} hardly goes with {name} (r = {abs(evidence[at]):.2f}).")
    run.say.note("Signs", ", ".join(f"{prefix}{at} rises with {name}" for at, name in enumerate(names, 1)))
    return signs.with_positive(fit, evidence)


def _aligned(run: Run, fit: Fit, columns: Columns, prefix: str, earlier: Model) -> Fit:
    names = Names(earlier.columns, "the --align model")
    shared = {at: place for at, name in enumerate(columns.fitted) if (place := names.find(name)) is not None}
    if not shared:
        raise PcaError(f"--align: the model shares no column with this fit. It has {listing(earlier.columns)}.")
    congruence = signs.congruence(fit, earlier.fit, shared)
    run.say.note("Signs", f"{np.count_nonzero(congruence < 0)} of {counted(len(congruence), 'component')} changed sign")
    for at in np.flatnonzero(np.abs(congruence) < _LEAST_CONGRUENCE).tolist():
        run.say.warn(
            f"{prefix}{at + 1} no longer resembles the earlier model's (congruence {abs(congruence[at]):.2f})."
        )
    return signs.with_positive(fit, congruence)


def _require_enough(run: Run, moments: Moments | None, columns: Columns) -> Moments:
    if moments is None or moments.rows < 2:
        problem, given = (
            f"A fit needs 2 complete rows or more, and has {moments.rows if moments else 0}",
            run.options.columns,
        )
        if given.fit_on is not None:
            raise PcaError(f"{problem} where --fit-on {quoted(given.fit_on)} holds.\nWiden the condition.")
        problem += "" if given.weights is None else " with a weight above 0"
        worst = worst_columns(run, columns)
        raise PcaError(f"{problem}." + (f"\nThe columns with most missing: {worst}." if worst else ""))
    return moments
