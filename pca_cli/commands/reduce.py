"""pca reduce: fit, and write the scores."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from pca_cli.commands.common.account import Entries, account_for_rows, summarise
from pca_cli.commands.common.dominance import LargestScores, warn_of_dominant_rows
from pca_cli.commands.common.filling import filling_gatherers, warn_of_filling
from pca_cli.commands.common.fitting import components_of, default_prefix, fit_dataset
from pca_cli.commands.common.interpreting import statistics_finder, supplementary_gatherers, supplementary_results
from pca_cli.commands.common.plotting.drawing import chosen_axes, draw, findings_of
from pca_cli.commands.common.run import Call, Run, open_run
from pca_cli.commands.common.scoring import Gatherer, ScoredBlock, Scorer, fit_summary, write_scores
from pca_cli.commands.common.signs import with_chosen_signs
from pca_cli.commands.common.tables import all_tables, loadings_table
from pca_cli.core.associations import Supplementary
from pca_cli.core.calibration import Calibration, TrainingDistances, cross_validation, needs_cross_validation
from pca_cli.core.fit import Fit
from pca_cli.core.fitting.decompose import LaterEigenvalues
from pca_cli.core.fitting.method import Fitted
from pca_cli.model.loading import model_from
from pca_cli.model.model import Model, TrainingRuns
from pca_cli.model.statistics import Statistics
from pca_cli.present.associations import show_associations
from pca_cli.present.findings import Components, Findings
from pca_cli.present.interpretation import Interpretation
from pca_cli.present.results import show_adequacy, show_loadings, show_variance
from pca_cli.recipe.recipe import Recipe, fit_recipe, new_reading, new_recipe
from pca_cli.recipe.steps.step import Step
from pca_cli.table.columns import Columns


class Reduced(Struct, dict=True):
    """The results besides the scores. The costly ones are computed on first use."""

    recipe: Recipe
    columns: Columns
    # For a Python caller, these two may hold only the kept eigenvalues. `fit` and `components` add the rest.
    scoring_fit: Fit
    scoring_components: Components
    later_eigenvalues: LaterEigenvalues | None
    cheap_summary: dict[str, Any]  # the part that needs no further computing
    find_statistics: Callable[[], Statistics]
    find_calibration: Callable[[], Calibration] | None
    runs: TrainingRuns | None
    partial_findings: Findings | None  # without their interpretation

    @cached_property
    def fit(self) -> Fit:
        return self.scoring_fit if self.later_eigenvalues is None else self.later_eigenvalues.add_to(self.scoring_fit)

    @cached_property
    def components(self) -> Components:
        return replace(self.scoring_components, eigenvalues=self.fit.eigenvalues, shares=self.fit.shares)

    @cached_property
    def statistics(self) -> Statistics:
        return self.find_statistics()

    @cached_property
    def interpretation(self) -> Interpretation:
        return self.statistics.interpretation(self.fit)

    @cached_property
    def model(self) -> Model:
        assert self.find_calibration is not None
        names, prefix = list(self.columns.fitted), self.components.prefix
        return Model(self.recipe, names, prefix, self.fit, self.find_calibration(), self.statistics, self.runs)

    @cached_property
    def findings(self) -> Findings:
        assert self.partial_findings is not None
        return replace(self.partial_findings, components=self.components, interpretation=self.interpretation)

    @cached_property
    def summary(self) -> dict[str, Any]:
        summary = self.cheap_summary | fit_summary(self.fit, self.components)
        if (adequacy := self.statistics.adequacy()) is None:
            return summary
        return summary | {
            "kmo": adequacy.kmo,
            "bartlett": {"chi2": adequacy.chi2, "df": adequacy.df, "p": adequacy.p},
        }


def reduce(call: Call) -> Reduced:
    options, is_for_python = call.options, call.collector is not None
    earlier = None if options.signs.align is None else model_from(options.signs.align)
    with open_run(call, new_reading(options)) as run:
        # A Python caller may ask for a plot or the model later, when the rows have gone.
        draws, makes_model = is_for_python or run.out.draws, is_for_python or "save_model" in run.out.files

        if makes_model:
            from pca_cli.commands.monitoring.history import history_gatherers, warn_of_history
            from pca_cli.commands.monitoring.runs import training_runs, with_training_runs

        passing = run.pass_through(draws)._replace(interprets=True, is_fitting=True)
        steps, dataset = fit_recipe(run.reader, options, passing, with_training_runs if makes_model else None)
        columns, missing = dataset.columns, Recipe.of_steps(steps).missing

        fitted = fit_dataset(run, steps, missing, dataset, is_lazy=is_for_python)
        prefix = default_prefix(fitted.fit) if options.output.prefix is None else options.output.prefix
        fitted = with_chosen_signs(run, fitted, missing, dataset, prefix, earlier)
        fit, recipe = fitted.fit, new_recipe(run.reader, options, steps)
        components = components_of(fit, columns.fitted, prefix, fitted)

        axes = chosen_axes(run, fit.k)
        plot_data = _PlotData(run, fit, columns, axes) if draws else None
        gatherers = supplementary_gatherers(columns, fitted) | (plot_data.gatherers if plot_data else {})
        gatherers["largest"] = partial(LargestScores.of, columns)
        gatherers |= filling_gatherers(fit, missing, columns)
        if makes_model:
            gatherers |= history_gatherers(run, columns)
        if makes_model and not needs_cross_validation(fit):
            gatherers["distances"] = partial(_training_distances, fit)
        scorer = Scorer(fit, missing, fitted.is_outlying, recipe.select.single_precision)
        written, totals = write_scores(run, dataset, scorer, components, gatherers)

        supplementary = supplementary_results(run, columns, recipe.select.supplementary, totals)
        is_weighted = recipe.select.weights is not None
        warn_of_dominant_rows(run, fit, components.names, totals["largest"], is_weighted)
        warn_of_filling(run, fit, columns, totals.get("filling"))
        if makes_model:
            warn_of_history(run, fit, columns, totals.get("history"))
        entries = account_for_rows(run, steps, _fitted_entries(run, fit, fitted.set_aside, is_weighted), written)
        summary = summarise(run, recipe.steps, columns, {}, written, fitted=fit.rows, set_aside=fitted.set_aside)
        summary["steps"] += [name for name in ("robust", "rotate") if getattr(options.fit, name)]
        has_adequacy = (
            makes_model or draws or run.out.takes_tables or "summary" in run.out.files or _shows_adequacy(run)
        )
        result = Reduced(
            recipe,
            columns,
            fit,
            components,
            fitted.later_eigenvalues,
            summary,
            statistics_finder(run, fitted, columns, supplementary, has_adequacy),
            _calibration_finder(fitted, totals.get("distances")) if makes_model else None,
            training_runs(run.ledger) if makes_model else None,
            plot_data.findings(steps, entries, components, totals) if plot_data else None,
        )
        if run.say.is_heard or options.output.explain:
            _show(run, result, fitted, supplementary)
        _write_files(run, result)
        return result


class _PlotData:
    """Gathers what the plots need. A run that draws nothing doesn't even import that code."""

    def __init__(self, run: Run, fit: Fit, columns: Columns, axes: tuple[int, ...]) -> None:
        from pca_cli.commands.common.judging import training_judge
        from pca_cli.commands.common.plotting.plot_sample import Sampler

        self._run, self._sampler, self._judge = run, Sampler(fit, axes, columns), training_judge(run, fit, columns)
        self.gatherers: dict[str, Gatherer] = {"sample": self._sampler.gather, "verdicts": self._judge.gather}

    def findings(
        self, steps: Sequence[Step], entries: Entries, components: Components, totals: dict[str, Any]
    ) -> Findings:
        points, outliers = self._sampler.points(totals["sample"]), self._judge.outliers(totals["verdicts"])
        rows = self._sampler.fit.rows
        return findings_of(self._run, steps, entries, components, points, outliers=outliers, fitted_rows=rows)


def _training_distances(fit: Fit, result: ScoredBlock) -> TrainingDistances:
    block = result.block
    return TrainingDistances.of(fit, block.values, result.scored, result.fitted, has_gaps=block.gaps is not None)


def _calibration_finder(fitted: Fitted, distances: TrainingDistances | None) -> Callable[[], Calibration]:
    return cross_validation(fitted) if distances is None else partial(distances.calibration, fitted.fit)


def _shows_adequacy(run: Run) -> bool:
    """Return whether stderr gives KMO and Bartlett's test, which are customary in the analysis of a questionnaire."""
    return run.options.fit.rotate is not None or run.options.fit.k == "auto"


def _show(run: Run, result: Reduced, fitted: Fitted, supplementary: Sequence[Supplementary]) -> None:
    if _shows_adequacy(run):
        show_adequacy(run.say, result.statistics.adequacy())
    show_variance(run.say, result.components)
    show_loadings(run.say, result.components)
    show_associations(run.say, supplementary, result.components.names)
    if run.options.output.explain:
        from pca_cli.commands.common.explain import explain

        explain(run.say.always, fitted, result.components)


def _fitted_entries(run: Run, fit: Fit, set_aside: int, is_weighted: bool) -> Entries:
    scored = run.ledger.count("shaped") - run.ledger.count("unscored") - run.ledger.count("without_earlier_row")
    reasons = []
    if run.options.columns.fit_on is not None:
        reasons.append("not matching --fit-on")
    if is_weighted:
        reasons.append("of weight 0")
    unfitted = (
        (f"{' or '.join(reasons)}, so scored but not fitted", scored - fit.rows - set_aside),
        ("set aside as outlying, so scored but not fitted", set_aside),
    )
    return [*(entry for entry in unfitted if entry[1]), ("fitted", fit.rows)]


def _write_files(run: Run, result: Reduced) -> None:
    out = run.out
    if "save_model" in out.files:
        out.files["save_model"].write(result.model.to_json())
    if "loadings" in out.files:
        out.write_table(out.files["loadings"], loadings_table(result.fit, result.components))
    if out.takes_tables:
        out.write_tables(all_tables(result.fit, result.components, result.interpretation))
    if out.draws:
        draw(run, result.findings)
    out.publish(run.say, result.summary if "summary" in out.files else result.cheap_summary)
