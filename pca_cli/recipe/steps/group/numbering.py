"""Giving each distinct key a number that stays the same from block to block."""

import random
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pca_cli.recipe.expr.conversions import Remembered
from pca_cli.recipe.expr.keys import KeyColumn
from pca_cli.recipe.steps.group import kernels
from pca_cli.table.coded import Codes
from pca_cli.values.numbers import NumberFormat
from pca_cli.values.text import as_text, compact


def with_room(array: NDArray[Any], rows: int, fill: float = 0) -> NDArray[Any]:
    """Grow the array in place to at least so many rows. It grows by half, so that growing takes linear time."""
    if rows > (before := len(array)):
        array.resize((max(rows, before * 3 // 2), *array.shape[1:]), refcheck=False)
        if fill:
            array[before:] = fill
    return array


class _HashTable:
    """Numbers byte strings from 0, in the order in which they are first seen."""

    def __init__(self) -> None:
        self.count = 0
        self.known = np.zeros(8, np.uint8)  # the strings, end to end
        self._known_starts = np.zeros(1, np.int64)
        self._slots = np.zeros((1, 2), np.uint32)
        self._seed = random.getrandbits(32)  # so that no file can be made to collide

    def number(self, data: NDArray[np.uint8], lengths: NDArray[Any], keys: pl.Series) -> Codes:
        """Return the number of each key. `data` holds the bytes of `keys`, end to end."""
        most = self.count + len(keys)
        if 3 * most > 2 * len(self._slots):
            old, self._slots = self._slots, np.zeros((2 << most.bit_length(), 2), np.uint32)
            kernels.move_slots(old, self._slots)
        with_room(self.known, self._known_starts[self.count] + len(data) + 1)
        with_room(self._known_starts, most + 1)
        starts, numbers = np.zeros(len(keys) + 1, np.int64), np.empty(len(keys), np.int32)
        np.cumsum(lengths, out=starts[1:])
        hashes = keys.hash(self._seed).to_numpy().astype(np.uint32)
        self.count = kernels.number_keys(
            data, starts, hashes, numbers, self._slots, self.known, self._known_starts, self.count
        )
        return numbers


class ValueNumbering:
    """Numbers the values of one key column. Values that differ only in their spelling share a number."""

    def __init__(self, key: KeyColumn) -> None:
        self._key = key
        self._table = _HashTable()
        self._respelled = np.zeros(0, np.int32)  # for each number, that of the same value in its one spelling
        self._is_respelled = False
        self._values: list[pl.Series] = []  # in the order of their numbers
        self.number = Remembered(self._number)

    def _number(self, values: pl.Series, number_format: NumberFormat) -> Codes:
        before = self._table.count
        numbers = self._number_as_spelled(values)
        if self._table.count > before:
            new = self._values[-1]
            own = np.arange(before, self._table.count, dtype=np.int32)
            respelled = self._key.one_spelling(new, number_format)
            if not as_text(respelled).equals(as_text(new)):  # as text, since -0.0 equals 0.0
                own, self._is_respelled = self._number_as_spelled(respelled), True
            with_room(self._respelled, self._table.count)
            self._respelled[before : self._table.count] = np.arange(before, self._table.count)
            self._respelled[before : before + len(own)] = own
        return self._respelled.take(numbers) if self._is_respelled else numbers

    def values(self) -> pl.Series:
        """Return the value that each number stands for, as text if the input files disagree on the column's type."""
        are_alike = len({values.dtype for values in self._values}) == 1
        return pl.concat(self._values if are_alike else map(as_text, self._values), rechunk=True)

    def _number_as_spelled(self, values: pl.Series) -> Codes:
        texts, before = as_text(values), self._table.count
        texts = texts.fill_null("") if texts.has_nulls() else texts
        data = np.frombuffer(texts.str.join("").item().encode(), np.uint8)
        numbers = self._table.number(data, texts.str.len_bytes().to_numpy(), texts)
        if self._table.count > before:
            is_first = np.diff(np.maximum.accumulate(np.maximum(numbers, before - 1)), prepend=before - 1) > 0
            self._values.append(compact(values.filter(is_first)))
        return numbers


class PairNumbering:
    """Numbers pairs of numbers. A chain of these numbers the combinations of any count of keys."""

    def __init__(self) -> None:
        self._table = _HashTable()

    def number(self, first: Codes, second: Codes) -> Codes:
        pairs = np.column_stack((first, second)).ravel()
        return self._table.number(pairs.view(np.uint8), np.full(len(first), 8), pl.Series(pairs.view(np.int64)))

    def pairs(self, numbers: Codes) -> tuple[Codes, Codes]:
        first, second = self._table.known[: 8 * self._table.count].view(np.int32).reshape(-1, 2).take(numbers, 0).T
        return first, second
