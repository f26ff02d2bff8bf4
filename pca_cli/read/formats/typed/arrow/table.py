"""What Parquet and Arrow files share: their types and their record batches."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from pca_cli.arrays import Floats
from pca_cli.errors import PcaError
from pca_cli.formats import Format
from pca_cli.read.formats.typed.arrow import columns
from pca_cli.read.formats.typed.arrow.pandas_notes import UNNAMED_INDEX, PandasNotes
from pca_cli.read.formats.typed.table import ColumnTypes, FileState, TypedBlock, as_floats, side_by_side
from pca_cli.table.declarations import Declarations
from pca_cli.table.source import WIDE
from pca_cli.wording import printable


class ArrowColumns(NamedTuple):
    names: list[str]
    types: ColumnTypes
    declares: Declarations
    periods: dict[int, str]  # the pandas type of each column of periods, such as period[M]

    @classmethod
    def of(cls, schema: Any, name: str, notes: PandasNotes) -> "ArrowColumns":
        names: list[str] = schema.names
        position_of = {column: position for position, column in enumerate(names)}
        if len(position_of) < len(names):
            raise PcaError(f"{name} has two columns of the same name.\nRename one of them.")

        def positions(noted: Iterable[str]) -> set[int]:
            return {position_of[column] for column in noted if column in position_of}

        kinds = list(enumerate(schema.types))
        periods = {position: notes.periods[names[position]] for position in positions(notes.periods)}
        numbers = {position for position, kind in kinds if columns.holds_numbers(kind)}.difference(periods)
        others = [(position, kind) for position, kind in kinds if position not in numbers]
        categories = positions(notes.categories).union(periods)
        categories.update(position for position, kind in kinds if isinstance(kind, pa.DictionaryType))
        single_precision = {position for position, kind in kinds if columns.is_single_precision(kind)} & numbers
        lists = {position for position, kind in others if columns.holds_number_lists(kind)}
        # The notes may have been lost, as when DuckDB or Polars rewrites a file.
        row_names = positions([*notes.index_columns, UNNAMED_INDEX])
        texts = frozenset(names[position].strip() for position, kind in others if columns.holds_text(kind))
        # Only a dictionary holds the order of text. pandas writes none for a partition column.
        unordered = [at for at in positions(notes.ordered) - numbers if not pa.types.is_dictionary(kinds[at][1])]
        declares = Declarations(orders={names[position].strip(): None for position in unordered}, texts=texts)
        types = ColumnTypes(numbers, single_precision, (), categories, lists, row_names)
        return cls(names, types, declares, periods)

    def block(self, batch: Any, positions: Sequence[int], first_row: int) -> "ArrowBlock":
        """Wrap a batch that holds the columns at `positions`."""
        return ArrowBlock(batch, positions, self.periods, first_row)


class ArrowBlock(TypedBlock):
    def __init__(self, batch: Any, positions: Sequence[int], periods: Mapping[int, str], first_row: int) -> None:
        self._batch, self._periods = batch, periods
        self._converted: tuple[list[int], Floats] | None = None
        self._index_of = dict(zip(positions, range(len(positions)), strict=True))
        self.lines = range(first_row, first_row + batch.num_rows)

    def numbers(self, positions: Sequence[int]) -> Floats:
        """Convert the columns, and keep the result, since a small table's one block is asked again in every pass."""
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
        return as_floats(side_by_side(len(self.lines), len(positions), groups))

    def series(self, positions: Sequence[int]) -> list[pl.Series]:
        batch = self._batch.select([self._index_of[position] for position in positions])
        return [
            columns.period_text(column, self._periods[position]) if position in self._periods else column
            for position, column in zip(positions, columns.to_many_series(batch), strict=True)
        ]


@contextmanager
def reading(state: FileState, file_format: Format) -> Iterator[None]:
    """Turn pyarrow's errors into messages that name the file."""
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, MemoryError):
            raise
        state.require_unchanged()
        reason = printable(str(error).strip().partition("\n")[0].rstrip("."))
        if "encrypt" in reason.lower():
            fix = "Save a copy that is not encrypted."
        elif isinstance(error, pa.ArrowNotImplementedError) or "Unrecognized type" in reason:
            fix = "Save it again with common types and codecs, such as Int64 in place of Int128."
        else:
            fix = "Is it damaged?"
        raise PcaError(f"{state.name} can't be read as {file_format.value}: {reason}.\n{fix}") from error
