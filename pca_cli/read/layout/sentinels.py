"""Sentinels: numbers such as -999 that stand for a missing value.

The values come first: only a column's lowest or highest value, set apart from its others, is suspected. A run stops
if a second kind of evidence agrees: the value is written in nines, or is apart in most columns. Otherwise it warns.
Surveys use several codes side by side, such as 98 and 99, so each such family counts as one value.
"""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.errors import PcaError
from pca_cli.table.source import Origin
from pca_cli.values.numbers import NumberFormat
from pca_cli.wording import argument, listing

_SIGNS = np.array([[-1.0], [1.0]])
_LONG_FAMILIES = [[n, n - 1, n - 2, n / 9 * 8, n / 9 * 7] for n in 10.0 ** np.arange(2, 7) - 1]
# A row for each family: 9, 8 and 7, then 99, 98, 97, 88 and 77, and so on. The last row is for all other values.
_FAMILIES = np.array([[9, 8, 7, np.nan, np.nan], *_LONG_FAMILIES, [np.nan] * 5])
_MEMBERS = np.sort(_FAMILIES[~np.isnan(_FAMILIES)])
_BITS = 1 << np.arange(_FAMILIES.shape[1])
_QUICK_ROWS = 32  # so many rows are nearly always enough to show that an extreme is not apart
_FEWEST_ROWS, _FEWEST_FOR_SHORT_CODES = 4, 8
_MOST_COLUMNS, _MOST_REPORTED = 2000, 3
_PRICE_ENDINGS = 49, 95, 99


class Sentinels(NamedTuple):
    """The two ends of each column. Each array is (2, columns), and row 0, for the low end, is negated.

    The last four are exact wherever the extreme could still be a sentinel. Elsewhere they come from a few rows that
    already rule it out, so the verdict does not depend on how the rows were cut into blocks.
    """

    rows: int
    extremes: Floats
    codes: Floats  # the extreme, or the first of its family
    origins: NDArray[np.object_]  # the input that holds `lines`
    lines: Indices  # where the code first stands
    runners_up: Floats  # the nearest value outside that family, or NaN
    repeats: Indices
    members: Indices  # a bit for each member of the family that occurs

    @classmethod
    def of(cls, values: Floats, origin: Origin | None = None, lines: Indices | None = None) -> "Sentinels":
        """Measure the ends of one block's columns. `values` has NaN where a cell is missing."""
        ends = np.array([-np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)], np.float64)
        found = cls._unmeasured(len(values), ends, origin)
        if not (undecided := _could_be_code(ends)).any():
            return found
        found.codes[undecided] = np.fmax(ends[undecided], _family_of(ends[undecided])[:, 0])
        if len(values) > 4 * _QUICK_ROWS:
            found._measure(values[:: len(values) // _QUICK_ROWS], undecided)
            undecided &= np.isnan(found.runners_up) | found._are_apart()
        if undecided.any():
            found._measure(values, undecided)
        return found if lines is None else found._replace(lines=lines[found.lines])

    def merge(self, later: "Sentinels") -> "Sentinels":
        """Combine two blocks' ends. In a wide table few were measured, so only those are compared in full."""
        merged = Sentinels._unmeasured(self.rows + later.rows, np.fmax(self.extremes, later.extremes), None)
        at = np.flatnonzero(self._are_measured() | later._are_measured())
        ours, theirs = (Sentinels(each.rows, *(field.take(at) for field in each._arrays)) for each in (self, later))
        for field, measured in zip(merged._arrays, ours._merged_in_full(theirs)._arrays, strict=True):
            field.put(at, measured)
        return merged

    @classmethod
    def _unmeasured(cls, rows: int, ends: Floats, origin: Origin | None) -> "Sentinels":
        origins, (lines, repeats, members) = np.empty(ends.shape, object), np.zeros((3, *ends.shape), np.intp)
        if origin is not None:
            origins.fill(origin)
        return cls(rows, ends, ends.copy(), origins, lines, np.full(ends.shape, np.nan), repeats, members)

    @property
    def _arrays(self) -> tuple[NDArray[Any], ...]:
        return self[1:]

    def _are_measured(self) -> Mask:
        return np.asarray((self.repeats > 0) | ~np.isnan(self.runners_up))

    def _merged_in_full(self, later: "Sentinels") -> "Sentinels":
        extremes = np.fmax(self.extremes, later.extremes)
        codes = np.where(self.extremes == extremes, self.codes, later.codes)
        ours, theirs = self.codes == codes, later.codes == codes
        runners_up = np.where(ours, self.runners_up, self.extremes), np.where(theirs, later.runners_up, later.extremes)
        places = np.where(ours, self.origins, later.origins), np.where(ours, self.lines, later.lines)
        repeats = np.where(ours, self.repeats, 0) + np.where(theirs, later.repeats, 0)
        members = np.bitwise_or(np.where(ours, self.members, 0), np.where(theirs, later.members, 0))
        return Sentinels(self.rows + later.rows, extremes, codes, *places, np.fmax(*runners_up), repeats, members)

    def conclude(self, columns: Sequence[str], number_format: NumberFormat, may_stop: bool) -> list[str]:
        """Give warnings about likely sentinels. With `may_stop`, the clear cases are an error instead."""
        if self.rows < _FEWEST_ROWS or "" in number_format.na or not self.repeats.any():
            return []
        values, suspects = self.extremes * _SIGNS, self._suspects()
        clear, doubtful = dict[str, str](), dict[str, str]()
        distinct, counts = np.unique(values[suspects], return_counts=True)
        for code in distinct[np.argsort(-counts, kind="stable")[:20]].tolist():
            ends, covers = suspects & (values == code), (values[0] <= code) & (code <= values[1])
            if verdict := self._verdict(code, ends, int(covers.sum())):
                family = _family_of(np.array(abs(code)))[np.bitwise_or.reduce(self.members[ends]) & _BITS > 0]
                codes = sorted({code, *(family[family < abs(code)] * np.sign(code)).tolist()}, key=abs)
                texts = [_as_written(each, number_format) for each in codes]
                fix = " ".join(f"--na {argument(text)}" for text in texts)
                found = clear if verdict == "clear" else doubtful
                found[fix] = f"{' or '.join(texts)} {self._describe(code, ends, covers, columns)}"
        if clear and may_stop:
            raise PcaError(
                f"{' '.join(clear.values())}\nIf that means missing wherever it stands, give {' '.join(clear)}. "
                f"If it is real data, give --na {argument('')}."
            )
        return [f"{text} If it means missing, give {fix}." for fix, text in (clear | doubtful).items()][:_MOST_REPORTED]

    def _verdict(self, code: float, ends: Mask, covering: int) -> Literal["clear", "doubtful"] | None:
        """Judge a value that is suspect at these ends, and is within the range of `covering` columns."""
        repeats, nearest, spreads = self.repeats[ends], (self.runners_up * _SIGNS)[ends], self._spreads()[ends]
        if len(repeats) * 20 < covering and repeats.max() < 10:  # among many columns of counts, a few are odd by chance
            return None
        is_widespread = np.count_nonzero(repeats >= 2) >= 2 and len(repeats) * 2 >= covering
        if code == -1 and (nearest < 1).any():  # it is the next step below 0, so only its frequency can tell
            is_common = (spreads >= 4) & (repeats >= 5) & (repeats * spreads >= self.rows)  # unlike a natural tail
            is_shared = is_widespread and len(repeats) >= 3 and not (self.extremes[0] > 1).any()  # nothing is lower
            return "doubtful" if is_shared or is_common.any() else None
        if not _is_nines(np.array(code)):
            return "clear" if is_widespread else "doubtful" if repeats.max() >= 3 else None
        if code % 1:  # money is written like this too, so the value must also be out of scale, or widespread
            ratio = abs(code) / np.maximum(np.abs(nearest), np.abs(self.extremes[::-1][ends])).min()
            if code > 0 and ratio < 20 and np.isin((nearest * 100).round() % 100, _PRICE_ENDINGS).all():
                return None
            is_only_negative = code < -99 and (nearest >= 0).all()
            is_in_scale = ratio < (5 if code > 0 else 2 if is_only_negative else 3)
            if is_in_scale and not is_widespread and (code > 0 or repeats.sum() < 3):
                return "doubtful" if repeats.sum() >= 2 or is_only_negative else None
        if code < -99 or (repeats.max() >= 3 if abs(code) == 9 else repeats.sum() >= 2):
            return "clear"
        return "doubtful" if code == -99 or code >= 999 else None

    def _describe(self, code: float, ends: Mask, covers: Mask, columns: Sequence[str]) -> str:
        """Say where a code stands apart, and in which other columns the same value may be real."""
        names, values = [columns[at] for at in np.flatnonzero(ends.any(axis=0)).tolist()], self.extremes * _SIGNS
        how = "keeps repeating," if self.repeats[ends].sum() > 1 else "stands"
        apart = "as the only negative value" if code == -1 else "far from the other values"
        text = f"{how} {apart} of {listing(names, 5)}."
        if (origin := self.origins.T[ends.T][0]) is not None:
            text += f" See {origin.place(int(self.lines.T[ends.T][0]), names[0])}."
        is_code = (values == code) & ((values[0] == values[1]) | self._are_apart() | (code <= -99))
        if others := [columns[at] for at in np.flatnonzero(covers & ~is_code.any(axis=0)).tolist()]:
            text += f" It is within the range of {listing(others, 5)}, where --na would blank real values too."
            text += f" To spare those, give {' '.join(f'--exclude {argument(name)}' for name in names)}."
        return text

    def _measure(self, values: Floats, chosen: Mask) -> None:
        """Fill in the last four fields for the chosen ends. For now, `lines` gets places among these rows."""
        ends, columns = at = np.nonzero(chosen)
        signed, family = values[:, columns] * _SIGNS[ends, 0], _family_of(self.codes[at])
        family[(ends[:, None] == 1) & (family == 7)] = np.nan  # -7 is a code, but 7 tops many scales
        is_code, related = signed == self.codes[at], np.flatnonzero(~np.isnan(family[:, 0]))
        is_member = signed[:, related] == family[related].T[:, None]
        is_code[:, related] = is_member.any(axis=0)
        self.members[ends[related], columns[related]] = _BITS @ is_member.any(axis=1)
        signed[is_code] = np.nan
        self.lines[at], self.runners_up[at] = is_code.argmax(axis=0), np.fmax.reduce(signed)
        self.repeats[at] = is_code.sum(axis=0)

    def _gaps(self) -> Floats:
        """Measure from the runner-up to the extreme, or to the nearest member of its family that occurs."""
        inner, related = self.extremes.copy(), self.members > 0
        occurs = self.members[related][:, None] & _BITS > 0
        inner[related] = np.where(occurs, _family_of(self.codes[related]), np.inf).min(axis=1)
        return inner - self.runners_up

    def _spreads(self) -> Floats:
        return self.runners_up + self.extremes[::-1]  # the range of the values other than the code

    @np.errstate(all="ignore")
    def _are_apart(self) -> Mask:
        """Mark the ends that a gap or their sign sets apart. More rows can only take an end out of these."""
        values, gaps, spreads = self.codes * _SIGNS, self._gaps(), self._spreads()
        is_nines = _is_nines(values)
        # A high 99 or 999 needs a wide gap, because it may also be a price or a top-coded value.
        is_far = gaps > np.where(is_nines, np.where(values > 9, 1.5, 0.3), 2.0) * spreads
        is_far &= (np.abs(values) >= 9) & (gaps > 0.2 * np.abs(values))
        is_only_negative = (values < 0) & (self.runners_up <= 0) & (_SIGNS < 0)
        return np.asarray(is_far | is_only_negative & (is_nines | (values == -1) | (gaps > 0.25 * spreads)))

    @np.errstate(all="ignore")
    def _suspects(self) -> Mask:
        """Mark the ends that are apart, unless they are only a step of a coarse scale."""
        values, nearest, spreads = self.extremes * _SIGNS, self.runners_up * _SIGNS, self._spreads()
        sizes = np.abs(values)
        is_step = (sizes < 9) & ((values > 0) | (nearest == 0) | (spreads < 3))  # -2, 0, 2
        is_step &= (values != -1) | (spreads <= 1)  # -1, 0, 1 is a scale, but -1, 0, 1, 2 is lopsided
        is_step |= np.isin(values / nearest, range(2, 11)) & ~_is_nines(values)  # 1, 10, 100
        is_step |= (sizes == 9) & (self._gaps() <= 2) & (self.repeats < 8)  # a few counts that skip a number
        is_step[0] |= values[0] == 9  # 9, 12, 14, 16 years of schooling
        suspects: Mask = (self.repeats > 0) & self._are_apart() & (spreads > 0) & ~is_step
        if self.rows < _FEWEST_FOR_SHORT_CODES:
            suspects &= _is_nines(values) & ((values <= -99) | (values >= 999))
        return suspects


@np.errstate(all="ignore")
def _could_be_code(extremes: Floats) -> Mask:
    """Mark the ends that are negative whole numbers, or are large and have few decimals. Zero is never a code."""
    could = np.ones(extremes.shape, np.bool_)
    if extremes.shape[1] > _MOST_COLUMNS:
        # Nearly any high count could be a code, so only some columns are searched for those that aren't like 999.
        could = extremes >= np.array([[9], [999]])
        could[1, could[1]] = _is_nines(extremes[1, could[1]])
        could[:, :: extremes.shape[1] // _MOST_COLUMNS + 1] = True
    ends, _ = at = np.nonzero(could)
    values, sizes = extremes[at], np.abs(extremes[at])
    is_negative_whole = (ends == 0) & (values > 0) & (values == values.round())
    could[at] = (sizes >= 9) & (np.abs(sizes.round(3) - sizes) <= 1e-7 * sizes) | (values == 8) | is_negative_whole
    return could


def _family_of(values: Floats) -> Floats:
    """Give the row of `_FAMILIES` for each value."""
    is_member = _MEMBERS[np.searchsorted(_MEMBERS[:-1], values)] == values
    return _FAMILIES[np.where(is_member, np.searchsorted(_FAMILIES[:-1, 0], values), -1)]


@np.errstate(all="ignore")
def _is_nines(values: Floats) -> Mask:
    """Mark 9, -99, 999.9 and the like, to the precision of a 32-bit float."""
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
