"""Choosing a sheet of a workbook, and reading its cells with calamine."""

import datetime as dt
import io
import re
import zipfile
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

import numpy as np
import polars as pl
import python_calamine as calamine
from numpy.typing import NDArray

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.errors import PcaError
from pca_cli.read.cells import Cells
from pca_cli.read.formats.workbook.markup import Displayed, Markup, Span, XlsxSheet, cell_name, ods_markup
from pca_cli.system import memory
from pca_cli.table import sizes
from pca_cli.table.names import Names
from pca_cli.values.text import as_text
from pca_cli.wording import listing, printable, quoted

# calamine makes room for every cell between the first value and the last, even if nearly all are empty.
_MOST_SPARSE_CELLS = 10_000_000
_NO_TEXT = -1
_DELETE_STRAYS = "Delete the cells that lie far outside the table (Ctrl+End goes to the last), or save it as CSV."
_NUMBER_TYPES = frozenset((float, int))
_ODS_DURATION = re.compile(r"(-?)PT([0-9]{2,7})H([0-9]{2})M([0-9]{2}(?:\.[0-9]+)?)S")
_DAMAGE = (
    calamine.CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    ParseError,
    LookupError,
    ValueError,
)


class Worksheet(NamedTuple):
    name: str  # the workbook's and the sheet's
    cells: Cells  # without the empty rows
    row_numbers: Indices
    last_row: int  # empty rows may end the sheet
    markup: Markup
    others: list[str]  # the visible sheets that follow it
    percent_columns: frozenset[int]  # the columns of `cells` in which most numbers are formatted so that 0.25 is 25%


def read_sheet(data: bytes, name: str, chosen: str | None, merges_across: bool) -> Worksheet:
    """Read the chosen sheet, or else the first visible sheet that has rows.

    `merges_across` makes merged cells fill their columns too, which are the rows of a transposed table.
    """
    try:
        archive = _archive(data, name)
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        for position in (positions := _candidates(workbook, name, chosen)):
            sheet_name = f"{name}, sheet {quoted(workbook.sheet_names[position])}"
            sheet, markup, displayed = _load(workbook, archive, position, sheet_name)
            if sheet.end is not None:
                cells, row_numbers, first_column = _cells(sheet, markup.merged, displayed, merges_across, sheet_name)
                if len(row_numbers):
                    others = [workbook.sheet_names[at] for at in positions if at > position]
                    in_percent = _percent_columns(cells, first_column, displayed)
                    return Worksheet(sheet_name, cells, row_numbers, sheet.end[0] + 1, markup, others, in_percent)
            if markup.unsaved_formulas:
                raise PcaError(f"{sheet_name} has only formulas with no saved value.\nOpen it in Excel and save it.")
    except _DAMAGE as error:
        raise PcaError(f"{name} {_describe_failure(error, data)}") from error
    if chosen is None:
        raise PcaError(f"{name} has no visible sheet with rows.\nIts sheets are {listing(workbook.sheet_names)}.")
    names = listing(workbook.sheet_names)
    raise PcaError(f"{name}, sheet {quoted(chosen)} has no rows.\nChoose another with --sheet: {names}.")


def _describe_failure(error: Exception, data: bytes) -> str:
    reason = printable(str(error).partition("\n")[0], 200)
    if isinstance(error, calamine.PasswordError) or "EncryptedPackage".encode("utf-16-le") in data:
        return "is protected by a password.\nSave a copy without one."
    if reason.startswith("Cell limit exceeded"):
        return f"spans over 100 million cells.\n{_DELETE_STRAYS}"
    if b"opendocument.spreadsheet" in data[:100]:  # calamine gives no reason when it fails on one of these
        return f"is damaged, has a password, or spans over 100 million cells.\n{_DELETE_STRAYS}"
    fix = "Open it in a spreadsheet program and save it again."
    if b"\0" not in data[:1000] and not data.lstrip().startswith(b"<"):
        fix = "It looks like plain text, so end its name with .csv."
    return f"can't be read as a workbook: {reason}.\n{fix}"


def _archive(data: bytes, name: str) -> zipfile.ZipFile | None:
    if not data.startswith(b"PK"):
        return None
    archive = zipfile.ZipFile(io.BytesIO(data))
    if (unpacked := sum(member.file_size for member in archive.infolist())) > sizes.MAX_WORKBOOK_BYTES:
        raise PcaError(
            f"{name} unpacks to {unpacked / 2**30:,.1f} GB, over the limit of "
            f"{sizes.MAX_WORKBOOK_BYTES >> 30} GB.\nSave the sheet as CSV."
        )
    memory.require(2 * unpacked, f"Reading {name}", "Save the sheet as CSV, which is read a block at a time.")
    return archive


def _candidates(workbook: calamine.CalamineWorkbook, name: str, chosen: str | None) -> list[int]:
    """Return the sheets to try, in order. Outside Excel's own formats, a chart is just a sheet without rows."""
    sheets = workbook.sheets_metadata
    if chosen is None:
        positions = [at for at, sheet in enumerate(sheets) if sheet.visible == calamine.SheetVisibleEnum.Visible]
    elif (position := Names(workbook.sheet_names, name).find(chosen)) is not None:
        positions = [position]
    else:
        raise PcaError(f"{name} has no sheet {quoted(chosen)}.\nIts sheets are {listing(workbook.sheet_names)}.")
    return [at for at in positions if sheets[at].typ == calamine.SheetTypeEnum.WorkSheet]


def _load(
    workbook: calamine.CalamineWorkbook, archive: zipfile.ZipFile | None, position: int, name: str
) -> tuple[calamine.CalamineSheet, Markup, Displayed]:
    if archive is None or "xl/workbook.bin" in archive.namelist():  # .xls or .xlsb
        sheet = workbook.get_sheet_by_index(position, load_merged_cells=True)
        return sheet, Markup(sheet.merged_cell_ranges), Displayed()
    if "content.xml" in archive.namelist():
        return workbook.get_sheet_by_index(position, load_merged_cells=False), *ods_markup(archive, position)
    xlsx = XlsxSheet(archive, position)
    if strays := xlsx.stray_extent(_MOST_SPARSE_CELLS):
        places = " and ".join(dict.fromkeys(map(cell_name, strays)))
        raise PcaError(f"{name} is nearly all empty, but has cells as far out as {places}.\n{_DELETE_STRAYS}")
    with ThreadPoolExecutor(1) as executor:
        markup = executor.submit(xlsx.markup)
        return workbook.get_sheet_by_index(position, load_merged_cells=False), *markup.result()


def _cells(
    sheet: calamine.CalamineSheet, merged: Sequence[Span], displayed: Displayed, across: bool, name: str
) -> tuple[Cells, Indices, int]:
    """Return the cells, the numbers of their rows, and the position in the sheet of their first column."""
    assert sheet.start is not None
    memory.require(24 * sheet.height * sheet.width, f"Reading {name}", _DELETE_STRAYS)
    numbers, places = np.empty((sheet.height, sheet.width)), np.empty((sheet.height, sheet.width), np.int32)
    texts, rows, text_count = [pl.Series(dtype=pl.String)], list[int](), 0
    for block_rows, values in _blocks(sheet):
        _restore_errors(values, block_rows, sheet.start[1], displayed.errors)
        span = slice(len(rows), len(rows) + len(block_rows))
        numbers[span], is_text, block_texts = _split(values)
        places[span] = np.where(is_text, text_count + np.cumsum(is_text).reshape(is_text.shape) - 1, _NO_TEXT)
        rows += block_rows
        texts.append(block_texts)
        text_count += len(block_texts)

    numbers, places, row_indices = numbers[: len(rows)], places[: len(rows)], np.array(rows, np.intp)
    is_filled = (places != _NO_TEXT) | ~np.isnan(numbers)
    for matrix in (numbers, places):
        _fill_merged(matrix, row_indices, sheet.start[1], merged, across)
    # Cells of spaces are empty, so they may leave rows and outer columns with nothing in them.
    if not (used := is_filled.any(axis=1)).all():
        numbers, places, row_indices = numbers[used], places[used], row_indices[used]
    columns = np.flatnonzero(is_filled.any(axis=0))
    inner = slice(columns[0], columns[-1] + 1) if len(columns) else slice(0, 0)
    numbers, places = numbers[:, inner], places[:, inner]
    text_rows, text_columns = np.nonzero(places != _NO_TEXT)
    cell_texts = _with_midnights(pl.concat(texts).gather(places[text_rows, text_columns]), text_columns)
    return Cells(numbers, text_rows, text_columns, cell_texts), row_indices + 1, sheet.start[1] + int(inner.start)


def _restore_errors(
    values: NDArray[np.object_], rows: Sequence[int], first_column: int, errors: Sequence[tuple[Span, str]]
) -> None:
    """Put each error's text in its cells, in place of the value that was saved with it. `errors` is sorted by row."""
    start = bisect_left(errors, rows[0], key=lambda error: error[0][1][0])
    stop = bisect_right(errors, rows[-1], key=lambda error: error[0][0][0])
    for ((top, left), (bottom, right)), text in errors[start:stop]:
        columns = slice(max(0, left - first_column), max(0, right + 1 - first_column))
        values[bisect_left(rows, top) : bisect_right(rows, bottom), columns] = text


def _percent_columns(cells: Cells, first_column: int, displayed: Displayed) -> frozenset[int]:
    found = set()
    for column, percentages in displayed.percentages.items():
        if 0 <= (position := column - first_column) < cells.numbers.shape[1]:
            numbers = np.count_nonzero(~np.isnan(cells.numbers[:, position]))
            if 2 * percentages > numbers:
                found.add(position)
    return frozenset(found)


def _blocks(sheet: calamine.CalamineSheet) -> Iterator[tuple[list[int], NDArray[np.object_]]]:
    """Yield the rows that aren't empty, a few at a time, since a Python object is four times as large as a number."""
    rows = enumerate(sheet.iter_rows(preserve_errors=True, empty_as_none=True))
    filled = ((number, row) for number, row in rows if row[0] is not None or row.count(None) < len(row))
    while block := list(islice(filled, -(-sizes.rows_per_block(sheet.width) // 8))):
        yield [number for number, _ in block], np.array([row for _, row in block], np.object_)


def _split(values: NDArray[np.object_]) -> tuple[Floats, Mask, pl.Series]:
    """Return the true numbers, a mask of the cells that are text, and their texts."""
    kinds = map(_NUMBER_TYPES.__contains__, map(type, values.ravel().tolist()))
    is_number = np.fromiter(kinds, np.bool_, values.size).reshape(values.shape)
    numbers = np.where(is_number, values, np.nan).astype(np.float64)
    texts = _as_texts(values[~is_number].tolist()).str.strip_chars().fill_null("")
    is_text = ~is_number
    is_text[~is_number] = (texts != "").to_numpy()
    return numbers, is_text, texts.filter(texts != "")


def _as_texts(values: list[Any]) -> pl.Series:
    texts = pl.Series([value if type(value) is str else None for value in values], dtype=pl.String)
    for at in texts.str.contains(f"^{_ODS_DURATION.pattern}$").arg_true():  # calamine leaves those of a day or more
        sign, hours, minutes, seconds = _ODS_DURATION.findall(values[at])[0]
        values[at] = dt.timedelta(hours=int(hours), minutes=int(minutes), seconds=float(seconds)) * int(f"{sign}1")
    for kind in set(map(type, values)) - {str, type(None)}:
        places = [at for at, value in enumerate(values) if type(value) is kind]
        typed = [values[at] for at in places]
        if kind is calamine.CellError:
            typed = [error.value for error in typed]
        elif kind is dt.timedelta:
            typed = list(map(_duration_text, typed))
        texts = texts.scatter(np.array(places), as_text(pl.Series(typed)))
    return texts


def _duration_text(duration: dt.timedelta) -> str:
    """Write a duration as a spreadsheet shows it, such as 30:15:00."""
    hours, rest = divmod(abs(duration), dt.timedelta(hours=1))
    sign = "-" if duration.days < 0 else ""
    return f"{sign}{hours:02}{str(rest)[1:]}"


def _with_midnights(texts: pl.Series, columns: Indices) -> pl.Series:
    """Add 00:00:00 to the bare dates in a column of timestamps, since calamine gives midnight as a date."""
    timed = np.unique(columns[texts.str.contains(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d").to_numpy()])
    cells = np.flatnonzero(np.isin(columns, timed))
    return texts.scatter(cells, texts.gather(cells).str.replace(r"^\d{4}-\d\d-\d\d$", "$0 00:00:00"))


def _fill_merged(matrix: NDArray[Any], rows: Indices, first_column: int, merged: Sequence[Span], across: bool) -> None:
    """Copy each merged cell down the rows that it spans. Rows with nothing else in them aren't among `rows`.

    So a merged title or note stays one cell, as it would be in a CSV.
    """
    for (top, left), (bottom, right) in merged:
        start, stop = rows.searchsorted(top), rows.searchsorted(bottom, "right")
        left, right = left - first_column, right - first_column
        if start < stop and rows[start] == top and 0 <= left < matrix.shape[1]:
            is_across = across and left > 0
            matrix[start:stop, left : right + 1 if is_across else left + 1] = matrix[start, left]
