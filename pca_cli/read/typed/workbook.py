"""A sheet of a workbook, as delimited text, so that titles, headers and marks are worked out as in a CSV."""

import io
import re
import zipfile
from typing import Any, BinaryIO

import fastexcel
import numpy as np
import polars as pl

from pca_cli.column_text import number_text
from pca_cli.errors import PcaError, listing, quoted
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.text.source import TextSource
from pca_cli.read.text.stream import TextStream
from pca_cli.table import sizes
from pca_cli.table.blocks import Origin
from pca_cli.table.hints import not_a_number
from pca_cli.table.names import Names
from pca_cli.table.sample import Form, Sample

_ERROR_CELLS = {"Div0": "#DIV/0!", "NA": "#N/A", "Name": "#NAME?"}
_DAY_ZERO = "1899-12-31 "  # the date that comes with a time of day


def open_sheet(file: BinaryIO, name: str, given: ReadOptions, detected: Detected) -> TextSource:
    data = file.read()
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > sizes.MAX_WORKBOOK_BYTES:
            raise PcaError(
                f"{name} unpacks to {unpacked / 2**30:,.1f} GB, over the limit of "
                f"{sizes.MAX_WORKBOOK_BYTES >> 30} GB.\nSave the sheet as CSV."
            )
        workbook = fastexcel.read_excel(data)
        sheets = workbook.sheet_names
        position = _first_visible(archive) if given.sheet is None else Names(sheets, name).find(given.sheet)
        if position is None:
            raise PcaError(f"{name} has no sheet {quoted(given.sheet or '')}.\nIts sheets are {listing(sheets)}.")
        texts, numbers = _cells(data, position)
    except (zipfile.BadZipFile, KeyError, fastexcel.FastExcelError) as error:
        raise PcaError(f"{name} can't be read as a workbook: {str(error).splitlines()[0]}.") from error
    name = f"{name}, sheet {quoted(sheets[position])}"
    if texts.is_empty():
        raise PcaError(f"{name} has no rows.\nChoose another with --sheet: {listing(sheets)}.")

    # Only numbers stored as text can say how such numbers are spelled; true numbers are spelled to match.
    start = pl.concat(texts.head(sizes.head_rows(texts.width)).transpose().get_columns())
    sample = Sample.of(start.str.strip_chars(), texts.width, given.na)
    marks = sample.number_format(given, detected, range(texts.width), sep=";")
    if marks.decimal is None and len(doubtful := sample.cells.filter(sample.forms.ravel() == Form.POINT_EITHER_WAY)):
        raise PcaError(f"{name} has numbers stored as text: {not_a_number(doubtful[0], None, marks)}")
    decimal = marks.decimal or "."
    table = pl.DataFrame(
        text.zip_with(text.is_not_null(), number_text(number).str.replace(".", decimal, literal=True))
        for text, number in zip(texts, numbers, strict=True)
    )
    text = io.BytesIO()
    table.write_csv(text, include_header=False, separator="\t")
    text.seek(0)
    # A cell may hold line breaks, so the text's lines aren't the sheet's rows.
    breaks = texts.select(pl.sum_horizontal(pl.all().str.count_matches(r"\r\n?|\n"))).to_series().to_numpy()
    lines_through = np.cumsum(breaks + 1, dtype=np.intp)
    skipped = given.skip_rows and int(lines_through[min(given.skip_rows, len(breaks)) - 1])
    spec = given.replace(encoding=None, sep="\t", decimal=decimal, thousands=marks.thousands or "", skip_rows=skipped)
    source = TextSource(TextStream(text.read, name, None), spec, detected, unit="row")
    source.locate = lambda line, column: Origin(name, "row").within(
        int(np.searchsorted(lines_through, line)) + 1, column
    )
    return source


def _first_visible(archive: zipfile.ZipFile) -> int:
    sheets = re.findall(rb"<(?:\w+:)?sheet\s[^>]*>", archive.read("xl/workbook.xml"))
    return next((at for at, sheet in enumerate(sheets) if not re.search(rb'state="(h|veryH)idden"', sheet)), 0)


def _cells(data: bytes, position: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The sheet twice over: the cells that aren't numbers, as text, and those that are.

    Asked for text, fastexcel rounds numbers to nine places; asked for numbers, it converts text.
    Only a cell that holds a true number can be had as a boolean too.
    """
    from concurrent.futures import ThreadPoolExecutor

    def load(kind: Any) -> fastexcel.ExcelSheet:
        return fastexcel.read_excel(data).load_sheet(position, header_row=None, skip_rows=0, dtypes=kind)

    with ThreadPoolExecutor() as pool:
        as_text, as_number, as_boolean = pool.map(load, ("string", "float", "boolean"))
    numbers, is_number = as_number.to_polars(), as_boolean.to_polars().select(pl.all().is_not_null())
    batch, errors = as_text.to_arrow_with_errors()
    failures: dict[int, dict[int, str]] = {}
    for error in errors.errors if errors else []:
        kind = "".join(re.findall(r"Error\((\w+)\)", error.detail)) or "Value"
        row, column = error.offset_position
        failures.setdefault(column, {})[row] = _ERROR_CELLS.get(kind, f"#{kind.upper()}!")

    texts = []
    for column, text in enumerate(pl.DataFrame(batch)):
        text = text.cast(pl.String)
        if column in failures:
            text = text.scatter(np.array(list(failures[column])), list(failures[column].values()))
        text = text.set(is_number.to_series(column) & ~text.is_in(["true", "false"]), None)
        if not text.str.contains(r"^[0-9-]{10} [0-9:.]+$").sum() > text.str.ends_with(" 00:00:00").sum():
            text = text.str.replace(r"^([0-9-]{10}) 00:00:00$", "$1")
        texts.append(text.str.strip_prefix(_DAY_ZERO))
    return pl.DataFrame(texts), numbers
