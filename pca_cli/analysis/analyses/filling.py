"""Warnings about scores that rest more on filled-in cells than on the data."""

from typing import Self

import numpy as np
import polars as pl
from msgspec import Struct
from numpy.typing import NDArray

from pca_cli.analysis.account import FEWEST_NEW_ROWS
from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.analysis.run import Run
from pca_cli.analysis.scoring import ScoredBlock, row_names
from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.core.fit import Fit
from pca_cli.core.rows import take_rows
from pca_cli.recipe.steps.missing import cell_names, count_cells
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns
from pca_cli.wording import counted, listing, printable

FILLED = "filled"
_MOST_NAMED = 5
_FAR = 0.25  # of the width of a column's range
_NORMAL_RANGE = 3  # deviations either side of the mean. A model doesn't hold its columns' ranges
_SIGNS = np.array([[-1.0], [1.0]])


class _Extremes(Struct, frozen=True):
    """The two ends of each column. Each array is (2, p), and row 0, for the low end, is negated."""

    observed: Floats
    filled: Floats  # -inf if no cell was filled
    lines: Indices  # of those filled values
    origins: NDArray[np.object_]

    @classmethod
    def of(cls, fit: Fit, result: ScoredBlock, filled_rows: Indices) -> "_Extremes":
        block = result.block
        observed = np.array(
            [-np.fmin.reduce(block.values, initial=np.inf), np.fmax.reduce(block.values, initial=-np.inf)]
        )
        origins = np.empty(observed.shape, object)
        origins.fill(block.origin)
        if not len(filled_rows):
            return cls(observed, np.full(observed.shape, -np.inf), np.zeros(observed.shape, np.intp), origins)
        values = result.scored.centred_cells(filled_rows) + fit.scaling.origin
        signed = np.where(np.isnan(take_rows(block.values, filled_rows)), values * _SIGNS[:, None], -np.inf)
        return cls(observed, signed.max(axis=1), block.lines[filled_rows][signed.argmax(axis=1)], origins)

    def __add__(self, later: "_Extremes") -> "_Extremes":
        is_farther = later.filled > self.filled
        return _Extremes(
            np.maximum(self.observed, later.observed),
            np.maximum(self.filled, later.filled),
            np.where(is_farther, later.lines, self.lines),
            np.where(is_farther, later.origins, self.origins),
        )


class Filling(Struct, frozen=True):
    """What was filled in, in some rows."""

    thin_rows: int  # those that are over half filled in
    thin_names: list[str]  # of the first few
    extremes: _Extremes | None  # None for means, which are always within the range

    def __add__(self, later: "Filling") -> "Filling":
        extremes = None if self.extremes is None or later.extremes is None else self.extremes + later.extremes
        return Filling(self.thin_rows + later.thin_rows, (self.thin_names + later.thin_names)[:_MOST_NAMED], extremes)


class FillingAnalysis(Analysis, frozen=True):
    fit: Fit
    columns: Columns
    is_imputed: bool
    counts_cells: bool  # in a column of the output

    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        if not (missing := prepared.model.recipe.missing).fills_gaps:
            return None
        return cls(
            prepared.model.fit, prepared.columns, missing.rule == "impute", prepared.run.options.output.diagnostics
        )

    @property
    def added_names(self) -> list[str]:
        return [FILLED] if self.counts_cells else []

    def added_columns(self, scored: ScoredBlock) -> list[pl.Series]:
        return [pl.Series(_filled_cells(scored.block))] if self.counts_cells else []

    def gather(self, scored: ScoredBlock) -> Filling:
        filled = _filled_cells(scored.block)
        thin = np.flatnonzero(is_mostly_filled(scored.block, self.columns))
        names = _named(scored.block.take(thin[:_MOST_NAMED]), self.columns) if len(thin) else []
        extremes = _Extremes.of(self.fit, scored, np.flatnonzero(filled)) if self.is_imputed else None
        return Filling(len(thin), names, extremes)

    def conclude(self, total: Filling, prepared: Prepared) -> None:
        """Name the rows and the columns that are over half filled in, and the filled values that are implausible."""
        run = prepared.run
        if total.thin_rows:
            names = "; ".join(total.thin_names)
            if others := total.thin_rows - len(total.thin_names):
                names += f" and {others:,} more"
            run.journal.warn(
                f"Over half of the cells are filled in for {counted(total.thin_rows, 'row')}, so those scores say "
                f"little: {names}. --diagnostics counts each row's filled cells."
            )
        _warn_of_thin_columns(run, self.columns)
        if total.extremes is not None:
            _warn_of_far_values(run, self.fit, self.columns, total.extremes)


def is_mostly_filled(block: Block, columns: Columns) -> Mask:
    """Mark the rows in which over half of the cells are filled in."""
    return _filled_cells(block) * 2 > count_cells(columns)


def _filled_cells(block: Block) -> Indices:
    """Count each row's filled cells. A row that gets no score has none."""
    if block.gaps is None:
        return np.zeros(block.rows, np.intp)
    counts: Indices = np.count_nonzero(block.gaps, axis=1)
    return counts if block.scored is None else np.where(block.scored, counts, 0)


def _warn_of_thin_columns(run: Run, columns: Columns) -> None:
    unscored = run.row_counts.unscored
    rows, is_fitting = run.row_counts.rows - unscored - run.earliest_rows, run.is_training
    if rows < FEWEST_NEW_ROWS and not is_fitting:
        return
    filled, names = run.row_counts.gaps_by_column(columns) - unscored, cell_names(columns)
    thin = [at for at in np.argsort(-filled, kind="stable").tolist() if filled[at] * 2 > rows]
    if thin:
        counts = listing([f"{printable(names[at], 30)} ({filled[at]:,} of {rows:,})" for at in thin], _MOST_NAMED)
        warning = f"Over half of the cells are filled in for {counted(len(thin), 'column')}: {counts}."
        run.journal.warn(f"{warning} --max-missing 0.5 leaves such columns out." if is_fitting else warning)


def _warn_of_far_values(run: Run, fit: Fit, columns: Columns, extremes: _Extremes) -> None:
    scaling, ranges = fit.scaling, extremes.observed
    if not run.is_training:
        ranges = np.maximum(ranges, scaling.mean * _SIGNS + _NORMAL_RANGE * scaling.deviation)
    with np.errstate(all="ignore"):
        beyond = np.where(scaling.varies & ~scaling.is_indicator, (extremes.filled - ranges) / ranges.sum(axis=0), 0)
    if not len(far := np.flatnonzero((beyond > _FAR).any(axis=0))):
        return
    worst = far[np.argsort(-beyond.max(axis=0)[far], kind="stable")].tolist()
    end, column = int(beyond[:, worst[0]].argmax()), worst[0]
    low, high = ranges[:, column] * _SIGNS[:, 0]
    place = extremes.origins[end, column].place(int(extremes.lines[end, column]), columns.fitted[column])
    names = listing([columns.fitted[at] for at in worst], _MOST_NAMED)
    run.journal.warn(
        f"Some filled values are far outside the range of {names}. "
        f"The worst is {extremes.filled[end, column] * _SIGNS[end, 0]:.4g}, at {place}, which otherwise runs from "
        f"{low:.4g} to {high:.4g}. Look at that row's other cells, or fill with --missing mean."
    )


def _named(block: Block, columns: Columns) -> list[str]:
    """Give each row's place, after its name if it has one."""
    places = map(block.origin.within, block.lines.tolist())
    names = zip(row_names(block, columns), places, strict=True)
    return [f"{printable(name, 40)} ({place})" if name else place for name, place in names]
