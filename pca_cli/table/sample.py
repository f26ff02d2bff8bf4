"""The cells at the start of a table, and what they show: each column's kind, and how numbers are spelled."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pca_cli.options import Detected, ReadOptions
from pca_cli.table.numbers import (
    APOSTROPHES,
    EITHER_WAY,
    SPACE_MARKS,
    Floats,
    Mask,
    NumberFormat,
    blank_out,
    floats,
    grouped_digits,
    matches,
    to_numbers,
)

NUMBER, TEXT, EMPTY = "number", "text", "empty"

_OTHER_MARKS = SPACE_MARKS + APOSTROPHES
_SIGN, _EXPONENT = "^[-+−]?", "(?:[eE][-+−]?[0-9]+)?$"
# Meant as numbers, though not readable: these make a number column with errors, not a text column.
_BROKEN = r"^(?:[<>≤≥]=? ?[0-9.,]*[0-9]|\([0-9][0-9.,]*\)|[0-9][0-9.,]*-|#[A-Z/0]+[!?]|[-+]?(?i-u:inf|infinity))$"


class Form(IntEnum):
    EMPTY = 0
    MISSING = 1
    TEXT = 2
    NUMBER = 3  # and says nothing of the marks; all forms from here on are numbers
    POINT = 4  # proves that the decimal mark is a point
    COMMA = 5
    POINT_EITHER_WAY = 6  # 1.234
    COMMA_EITHER_WAY = 7


Forms = NDArray[np.uint8]


class Sample:
    def __init__(self, cells: pl.Series, forms: Forms, plain: Floats, na: tuple[str, ...]) -> None:
        self.cells = cells  # cleaned, row after row
        self.forms = forms  # (rows, columns)
        self._plain = plain  # (rows, columns): the value of each cell that needs no marks settled
        self.na = na
        self.rows, self.width = forms.shape

    @classmethod
    def of(cls, cells: pl.Series, width: int, na: tuple[str, ...]) -> "Sample":
        cells = cells.fill_null("").rechunk()
        plain = floats(cells.cast(pl.Float64, strict=False))
        plain[np.isinf(plain)] = np.nan
        return cls(cells, _classify(cells, plain, na).reshape(-1, width), plain.reshape(-1, width), na)

    def from_row(self, row: int) -> "Sample":
        return Sample(self.cells.slice(row * self.width), self.forms[row:], self._plain[row:], self.na)

    def row(self, row: int) -> list[str]:
        return self.cells.slice(row * self.width, self.width).to_list()

    def column(self, column: int) -> pl.Series:
        return self.cells.gather_every(self.width, column)

    @cached_property
    def is_number(self) -> Mask:
        """Columns that are mostly numbers."""
        numbers = (self.forms >= Form.NUMBER).sum(axis=0)
        mostly: Mask = numbers >= np.maximum(1, (self.forms == Form.TEXT).sum(axis=0))
        return mostly

    @cached_property
    def kinds(self) -> list[str]:
        has_text = (self.forms == Form.TEXT).any(axis=0)
        kinds: list[str] = np.where(self.is_number, NUMBER, np.where(has_text, TEXT, EMPTY)).tolist()
        return kinds

    @cached_property
    def values(self) -> Floats:
        """The numbers, near enough to judge columns and headers by; the fit never sees these."""
        marks = self.number_format(ReadOptions(), Detected(), np.flatnonzero(self.is_number).tolist())
        marks, values = marks._replace(decimal=marks.decimal or ".", na=self.na), self._plain.copy()
        values[self._needs_marks] = to_numbers(self.cells.filter(self._needs_marks.ravel()), marks)[0]
        blank_out(values, marks)
        return values

    @cached_property
    def zero_padded(self) -> Mask:
        """Columns of codes like 007."""
        padded = (self.forms <= Form.NUMBER).all(axis=0) & (self.forms == Form.NUMBER)
        padded[padded] = matches(self.cells.filter(padded.ravel()), "^0[0-9]+$")
        codes: Mask = padded.any(axis=0)
        return codes

    def integers(self) -> frozenset[int]:
        return frozenset(np.flatnonzero((self.forms <= Form.NUMBER).all(axis=0) & self.is_number).tolist())

    def usual_missing_mark(self) -> str | None:
        """Empty if missing cells are just left empty, and None if none is missing."""
        marks = self.cells.filter(((self.forms <= Form.MISSING) & self.is_number).ravel())
        return str(marks.max()) if len(marks) else None

    def number_format(
        self, given: ReadOptions, detected: Detected, columns: Sequence[int], sep: str = ","
    ) -> NumberFormat:
        """The marks that are given, else proven by `columns`, else by any column, else detected."""
        read = np.zeros(self.width, np.bool_)
        read[list(columns)] = True
        decimal = given.decimal or {",": ".", ".": ","}.get(given.thousands or "")
        decimal = decimal or self._proven_decimal(read) or self._proven_decimal(self.is_number)
        decimal = decimal or detected.decimal
        if decimal is None:
            return NumberFormat("." if self._points_are_decimal(read, sep) else None, given.thousands, given.na)
        thousands = given.thousands
        if thousands is None:
            thousands = self._thousands(read, decimal)
        if thousands is None and decimal == detected.decimal:
            thousands = detected.thousands
        return NumberFormat(decimal, thousands, given.na)

    def only_suggests_points(self, columns: Sequence[int]) -> bool:
        """Cells like 1.234, and none that proves what they mean."""
        has_proof = self._proven_decimal(self.is_number) is not None
        return not has_proof and bool((self.forms[:, list(columns)] == Form.POINT_EITHER_WAY).any())

    def shows_marks(self, columns: Sequence[int]) -> bool:
        return bool((self.forms[:, list(columns)] > Form.NUMBER).any())

    @cached_property
    def _needs_marks(self) -> Mask:
        """Numbers whose value depends on the marks."""
        needing: Mask = (self.forms >= Form.NUMBER) & (np.isnan(self._plain) | (self.forms == Form.POINT_EITHER_WAY))
        return needing

    def _proven_decimal(self, columns: Mask) -> str | None:
        forms = self.forms[:, columns]
        points, commas = np.count_nonzero(forms == Form.POINT), np.count_nonzero(forms == Form.COMMA)
        # A few cells don't outvote many: one stray 1,5 must not turn every 1.234 into thousands.
        if 0 < commas * 20 < np.count_nonzero(forms == Form.POINT_EITHER_WAY) and not self._groups(columns, ","):
            return None
        return None if not points + commas else "." if points >= commas else ","

    def _points_are_decimal(self, columns: Mask, sep: str) -> bool:
        """Without proof, is 1.234 one and a bit? It is in doubt beside 567, unless commas or spaces part the cells."""
        either_way = (self.forms[:, columns] == Form.POINT_EITHER_WAY).any(axis=0)
        whole = (self.forms[:, columns] == Form.NUMBER).any(axis=0)
        if sep == ";":
            return bool(either_way.any() and not whole.any())
        return sep in (",", " ") or not (either_way & whole).any()

    def _groups(self, columns: Mask, decimal: str) -> bool:
        """Do some cells have digits in groups that can't be read as a decimal, like 1.234,5?"""
        form = Form.POINT if decimal == "." else Form.COMMA
        other = "," if decimal == "." else r"\."
        return bool(matches(self.cells.filter(((self.forms == form) & columns).ravel()), other).any())

    def _thousands(self, columns: Mask, decimal: str) -> str | None:
        marks = _OTHER_MARKS + ("," if decimal == "." else ".")
        found = self.cells.filter((self._needs_marks & columns).ravel())
        found = found.filter(found.str.contains_any(list(marks)))
        if len(found):
            found = found.filter(found.str.contains(f"{_SIGN}{grouped_digits(marks)}(?:[{decimal}][0-9]*)?$"))
        return next(mark for mark in found[0] if mark in marks) if len(found) else None


def _classify(cells: pl.Series, plain: Floats, na: tuple[str, ...]) -> Forms:
    forms = np.full(len(cells), Form.NUMBER, np.uint8)
    has_point = cells.str.contains(".", literal=True).to_numpy()
    forms[has_point] = Form.POINT
    # Patterns are slow on a megabyte of cells, so each is tried only on those that could match.
    short = np.flatnonzero(has_point & (cells.str.len_bytes() <= len("-123.456")).to_numpy())
    short = short[cells.gather(short).str.tail(4).str.starts_with(".").to_numpy()]
    forms[short[matches(cells.gather(short), EITHER_WAY)]] = Form.POINT_EITHER_WAY
    unread = np.isnan(plain)
    if na:
        unread |= cells.is_in([text.strip() for text in na]).to_numpy()
    texts = cells.filter(unread)
    others = np.full(len(texts), Form.TEXT, np.uint8)
    if matches(texts, "^[-+−(#.,]?[0-9]|^[#+<>≤≥-]|^[iI][nN][fF]").any():
        others[matches(texts, _BROKEN)] = Form.NUMBER
        for form, decimal, thousands in ((Form.POINT, ".", ","), (Form.COMMA, ",", ".")):
            digits = f"(?:[0-9]+|{grouped_digits(thousands + _OTHER_MARKS)})"
            number = f"{_SIGN}(?:{digits}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+){_EXPONENT}"
            others[matches(texts, number)] = form
        others[(others >= Form.POINT) & ~matches(texts, "[.,]")] = Form.NUMBER
        either_way = matches(texts, EITHER_WAY)
        others[either_way] = Form.COMMA_EITHER_WAY
        others[either_way & matches(texts, r"\.")] = Form.POINT_EITHER_WAY
    others[texts.str.to_lowercase().is_in(NumberFormat(na=na).missing_texts).to_numpy()] = Form.MISSING
    others[(texts == "").to_numpy()] = Form.EMPTY
    forms[unread] = others
    return forms
