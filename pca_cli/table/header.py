"""Telling the header from the titles above it and the data below it."""

from enum import Enum

import numpy as np

from pca_cli.table.cells import Floats, Mask
from pca_cli.table.sample import Form, Sample


class Verdict(Enum):
    HEADER = "header"
    DATA = "data"
    UNSURE = "unsure"


def find_first_row(sample: Sample, follows_gap: Mask, titles: bool) -> tuple[int, Verdict]:
    """The row that starts the table, and what it is.

    `sample` holds the records that are as wide as the table; titles that a spreadsheet padded are among
    them. `follows_gap` marks those with a blank or narrower line just above.
    """
    filled = sample.forms != Form.EMPTY
    numeric = sample.from_row(sample.rows // 2).is_number
    if not numeric.any():
        counts = filled.sum(axis=1)
        return int(np.argmax(counts * 2 > counts.max())) if titles else 0, Verdict.HEADER
    numbers = (sample.forms[:, numeric] >= Form.NUMBER).sum(axis=1)
    words = (sample.forms[:, numeric] == Form.TEXT).sum(axis=1)
    if not titles:
        return 0, Verdict.HEADER if words[0] >= max(1, numbers[0]) else _judge(sample, 0, numeric)

    usual = np.sort(numbers[sample.rows // 2 :])[(sample.rows - sample.rows // 2) // 2]
    first_data = int(np.argmax((numbers > words) & (numbers * 2 > usual)))
    verdict = _judge(sample, first_data, numeric)
    worded = np.flatnonzero(words[:first_data] > 0)
    if not len(worded):
        is_sparse_data = numbers[:first_data] > 0  # not a title, if the table turns out to have no header
        if verdict is not Verdict.HEADER and is_sparse_data.any():
            return int(np.argmax(is_sparse_data)), verdict
        return first_data, verdict

    # Of the last paragraph above the data, the line with the most names: not group names, not units.
    paragraph = np.cumsum(follows_gap)
    candidates = [int(row) for row in worded[paragraph[worded] == paragraph[worded[-1]]][-50:]]
    best = max(candidates, key=lambda row: (_distinct(sample, row), not sample.row(row)[0].startswith("#")))
    names_enough = filled[best, numeric].sum() * 2 > numeric.sum()
    if verdict is Verdict.HEADER and not names_enough:
        return first_data, verdict
    may_name_groups = verdict is Verdict.HEADER and _distinct(sample, best) * 2 <= _distinct(sample, first_data)
    return best, Verdict.HEADER if names_enough and not may_name_groups else Verdict.UNSURE


def _distinct(sample: Sample, row: int) -> int:
    return len(set(sample.row(row)) - {""})


def _judge(sample: Sample, row: int, numeric: Mask) -> Verdict:
    """Is a line of numbers the header (years, wavelengths, 0 1 2 …) or the first row of data?"""
    forms, values = sample.forms[row], sample.values[row:]
    columns = numeric & ~np.isnan(values[0])
    first, below = values[0, columns], values[1:, columns]
    has_words = bool((forms[numeric] == Form.TEXT).any())
    if not len(below) or not len(first):
        return Verdict.UNSURE if has_words or _are_labels(first) else Verdict.DATA
    low, high = np.fmin.reduce(below), np.fmax.reduce(below)
    spread = np.where(high > low, high - low, np.abs(high))
    far = np.mean((first < low - 3 * spread) | (first > high + 3 * spread)) > 0.5
    whole = np.all(first == np.round(first)) and np.mean(np.any(below % 1 > 0, axis=0)) > 0.5
    lacks_corner = forms[0] == Form.EMPTY and bool((sample.forms[row + 1 :, 0] != Form.EMPTY).all())

    if not _are_labels(first):
        in_order = len(first) > 1 and _is_monotonic(first)
        if in_order and (has_words or (far and whole and len(below) >= 5)):
            return Verdict.HEADER if len(first) > 2 else Verdict.UNSURE
        return Verdict.UNSURE if has_words or (far and len(below) >= 10) else Verdict.DATA
    if has_words or lacks_corner or ((far or whole) and (len(first) > 2 or _are_years(first))):
        return Verdict.HEADER
    if not _is_even(first) and not _are_years(first):  # only in order, as a smooth curve may be too
        return Verdict.DATA if any(_is_monotonic(other) for other in below[:5]) else Verdict.UNSURE
    is_alone = not any(_is_monotonic(other) and (_is_even(other) or _are_years(other)) for other in below[:5])
    if is_alone and (len(first) >= 5 or _are_years(first)) and len(first) > 2:
        return Verdict.HEADER
    return Verdict.UNSURE


def _are_labels(numbers: Floats) -> bool:
    if not _is_monotonic(numbers):
        return False
    counts_from_zero = len(numbers) == 2 and list(numbers) == [0, 1]
    return counts_from_zero or _are_years(numbers) or _is_even(numbers) or len(numbers) >= 8


def _is_monotonic(numbers: Floats) -> bool:
    steps = np.diff(numbers)
    return len(numbers) > 0 and bool((steps > 0).all() or (steps < 0).all())


def _is_even(numbers: Floats) -> bool:
    steps = np.diff(numbers)
    return len(numbers) > 2 and bool((np.abs(steps - steps[0]) <= 0.01 * abs(steps[0])).all())


def _are_years(numbers: Floats) -> bool:
    return bool(((numbers >= 1800) & (numbers <= 2100) & (numbers % 1 == 0)).all())
