"""The cells at the start of a table, and what they show: each column's kind, and how numbers are written."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.options import ReadOptions
from pca_cli.values.forms import OTHER_MARKS, SIGN, Forms, classify, digits_of
from pca_cli.values.forms import Form as Form
from pca_cli.values.numbers import (
    UNIT_SIGN,
    NumberFormat,
    blank_out,
    floats,
    grouped_digits,
    matches,
    to_numbers,
    without_suffix,
)
from pca_cli.values.text import as_text, number_text

NUMBER, TEXT, EMPTY = "number", "text", "empty"

_DEFAULTS = ReadOptions()
_NOT_TEXT, _CATEGORY = -1, -2  # in place of a position among the text cells
_NO_CELLS = pl.Series(dtype=pl.String)


class Sample:
    """A cell is either text or a true number, from a typed table or a workbook. True numbers never become text."""

    def __init__(self, cells: pl.Series, places: Indices, forms: Forms, plain: Floats, options: ReadOptions) -> None:
        self.cells = cells  # the text cells, without their quotes and surrounding spaces
        self._places = places  # (rows, columns): each cell's position in `cells`, if it is text
        self.forms = forms  # (rows, columns)
        self._plain = plain  # (rows, columns): the value of each cell that reads the same in every number format
        self.options = options
        self.na = options.na
        self.rows: int = forms.shape[0]
        self.width: int = forms.shape[1]

    @classmethod
    def of(cls, cells: pl.Series, width: int, options: ReadOptions = _DEFAULTS) -> "Sample":
        """Make a sample of text `cells`, which run row after row."""
        cells = cells.fill_null("").rechunk()
        plain = floats(cells.cast(pl.Float64, strict=False))
        plain[np.isinf(plain)] = np.nan
        places = np.arange(len(cells)).reshape(-1, width)
        return cls(cells, places, classify(cells, plain, options).reshape(-1, width), plain.reshape(-1, width), options)

    @classmethod
    def typed(
        cls,
        numbers: Floats,
        texts: Mapping[int, pl.Series],
        options: ReadOptions = _DEFAULTS,
        categories: Collection[int] = (),
    ) -> "Sample":
        """Return a sample of a typed table or a workbook.

        `numbers` has a column for each of the table's, with NaN wherever a cell is not a true number. `texts` has
        the other cells by column position, as series of any type, with null wherever a cell is empty or a true
        number. In the columns in `categories`, text stays text even if it looks like a number.
        """
        numbers = np.asarray(numbers, np.float64)
        forms = np.where(np.isnan(numbers), np.uint8(Form.EMPTY), np.uint8(Form.NUMBER))
        places, cells = np.broadcast_to(np.intp(_NOT_TEXT), forms.shape), _NO_CELLS
        if texts and len(numbers):
            down_columns = pl.concat([as_text(column).alias("") for column in texts.values()])
            text = cls.of(down_columns.str.strip_chars(), len(numbers), options).transposed()
            rows, columns = np.nonzero(text.forms != Form.EMPTY)
            at = rows, np.fromiter(texts, np.intp)[columns]
            cells, places, numbers = text.cells, places.copy(), numbers.copy()
            for ours, theirs in ((places, text._places), (forms, text.forms), (numbers, text._plain)):
                ours[at] = theirs[rows, columns]
        if categories:
            places, listed = places.copy(), list(categories)
            is_text, is_filled = places[:, listed] >= 0, forms[:, listed] != Form.EMPTY
            forms[:, listed] = np.where(is_text, np.uint8(Form.TEXT), forms[:, listed])
            places[:, listed] = np.where(is_filled & ~is_text, _CATEGORY, places[:, listed])
        return cls(cells, places, forms, numbers, options)

    def from_row(self, row: int) -> "Sample":
        return self.take_rows(slice(row, None))

    def take_rows(self, rows: slice | Indices | Mask) -> "Sample":
        return self._rearranged(lambda matrix: matrix[rows])

    def take_columns(self, columns: Sequence[int] | Indices) -> "Sample":
        positions = np.asarray(columns, np.intp)
        return self._rearranged(lambda matrix: matrix[:, positions])

    def transposed(self) -> "Sample":
        return self._rearranged(np.transpose)

    def beside(self, right: "Sample") -> "Sample":
        """Return the columns of two samples that have equally many rows."""
        shifted = np.where(right._places < 0, right._places, right._places + len(self.cells))
        return Sample(
            pl.concat([self.cells.alias(""), right.cells.alias("")]),
            np.hstack((self._places, shifted)),
            np.hstack((self.forms, right.forms)),
            np.hstack((self._plain, right._plain)),
            self.options,
        )

    def _rearranged(self, how: Callable[[NDArray[Any]], NDArray[Any]]) -> "Sample":
        return Sample(self.cells, how(self._places), how(self.forms), how(self._plain), self.options)

    def row(self, row: int) -> list[str]:
        return self.texts(row).to_list()

    def column(self, column: int) -> pl.Series:
        return self.texts((slice(None), column))

    def texts(self, index: Any) -> pl.Series:
        """Return the cells that a numpy index picks, row after row, with true numbers written out for display."""
        places = self._places[index].ravel()
        is_text = places >= 0
        if is_text.all():
            return self.cells.gather(places)
        written = number_text(pl.Series(self._plain[index].ravel())).fill_null("")
        return written.scatter(np.flatnonzero(is_text), self.cells.gather(places[is_text]))

    @cached_property
    def is_number(self) -> Mask:
        """Which columns are mostly numbers."""
        numbers, words = (
            mask.sum(axis=0, dtype=np.int32) for mask in (self.forms >= Form.NUMBER, self.forms == Form.TEXT)
        )
        mostly: Mask = numbers >= np.maximum(1, words)
        return mostly

    @cached_property
    def kinds(self) -> list[str]:
        has_text = (self.forms == Form.TEXT).any(axis=0)
        kinds: list[str] = np.where(self.is_number, NUMBER, np.where(has_text, TEXT, EMPTY)).tolist()
        return kinds

    @cached_property
    def is_category(self) -> Mask:
        """Columns of numbers that a typed table declares to be categories."""
        declared: Mask = self._places.min(axis=0, initial=0) == _CATEGORY
        return declared

    @cached_property
    def values(self) -> Floats:
        """The numbers, near enough to judge columns and headers by. The fit never sees these."""
        if not (self.na or self._has_marks.any()):
            return self._plain
        numbers = self.take_columns(np.flatnonzero(self.is_number))
        decimal = numbers.proven_decimal()
        thousands = None if decimal is None else numbers.thousands_mark(decimal)
        number_format, values = NumberFormat(decimal or ".", thousands, self.na), self._plain.copy()
        if (unread := self._not_plain(number_format.decimal)).any():
            values[unread] = to_numbers(self._digits(unread), number_format)[0]
        blank_out(values, number_format)
        return values

    @cached_property
    def zero_padded(self) -> Mask:
        """Columns of codes like 007."""
        codes = np.zeros(self.width, np.bool_)
        whole = np.flatnonzero(self.forms.max(axis=0, initial=0) == Form.NUMBER)
        if len(self.cells) and len(whole):
            starts_with_zero = self.cells.str.starts_with("0").to_numpy() & (self.cells.str.len_bytes() > 1).to_numpy()
            places = self._places[:, whole]
            padded = (places >= 0) & starts_with_zero[np.maximum(places, 0)] & (self.forms[:, whole] == Form.NUMBER)
            padded[padded] = matches(self.cells.gather(places[padded]), "^0[0-9]+$")
            codes[whole] = padded.any(axis=0)
        return codes

    @cached_property
    def uses_na(self) -> bool:
        """Whether the number columns write a missing value as NA."""
        missing = (self.forms == Form.MISSING) & self.is_number
        return bool(missing.any() and (self.texts(missing) == "NA").any())

    def proven_decimal(self, doubts_commas: bool = False) -> str | None:
        """Return the decimal mark that the cells prove, if any."""
        points, commas, either_way = (
            np.count_nonzero(self.forms == form) for form in (Form.POINT, Form.COMMA, Form.POINT_EITHER_WAY)
        )
        if points >= commas:
            return "." if points else None
        # A few cells don't outvote many: one stray 1,5 must not turn every 1.234 into thousands, though 1.234,5 may.
        is_outvoted = commas * (1 if doubts_commas else 20) < either_way
        return None if is_outvoted and not matches(self.texts(self.forms == Form.COMMA), r"\.").any() else ","

    @cached_property
    def unproven_marks(self) -> set[str]:
        """The marks of cells like 1.234 and 1,234, which could be either decimal marks or thousands marks."""
        forms = {".": Form.POINT_EITHER_WAY, ",": Form.COMMA_EITHER_WAY}
        return {mark for mark, form in forms.items() if (self.forms == form).any()}

    @cached_property
    def has_points(self) -> Mask:
        """Which columns have cells like 1.234."""
        with_points: Mask = (self.forms == Form.POINT_EITHER_WAY).any(axis=0)
        return with_points

    def thousands_mark(self, decimal: str) -> str | None:
        """Return the first mark that stands between groups of digits, given the decimal mark."""
        marks = OTHER_MARKS + ("," if decimal == "." else ".")
        if not (cells := self._not_plain(decimal)).any():
            return None
        found = self._digits(cells)
        found = found.filter(found.str.contains_any(list(marks)))
        if len(found):
            found = found.filter(found.str.contains(f"{SIGN}{grouped_digits(marks)}(?:[{decimal}][0-9]*)?$"))
        return next(mark for mark in found[0] if mark in marks) if len(found) else None

    def signs(self, columns: Sequence[int]) -> dict[int, str]:
        """Return the currency or percent sign that is commonest in each of `columns` whose numbers mostly have one."""
        read = np.zeros(self.width, np.bool_)
        read[list(columns)] = True
        if not (cells := self._has_marks & read).any():
            return {}
        texts = without_suffix(self.texts(cells)) if self.options.ignore_suffix else self.texts(cells)
        if not len(signed := np.flatnonzero(matches(texts, UNIT_SIGN))):
            return {}
        found = texts.gather(signed).str.extract(UNIT_SIGN, 0)
        places = np.nonzero(cells)[1][signed]
        counts = Counter(zip(places.tolist(), found.to_list(), strict=True))
        numbers = ((self.forms >= Form.NUMBER) & (self._plain != 0)).sum(axis=0)
        is_signed = np.bincount(places, minlength=self.width) * 2 >= numbers
        return {at: sign for (at, sign), _ in reversed(counts.most_common()) if is_signed[at]}

    @cached_property
    def _has_marks(self) -> Mask:
        """Numbers that are not plain: they have a comma, a thousands mark, a sign or a suffix."""
        marked: Mask = (self.forms >= Form.NUMBER) & np.isnan(self._plain)
        return marked

    def _not_plain(self, decimal: str | None) -> Mask:
        """Mark the numbers that need their marks read. Beside decimal commas, 1.234 is one of them."""
        return self._has_marks | (self.forms == Form.POINT_EITHER_WAY) if decimal == "," else self._has_marks

    def _digits(self, cells: Mask) -> pl.Series:
        return digits_of(self.texts(cells), self.options)
