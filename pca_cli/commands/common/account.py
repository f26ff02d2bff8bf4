"""What every command says of its input: how it was read, what was done to it, and what became of each row."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pca_cli.commands.common.run import Run
from pca_cli.errors import PcaError
from pca_cli.present.results import show_ledger
from pca_cli.recipe.steps.filter import Filters
from pca_cli.recipe.steps.group.step import Group
from pca_cli.recipe.steps.join import Join
from pca_cli.recipe.steps.missing import Missing, cell_names
from pca_cli.recipe.steps.select.step import Select
from pca_cli.recipe.steps.step import PreparingStep, Step
from pca_cli.table.columns import Columns
from pca_cli.wording import by_reason, counted, either, listing, printable, quoted

Entries = list[tuple[str, int]]  # each line of the account of the rows, with its count

_MOST_LISTED = 30
_FILLED = {"mean": "incomplete, filled with means", "impute": "incomplete, filled by imputation"}


def describe_input(run: Run, steps: Sequence[Step], columns: Columns) -> None:
    """Call this once the input has been read, since only then is all of it known."""
    say, inputs = run.say, run.reader.inputs
    say.end_progress()
    _notes(run, "Read", inputs.notes)
    _notes(run, "Dates", [f"{name} is read as {form}" for name, form in run.reader.compiler.dates.formats.items()])
    say.note("Columns", _in_short(columns.fitted))
    if columns.left_out:
        say.note("Left out", by_reason(columns.left_out))
    _notes(run, "Steps", described([step for step in steps if inputs.joined or not isinstance(step, Join)]))
    from_steps = [
        text for step in steps if isinstance(step, PreparingStep) for text in step.warnings(run.ledger.tallies)
    ]
    for warning in (*inputs.warnings, *run.ledger.warnings, *from_steps):
        say.warn(warning)


def described(steps: Sequence[Step]) -> list[str]:
    """Filters are left to the account of the rows, which gives their counts too."""
    lines, group = list[str](), next((step for step in steps if isinstance(step, Group)), None)
    for step in steps:
        lines += [] if isinstance(step, Filters) else step.describe()
        lines += group.describe_weights(step.weights) if group and isinstance(step, Select) else []
    return lines


def worst_columns(run: Run, columns: Columns) -> str:
    gaps, names = run.ledger.tallies.get("gaps", np.zeros(0)), cell_names(columns)
    worst = np.argsort(-gaps, kind="stable")[:3].tolist()
    return ", ".join(f"{printable(names[at], 60)} ({gaps[at]:,})" for at in worst if gaps[at])


def judge_gaps(run: Run, missing: Missing, columns: Columns) -> None:
    """Incomplete rows are passed over in silence only when the user has said what to do with them."""
    rows, incomplete, unscored = map(run.ledger.count, ("shaped", "incomplete", "unscored"))
    if missing.fills_gaps and unscored:
        cause = "have no values, or lost them all to a gap in a step that needs whole rows"
        run.say.warn(f"{unscored:,} of {rows:,} rows {cause}, and get no scores.")
    if missing.rule is not None or not incomplete:
        return
    worst = f"The columns with most missing: {worst_columns(run, columns)}."
    can_fill = run.ledger.count("unfillable") * 2 <= incomplete
    if incomplete * 2 > rows:
        complete = rows - incomplete - run.ledger.count("without_earlier_row")
        is_fitting = run.options.saved.model is None
        fixes = _ways_to_fewer_gaps(run, columns, can_fill)
        fixes += ["fill the gaps with --missing impute or mean"] * can_fill
        fixes += ["name columns to leave out with --exclude"] * is_fitting
        fixes += ["use only the complete rows with --missing skip or drop"] * (complete >= 2 or not is_fitting)
        raise PcaError(f"Only {complete:,} of {counted(rows, 'row')} are complete. {worst}\n{either(*fixes)}")
    fixes = ["choose what happens to them with --missing"]
    if not can_fill:
        fixes = [*_ways_to_fewer_gaps(run, columns, can_fill), "accept that with --missing skip or drop"]
    run.say.warn(f"{incomplete:,} of {rows:,} rows are incomplete, and get no scores. {worst} {either(*fixes)}")


def _ways_to_fewer_gaps(run: Run, columns: Columns, can_fill: bool) -> list[str]:
    """--max-missing is offered only with a share that is sure to leave most of the columns and of the rows."""
    options, tallies, rows = run.options, run.ledger.tallies, run.ledger.count("shaped")
    fixes = ["read values below a limit as half of it with --below-limit 0.5"]
    fixes *= options.read.below_limit == "missing" and not can_fill
    if options.saved.model is not None or tallies.get("rows_without_norm") or tallies.get("cells_without_log"):
        return fixes
    gaps, is_number = tallies["gaps"], ~columns.is_indicator
    # With these options, --max-missing would count the gaps otherwise than they were counted here.
    is_inexact = options.prepare.diff or options.prepare.top or options.columns.weights or options.columns.fit_on
    for share in (0,) if is_inexact else (0.5, 0.2, 0.1, 0.05, 0):
        dropped = is_number & (gaps > share * rows)
        if 0 < dropped.sum() <= min(is_number.sum() / 2, len(gaps) - 2) and gaps[~dropped].sum() * 4 <= rows:
            return [*fixes, f"leave out the worst columns with --max-missing {share}"]
    return fixes


def reading_entries(run: Run, steps: Sequence[Step]) -> Entries:
    tally = run.ledger.tallies["reading"]
    skipped = (("blank, skipped", tally.blank), ("repeats of the header, skipped", tally.repeated_headers))
    entries = [*(entry for entry in skipped if entry[1]), ("read", tally.rows)]
    for step in steps:
        if isinstance(step, Filters):
            entries += [(f"dropped {why}", count) for why, count in zip(step.reasons(), tally.dropped, strict=True)]
        if isinstance(step, Group):
            entries.append((f"groups, from {tally.rows - sum(tally.dropped):,} rows", run.ledger.count("shaped")))
    return entries


def account_for_rows(run: Run, steps: Sequence[Step], more: Entries, written: int | None) -> Entries:
    """Print what became of the rows. `more` has the command's own counts."""
    rule = next(step.rule for step in steps if isinstance(step, Missing))
    earliest, incomplete, unscored = map(run.ledger.count, ("without_earlier_row", "incomplete", "unscored"))
    fate = "dropped" if rule == "drop" else "left unscored"
    gaps = (
        (f"the earliest, with no row before it, {fate}", earliest),
        (_FILLED.get(rule or "", ""), incomplete - unscored),
        (f"incomplete, {fate}", unscored),
    )
    entries = [*reading_entries(run, steps), *(entry for entry in gaps if entry[1]), *more]
    if written is not None:
        entries.append(("written" if run.out.preview is None else "in the result", written))
    show_ledger(run.say, entries)
    return entries


def summarise(
    run: Run, steps: Sequence[Step], columns: Columns, results: dict[str, Any], written: int = 0, **counts: int
) -> dict[str, Any]:
    """The content of --summary. `counts` adds to the counts of the rows."""
    tally = run.ledger.tallies["reading"]
    rows = {
        "read": tally.rows,
        "filtered": sum(tally.dropped),
        "groups": run.ledger.count("shaped") if any(isinstance(step, Group) for step in steps) else None,
        "blank": tally.blank,
        "incomplete": run.ledger.count("incomplete"),
        "fitted": 0,
        "set_aside": 0,
        "written": written,
    }
    names = ["transpose"] * bool(run.reader.reading.options.transpose)
    names += [name for step in steps if step.describe() for name in step.summary_names]
    return {
        "rows": rows | counts,
        "steps": names,
        **results,
        "left_out": dict(columns.left_out),
        "warnings": run.say.warnings,
    }


def _notes(run: Run, topic: str, notes: Sequence[str]) -> None:
    for place, note in enumerate(notes):
        run.say.note("" if place else topic, note)


def _in_short(names: Sequence[str]) -> str:
    if len(names) <= _MOST_LISTED:
        return f"{len(names):,} used: {listing(names, _MOST_LISTED)}"
    return f"{len(names):,} used, from {quoted(names[0])} to {quoted(names[-1])}"
