"""Where a table's header and data start. These rules need only cells, so workbooks share them."""

import re
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.errors import PcaError
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.layout.header import Verdict, find_first_row, first_data_row
from pca_cli.read.layout.summaries import statistic_named
from pca_cli.table.sample import Form, Sample
from pca_cli.wording import counted, quoted

MOST_EXTRA_LINES = 5  # between the header and the data
_NO_RESULT = r"n\.?[da]\.?|bdl|<?lo[dq]|err(?:or)?|missing|fail(?:ed)?|fault|bad|offline|[.*:x-]+"
_DATE = (
    r"^\d{1,4}[-/:]\d|^\d{1,4}\.\d\d?\.\d|^(?:1[5-9]|20)\d\d(?:\d\d){0,2}$|^\d{4}[- ]?[QMW]\d|^Q\d[- ]\d"
    r"|(?i:(?<![a-z])(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-. ]+\d\d)"
)
_CODE_LABELS = {"method", "transform", "tcode", "code", "factors", "scale", "lod", "loq", "mdl", "detection limit"}
_LABEL_COLUMNS, _JUDGED_ROWS = 3, 50


class Start(NamedTuple):
    header: int | None  # these two are rows of the sample
    first_data: int
    notes: list[str]
    below_header: tuple[str, ...] = ()  # for Detected


def find_start(
    sample: Sample, lines: Indices, options: ReadOptions, detected: Detected, name: str, unit: str = "line"
) -> Start:
    """`sample` has the first rows that aren't blank, below any --skip-rows, and `lines` has their numbers."""
    header, first = find_header(sample, lines, lines - 1, options, detected, name, unit)
    if header is None:
        return Start(None, first, [])
    below = sample.from_row(first)
    count, labels = rows_under_header(
        below, lines[first:], lines[first:] - lines[header], options, detected, name, unit
    )
    return Start(header, first + count, skipped_note(count, unit, _shown(below, 0) if count else ""), labels)


def rows_under_header(
    below: Sample, lines: Indices, distances: Indices, options: ReadOptions, detected: Detected, name: str, unit: str
) -> tuple[int, tuple[str, ...]]:
    """How many rows to skip, and the labels to save for later tables. `distances` count from the header."""
    given, labels = options.skip_after_header, detected.below_header
    if given is not None and not labels:
        count = int(np.searchsorted(distances, given, "right"))
        # Rows that are plainly not data are known by their labels, so that a later table without them loses nothing.
        are_known = 0 < count <= _count_extra_rows(below)[1]
        are_known |= 0 < count <= below.rows and statistic_named(_label(below, count - 1)) in ("total", "mean")
        return count, tuple(_label(below, row) for row in range(count if are_known else 0))
    known = 0
    while known < min(below.rows, len(labels)) and _label(below, known) in filter(None, labels):
        known += 1
    worded, coded = (known + count for count in _count_extra_rows(below.from_row(known)))
    if coded > max(worded, len(labels)):
        fix = f"Skip {'it' if coded == worded + 1 else 'such rows'} with --skip-after-header {distances[coded - 1]}"
        if not ((below.forms[worded:coded] == Form.TEXT) & below.is_number)[:, 1:].any():
            fix += (
                f", or keep {'it' if coded == worded + 1 else 'them'} with --skip-after-header {distances[worded] - 1}"
            )
        raise PcaError(
            f"{name}, {unit} {lines[worded]}: {_shown(below, worded)} looks like a row of codes, not like the data "
            f"below it.\n{fix}."
        )
    return coded, labels


def find_header(
    sample: Sample, lines: Indices, positions: Indices, options: ReadOptions, detected: Detected, name: str, unit: str
) -> tuple[int | None, int]:
    """The header's row, if there is one, and the first row below the header and the titles.

    `positions` count all the rows from 0, with those that the sample lacks because they are blank or of another width.
    """
    follows_gap = np.diff(positions, prepend=-1) > 1
    row, verdict = find_first_row(sample, follows_gap, titles=options.skip_rows is None)
    has_header = options.header
    if has_header is None:
        has_header = detected.header if verdict is Verdict.UNSURE else verdict is Verdict.HEADER
    if has_header is None:
        fix = "Say which with --header or --no-header."
        rest = sample.from_row(row + 1)
        if rest.rows > 1 and find_first_row(rest, follows_gap[row + 1 :], titles=False)[1] is not Verdict.DATA:
            fix += f" If the header is the {unit} below, give --skip-rows {lines[row + 1] - 1} --header."
        elif rest.rows > 1:
            fix += f" If it is neither, skip it with --skip-rows {lines[row]}."
        raise PcaError(
            f"{name}, {unit} {lines[row]}: can't tell whether {_shown(sample, row)} is the header or a row of "
            f"data.\n{fix}"
        )
    if has_header:
        return row, row + 1
    if options.skip_after_header and not detected.below_header:
        raise PcaError(f"--skip-after-header: {name} has no header.\nSkip the first {unit}s with --skip-rows.")
    if options.header is False and verdict is not Verdict.DATA:
        row = int(np.argmax((sample.forms != Form.EMPTY).sum(axis=1) >= min(2, sample.width)))
    return None, first_data_row(sample, row)


def skipped_note(count: int, unit: str, first: str = "") -> list[str]:
    return [f"{counted(count, unit)} skipped under the header{f': {first}' if first else ''}"] if count else []


def _count_extra_rows(below: Sample) -> tuple[int, int]:
    """How many of the first rows are text, such as units, and how many are either text or codes."""
    if below.options.transpose:  # there, such rows hold the samples' labels
        return 0, 0
    numeric = below.from_row(below.rows // 2).is_number
    most = min(MOST_EXTRA_LINES, below.rows - 1)
    worded = 0
    while worded < most and _is_text_row(below, worded, numeric):
        worded += 1
    return worded, worded + _count_code_rows(below.take_rows(slice(worded, worded + _JUDGED_ROWS)), numeric)


def _is_text_row(below: Sample, row: int, numeric: Mask) -> bool:
    """Words where the numbers belong, unless they are a row of data that has no results."""
    is_word = (below.forms[row] == Form.TEXT) & numeric
    if not is_word.any() or (below.forms[row, numeric] >= Form.NUMBER).any():
        return False
    has_numbers = (below.forms[row:, numeric] >= Form.NUMBER).any(axis=1)
    if not has_numbers.any():
        return False
    data = below.from_row(row + int(np.argmax(has_numbers)))
    words = set(below.texts((row, is_word)))
    if all(len(cell) > 2 and not cell.strip("-=") for cell in below.row(row)):  # it underlines the header
        return True
    recurring = set(
        data.texts((data.forms == Form.TEXT) & numeric & (data.forms >= Form.NUMBER).any(axis=1, keepdims=True))
    )
    if all(word in recurring or re.fullmatch(_NO_RESULT, word.lower()) for word in words):
        return False
    labels = (below.forms[row] == Form.TEXT) & ~numeric
    pairs = zip(below.texts((row, labels)), data.texts((0, labels)), strict=True)
    return not any("9" in _shape(ours) and _shape(ours) == _shape(theirs) for ours, theirs in pairs)


def _count_code_rows(body: Sample, numeric: Mask) -> int:
    """Rows of numbers whose labels end in a colon, or that have odd labels and are unlike the rows below."""
    for column in range(min(_LABEL_COLUMNS, body.width)):
        if body.rows < 4 or (body.forms[0, column] >= Form.NUMBER and body.forms[1, column] >= Form.NUMBER):
            continue
        labels = body.column(column).to_list()
        for is_odd in (_ends_in_colon, _names_codes, _is_no_date):
            count = next((row for row, label in enumerate(labels[: MOST_EXTRA_LINES + 1]) if not is_odd(label)), 0)
            if not count or count > body.rows - 3 or any(map(is_odd, labels[count:])):
                continue
            measured = numeric & (np.arange(body.width) != column)
            has_numbers = (body.forms[:count, measured] >= Form.NUMBER).any()
            if has_numbers and (is_odd is _ends_in_colon or _are_unlike(body.values[:, measured], count)):
                return count
    return 0


def _ends_in_colon(label: str) -> bool:
    return label.endswith(":")


def _names_codes(label: str) -> bool:
    return label.lower() in _CODE_LABELS


def _is_no_date(label: str) -> bool:
    return not any(map(str.isdigit, label)) or re.search(_DATE, label) is None


def _are_unlike(values: Floats, count: int) -> bool:
    """Are most numbers of the first rows outside the range of those below, or whole where those are not?"""
    codes, data = values[:count], values[count:]
    is_outside = (codes < np.fmin.reduce(data)) | (codes > np.fmax.reduce(data))
    is_unlike = is_outside | ((codes % 1 == 0) & ((data % 1 > 0).mean(axis=0) > 0.6))
    return bool((is_unlike.sum(axis=1) * 3 >= 2 * (~np.isnan(codes)).sum(axis=1)).all())


def _shape(text: str) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "9", text))


def _label(sample: Sample, row: int) -> str:
    return str(sample.texts((row, slice(1)))[0])


def _shown(sample: Sample, row: int) -> str:
    return quoted(" | ".join(sample.texts((row, slice(40)))).strip(" |"))
