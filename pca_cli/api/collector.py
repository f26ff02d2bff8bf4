"""Collecting a command's output rows as a DataFrame."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl

from pca_cli.analysis.result import Result
from pca_cli.read.sources import Input
from pca_cli.values.text import RAW_JSON, as_text
from pca_cli.write.writers.tables import Encoder, OutputBlock, TableWriter


class GivenRows(NamedTuple):
    """The caller's DataFrame or array, and which of its rows the output has."""

    table: Any
    rows: Any  # a slice, or positions


class Collector(TableWriter):
    def __init__(self, inputs: Sequence[Input]) -> None:
        self._inputs = inputs
        self._names: Sequence[str] = ()
        self._blocks: list[OutputBlock] = []
        self.given: GivenRows | None = None  # set by `frame`, unless the rows came from files or were reshaped

    def start(self, names: Sequence[str]) -> Encoder:
        self._names = names
        return lambda block, _: block

    def write(self, block: OutputBlock) -> None:
        self._blocks.append(block)

    def frame(self, result: Result) -> pd.DataFrame:
        """Join the blocks. Rows that came from a DataFrame keep its index, and its kept columns their types."""
        blocks, given, columns = self._blocks, self._inputs[0], result.columns
        numbers = np.concatenate([block.numbers.T for block in blocks], axis=1)
        index: pd.Index = pd.RangeIndex(numbers.shape[1])
        originals: dict[str, int] = {}  # the columns that are taken from the given frame, so that they keep their types
        has_given_rows = not isinstance(given, str) and len(self._inputs) == 1 and not result.account.is_reshaped
        rows: Any = slice(None)
        if has_given_rows and len(index) < len(given):
            rows = np.concatenate([np.asarray(block.places) for block in blocks]) - 1
            index = pd.Index(rows)
        self.given = GivenRows(given, rows) if has_given_rows else None
        if has_given_rows and isinstance(given, pd.DataFrame):
            index = given.index[rows]
            names = given.columns.tolist() if columns.kept else []
            positions = {str(name).strip(): at for at, name in reversed(list(enumerate(names)))}
            unchanged = positions.keys() - set(columns.changed)
            originals = {name: positions[name] for name in columns.kept if name in unchanged}

        def joined(pieces: Sequence[pl.Series]) -> Any:
            if len(dtypes := {piece.dtype for piece in pieces}) > 1 or RAW_JSON in dtypes:  # as in JSON Lines
                pieces = list(map(as_text, pieces))
            return pl.concat(pieces).to_pandas().array

        kept = zip(columns.kept, zip(*(block.kept for block in blocks), strict=True), strict=True)
        arrays = [None if name in originals else joined(pieces) for name, pieces in kept]
        for span, is_vector in blocks[0].number_ranges():
            chosen = numbers[span.start : span.stop]
            kind = np.float32 if blocks[0].single_precision else np.float64
            arrays += (
                [pd.Series(list(chosen.T.astype(kind, order="C")), dtype=object).array] if is_vector else list(chosen)
            )
        arrays += map(joined, zip(*(block.verdicts for block in blocks), strict=True))
        named = zip(self._names, blocks[0].in_order(arrays), strict=True)
        computed = pd.DataFrame({name: array for name, array in named if array is not None}, index, copy=False)
        if not (originals and isinstance(given, pd.DataFrame)):
            return computed
        passed = given.iloc[rows, list(originals.values())].set_axis(list(originals), axis=1).set_axis(index)
        return pd.concat((passed, computed), axis=1)[list(self._names)]
