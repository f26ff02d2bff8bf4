"""Loading the requested columns of a typed block. Only cells that hold text are parsed as numbers."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from pca_cli.arrays import Floats
from pca_cli.read.formats.typed.table import ColumnTypes, TypedBlock, side_by_side
from pca_cli.table.coded import CodedText
from pca_cli.table.source import BadCells, ColumnRequest, Origin, SourceBlock
from pca_cli.values.numbers import CellPlaces, blank_out, fill_numbers, find_censored
from pca_cli.values.text import as_text, finite_dates


class TypedLoader:
    def __init__(
        self, origin: Origin, request: ColumnRequest, types: ColumnTypes, block: TypedBlock, rows: int
    ) -> None:
        self.origin, self.request, self.types, self.block = origin, request, types, block
        self.rows = rows  # fewer than the block's, if it ends in a footer
        # A block may be loaded in every pass, and these need be worked out only once.
        self._other_columns: tuple[list[pl.Series], list[CodedText]] | None = None
        self._is_finite = False

    def with_request(self, request: ColumnRequest) -> "TypedLoader":
        """Return a loader of the same rows, with the same columns requested in other ways."""
        return TypedLoader(self.origin, request, self.types, self.block, self.rows)

    def load(self) -> SourceBlock:
        block, request = self.block.opened(), self.request
        texts, coded = other_columns = self._other_columns or (self._texts(block), self._coded(block))
        if block is self.block:  # it is in memory anyway
            self._other_columns = other_columns
        lines = block.lines[: self.rows]
        numbers, bad, censored = self._numbers(block)
        refusals = block.refusals(self.origin, [*request.numbers, *request.texts, *request.coded])
        refusals = [refusal._replace(rows=refusal.rows[refusal.rows < self.rows]) for refusal in refusals]
        return SourceBlock(
            self.origin,
            np.arange(lines.start, lines.stop) if isinstance(lines, range) else lines,
            numbers,
            texts,
            bad,
            coded=coded,
            refusals=[refusal for refusal in refusals if len(refusal.rows)],
            vectors={name: block.whole_vector(name).head(self.rows) for name in request.vectors},
            censored=censored,
        )

    def _texts(self, block: TypedBlock) -> list[pl.Series]:
        """Return the verbatim columns. Categories pass through as text, since each block may have others."""
        positions, categories = self.request.texts, self.types.categories
        return [
            column.cast(pl.String) if position in categories and column.dtype == pl.Enum else column
            for position, column in zip(positions, self._series(block, positions), strict=True)
        ]

    def _coded(self, block: TypedBlock) -> list[CodedText]:
        missing = self.origin.number_format.missing_in_text
        return [_coded(column, missing) for column in self._series(block, self.request.coded)]

    def _series(self, block: TypedBlock, positions: Sequence[int]) -> list[pl.Series]:
        columns = block.series(positions) if len(positions) else []
        return columns if self.rows == len(block.lines) else [column.head(self.rows) for column in columns]

    def _numbers(self, block: TypedBlock) -> tuple[Floats, BadCells | None, CellPlaces | None]:
        positions, types, number_format = self.request.numbers, self.types, self.origin.number_format
        if self.request.takes_float32:
            numbers = block.numbers(positions)[: self.rows]
        else:
            numbers = true_numbers(block, positions, types, self.rows)
        is_plain = not (number_format.na or number_format.signs)
        self._is_finite = is_plain and (self._is_finite or bool(np.isfinite(numbers).all()))
        if self._is_finite:
            return numbers, None, None
        to_parse = columns_with_text(block, positions, types, numbers)
        to_parse = sorted({*to_parse, *np.flatnonzero(np.isinf(numbers).any(axis=0)).tolist()})
        if is_plain and not to_parse:
            return numbers, None, None

        numbers = numbers.astype(np.float64)
        rows, places, cells = [np.zeros(0, np.intp)], [np.zeros(0, np.intp)], [pl.Series(dtype=pl.String)]
        for place, column in zip(to_parse, self._series(block, [positions[place] for place in to_parse]), strict=True):
            if column.dtype == pl.Boolean:
                numbers[:, place] = column.cast(pl.Float64).to_numpy()
            rows.append(np.flatnonzero(~np.isfinite(numbers[:, place]) & column.is_not_null().to_numpy()))
            places.append(np.full(len(rows[-1]), place))
            cells.append(as_text(column.gather(rows[-1])).str.strip_chars().fill_null("").alias(""))
        text_cells = np.concatenate(rows), np.concatenate(places), pl.concat(cells)
        bad = BadCells(*fill_numbers(numbers, *text_cells, number_format))
        if number_format.na:  # the float32 nearest to -999.9 is not the float64 nearest to it
            single = [place for place, position in enumerate(positions) if position in types.single_precision]
            columns = numbers[:, single]
            blank_out(columns, number_format, np.float32)
            numbers[:, single] = columns
        return numbers, bad if len(bad.rows) else None, find_censored(*text_cells, number_format)


def true_numbers(block: TypedBlock, positions: Sequence[int], types: ColumnTypes, rows: int) -> Floats:
    """Return the cells of the first `rows` rows that are numbers by their type, with NaN for the rest."""
    if len(positions) and all(map(types.numbers.__contains__, positions)):
        return block.numbers(positions)[:rows].astype(np.float64, copy=False)
    places = [place for place, position in enumerate(positions) if position in types.numbers or position in types.mixed]
    groups = [(places, block.numbers([positions[place] for place in places])[:rows])] if places else []
    return side_by_side(min(rows, len(block.lines)), len(positions), groups).astype(np.float64, copy=False)


def columns_with_text(block: TypedBlock, positions: Sequence[int], types: ColumnTypes, numbers: Floats) -> list[int]:
    """Return the places among `positions` of the columns that may hold more than their true `numbers` and gaps."""
    is_unread = np.isnan(numbers)
    with_gaps = np.flatnonzero(is_unread.any(axis=0)).tolist()
    places = [place for place in with_gaps if positions[place] not in types.numbers]
    if mixed := [place for place in places if positions[place] in types.mixed]:
        is_unread[:, mixed] &= block.filled_cells([positions[place] for place in mixed])[: len(numbers)]
    has_text = np.asarray(is_unread.any(axis=0))
    return [place for place in places if has_text[place]]


def _coded(column: pl.Series, missing: Sequence[str]) -> CodedText:
    codes, values = CodedText.of(column)
    if values.dtype in (pl.String, pl.Enum):
        text = values.cast(pl.String).str.strip_chars()
        is_missing = text.str.to_lowercase().is_in(["", *missing]).fill_null(False)
        values = (text if values.dtype == pl.String else values).set(is_missing, None)
    return CodedText(codes, values.fill_nan(None) if values.dtype.is_float() else finite_dates(values))
