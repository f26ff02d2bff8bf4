"""The scoring pass, which feeds the writers and every analysis."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from pca_cli.analysis.account import account_for_rows, describe_input, fitted_entries
from pca_cli.analysis.analyses.order import ANALYSES
from pca_cli.analysis.components import chosen_axes
from pca_cli.analysis.gaps import judge_gaps
from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.analysis.model import Model
from pca_cli.analysis.result import Result
from pca_cli.analysis.run import Run
from pca_cli.analysis.scoring import Scorer
from pca_cli.analysis.writing import added_up, making_way, require_no_clash, write_rows
from pca_cli.options import Options
from pca_cli.recipe.reader import Reading
from pca_cli.recipe.recipe import apply_recipe
from pca_cli.table.block import Block
from pca_cli.write.writers.tables import OutputBlock, TableWriter

DIAGNOSTICS = ["T2", "Q", "cos2"]


def reading_of_new_rows(model: Model, options: Options) -> Reading:
    """Say how to read rows for a saved model. Those of a slow pipe are handed on as they arrive."""
    return model.recipe.reading(options)._replace(live=True)


def prepare(run: Run, model: Model) -> Prepared:
    """Make new rows ready to be scored, by the recipe of a saved model."""
    model = model.for_new_rows(run.options)
    return Prepared(run, model, apply_recipe(run.reader, model.recipe, run.pass_through(model.analysis_keywords)))


def analyse(prepared: Prepared, writers: Sequence[TableWriter] = ()) -> Result:
    """Score the rows in one pass, hand the scores to the writers, and conclude each analysis that the run uses."""
    run, model, columns = prepared.run, prepared.model, prepared.columns
    chosen_axes(run.options.plots, model.fit.k)  # so that a wrong --axes stops the run before any row is written
    analyses = [analysis for kind in ANALYSES if (analysis := kind.plan(prepared)) is not None]
    scoring = _Scoring.of(prepared, analyses)
    totals: list[Any] = [None] * len(analyses)

    def add(parts: list[Any]) -> None:
        totals[:] = map(added_up, totals, parts)

    written = write_rows(run, prepared.rows, writers, scoring.names, scoring.run, add, takes_float32=True)
    if prepared.fitted is None:  # new rows have only now been read
        describe_input(run, model.recipe.steps, columns)
        judge_gaps(run, model.recipe.missing, columns)
    conclusions = [analysis.conclude(total, prepared) for analysis, total in zip(analyses, totals, strict=True)]
    entries = [] if prepared.fitted is None else fitted_entries(run, model.recipe, prepared.fitted)
    account = account_for_rows(run, model.recipe, entries, written, prepared.fitted)
    return Result.of(prepared, account, conclusions)


class _Scoring(NamedTuple):
    """What is done with each block."""

    scorer: Scorer
    analyses: Sequence[Analysis]
    names: list[str]  # of all the output's columns
    kept: Sequence[str]
    has_diagnostics: bool
    is_vector: bool
    single_precision: bool

    @classmethod
    def of(cls, prepared: Prepared, analyses: Sequence[Analysis]) -> "_Scoring":
        options, kept, components = prepared.run.options.output, prepared.columns.kept, prepared.components.names
        scores = components if options.vector is None else [options.vector]
        others = list(DIAGNOSTICS) if options.diagnostics else []
        added = [name for analysis in analyses for name in analysis.added_names]
        others += added
        kept_names = making_way(prepared.run, kept, added)
        require_no_clash(kept_names, [*scores, *others], components)
        require_no_clash(scores, others, components)
        single_precision = prepared.model.recipe.select.single_precision
        names = [*kept_names, *scores, *others]
        return cls(
            prepared.scorer, analyses, names, kept, options.diagnostics, options.vector is not None, single_precision
        )

    def run(self, block: Block) -> tuple[OutputBlock, list[Any]]:
        """Score a block, and return its output with each analysis's part."""
        scored, added = self.scorer.score(block), dict[str, pl.Series]()
        if any(analysis.reads_values for analysis in self.analyses):
            scored = scored._replace(block=block.in_float64())
        for analysis in self.analyses:
            added.update(zip(analysis.added_names, analysis.added_columns(scored), strict=True))
        scored, numbers = scored._replace(added=added), scored.scored.scores
        if self.has_diagnostics:
            numbers = np.vstack((numbers.T, *scored.scored.distances)).T
        output = OutputBlock(
            [block.texts[name] for name in self.kept],
            numbers,
            list(added.values()),
            block.lines,
            vectors=[range(self.scorer.fit.k)] if self.is_vector else [],
            single_precision=self.single_precision,
        )
        return output, [analysis.gather(scored) for analysis in self.analyses]
