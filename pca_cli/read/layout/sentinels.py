"""Sentinels: numbers such as -999 that stand for a missing value.

A sentinel is a column's lowest or highest value, usually repeated, and set apart from the column's other values.
Surveys use several codes side by side, such as 98 and 99, so each such family counts as one value.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.errors import PcaError
from pca_cli.values.numbers import NumberFormat
from pca_cli.wording import argument, listing

_SIGNS = np.array([[-1.0], [1.0]])
_NINES = 10.0 ** np.arange(2, 7) - 1
# A row for each family: 9, 8 and 7, then 99, 98, 97, 88 and 77, and so on. The last row is for all other values.
_FAMILIES = np.array(
    [[9, 8, 7, np.nan, np.nan], *([n, n - 1, n - 2, n / 9 * 8, n / 9 * 7] for n in _NINES), [np.nan] * 5]
)
_MEMBERS = np.sort(_FAMILIES[~np.isnan(_FAMILIES)])
_BITS = 1 << np.arange(_FAMILIES.shape[1], dtype=np.uint8)
_QUICK_ROWS = 32  # so many rows are nearly always enough to show that an extreme is not apart
_FEWEST_ROWS, _FEWEST_FOR_SHORT_CODES = 4, 8
_MOST_COLUMNS = 2000
_MOST_REPORTED = 3


class Sentinels(NamedTuple):
    """The two ends of each column. Each array is (2, columns), and row 0, for the low end, is negated.

    The last three are exact wherever the extreme could still be a sentinel. Elsewhere they come from a few rows that
    already rule it out, so the verdict does not depend on how the rows were cut into blocks.
    """

    rows: int
    extremes: Floats
    codes: Floats  # the extreme, or the first of its family
    runners_up: Floats  # the nearest value outside that family, or NaN
    repeats: Indices
    members: NDArray[np.uint8]  # a bit for each member of the family that occurs

    @classmethod
    def of(cls, values: Floats) -> "Sentinels":
        """`values` holds one block's rows, with NaN where a value is missing."""
        lows, highs = (how.reduce(values, axis=0, initial=np.nan) for how in (np.fmin, np.fmax))
        extremes = np.array([-lows, highs], np.float64)
        shape, undecided = extremes.shape, _could_be_code(extremes)
        found = cls(
            len(values),
            extremes,
            extremes.copy(),
            np.full(shape, np.nan),
            np.zeros(shape, np.intp),
            np.zeros(shape, np.uint8),
        )
        if undecided.any():
            found.codes[undecided] = np.fmax(extremes[undecided], _family_of(extremes[undecided])[:, 0])
            if len(values) > 4 * _QUICK_ROWS:
                found._measure(values[:: len(values) // _QUICK_ROWS], undecided)
                undecided &= np.isnan(found.runners_up) | found._are_apart()
            found._measure(values, undecided)
        return found

    def merge(self, later: "Sentinels") -> "Sentinels":
        extremes = np.fmax(self.extremes, later.extremes)
        codes = np.where(self.extremes == extremes, self.codes, later.codes)
        ours, theirs = self.codes == codes, later.codes == codes
        return Sentinels(
            self.rows + later.rows,
            extremes,
            codes,
            np.fmax(np.where(ours, self.runners_up, self.extremes), np.where(theirs, later.runners_up, later.extremes)),
            self.repeats * ours + later.repeats * theirs,
            self.members * ours | later.members * theirs,
        )

    def conclude(self, columns: Sequence[str], number_format: NumberFormat, may_stop: bool) -> list[str]:
        """Warnings about likely sentinels. With `may_stop`, the clear cases are an error instead."""
        if self.rows < _FEWEST_ROWS or "" in number_format.na or not self.repeats.any():
            return []
        values, suspects = self.extremes * _SIGNS, self._suspects()
        clear, doubtful, cautions = dict[str, str](), dict[str, str](), dict[str, str]()
        distinct, counts = np.unique(values[suspects], return_counts=True)
        for value in distinct[np.argsort(-counts, kind="stable")[:20]].tolist():
            ends = suspects & (values == value)
            covers = (values[0] <= value) & (value <= values[1])
            if (is_clear := _is_clear(value, self.repeats[ends], int(covers.sum()))) is not None:
                others = _family_of(np.array(abs(value)))[np.bitwise_or.reduce(self.members[ends]) & _BITS > 0]
                found = {value, *(others[others < abs(value)] * np.sign(value)).tolist()}
                texts = [_as_written(each, number_format) for each in sorted(found, key=abs)]
                names = [columns[at] for at in np.flatnonzero(ends.any(axis=0)).tolist()]
                fix = " ".join(f"--na {argument(text)}" for text in texts)
                how = "keeps repeating," if self.repeats[ends].sum() > 1 else "stands"
                finding = f"{' or '.join(texts)} {how} far from the other values of {listing(names, 5)}."
                (clear if is_clear else doubtful)[fix] = finding
                # Elsewhere it may be real, unless it is all that a column holds, or an extreme such as -999.
                is_code = (values == value) & ((values[0] == values[1]) | self._are_apart() | (value <= -99))
                if others_at := np.flatnonzero(covers & ~is_code.any(axis=0)).tolist():
                    exclude = " ".join(f"--exclude {argument(name)}" for name in names)
                    cautions[fix] = (
                        f"It is within the range of {listing([columns[at] for at in others_at], 5)}, where --na would "
                        f"blank real values too. To spare those, give {exclude}."
                    )
        findings = {fix: f"{finding} {cautions.get(fix, '')}".strip() for fix, finding in (clear | doubtful).items()}
        if clear and may_stop:
            scope = " in every column" if clear.keys() & cautions.keys() else ""
            raise PcaError(
                f"{' '.join(findings[fix] for fix in clear)}\nIf that means missing{scope}, give {' '.join(clear)}. "
                "If it is real data, give --na ''."
            )
        return [f"{finding} If it means missing, give {fix}." for fix, finding in findings.items()][:_MOST_REPORTED]

    def _measure(self, values: Floats, chosen: Mask) -> None:
        """Fill in the runners-up, the repeats and the members of the chosen ends."""
        ends, columns = at = np.divmod(np.flatnonzero(chosen), chosen.shape[1])
        if not len(ends):
            return
        signed, family = values[:, columns] * _SIGNS[ends, 0], _family_of(self.codes[at])
        family[(ends[:, None] == 1) & (family == 7)] = np.nan  # -7 is a code, but 7 tops many scales
        is_code = signed == self.codes[at]
        if len(related := np.flatnonzero(~np.isnan(family[:, 0]))):
            is_member = signed[:, related] == family[related].T[:, None]
            is_code[:, related] = is_member.any(axis=0)
            self.members[ends[related], columns[related]] = _BITS @ is_member.any(axis=1)
        signed[is_code] = np.nan
        self.runners_up[at], self.repeats[at] = np.fmax.reduce(signed, axis=0), is_code.sum(axis=0)

    def _gaps(self) -> Floats:
        """From the runner-up to the extreme, or to the nearest member of its family that occurs."""
        inner, related = self.extremes.copy(), self.members > 0
        if related.any():
            occurs = self.members[related][:, None] & _BITS > 0
            inner[related] = np.where(occurs, _family_of(self.codes[related]), np.inf).min(axis=1)
        return inner - self.runners_up

    @np.errstate(all="ignore")
    def _are_apart(self) -> Mask:
        """More rows can only narrow the gap and widen the spread, so an end that fails this test fails for good."""
        values, gaps, spreads = self.codes * _SIGNS, self._gaps(), self.runners_up + self.extremes[::-1]
        is_nines = _is_nines(values)
        # A high 99 or 999 needs a wide gap, because it may also be a price or a top-coded value.
        is_far = gaps > np.where(is_nines, np.where(values > 9, 1.5, 0.3), 2.0) * spreads
        is_far &= (np.abs(values) >= 9) & (gaps > 0.2 * np.abs(values))
        is_only_negative = (values < 0) & (self.runners_up <= 0) & (_SIGNS < 0)
        apart: Mask = is_far | is_only_negative & (is_nines | (gaps > 0.25 * spreads))
        return apart

    @np.errstate(all="ignore")
    def _suspects(self) -> Mask:
        """The ends that are apart, unless they are only a step of a coarse scale."""
        values, nearest = self.extremes * _SIGNS, self.runners_up * _SIGNS
        sizes, spreads = np.abs(values), self.runners_up + self.extremes[::-1]
        is_step = (sizes < 9) & ((values > 0) | (nearest == 0) | (spreads < 3))  # -1, 0, 1
        is_step |= np.isin(values / nearest, range(2, 11)) & ~_is_nines(values)  # 1, 10, 100
        is_step |= (sizes == 9) & (self._gaps() <= 2) & (self.repeats < 8)  # a few counts that skip a number
        is_step[0] |= values[0] == 9  # 9, 12, 14, 16 years of schooling
        suspects: Mask = (self.repeats > 0) & self._are_apart() & (spreads > 0) & ~is_step
        if self.rows < _FEWEST_FOR_SHORT_CODES:
            suspects &= _is_nines(values) & ((values <= -99) | (values >= 999))
        return suspects


def _is_clear(code: float, repeats: Indices, covering: int) -> bool | None:
    """True for a clear sentinel, False for a doubtful one, and None for a coincidence.

    `repeats` has a count for each column in which the code is apart; `covering` columns have it within their range.
    """
    if len(repeats) * 20 < covering and repeats.max() < 10:  # among many columns of counts, a few are odd by chance
        return None
    if _is_nines(np.array(code)):
        is_repeated = repeats.max() >= 3 if abs(code) == 9 else repeats.sum() >= 2
        if is_repeated or code < -99:  # even once, -99.99 or -999 is no measurement
            return True
        return False if code == -99 or code >= 999 else None
    if np.count_nonzero(repeats >= 2) >= 2 and len(repeats) * 2 >= covering:
        return True
    return False if repeats.max() >= 3 else None


@np.errstate(all="ignore")
def _could_be_code(extremes: Floats) -> Mask:
    """A code is a negative whole number, or is large and has few decimals. Zero is never one."""
    could = np.ones(extremes.shape, np.bool_)
    if extremes.shape[1] > _MOST_COLUMNS:
        # Nearly any high count could be a code, so only some columns are searched for those that aren't like 999.
        could = extremes >= np.array([[9], [999]])
        could[1, could[1]] = _is_nines(extremes[1, could[1]])
        could[:, :: extremes.shape[1] // _MOST_COLUMNS + 1] = True
    ends, _ = at = np.divmod(np.flatnonzero(could), extremes.shape[1] or 1)
    values, sizes = extremes[at], np.abs(extremes[at])
    is_negative_whole = (ends == 0) & (values > 0) & (values == values.round())
    could[at] = (sizes >= 9) & (np.abs(sizes.round(3) - sizes) <= 1e-7 * sizes) | (values == 8) | is_negative_whole
    return could


def _family_of(values: Floats) -> Floats:
    """The row of `_FAMILIES` for each value."""
    is_member = _MEMBERS[np.searchsorted(_MEMBERS[:-1], values)] == values
    return _FAMILIES[np.where(is_member, np.searchsorted(_FAMILIES[:-1, 0], values), -1)]


@np.errstate(all="ignore")
def _is_nines(values: Floats) -> Mask:
    """9, -99, 999.9 and the like, to the precision of a 32-bit float."""
    sizes = np.abs(values)
    shortfall = 10 ** np.ceil(np.log10(sizes)) - sizes
    last_place = 10 ** np.minimum(np.log10(shortfall).round(), 0)
    nines: Mask = (sizes >= 9) & (shortfall > 0) & (np.abs(shortfall - last_place) <= np.minimum(1e-7 * sizes, 0.01))
    return nines


@np.errstate(all="ignore")
def _as_written(code: float, number_format: NumberFormat) -> str:
    is_single_precision = float(np.float32(code)) == code and len(repr(code)) > 15
    text = str(np.float32(code)) if is_single_precision else repr(code)
    return text.removesuffix(".0").replace(".", number_format.decimal or ".")
