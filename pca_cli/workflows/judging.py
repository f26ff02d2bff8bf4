"""Judging rows against the limits: which are outliers, and why."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.column_text import as_text
from pca_cli.core import causes
from pca_cli.core.fit import Distances, Fit
from pca_cli.output.outliers import UnusualRow
from pca_cli.table.numbers import Floats, Indices, Mask
from pca_cli.table.rows import Rows, rows_of

_UNUSUAL_ROWS = 15


class Verdicts(NamedTuple):
    """What the rows judged so far come to."""

    rows: int = 0
    outliers: int = 0
    largest_t2: float = 0.0
    largest_q: float = 0.0
    moved: frozenset[str] = frozenset()  # columns that were constant in training, and now aren't
    unusual: tuple[tuple[float, UnusualRow], ...] = ()  # each with how bad it is

    def merge(self, other: "Verdicts") -> "Verdicts":
        return Verdicts(
            self.rows + other.rows,
            self.outliers + other.outliers,
            max(self.largest_t2, other.largest_t2),
            max(self.largest_q, other.largest_q),
            self.moved | other.moved,
            tuple(sorted(self.unusual + other.unusual, key=lambda each: -each[0])[:_UNUSUAL_ROWS]),
        )


class Judge(NamedTuple):
    fit: Fit
    columns: Sequence[str]
    t2_limit: float
    q_limit: float | None
    is_check: bool  # new rows, of which an incomplete one is an outlier, and each outlier gets its cause
    naming: Sequence[int]  # the carried columns that name a row
    names_files: bool

    @np.errstate(all="ignore")
    def judge(self, rows: Rows, centred: Floats, distances: Distances) -> tuple[Mask, pl.Series, Verdicts]:
        """Which rows are outliers, their causes (for `check`; null for the others), and the block's account."""
        t2, q = distances.t2, distances.q
        badness = t2 / self.t2_limit if self.q_limit is None else np.fmax(t2 / self.t2_limit, q / self.q_limit)
        moved = causes.moved_constants(self.fit, centred)
        badness[moved.any(axis=1)] = np.inf
        if rows.complete is not None and self.is_check:  # an outlier, though of the mildest kind
            badness[~rows.complete] = np.fmax(badness[~rows.complete], np.nextafter(1, 2))
        outlier = badness > 1

        worst = np.flatnonzero(~np.isnan(badness))
        if len(worst) > _UNUSUAL_ROWS:
            worst = np.sort(worst[np.argpartition(-badness[worst], _UNUSUAL_ROWS)[:_UNUSUAL_ROWS]])
        explained = np.flatnonzero(outlier) if self.is_check else worst[:0]
        cause = pl.Series(dtype=pl.String).extend_constant(None, len(outlier))
        if len(explained):
            places = pl.Series(np.cumsum(outlier) - 1).set(pl.Series(~outlier), None)
            cause = self._causes(rows, centred, moved, explained).gather(places)

        names = [as_text(rows.carried[at].gather(worst)).fill_null("").to_list() for at in self.naming]
        unusual = []
        for place, (row, text) in enumerate(zip(worst, self._causes(rows, centred, moved, worst), strict=True)):
            line = int(rows.lines[row])
            where = rows.origin.place(line) if self.names_files else rows.origin.within(line)
            name, row_q = ", ".join(each[place] for each in names), None if self.q_limit is None else float(q[row])
            found = UnusualRow(where, name, float(t2[row]), row_q, bool(outlier[row]), text)
            unusual.append((float(badness[row]), found))
        constants = np.flatnonzero(~self.fit.scaling.varies)[moved.any(axis=0)]
        largest_t2, largest_q = (float(np.fmax.reduce(each, initial=0)) for each in (t2, q))
        count, moved_names = int(np.count_nonzero(outlier)), frozenset(self.columns[at] for at in constants)
        return outlier, cause, Verdicts(len(t2), count, largest_t2, largest_q, moved_names, tuple(unusual))

    def _causes(self, rows: Rows, centred: Floats, moved: Mask, chosen: Indices) -> pl.Series:
        """Moved constants and missing cells speak for themselves; otherwise, the columns most to blame."""
        if not len(chosen):
            return pl.Series(dtype=pl.String)
        with np.errstate(all="ignore"):
            filled = np.nan_to_num(rows_of(centred, chosen))
            weights = np.nan_to_num(causes.blame(self.fit, filled, self.t2_limit, self.q_limit))
        missing = np.isnan(rows_of(rows.values, chosen)) & self.is_check
        plain = missing.copy()
        plain[:, ~self.fit.scaling.varies] |= moved[chosen]
        leading = causes.leading(np.where(plain.any(axis=1, keepdims=True), plain, weights))
        is_missing = np.take_along_axis(missing, leading, axis=1)
        used, codes = np.unique(np.where(leading < 0, -1, 2 * leading + is_missing), return_inverse=True)
        words = [None if code < 0 else self.columns[code // 2] + " (missing)" * (code % 2) for code in used.tolist()]
        return pl.Series(words, dtype=pl.String).gather(codes.ravel()).reshape((-1, causes.MOST)).arr.join("; ")
