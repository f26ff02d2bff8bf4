"""Warnings about scores that rest more on filled-in cells than on the data."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from pca_cli.arrays import Floats, Indices
from pca_cli.commands.common.account import FEWEST_NEW_ROWS
from pca_cli.commands.common.run import Run
from pca_cli.commands.common.scoring import Gatherer, ScoredBlock, row_names
from pca_cli.core.fit import Fit
from pca_cli.core.rows import take_rows
from pca_cli.recipe.steps.missing import Missing, cell_names, count_cells
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns
from pca_cli.wording import counted, listing, printable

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


def filling_gatherers(fit: Fit, missing: Missing, columns: Columns) -> dict[str, Gatherer]:
    """Give the gatherer of a `Filling`, if gaps are filled."""
    cells = count_cells(columns)

    def gather(result: ScoredBlock) -> Filling:
        block = result.block
        gaps = np.zeros(block.rows, np.intp) if block.gaps is None else np.count_nonzero(block.gaps, axis=1)
        if block.scored is not None:
            gaps[~block.scored] = 0
        thin = np.flatnonzero(gaps * 2 > cells)
        extremes = _Extremes.of(fit, result, np.flatnonzero(gaps)) if missing.rule == "impute" else None
        return Filling(len(thin), _named(block.take(thin[:_MOST_NAMED]), columns) if len(thin) else [], extremes)

    return {"filling": gather} if missing.fills_gaps else {}


def warn_of_filling(run: Run, fit: Fit, columns: Columns, filling: Filling | None) -> None:
    """Name the rows and the columns that are over half filled in, and the filled values that are implausible."""
    if filling is None:
        return
    if filling.thin_rows:
        names = "; ".join(filling.thin_names)
        if others := filling.thin_rows - len(filling.thin_names):
            names += f" and {others:,} more"
        run.say.warn(
            f"Over half of the cells are filled in for {counted(filling.thin_rows, 'row')}, so those scores say "
            f"little: {names}. --diagnostics counts each row's filled cells."
        )
    _warn_of_thin_columns(run, columns)
    if filling.extremes is not None:
        _warn_of_far_values(run, fit, columns, filling.extremes)


def _warn_of_thin_columns(run: Run, columns: Columns) -> None:
    shaped, unscored, earliest = map(run.ledger.count, ("shaped", "unscored", "without_earlier_row"))
    rows, is_fitting = shaped - unscored - earliest, run.options.saved.model is None
    if rows < FEWEST_NEW_ROWS and not is_fitting:
        return
    filled, names = run.ledger.tallies.get("gaps", np.zeros(0)) - unscored, cell_names(columns)
    thin = [at for at in np.argsort(-filled, kind="stable").tolist() if filled[at] * 2 > rows]
    if thin:
        counts = listing([f"{printable(names[at], 30)} ({filled[at]:,} of {rows:,})" for at in thin], _MOST_NAMED)
        warning = f"Over half of the cells are filled in for {counted(len(thin), 'column')}: {counts}."
        run.say.warn(f"{warning} --max-missing 0.5 leaves such columns out." if is_fitting else warning)


def _warn_of_far_values(run: Run, fit: Fit, columns: Columns, extremes: _Extremes) -> None:
    scaling, ranges = fit.scaling, extremes.observed
    if run.options.saved.model is not None:
        ranges = np.maximum(ranges, scaling.origin * _SIGNS + _NORMAL_RANGE * scaling.deviation)
    with np.errstate(all="ignore"):
        beyond = np.where(scaling.varies & ~scaling.is_indicator, (extremes.filled - ranges) / ranges.sum(axis=0), 0)
    if not len(far := np.flatnonzero((beyond > _FAR).any(axis=0))):
        return
    worst = far[np.argsort(-beyond.max(axis=0)[far], kind="stable")].tolist()
    end, column = int(beyond[:, worst[0]].argmax()), worst[0]
    low, high = ranges[:, column] * _SIGNS[:, 0]
    place = extremes.origins[end, column].place(int(extremes.lines[end, column]), columns.fitted[column])
    names = listing([columns.fitted[at] for at in worst], _MOST_NAMED)
    run.say.warn(
        f"Some filled values are far outside the range of {names}. "
        f"The worst is {extremes.filled[end, column] * _SIGNS[end, 0]:.4g}, at {place}, which otherwise runs from "
        f"{low:.4g} to {high:.4g}. Look at that row's other cells, or fill with --missing mean."
    )


def _named(block: Block, columns: Columns) -> list[str]:
    """Give each row's place, after its name if it has one."""
    places = map(block.origin.within, block.lines.tolist())
    names = zip(row_names(block, columns), places, strict=True)
    return [f"{printable(name, 40)} ({place})" if name else place for name, place in names]
