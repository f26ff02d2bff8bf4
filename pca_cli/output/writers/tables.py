"""Writing a table block by block. Blocks are encoded where they are computed, and written in order."""

import io
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli import compression
from pca_cli.column_text import as_text
from pca_cli.errors import PcaError
from pca_cli.options import OutputOptions
from pca_cli.output.files import PART_NAME, Staged, Target
from pca_cli.output.writers.base import Encoder, OutputBlock, TableWriter

__all__ = ["Encoder", "OutputBlock", "TableWriter", "open_table", "write_sheets", "write_whole"]


def open_table(target: Target, spec: OutputOptions, files: ExitStack) -> TableWriter:
    """The name chooses the format."""
    stem, suffix = os.path.splitext(target.path.rstrip(os.sep).lower())
    packing = suffix if suffix in compression.SUFFIXES else ""
    kind = os.path.splitext(stem)[1] if packing else suffix
    is_folder = isinstance(target, Staged) and target.is_folder
    if kind in (".parquet", ".xlsx") and (packing or (is_folder and kind == ".xlsx")):
        raise PcaError(f"Can't write {target.name}: this format can't be compressed again, or made in parts.")
    if kind in (".xls", ".ods", ".zip"):
        raise PcaError(
            f"Can't write {target.name}: {kind} is not an output format.\nName it .csv, .gz, .parquet or .xlsx."
        )
    if kind == ".xlsx":
        from pca_cli.output.writers.workbook import WorkbookWriter

        return WorkbookWriter(target, spec.precision, files)
    sep = spec.out_sep or ("\t" if kind == ".tsv" else ";" if spec.out_decimal == "," else ",")
    style = _Style(sep, spec.out_decimal, spec.precision, packing)
    if isinstance(target, Staged) and is_folder:
        return _Parts(target.staging, style, (kind if kind in (".parquet", ".tsv") else ".csv") + packing)
    if kind == ".parquet":
        from pca_cli.output.writers.parquet import ParquetWriter

        return ParquetWriter(target, spec.precision)
    return _TextWriter(target, style)


def write_whole(table: TableWriter, names: Sequence[str], lines: OutputBlock) -> None:
    table.write(table.start(names)(lines._replace(kept_is_input=False), 0))
    table.finish()


def write_sheets(
    target: Target, tables: Mapping[str, tuple[Sequence[str], OutputBlock]], options: OutputOptions, files: ExitStack
) -> None:
    """Write one workbook, with a sheet for each table."""
    from pca_cli.output.writers.workbook import WorkbookWriter

    workbook = WorkbookWriter(target, options.precision, files)
    for title, (names, block) in tables.items():
        workbook.write(workbook.start(names, title)(block, 0))
    workbook.finish()


class _Style(NamedTuple):
    sep: str
    decimal: str
    precision: int | None
    compression: str

    def header(self, names: Sequence[str]) -> bytes:
        def cell(name: str) -> str:
            is_awkward = any(mark in name for mark in (self.sep, '"', "\n", "\r"))
            return '"' + name.replace('"', '""') + '"' if is_awkward else name

        return self._compress((self.sep.join(map(cell, names)) + "\n").encode())

    def encode(self, lines: OutputBlock, number: int) -> bytes:
        kept = [self._kept(column) for column in lines.kept]
        numbers = lines.numbers
        if self.precision is not None:  # else what rounds to nothing would keep its minus sign
            numbers = np.where(np.abs(numbers) <= 0.5 * 10.0**-self.precision, 0.0, numbers)
        frame, text = lines._replace(kept=kept, numbers=numbers).frame(), io.BytesIO()
        frame.write_csv(
            text,
            include_header=False,
            separator=self.sep if frame.width > 1 else ",",  # so that a lone 1,5 is quoted
            float_precision=self.precision,
            decimal_comma=self.decimal == ",",
        )
        data = text.getvalue()
        if frame.width == 1 and frame.to_series().has_nulls():  # a blank line would be taken for no row at all
            data = re.sub(rb"(?m)^\n", b'""\n', data)
        return self._compress(data)

    def _kept(self, column: pl.Series) -> pl.Series:
        text = as_text(column)
        return text.str.replace(".", ",", literal=True) if self.decimal == "," and column.dtype.is_float() else text

    def _compress(self, data: bytes) -> bytes:
        """Each block alone: all four formats read streams that follow one another as one."""
        return compression.compress(data, self.compression) if self.compression else data


class _TextWriter(TableWriter):
    def __init__(self, target: Target, style: _Style) -> None:
        self._target, self._style, self._header = target, style, b""

    def start(self, names: Sequence[str]) -> Encoder:
        self._header = self._style.header(names)  # held back, so that a failure in the first block prints nothing
        return self._style.encode

    def write(self, chunk: bytes) -> None:
        self.finish()
        self._target.write(chunk)

    def finish(self) -> None:
        header, self._header = self._header, b""
        self._target.write(header)


class _Parts(TableWriter):
    """A folder with a file for each block, written by whichever machine computed it."""

    def __init__(self, folder: str, style: _Style, suffix: str) -> None:
        self._folder, self._style, self._suffix = folder, style, suffix

    def start(self, names: Sequence[str]) -> Encoder:
        folder, style, suffix = self._folder, self._style, self._suffix

        def write_part(lines: OutputBlock, number: int) -> None:
            # A task that is run again, after its worker died, replaces the part that was begun.
            with open(os.path.join(folder, PART_NAME.format(number, suffix)), "wb") as file:
                if suffix == ".parquet":
                    frame = lines.frame(style.precision)
                    frame.columns = list(names)
                    frame.write_parquet(file)
                else:
                    file.write(style.header(names) + style.encode(lines, number))

        return write_part

    def write(self, chunk: None) -> None:
        """The part is in place already."""
