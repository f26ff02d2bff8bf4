"""Writing a workbook, in which text is always text and never a formula."""

import datetime
import math
import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from itertools import zip_longest
from typing import Any

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import XlsxWriterException

from pca_cli.errors import PcaError
from pca_cli.system.temporary import temporary_folder
from pca_cli.values.text import as_text
from pca_cli.write.files import Target
from pca_cli.write.writers.base import Encoder, OutputBlock, TableWriter, frame_of

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_575, 16_384, 32_767  # of a sheet, not counting its header
_SHEET_DIGITS = 15
_COPY_BYTES = 1 << 20


class WorkbookWriter(TableWriter):
    def __init__(self, target: Target, precision: int | None, files: ExitStack) -> None:
        self._target = target
        self._precision = precision
        with target.failing():
            folder = files.enter_context(temporary_folder())
        self._path = os.path.join(folder, "workbook.xlsx")
        self._workbook = xlsxwriter.Workbook(self._path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        self._workbook.set_properties({"created": datetime.datetime(2000, 1, 1)})  # the same bytes every run
        self._plain = self._workbook.add_format()
        self._last_row = -1
        self._is_closed = False
        files.callback(self._abandon)

    def start(self, names: Sequence[str]) -> Encoder:
        with self._target.failing():
            self._add_sheet(None, len(names))
            self._write_row(names)
        precision = self._precision
        return lambda block, _: sheet_cells(block, precision)

    def expect(self, rows: int) -> None:
        self._require_at_most(rows, MAX_ROWS, "rows")

    def write(self, encoded: pl.DataFrame, /) -> None:
        self.expect(self._last_row + encoded.height)
        with self._target.failing():
            for row in encoded.iter_rows():
                # A row with no cell at all would be lost at the end of the sheet.
                self._write_row(row if row.count(None) < len(row) else [""])

    def finish(self) -> None:
        try:
            with self._target.failing():
                self._is_closed = True
                self._workbook.close()
                with open(self._path, "rb") as file:
                    while data := file.read(_COPY_BYTES):
                        self._target.write(data)
        except XlsxWriterException as error:
            raise PcaError(f"Can't write {self._target.name}: {error}") from error

    def _add_sheet(self, title: str | None, columns: int) -> None:
        self._require_at_most(columns, MAX_COLUMNS, "columns")
        self._sheet = self._workbook.add_worksheet(title)
        self._sheet.freeze_panes(1, 0)
        self._last_row = -1

    def _write_row(self, cells: Sequence[Any], formats: Sequence[Any] = ()) -> None:
        self._last_row = row = self._last_row + 1
        for column, (cell, look) in enumerate(zip_longest(cells, formats)):
            if isinstance(cell, bool):
                self._sheet.write_boolean(row, column, cell, look)
            elif isinstance(cell, int | float) and math.isfinite(cell):
                self._sheet.write_number(row, column, cell, look)
            elif cell is not None:
                self._require_at_most(len(text := str(cell)), MAX_CHARACTERS, "characters in a cell")
                if text.startswith("<r>") and text.endswith("</r>"):
                    # XlsxWriter passes such text into the file as markup, unless it comes in two fragments.
                    self._sheet.write_rich_string(row, column, text[:1], self._plain, text[1:], look or self._plain)
                else:
                    self._sheet.write_string(row, column, text, look)
            elif look is not None:
                self._sheet.write_blank(row, column, None, look)

    def _require_at_most(self, count: int, limit: int, things: str) -> None:
        if count > limit:
            raise PcaError(
                f"{self._target.name}: a sheet holds {limit:,} {things} at most.\nWrite a .csv or .parquet file."
            )

    def _abandon(self) -> None:
        """Close the workbook after a failure, since each of its sheets holds a temporary file open."""
        if not self._is_closed:
            with suppress(OSError, XlsxWriterException):
                self._workbook.close()


def sheet_cells(block: OutputBlock, precision: int | None) -> pl.DataFrame:
    return frame_of(list(map(_in_sheet_type, block.frame(precision))))


def _in_sheet_type(column: pl.Series) -> pl.Series:
    """Convert a column to numbers, booleans or text. Numbers with more digits than a sheet keeps become text."""
    if column.dtype.is_float():
        return column.fill_nan(None)
    if column.dtype == pl.Boolean:
        return column
    if column.dtype.is_integer() and not (column.cast(pl.Float64).abs() >= 10.0**_SHEET_DIGITS).any():
        return column
    text = as_text(column)
    if column.dtype.is_decimal():
        digits = text.str.replace_all("[-.]", "").str.strip_chars("0").str.len_bytes()
        if not (digits > _SHEET_DIGITS).any():
            return text.cast(pl.Float64)
    return text
