"""CSV and its dialects."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.arrays import Floats, Indices
from pca_cli.system.pages import unset_bytearray
from pca_cli.table.string_views import Views
from pca_cli.values.text import as_text, is_number_list
from pca_cli.write.writers import formulas, lines
from pca_cli.write.writers.base import OutputBlock
from pca_cli.write.writers.text import EncodedText


class _Numbers(NamedTuple):
    """Neighbouring columns of numbers that are written alike."""

    values: Floats
    kind: int  # see `lines`


_Columns = _Numbers | pl.Series  # A series holds neighbouring columns of text end to end, so one call handles them all.


class Delimited(NamedTuple):
    sep: str
    decimal: str
    precision: int | None
    keeps_formulas: bool = False  # in the text that passes through from the input

    def header(self, names: Sequence[str], from_input: Sequence[int]) -> EncodedText:
        cells, escaped = pl.Series(names, dtype=pl.String), 0
        kept = list(from_input)
        own = sorted(set(range(len(names))).difference(kept))
        cells.scatter(own, formulas.escape(cells.gather(own), formulas.ANY_FORMULA).cells)
        if not self.keeps_formulas:
            kept_names, escaped = formulas.escape(cells.gather(kept), formulas.HARMFUL)
            cells.scatter(kept, kept_names)
        return EncodedText(self._lines([cells.replace("", None)], 1), escaped)

    def rows(self, names: Sequence[str], block: OutputBlock) -> EncodedText:
        if not (height := len(block.numbers)):
            return EncodedText(b"")
        columns, escaped, has_vectors = list[_Columns](), 0, bool(block.vectors)
        for cells in _stacked(block.kept):
            has_vectors |= is_number_list(cells.dtype)
            if not block.kept_is_input:
                cells = formulas.escape(cells, formulas.ANY_FORMULA).cells
            elif not self.keeps_formulas:
                cells, count = formulas.escape(cells, formulas.HARMFUL)
                escaped += count
            columns.append(self._typed(cells, height))
        kind = lines.NUMBERS_WITH_POINT if self.precision is None else lines.NUMBERS
        for span, is_vector in block.number_ranges():
            if is_vector:
                columns.append(as_text(block.vector(span, self.precision)))
            else:
                columns.append(_Numbers(block.numbers[:, span.start : span.stop], kind))
        columns += [self._typed(formulas.escape(each, formulas.ANY_FORMULA).cells, height) for each in block.verdicts]
        return EncodedText(self._lines(columns, height, block.order, has_vectors), escaped)

    def _typed(self, cells: pl.Series, height: int) -> _Columns:
        """Prepare columns of any one type. --precision doesn't round them."""
        if cells.dtype == pl.Float64 and self.precision is None:
            return _Numbers(cells.to_numpy().reshape(-1, height).T, lines.NUMBERS)
        return self._with_decimal_mark(as_text(cells)) if cells.dtype.is_numeric() else as_text(cells)

    def _with_decimal_mark(self, numbers: pl.Series) -> pl.Series:
        return numbers.str.replace(".", ",", literal=True) if self.decimal == "," else numbers

    def _lines(
        self, columns: Sequence[_Columns], height: int, order: Sequence[int] | None = None, has_vectors: bool = False
    ) -> bytearray:
        """Join the columns' cells into lines."""
        texts = [each for each in columns if isinstance(each, pl.Series)]
        layout, numbers = _laid_out(columns, height, order)
        spare_cell = sum(map(len, texts))
        if len(awkward := self._beyond_the_loop(numbers)):
            texts.append(self._with_decimal_mark(self._as_text(numbers[awkward])))
            numbers[awkward] = np.inf
        views = Views.of(texts)
        # A lone 1,5 must be quoted or it would be two cells, and a blank line would be no row at all.
        sep = ord(self.sep if len(layout) > 1 else ",")
        room = 2 * views.text_bytes + 3 * views.cells + lines.NUMBER_BYTES * len(numbers) + lines.SLACK_BYTES
        text = unset_bytearray(room)
        size = lines.write_lines(
            height,
            layout.data,
            numbers.data,
            lines.SHORTEST if self.precision is None else self.precision,
            views.views.data,
            views.is_null.data,
            views.heap.data,
            views.heap_starts.data,
            spare_cell,
            sep=sep,
            other_sep=ord(self._other_sep(has_vectors)),
            point=ord(self.decimal),
            shows_empty_cells=len(layout) == 1 or self.sep == " ",  # Several spaces are read as one separator.
            out=memoryview(text),
        )
        del text[size:]
        return text

    def _other_sep(self, has_vectors: bool) -> str:
        """Return another mark that a reader could take for the separator."""
        if self.sep == " ":
            return "\t"
        return "," if has_vectors else self.sep

    def _beyond_the_loop(self, numbers: Floats) -> Indices:
        """Find the numbers that take an exponent, or more digits than a float holds."""
        sizes = np.abs(numbers)
        if self.precision is None:
            return np.flatnonzero((sizes >= lines.LIMIT) | ((sizes < lines.SMALLEST) & (sizes > 0)))
        return np.flatnonzero(sizes >= (lines.LIMIT / 10**self.precision if self.precision <= lines.MOST_PLACES else 0))

    def _as_text(self, numbers: Floats) -> pl.Series:
        if self.precision is None:
            return as_text(pl.Series(numbers))
        return pl.Series([f"{number:z.{self.precision}f}" for number in numbers.tolist()])


def _stacked(columns: Sequence[pl.Series]) -> list[pl.Series]:
    """Join neighbouring columns of one type end to end."""
    return [pl.concat(same, rechunk=True) for _, same in groupby(columns, lambda column: column.dtype)]


def _laid_out(columns: Sequence[_Columns], height: int, order: Sequence[int] | None) -> tuple[Indices, Floats]:
    """Return the output's columns as `lines.write_lines` takes them, and a copy of the numbers in that order."""
    kinds = [0 if isinstance(each, pl.Series) else each.kind for each in columns]
    widths = [len(each) // height if isinstance(each, pl.Series) else each.values.shape[1] for each in columns]
    layout = np.repeat(kinds, widths)
    is_number = layout < 0
    layout[~is_number] = height * np.arange(np.count_nonzero(~is_number))
    numbers = np.empty((height, np.count_nonzero(is_number)))
    if numbers.size:
        np.concatenate([each.values for each in columns if isinstance(each, _Numbers)], axis=1, out=numbers)
    if order:
        places = (np.cumsum(is_number) - 1)[order][is_number[order]]
        layout, numbers = layout[order], numbers.take(places, axis=1)
    return layout, numbers.ravel()
