"""Cells that are not numbers, such as a historian's "Bad Input". On a pipe, they must not end the watch."""

from typing import NamedTuple

import numpy as np

from pca_cli.analysis.journal import Journal
from pca_cli.core import causes
from pca_cli.table.block import Block
from pca_cli.wording import argument, quoted


def unreadable_causes(block: Block) -> dict[int, str]:
    """Give the `cause` of each row of a block that has an unreadable cell, by the row's place in the block."""
    columns: dict[int, list[str]] = {}
    for row, name, _ in _cells(block):
        columns.setdefault(row, []).append(f"{name} (not a number)")
    return {row: "; ".join(names[: causes.MOST]) for row, names in columns.items()}


class Unreadable(NamedTuple):
    """What one block has of unreadable cells."""

    rows: int
    warning: str | None  # about the first cell

    @classmethod
    def of(cls, block: Block) -> "Unreadable":
        if block.unreadable is None or not (cells := _cells(block)):
            return cls(0, None)
        row, name, at = cells[0]
        text = block.unreadable.texts[at]
        warning = (
            f"{block.origin.place(int(block.lines[row]), name)}: {quoted(text)} is not a number. Each row with such a "
            f"cell counts as an outlier, with no further warning. If it means missing, give --na {argument(text)}."
        )
        return cls(len({row for row, _, _ in cells}), warning)


class UnreadableWarnings:
    """Warns of the first unreadable cell as soon as it comes, and counts the rows that have any."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self.rows = journal, 0

    def add(self, found: Unreadable) -> None:
        if found.warning is not None and not self.rows:
            self._journal.warn(found.warning)
        self.rows += found.rows


def _cells(block: Block) -> list[tuple[int, str, int]]:
    """List the row and the column of each unreadable cell that no filter dropped, and its place in the list of all."""
    if (unreadable := block.unreadable) is None:
        return []
    kept = np.flatnonzero(np.isin(unreadable.lines, block.lines))
    rows = np.searchsorted(block.lines, unreadable.lines[kept])
    cells = [(row, unreadable.columns[at], at) for row, at in zip(rows.tolist(), kept.tolist(), strict=True)]
    return sorted(cells, key=lambda cell: cell[0])
