"""CSV and its dialects."""

import io
import re
from collections.abc import Sequence
from itertools import groupby
from typing import IO, Any, NamedTuple, cast

import numpy as np
import polars as pl

from pca_cli.arrays import Floats
from pca_cli.values.text import as_text, is_number_list
from pca_cli.write.writers import formulas
from pca_cli.write.writers.base import OutputBlock, frame_of
from pca_cli.write.writers.text import EncodedText

_MANY_COLUMNS = 1_000  # past this, a call for each column costs more than joining the cells as text
_JOINED_CELLS = 200_000


class Delimited(NamedTuple):
    sep: str
    decimal: str
    precision: int | None
    keeps_formulas: bool = False  # in the text that passes through from the input

    def header(self, names: Sequence[str], from_input: Sequence[int]) -> EncodedText:
        cells, escaped = pl.Series(names, dtype=pl.String), 0
        kept = list(from_input)
        own = sorted(set(range(len(names))).difference(kept))
        cells.scatter(own, formulas.escape([cells.gather(own)], formulas.ANY_FORMULA).columns[0])
        if not self.keeps_formulas:
            (kept_names,), escaped = formulas.escape([cells.gather(kept)], formulas.HARMFUL)
            cells.scatter(kept, kept_names)
        needs_quotes = re.compile(self._needs_quotes).search
        quoted = ['"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell for cell in cells]
        return EncodedText((self.sep.join(quoted) + "\n").encode(), escaped)

    def rows(self, names: Sequence[str], block: OutputBlock) -> EncodedText:
        if not len(block.numbers):
            return EncodedText(b"")
        is_wide = len(names) > _MANY_COLUMNS and not block.vectors
        kept = _stacked(block.kept) if is_wide else block.kept
        escaped = 0
        if not block.kept_is_input:
            kept = formulas.escape(kept, formulas.ANY_FORMULA).columns
        elif not self.keeps_formulas:
            kept, escaped = formulas.escape(kept, formulas.HARMFUL)
        block = block._replace(verdicts=formulas.escape(block.verdicts, formulas.ANY_FORMULA).columns)
        if is_wide:
            return EncodedText(self._wide_rows(block, kept, len(names)), escaped)
        return EncodedText(self._narrow_rows(block._replace(kept=kept)), escaped)

    def _narrow_rows(self, block: OutputBlock) -> bytes:
        height = len(block.numbers)
        computed = []
        for columns, is_vector in block.number_ranges():
            if is_vector:
                computed.append(as_text(block.vector(columns, self.precision)))
            else:
                numbers = self._number_cells(block.numbers[:, columns.start : columns.stop])
                computed += [numbers.slice(column * height, height) for column in range(len(columns))]
        cells = block.in_order([*map(self._cells, block.kept), *computed, *map(self._cells, block.verdicts)])
        has_vectors = bool(block.vectors) or any(is_number_list(column.dtype) for column in block.kept)
        return self._written(frame_of(cells), has_vectors)

    @property
    def _needs_quotes(self) -> str:
        return f'[\\x{ord(self.sep):02x}"\\r\\n]'

    @property
    def _empty_cell(self) -> str:
        """The text of an empty cell. Several spaces are read as one separator, so between spaces it must show."""
        return '""' if self.sep == " " else ""

    def _cells(self, column: pl.Series) -> pl.Series:
        dtype = column.dtype
        if dtype == pl.String or dtype.is_integer():
            return column
        return self._with_decimal_mark(as_text(column)) if dtype.is_numeric() else as_text(column)

    def _number_cells(self, numbers: Floats) -> pl.Series:
        """Return one column after another, in a type that Polars writes with the wanted digits."""
        flat = numbers.ravel(order="F")
        if self.precision is None:
            return self._with_decimal_mark(pl.Series(flat, nan_to_null=bool(np.isnan(flat).any())))
        return self._with_decimal_mark(_fixed_point(flat, self.precision))

    def _with_decimal_mark(self, numbers: pl.Series) -> pl.Series:
        return numbers.cast(pl.String).str.replace(".", ",", literal=True) if self.decimal == "," else numbers

    def _written(self, frame: pl.DataFrame, has_vectors: bool) -> bytes:
        # A lone 1,5 must be quoted or it would be two cells, and a blank line would be no row at all.
        sep, empty = (self.sep, self._empty_cell) if frame.width > 1 else (",", '""')
        text = _Pieces()
        frame.write_csv(
            cast(IO[bytes], text),
            include_header=False,
            separator=sep,
            null_value=empty,
            batch_size=frame.height,
            # Whatever the separator, a vector's commas must not be taken for it.
            quote_style="non_numeric" if has_vectors and sep != "," else "necessary",
        )
        return b"".join(text.pieces)

    def _wide_rows(self, block: OutputBlock, stacks: Sequence[pl.Series], width: int) -> bytes:
        """Encode a block of many columns. `stacks` holds its kept columns. A few rows at a time become text."""
        height, order, step = len(block.numbers), block.in_order(list(range(width))), max(1, _JOINED_CELLS // width)
        lines = []
        for start in range(0, height, step):
            rows = np.arange(start, min(start + step, height))
            cells = [stack.gather((np.arange(0, len(stack), height)[:, None] + rows).ravel()) for stack in stacks]
            cells = [*map(self._cells, cells), self._number_cells(block.numbers[rows])]
            cells += [self._cells(column.gather(rows)) for column in block.verdicts]
            lines.append(self._joined(pl.concat([each.cast(pl.String) for each in cells]), len(rows), order))
        return b"".join(lines)

    def _joined(self, cells: pl.Series, height: int, order: Sequence[int]) -> bytes:
        """Quote the cells, which hold one column after another, and join them into lines."""
        if len(awkward := cells.str.contains(f"{self._needs_quotes}|^$").arg_true()):
            escaped = cells.gather(awkward).str.replace_all('"', '""', literal=True)
            cells = cells.scatter(awkward, '"' + escaped + '"')
        row_by_row = (np.array(order) * height + np.arange(height)[:, None]).ravel()
        rows = cells.rechunk().fill_null(self._empty_cell).gather(row_by_row).reshape((height, len(order)))
        return ("\n".join(rows.arr.join(self.sep)) + "\n").encode()


class _Pieces(io.RawIOBase):
    """A file that keeps each written piece as it comes, where BytesIO would copy it."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, data: Any) -> int:
        self.pieces.append(bytes(data))
        return len(data)


def _stacked(columns: Sequence[pl.Series]) -> list[pl.Series]:
    """Join neighbouring columns of one type end to end, so that one call handles them all."""
    return [pl.concat(same, rechunk=True) for _, same in groupby(columns, lambda column: column.dtype)]


def _fixed_point(numbers: Floats, places: int) -> pl.Series:
    """Round to a type that shows `places` digits. Polars writes decimals five times as fast as fixed-point floats."""
    with np.errstate(over="ignore"):
        scaled = np.abs(numbers) * 10.0**places
    if places > 15 or (scaled > 1e14).any():
        return pl.Series([None if x != x else f"{x:z.{places}f}" for x in numbers.tolist()], dtype=pl.String)
    rounded = np.round(numbers, places)
    # numpy rounds the product, which can land on a tie that the number itself is only near.
    ties = np.flatnonzero(scaled - np.floor(scaled) == 0.5)
    rounded[ties] = [round(x, places) for x in numbers[ties].tolist()]
    return pl.Series(rounded, nan_to_null=True).cast(pl.Decimal(38, places))
