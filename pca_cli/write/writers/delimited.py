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
from pca_cli.write.writers.base import OutputBlock, frame_of

# A spreadsheet takes such text for a formula, unless it is a plain number or an apostrophe comes first.
_FORMULA = r"^\s*[-=+@]"
_PLAIN_NUMBER = r"^[-+]([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?$"
_MANY_COLUMNS = 1_000  # past this, a call for each column costs more than joining the cells as text
_JOINED_CELLS = 200_000


class Delimited(NamedTuple):
    sep: str
    decimal: str
    precision: int | None

    def header(self, names: Sequence[str], unchanged: Sequence[int]) -> bytes:
        cells = list(names)
        for position in set(range(len(names))).difference(unchanged):
            if re.match(_FORMULA, names[position]) and not re.match(_PLAIN_NUMBER, names[position]):
                cells[position] = "'" + names[position]
        needs_quotes = re.compile(self._needs_quotes).search
        cells = ['"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell for cell in cells]
        return (self.sep.join(cells) + "\n").encode()

    def rows(self, names: Sequence[str], block: OutputBlock) -> bytes:
        height = len(block.numbers)
        if not height:
            return b""
        kept = block.kept if block.kept_is_input else list(map(_without_formulas, block.kept))
        verdicts = list(map(_without_formulas, block.verdicts))
        if len(names) > _MANY_COLUMNS and not block.vectors:
            return self._wide_rows(block._replace(kept=kept, verdicts=verdicts), len(names))
        computed = []
        for columns, is_vector in block.number_ranges():
            if is_vector:
                computed.append(as_text(block.vector(columns, self.precision)))
            else:
                numbers = self._number_cells(block.numbers[:, columns.start : columns.stop])
                computed += [numbers.slice(column * height, height) for column in range(len(columns))]
        cells = block.in_order([*map(self._cells, kept), *computed, *map(self._cells, verdicts)])
        return self._written(
            frame_of(cells), bool(block.vectors) or any(is_number_list(column.dtype) for column in kept)
        )

    @property
    def _needs_quotes(self) -> str:
        return f'[\\x{ord(self.sep):02x}"\\r\\n]'

    @property
    def _empty_cell(self) -> str:
        """Several spaces are read as one separator, so an empty cell between them must show."""
        return '""' if self.sep == " " else ""

    def _cells(self, column: pl.Series) -> pl.Series:
        dtype = column.dtype
        if dtype == pl.String or dtype.is_integer():
            return column
        return self._with_decimal_mark(as_text(column)) if dtype.is_numeric() else as_text(column)

    def _number_cells(self, numbers: Floats) -> pl.Series:
        """One column after another, in a type that Polars writes as it should be written."""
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

    def _wide_rows(self, block: OutputBlock, width: int) -> bytes:
        """Neighbouring columns of one type become text together, a few rows at a time so that memory stays small."""
        height, order, step = len(block.numbers), block.in_order(list(range(width))), max(1, _JOINED_CELLS // width)
        stacks = [pl.concat(same, rechunk=True) for _, same in groupby(block.kept, lambda column: column.dtype)]
        lines = []
        for start in range(0, height, step):
            rows = np.arange(start, min(start + step, height))
            cells = [stack.gather((np.arange(0, len(stack), height)[:, None] + rows).ravel()) for stack in stacks]
            cells = [*map(self._cells, cells), self._number_cells(block.numbers[rows])]
            cells += [self._cells(column.gather(rows)) for column in block.verdicts]
            lines.append(self._joined(pl.concat([each.cast(pl.String) for each in cells]), len(rows), order))
        return b"".join(lines)

    def _joined(self, cells: pl.Series, height: int, order: Sequence[int]) -> bytes:
        """`cells` holds one column after another."""
        if len(awkward := cells.str.contains(f"{self._needs_quotes}|^$").arg_true()):
            escaped = cells.gather(awkward).str.replace_all('"', '""', literal=True)
            cells = cells.scatter(awkward, '"' + escaped + '"')
        row_by_row = (np.array(order) * height + np.arange(height)[:, None]).ravel()
        rows = cells.rechunk().fill_null(self._empty_cell).gather(row_by_row).reshape((height, len(order)))
        return ("\n".join(rows.arr.join(self.sep)) + "\n").encode()


class _Pieces(io.RawIOBase):
    """It keeps what is written as it comes, where BytesIO would copy it."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, data: Any) -> int:
        self.pieces.append(bytes(data))
        return len(data)


def _without_formulas(column: pl.Series) -> pl.Series:
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column
    text = column.cast(pl.String)
    if not (is_formula := text.str.contains(_FORMULA)).any():
        return text
    return ("'" + text).zip_with((is_formula & ~text.str.contains(_PLAIN_NUMBER)).fill_null(False), text)


def _fixed_point(numbers: Floats, places: int) -> pl.Series:
    """Decimals are written five times as fast as floats with a fixed precision."""
    with np.errstate(over="ignore"):
        scaled = np.abs(numbers) * 10.0**places
    if places > 15 or (scaled > 1e14).any():
        return pl.Series([None if x != x else f"{x:z.{places}f}" for x in numbers.tolist()], dtype=pl.String)
    rounded = np.round(numbers, places)
    # numpy rounds the product, which can land on a tie that the number itself is only near.
    ties = np.flatnonzero(scaled - np.floor(scaled) == 0.5)
    rounded[ties] = [round(x, places) for x in numbers[ties].tolist()]
    return pl.Series(rounded, nan_to_null=True).cast(pl.Decimal(38, places))
