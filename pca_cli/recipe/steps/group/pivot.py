"""--pivot: spreading each fitted column over the values of another column."""

from collections.abc import Sequence

import numpy as np

from pca_cli.arrays import Floats, Indices
from pca_cli.recipe.expr.keys import sort_order
from pca_cli.recipe.steps.group.grouping import AggregatedColumn, Grouping
from pca_cli.system import memory
from pca_cli.table.coded import CodedText
from pca_cli.table.names import fold
from pca_cli.table.sizes import refuse_many_columns
from pca_cli.values.numbers import NumberFormat
from pca_cli.values.text import as_text
from pca_cli.wording import counted, listing, quoted

EMPTY_VALUE = "(empty)"


class Pivot:
    """`cells` has the pivot's value for each cell. `saved` has the values that a model was fitted with, if any."""

    def __init__(self, grouping: Grouping, cells: CodedText, number_format: NumberFormat, saved: Sequence[str]) -> None:
        self._grouping = grouping
        self._spread_count = sum(measure.is_spread for measure in grouping.measures)
        codes, values = cells.compacted()
        refuse_many_columns(len(values) * self._spread_count, "The pivoted table")
        found = as_text(values).fill_null(EMPTY_VALUE)
        self.values: Sequence[str] = saved or found.gather(sort_order([values], number_format)).to_list()
        exact = {value: position for position, value in enumerate(self.values)}
        # Another letter case is the same value, unless the file has the model's spelling too.
        loose = {fold(value): exact[value] for value in sorted(set(saved) - set(found))}
        positions = [exact[value] if value in exact else loose.pop(fold(value), -1) for value in found]
        self._new = sorted(value for value, position in zip(found, positions, strict=True) if position < 0)
        self._positions = np.array(positions).take(codes)  # of each cell among `values`, or -1

    def warnings(self, cell_sizes: Floats) -> list[str]:
        name, warnings = quoted(self._grouping.pivot or ""), []
        if self._new:
            rows = counted(int(cell_sizes[self._positions < 0].sum()), "row")
            warnings.append(
                f"{name} has values that the model never saw; their {rows} went unused: {listing(self._new)}."
            )
        if absent := [self.values[at] for at in np.setdiff1d(np.arange(len(self.values)), self._positions)]:
            warnings.append(
                f"{name} lacks values that the model has, whose sums and counts are 0 and whose other "
                f"aggregates are missing: {listing(absent)}."
            )
        return warnings

    def table(self, whole: Floats, spread: Floats, rows: Indices) -> tuple[list[str], list[AggregatedColumn], Floats]:
        """The pivoted table's column names, the measure behind each, and its values.

        `whole` has a row for each group, of the measures that aren't spread. `spread` has a row for each cell, of
        the others, and `rows` gives each cell's row in the table.
        """
        width = whole.shape[1] + self._spread_count * len(self.values)
        memory.require(len(whole) * width * 8, f"A pivot of {len(whole):,} × {width:,}", "Pivot on fewer values.")
        table, is_known = np.zeros((len(whole), width)), self._positions >= 0
        whole_columns, spread_columns = iter(whole.T), iter(spread[is_known].T)
        rows, positions = rows[is_known], self._positions[is_known]
        columns: list[str] = []
        measures: list[AggregatedColumn] = []
        for measure in self._grouping.measures:
            if measure.is_spread:
                names = [value if self._spread_count == 1 else f"{measure.name}_{value}" for value in self.values]
                cells = table[:, len(columns) : len(columns) + len(names)]
                if measure.function not in ("sum", "count"):
                    cells[:] = np.nan
                cells[rows, positions] = next(spread_columns)
            else:
                names, table[:, len(columns)] = [measure.name], next(whole_columns)
            columns += names
            measures += [measure] * len(names)
        return columns, measures, table
