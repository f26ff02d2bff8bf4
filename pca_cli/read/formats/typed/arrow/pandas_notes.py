"""What pandas notes in a Parquet or Arrow file about its index and its types."""

from collections.abc import Mapping, Set
from typing import Any, NamedTuple

UNNAMED_INDEX = "__index_level_0__"


class RangeIndex(NamedTuple):
    """An index that pandas stores as a note, and not as a column."""

    name: str
    labels: range

    @property
    def only_counts(self) -> bool:
        return self.name == UNNAMED_INDEX and self.labels == range(len(self.labels))


class PandasNotes(NamedTuple):
    """Columns are given by name. A partition column is noted too, though the file doesn't hold it."""

    categories: Set[str] = frozenset()
    ordered: Set[str] = frozenset()  # among the categories
    periods: Mapping[str, str] = {}  # the pandas type of each column of periods, such as period[M]
    index_columns: Set[str] = frozenset()
    range_index: RangeIndex | None = None

    @classmethod
    def of(cls, schema: Any, rows: int | None) -> "PandasNotes":
        """Read the notes of a file that has `rows` rows. Other programs write such notes too, not always soundly."""
        try:
            return cls._parse(schema.pandas_metadata, rows)
        except (ValueError, LookupError, TypeError, AttributeError):
            return cls()

    @classmethod
    def _parse(cls, notes: Any, rows: int | None) -> "PandasNotes":
        categories, ordered, periods = set(), set(), {}
        for column in notes["columns"]:
            name = column.get("field_name", column["name"])
            if str(column["numpy_type"]).startswith("period["):
                periods[name] = column["numpy_type"]
            elif column["pandas_type"] == "categorical":
                categories.add(name)
                if (column.get("metadata") or {}).get("ordered"):
                    ordered.add(name)
        index_columns, range_index = set(), None
        for level in notes["index_columns"]:
            if isinstance(level, str):
                index_columns.add(level)
            elif len(labels := range(level["start"], level["stop"], level["step"])) == rows:
                range_index = RangeIndex(UNNAMED_INDEX if level["name"] in (None, "") else str(level["name"]), labels)
        return cls(categories, ordered, periods, index_columns, range_index)
