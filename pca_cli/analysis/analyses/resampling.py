"""Running the bootstrap on the fitted rows, which are grouped at random, or by their time if they have one."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from pca_cli.analysis.analyses.refitting import blas_threads_for_refits
from pca_cli.analysis.interface import Prepared
from pca_cli.arrays import Floats, Mask
from pca_cli.core.bootstrap.intervals import Intervals, Layout, bootstrap
from pca_cli.core.bootstrap.resampling import FEWEST_BLOCKS, Resampling
from pca_cli.core.fit import Fit
from pca_cli.core.fitting.method import Fitted
from pca_cli.core.fitting.passes import RowRule
from pca_cli.core.row_groups import Dealer, DealtRows, standardised
from pca_cli.core.rows import Rows
from pca_cli.errors import PcaError
from pca_cli.recipe.selection.time_column import read_times
from pca_cli.system import memory
from pca_cli.table.block import Block
from pca_cli.table.columns import TimeColumn
from pca_cli.wording import counted, quoted

_MOST_SAMPLED_TIMES = 100_000
_FEWEST_EFFECTIVE_ROWS = 5


def resample(prepared: Prepared, fitted: Fitted, resamples: int) -> tuple[Intervals, list[str]]:
    """Return the intervals, with some sentences on how they were made."""
    run, fit, (_, moments) = prepared.run, prepared.model.fit, fitted.before_imputing
    _require_enough_rows(fit)
    layout = Layout.of(fit, resamples)
    memory.require(layout.needed_bytes, "--bootstrap on this table", "Choose fewer columns or components.")
    run.journal.progress("Bootstrap, dealing the rows into groups")
    rows = _GroupedRows.of(prepared, fitted, layout.groups)
    imputed_shares = 1 - moments.counts / moments.weight if fitted.imputing_steps else None
    layout, is_in_time = layout._replace(groups=rows.groups), rows.starts is not None
    with blas_threads_for_refits(run, fit):
        found = bootstrap(fit, rows.dealt(), layout, resamples, run.journal.progress, is_in_time, imputed_shares)
    run.journal.end_progress()
    if found.resampling.is_too_persistent:
        run.journal.warn(
            f"The rows change too slowly over time for {FEWEST_BLOCKS} blocks of them to be independent, so the "
            "intervals of --bootstrap are too narrow. If the series wander, fit their changes, with --diff."
        )
    return found, [_how_resampled(rows, found.resampling, fit), *_what_stays_fixed(fitted)]


class _GroupedRows(NamedTuple):
    """The fitted rows, and the groups that they fall into."""

    prepared: Prepared
    fitted: Fitted
    groups: int
    time: TimeColumn | None
    starts: Floats | None  # the time at which each group starts; None if the groups are random

    @classmethod
    def of(cls, prepared: Prepared, fitted: Fitted, most_groups: int) -> "_GroupedRows":
        """Plan the groups. If the rows have a time, this takes a pass to cut it into stretches with as many rows each.

        Rows that share a time stay together, whatever their order in the file.
        """
        rows = cls(prepared, fitted, most_groups, prepared.columns.time, None)
        if rows.time is None:
            return rows
        times = np.sort(rows._sample_of_times(rows.time))
        if len(starts := np.unique(times)) > most_groups:
            starts = np.unique(times[np.arange(most_groups) * len(times) // most_groups])
        return rows._replace(groups=len(starts), starts=starts) if len(starts) >= FEWEST_BLOCKS else rows

    def dealt(self) -> Iterator[DealtRows]:
        """Make a pass over the rows. A row that has no time goes to a random group."""
        fit, fitted, done = self.prepared.model.fit, self.fitted, 0
        time, dealer = None if self.starts is None else self.time, Dealer(fit.rows, self.groups)
        missing = "impute" if fitted.imputing_steps else None
        read = partial(_read, fit, fitted.moments.mean_weight, missing, RowRule(fitted.is_outlying), time)
        for values, weights, times in self.prepared.rows.map(read):
            groups = dealer.deal(len(values))
            if time is not None and self.starts is not None:
                times = _ordering(time, times, done)
                groups = np.where(np.isnan(times), groups, np.searchsorted(self.starts[1:], times, "right"))
            done += len(values)
            yield DealtRows(values, weights, groups)

    def _sample_of_times(self, time: TimeColumn) -> Floats:
        step, done, sample = math.ceil(self.fitted.fit.rows / _MOST_SAMPLED_TIMES), 0, []
        for times in self.prepared.rows.map(partial(_times, RowRule(self.fitted.is_outlying), time)):
            chosen = _ordering(time, times, done)[-done % step :: step]
            sample.append(chosen[~np.isnan(chosen)])
            done += len(times)
        return np.concatenate(sample)


def _ordering(time: TimeColumn, times: Floats, rows_before: int) -> Floats:
    """Return numbers that put a block's rows in order. Times of day come round again, so the rows' places stand in."""
    return np.arange(rows_before, rows_before + len(times), dtype=np.float64) if time.kind == "clock" else times


def _read(
    fit: Fit, mean_weight: float, missing: str | None, rule: RowRule, time: TimeColumn | None, block: Block
) -> tuple[Floats, Floats, Floats]:
    """Return the standardised values, the weights and any times of a block's fitted rows."""
    values, weights = standardised(fit, mean_weight, rule.apply(Rows(*block.training_rows())), missing)
    return values, weights, np.empty(0) if time is None else _times(rule, time, block)


def _times(rule: RowRule, time: TimeColumn, block: Block) -> Floats:
    """Return the times of a block's fitted rows."""
    offered: Mask | slice = slice(None) if block.fitted is None else block.fitted
    return read_times(block, time)[offered][rule.keeps(Rows(*block.training_rows()))]


def _require_enough_rows(fit: Fit) -> None:
    if fit.rows < FEWEST_BLOCKS:
        raise PcaError(
            f"--bootstrap needs {FEWEST_BLOCKS} rows or more to resample, and the fit has {fit.rows}.\n"
            "Fit more rows, or leave out --bootstrap."
        )
    if fit.effective_rows < _FEWEST_EFFECTIVE_ROWS:
        raise PcaError(
            f"--bootstrap can't resample these rows: a few of them hold so much of the weight that all count as only "
            f"{fit.effective_rows:.1f} equal ones.\nLeave out the heaviest rows, with --filter, or leave out --weights."
        )
    if fit.k > fit.rows // 2:
        raise PcaError(
            f"--bootstrap can't refit {fit.k} components: a resample of {fit.rows} rows holds too few different ones.\n"
            f"Give -k {fit.rows // 2} or fewer."
        )


def _how_resampled(rows: _GroupedRows, resampling: Resampling, fit: Fit) -> str:
    if rows.time is not None and rows.starts is not None:
        size = counted(round(fit.rows / resampling.groups * resampling.block), "row")
        return (
            f"The rows were resampled in blocks of about {size}, in the order of {quoted(rows.time.name)}. If they are "
            "independent, give --time none."
        )
    how = "one by one" if rows.groups == fit.rows else f"in {rows.groups:,} random groups"
    if rows.time is None:
        return f"The rows were taken to be independent, and resampled {how}."
    return f"{quoted(rows.time.name)} has too few different times for blocks, so the rows were resampled {how}."


def _what_stays_fixed(fitted: Fitted) -> list[str]:
    sentences, (_, moments) = [], fitted.before_imputing
    if moments.gaps:
        effect = "imputing tends to strengthen" if fitted.imputing_steps else "filling with means weakens"
        share = moments.gaps / (moments.rows * len(fitted.columns))
        sentences.append(
            f"Gaps make up {100 * share:.2g}% of the cells. The intervals are those of the filled table, and don't "
            f"allow for the bias of filling: {effect} the correlations."
        )
    if fitted.set_aside:
        sentences.append("The rows that --robust set aside are in no resample.")
    return sentences
