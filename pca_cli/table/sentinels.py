"""Sentinels: numbers such as -999 that stand for a missing value.

A sentinel is a column's lowest or highest value, repeated, and set apart from the column's other values.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pca_cli.errors import PcaError, argument, listing
from pca_cli.table.numbers import Floats, Indices, Mask, NumberFormat

_SIGNS = np.array([[-1.0], [1.0]])
_QUICK_ROWS = 32  # so many rows are nearly always enough to show that an extreme is not apart
_FEWEST_ROWS = 8
_MOST_REPORTED = 3


class Sentinels(NamedTuple):
    """The two ends of each column. Each array is (2, columns), and row 0, for the low end, is negated.

    `runners_up` and `repeats` are exact wherever the extreme could still be a sentinel. Elsewhere they are lower
    bounds that already rule it out, so the verdict does not depend on how the rows were cut into blocks.
    """

    rows: int
    extremes: Floats
    runners_up: Floats  # the nearest other value, or NaN
    repeats: Indices

    @classmethod
    def of(cls, values: Floats) -> "Sentinels":
        """`values` holds one block's rows, with NaN where a value is missing."""
        lows, highs = (how.reduce(values, axis=0, initial=np.nan) for how in (np.fmin, np.fmax))
        extremes = np.array([-lows, highs], np.float64)
        found = cls(len(values), extremes, np.full(extremes.shape, np.nan), np.zeros(extremes.shape, np.intp))
        undecided = _could_be_code(extremes * _SIGNS)
        if len(values) > 4 * _QUICK_ROWS and undecided.any():
            found._measure(values[:: len(values) // _QUICK_ROWS], undecided)
            undecided &= np.isnan(found.runners_up) | found._are_apart()
        found._measure(values, undecided)
        return found

    def merge(self, later: "Sentinels") -> "Sentinels":
        extremes = np.fmax(self.extremes, later.extremes)
        ours, theirs = self.extremes == extremes, later.extremes == extremes
        runners_up = np.fmax(
            np.where(ours, self.runners_up, self.extremes), np.where(theirs, later.runners_up, later.extremes)
        )
        return Sentinels(self.rows + later.rows, extremes, runners_up, self.repeats * ours + later.repeats * theirs)

    def conclude(self, columns: Sequence[str], number_format: NumberFormat, may_stop: bool) -> list[str]:
        """Warnings about likely sentinels. With `may_stop`, the clear cases are an error instead."""
        if self.rows < _FEWEST_ROWS or "" in number_format.na:
            return []
        values = self.extremes * _SIGNS
        suspects = self._suspects()
        clear, doubtful = dict[str, str](), dict[str, str]()
        codes, counts = np.unique(values[suspects], return_counts=True)
        for code in codes[np.argsort(-counts, kind="stable")[:20]].tolist():
            ends = suspects & (values == code)
            covering = np.count_nonzero((values[0] <= code) & (code <= values[1]))
            if (is_clear := _is_clear(code, self.repeats[ends], covering)) is not None:
                names = [columns[at] for at in np.flatnonzero(ends.any(axis=0))]
                text = _as_written(code, number_format)
                finding = f"{text} keeps repeating, far from the other values of {listing(names, 5)}."
                (clear if is_clear else doubtful)[f"--na {argument(text)}"] = finding
        if clear and may_stop:
            raise PcaError(
                f"{' '.join(clear.values())}\nIf that means missing, give {' '.join(clear)}. "
                "If it is real data, give --na ''."
            )
        warnings = [f"{finding} If it means missing, give {fix}." for fix, finding in (clear | doubtful).items()]
        return warnings[:_MOST_REPORTED]

    def _measure(self, values: Floats, ends: Mask) -> None:
        """Fill in the runners-up and the repeats of the chosen ends."""
        for end, sign in enumerate(_SIGNS[:, 0]):
            if len(columns := np.flatnonzero(ends[end])):
                signed = values[:, columns] * sign
                is_extreme = signed == self.extremes[end, columns]
                signed[is_extreme] = np.nan
                self.runners_up[end, columns] = np.fmax.reduce(signed, axis=0)
                self.repeats[end, columns] = is_extreme.sum(axis=0)

    @np.errstate(all="ignore")
    def _are_apart(self) -> Mask:
        """More rows can only narrow the gap and widen the spread, so an end that fails this test fails for good."""
        values = self.extremes * _SIGNS
        gap, spread = self.extremes - self.runners_up, self.runners_up + self.extremes[::-1]
        is_nines = _is_nines(values)
        is_only_negative = (values < 0) & (self.runners_up <= 0) & (_SIGNS < 0)
        # A high 99 or 999 needs a wide gap, because it may also be a price or a top-coded value.
        needed = np.where(is_nines, np.where(values > 9, 1.5, 0.3), 2.0)
        needed[is_only_negative] = np.where(is_nines, 0, 0.25)[is_only_negative]
        apart: Mask = (gap > needed * spread) & (is_only_negative | (np.abs(values) >= 9))
        return apart

    @np.errstate(all="ignore")
    def _suspects(self) -> Mask:
        """The ends that are apart, unless they are only a step of a coarse scale."""
        values, nearest = self.extremes * _SIGNS, self.runners_up * _SIGNS
        spread = self.runners_up + self.extremes[::-1]
        is_step = (np.abs(values) < 9) & ((nearest == 0) | (spread < 3))  # -1, 0, 1
        is_step |= np.isin(values / nearest, range(2, 11)) & ~_is_nines(values)  # 1, 10, 100
        is_step |= (np.abs(values - nearest) <= 2) & (np.abs(values) == 9) & (self.repeats < 8)  # counts with no 8
        suspects: Mask = _could_be_code(values) & self._are_apart() & (spread > 0) & ~is_step
        return suspects


def _is_clear(code: float, repeats: Indices, covering: int) -> bool | None:
    """True for a clear sentinel, False for a doubtful one, and None for a coincidence.

    `repeats` has a count for each column in which the code is apart; `covering` columns have it within their range.
    """
    if len(repeats) * 20 < covering and repeats.max() < 10:  # among many columns of counts, a few are odd by chance
        return None
    if _is_nines(np.array(code)):
        is_repeated = repeats.max() >= 3 if abs(code) == 9 else repeats.sum() >= 2
        return True if is_repeated else None
    if np.count_nonzero(repeats >= 2) >= 2 and len(repeats) * 2 >= covering:
        return True
    return False if repeats.max() >= 3 else None


@np.errstate(all="ignore")
def _could_be_code(values: Floats) -> Mask:
    """Codes are negative whole numbers, or are 9 or more in size and have few decimals. Zero is never one."""
    size = np.abs(values)
    could: Mask = (size >= 9) & (np.abs(size.round(3) - size) <= 1e-7 * size) | (values < 0) & (size == size.round())
    return could


@np.errstate(all="ignore")
def _is_nines(values: Floats) -> Mask:
    """9, -99, 999.9 and the like, to the precision of a 32-bit float."""
    size = np.abs(values)
    shortfall = 10 ** np.ceil(np.log10(size)) - size
    last_place = 10 ** np.minimum(np.log10(shortfall).round(), 0)
    nines: Mask = (size >= 9) & (shortfall > 0) & (np.abs(shortfall - last_place) <= np.minimum(1e-7 * size, 0.01))
    return nines


@np.errstate(all="ignore")
def _as_written(code: float, number_format: NumberFormat) -> str:
    is_single_precision = float(np.float32(code)) == code and len(repr(code)) > 15
    text = str(np.float32(code)) if is_single_precision else repr(code)
    return text.removesuffix(".0").replace(".", number_format.decimal or ".")
