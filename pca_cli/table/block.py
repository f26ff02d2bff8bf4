"""A block: some consecutive rows of the table that the steps work on."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.core.rows import take_rows
from pca_cli.table.coded import CodedText
from pca_cli.table.counts import Count
from pca_cli.table.source import Origin, SourceBlock


class UnreadableCells(NamedTuple):
    """Cells that are not numbers, and were let through as gaps. Each field has an entry for each cell."""

    lines: Indices
    columns: list[str]
    texts: pl.Series

    @classmethod
    def of(cls, read: SourceBlock, names: Sequence[str]) -> "UnreadableCells":
        """List the bad cells of a block that has some. `names` are the columns of `read.numbers`."""
        assert read.bad is not None
        return cls(read.lines[read.bad.rows], [names[at] for at in read.bad.columns.tolist()], read.bad.texts)


class Block(NamedTuple):
    """Some consecutive rows. The arrays may be views of the caller's data, so they are never changed in place."""

    origin: Origin
    lines: Indices  # where each row stands in its input
    values: Floats  # (rows, fitted columns); NaN where missing. Only work that `takes_float32` is ever given float32
    # The other columns, by name, in the forms that their roles need.
    texts: Mapping[str, pl.Series] = {}  # as they were written
    numbers: Mapping[str, Floats] = {}
    coded: Mapping[str, CodedText] = {}  # as categories
    weights: Floats | None = None
    # In the next two masks, None stands for every row.
    may_fit: Mask | None = None  # the rows that --fit-on and --weights allow into the fit
    scored: Mask | None = None  # the rows that get a score
    # (rows, fitted columns): the cells that make a row incomplete. One gap can blank a whole row of `values`, as
    # under --row-norm, and only that gap is marked here. After the missing-value step, None means that there are none.
    gaps: Mask | None = None
    # Counts for the ledger, by their kind. A costly count is given as a function, which only the first pass calls.
    counts: Mapping[type[Any], Count | Callable[[], Count]] = {}
    number: int = 0  # its place among the blocks
    # Only `check` sets the next two.
    unreadable: UnreadableCells | None = None  # it may also list rows that a filter has dropped
    flagged_before: int = 0  # how many consecutive rows were beyond the limits just before this block

    @property
    def rows(self) -> int:
        return len(self.lines)

    @property
    def fitted(self) -> Mask | None:
        """The rows that steps and the fit learn from."""
        if self.may_fit is None or self.scored is None:
            return self.scored if self.may_fit is None else self.may_fit
        return self.may_fit & self.scored

    def in_float64(self) -> "Block":
        return self if self.values.dtype == np.float64 else self._replace(values=self.values.astype(np.float64))

    def column(self, name: str) -> pl.Series:
        """Return a column that is loaded as text, or as categories, in which missing-value marks are null."""
        return self.coded[name].decoded() if name in self.coded else self.texts[name]

    def training_rows(self) -> tuple[Floats, Floats | None]:
        """Return the values and the weights of the rows to learn from."""
        if (fitted := self.fitted) is None or fitted.all():
            return self.values, self.weights
        return take_rows(self.values, fitted), None if self.weights is None else self.weights[fitted]

    def take(self, chosen: Mask | Indices) -> "Block":
        rows = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen
        picked = {
            name: array[rows]
            for name in ("lines", "weights", "may_fit", "scored", "gaps")
            if (array := getattr(self, name)) is not None
        }
        places = pl.Series(rows.astype(np.uint32)) if self.texts else rows  # converted once for all the columns
        return self._replace(
            values=take_rows(self.values, rows),
            texts={name: column[places] for name, column in self.texts.items()},
            numbers={name: column[rows] for name, column in self.numbers.items()},
            coded={name: column.take(rows) for name, column in self.coded.items()},
            **picked,
        )

    def with_columns(self, positions: Indices) -> "Block":
        """Keep only these fitted columns."""
        gaps = None if self.gaps is None else self.gaps[:, positions]
        return self._replace(values=take_rows(self.values.T, positions).T, gaps=gaps)

    def with_gaps_marked(self) -> "Block":
        """Mark the missing cells of each row that has none marked. Call this before a step that spreads them."""
        if not has_nan(self.values):
            return self._replace(gaps=None)
        gaps = np.isnan(self.values)
        if self.gaps is not None:
            is_marked = self.gaps.any(axis=1)
            gaps[is_marked] = self.gaps[is_marked]
        return self._replace(gaps=gaps)

    def counting(self, count: Count) -> "Block":
        """Attach a count, which the ledger adds to the others of its kind."""
        return self._replace(counts={**self.counts, type(count): count})

    def counting_later(self, kind: type[Count], compute: Callable[[], Count]) -> "Block":
        """Attach a count that is computed only if the ledger still needs it."""
        return self._replace(counts={**self.counts, kind: compute})


def concatenate(blocks: Sequence[Block]) -> Block:
    """Join the blocks' rows into one block."""
    first = blocks[0]

    def joined(name: str, absent: Callable[[Block], Any]) -> Any:
        arrays = [getattr(block, name) for block in blocks]
        if all(array is None for array in arrays):
            return None
        return np.concatenate(
            [absent(block) if array is None else array for block, array in zip(blocks, arrays, strict=True)]
        )

    return Block(
        first.origin,
        np.concatenate([block.lines for block in blocks]),
        np.concatenate([block.values for block in blocks]),
        {name: pl.concat([block.texts[name] for block in blocks]) for name in first.texts},
        {name: np.concatenate([block.numbers[name] for block in blocks]) for name in first.numbers},
        {name: CodedText.of(pl.concat([block.column(name) for block in blocks])) for name in first.coded},
        joined("weights", lambda block: np.ones(block.rows)),
        joined("may_fit", lambda block: np.ones(block.rows, np.bool_)),
        joined("scored", lambda block: np.ones(block.rows, np.bool_)),
        joined("gaps", lambda block: np.zeros(block.values.shape, np.bool_)),
    )


def has_nan(values: Floats) -> bool:
    """Tell whether any value is NaN. The maximum shows that without a temporary array."""
    return bool(values.size and np.isnan(values.max()))
