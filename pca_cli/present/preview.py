"""The first rows of the output, for a terminal."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from pca_cli.present.terminal import Screen
from pca_cli.rounding import digits
from pca_cli.values.text import as_text
from pca_cli.write.writers.tables import Encoder, OutputBlock, TableWriter

PREVIEW_ROWS = 10


class Preview(TableWriter):
    """The first rows, for a terminal."""

    def __init__(self) -> None:
        self._names: Sequence[str] = ()
        self._align = "<"
        self.rows: list[list[str]] = []

    def start(self, names: Sequence[str]) -> Encoder:
        self._names = names
        return _first_rows

    def write(self, encoded: Any, /) -> None:
        self._align, rows = encoded
        self.rows += rows[: PREVIEW_ROWS - len(self.rows)]

    def show(self, screen: Screen) -> None:
        screen.grid(self._names, self.rows, self._align)


def _first_rows(block: OutputBlock, _: int) -> tuple[str, list[list[str]]]:
    """Return how each column is aligned, and the cells of a block's first rows."""

    def texts(columns: Sequence[pl.Series]) -> list[list[str]]:
        return [as_text(column.head(PREVIEW_ROWS)).fill_null("").to_list() for column in columns]

    numbers: list[list[str]] = []
    for span, is_vector in block.number_ranges():
        rows = block.numbers[:PREVIEW_ROWS, span.start : span.stop]
        if is_vector:
            numbers.append(list(map(_short_vector, rows.tolist())))
        else:
            numbers += [list(map(digits, column)) for column in rows.T.tolist()]
    columns = block.in_order([*texts(block.kept), *numbers, *texts(block.verdicts)])
    sides = block.in_order(list("<" * len(block.kept) + ">" * len(numbers) + "<" * len(block.verdicts)))
    return "".join(sides), list(map(list, zip(*columns, strict=True)))


def _short_vector(values: list[float]) -> str:
    shown = ", ".join(map(digits, values[:4]))
    return f"[{shown}, …]" if len(values) > 4 else f"[{shown}]"
