"""Where a table's header and data start. These rules need only cells, so text files and sheets share them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Indices
from pca_cli.errors import PcaError
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.layout.header import HeaderVerdict, find_first_row, first_data_row
from pca_cli.read.layout.remembered import fingerprint, is_like_training, words_in
from pca_cli.read.layout.under_header import count_extra_rows
from pca_cli.table.sample import Form, Sample
from pca_cli.values import labels
from pca_cli.values.numbers import LIKE_A_NUMBER
from pca_cli.wording import counted, quoted

_ROWS_IN_CHECKSUM = 50
_TABLE_ROWS = 8  # So many rows of numbers above a header are a table of their own, as are two under names.


class TableMargins(NamedTuple):
    """What the layout rules found around the rows of a table."""

    detected: Detected  # with what a later table should know of this one
    unit: str = "row"
    rows_above: int = 0
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()


class Start(NamedTuple):
    header: int | None  # These two are rows of the sample.
    first_data: int
    margins: TableMargins
    skip_after_header: int | None = None  # the number that was obeyed, whether given or saved


class TableTop(NamedTuple):
    """The first rows of a file that are as wide as its table, below any --skip-rows."""

    sample: Sample
    lines: Indices  # the rows' numbers, for messages
    positions: Indices  # These count from 0, and also count the rows that are blank or of another width.
    name: str
    unit: str

    def find_start(self, options: ReadOptions, detected: Detected) -> Start:
        """Find the header, if there is one, and the first row of data."""
        header, first = self._find_header(options, detected)
        above = int(self.lines[first if header is None else header]) - 1
        if header is not None and options.skip_rows:
            detected = detected.replace(skipped_above=(above, fingerprint(self.sample.row(header))))
        margins = TableMargins(detected.replace(header=header is not None), self.unit, above)
        if header is None:
            return Start(None, first, margins)
        below, distances = self.sample.from_row(first), self.positions[first:] - self.positions[header]
        given, (saved, checksum) = options.skip_after_header, detected.skipped_below or (0, 0)
        if detected.below_header and detected.words_below_header is None:
            given = None  # The number was meant for a first file or an older model's file, and the labels replace it.
        distance = saved if given is None else given
        count = int(np.searchsorted(distances, distance, "right"))
        skipped = fingerprint(" ".join(below.row(row)) for row in range(min(count, _ROWS_IN_CHECKSUM)))
        if given is None and not (saved and skipped == checksum):
            count, warnings = self._count_unasked(below, first, distances, detected)
            return Start(header, first + count, margins._replace(warnings=warnings))
        learned = margins.detected.replace(skipped_below=(distance, skipped)) if distance else margins.detected
        # Rows that are plainly no data are known by their labels. Others must be the very same in a later table.
        is_summary = count and labels.statistic_named(_label(below, count - 1)) in ("total", "mean")
        if is_summary or 0 < count <= count_extra_rows(below)[1]:
            learned = learned.replace(below_header=tuple(_label(below, row) for row in range(count)))
        return Start(header, first + count, margins._replace(detected=learned), distance)

    def _find_header(self, options: ReadOptions, detected: Detected) -> tuple[int | None, int]:
        """Return the header's row, if there is one, and the first row below the header and the titles."""
        sample, follows_gap = self.sample, np.diff(self.positions, prepend=-1) > 1
        row, verdict = find_first_row(sample, follows_gap, titles=options.skip_rows is None)
        has_header = options.header
        if has_header is None:
            has_header = detected.header if verdict is HeaderVerdict.UNSURE else verdict is HeaderVerdict.HEADER
        if has_header is None:
            fix, rest = "Say which with --header or --no-header.", sample.from_row(row + 1)
            if (
                rest.rows > 1
                and find_first_row(rest, follows_gap[row + 1 :], titles=False)[1] is not HeaderVerdict.DATA
            ):
                fix += f" If the header is the {self.unit} below, give --skip-rows {self.lines[row + 1] - 1} --header."
            elif rest.rows > 1:
                fix += f" If it is neither, skip it with --skip-rows {self.lines[row]}."
            raise PcaError(
                f"{self._place(row)}: can't tell whether {self._shown(row)} is the header or a row of data.\n{fix}"
            )
        if has_header:
            return row, row + 1
        if options.skip_after_header and not detected.below_header:
            raise PcaError(
                f"--skip-after-header: {self.name} has no header.\nSkip the first {self.unit}s with --skip-rows."
            )
        if options.header is False and verdict is not HeaderVerdict.DATA:
            row = int(np.argmax((sample.forms != Form.EMPTY).sum(axis=1) >= min(2, sample.width)))
        return None, first_data_row(sample, row)

    def _count_unasked(
        self, below: Sample, first: int, distances: Indices, detected: Detected
    ) -> tuple[int, list[str]]:
        """Count the rows under the header to skip when no option says so, and warn of those that might be data."""
        known, saved = 0, detected.below_header
        while known < min(below.rows, len(saved)) and _label(below, known) in filter(None, saved):
            known += 1
        verdicts, coded = count_extra_rows(below.from_row(known))
        worded, coded = known + len(verdicts), known + coded
        for row in range(known, worded):
            if not is_like_training(" ".join(below.row(row)), detected):
                return row, []
        if coded > max(worded, len(saved)):
            is_one = coded == worded + 1
            fix = f"Skip {'it' if is_one else 'such rows'} with --skip-after-header {distances[coded - 1]}"
            if not ((below.forms[worded:coded] == Form.TEXT) & below.is_number)[:, 1:].any():
                fix += f", or keep {'it' if is_one else 'them'} with --skip-after-header {distances[worded] - 1}"
            shown = f"{self._place(first + worded)}: {self._shown(first + worded)}"
            raise PcaError(f"{shown} looks like a row of codes, not like the data below it.\n{fix}.")
        if HeaderVerdict.UNSURE in verdicts and detected.words_below_header is None:
            row = first + known + verdicts.index(HeaderVerdict.UNSURE)
            doubt = f"{self._place(row)}: {self._shown(row)} was skipped as more of the header, but may be data."
            return coded, [f"{doubt} Confirm it with --skip-after-header {distances[coded - 1]}."]
        return coded, []

    def _place(self, row: int) -> str:
        return f"{self.name}, {self.unit} {self.lines[row]}"

    def _shown(self, row: int) -> str:
        return quoted(" | ".join(self.sample.texts((row, slice(40)))).strip(" |"))


def with_skipped_lines(
    start: Start, top: Sequence[str], under_header: Sequence[str], options: ReadOptions
) -> TableMargins:
    """Describe and remember the skipped lines. `top` has the first of those that --skip-rows was given for."""
    margins, learned = start.margins, start.margins.detected
    if top and not learned.header:
        learned = learned.replace(skipped_above=(options.skip_rows, fingerprint(top)))
    notes, warnings = [], list(margins.warnings)
    if under_header:
        notes.append(f"{counted(len(under_header), margins.unit)} skipped under the header: {quoted(under_header[0])}")
    elif learned.skipped_below and not learned.below_header and start.skip_after_header is None:
        warnings.append(_not_skipped("--skip-after-header", learned.skipped_below[0]))
    if learned.skipped_above and options.skip_rows is None and not (learned.header or margins.rows_above):
        warnings.append(_not_skipped("--skip-rows", learned.skipped_above[0]))
    # Rows that an option skipped may be people's data, so only their checksum is saved.
    may_be_data = start.skip_after_header is not None and not learned.below_header
    words = [] if may_be_data else [word for line in under_header for word in words_in(line)]
    learned = learned.replace(words_below_header=tuple(dict.fromkeys([*(learned.words_below_header or ()), *words])))
    return margins._replace(detected=learned, notes=notes, warnings=warnings)


def end_of_other_table(rows: Sequence[Sequence[str]]) -> int | None:
    """Return the last row of numbers among the rows above a header, if those hold a table and not just titles."""
    filled = {at: cells[:200] for at, row in enumerate(rows) if len(cells := list(filter(None, row))) > 1}
    shares = [np.mean([re.fullmatch(LIKE_A_NUMBER, cell) is not None for cell in cells]) for cells in filled.values()]
    numeric = [at for at, share in zip(filled, shares, strict=True) if share > 0.6]
    has_named_rows = any(not shares[at] and min(shares[at + 1 : at + 3]) > 0.6 for at in range(len(shares) - 2))
    return numeric[-1] if has_named_rows or len(numeric) >= _TABLE_ROWS else None


def below_another_table(place: str, line: int, width: int, footer: str) -> PcaError:
    return PcaError(
        f"{place} {line}: a table of {width:,} columns starts here, below another one.\nRead this one with "
        f"--skip-rows {line - 1}, or the other with {footer}, or put each in a file of its own."
    )


def _not_skipped(option: str, count: int) -> str:
    return (
        f"The model was fitted with {option} {count}, but this table starts with other rows, so they are read as data. "
        f"Give {option} {count} to skip them, or {option} 0 to confirm it."
    )


def _label(sample: Sample, row: int) -> str:
    return str(sample.texts((row, slice(1)))[0])
