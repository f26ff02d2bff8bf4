"""Where a table's header and data start. These rules need only cells, so text files and sheets share them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.errors import PcaError
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.layout.header import Verdict, are_labels, find_first_row, first_data_row, shape_of
from pca_cli.read.layout.remembered import fingerprint, is_like_training, words_in
from pca_cli.table.sample import Form, Sample
from pca_cli.values import labels
from pca_cli.values.clocks import clock_literal
from pca_cli.values.dates import is_date
from pca_cli.wording import counted, quoted

MOST_EXTRA_LINES = 5  # between the header and the data
_LABEL_COLUMNS, _JUDGED_ROWS, _JUDGED_CELLS = 3, 50, 200


class Margins(NamedTuple):
    """What the layout rules found around the rows of a table."""

    detected: Detected  # with what a later table should know of this one
    unit: str = "row"
    rows_above: int = 0
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()


class Start(NamedTuple):
    header: int | None  # These two are rows of the sample.
    first_data: int
    margins: Margins
    skip_after_header: int | None = None  # the number that was obeyed, whether given or saved


class Top(NamedTuple):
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
        margins = Margins(detected.replace(header=header is not None), self.unit, above)
        if header is None:
            return Start(None, first, margins)
        below, distances = self.sample.from_row(first), self.positions[first:] - self.positions[header]
        # A saved number comes with labels if it is from a first file, or from a model of format 1 or 2.
        is_saved = detected.below_header and (
            detected.words_below_header is None or options.skip_after_header == (detected.skipped_below or (0, 0))[0]
        )
        given, (saved, saved_print) = None if is_saved else options.skip_after_header, detected.skipped_below or (0, 0)
        count = int(np.searchsorted(distances, saved if given is None else given, "right"))
        skipped_print = fingerprint(" ".join(below.row(row)) for row in range(min(count, _JUDGED_ROWS)))
        if given is None and not (saved and skipped_print == saved_print):
            count, warnings = self._count_unasked(below, first, distances, detected)
            return Start(header, first + count, margins._replace(warnings=warnings))
        # Rows that are plainly no data are known by their labels. Others must be the very same in a later table.
        are_known = 0 < count <= _count_extra_rows(below)[1]
        are_known |= 0 < count <= below.rows and labels.statistic_named(_label(below, count - 1)) in ("total", "mean")
        learned = margins.detected.replace(
            below_header=tuple(_label(below, row) for row in range(count)) if are_known else detected.below_header,
            skipped_below=(given, skipped_print) if given else detected.skipped_below,
        )
        return Start(header, first + count, margins._replace(detected=learned), saved if given is None else given)

    def _find_header(self, options: ReadOptions, detected: Detected) -> tuple[int | None, int]:
        """Return the header's row, if there is one, and the first row below the header and the titles."""
        sample, follows_gap = self.sample, np.diff(self.positions, prepend=-1) > 1
        row, verdict = find_first_row(sample, follows_gap, titles=options.skip_rows is None)
        has_header = options.header
        if has_header is None:
            has_header = detected.header if verdict is Verdict.UNSURE else verdict is Verdict.HEADER
        if has_header is None:
            fix, rest = "Say which with --header or --no-header.", sample.from_row(row + 1)
            if rest.rows > 1 and find_first_row(rest, follows_gap[row + 1 :], titles=False)[1] is not Verdict.DATA:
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
        if options.header is False and verdict is not Verdict.DATA:
            row = int(np.argmax((sample.forms != Form.EMPTY).sum(axis=1) >= min(2, sample.width)))
        return None, first_data_row(sample, row)

    def _count_unasked(
        self, below: Sample, first: int, distances: Indices, detected: Detected
    ) -> tuple[int, list[str]]:
        """Count the rows under the header to skip when no option says so, and warn of those that might be data."""
        known, saved = 0, detected.below_header
        while known < min(below.rows, len(saved)) and _label(below, known) in filter(None, saved):
            known += 1
        verdicts, coded = _count_extra_rows(below.from_row(known))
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
        if Verdict.UNSURE in verdicts and detected.words_below_header is None:
            row = first + known + verdicts.index(Verdict.UNSURE)
            doubt = f"{self._place(row)}: {self._shown(row)} was skipped as more of the header, but may be data."
            return coded, [f"{doubt} Confirm it with --skip-after-header {distances[coded - 1]}."]
        return coded, []

    def _place(self, row: int) -> str:
        return f"{self.name}, {self.unit} {self.lines[row]}"

    def _shown(self, row: int) -> str:
        return quoted(" | ".join(self.sample.texts((row, slice(40)))).strip(" |"))


def with_skipped_lines(start: Start, top: Sequence[str], under_header: Sequence[str], options: ReadOptions) -> Margins:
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
    words = (
        [word for line in under_header for word in words_in(line)]
        if start.skip_after_header is None or learned.below_header
        else []
    )
    learned = learned.replace(words_below_header=tuple(dict.fromkeys([*(learned.words_below_header or ()), *words])))
    return margins._replace(detected=learned, notes=notes, warnings=warnings)


def _not_skipped(option: str, count: int) -> str:
    return (
        f"The model was fitted with {option} {count}, but this table starts with other rows, so they are read as data. "
        f"Give {option} {count} to skip them, or {option} 0 to confirm it."
    )


def _count_extra_rows(below: Sample) -> tuple[list[Verdict], int]:
    """Return a verdict for each first row of text, such as units, and how many first rows are text or codes."""
    verdicts: list[Verdict] = []
    if below.options.transpose:  # Such rows then hold the samples' labels.
        return verdicts, 0
    numeric = below.from_row(below.rows // 2).is_number
    for row in range(min(MOST_EXTRA_LINES, below.rows - 1)):
        if (verdict := _judge_text_row(below.from_row(row), numeric)) is Verdict.DATA:
            break
        verdicts.append(verdict)
    body = below.take_rows(slice(len(verdicts), len(verdicts) + _JUDGED_ROWS))
    return verdicts, len(verdicts) + _count_code_rows(body, numeric)


def _judge_text_row(rows: Sample, numeric: Mask) -> Verdict:
    """Tell whether the first row, if it has words where numbers belong, is more of the header or is bad data."""
    is_word = (rows.forms[0] == Form.TEXT) & numeric
    if not is_word.any() or (rows.forms[0, numeric] >= Form.NUMBER).any():
        return Verdict.DATA
    data = rows.take_rows(np.flatnonzero((rows.forms[:, numeric] >= Form.NUMBER).any(axis=1)))
    if data.rows and all(len(cell) > 2 and not cell.strip("-=") for cell in rows.row(0)):  # It underlines the header.
        return Verdict.HEADER
    words = rows.texts((0, is_word)).head(_JUDGED_CELLS).to_list()
    recurring = set(data.texts((data.forms == Form.TEXT) & numeric))
    if not data.rows or all(word in recurring or labels.means_no_result(word) for word in words):
        return Verdict.DATA
    in_labels = 0, np.flatnonzero((data.forms[0] == Form.TEXT) & ~numeric)[:_JUDGED_CELLS]
    pairs = list(zip(rows.texts(in_labels), data.texts(in_labels), strict=True))
    if any("9" in shape_of(ours) and shape_of(ours) == shape_of(theirs) for ours, theirs in pairs):
        return Verdict.DATA
    if any(not ours or ours.endswith(":") or (_is_time(theirs) and not _is_time(ours)) for ours, theirs in pairs[:1]):
        return Verdict.HEADER
    if sum(re.match(r"\W{0,2}\d[\d.,]*(?![\d.,^/])", word) is not None for word in words) * 2 > len(words):
        return Verdict.DATA  # These are numbers with flags, such as 10.2* or ~10.
    if sum(labels.is_unit(word) or word.endswith("?") for word in words) * 2 >= len(words):
        return Verdict.HEADER
    return Verdict.UNSURE if len(set(words)) > 1 else Verdict.DATA


def _count_code_rows(body: Sample, numeric: Mask) -> int:
    """Count the first rows of numbers that are years or column numbers, or have odd labels and unusual values."""
    if body.rows < 4:
        return 0
    for column in range(min(_LABEL_COLUMNS, body.width)):
        if (body.forms[:2, column] >= Form.NUMBER).all():
            continue
        cells, measured = body.column(column).to_list(), numeric & (np.arange(body.width) != column)
        for is_odd in (_ends_in_colon, labels.names_codes, _lacks_time):
            count = next((row for row, cell in enumerate(cells[: MOST_EXTRA_LINES + 1]) if not is_odd(cell)), 0)
            if not count or count > body.rows - 3 or any(map(is_odd, cells[count:])):
                continue
            has_numbers = (body.forms[:count, measured] >= Form.NUMBER).any()
            if has_numbers and (is_odd is _ends_in_colon or _are_unlike(body.values[:, measured], count)):
                return count
        if not column and not cells[0] and all(cells[1:]) and _are_unlike(body.values[:, measured], 1):
            return 1
    return int(are_labels(body.values[:, numeric]))


def _ends_in_colon(label: str) -> bool:
    return label.endswith(":")


def _is_time(label: str) -> bool:
    return is_date(label) or clock_literal(label) is not None


def _lacks_time(label: str) -> bool:
    return not _is_time(label)


def _are_unlike(values: Floats, count: int) -> bool:
    """Say whether most numbers of the first rows are outside the range below, or whole where those below are not."""
    codes, data = values[:count], values[count:]
    is_outside = (codes < np.fmin.reduce(data)) | (codes > np.fmax.reduce(data))
    is_unlike = is_outside | ((codes % 1 == 0) & ((data % 1 > 0).mean(axis=0) > 0.6))
    return bool(is_unlike.any() and (is_unlike.sum(axis=1) * 3 >= 2 * (~np.isnan(codes)).sum(axis=1)).all())


def _label(sample: Sample, row: int) -> str:
    return str(sample.texts((row, slice(1)))[0])
