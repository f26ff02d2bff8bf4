"""Telling the header from the titles above it and the data below it."""

import re
from enum import Enum

import numpy as np

from pca_cli.arrays import Floats, Mask
from pca_cli.table.sample import Form, Sample
from pca_cli.values.labels import heads_row_names

_CHANCE_WIDTH = 16  # no wider row of distinct numbers comes about by chance


class HeaderVerdict(Enum):
    HEADER = "header"
    DATA = "data"
    UNSURE = "unsure"


def find_first_row(sample: Sample, follows_gap: Mask, titles: bool) -> tuple[int, HeaderVerdict]:
    """Return the row that starts the table, and what that row is.

    `sample` holds the records that are as wide as the table; titles that a spreadsheet padded are among
    them. `follows_gap` marks those with a blank or narrower line just above.
    """
    filled = sample.forms != Form.EMPTY
    numeric = sample.from_row(sample.rows // 2).is_number
    if numeric[0] and (above := int(np.argmax(sample.forms[:, 0] >= Form.NUMBER)) - 1) >= 0:
        # Numbered rows have no name above them, as R and pandas write them.
        is_row_numbers = not filled[above, 0] and (sample.forms[above, 1:] == Form.TEXT).all()
        numeric = np.concatenate(([not is_row_numbers], numeric[1:]))
    if not numeric.any():
        counts = filled.sum(axis=1)
        return int(np.argmax(counts * 2 > counts.max())) if titles else 0, HeaderVerdict.HEADER
    numbers = (sample.forms[:, numeric] >= Form.NUMBER).sum(axis=1)
    words = (sample.forms[:, numeric] == Form.TEXT).sum(axis=1)
    if not titles:
        return 0, HeaderVerdict.HEADER if words[0] >= max(1, numbers[0]) else _judge(sample, 0, numeric)

    usual = np.sort(numbers[sample.rows // 2 :])[(sample.rows - sample.rows // 2) // 2]
    data_rows = np.flatnonzero((numbers > words) & (numbers * 2 > usual))
    first_data = int(data_rows[0]) if len(data_rows) else 0
    # One row of numbers above a line of new names is no table: it has details of the export, or numbers the columns.
    most_details = min(1 if numeric.sum() > 1 else 3, len(data_rows) // 3)
    for row in np.flatnonzero(words == numeric.sum())[:5].tolist():
        if not 0 < np.searchsorted(data_rows, row) <= most_details or not _names_each_column(sample, row, numeric):
            continue
        is_new = all(set(sample.row(row)) != set(sample.row(above)) for above in range(min(row, 20)))
        preceding = sample.values[row - 1, numeric]  # A cell such as (1) has no value.
        is_numbering = np.isnan(preceding).any() or _counts_up(preceding)
        if is_new and (follows_gap[row] or (is_numbering and (words[:row] * 2 <= numeric.sum()).all())):
            first_data = int(data_rows[data_rows > row].min(initial=sample.rows - 1))
    worded = np.flatnonzero(words[:first_data] > 0)
    if first_data == 1 and words[0] == numeric.sum() > 1 and _names_each_column(sample, 0, numeric):
        return 0, HeaderVerdict.HEADER  # the usual case, and quick: one line that names every column
    verdict = _judge(sample, first_data, numeric)
    if not len(worded):
        return first_data, verdict

    def names(row: int) -> int:
        return len({cell for cell, counts in zip(sample.row(row), numeric, strict=True) if cell and counts})

    # In the last paragraph above the data, group names and units repeat, so take the first line with the most names.
    paragraph = np.cumsum(follows_gap)
    candidates = [int(row) for row in worded[paragraph[worded] == paragraph[worded[-1]]][-50:]]
    best = max(candidates, key=lambda row: (names(row), not sample.row(row)[0].startswith("#"), filled[row, 1:].sum()))
    named = filled[best, numeric].sum()
    if named * 2 <= numeric.sum():
        is_title = verdict is HeaderVerdict.HEADER or (named == 1 and filled[best].sum() == 1 and filled[best, 0])
        return (first_data, verdict) if is_title else (best, HeaderVerdict.UNSURE)
    may_name_groups = verdict is HeaderVerdict.HEADER and names(best) * 2 <= named
    return best, HeaderVerdict.UNSURE if may_name_groups else HeaderVerdict.HEADER


def first_data_row(sample: Sample, row: int) -> int:
    """Return the first row of a table with no header: `row`, or those just above it if they hold no stray words."""
    worded = (sample.forms[:row, sample.from_row(sample.rows // 2).is_number] == Form.TEXT).any(axis=1)
    return int(np.flatnonzero(worded).max(initial=-1)) + 1


def could_be_data(header: Sample, body: Sample) -> bool:
    """Say whether an ordinary row could equal this header, as 1,2,3,4,5 could above ratings."""
    if (header.forms <= Form.TEXT).any() or header.width > _CHANCE_WIDTH or not body.rows:
        return False
    is_outside = (header.values < np.fmin.reduce(body.values)) | (header.values > np.fmax.reduce(body.values))
    return bool(is_outside.mean() <= 0.5)


def are_labels(values: Floats, lacks_name: bool) -> bool:
    """Say whether the first row holds years or counts 1, 2, 3, 4, and either `lacks_name` or is unlike those below."""
    first, below = values[0, ~np.isnan(values[0])], values[1:, ~np.isnan(values[0])]
    if len(first) > 3 and _counts_up(first):
        return lacks_name or bool(np.mean((below < 0) | (below > 2 * len(first))) > 0.5)
    return len(first) > 1 and _are_years(first) and bool(lacks_name or np.mean((below < 900) | (below > 4200)) > 0.7)


def shape_of(text: str) -> str:
    """Reduce a label to its pattern, so that s1 and s12 are alike, and so are Peru and Chile."""
    return re.sub(r"[^\W\dA-Z]+", "a", re.sub(r"[A-Z]+", "A", re.sub(r"\d+", "9", text)))


@np.errstate(all="ignore")
def _judge(sample: Sample, row: int, numeric: Mask) -> HeaderVerdict:
    """Tell whether a line of numbers is the header (years, wavelengths, 0 1 2 …) or the first row of data."""
    forms, values = sample.forms[row], sample.values[row:]
    columns = numeric & ~np.isnan(values[0])
    first, below = values[0, columns], values[1:, columns]
    if len(set(first)) == len(first):  # joined files repeat their header
        below = below[(below != first).any(axis=1)]
    has_words = bool((forms[numeric] == Form.TEXT).any())
    if not len(below) or not len(first):
        return HeaderVerdict.UNSURE if has_words or _is_sequence(first) else HeaderVerdict.DATA
    low, high = np.fmin.reduce(below), np.fmax.reduce(below)
    spread = np.where(high > low, high - low, np.abs(high))
    far = np.count_nonzero((first < low - 3 * spread) | (first > high + 3 * spread))
    is_far = len(below) > 2 and (far * 2 > len(first) or (len(below) > 20 and far > 3 and far * 3 > len(first)))
    is_whole = len(set(first)) == len(first) > 1 and not (first % 1).any() and np.mean(below % 1 > 0) > 0.6
    lacks_corner = forms[0] == Form.EMPTY and bool((sample.forms[row + 1 :, 0] != Form.EMPTY).all())
    stands_apart = has_words or is_far or is_whole or (lacks_corner and not numeric[0])

    if _is_sequence(first):
        is_alone = not any(map(_is_sequence, below[:5]))
        is_sure = stands_apart or lacks_corner or (is_alone and len(first) >= (3 if _are_years(first) else 5))
        return HeaderVerdict.HEADER if is_sure else HeaderVerdict.UNSURE
    if stands_apart:
        is_sure = (len(first) > 3 and _is_monotonic(first)) or (is_far and _are_years(first))
        return HeaderVerdict.HEADER if is_sure else HeaderVerdict.UNSURE
    # Five numbers are seldom in order by chance, unless the rows are curves.
    in_order = len(first) >= 5 and _is_monotonic(first) and sum(map(_is_monotonic, below[:20])) * 5 <= len(below[:20])
    is_unusual = len(first) > 2 and (_is_monotonic(first) or np.mean((first < low) | (first > high)) > 0.5)
    has_heading = len(set(first)) == len(first) and _has_heading(sample.from_row(row), numeric, bool(is_unusual))
    return HeaderVerdict.UNSURE if in_order or has_heading else HeaderVerdict.DATA


def _has_heading(rows: Sample, numeric: Mask, has_unusual_numbers: bool) -> bool:
    """Say whether the first row has a label that heads the labels below, as "gene" does."""
    if not len(columns := np.flatnonzero((rows.forms[0] == Form.TEXT) & ~numeric)):
        return False
    corner, *below = rows.texts((slice(30), columns[0])).to_list()
    shapes = set(map(shape_of, below))
    is_odd = len(shapes) * 3 <= len(below) and shape_of(corner) not in shapes and not re.search(r"\d", corner)
    return corner not in below and (heads_row_names(corner) or (is_odd and has_unusual_numbers))


def _names_each_column(sample: Sample, row: int, numeric: Mask) -> bool:
    return bool(sample.texts((row, numeric)).n_unique() == numeric.sum())


def _counts_up(numbers: Floats) -> bool:
    return len(numbers) > 1 and numbers[0] in (0, 1, 2) and bool((np.diff(numbers) == 1).all())


def _is_sequence(numbers: Floats) -> bool:
    return _is_monotonic(numbers) and (_is_even(numbers) or _are_years(numbers))


def _is_monotonic(numbers: Floats) -> bool:
    steps = np.diff(numbers)
    return len(numbers) > 0 and bool((steps > 0).all() or (steps < 0).all())


def _is_even(numbers: Floats) -> bool:
    steps = np.diff(numbers)
    return len(numbers) > 2 and bool((np.abs(steps - steps[0]) <= 0.01 * abs(steps[0])).all())


def _are_years(numbers: Floats) -> bool:
    return bool(((numbers >= 1800) & (numbers <= 2100) & (numbers % 1 == 0)).all())
