"""Rows that summarise the others, such as a total or a mean. Both the label and the values must say so."""

from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.values.labels import statistic_named

_SHORT_LABEL = 3  # Max, Min and SD also name people and places


class Candidate(NamedTuple):
    """A row that may be a summary."""

    place: str
    label: str  # empty unless it names a statistic
    values: Floats
    is_used: bool  # no filter dropped it

    @property
    def statistic(self) -> str:
        return statistic_named(self.label) or "total"

    @property
    def may_be_name(self) -> bool:
        return len(self.label) <= _SHORT_LABEL and self.statistic in ("minimum", "maximum", "standard deviation")


class Body(NamedTuple):
    """The rows that a candidate may summarise."""

    rows: int
    sums: Floats
    counts: Floats  # of the cells that are not missing
    tail: Floats  # the last rows

    @np.errstate(all="ignore")
    def without(self, values: Floats, is_last: bool = True) -> "Body":
        """Return the body without its last row, or without its first."""
        tail = self.tail[:-1] if is_last else self.tail[len(self.tail) == self.rows :]
        return Body(self.rows - 1, self.sums - np.nan_to_num(values), self.counts - ~np.isnan(values), tail)

    @np.errstate(all="ignore")
    def is_summarised_by(self, row: Candidate) -> bool:
        if row.statistic == "total":
            return is_total(row.values, self.sums, self.rows, bool(row.label))
        telling = ~np.isnan(row.values) & (
            np.fmax.reduce(self.tail, initial=-np.inf) > np.fmin.reduce(self.tail, initial=np.inf)
        )
        if self.rows < 3 or not telling.any():
            return False
        values, tail, is_whole = row.values[telling], self.tail[:, telling], len(self.tail) == self.rows
        spread = np.nanstd(tail, axis=0, ddof=1)
        # The tolerances allow for rounding. The tail of a long table only bounds or estimates the last four.
        match row.statistic:
            case "mean":
                agrees = np.abs(values - (self.sums / self.counts)[telling]) <= 0.1 * spread
            case "median":
                agrees = np.abs(values - np.nanmedian(tail, axis=0)) <= (0.1 if is_whole else 2) * spread
            case "standard deviation":
                agrees = np.abs(values - spread) <= 0.15 * spread
            case "minimum" | "maximum":
                beyond = (
                    values - np.nanmax(tail, axis=0) if row.statistic == "maximum" else np.nanmin(tail, axis=0) - values
                )
                agrees = (beyond >= -0.02 * spread) & ((beyond <= 0.02 * spread) | (not is_whole))
            case _:
                return False
        return bool(agrees.mean() > (0.9 if row.may_be_name else 0.5))


@np.errstate(all="ignore")
def is_total(values: Floats, sums: Floats, rows: int, is_labelled: bool) -> bool:
    """Say whether `values` are the `sums` of so many other rows."""
    telling = ~np.isnan(values) & ((sums != 0) | (values != 0))
    # Published totals are often summed before rounding; without a label, only an exact match counts.
    tolerance = 5e-3 if is_labelled else 1e-9
    agreeing = np.count_nonzero(telling & (np.abs(values - sums) <= tolerance * np.abs(values)))
    if is_labelled:
        return bool(rows > 1 and agreeing)
    # Among a few small whole numbers, a match in one column can be chance.
    is_no_chance = agreeing > 1 or rows > 9 or np.abs(values[telling]).max(initial=0) > 100
    return bool(rows > 2 and agreeing * 2 > np.count_nonzero(telling) and is_no_chance)


def count_summaries(last: tuple[Candidate, ...], table: Body) -> int:
    """Count the `last` rows of the table that summarise those above them."""
    count = 0
    for size in range(1, len(last) + 1):
        rows = last[-size:]
        table = table.without(rows[0].values)
        agreeing = [row for row in rows if table.is_summarised_by(row)]
        if not agreeing or (rows[0].may_be_name and agreeing[0] is not rows[0]):
            continue
        # A person called Max may well give the top rating throughout.
        if len(agreeing) > 1 or not agreeing[0].may_be_name or len(np.unique(agreeing[0].values)) > 2:
            count = size
    return count
