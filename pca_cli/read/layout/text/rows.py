"""Finding the table in delimited text, from its start. What can't be told is asked, never guessed."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from pca_cli.arrays import Indices, Mask
from pca_cli.errors import PcaError
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.formats.text.records import Records, quote_of
from pca_cli.read.formats.text.stream import TextStream
from pca_cli.read.formats.text.table import TextLayout, TextTable, count_footer_rows, count_rows_from
from pca_cli.read.formats.text.widths import WidthError, require_width
from pca_cli.read.layout.footers import footer_notes, footer_rule
from pca_cli.read.layout.header import could_be_data
from pca_cli.read.layout.matrices import MATRIX_FIX
from pca_cli.read.layout.remembered import MOST_LINES, is_like_training, rows_above
from pca_cli.read.layout.start import TableMargins, TableTop, with_skipped_lines
from pca_cli.read.layout.text.head import first_lines, read_head
from pca_cli.read.layout.text.titles import lines_of_prose, refuse_changed_width, require_only_titles
from pca_cli.read.layout.under_header import MOST_EXTRA_LINES
from pca_cli.table.sample import Form, Sample

_PREAMBLE_LINES = 5


def lay_out_text(
    stream: TextStream, given: ReadOptions, detected: Detected, path: str | None = None
) -> tuple[TextTable, TableMargins]:
    """Find the table at the start of a stream. `path` is given if the file can be read again."""
    skipped = first_lines(stream, min(given.skip_rows, MOST_LINES)) if given.skip_rows else []
    preamble = stream.pending[:2000].decode(errors="replace").splitlines()[:_PREAMBLE_LINES]
    if given.skip_rows is None and detected.skipped_above:
        given = given.replace(skip_rows=rows_above(first_lines(stream, 2 * detected.skipped_above[0] + 1), detected))
    records, full, has_flags = read_head(stream, given, detected)
    widths = records.widths[~records.blank]
    if len(widths) > 3 and (np.diff(widths[1:]) == 1).all() and records.share_of_numbers(full[-1]) > 0.6:
        raise PcaError(f"{stream.name} holds the triangle of a matrix, not a row for each case.\n{MATRIX_FIX}")

    def refuse_prose(problem: str) -> None:
        head = records.data[: records.size]
        if given.skip_rows is None and (prose := lines_of_prose(head, given.sep, quote_of(given))):
            above = stream.line - 1 + prose
            fix = f"If the table starts on line {above + 1}, skip the text above it with --skip-rows {above}."
            raise PcaError(f"{problem}\n{fix}")

    if records.widths[full[0]] == 1 and not records.share_of_numbers(full[-1]):
        refuse_prose(f"{stream.name} is mostly text.")
    try:
        layout, margins = _find_rows(stream, records, full, given.replace(sep=records.sep), detected, skipped, path)
    except WidthError as error:
        refuse_prose(str(error).partition("\n")[0])
        raise
    layout = layout._replace(has_flags=has_flags, preamble=preamble[: margins.rows_above])
    return TextTable(stream, layout, path), margins


def _find_rows(
    stream: TextStream,
    records: Records,
    full: Indices,
    given: ReadOptions,
    detected: Detected,
    skipped: Sequence[str],
    path: str | None,
) -> tuple[TextLayout, TableMargins]:
    """Tell the rows of data from the other `records`, and leave the stream at the first of them."""
    name, width, rows_from = stream.name, int(records.widths[full[0]]), partial(count_rows_from, path, given)
    refuse_changed_width(records, int(full[0]), name, stream.line)
    cells, full, short_header = _with_uneven_header(records, full, given)
    sample, lines = Sample.of(cells, width, given), stream.line + records.lines[full]
    if given.skip_rows is not None and len(above := np.flatnonzero(~records.blank[: full[0]])):
        require_width(records, int(records.widths[above[0]]), name, stream.line)

    # `header` and `row` count the sample's rows; `top` and `first` are the same two places among the records.
    start = TableTop(sample, lines, full, name, "line").find_start(given, detected)
    header, row = start.header, start.first_data
    top = first = int(full[row if header is None else header])
    if given.skip_rows is None:
        require_only_titles(records, top, header is not None, name, stream.line, rows_from)
    header_lines, is_data = b"", np.ones_like(records.blank)
    if header is not None:
        first = _first_data_record(records, top, full[row - 1 :], start.skip_after_header, detected)
        others = _not_repeats(records, top, first)
        if not could_be_data(sample.take_rows(slice(header, header + 1)), _rows_among(sample, full, row, others)):
            header_lines, is_data = records.data[records.start(top) : records.start(first)], others
    under_header = [records.text(record) for record in range(top + 1, first) if not records.blank[record]]
    margins = with_skipped_lines(start, skipped, under_header, given)

    is_unchecked, footer = ~is_data & (records.widths != width), footer_rule(given, detected)
    if footer.judge is not None:  # The last rows so far may be a footer, which is judged at the end.
        last = np.flatnonzero(~records.blank[first:])[-footer.most_rows :] + first
        is_unchecked[last] = True
        head = _rows_among(sample, full, row, is_data)
        count = count_footer_rows(footer, head, records, first) if stream.ended else None
        is_data[last[len(last) - (count or 0) :]] = False
        margins = margins._replace(notes=[*margins.notes, *footer_notes(footer, count)])

    body = _rows_among(sample, full, row, is_data)
    if top == short_header and not _names_rows(body, records.text(first)):
        width -= 1  # The rows are then refused as too long.
    checked = records._replace(blank=records.blank | is_unchecked)
    require_width(checked, width, name, stream.line, first, stream.ended, given.skip_footer or 0, top, rows_from)
    first_line = int(lines[row]) if row < len(lines) else stream.line
    options = given.replace(skip_rows=margins.rows_above, header=header is not None)
    stream.take(records.start(first))
    names = [] if header is None else sample.row(header)
    return TextLayout(options, names, body, first_line, header_lines, footer), margins


def _rows_among(sample: Sample, full: Indices, row: int, chosen: Mask) -> Sample:
    """Return the sample from `row` on, less the rows whose records are not chosen. `full` has each row's record."""
    is_kept = chosen[full[row:]]
    return sample.from_row(row) if is_kept.all() else sample.from_row(row).take_rows(is_kept)


def _not_repeats(records: Records, top: int, first: int) -> Mask:
    """Mark the records that don't repeat those from `top` to `first`, as the headers of joined files do."""
    others = np.ones_like(records.blank)
    if records.data.find(records.text(top).encode(), records.start(first)) >= 0:
        texts = {records.text(record) for record in range(top, first)}
        others[first:] = [records.text(at).removeprefix("\ufeff") not in texts for at in range(first, len(others))]
    return others


def _with_uneven_header(records: Records, full: Indices, given: ReadOptions) -> tuple[pl.Series, Indices, int | None]:
    """Return the table's cells and records, with a header that is one cell out, and its record if it is a name short.

    R leaves out the name of its row names. Some programs end only the rows, or only the header, with a separator.
    """
    cells, width = records.cells(full), int(records.widths[full[0]])
    above, short_header = np.flatnonzero(~records.blank[: full[0]]), None
    if len(above) and given.header is not False:
        line = records.cells(above[-1:]).to_list()
        if len(line) == width - 1 and (cells.gather_every(width, width - 1) == "").all():
            line.append("")
        elif len(line) == width - 1:
            line, short_header = ["", *line], int(above[-1])
        if line[width:] in ([], [""]) and len(line) >= width:
            return pl.concat([pl.Series(cells.name, line[:width]), cells]), np.insert(full, 0, above[-1]), short_header
    return cells, full, None


def _first_data_record(records: Records, header: int, full: Indices, given: int | None, detected: Detected) -> int:
    """Return the first record of data, past any short lines of text. `full` starts with the whole row above it."""
    if given is not None:
        return min(header + 1 + given, len(records.ends))
    first = int(full[0]) + 1
    uneven = np.flatnonzero(~records.blank[header + 1 : full[1] if len(full) > 1 else first]) + header + 1
    for record in uneven[: MOST_EXTRA_LINES + 1].tolist():
        if records.widths[record] == records.widths[full[-1]]:
            continue
        is_text = not records.share_of_numbers(record) and is_like_training(records.text(record), detected)
        if len(uneven) > MOST_EXTRA_LINES or not is_text:
            return min(first, record)  # which is then refused
        first = max(first, record + 1)
    return first


def _names_rows(body: Sample, first_row: str) -> bool:
    """Say whether the first column could be R's row names, which never repeat and are not measurements."""
    forms = body.forms[:, 0]
    if first_row.startswith('"') or (forms == Form.TEXT).all():
        return body.column(0).n_unique() == body.rows and not (body.width == 2 and body.rows < 2)
    return body.rows > 2 and body.column(0).n_unique() == body.rows and bool((forms <= Form.NUMBER).all())
