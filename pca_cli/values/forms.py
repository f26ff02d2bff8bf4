"""The form of a text cell: empty, missing, text, or a number, and what a number shows of the decimal mark."""

from enum import IntEnum

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pca_cli.arrays import Floats
from pca_cli.options import ReadOptions
from pca_cli.values.numbers import (
    APOSTROPHES,
    BEYOND_LIMIT,
    EITHER_WAY,
    SPACE_MARKS,
    NumberFormat,
    grouped_digits,
    matches,
    without_sign,
    without_suffix,
)

OTHER_MARKS = SPACE_MARKS + APOSTROPHES  # the thousands marks besides the point and the comma
SIGN, _EXPONENT = "^[-+−]?", "(?:[eE][-+−]?[0-9]+)?$"
# These are meant as numbers, so they make a number column with errors, not a text column.
_BROKEN = r"^(?:\([0-9][0-9.,]*\)|[0-9][0-9.,]*-|#[A-Z/0]+[!?]|[-+]?(?i-u:inf|infinity))$"
_MAY_BE_NUMBER = r"^[^a-zA-Z0-9]{0,4}[0-9]|^[-+−(]?(?:[A-Z]{1,2}\$|(?:USD|EUR|GBP|CHF|JPY) )|^#|^[-+]?[iI][nN][fF]"


class Form(IntEnum):
    EMPTY = 0
    MISSING = 1
    TEXT = 2
    NUMBER = 3  # with no mark; all the forms from here on are numbers
    POINT = 4  # proves that the decimal mark is a point
    COMMA = 5
    POINT_EITHER_WAY = 6  # 1.234
    COMMA_EITHER_WAY = 7


Forms = NDArray[np.uint8]


def classify(cells: pl.Series, plain: Floats, options: ReadOptions) -> Forms:
    """Return the form of each cell. `plain` has the value of each plain number, and NaN for other cells."""
    has_point = cells.str.contains(".", literal=True).to_numpy()
    forms: Forms = has_point + np.uint8(Form.NUMBER)
    if has_point.any():
        # Patterns are slow on a megabyte of cells, so 1.234 is told from 1.23 and 1.2345 by its size and its length.
        lengths = cells.str.len_bytes().to_numpy()
        short = np.flatnonzero(has_point & (lengths >= len("1.234")) & (lengths <= len("-123.456")))
        values = plain[short]
        sizes = np.abs(values)
        extra = lengths[short].astype(np.intp) - len("1.234") - (values < 0) - (sizes >= 10) - (sizes >= 100)
        may_be = (sizes >= 1) & (sizes < 1000) & (sizes.round(3) == sizes)
        longer = short[may_be & (extra == 1)]
        forms[short[may_be & (extra == 0)]] = Form.POINT_EITHER_WAY
        if len(longer):
            forms[longer[cells.gather(longer).str.starts_with("+").to_numpy()]] = Form.POINT_EITHER_WAY
    unread = np.isnan(plain)
    if options.na:
        unread |= cells.is_in([text.strip() for text in options.na]).to_numpy()
    if len(places := np.flatnonzero(unread)):
        forms[places] = _classify_unread(cells.gather(places), options)
    return forms


def digits_of(texts: pl.Series, options: ReadOptions) -> pl.Series:
    """Return cells like $5, 5% and <5 without what stands around the number."""
    if not matches(texts, "[^-+0-9.,:/ ]").any():
        return texts
    return without_sign(without_suffix(texts) if options.ignore_suffix else texts).str.replace(BEYOND_LIMIT, "")


def _classify_unread(texts: pl.Series, options: ReadOptions) -> Forms:
    """Return the forms of the cells that are not plain numbers."""
    forms = np.full(len(texts), Form.TEXT, np.uint8)
    if len(likely := np.flatnonzero(matches(texts, _MAY_BE_NUMBER))):
        forms[likely] = _classify_numbers(texts.gather(likely), options)
    marks = NumberFormat(na=options.na).missing_texts
    lengths = texts.str.len_chars().to_numpy()
    if len(short := np.flatnonzero(lengths <= max(map(len, marks)))):
        forms[short[texts.gather(short).str.to_lowercase().is_in(marks).to_numpy()]] = Form.MISSING
    forms[lengths == 0] = Form.EMPTY
    return forms


def _classify_numbers(texts: pl.Series, options: ReadOptions) -> Forms:
    """Return the forms of the cells that may be numbers with marks, signs or suffixes."""
    bare, forms = digits_of(texts, options), np.full(len(texts), Form.TEXT, np.uint8)
    forms[matches(bare, _BROKEN)] = Form.NUMBER
    for form, decimal, thousands in ((Form.POINT, ".", ","), (Form.COMMA, ",", ".")):
        digits = f"(?:[0-9]+|{grouped_digits(thousands + OTHER_MARKS)})"
        forms[matches(bare, f"{SIGN}(?:{digits}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+){_EXPONENT}")] = form
    if (forms >= Form.POINT).any():
        forms[(forms >= Form.POINT) & ~matches(bare, "[.,]")] = Form.NUMBER
        either_way = matches(bare, EITHER_WAY)
        forms[either_way] = Form.COMMA_EITHER_WAY
        forms[either_way & matches(texts, "^-?[$£]")] = Form.POINT  # $29,280 is never 29 dollars
        forms[either_way & matches(bare, r"\.")] = Form.POINT_EITHER_WAY
    return forms
