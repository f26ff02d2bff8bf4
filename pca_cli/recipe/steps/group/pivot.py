"""--pivot: spreading each fitted column over the values of another column."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats, Indices
from pca_cli.recipe.expr.keys import UNSEEN, places_among, warnings_about_zeros
from pca_cli.recipe.expr.sorting import sort_order
from pca_cli.recipe.steps.group.grouping import AggregatedColumn, Grouping
from pca_cli.system import memory
from pca_cli.table.coded import CodedText, Codes
from pca_cli.table.sizes import refuse_many_columns
from pca_cli.values.numbers import NumberFormat
from pca_cli.values.text import as_text
from pca_cli.wording import counted, listing, quoted

EMPTY_VALUE = "(empty)"


class PivotPlan(NamedTuple):
    """What a pivot learns from the training rows."""

    values: Sequence[str] = ()
    not_counts: Sequence[int] = ()  # positions among the spread measures: sums whose absent cells are missing, not 0


class Pivot:
    """A cell is one group with one of the pivot's values. It is absent if no row has that combination."""

    def __init__(
        self, grouping: Grouping, cells: CodedText, spread: Floats, number_format: NumberFormat, saved: PivotPlan | None
    ) -> None:
        """Take each cell's pivot value from `cells` and its measures from `spread`. `saved` comes from a model."""
        self._grouping, self._spread = grouping, spread
        self._measures = [measure for measure in grouping.measures if measure.is_spread]
        self._is_new = saved is None
        codes, values = cells.compacted()
        refuse_many_columns(len(values) * len(self._measures), "The pivoted table")
        self._found = found = as_text(values).fill_null(EMPTY_VALUE)
        if saved is None:
            defaults = [at for at, measure in enumerate(self._measures) if measure.is_default]
            in_order = found.gather(sort_order([values], number_format)).to_list()
            self.plan = PivotPlan(in_order, [at for at in defaults if not _are_counts(spread[:, at], codes)])
        else:
            self.plan = saved
        self._doubtful = [  # the measures that are only guessed to be counts, and could well be ratings or the like
            measure.name
            for at, measure in enumerate(self._measures)
            if saved is None and measure.is_default and at not in self.plan.not_counts and not _is_skewed(spread[:, at])
        ]
        positions = _distinct_places(found.to_list(), self.plan.values)
        self._unseen = sorted(found.filter(positions == UNSEEN))
        self._positions = positions.take(codes)  # of each cell among the plan's values
        not_counts = set(self.plan.not_counts)
        self._fills = [  # what each measure's absent cells become
            0.0 if measure.function in ("sum", "count") and at not in not_counts else np.nan
            for at, measure in enumerate(self._measures)
        ]

    def remarks(self, cell_sizes: Floats, groups: int) -> tuple[list[str], list[str]]:
        """Return the notes for the commentary, and the warnings."""
        name, values, warnings = self._grouping.pivot or "", self.plan.values, []
        if self._grouping.key_columns[-1].may_hold_versions:
            warnings += warnings_about_zeros(name, self._found)
        if self._unseen:
            rows = counted(int(cell_sizes[self._positions == UNSEEN].sum()), "row")
            warnings.append(
                f"{quoted(name)} has values that the model never saw; their {rows} went unused: "
                f"{listing(self._unseen)}."
            )
        if lacking := [values[at] for at in np.setdiff1d(np.arange(len(values)), self._positions)]:
            warnings.append(f"{quoted(name)} lacks values that the model has: {listing(lacking)}.")
        absent = groups * len(values) - int(np.count_nonzero(self._positions != UNSEEN))
        measures = list(zip(self._measures, self._fills, strict=True))
        filled = [measure.name for measure, fill in measures if fill == 0]
        # The absent cells of a mean or the like are reported as any missing cell is.
        not_counts = [measure.name for measure, fill in measures if fill != 0 and measure.is_default]
        if not absent or not (filled or not_counts):
            return [], warnings
        text = f"--pivot found no row for {absent:,} of its {groups * len(values):,} cells."
        if filled:
            text += f" They are filled with 0 for {listing(filled)}."
        if self._doubtful:
            text += (
                f" That suits counts. If {listing(self._doubtful)} can't be 0, give --agg mean to leave them missing."
            )
        if not_counts:
            text += f" They are missing for {listing(not_counts)}."
        if not_counts and self._is_new:
            text += " If no row means 0, give --agg sum."
        return ([], [*warnings, text]) if self._doubtful or not_counts else ([text], warnings)

    def table(self, whole: Floats, rows: Indices) -> tuple[list[str], list[AggregatedColumn], Floats]:
        """Return the pivoted table's column names, the measure behind each, and its values.

        `whole` has a row for each group, of the measures that aren't spread. `rows` gives each cell's row.
        """
        values = self.plan.values
        width = whole.shape[1] + len(self._measures) * len(values)
        memory.require(len(whole) * width * 8, f"A pivot of {len(whole):,} × {width:,}", "Pivot on fewer values.")
        table, is_known = np.empty((len(whole), width)), self._positions != UNSEEN
        whole_columns, spread_columns = iter(whole.T), zip(self._spread[is_known].T, self._fills, strict=True)
        rows, positions = rows[is_known], self._positions[is_known]
        columns: list[str] = []
        measures: list[AggregatedColumn] = []
        for measure in self._grouping.measures:
            if measure.is_spread:
                names = [value if len(self._measures) == 1 else f"{measure.name}_{value}" for value in values]
                cells = table[:, len(columns) : len(columns) + len(names)]
                present, fill = next(spread_columns)
                cells[:] = fill
                cells[rows, positions] = present
            else:
                names, table[:, len(columns)] = [measure.name], next(whole_columns)
            columns += names
            measures += [measure] * len(names)
        return columns, measures, table


def _distinct_places(found: Sequence[str], known: Sequence[str]) -> Indices:
    """Return the place of each found value among the known ones. Only one value gets a place, the exact one first."""
    places, taken = np.array(places_among(found, known), np.intp), set(found)
    for at, place in enumerate(places.tolist()):
        if place != UNSEEN and known[place] != found[at]:
            if known[place] in taken:
                places[at] = UNSEEN
            taken.add(known[place])
    return places


def _are_counts(sums: Floats, pivot_codes: Codes) -> bool:
    """Say whether the cells' sums look like counts, so that an absent cell is likely to mean 0.

    Counts are whole and never negative. Prices and readings can be so too, but those stay far from 0.
    """
    if (sums < 0).any() or (sums % 1 > 0).any():
        return False
    least, greatest = np.full((2, pivot_codes.max() + 1), np.nan)
    np.fmin.at(least, pivot_codes, sums)
    np.fmax.at(greatest, pivot_codes, sums)
    return bool(np.mean(least <= np.fmax(1, greatest / 2)) >= 0.5)


def _is_skewed(sums: Floats) -> bool:
    """Say whether most sums are small and a few are large. Counts are so, but ratings, marks and prices seldom are."""
    sums = sums[~np.isnan(sums)]
    return not len(sums) or bool(np.median(sums) <= max(1, 0.4 * sums.max()))
