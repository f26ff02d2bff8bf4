"""Flagging the rows that don't fit a model, and judging the batch."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from pca_cli.analysis.account import account_for_rows, describe_input
from pca_cli.analysis.analyse import reading_of_new_rows
from pca_cli.analysis.analyses.calibration import training_limits
from pca_cli.analysis.analyses.explored_rows import ExplorerAnalysis
from pca_cli.analysis.analyses.judging import Judge, Verdicts
from pca_cli.analysis.analyses.outliers import Alarm, Causes, Outliers
from pca_cli.analysis.analyses.plot_sample import PlotSampleAnalysis
from pca_cli.analysis.components import chosen_axes
from pca_cli.analysis.finding import Deferred, Finding
from pca_cli.analysis.gaps import worst_columns
from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.analysis.model import Model
from pca_cli.analysis.monitor.alarms import Monitor
from pca_cli.analysis.monitor.blanks import FEWEST_BLANK_ROWS, Blanks
from pca_cli.analysis.monitor.courses import CourseAnalysis
from pca_cli.analysis.monitor.examining import Examined, Examiner
from pca_cli.analysis.monitor.live import LiveAlarms
from pca_cli.analysis.monitor.runs import PlacedRuns, with_placed_runs
from pca_cli.analysis.monitor.unreadable import UnreadableWarnings
from pca_cli.analysis.result import Result
from pca_cli.analysis.run import Run
from pca_cli.analysis.writing import added_up, require_no_clash, write_rows
from pca_cli.core import limits
from pca_cli.core.calibration import Calibration
from pca_cli.core.monitoring.shift import ShiftTest
from pca_cli.engine.stream import itself
from pca_cli.options import Options
from pca_cli.read.sources import Input
from pca_cli.recipe.reader import Reading
from pca_cli.recipe.recipe import apply_recipe
from pca_cli.recipe.steps.missing import Missing, cell_names
from pca_cli.table.columns import Columns
from pca_cli.wording import counted, listing
from pca_cli.write.writers.tables import TableWriter

VERDICTS = ["T2", "Q", "outlier", "cause"]
_MUCH_WIDER = 3


def reading_for_check(model: Model, options: Options) -> Reading:
    """Say how to read the rows to check. An empty row between others counts, since every sensor may have failed."""
    return reading_of_new_rows(model, options)._replace(empty_rows="between_rows")


def check(run: Run, model: Model, writers: Sequence[TableWriter] = ()) -> Result:
    """Judge each new row in one pass, hand the verdicts to the writers, and decide whether to raise the alarm."""
    prepared = _prepare(run, model)
    recipe, columns, journal = prepared.model.recipe, prepared.columns, run.journal
    require_no_clash(columns.kept, VERDICTS)
    batch = _Batch(prepared)
    examiner = batch.examiner
    rows, names = examiner.with_streaks(prepared.rows), [*columns.kept, *VERDICTS]
    written = write_rows(run, rows, writers, names, examiner.examine, batch.add)

    outliers = batch.outliers()
    describe_input(run, recipe.steps, columns)
    journal.note("Limits", _describe_limits(batch.calibration))
    if outliers.widening:
        journal.note("", outliers.widening)
    _warn_of_gaps(run, recipe.missing, columns, batch.unreadable.rows)
    if warning := batch.blanks.new_warning(more_to_come=False):
        journal.warn(warning)
    _warn_of_what_raised_no_alarm(run, batch.monitor, outliers.alarm)
    account = account_for_rows(run, recipe, [("checked", outliers.rows), ("outliers", outliers.count)], written)
    return Result.of(prepared, account, [outliers, *batch.conclusions()])


def _prepare(run: Run, model: Model) -> Prepared:
    """Run the model's recipe on the rows, so that none is lost for its gaps and each can be placed."""
    model = model.for_new_rows(run.options)
    if not model.recipe.missing.fills_gaps and run.options.prepare.missing != "error":
        model = model._replace(recipe=model.recipe.with_step(Missing("skip")))
    passing = run.pass_through()._replace(names_rows=True, passes_bad_cells=any(map(_is_stream, run.reader.given)))
    observe = itself if training_limits(model).runs is None else with_placed_runs
    return Prepared(run, model, apply_recipe(run.reader, model.recipe, passing, observe))


class _Batch:
    """Follows the examined blocks in their order."""

    def __init__(self, prepared: Prepared) -> None:
        run, model, columns = prepared.run, prepared.model, prepared.columns
        fit, options, seen = model.fit, run.options.check, training_limits(model).calibration
        are_several = len(run.reader.given) > 1
        inputs = f"{run.reader.source.name} and the other inputs" if are_several else run.reader.source.name
        self._prepared, self._run = prepared, run
        self.calibration = None if options.limits == "textbook" else seen

        t2_limit, q_limit = limits.for_new_rows(fit, self.calibration, 1 - options.confidence)
        judge = Judge(fit, columns, options.confidence, t2_limit, q_limit, are_several, is_check=True)
        shift_tests = ShiftTest.for_each_distance(fit, seen, 1 - options.confidence)
        chosen_axes(run.options.plots, fit.k)  # so that a wrong --axes stops the run before any row is written
        analyses = _analyses(prepared, judge)
        follows_gaps = model.recipe.missing.fills_gaps
        self.examiner = Examiner(judge, shift_tests, options, run.wanted.worst_rows, follows_gaps, analyses)

        new_monitor = partial(Monitor, model, self.calibration, options, judge, shift_tests, inputs)
        self.monitor = new_monitor()
        self.blanks = Blanks(model, columns, inputs)
        self.unreadable = UnreadableWarnings(run.journal)
        self._live = LiveAlarms(run, new_monitor, self.monitor)
        self._verdicts = Verdicts(0, 0, [])
        self._totals: list[Any] = [None] * len(analyses)
        self._causes: Causes | None = None

    def add(self, examined: Examined) -> None:
        self.unreadable.add(examined.unreadable)
        self.monitor.add(examined.evidence)
        self._live.add(examined.evidence)
        if examined.gaps is not None:
            self.blanks.add(examined.gaps)
            if self._run.has_paused() and (warning := self.blanks.new_warning(more_to_come=True)):
                self._run.journal.warn(warning)
        self._verdicts += examined.verdicts
        self._totals = list(map(added_up, self._totals, examined.parts))
        self._causes = added_up(self._causes, examined.causes)

    def outliers(self) -> Outliers:
        """Give the verdict on the whole batch."""
        return replace(
            self.examiner.judge.outliers(self._verdicts),
            alarm=self.monitor.alarm(self._run.ledger.find(PlacedRuns)),
            first_live_alarm=self._live.first,
            causes=self._causes,
            consecutive=self.examiner.options.consecutive,
            widening=_describe_widening(self.examiner.judge),
        )

    def conclusions(self) -> list[Finding | Deferred | None]:
        analyses = zip(self.examiner.analyses, self._totals, strict=True)
        return [analysis.conclude(total, self._prepared) for analysis, total in analyses]


def _analyses(prepared: Prepared, judge: Judge) -> list[Analysis]:
    """List what gathers rows for the plots and the report."""
    explorer = ExplorerAnalysis.plan(prepared)
    planned = (
        PlotSampleAnalysis.plan(prepared),
        CourseAnalysis.plan(prepared),
        explorer and replace(explorer, judge=judge),
    )
    return [analysis for analysis in planned if analysis is not None]


def _is_stream(given: Input) -> bool:
    """Tell whether an input is stdin or a named pipe, which can't be corrected and checked again."""
    return isinstance(given, str) and (given == "-" or Path(given).is_fifo())


def _describe_widening(judge: Judge) -> str:
    """Say which limits are many times the textbook's, or return an empty text."""
    textbook = limits.for_new_rows(judge.fit, None, 1 - judge.confidence)
    ratios = {"T²": judge.t2_limit / textbook.t2}
    if judge.q_limit is not None and textbook.q:
        ratios["Q"] = judge.q_limit / textbook.q
    wide = [f"the limit on {name} to {ratio:.1f} times" for name, ratio in ratios.items() if ratio > _MUCH_WIDER]
    if not wide:
        return ""
    return (
        f"Calibration has widened {' and '.join(wide)} the textbook's, so a row must be far out to be flagged. "
        "Train on more rows, or with --robust if some are abnormal."
    )


def _describe_limits(calibration: Calibration | None) -> str:
    if calibration is None:
        return "the textbook's, for new rows"
    how = " under cross-validation" if calibration.cross_validated else ""
    return f"for new rows, widened to what the training rows showed{how}"


def _warn_of_gaps(run: Run, missing: Missing, columns: Columns, unreadable_rows: int) -> None:
    """Warn of the rows and the columns that gaps left unchecked. Unreadable rows have had their own warning."""
    rows, unscored = run.row_counts.rows - run.earliest_rows, run.row_counts.unscored
    if not rows:
        run.journal.warn(
            "No row was checked. Under --diff, a batch must also hold the row before the first one to check."
        )
    elif not missing.fills_gaps and unscored > unreadable_rows:
        run.journal.warn(
            f"{counted(unscored, 'incomplete row')}, counted as outliers. The columns with most missing: "
            f"{worst_columns(run, columns)}. To judge such rows by the cells that they have, add --missing impute."
        )
    elif unscored > unreadable_rows:
        run.journal.warn(f"{counted(unscored, 'incomplete row')} had too few values to judge, and counted as outliers.")
    if missing.fills_gaps and rows >= FEWEST_BLANK_ROWS:
        names = cell_names(columns)
        if dead := [names[at] for at in np.flatnonzero(run.row_counts.gaps_by_column(columns) == rows)]:
            run.journal.warn(f"These columns have no values at all, so they went unchecked: {listing(dead)}.")


def _warn_of_what_raised_no_alarm(run: Run, monitor: Monitor, alarm: Alarm | None) -> None:
    if (moved := monitor.moved()) and (alarm is None or moved not in alarm.reasons):
        run.journal.warn(moved)
    if run.options.check.max_outliers is None:
        return
    if frozen := monitor.frozen(run.ledger.find(PlacedRuns)):
        run.journal.warn(f"{frozen.sentence} That began at {frozen.onset}.")
    if alarm is None and (shift := monitor.shift()):
        run.journal.warn(str(shift))
