"""pca check: flag the rows that don't fit a model, and judge the batch."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from pca_cli.commands.common.account import account_for_rows, describe_input, summarise, worst_columns
from pca_cli.commands.common.fitting import components_of
from pca_cli.commands.common.judging import Judge
from pca_cli.commands.common.plotting.drawing import chosen_axes, draw, findings_of
from pca_cli.commands.common.plotting.plot_sample import Sampler
from pca_cli.commands.common.run import Call, Run, open_run
from pca_cli.commands.common.scoring import fit_summary
from pca_cli.commands.common.writing import require_no_clash, write_rows
from pca_cli.commands.monitoring.alarms import Monitor
from pca_cli.commands.monitoring.blanks import FEWEST_BLANK_ROWS, Blanks
from pca_cli.commands.monitoring.examining import Examiner
from pca_cli.commands.monitoring.live import LiveAlarms
from pca_cli.commands.monitoring.runs import with_placed_runs
from pca_cli.commands.monitoring.unreadable import UnreadableWarnings
from pca_cli.core import limits
from pca_cli.core.calibration import Calibration
from pca_cli.core.monitoring.shift import ShiftTest
from pca_cli.model.loading import model_from
from pca_cli.present.outliers import Alarm
from pca_cli.present.results import show_outliers
from pca_cli.read.sources import Input
from pca_cli.recipe.recipe import Recipe, apply_recipe
from pca_cli.recipe.steps.missing import Missing, cell_names
from pca_cli.table.columns import Columns
from pca_cli.wording import counted, listing

VERDICTS = ["T2", "Q", "outlier", "cause"]
_MUCH_WIDER = 3


def check(call: Call) -> tuple[Recipe, Columns, dict[str, Any]]:
    options, say, model = call.options.check, call.say, model_from(call.options.saved.model)
    fit, calibration = model.fit, None if options.limits == "textbook" else model.calibration
    recipe = model.recipe.for_new_rows(call.options)
    if not recipe.missing.fills_gaps and call.options.prepare.missing != "error":
        recipe = recipe.with_step(Missing("skip"))  # so that every incomplete row is written, as an outlier
    with open_run(call, recipe.reading(call.options.join)._replace(live=True, empty_rows="between_rows")) as run:
        passing = run.pass_through()._replace(names_rows=True, passes_bad_cells=any(map(_is_stream, call.inputs)))
        dataset = apply_recipe(run.reader, recipe, passing, None if model.runs is None else with_placed_runs)
        columns, draws = dataset.columns, run.out.draws
        require_no_clash(run, columns.kept, VERDICTS)

        t2_limit, q_limit = limits.for_new_rows(fit, calibration, 1 - options.confidence)
        judge = Judge(fit, columns, options.confidence, t2_limit, q_limit, len(call.inputs) > 1, is_check=True)
        sampler = Sampler(fit, chosen_axes(run, fit.k), columns)
        sample = sampler.gather if draws else None
        shift_tests = ShiftTest.for_each_distance(fit, model.calibration, 1 - options.confidence)
        examiner = Examiner(judge, shift_tests, options, draws or say.is_heard, recipe.missing.fills_gaps, sample)
        inputs = run.reader.source.name
        if len(call.inputs) > 1:
            inputs += " and the other inputs"
        new_monitor = partial(Monitor, model, calibration, options, judge, shift_tests, inputs)
        monitor = new_monitor()
        live, blanks = LiveAlarms(run, new_monitor, monitor), Blanks(model, columns, inputs)

        unreadable = UnreadableWarnings(say)

        def follow(gathered: dict[str, Any]) -> None:
            if "unreadable" in gathered:
                unreadable.add(gathered.pop("unreadable"))
            monitor.add(evidence := gathered.pop("evidence"))
            live.add(evidence)
            if "gaps" in gathered:
                blanks.add(gathered.pop("gaps"))
                if run.has_paused() and (warning := blanks.new_warning(more_to_come=True)):
                    say.warn(warning)

        dataset, names = examiner.with_streaks(dataset), [*columns.kept, *VERDICTS]
        written, totals = write_rows(run, dataset, names, examiner.examine, follow)
        alarm = monitor.alarm(run.ledger.tallies.get("runs"))
        outliers = replace(
            judge.outliers(totals["verdicts"]),
            alarm=alarm,
            causes=totals.get("causes"),
            consecutive=options.consecutive,
            widening=_describe_widening(judge),
        )

        describe_input(run, recipe.steps, columns)
        say.note("Limits", _describe_limits(calibration))
        if outliers.widening:
            say.note("", outliers.widening)
        _warn_of_gaps(run, recipe.missing, columns, unreadable.rows)
        if warning := blanks.new_warning(more_to_come=False):
            say.warn(warning)
        _warn_of_what_raised_no_alarm(run, monitor, alarm)
        counts = [("checked", outliers.rows), ("outliers", outliers.count)]
        entries = account_for_rows(run, recipe.steps, counts, written)
        show_outliers(say, outliers)
        if alarm is None and outliers.are_too_many:
            say.line("  That is far more than chance would give: the rows have changed, or the limits don't suit them.")
        components = components_of(fit, columns.fitted, model.prefix)
        if draws:
            points = sampler.points(totals["sample"])
            draw(
                run,
                findings_of(run, recipe.steps, entries, components, points, outliers=outliers, fitted_rows=fit.rows),
            )
        found = {"outliers": outliers.count, "t2_limit": t2_limit, "q_limit": q_limit} | _alarm_summary(alarm)
        summary = summarise(run, recipe.steps, columns, found | fit_summary(fit, components), written)
        run.out.publish(say, summary)
    _announce(run, alarm, live.first)
    return recipe, columns, summary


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
    rows, unscored = run.ledger.count("shaped") - run.ledger.count("without_earlier_row"), run.ledger.count("unscored")
    if not rows:
        run.say.warn("No row was checked. Under --diff, a batch must also hold the row before the first one to check.")
    elif not missing.fills_gaps and unscored > unreadable_rows:
        run.say.warn(
            f"{counted(unscored, 'incomplete row')}, counted as outliers. The columns with most missing: "
            f"{worst_columns(run, columns)}. To judge such rows by the cells that they have, add --missing impute."
        )
    elif unscored > unreadable_rows:
        run.say.warn(f"{counted(unscored, 'incomplete row')} had too few values to judge, and counted as outliers.")
    if missing.fills_gaps and rows >= FEWEST_BLANK_ROWS:
        names = cell_names(columns)
        if dead := [names[at] for at in np.flatnonzero(run.ledger.tallies.get("gaps", 0) == rows)]:
            run.say.warn(f"These columns have no values at all, so they went unchecked: {listing(dead)}.")


def _warn_of_what_raised_no_alarm(run: Run, monitor: Monitor, alarm: Alarm | None) -> None:
    if (moved := monitor.moved()) and (alarm is None or moved not in alarm.reasons):
        run.say.warn(moved)
    if run.options.check.max_outliers is None:
        return
    if frozen := monitor.frozen(run.ledger.tallies.get("runs")):
        run.say.warn(f"{frozen.sentence} That began at {frozen.onset}.")
    if alarm is None and (shift := monitor.shift()):
        run.say.warn(str(shift))


def _alarm_summary(alarm: Alarm | None) -> dict[str, Any]:
    onset = alarm and alarm.onset
    return {
        "alarm": alarm is not None,
        "alarm_reason": alarm and str(alarm),
        "alarm_onset": onset and (onset.line if onset.time is None else onset.time),
        "alarm_file": onset and onset.file,
        "alarm_line": onset and onset.line,
        "alarm_columns": [] if alarm is None else list(alarm.columns),
    }


def _announce(run: Run, alarm: Alarm | None, announced: Alarm | None) -> None:
    """Print the verdict on the batch. `announced` is an alarm that was printed while the rows were still arriving."""
    say, report = run.say, run.out.files.get("report")
    say.line()
    if alarm is None:
        (say if announced is None else say.always).line(
            ("No alarm: ", "bold green"), "taken as a whole, this batch is within what the model allows."
        )
    elif announced is None or announced.onset != alarm.onset or report is not None:
        say.alert("alarm", str(alarm) + ("" if report is None else f" The report is {report.name}."))
    else:
        say.line(("The alarm still holds. ", "bold red"), str(alarm))
