"""--pivot: spreading each fitted column over the values of another."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from pca_cli import memory
from pca_cli.column_text import as_text
from pca_cli.errors import counted, listing, quoted
from pca_cli.expr.keys import sort_order
from pca_cli.steps.group.grouping import Grouping, Measure
from pca_cli.table.names import fold
from pca_cli.table.numbers import Floats, Indices, NumberFormat
from pca_cli.table.sizes import refuse_many_columns

EMPTY_VALUE = "(empty)"


class Pivot:
    def __init__(self, grouping: Grouping, cells: pl.Series, number_format: NumberFormat, saved: Sequence[str]) -> None:
        self._grouping = grouping
        found = cells.unique()
        found = as_text(found.gather(sort_order([found], number_format)))
        found = found.fill_null(EMPTY_VALUE).unique(maintain_order=True)
        cells = as_text(cells).fill_null(EMPTY_VALUE)
        refuse_many_columns(len(found) * sum(m.is_spread for m in grouping.measures), "The pivoted table")
        self.values: Sequence[str] = saved or found.to_list()
        exact = {value: place for place, value in enumerate(self.values)}
        # Another letter case is the same value, unless the file has the model's spelling too.
        loose = {fold(value): exact[value] for value in sorted(set(saved) - set(found))}
        places = {value: exact[value] if value in exact else loose.pop(fold(value), -1) for value in found}
        self._new = [value for value, place in places.items() if place < 0]
        self._places = cells.replace_strict(places, return_dtype=pl.Int64).to_numpy()

    def warnings(self, cell_sizes: Indices) -> list[str]:
        name, warnings = quoted(self._grouping.pivot or ""), []
        if self._new:
            rows = counted(int(cell_sizes[self._places < 0].sum()), "row")
            warnings.append(
                f"{name} has values that the model never saw; their {rows} went unused: {listing(self._new)}."
            )
        if absent := [self.values[place] for place in np.setdiff1d(np.arange(len(self.values)), self._places)]:
            warnings.append(
                f"{name} lacks values that the model has, whose sums and counts are 0 and whose other "
                f"aggregates are missing: {listing(absent)}."
            )
        return warnings

    def spread(self, rows: Indices, cells: Floats, groups: Floats) -> tuple[list[str], list[Measure], Floats]:
        measures, known = self._grouping.measures, self._places >= 0
        is_single = sum(measure.is_spread for measure in measures) == 1
        width = sum(len(self.values) if measure.is_spread else 1 for measure in measures)
        memory.require(len(groups) * width * 8, f"A pivot of {len(groups):,} × {width:,}", "Pivot on fewer values.")
        table = np.zeros((len(groups), width))
        columns: list[str] = []
        sources: list[Measure] = []
        for place, measure in enumerate(measures):
            if measure.is_spread:
                spread = table[:, len(columns) : len(columns) + len(self.values)]
                if measure.function not in ("sum", "count"):
                    spread[:] = np.nan
                spread[rows[known], self._places[known]] = cells[known, place]
                names = [value if is_single else f"{measure.name}_{value}" for value in self.values]
            else:
                table[:, len(columns)], names = groups[:, place], [measure.name]
            columns += names
            sources += [measure] * len(names)
        return columns, sources, table
