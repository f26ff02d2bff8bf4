"""Telling rows of units and of codes, directly under the header, from the first rows of data."""

import re

import numpy as np

from pca_cli.arrays import Floats, Mask
from pca_cli.read.layout.header import HeaderVerdict, are_labels, shape_of
from pca_cli.table.sample import Form, Sample
from pca_cli.values import labels
from pca_cli.values.clocks import clock_literal
from pca_cli.values.dates import is_date

MOST_EXTRA_LINES = 5  # between the header and the data
_LABEL_COLUMNS, _JUDGED_ROWS, _JUDGED_CELLS = 3, 50, 200


def count_extra_rows(below: Sample) -> tuple[list[HeaderVerdict], int]:
    """Return a verdict for each first row of text, such as units, and how many first rows are text or codes."""
    verdicts: list[HeaderVerdict] = []
    if below.options.transpose:  # Such rows then hold the samples' labels.
        return verdicts, 0
    numeric = below.from_row(below.rows // 2).is_number
    for row in range(min(MOST_EXTRA_LINES, below.rows - 1)):
        if (verdict := _judge_text_row(below.from_row(row), numeric)) is HeaderVerdict.DATA:
            break
        verdicts.append(verdict)
    body = below.take_rows(slice(len(verdicts), len(verdicts) + _JUDGED_ROWS))
    return verdicts, len(verdicts) + _count_code_rows(body, numeric)


def _judge_text_row(rows: Sample, numeric: Mask) -> HeaderVerdict:
    """Tell whether the first row, if it has words where numbers belong, is more of the header or is bad data."""
    is_word = (rows.forms[0] == Form.TEXT) & numeric
    if not is_word.any() or (rows.forms[0, numeric] >= Form.NUMBER).any():
        return HeaderVerdict.DATA
    data = rows.take_rows(np.flatnonzero((rows.forms[:, numeric] >= Form.NUMBER).any(axis=1)))
    if data.rows and all(len(cell) > 2 and not cell.strip("-=") for cell in rows.row(0)):  # It underlines the header.
        return HeaderVerdict.HEADER
    words = rows.texts((0, is_word)).head(_JUDGED_CELLS).to_list()
    recurring = set(data.texts((data.forms == Form.TEXT) & numeric))
    if not data.rows or all(word in recurring or labels.means_no_result(word) for word in words):
        return HeaderVerdict.DATA
    in_labels = 0, np.flatnonzero((data.forms[0] == Form.TEXT) & ~numeric)[:_JUDGED_CELLS]
    pairs = list(zip(rows.texts(in_labels), data.texts(in_labels), strict=True))
    if any("9" in shape_of(ours) and shape_of(ours) == shape_of(theirs) for ours, theirs in pairs):
        return HeaderVerdict.DATA
    if any(not ours or ours.endswith(":") or (_is_time(theirs) and not _is_time(ours)) for ours, theirs in pairs[:1]):
        return HeaderVerdict.HEADER
    if sum(re.match(r"\W{0,2}\d[\d.,]*(?![\d.,^/])", word) is not None for word in words) * 2 > len(words):
        return HeaderVerdict.DATA  # These are numbers with flags, such as 10.2* or ~10.
    if sum(labels.is_unit(word) or word.endswith("?") for word in words) * 2 >= len(words):
        return HeaderVerdict.HEADER
    return HeaderVerdict.UNSURE if len(set(words)) > 1 else HeaderVerdict.DATA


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
    lacks_name = bool(body.forms[0, 0] == Form.EMPTY and (body.forms[1:, 0] != Form.EMPTY).all())
    return int(are_labels(body.values[:, numeric], lacks_name) or (lacks_name and _are_unlike(body.values, 1)))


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
