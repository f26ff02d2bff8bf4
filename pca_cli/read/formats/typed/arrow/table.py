"""What Parquet and Arrow files share: their types, what pandas noted about them, and their record batches."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from pca_cli.arrays import Floats
from pca_cli.errors import PcaError
from pca_cli.formats import Format
from pca_cli.read.formats.typed.arrow import columns
from pca_cli.read.formats.typed.table import ColumnTypes, FileState, TypedBlock, side_by_side
from pca_cli.table.source import WIDE
from pca_cli.wording import printable


class ArrowColumns(NamedTuple):
    names: list[str]
    types: ColumnTypes
    periods: dict[int, str]  # each one's pandas type, such as period[M]
    range_index: range | None  # pandas stores such an index as a note alone; here it is the last column

    @classmethod
    def of(cls, schema: Any, name: str, rows: int | None) -> "ArrowColumns":
        names: list[str] = schema.names
        position_of = {column: position for position, column in enumerate(names)}
        if len(position_of) < len(names):
            raise PcaError(f"{name} has two columns of the same name.\nRename one of them.")
        kinds = list(enumerate(schema.types))
        categories, periods, row_names, index = set(), {}, set(), None
        with suppress(ValueError, LookupError, TypeError, AttributeError):  # other programs write these notes too
            notes = schema.pandas_metadata
            for column in notes["columns"]:
                if column["field_name"] in position_of:
                    if column["numpy_type"].startswith("period["):
                        periods[position_of[column["field_name"]]] = column["numpy_type"]
                    if column["pandas_type"] == "categorical" or column["numpy_type"].startswith("period["):
                        categories.add(position_of[column["field_name"]])
            for level in notes["index_columns"]:
                if isinstance(level, str):
                    row_names.add(position_of[level])
                elif len(labels := range(level["start"], level["stop"], level["step"])) == rows:
                    title = "" if level["name"] is None else str(level["name"])
                    if (title or labels != range(len(labels))) and title not in position_of:
                        index, names = labels, [*names, title or "__index_level_0__"]
        numbers = {position for position, kind in kinds if columns.holds_numbers(kind)}.difference(periods)
        others = [(position, kind) for position, kind in kinds if position not in numbers]
        categories.update(position for position, kind in kinds if isinstance(kind, pa.DictionaryType))
        single_precision = {position for position, kind in kinds if columns.is_single_precision(kind)} & numbers
        if index is not None:
            numbers.add(len(kinds))
            row_names.add(len(kinds))
        lists = {position for position, kind in others if columns.holds_number_lists(kind)}
        return cls(names, ColumnTypes(numbers, single_precision, (), categories, lists, row_names), periods, index)

    def stored(self, positions: Sequence[int]) -> list[int]:
        return [position for position in positions if self.range_index is None or position < len(self.names) - 1]

    def block(self, batch: Any, positions: Sequence[int], first_row: int) -> "ArrowBlock":
        """`batch` holds the stored columns among `positions`."""
        if self.range_index is not None and batch.num_columns < len(positions):
            labels = self.range_index[first_row - 1 : first_row - 1 + batch.num_rows]
            batch = batch.append_column("", pl.Series(np.arange(labels.start, labels.stop, labels.step)).to_arrow())
        return ArrowBlock(batch, positions, self.periods, first_row)


class ArrowBlock(TypedBlock):
    def __init__(self, batch: Any, positions: Sequence[int], periods: Mapping[int, str], first_row: int) -> None:
        self._batch, self._periods = batch, periods
        self._converted: tuple[list[int], Floats] | None = None
        self._index_of = dict(zip(positions, range(len(positions)), strict=True))
        self.lines = range(first_row, first_row + batch.num_rows)

    def numbers(self, positions: Sequence[int]) -> Floats:
        """A small table's one block is asked for the same columns by the sample, and then in every pass."""
        if (converted := self._converted) is None or converted[0] != list(positions):
            self._converted = converted = list(positions), self._numbers(positions)
        return converted[1]

    def _numbers(self, positions: Sequence[int]) -> Floats:
        batch = self._batch.select([self._index_of[position] for position in positions])
        by_type: dict[int, list[int]] = {}
        for place, kind in enumerate(batch.schema.types):
            by_type.setdefault(kind.id, []).append(place)
        groups = []
        for kind_id, places in by_type.items():
            if kind_id in columns.PLAIN_NUMBERS:
                same = batch if len(by_type) == 1 else batch.select(places)
                groups.append((places, np.asarray(same.to_tensor(null_to_nan=True, row_major=len(positions) > WIDE))))
            else:
                for place in places:
                    groups.append(
                        ([place], columns.to_series(batch.column(place)).cast(pl.Float64).to_numpy()[:, None])
                    )
        return side_by_side(len(self.lines), len(positions), groups).astype(np.float64, copy=False)

    def series(self, positions: Sequence[int]) -> list[pl.Series]:
        batch = self._batch.select([self._index_of[position] for position in positions])
        return [
            columns.period_text(column, self._periods[position]) if position in self._periods else column
            for position, column in zip(positions, columns.to_many_series(batch), strict=True)
        ]


@contextmanager
def reading(state: FileState, file_format: Format) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, MemoryError):
            raise
        state.require_unchanged()
        reason = printable(str(error).strip().partition("\n")[0].rstrip("."))
        raise PcaError(f"{state.name} can't be read as {file_format.value}: {reason}.\nIs it damaged?") from error
