"""The rows of a sheet. The layout rules cut them down to those of the table, and then call `finish`."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from pca_cli.arrays import Indices, Mask
from pca_cli.options import ReadOptions
from pca_cli.read.cells import cell_loaders
from pca_cli.read.formats.raw import SHEET, RawTable
from pca_cli.read.formats.workbook.sheet import Worksheet
from pca_cli.table import sizes
from pca_cli.table.sample import Sample
from pca_cli.table.source import BlockLoader, ColumnRequest, Origin
from pca_cli.values.numbers import NumberFormat
from pca_cli.wording import counted, listing


class SheetTable(RawTable):
    dialect = SHEET
    in_memory = True

    def __init__(self, sheet: Worksheet, options: ReadOptions) -> None:
        self._sheet, self._options = sheet, options
        self.name, self.header, self.percent_columns = sheet.name, [], sheet.percent_columns
        self._cells, self.row_numbers, self._last_row = sheet.cells, sheet.row_numbers, sheet.last_row
        self._header_row, self._first_row, self._repeated_headers = 0, 1, sheet.row_numbers[:0]

    def rows(self, start: int, stop: int, chosen: Mask | None = None) -> Sample:
        """Return a sample of the remaining rows, or of the `chosen` ones among them."""
        cells = self._cells if chosen is None else self._cells.without(~chosen)
        return cells.between(start, stop).sample(self._options)

    def lines(self, count: int) -> list[str]:
        """Return the sheet's first `count` rows as lines of text, blank rows included."""
        numbers = self._sheet.row_numbers[self._sheet.row_numbers <= count].tolist()
        sample, lines = self._sheet.cells.between(0, len(numbers)).sample(self._options), [""] * count
        for row, number in enumerate(numbers):
            lines[number - 1] = " ".join(sample.row(row))
        return lines

    def drop_rows_to(self, number: int) -> None:
        self._keep(int(np.searchsorted(self.row_numbers, number, "right")), len(self.row_numbers))

    def drop_last(self, count: int) -> None:
        if count:
            self._keep(0, max(0, len(self.row_numbers) - count))
            self._last_row = int(self.row_numbers.max(initial=0))

    def start_at(self, header: int | None, first_data: int) -> None:
        """Take the names from the remaining row `header`, and drop every row above `first_data`."""
        if header is None:
            self._first_row = int(self.row_numbers[first_data])
        else:
            self.header, self._header_row = self.rows(header, header + 1).row(0), int(self.row_numbers[header])
            self._first_row = int(self.row_numbers[first_data - 1]) + 1
        self._keep(first_data, len(self.row_numbers))

    def find_repeated_headers(self) -> Mask:
        """Mark the rows that equal the header, as in stacked tables."""
        cells, names = self._cells, pl.Series(self.header)
        values = names.cast(pl.Float64, strict=False).to_numpy()
        is_name = (cells.texts == names.gather(cells.columns)).to_numpy()
        same = np.bincount(cells.rows[is_name], minlength=len(cells.numbers))
        if not np.isnan(values).all():
            same += np.count_nonzero(cells.numbers == values, axis=1)
        is_repeat: Mask = same == (names != "").sum()
        is_repeat[1:] &= ~np.isnan(np.fmax.reduce(cells.numbers[:-1], axis=1))  # under a title, it starts another table
        return is_repeat

    def drop_repeated_headers(self, is_repeat: Mask) -> None:
        self._repeated_headers = self.row_numbers[is_repeat]
        self._cells, self.row_numbers = self._cells.without(is_repeat), self.row_numbers[~is_repeat]

    def finish(self) -> None:
        """Describe the rows that remain, and what the workbook holds besides their values."""
        sheet, width = self._sheet, self._cells.numbers.shape[1]
        self.sample, self.known_rows = self.rows(0, sizes.head_rows(width)), len(self.row_numbers)
        self.whole, self.facts = self.sample.rows == self.known_rows, [counted(width, "column")]
        notes, warnings = list[str](), list[str]()
        if sheet.others:
            mentions = notes if self.sample.is_number.any() else warnings
            mentions.append(f"The workbook also has {listing(sheet.others)}; choose a sheet with --sheet.")
        merged, hidden_rows, unsaved_formulas = sheet.markup
        is_across = self._options.transpose
        if count := sum(last[0] + 1 >= self._first_row and (is_across or last[0] > first[0]) for first, last in merged):
            notes.append(f"{counted(count, 'merged cell')} repeated in every row spanned")
        if hidden_rows:
            warnings.append(
                f"{self.name} has {counted(hidden_rows, 'hidden row')}, read like the others. "
                "To leave rows out, delete them or use --filter."
            )
        if unsaved_formulas:
            warnings.append(
                f"{self.name} has {counted(unsaved_formulas, 'formula')} with no saved value. "
                "To calculate them, open the workbook in a spreadsheet program and save it."
            )
        self.notes, self.warnings = notes, warnings

    def loaders(self, request: ColumnRequest, number_format: NumberFormat) -> Iterator[BlockLoader]:
        cells, rows, repeats = self._cells, self.row_numbers, self._repeated_headers
        last_row = self._last_row if request.empty_rows == "all" else int(rows.max(initial=0))
        all_rows = np.setdiff1d(np.arange(self._first_row, last_row + 1), repeats, assume_unique=True)
        if request.empty_rows != "none" and len(all_rows) > len(rows):
            cells, rows = cells.spread(np.searchsorted(all_rows, rows), len(all_rows)), all_rows
        rows_from = partial(_count_rows_from, self._sheet.row_numbers)
        first_row = int(rows[0]) if len(rows) else 0
        origin = Origin(self.name, "row", number_format, first_row, None, self._header_row, rows_from)
        loaders = cell_loaders(cells, rows, origin, request)
        if loaders:
            loaders[0] = loaders[0]._replace(blank_rows=len(all_rows) - len(rows), repeated_headers=len(repeats))
        return iter(loaders)

    def _keep(self, start: int, stop: int) -> None:
        self._cells, self.row_numbers = self._cells.between(start, stop), self.row_numbers[start:stop]


def _count_rows_from(row_numbers: Indices, number: int) -> int:
    return int(np.count_nonzero(row_numbers >= number))
