"""Reading a whole small table as a grid of text, with no guess about its header, and with rows of any length."""

from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.arrays import Indices
from pca_cli.errors import PcaError
from pca_cli.formats import Format, input_type, refuse_by_start
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.formats.text.records import SPACES, quote_of, scan
from pca_cli.read.formats.text.stream import TextStream, display_name, finished, open_bytes
from pca_cli.read.layout.text.separator import find_separator
from pca_cli.read.sources import Input, open_source, require_readable
from pca_cli.table import sizes
from pca_cli.table.source import ColumnRequest
from pca_cli.values.text import as_text

MOST_SIDE = 3_000  # rows, and columns
_MOST_BYTES = 25 * MOST_SIDE**2


class Grid(NamedTuple):
    name: str
    cells: pl.Series  # row after row, with "" for an empty cell
    width: int
    lines: Indices  # the number of each row in the input
    unit: str = "line"
    has_header: bool = False  # the format says that the first row holds names


def read_grid(given: Input, options: ReadOptions, files: ExitStack) -> Grid:
    if isinstance(given, str):
        require_readable(given)
        if input_type(given).format is Format.TEXT:
            return _of_text(TextStream(open_bytes(given, files), display_name(given), options.encoding), options)
        if input_type(given).format is Format.WORKBOOK:
            return _of_sheet(open_bytes(given, files).read(), display_name(given), options)
    return _of_typed_table(given, options, files)


def _of_text(stream: TextStream, options: ReadOptions) -> Grid:
    stream.fill(sizes.HEAD_BYTES)
    refuse_by_start(stream.name, stream.pending)
    while not stream.ended:
        if len(stream.pending) > _MOST_BYTES or stream.pending.count(b"\n") > 2 * MOST_SIDE:
            raise _too_large(stream.name)
        stream.fill(len(stream.pending) + 1)
    data, quote = finished(stream.pending), quote_of(options)
    records = scan(data, options.sep or _separator(data, quote), quote)
    chosen = np.flatnonzero(~records.blank)
    widths = records.widths[chosen]
    width = int(widths.max(initial=1))
    _require_small(stream.name, len(chosen), width)
    places = np.flatnonzero(np.arange(width) < widths[:, None])
    cells = pl.repeat("", len(chosen) * width, eager=True).scatter(places, records.cells(chosen))
    return Grid(stream.name, cells, width, stream.line + records.lines[chosen])


def _separator(data: bytes, quote: str | None) -> str:
    """Find the separator from the line with most digits, since the lines of a triangle have no usual width."""
    fullest = max(data.splitlines(), key=lambda line: len(line) - len(line.translate(None, b"0123456789")), default=b"")
    return find_separator((fullest + b"\n") * 3, quote) if fullest else SPACES


def _of_sheet(content: bytes, name: str, options: ReadOptions) -> Grid:
    from pca_cli.read.formats.workbook.sheet import read_sheet
    from pca_cli.read.formats.workbook.table import SheetTable

    table = SheetTable(read_sheet(content, name, options.sheet, False), options)
    _require_small(table.name, len(table.row_numbers), 1)
    sample = table.rows(0, len(table.row_numbers))
    return Grid(table.name, sample.texts(slice(None)), sample.width, table.row_numbers, "row")


def _of_typed_table(given: Input, options: ReadOptions, files: ExitStack) -> Grid:
    """Read a table that has names of its own. They become the first row, and any index the first column."""
    source = open_source(given, options.replace(skip_footer=0), Detected(), files)
    names = source.columns.all
    order = sorted(range(len(names)), key=lambda at: names[at] not in source.index_columns)
    parts, rows = [pl.Series([names[at] for at in order])], 0
    for loader in source.loaders(ColumnRequest((), order)):
        block = loader.load()
        _require_small(source.name, rows := rows + len(block.lines), len(names))
        down_columns = pl.concat([as_text(column).alias("") for column in block.texts]).fill_null("")
        parts.append(down_columns.gather(np.arange(len(down_columns)).reshape(len(names), -1).T.ravel()))
    return Grid(source.name, pl.concat(parts), len(names), np.arange(rows + 1), "row", has_header=True)


def _require_small(name: str, rows: int, columns: int) -> None:
    if max(rows, columns) > MOST_SIDE + 10:  # with room for names and notes
        raise _too_large(name)


def _too_large(name: str) -> PcaError:
    return PcaError(
        f"{name} is too large for --matrix, whose limit is {MOST_SIDE:,} variables.\n"
        "If it has a row for each case, leave out --matrix."
    )
