"""The rows of a finished first pass, for going over again."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TypeVar

from pca_cli.core import rows as core
from pca_cli.engine.pipeline import Piece, Pipeline
from pca_cli.engine.spill import Spill, Spilled
from pca_cli.table.numbers import Floats
from pca_cli.table.rows import Rows, rows_of

Result = TypeVar("Result")
Stored = Rows | Spilled | Piece


class Store:
    """A file is parsed once and spilled. What is in memory already, or on a cluster, is loaded again."""

    def __init__(self, pipeline: Pipeline, files: ExitStack, fills_gaps: bool) -> None:
        self.pipeline = pipeline
        self.fills_gaps = fills_gaps
        self.spill = Spill(files)
        self.items: list[Stored] = []
        self.counts: list[int] = []  # of the rows in each item that are fitted

    def fill(self, work: Callable[[Floats, bool], Result]) -> Iterator[Result]:
        """The first pass. `work` gets each block's fitted rows, if it has any, and whether they have gaps."""
        spill, pieces, fills_gaps = (
            None if self.pipeline.can_repeat else self.spill,
            list[Piece](),
            self.fills_gaps,
        )

        def keep(rows: Rows, _: int) -> tuple[int, Result | None, Stored | None]:
            values, has_gaps = fitted_values(rows, fills_gaps)
            return len(values), work(values, has_gaps) if len(values) else None, spill.put(rows) if spill else None

        for count, result, stored in self.pipeline.map(keep, pieces if spill is None else None):
            self.items.append(pieces[len(self.items)] if stored is None else stored)
            self.counts.append(count)
            if result is not None:
                yield result

    def map(self, work: Callable[[Rows, int], Result]) -> Iterator[Result]:
        return self.pipeline.runner.map(lambda item: work(_rows(item[1], True), item[0]), enumerate(self.items))


class StoredRows:
    """The fitted rows of a store."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._items = [item for item, count in zip(store.items, store.counts, strict=True) if count]

    def map(self, work: Callable[[core.Rows], Result]) -> Iterator[Result]:
        fills_gaps = self._store.fills_gaps
        return self._store.pipeline.runner.map(
            lambda item: work(core.Rows(fitted_values(_rows(item, False), fills_gaps)[0])), self._items
        )

    def local(self) -> "StoredRows":
        return self

    def blocks(self, columns: slice = slice(None)) -> Iterator[core.Rows]:
        for values in self.map(lambda rows: rows.values[:, columns]):
            yield core.Rows(values)


def fitted_values(rows: Rows, fills_gaps: bool) -> tuple[Floats, bool]:
    """The rows that are fitted, and whether they have gaps to fill."""
    if rows.complete is None or fills_gaps:
        return rows.values, rows.complete is not None
    return rows_of(rows.values, rows.complete), False


def _rows(item: Stored, with_carried: bool) -> Rows:
    if isinstance(item, Piece):
        return item.load()[2]
    return item if isinstance(item, Rows) else item.rows(with_carried)
