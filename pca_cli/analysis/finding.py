"""What an analysis finds, in the one form that the terminal, the summary, the tables and the report all show."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, TypeVar

import polars as pl
from msgspec import Struct

from pca_cli.analysis.components import Components
from pca_cli.arrays import Floats
from pca_cli.core.fit import Fit
from pca_cli.write.writers.tables import OutputBlock

Table = tuple[Sequence[str], OutputBlock]  # the header, and all the rows


class Section(NamedTuple):
    """A heading, a small table and some sentences, as plain text. Each view escapes them in its own way."""

    heading: str
    sentences: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    header: Sequence[str] = ()
    align: str = "<"  # < or > for each column; the last one repeats


class Finding(Struct, frozen=True, eq=False, tag_field="finding", omit_defaults=True, forbid_unknown_fields=True):
    """The result of one analysis. If it is saved, its fields are its saved form."""

    is_saved: ClassVar[bool] = False
    is_shown: ClassVar[bool] = True  # False if only a model needs it, so that no view waits for it

    def tables(self, components: Components) -> dict[str, Table]:
        """Return its tables, by name."""
        return {}

    def summary(self, components: Components) -> dict[str, Any]:
        """Return its fields of --summary."""
        return {}

    def sections(self, components: Components) -> list[Section]:
        """Return what the terminal and the report say of it."""
        return []

    def keywords(self) -> dict[str, Any]:
        """Return the options that asked for it, by their Python names, so that --recipe asks for it again."""
        return {}

    def is_sound_for(self, fit: Fit) -> bool:
        """Tell whether a finding from a model file has the shapes that the fit calls for."""
        return True

    def save_into(self, content: dict[str, Any]) -> None:
        """Add it to the content of a model file."""
        content["findings"].append(self)


Kind = TypeVar("Kind", bound=Finding)


class Deferred:
    """A finding that is costly and may never be asked for. `compute` holds no rows, and can be pickled."""

    def __init__(self, kind: type[Finding], compute: Callable[[], Finding]) -> None:
        self.kind, self._compute = kind, compute

    @cached_property
    def finding(self) -> Finding:
        return self._compute()


def with_none(values: Floats) -> list[float | None]:
    """Return a list with None for NaN, which a model file can't hold."""
    return [value if math.isfinite(value) else None for value in values.tolist()]


def table_of_columns(labels: Mapping[str, Any], measures: Sequence[str], numbers: Any) -> Table:
    """Build a table from named columns of labels, and a matrix with a column for each measure."""
    return [*labels, *measures], OutputBlock([pl.Series(column) for column in labels.values()], numbers)


def table_with_test(labels: Mapping[str, Any], measures: Sequence[str], numbers: Any) -> Table:
    """Build a table whose last column is read against a limit, as p is. --precision doesn't round that column."""
    names, block = table_of_columns(labels, measures, numbers[:, :-1])
    return names, block._replace(verdicts=[pl.Series(numbers[:, -1], nan_to_null=True)])
