"""pca check: flag the rows that don't fit a model, and judge the batch."""

from typing import Any

import numpy as np
import polars as pl

from pca_cli.commands.common.account import account_for_rows, describe_input, summarise, worst_columns
from pca_cli.commands.common.drawing import chosen_axes, draw, findings_of
from pca_cli.commands.common.fitting import components_of
from pca_cli.commands.common.judging import Judge, Verdicts
from pca_cli.commands.common.plot_sample import Sampler
from pca_cli.commands.common.run import Call, open_run
from pca_cli.commands.common.scoring import Scorer, fit_summary
from pca_cli.commands.common.writing import require_no_clash, write_rows
from pca_cli.core import limits
from pca_cli.core.calibration import Calibration
from pca_cli.core.fit import Fit
from pca_cli.engine.recipe import Recipe, apply_recipe
from pca_cli.errors import counted, listing
from pca_cli.model.loading import model_from
from pca_cli.options import CheckOptions
from pca_cli.output.results import show_outliers
from pca_cli.output.writers.tables import OutputBlock
from pca_cli.steps.missing import Missing
from pca_cli.table.dataset import Block, Columns

VERDICTS = ["T2", "Q", "outlier", "cause"]
_CROWD, _CROWD_ROWS = 0.25, 20


def check(call: Call) -> tuple[Recipe, Columns, dict[str, Any]]:
    options, say, model = call.options.check, call.say, model_from(call.options.saved.model)
    fit, seen = model.fit, None if options.limits == "textbook" else model.calibration
    recipe = model.recipe.for_new_rows(call.options)
    # Whatever the model did with incomplete rows, here each is written.
    recipe = recipe if recipe.missing.fills_gaps else recipe.with_step(Missing("skip"))
    with open_run(call, recipe.reading(call.options.join)._replace(live=True, empty_rows="amid")) as run:
        dataset = apply_recipe(run.reader, recipe, run.pass_through()._replace(names_rows=True))
        columns, scorer, draws = dataset.columns, Scorer(fit, recipe.missing), run.out.draws
        t2_limit, q_limit = limits.for_new_rows(fit, seen, 1 - options.confidence)
        judge = Judge(fit, columns, options.confidence, t2_limit, q_limit, True, len(call.inputs) > 1)
        sampler, components = (
            Sampler(fit, chosen_axes(run, fit.k), columns),
            components_of(fit, columns.fitted, model.prefix),
        )

        def compute(block: Block) -> tuple[OutputBlock, dict[str, Any]]:
            result = scorer.score(block)
            outlier, cause, verdicts = judge.judge(result)
            gathered = {"verdicts": verdicts} | ({"sample": sampler.gather(result)} if draws else {})
            distances = np.vstack(result.scored.distances[:2]).T
            if options.only_outliers:
                block, distances, cause, outlier = (
                    block.take(outlier),
                    distances[outlier],
                    cause.filter(outlier),
                    outlier[outlier],
                )
            kept = [block.texts[name] for name in columns.kept]
            return OutputBlock(kept, distances, [pl.Series(outlier), cause], block.lines), gathered

        require_no_clash(run, columns.kept, VERDICTS)
        written, totals = write_rows(run, dataset, [*columns.kept, *VERDICTS], compute)
        verdicts = totals["verdicts"]
        describe_input(run, recipe.steps, columns)
        how = (
            "textbook" if seen is None else "widened to the training rows" + ", cross-validated" * seen.cross_validated
        )
        say.note("Limits", how)
        if incomplete := run.ledger.count("incomplete"):
            worst = worst_columns(run, columns)
            say.warn(
                f"{counted(incomplete, 'incomplete row')}, counted as outliers. The columns with most missing: {worst}."
            )
        alarm = _alarm(verdicts, fit, seen, options)
        if verdicts.moved and options.max_outliers is not None:
            say.warn(_moved_columns(verdicts))
        entries = account_for_rows(
            run, recipe.steps, [("checked", verdicts.rows), ("outliers", verdicts.outliers)], written
        )
        outliers = judge.outliers(verdicts, alarm)
        show_outliers(say, outliers)
        if draws:
            points = sampler.points(totals["sample"])
            draw(
                run,
                findings_of(run, recipe.steps, entries, components, points, outliers=outliers, fitted_rows=fit.rows),
            )
        found = {"outliers": verdicts.outliers, "t2_limit": t2_limit, "q_limit": q_limit}
        found |= {"alarm": alarm is not None, "alarm_reason": alarm, **fit_summary(fit, components)}
        run.out.publish(say, summary := summarise(run, recipe.steps, columns, found, written))
    say.line()
    if alarm is None:
        say.line(("No alarm: ", "bold green"), "this batch is within what the model allows.")
    else:
        say.alert("alarm", alarm)
    return recipe, columns, summary


def _moved_columns(verdicts: Verdicts) -> str:
    return f"Columns that were constant in training have moved: {listing(sorted(verdicts.moved))}."


def _alarm(verdicts: Verdicts, fit: Fit, seen: Calibration | None, options: CheckOptions) -> str | None:
    """Some normal rows are always outliers, so it is the batch that is judged."""
    counts = f"{verdicts.outliers:,} of {counted(verdicts.rows, 'row')} are outliers"
    if (allowed := options.outliers_allowed(verdicts.rows)) is not None:
        return (
            f"{counts}, which is over --max-outliers {options.max_outliers}." if verdicts.outliers > allowed else None
        )
    if verdicts.rows >= _CROWD_ROWS and verdicts.outliers > _CROWD * verdicts.rows:
        return f"{counts}, which is over a quarter."
    if verdicts.moved:
        return _moved_columns(verdicts)
    # The chance of a false alarm is shared among the rows, and between the two distances.
    tail = (1 - options.confidence) / (2 * verdicts.rows)
    farthest = limits.for_farthest_row(fit, seen, tail)
    for name, largest, limit in (
        ("T²", verdicts.largest_t2, farthest.t2),
        ("Q", verdicts.largest_q, farthest.q),
    ):
        if limit is not None and largest > limit and verdicts.outliers:
            return (
                f"A row has {name} {largest:.4g}, further out than the {limit:.4g} that a batch of "
                f"{counted(verdicts.rows, 'row')} explains; {counts}."
            )
    return None
