"""Where a table's header and data start. These rules need only cells, so workbooks share them."""

import re
from typing import NamedTuple

import numpy as np

from pca_cli.errors import PcaError, counted, quoted
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.text.detect.header import Verdict, find_first_row, first_data_row
from pca_cli.table.numbers import Indices, Mask, matches
from pca_cli.table.sample import Form, Sample

MOST_EXTRA_LINES = 5  # between the header and the data
_NO_RESULT = r"n\.?[da]\.?|bdl|<?lo[dq]|err(?:or)?|missing|fail(?:ed)?|fault|bad|offline|[.*:x-]+"
_DATE = r"^[0-9]{1,4}[-/.:Q][0-9]|^(?:1[5-9]|20)[0-9]{2}(?:[0-9]{2}){0,2}$|^[0-9]{1,4}[- ]?\pL{1,3}[- ]?[0-9]{1,4}$"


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
        return count, tuple(_label(below, row) for row in range(count if are_known else 0))
    known = 0
    while known < min(below.rows, len(labels)) and _label(below, known) in filter(None, labels):
        known += 1
    worded, coded = (known + count for count in _count_extra_rows(below.from_row(known)))
    if coded > max(worded, len(labels)):
        raise PcaError(
            f"{name}, {unit} {lines[worded]}: {_shown(below, worded)} looks like a row of codes, not like the data "
            f"below it.\nSkip it with --skip-after-header {distances[coded - 1]}, or keep it with "
            f"--skip-after-header {distances[worded] - 1}."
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
    body = below.from_row(worded).take_rows(slice(50))
    for count in range(1, min(3, body.rows - 3) + 1):
        if _are_code_rows(body, count, numeric):
            return worded, worded + count
    return worded, worded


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
    recurring = set(
        data.texts((data.forms == Form.TEXT) & numeric & (data.forms >= Form.NUMBER).any(axis=1, keepdims=True))
    )
    if all(word in recurring or re.fullmatch(_NO_RESULT, word.lower()) for word in words):
        return False
    labels = (below.forms[row] == Form.TEXT) & ~numeric
    pairs = zip(below.texts((row, labels)), data.texts((0, labels)), strict=True)
    return not any("9" in _shape(ours) and _shape(ours) == _shape(theirs) for ours, theirs in pairs)


def _are_code_rows(body: Sample, count: int, numeric: Mask) -> bool:
    """Rows of numbers under a label that ends in a colon, or under one that stands in a column of dates."""
    if body.forms[count - 1, 0] >= Form.NUMBER or not (body.forms[:count] >= Form.NUMBER).any(axis=1).all():
        return False
    if (body.forms[:count, 1:][:, numeric[1:]] == Form.TEXT).any():  # those cells will be refused as they are
        return False
    column = body.column(0)
    labels, others = column.head(count).to_list(), column.slice(count)
    if re.search("[0-9]", "".join(labels)) or not re.search("[0-9]" if labels[-1][-1:] != ":" else "[^:]$", others[0]):
        return False
    if labels[-1].endswith(":"):
        return not others.str.ends_with(":").any()
    if not matches(others, _DATE).all():
        return False
    codes, data = body.values[:count, 1:][:, numeric[1:]], body.values[count:, 1:][:, numeric[1:]]
    is_outside = (codes < np.fmin.reduce(data)) | (codes > np.fmax.reduce(data))
    is_unlike = is_outside | ((codes % 1 == 0) & ((data % 1 > 0).mean(axis=0) > 0.6))
    return bool((is_unlike.sum(axis=1) * 3 >= np.maximum(1, 2 * (~np.isnan(codes)).sum(axis=1))).all())


def _shape(text: str) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "9", text))


def _label(sample: Sample, row: int) -> str:
    return str(sample.texts((row, slice(1)))[0])


def _shown(sample: Sample, row: int) -> str:
    return quoted(" | ".join(sample.texts((row, slice(40)))).strip(" |"))
