"""Working out a text file's layout from its start, once. What can't be told is asked, never guessed."""

from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.arrays import Indices, Mask
from pca_cli.errors import PcaError
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.formats.text.detect.footer import count_notes_and_totals
from pca_cli.read.formats.text.detect.head import read_head
from pca_cli.read.formats.text.detect.separator import share_of_numbers
from pca_cli.read.formats.text.detect.widths import (
    WidthError,
    lines_of_prose,
    refuse_changed_width,
    require_only_titles,
    require_width,
)
from pca_cli.read.formats.text.records import Records, quote_of
from pca_cli.read.formats.text.stream import TextStream
from pca_cli.read.layout.header import could_be_data
from pca_cli.read.layout.start import MOST_EXTRA_LINES, find_header, rows_under_header, skipped_note
from pca_cli.table.sample import Form, Sample
from pca_cli.wording import counted, quoted


class Layout(NamedTuple):
    options: ReadOptions  # with sep, skip_rows and header settled
    header: list[str]  # as written; empty without one
    sample: Sample  # the rows below it
    first_line: int  # of those rows
    header_lines: bytes  # from the header to the data, as joined files repeat them; empty if data could look the same
    footer_rows: int  # the most rows that may be skipped at the end
    below_header: tuple[str, ...]  # see Detected
    notes: list[str]

    def learned(self, detected: Detected) -> Detected:
        """What a later file should know of this one."""
        width = None if self.header else self.sample.width
        return detected.replace(header=bool(self.header), width=width, below_header=self.below_header)

    def count_footer_rows(self, records: Records) -> int:
        """`records` end the text. A given --skip-footer is obeyed; a model's never takes a row of ordinary data."""
        last = np.flatnonzero(~records.blank)[::-1][: self.footer_rows][::-1]
        return len(last) if self.options.skip_footer is not None else count_notes_and_totals(records, last, self.sample)


def work_out(stream: TextStream, given: ReadOptions, detected: Detected) -> Layout:
    """Read the start of the stream, and leave the stream at the first row of data."""
    records, full = read_head(stream, given, detected)

    def refuse_prose(problem: str) -> None:
        head = records.data[: records.size]
        if given.skip_rows is None and (prose := lines_of_prose(head, given.sep, quote_of(given))):
            skipped = stream.line - 1 + prose
            fix = f"If the table starts on line {skipped + 1}, skip the text above it with --skip-rows {skipped}."
            raise PcaError(f"{problem}\n{fix}")

    if records.widths[full[0]] == 1 and not share_of_numbers(records, full[-1:].tolist()):
        refuse_prose(f"{stream.name} is mostly text.")
    try:
        return _from_head(stream, records, full, given, detected)
    except WidthError as error:
        refuse_prose(str(error).partition("\n")[0])
        raise


def _from_head(stream: TextStream, records: Records, full: Indices, given: ReadOptions, detected: Detected) -> Layout:
    name, width = stream.name, int(records.widths[full[0]])
    refuse_changed_width(records, int(full[0]), name, stream.line)
    cells, full, short_header = _with_uneven_header(records, full, given)
    sample, lines = Sample.of(cells, width, given), stream.line + records.lines[full]
    if given.skip_rows is not None and len(above := np.flatnonzero(~records.blank[: full[0]])):
        require_width(records, int(records.widths[above[0]]), name, stream.line)

    # `header` and `row` count the sample's rows; `top` and `first` are the same two places among the records.
    header, row = find_header(sample, lines, full, given, detected, name, "line")
    top = first = int(full[row if header is None else header])
    if given.skip_rows is None:
        require_only_titles(records, top, header is not None, name, stream.line)
    labels, notes, header_lines = tuple[str, ...](), list[str](), b""
    is_data = np.ones_like(records.blank)
    if header is not None:
        below = sample.from_row(row), lines[row:], full[row:] - top
        count, labels = rows_under_header(*below, given, detected, name, "line")
        row += count
        first = _first_data_record(records, top, full[row - 1 :], None if detected.below_header else given)
        if len(skipped := np.flatnonzero(~records.blank[top + 1 : first])):
            notes += skipped_note(len(skipped), "line", quoted(records.text(top + 1 + int(skipped[0]))))
        others = _not_repeats(records, top, first)
        if not could_be_data(sample.take_rows(slice(header, header + 1)), _rows_among(sample, full, row, others)):
            header_lines, is_data = records.data[records.start(top) : records.start(first)], others
    is_unchecked = ~is_data & (records.widths != width)

    footer_rows = detected.footer_rows if given.skip_footer is None else given.skip_footer
    if given.skip_footer is None and footer_rows:  # The last rows so far may be a footer, which is judged at the end.
        last = np.flatnonzero(~records.blank[first:])[-footer_rows:] + first
        is_unchecked[last] = True
        if not stream.ended:
            notes.append(f"any notes or totals in the last {counted(footer_rows, 'row')} are skipped")
        elif count := count_notes_and_totals(records, last, _rows_among(sample, full, row, is_data)):
            is_data[last[-count:]] = False
            notes.append(f"{counted(count, 'row')} of notes or totals skipped at the end")

    body = _rows_among(sample, full, row, is_data)
    if top == short_header and not _names_rows(body, records.text(first)):
        width -= 1  # and so the rows are refused as too long
    checked = records._replace(blank=records.blank | is_unchecked)
    require_width(checked, width, name, stream.line, first, stream.ended, given.skip_footer or 0, header=top)
    first_line = int(lines[row]) if row < len(lines) else stream.line
    skip_rows = stream.line + int(records.lines[top]) - 1
    options = given.replace(sep=records.sep, skip_rows=skip_rows, header=header is not None)
    stream.take(records.start(first))
    names = [] if header is None else sample.row(header)
    return Layout(options, names, body, first_line, header_lines, footer_rows, labels, notes)


def _rows_among(sample: Sample, full: Indices, row: int, chosen: Mask) -> Sample:
    """The sample from `row` on, less the rows whose records are not chosen. `full` has each row's record."""
    is_kept = chosen[full[row:]]
    return sample.from_row(row) if is_kept.all() else sample.from_row(row).take_rows(is_kept)


def _not_repeats(records: Records, top: int, first: int) -> Mask:
    """The records that don't repeat those from `top` to `first`, as the headers of joined files do."""
    others = np.ones_like(records.blank)
    if records.data.find(records.text(top).encode(), records.start(first)) >= 0:
        texts = {records.text(record) for record in range(top, first)}
        others[first:] = [records.text(at).removeprefix("\ufeff") not in texts for at in range(first, len(others))]
    return others


def _with_uneven_header(records: Records, full: Indices, given: ReadOptions) -> tuple[pl.Series, Indices, int | None]:
    """The table's cells and records, with a header that is one cell out, and that record if it is one name short.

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


def _first_data_record(records: Records, header: int, full: Indices, given: ReadOptions | None) -> int:
    """`full` starts with the last whole row that is not data. Lines of text with another width are skipped too."""
    first = int(full[0]) + 1
    if given is not None and given.skip_after_header is not None:
        return min(header + 1 + given.skip_after_header, len(records.ends))
    uneven = np.flatnonzero(~records.blank[header + 1 : full[1] if len(full) > 1 else first]) + header + 1
    for record in uneven[: MOST_EXTRA_LINES + 1].tolist():
        if records.widths[record] == records.widths[full[-1]]:
            continue
        if len(uneven) > MOST_EXTRA_LINES or share_of_numbers(records, [record]):
            return min(first, record)  # which is then refused
        first = max(first, record + 1)
    return first


def _names_rows(body: Sample, first_row: str) -> bool:
    """Could the first column be R's row names? They never repeat, and are not measurements."""
    forms = body.forms[:, 0]
    if first_row.startswith('"') or (forms == Form.TEXT).all():
        return body.column(0).n_unique() == body.rows and not (body.width == 2 and body.rows < 2)
    return body.rows > 2 and body.column(0).n_unique() == body.rows and bool((forms <= Form.NUMBER).all())
