"""Scoring a block with a fit."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.core.fit import Fit, Scored
from pca_cli.core.rows import Rows
from pca_cli.recipe.steps.missing import Missing
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns
from pca_cli.values.text import as_text


class ScoredBlock(NamedTuple):
    block: Block
    scored: Scored
    set_aside: Mask | None  # under --robust, the rows that the fit left out
    added: Mapping[str, pl.Series] = {}  # the columns that the analyses add to the output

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


class Scorer(NamedTuple):
    fit: Fit
    missing: Missing
    is_outlying: Callable[[Floats], Mask] | None = None  # given when the rows are those that a robust fit was offered

    def score(self, block: Block) -> ScoredBlock:
        set_aside = None
        if self.is_outlying is not None:
            set_aside, fitted = np.zeros(block.rows, np.bool_), block.fitted
            offered, _ = block.in_float64().training_rows()
            set_aside[slice(None) if fitted is None else fitted] = self.is_outlying(offered)
        return ScoredBlock(block, self.fit.score(block.values, self.missing.rule), set_aside)


def whole_numbers(values: Indices, is_known: Mask) -> pl.Series:
    """Make a column for the output, which is empty in the rows that aren't known."""
    return pl.Series(values, dtype=pl.Int64).scatter(np.flatnonzero(~is_known), None)


def row_names(block: Block, columns: Columns, rows: Indices | slice = slice(None)) -> list[str]:
    """Name each of a few rows by --annotate, its keys or its first kept cell. A name is empty if there is none."""
    naming = (
        [columns.annotate] if columns.annotate and columns.annotate in block.texts else columns.keys or columns.kept[:1]
    )
    cells = [as_text(block.texts[name][rows]).fill_null("").to_list() for name in naming if name in block.texts]
    return [", ".join(row) for row in zip(*cells, strict=True)] or [""] * len(block.lines[rows])
