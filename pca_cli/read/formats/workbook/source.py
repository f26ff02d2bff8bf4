"""A sheet as a source. Titles, headers, footers and numbers stored as text follow the rules of a text file."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import polars as pl

from pca_cli.arrays import Mask
from pca_cli.errors import PcaError
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.cells import cell_loaders
from pca_cli.read.formats.text.source import layout_facts, name_columns, renaming_notes, require_saved_width
from pca_cli.read.formats.workbook.sheet import Worksheet, read_sheet
from pca_cli.read.layout.footers import count_footer_rows
from pca_cli.read.layout.header import could_be_data
from pca_cli.read.layout.notation import settle
from pca_cli.read.layout.start import find_start
from pca_cli.table import sizes
from pca_cli.table.names import Names
from pca_cli.table.sample import Sample
from pca_cli.table.source import BlockLoader, ColumnRequest, Origin, Source
from pca_cli.wording import counted, listing

_ROWS_OF_TITLES = 30  # looked at beyond the usual sample


def open_sheet(file: BinaryIO, name: str, options: ReadOptions, detected: Detected) -> "SheetSource":
    return SheetSource(read_sheet(file.read(), name, options.sheet, bool(options.transpose)), options, detected)


class SheetSource(Source):
    in_memory = True

    def __init__(self, sheet: Worksheet, options: ReadOptions, detected: Detected) -> None:
        self.name, self._options = sheet.name, options
        self._cells, self._row_numbers, self._last_row = sheet.cells, sheet.row_numbers, sheet.last_row
        width = self._cells.numbers.shape[1]
        self._keep(int(np.searchsorted(self._row_numbers, options.skip_rows or 0, "right")), None)
        self._skip_footer(options.skip_footer or 0)
        if not len(self._row_numbers):
            raise PcaError(f"{self.name} has no rows but the skipped ones.")

        head = self._sample(0, sizes.head_rows(width) + _ROWS_OF_TITLES)
        start = find_start(head, self._row_numbers[: head.rows], options, detected, self.name, unit="row")
        if start.header is None:
            require_saved_width(self.name, width, detected)
        header = [] if start.header is None else head.row(start.header)
        top_row = int(self._row_numbers[start.first_data if start.header is None else start.header])
        self._first_row = int(self._row_numbers[start.first_data - 1]) + 1 if header else top_row
        self._header_row = top_row if header else 0
        self._keep(start.first_data, None)
        self._repeated_headers = self._row_numbers[:0]
        if start.header is not None:
            self._drop_repeats(head.take_rows(slice(start.header, start.header + 1)))
        footer_rows = options.skip_footer
        if footer_rows is None and detected.footer_rows:
            last = self._sample(max(0, len(self._row_numbers) - detected.footer_rows), len(self._row_numbers))
            self._skip_footer(footer_rows := count_footer_rows(last, self._sample(0, sizes.head_rows(width))))

        self.sample = self._sample(0, sizes.head_rows(width))
        self.known_rows = len(self._row_numbers)
        self.whole = self.sample.rows == self.known_rows
        self.row_names, self.nameless, names, self.repeated_names = name_columns(header, width)
        self.columns = Names(names, self.name)
        self.detected = detected.replace(
            header=bool(header),
            width=None if header else width,
            below_header=start.below_header or detected.below_header,
        )
        facts = layout_facts(self, "row", top_row - 1, bool(header), footer_rows)
        self.notes = [
            f"{self.name}: {counted(width, 'column')}, {facts}",
            *start.notes,
            *renaming_notes(self.repeated_names),
        ]
        self.warnings = []
        if sheet.others:
            mentions = self.notes if self.sample.is_number.any() else self.warnings
            mentions.append(f"The workbook also has {listing(sheet.others)}; choose a sheet with --sheet.")
        self._mention_markup(sheet)

    def loaders(self, request: ColumnRequest) -> Iterator[BlockLoader]:
        # Nothing in a sheet hints whether the text 1.234 is a decimal, just as in a file with semicolons.
        settled = settle(self.sample, self.columns.all, request.numbers, self._options, self.detected, self.name, ";")
        self.detected, self.assumes_points = settled.detected, settled.assumes_points
        if settled.description not in self.notes[0]:
            self.notes[0] += settled.description
        self.notes += (note for note in settled.notes if note not in self.notes)

        cells, rows, repeats = self._cells, self._row_numbers, self._repeated_headers
        last_row = self._last_row if request.empty_rows == "all" else int(rows.max(initial=0))
        all_rows = np.setdiff1d(np.arange(self._first_row, last_row + 1), repeats, assume_unique=True)
        if request.empty_rows != "none" and len(all_rows) > len(rows):
            cells, rows = cells.spread(np.searchsorted(all_rows, rows), len(all_rows)), all_rows
        origin = Origin(self.name, "row", settled.number_format, int(rows[0]) if len(rows) else 0)
        loaders = cell_loaders(cells, rows, origin._replace(header_row=self._header_row), request)
        if loaders:
            loaders[0] = loaders[0]._replace(blank_rows=len(all_rows) - len(rows), repeated_headers=len(repeats))
        return iter(loaders)

    def _sample(self, start: int, stop: int) -> Sample:
        return self._cells.between(start, stop).sample(self._options)

    def _keep(self, start: int, stop: int | None) -> None:
        stop = len(self._row_numbers) if stop is None else stop
        self._cells, self._row_numbers = self._cells.between(start, stop), self._row_numbers[start:stop]

    def _skip_footer(self, count: int) -> None:
        if count:
            self._keep(0, max(0, len(self._row_numbers) - count))
            self._last_row = int(self._row_numbers.max(initial=0))

    def _drop_repeats(self, header: Sample) -> None:
        """Drop the rows that repeat the header, as in stacked tables."""
        cells, names = self._cells, header.texts(0)
        values = names.cast(pl.Float64, strict=False).to_numpy()
        same = np.bincount(
            cells.rows[(cells.texts == names.gather(cells.columns)).to_numpy()], minlength=len(cells.numbers)
        )
        if not np.isnan(values).all():
            same += np.count_nonzero(cells.numbers == values, axis=1)
        is_repeat: Mask = same == (names != "").sum()
        is_repeat[1:] &= ~np.isnan(np.fmax.reduce(cells.numbers[:-1], axis=1))  # under a title, it starts another table
        if not is_repeat.any():
            return
        others = cells.without(is_repeat)
        if not could_be_data(header, others.between(0, sizes.head_rows(header.width)).sample(self._options)):
            self._repeated_headers = self._row_numbers[is_repeat]
            self._cells, self._row_numbers = others, self._row_numbers[~is_repeat]

    def _mention_markup(self, sheet: Worksheet) -> None:
        merged, hidden_rows, unsaved_formulas = sheet.markup
        is_across = self._options.transpose
        if count := sum(last[0] + 1 >= self._first_row and (is_across or last[0] > first[0]) for first, last in merged):
            self.notes.append(f"{counted(count, 'merged cell')} repeated in every row spanned")
        if hidden_rows:
            self.warnings.append(
                f"{self.name} has {counted(hidden_rows, 'hidden row')}, read like the others. "
                "To leave rows out, delete them or use --filter."
            )
        if unsaved_formulas:
            self.warnings.append(
                f"{self.name} has {counted(unsaved_formulas, 'formula')} with no saved value. "
                "To calculate them, open the workbook in a spreadsheet program and save it."
            )
