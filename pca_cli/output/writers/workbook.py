"""Writing a workbook of one sheet, in which text is always text."""

import datetime
import io
import os
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import XlsxWriterException

from pca_cli.column_text import as_text
from pca_cli.errors import PcaError
from pca_cli.output.files import Target
from pca_cli.output.writers.base import Encoder, OutputBlock, TableWriter

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_575, 16_384, 32_767  # a sheet's, less the header


class WorkbookWriter(TableWriter):
    def __init__(self, target: Target, precision: int | None, files: ExitStack) -> None:
        self._target = target
        self._precision = precision
        self._packed = io.BytesIO()
        with target.failing():
            folder = tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR") or None)
        options = {"constant_memory": True, "tmpdir": files.enter_context(folder), "use_zip64": True}
        self._workbook = xlsxwriter.Workbook(self._packed, options)
        self._workbook.set_properties({"created": datetime.datetime(2000, 1, 1)})  # the same bytes every run
        # XlsxWriter passes text that looks like <r>…</r> into the file as markup, unless it comes in runs.
        self._plain = self._workbook.add_format()
        self._rows = -1
        files.callback(self._close_rows)

    def start(self, names: Sequence[str], title: str | None = None) -> Encoder:
        """Each call starts another sheet."""
        with self._target.failing():
            self._sheet = self._workbook.add_worksheet(title)
        self._sheet.freeze_panes(1, 0)
        self._rows = -1
        self._refuse(len(names), MAX_COLUMNS, "columns")
        self._write_row(names)
        precision = self._precision

        def encode(lines: OutputBlock, _: int) -> pl.DataFrame:
            kept = [
                column if column.dtype.is_float() or _is_exact(column) else as_text(column) for column in lines.kept
            ]
            return lines._replace(kept=kept).frame(precision)

        return encode

    def expect(self, rows: int) -> None:
        self._refuse(rows, MAX_ROWS, "rows")

    def write(self, chunk: pl.DataFrame) -> None:
        self.expect(self._rows + chunk.height)
        with self._target.failing():
            for row in chunk.iter_rows():
                self._write_row(row)

    def finish(self) -> None:
        try:
            with self._target.failing():
                self._workbook.close()
        except XlsxWriterException as error:
            raise PcaError(f"Can't write {self._target.name}: {error}") from error
        self._target.write(self._packed.getbuffer())

    def _write_row(self, cells: Sequence[Any]) -> None:
        self._rows += 1
        for column, cell in enumerate(cells):
            if isinstance(cell, bool):
                self._sheet.write_boolean(self._rows, column, cell)
            elif isinstance(cell, int | float) and abs(cell) < float("inf"):
                self._sheet.write_number(self._rows, column, cell)
            elif cell is not None:
                self._refuse(len(text := str(cell)), MAX_CHARACTERS, "characters in a cell")
                if text.startswith("<r>") and text.endswith("</r>"):
                    self._sheet.write_rich_string(self._rows, column, text[:1], self._plain, text[1:])
                else:
                    self._sheet.write_string(self._rows, column, text)

    def _refuse(self, count: int, most: int, things: str) -> None:
        if count > most:
            raise PcaError(
                f"{self._target.name}: a sheet holds {most:,} {things} at most.\nWrite a .csv or .parquet file."
            )

    def _close_rows(self) -> None:
        for sheet in self._workbook.worksheets():
            with suppress(OSError):
                sheet.row_data_fh.close()


def _is_exact(column: pl.Series) -> bool:
    """A sheet keeps 15 digits, so longer whole numbers go in as text."""
    return column.dtype.is_integer() and not (column.cast(pl.Float64).abs() >= 1e15).any()
