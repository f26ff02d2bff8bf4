"""Scoring a dataset with a fit, and gathering on the way what the plots and the statistics need."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from pca_cli.arrays import Floats, Mask
from pca_cli.commands.common.run import Run
from pca_cli.commands.common.writing import Written, require_no_clash, write_rows
from pca_cli.core.fit import Fit, Scored
from pca_cli.core.rows import Rows
from pca_cli.engine.dataset import Dataset
from pca_cli.present.findings import Components
from pca_cli.recipe.steps.missing import Missing
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns
from pca_cli.values.text import as_text
from pca_cli.write.writers.tables import OutputBlock

DIAGNOSTICS = ["T2", "Q", "cos2"]
FILLED, SET_ASIDE = "filled", "set_aside"


class ScoredBlock(NamedTuple):
    block: Block
    scored: Scored
    set_aside: Mask | None  # under --robust, the rows that the fit left out

    @property
    def fitted(self) -> Mask | None:
        """The rows that the fit learned from; None for all of them."""
        fitted = self.block.fitted
        if self.set_aside is None:
            return fitted
        return ~self.set_aside if fitted is None else fitted & ~self.set_aside

    def fitted_scores(self) -> Rows:
        scores = Rows(self.scored.scores, self.block.weights)
        return scores if (fitted := self.fitted) is None else scores.where(fitted)


Gatherer = Callable[[ScoredBlock], Any]  # its results are added up with +, in the blocks' order


class Scorer(NamedTuple):
    fit: Fit
    missing: Missing
    is_outlying: Callable[[Floats], Mask] | None = None  # given when the rows are those that a robust fit was offered
    single_precision: bool = False

    def score(self, block: Block) -> ScoredBlock:
        set_aside = None
        if self.is_outlying is not None:
            set_aside, fitted = np.zeros(block.rows, np.bool_), block.fitted
            set_aside[slice(None) if fitted is None else fitted] = self.is_outlying(block.training_rows()[0])
        return ScoredBlock(block, self.fit.score(block.values, self.missing.rule), set_aside)


def write_scores(
    run: Run, dataset: Dataset, scorer: Scorer, components: Components, gatherers: Mapping[str, Gatherer]
) -> Written:
    options, kept, k = run.options.output, dataset.columns.kept, scorer.fit.k
    has_diagnostics, is_vector = options.diagnostics, options.vector is not None
    counts_filled = has_diagnostics and scorer.missing.fills_gaps
    marks_set_aside = scorer.is_outlying is not None and all(writer.takes_kept_columns for writer in run.out.writers)
    scores = components.names if options.vector is None else [options.vector]
    others = list(DIAGNOSTICS) if has_diagnostics else []
    if counts_filled:
        others.append(FILLED)
    if marks_set_aside:
        others.append(SET_ASIDE)
    require_no_clash(run, kept, [*scores, *others])
    require_no_clash(run, scores, others)

    def compute(block: Block) -> tuple[OutputBlock, dict[str, Any]]:
        result = scorer.score(block)
        numbers = result.scored.scores
        if has_diagnostics:
            numbers = np.vstack((numbers.T, *result.scored.distances)).T
        marks = [pl.Series(_filled_cells(block))] if counts_filled else []
        marks += [pl.Series(result.set_aside)] if marks_set_aside else []
        output = OutputBlock(
            [block.texts[name] for name in kept],
            numbers,
            marks,
            block.lines,
            vectors=[range(k)] if is_vector else [],
            single_precision=scorer.single_precision,
        )
        return output, {name: gather(result) for name, gather in gatherers.items()}

    return write_rows(run, dataset, [*kept, *scores, *others], compute)


def row_names(block: Block, columns: Columns) -> list[str]:
    """Name each of a few rows by --annotate, its keys or its first kept cell. A name is empty if there is none."""
    naming = (
        [columns.annotate] if columns.annotate and columns.annotate in block.texts else columns.keys or columns.kept[:1]
    )
    cells = [as_text(block.texts[name]).fill_null("").to_list() for name in naming if name in block.texts]
    return [", ".join(row) for row in zip(*cells, strict=True)] or [""] * block.rows


def fit_summary(fit: Fit, components: Components) -> dict[str, Any]:
    return {
        "columns": list(components.columns),
        "k": fit.k,
        "mean": fit.scaling.origin,
        "scale": fit.scaling.scale,
        "eigenvalues": fit.eigenvalues,
        "variance_ratio": fit.shares,
        "components": fit.reported_loadings,
    } | ({} if fit.rotation is None else {"rotated_variance": fit.rotated_variance})


def _filled_cells(block: Block) -> Any:
    if block.gaps is None:
        return np.zeros(block.rows, np.int64)
    counts = np.count_nonzero(block.gaps, axis=1)
    return counts if block.scored is None else np.where(block.scored, counts, 0)
