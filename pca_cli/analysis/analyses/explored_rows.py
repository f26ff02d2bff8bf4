"""The rows and the columns that the report's explorer holds."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pca_cli.analysis.analyses.judging import Judge
from pca_cli.analysis.analyses.plot_columns import named_in_options, shown_columns
from pca_cli.analysis.analyses.points import first_components
from pca_cli.analysis.analyses.sampling import FARTHEST, Candidates, Details, SampleRule, details_of
from pca_cli.analysis.components import chosen_axes
from pca_cli.analysis.finding import Finding
from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.analysis.scoring import ScoredBlock
from pca_cli.arrays import Floats, Indices
from pca_cli.table.columns import Columns

EXPLORED_ROWS, EXPLORED_COMPONENTS = 50_000, 20
_MOST_COLUMNS, _MOST_BLAMED = 40, 6


class Blamed(NamedTuple):
    """The few fitted columns that are most to blame for each row's distances."""

    columns: Indices  # (n, few) positions among the fitted columns; -1 in a row that is within the limits
    shares: Floats  # (n, few) of the row's blame


class ExploredRows(Finding, frozen=True):
    """The n scored rows, in the input's order: all of them, or a sample with the extremes."""

    columns: Columns  # with only the roles that may be shown
    places: NDArray[np.int64]  # (n,) among all the rows, from 1
    components: list[int]  # those that `scores` has
    scores: Floats
    cells: Mapping[str, pl.Series]  # of the input's columns, as the output has them
    added: Mapping[str, pl.Series]  # the columns that come after the scores
    levels: Mapping[str, pl.Series] = {}  # of the input's columns that are loaded as categories
    weights: Floats | None = None
    blamed: Blamed | None = None  # only from `check`
    keeps_formulas: bool = False


def explored_kept_columns(columns: Columns) -> list[str]:
    """List the first kept columns, and any later ones that name or date the rows."""
    in_use = {*columns.keys, columns.time and columns.time.name}
    return [name for place, name in enumerate(columns.kept) if place < _MOST_COLUMNS or name in in_use]


class ExplorerAnalysis(Analysis, frozen=True):
    """Gathers no column that isn't in the scores or named in an option."""

    rule: SampleRule
    components: list[int]
    names: Sequence[str]
    judge: Judge | None = None  # that of a check, which finds each row's causes

    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        options, k = prepared.run.options, prepared.model.fit.k
        if options.output.report is None:
            return None
        axes, kept = chosen_axes(options.plots, k), explored_kept_columns(shown_columns(prepared))
        names = list(dict.fromkeys([*kept, *named_in_options(prepared)[:_MOST_COLUMNS]]))
        return cls(SampleRule(EXPLORED_ROWS, axes), first_components(axes, k, EXPLORED_COMPONENTS), names)

    def gather(self, scored: ScoredBlock) -> Candidates:
        return self.rule.gather(scored, partial(self._details, scored))

    def conclude(self, total: Candidates, prepared: Prepared) -> ExploredRows:
        rows = self.rule.conclude(total).rows
        arrays, cells, levels, added = rows.details
        written = levels | cells
        distances = {"T2": rows.t2, "Q": rows.q} if prepared.model.fit.discards else {"T2": rows.t2}
        return ExploredRows(
            shown_columns(prepared),
            rows.places,
            self.components,
            arrays["scores"].clip(-FARTHEST, FARTHEST),
            {name: written[name] for name in self.names if name in written},
            {name: pl.Series(values) for name, values in distances.items()} | added,
            levels,
            rows.weights,
            None if self.judge is None else Blamed(arrays["blamed_columns"], arrays["blamed_shares"]),
            prepared.run.options.output.keep_formulas,
        )

    def _details(self, scored: ScoredBlock, rows: Indices) -> Details:
        scores = np.column_stack([scored.scored.scores[:, index][rows] for index in self.components])
        arrays: dict[str, NDArray[Any]] = {"scores": scores}
        if self.judge is not None:
            arrays["blamed_columns"], arrays["blamed_shares"] = _blamed(self.judge, scored, rows)
        return details_of(scored, rows, arrays, self.names, scored.added)


@np.errstate(all="ignore")
def _blamed(judge: Judge, scored: ScoredBlock, rows: Indices) -> Blamed:
    """Find the columns that are most to blame in each of these rows that lies beyond a limit."""
    count = min(_MOST_BLAMED, len(judge.columns.fitted))
    columns, shares = np.full((len(rows), count), -1), np.zeros((len(rows), count))
    beyond = np.flatnonzero(judge.excess(scored)[rows] > 1)
    weights = judge.blame(judge.suspects(scored, rows[beyond])).weights
    columns[beyond] = np.argpartition(-weights, count - 1, axis=1)[:, :count]
    shares[beyond] = np.take_along_axis(weights, columns[beyond], axis=1) / weights.sum(axis=1, keepdims=True)
    return Blamed(columns, shares)
