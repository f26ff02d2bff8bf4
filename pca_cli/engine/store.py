"""The rows of a finished first pass, for going over again."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from pca_cli.engine.pipeline import Piece, Pipeline
from pca_cli.engine.spill import Spill, Spilled
from pca_cli.table import sizes
from pca_cli.table.numbers import Floats
from pca_cli.table.rows import Rows, rows_of

Result = TypeVar("Result")
Stored = Rows | Spilled | Piece


class Centring(Protocol):
    def centre(self, values: Floats, fill: bool, columns: slice = ..., out: Floats | None = ...) -> Floats: ...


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

    def values(self, most: int) -> Floats:
        """A copy of the first fitted rows."""
        needed = int(np.searchsorted(np.cumsum(self.counts), most)) + 1
        fills_gaps = self.fills_gaps
        blocks = self.pipeline.runner.map(
            lambda item: fitted_values(_rows(item, False), fills_gaps)[0][:most], self.items[:needed]
        )
        return np.concatenate(list(blocks))[:most]


class CentredStore:
    """The fitted rows less their means, in the shapes that a fit asks for."""

    def __init__(self, store: Store, centring: Centring, on_pass: Callable[[], None]) -> None:
        self._store = store
        self._centring = centring
        self._on_pass = on_pass
        self._width = len(store.pipeline.columns)
        self._items = [(item, count) for item, count in zip(store.items, store.counts, strict=True) if count]

    def total(self, work: Callable[[Floats], Floats], result_bytes: int) -> Floats:
        self._on_pass()
        pipeline = self._store.pipeline
        panels, rows = [self._panel([])], 0
        for item, count in self._items:
            if rows * self._width * 8 >= max(sizes.PANEL_BYTES, result_bytes // 2):
                panels, rows = [*panels, self._panel([])], 0
            panels[-1].items.append((item, count))
            rows += count

        def run(panel: _Panel) -> Floats:
            return work(panel.centred(slice(0, panel.width)))

        # Large results are made one at a time, with the cores sharing each product instead.
        one_at_a_time = pipeline.runner is pipeline.pool and result_bytes > sizes.PANEL_BYTES // 2
        results = map(run, panels) if one_at_a_time else pipeline.runner.map(run, panels)
        total = next(results)
        for result in results:
            total += result
        return total

    def slabs(self) -> Iterator[tuple[slice, Floats]]:
        self._on_pass()
        if self._store.pipeline.can_repeat and isinstance(self._items[0][0], Piece):
            # Each slab takes a little of every block, which mustn't mean loading every block again.
            loaded = self._store.pipeline.runner.map(
                lambda item: _rows(item[0], False)._replace(carried=[]), self._items
            )
            self._items = [
                (self._store.spill.put(rows), item[1]) for rows, item in zip(loaded, self._items, strict=True)
            ]
        panel = self._panel(self._items)
        rows = sum(count for _, count in self._items)
        step = max(sizes.PANEL_BYTES // (8 * rows), rows // 4, 1)
        for start in range(0, self._width, step):
            columns = slice(start, min(start + step, self._width))
            yield columns, panel.centred(columns)

    def _panel(self, items: list[tuple[Stored, int]]) -> "_Panel":
        return _Panel(items, self._width, self._centring, self._store.fills_gaps)


class _Panel(NamedTuple):
    items: list[tuple[Stored, int]]
    width: int
    centring: Centring
    fills_gaps: bool

    def centred(self, columns: slice) -> Floats:
        panel, at = np.empty((sum(count for _, count in self.items), columns.stop - columns.start)), 0
        for item, count in self.items:
            rows = _rows(item, False)
            values, has_gaps = fitted_values(rows._replace(values=rows.values[:, columns]), self.fills_gaps)
            self.centring.centre(values, has_gaps, columns, panel[at : at + count])
            at += count
        return panel


def fitted_values(rows: Rows, fills_gaps: bool) -> tuple[Floats, bool]:
    """The rows that are fitted, and whether they have gaps to fill."""
    if rows.complete is None or fills_gaps:
        return rows.values, rows.complete is not None
    return rows_of(rows.values, rows.complete), False


def _rows(item: Stored, with_carried: bool) -> Rows:
    if isinstance(item, Piece):
        return item.load()[2]
    return item if isinstance(item, Rows) else item.rows(with_carried)
