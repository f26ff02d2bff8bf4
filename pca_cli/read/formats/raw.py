"""What every format yields: cells or typed columns, and what the file declares. A format guesses nothing."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from pca_cli.errors import UsageError
from pca_cli.table.declarations import Declarations
from pca_cli.table.sample import Sample
from pca_cli.table.source import BlockLoader, ColumnRequest, Runner
from pca_cli.values.numbers import NumberFormat

SHEET, TYPED = "sheet", "typed"  # the dialects that have no separator


class Footer(NamedTuple):
    """The rows to skip at the end of a table."""

    most_rows: int = 0
    # Given that many last rows and the table's first rows, it says how many to skip. Without it, all are skipped.
    judge: Callable[[Sample, Sample], int] | None = None


class RawTable(ABC):
    """The rows of one file. The attributes that have no comment mean what they do in `Source`."""

    name: str
    dialect: str  # the separator, or SHEET, or TYPED
    header: Sequence[str]  # as written; empty if the file has none
    has_own_names = True  # An array is given names, but its columns are still known by position alone.
    sample: Sample
    whole: bool
    facts: Sequence[str] = ()  # phrases that describe the file, such as its encoding
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    declares = Declarations()
    known_rows: int | None = None
    in_memory = False
    is_bare_matrix = False
    row_names: Set[int] = frozenset()
    single_precision: Set[int] = frozenset()
    percent_columns: Set[int] = frozenset()  # these store 0.2 and show 20%
    vectors: Mapping[str, range] = {}
    index_levels = 0  # how many of the last columns hold a DataFrame's index
    preamble: Sequence[str] = ()

    @property
    def has_paused(self) -> bool:
        """Say whether the table is a live pipe that has had to be waited for."""
        return False

    @abstractmethod
    def loaders(self, request: ColumnRequest, number_format: NumberFormat) -> Iterator[BlockLoader]:
        """Return a loader for each block of rows. `number_format` applies to the cells that are text."""

    def remote_loaders(
        self, path: str, request: ColumnRequest, number_format: NumberFormat, runner: Runner
    ) -> Iterator[BlockLoader]:
        """Return loaders that read their own parts of the file, and can be sent to a cluster."""
        raise UsageError(f"--scheduler: workers can't read {self.name} in parts.\nRun without --scheduler.")
