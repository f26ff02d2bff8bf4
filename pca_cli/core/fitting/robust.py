"""Finding the rows that lie outside the bulk of a table, as ROBPCA does (Hubert, Rousseeuw and Vanden Branden, 2005).

1. Take the three quarters of a seeded sample that are least outlying in any direction, by medians and MADs.
2. Fit them, and take the three quarters that are nearest by the measures of `bulk_limits`, a few times over.
3. Readmit every row within the limits of the fit so far, until no more come or go.

The result is a rule that judges any row by itself, so one more pass applies it to a table of any length. Each row
counts once here, whatever its weight.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.core.fitting.bulk_limits import BulkLimits
from pca_cli.core.fitting.decompose import Problem, decompose_array
from pca_cli.core.fitting.passes import FittedRows
from pca_cli.core.rows import Rows, has_no_values, medians_along_rows
from pca_cli.errors import PcaError
from pca_cli.wording import counted

MAX_STEPS = 50
FEWEST_ROWS = 8
BULK = 0.75
_CONCENTRATION_STEPS = 3
_SAMPLE_CELLS = 2_000_000
_SAMPLE_ROWS = 200, 10_000
_DIRECTIONS = 100
_MAD_TO_DEVIATION = 1.4826
_TIED_REACH = 30  # in typical departures from a column's usual value
_TOLERANCE = 1e-6
_DISCARDED = 2  # eigenvalues past the kept ones that Q's limit needs one by one


class OutlierTest(NamedTuple):
    """Tells which rows are outlying.

    A column that mostly holds one value, such as rainfall or a valve's state, has no spread within the bulk. It is left
    out of T² and Q, and has a bound of its own. Categories are left out too: a rare level is not an error.
    """

    spread_columns: Indices | slice
    limits: BulkLimits | None
    tied_columns: Indices
    usual: Floats
    reach: Floats

    def is_outlying(self, values: Floats) -> Mask:
        is_outlying = np.asarray((np.abs(values[:, self.tied_columns] - self.usual) > self.reach).any(axis=1))
        if self.limits is not None:
            spread = values[:, self.spread_columns]
            is_outlying |= self.limits.is_beyond(spread) & ~has_no_values(spread)
        return is_outlying


def find_screen(rows: FittedRows, row_count: int, problem: Problem) -> tuple[OutlierTest, list[str]]:
    """Find the test that tells outlying rows from the bulk. Return it with any warnings."""
    if row_count < FEWEST_ROWS:
        raise PcaError(
            f"--robust needs {FEWEST_ROWS} rows or more to tell the bulk from the outliers, and has "
            f"{counted(row_count, 'row')}.\nLeave out --robust."
        )
    sample = _sample(rows, row_count, problem)
    present = np.count_nonzero(sample == sample, axis=0)
    usual = _medians(sample)
    departures = np.abs(sample - usual)
    spread = _medians(departures) * _MAD_TO_DEVIATION
    is_judged = ~problem.is_indicator & (present >= FEWEST_ROWS)
    has_spread = is_judged & (spread > 1e-12 * np.abs(usual))
    tied = np.flatnonzero(is_judged & ~has_spread)
    departures = departures[:, tied]
    reach = _TIED_REACH * _medians(np.where(departures > 1e-12 * np.abs(usual[tied]), departures, np.nan))
    columns = slice(None) if has_spread.all() else np.flatnonzero(has_spread)
    screen = OutlierTest(columns, None, tied, usual[tied], reach)
    if not has_spread.any():
        return screen, ["--robust can't measure distances here: every column is a category, or mostly holds one value."]
    sample = sample[:, columns]
    sample = Rows(sample).where(~has_no_values(sample)).values
    names = [name for name, is_used in zip(problem.columns, has_spread, strict=True) if is_used]
    options = problem.options.replace(no_center=False)  # the bulk lies around its mean, whatever the fit subtracts
    problem = problem._replace(options=options, columns=names, is_indicator=problem.is_indicator[columns])
    limits, has_converged = _limits_of_bulk(sample, usual[columns], spread[columns], problem, rows.on_pass)
    warning = f"--robust did not converge: after {MAX_STEPS} steps, rows still came and went. The last step is used."
    return screen._replace(limits=limits), [] if has_converged else [warning]


def _sample(rows: FittedRows, row_count: int, problem: Problem) -> Floats:
    """Draw a seeded sample of the rows by their positions in the table, so that it doesn't depend on the blocks."""
    width = len(problem.columns)
    size = min(row_count, int(np.clip(_SAMPLE_CELLS // width, *_SAMPLE_ROWS)))
    problem.reserve(6 * 8 * size * width, f"--robust on {width:,} columns", "Choose fewer, with --top.")
    chosen = np.sort(np.random.default_rng(0).choice(row_count, size, replace=False, shuffle=False))
    sample, start = np.empty((size, width)), 0
    for values, _ in rows.blocks():
        first, last = np.searchsorted(chosen, (start, start + len(values)))
        sample[first:last] = values[chosen[first:last] - start]
        start += len(values)
    return sample


def _limits_of_bulk(
    sample: Floats, usual: Floats, spread: Floats, problem: Problem, on_step: Callable[[], None]
) -> tuple[BulkLimits, bool]:
    size = int(np.ceil(BULK * len(sample)))
    with np.errstate(over="ignore"):
        is_kept = _smallest(_outlyingness(np.nan_to_num(np.clip((sample - usual) / spread, -1e6, 1e6))), size)
    k = problem.options.k
    if not isinstance(k, int):
        k = decompose_array(Rows(sample).where(is_kept), problem).k
    # With more components than this, the bulk's own distances would be too uncertain to judge by.
    k = min(k, max(size // 5, 1))
    problem = problem.draft(k + _DISCARDED, _TOLERANCE)
    filled, is_present, seen = sample, sample == sample, set()
    for step in range(MAX_STEPS):
        on_step()
        fit = decompose_array(Rows(filled).where(is_kept), problem)
        fit = replace(fit, loadings=fit.loadings[:k])
        scored = fit.score(sample, "impute")
        if not is_present.all():
            filled = scored.centred + fit.scaling.origin
        limits, excess = BulkLimits.of(fit, scored, is_kept, is_present)
        is_kept = _smallest(excess, size)
        if step >= _CONCENTRATION_STEPS:
            is_kept |= excess <= 1
            if is_kept.tobytes() in seen:  # settled, apart from any row that goes in and out at a limit
                return limits, True
            seen.add(is_kept.tobytes())
    return limits, False


def _outlyingness(standardised: Floats) -> Floats:
    """Measure how far out each row is at worst: in one column, towards other rows (Stahel and Donoho), or in length."""
    chosen = np.random.default_rng(0).permutation(len(standardised))[:_DIRECTIONS]
    projections = (standardised[chosen] @ standardised.T).T
    projections[chosen, np.arange(len(chosen))] = 0  # with many columns, every row lies far out in its own direction
    measures = (
        np.abs(standardised).max(axis=1),
        np.abs(_standardise(projections)).max(axis=1),
        np.linalg.norm(standardised, axis=1),
    )
    return np.asarray(_standardise(np.column_stack(measures)).max(axis=1))


def _smallest(values: Floats, count: int) -> Mask:
    is_among = np.zeros(len(values), np.bool_)
    is_among[np.argsort(values, kind="stable")[:count]] = True
    return is_among


def _standardise(values: Floats) -> Floats:
    departures = values - _medians(values)
    spread = _medians(np.abs(departures))
    return departures / np.where(spread > 0, spread, np.inf)


def _medians(values: Floats) -> Floats:
    """Return the median of the values that are present in each column."""
    return medians_along_rows(np.array(values.T, order="C"))
