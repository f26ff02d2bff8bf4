"""--categorical: one column of 0 and 1 (an indicator) for each level. The fit weights them as FAMD does."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl

from pca_cli.arrays import Indices
from pca_cli.engine.dataset import Dataset
from pca_cli.engine.ledger import Ledger
from pca_cli.engine.stream import Stream
from pca_cli.errors import PcaError
from pca_cli.options import PrepareOptions
from pca_cli.options.shaping import FILLING_RULES
from pca_cli.recipe.expr.keys import UNSEEN, places_among, warnings_about_zeros, without_trailing_zeros
from pca_cli.recipe.levels import MAX_LEVELS, count_levels, sorted_levels
from pca_cli.recipe.steps.step import PreparingStep, require_sound
from pca_cli.table.block import Block, has_nan
from pca_cli.table.coded import CodedText
from pca_cli.table.columns import Columns
from pca_cli.table.counts import Count
from pca_cli.wording import argument, counted, listing, quoted

_MISSING = UNSEEN - 1  # in place of a position among the levels
_FEWEST_ROWS_JUDGED = 5  # with fewer, a level for each row can be chance


class Categorical(PreparingStep, frozen=True, tag="categorical"):
    is_costly = False
    is_reversible = True

    levels: dict[str, Sequence[str]]  # of each column
    keeps_zeros: bool = False  # 1.10 and 1.1 are two levels, which they weren't in models of format 1 or 2

    @classmethod
    def fit(cls, dataset: Dataset, options: PrepareOptions) -> Self | None:
        if not (names := dataset.columns.categorical):
            return None
        counts: dict[str, Counter[str]] = {name: Counter() for name in names}
        for found in dataset.map(partial(_count, names, options.missing in FILLING_RULES)):
            for name in names:
                counts[name].update(found[name])
                if len(counts[name]) > MAX_LEVELS:
                    raise _not_categories(name, f"has over {MAX_LEVELS:,} levels, which is the limit", counts[name])
        for name, levels in counts.items():
            if not levels:
                raise PcaError(
                    f"--categorical {quoted(name)} has no level in any complete row.\nLeave it out, or choose "
                    "--missing mean or --missing impute."
                )
            if len(levels) == levels.total() >= _FEWEST_ROWS_JUDGED:
                raise _not_categories(name, "has a different level in every row", levels)
            for warning in warnings_about_zeros(name, pl.Series(list(levels))):
                dataset.warn(warning)
        return cls({name: sorted_levels(levels) for name, levels in counts.items()}, keeps_zeros=True)

    def output_columns(self, columns: Columns) -> Columns:
        require_sound(len(self.levels) == len(columns.categorical) and all(self.levels.values()))
        indicators = {f"{name}={level}": name for name, levels in self.levels.items() for level in levels}
        if clashes := sorted(indicators.keys() & set(columns.fitted)):
            raise PcaError(f"--categorical would make a second column called {listing(clashes)}.\nRename that one.")
        return columns._replace(fitted=[*columns.fitted, *indicators], indicators=indicators)

    def attach(self, rows: Stream) -> Stream:
        columns = rows.columns  # which may spell the names otherwise than the training file did
        return rows.then(partial(self._apply, columns.categorical), self.output_columns(columns), self.is_costly)

    def invert(self, block: Block) -> Block:
        """Give each row the level whose indicator comes out highest."""
        numeric = start = block.values.shape[1] - sum(map(len, self.levels.values()))
        texts = {}
        for name, levels in self.levels.items():
            indicators = block.values[:, start : start + len(levels)]
            best = pl.Series(np.where(np.isnan(indicators[:, 0]), len(levels), indicators.argmax(axis=1)))
            texts[name] = pl.Series([*levels, None], dtype=pl.String).gather(best)
            start += len(levels)
        return block._replace(values=block.values[:, :numeric], texts={**texts, **block.texts})

    def keywords(self) -> dict[str, Any]:
        return {}  # `Select` names the columns

    def describe(self) -> list[str]:
        columns = listing([f"{name} ({len(levels):,})" for name, levels in self.levels.items()])
        return [f"--categorical: one indicator column for each level of {columns}, weighted as in FAMD"]

    def warnings(self, ledger: Ledger) -> list[str]:
        if (unseen := ledger.find(_Unseen)) is None or not unseen.cells:
            return []
        return [
            f"Levels that the fit never saw count as missing, in {counted(unseen.cells, 'cell')}: "
            f"{listing(unseen.examples)}."
        ]

    def _apply(self, names: Sequence[str], block: Block) -> Block:
        block = block.with_gaps_marked()
        start = numeric = block.values.shape[1]
        values = np.empty((block.rows, numeric + sum(map(len, self.levels.values()))), order="F")
        values[:, :numeric] = block.values
        gaps = None if block.gaps is None else np.pad(block.gaps, ((0, 0), (0, values.shape[1] - numeric)))
        unseen = _Unseen(0, [])
        for name, levels in zip(names, self.levels.values(), strict=True):
            places = self._places(block.coded[name], levels)
            indicators = values[:, start : start + len(levels)]
            np.equal(np.arange(len(levels))[:, None], places, out=indicators.T)
            if (lacking := places < 0).any():
                indicators[lacking] = np.nan
                gaps = np.zeros(values.shape, np.bool_) if gaps is None else gaps
                gaps[:, start] = lacking  # one cell is missing, however many indicators it has
                counts = count_levels(block.coded[name].take(places == UNSEEN))
                unseen += _Unseen(counts.total(), [f"{name}={level}" for level in counts])
            start += len(levels)
        return block._replace(values=values, gaps=gaps).counting(unseen)

    def _places(self, column: CodedText, levels: Sequence[str]) -> Indices:
        """Return each row's place among the levels, which is negative if its level is missing or unseen."""
        cells = column.values.drop_nulls()
        if not self.keeps_zeros:
            cells = cells.zip_with(cells.is_in(list(levels)), without_trailing_zeros(cells))
        places = np.full(len(column.values), _MISSING, np.intp)
        places[column.values.is_not_null().to_numpy()] = places_among(cells.to_list(), levels)
        return places[column.codes]


class _Unseen(Count, frozen=True):
    cells: int
    examples: list[str]

    def __add__(self, later: "_Unseen") -> "_Unseen":
        return _Unseen(self.cells + later.cells, list(dict.fromkeys(self.examples + later.examples))[:5])


def _count(names: Sequence[str], fills_gaps: bool, block: Block) -> dict[str, Counter[str]]:
    """Count the levels in the rows that will be fitted. A level of other rows would get an indicator of zeros."""
    fitted = np.ones(block.rows, np.bool_) if block.fitted is None else block.fitted.copy()
    if not fills_gaps:
        if has_nan(block.values):
            fitted &= ~np.isnan(block.values).any(axis=1)
        for name in names:
            if (column := block.coded[name]).values.has_nulls():
                fitted &= column.values.is_not_null().to_numpy()[column.codes]
    return {name: count_levels(block.coded[name].take(fitted)) for name in names}


def _not_categories(name: str, problem: str, levels: Counter[str]) -> PcaError:
    return PcaError(
        f"--categorical {quoted(name)} {problem} ({listing(list(levels), 3)}), so it can't be used as a "
        f"category.\nTake it out of --categorical. To name the points by it, give --annotate {argument(name)}."
    )
