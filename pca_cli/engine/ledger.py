"""The account of every row, added up from the blocks in their order."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pca_cli.table.counts import Count

Kind = TypeVar("Kind", bound=Count)


class Ledger:
    """The total of each kind of count, and the notes and warnings that the steps gave."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self._totals: dict[type[Any], Any] = {}
        self._last_counted: dict[type[Any], int] = {}
        self._watchers: dict[type[Any], Callable[[Any], None]] = {}

    def add(self, number: int, counts: Sequence[Count]) -> None:
        """Add the counts of block `number`. Those that an earlier pass added are passed over."""
        for count in counts:
            kind = type(count)
            if number <= self._last_counted.get(kind, -1):
                continue
            self._last_counted[kind] = number
            self._totals[kind] = self._totals[kind] + count if kind in self._totals else count
            if kind in self._watchers:
                self._watchers[kind](self._totals[kind])

    def last_counted(self) -> dict[type[Any], int]:
        """Return, for each kind of count, the number of the last block that was added."""
        return dict(self._last_counted)

    def find(self, kind: type[Kind]) -> Kind | None:
        """Return the total of a kind, or None if no block had such a count."""
        return self._totals.get(kind)

    def total(self, kind: type[Kind]) -> Kind:
        """Return the total of a kind whose fields all default to nothing."""
        return self.find(kind) or kind()

    def watch(self, kind: type[Kind], watcher: Callable[[Kind], None]) -> None:
        """Have `watcher` called with the running total, each time that it grows."""
        self._watchers[kind] = watcher
