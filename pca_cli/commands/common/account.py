"""What every command says of its input: how it was read, what was done to it, and what became of each row."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.commands.common.run import Run
from pca_cli.errors import PcaError
from pca_cli.present.results import show_ledger
from pca_cli.recipe.steps.filter import Filters
from pca_cli.recipe.steps.group.step import Group
from pca_cli.recipe.steps.join import Join
from pca_cli.recipe.steps.missing import Missing, cell_names
from pca_cli.recipe.steps.select.step import Select
from pca_cli.recipe.steps.step import PreparingStep, Step
from pca_cli.table.censored import Censored
from pca_cli.table.columns import Columns
from pca_cli.wording import by_reason, counted, either, listing, printable, quoted

Entries = list[tuple[str, int]]  # each line of the account of the rows, with its count

FEWEST_NEW_ROWS = 20  # in a shorter batch, most of a column may be missing or censored by chance
_MOST_LISTED = 30
_FILLED = {"mean": "incomplete, filled with means", "impute": "incomplete, filled by imputation"}


def describe_input(run: Run, steps: Sequence[Step], columns: Columns) -> None:
    """Say how the input was read and prepared, and give its warnings. Call this once all of it has been read."""
    say, inputs = run.say, run.reader.inputs
    say.end_progress()
    _notes(run, "Read", inputs.notes)
    _notes(run, "Dates", [f"{name} is read as {form}" for name, form in run.reader.compiler.dates.formats.items()])
    say.note("Columns", _in_short(columns.fitted))
    if columns.left_out:
        say.note("Left out", by_reason(columns.left_out))
    _notes(run, "Steps", described([step for step in steps if inputs.joined or not isinstance(step, Join)]))
    _describe_censoring(run)
    from_steps = [
        text for step in steps if isinstance(step, PreparingStep) for text in step.warnings(run.ledger.tallies)
    ]
    for warning in (*inputs.warnings, *run.ledger.warnings, *from_steps):
        say.warn(warning)


def _describe_censoring(run: Run) -> None:
    """Count the cells that --below-limit read, and warn of the columns that are mostly such cells."""
    censored: Censored = run.ledger.tallies.get("censored", Censored())
    if not censored.cells:
        return
    rows = censored.rows
    worst = sorted(censored.cells, key=lambda name: -censored.cells[name])
    counts = [f"{printable(name, 40)} ({censored.cells[name]:,})" for name in worst]
    total = counted(sum(censored.cells.values()), "cell")
    run.say.note("Censored", f"{total} gave only a limit, in {counted(rows, 'row')}: {listing(counts)}")
    is_fitting = run.options.saved.model is None
    mostly = [count for name, count in zip(worst, counts, strict=True) if censored.cells[name] * 2 > rows]
    if mostly and (is_fitting or rows >= FEWEST_NEW_ROWS):
        warning = f"Over half of the {rows:,} rows give only a limit for {listing(mostly)}."
        if is_fitting:
            warning += " Such a column says little more than whether it was detected. Leave it out with --exclude."
        run.say.warn(warning)


def censored_cells(run: Run, columns: Columns) -> Floats | None:
    """Count the cells of each fitted column that --below-limit read. Returns None without that option."""
    if run.options.read.below_limit is None:
        return None
    censored: Censored = run.ledger.tallies.get("censored", Censored())
    return np.array([censored.cells.get(name, 0) for name in columns.fitted], np.float64)


def described(steps: Sequence[Step]) -> list[str]:
    """Describe the steps. Filters are left to the account of the rows, which gives their counts too."""
    lines, group = list[str](), next((step for step in steps if isinstance(step, Group)), None)
    for step in steps:
        if not isinstance(step, Filters):
            lines += step.describe()
        if group and isinstance(step, Select):
            lines += group.describe_weights(step.weights)
    return lines


def worst_columns(run: Run, columns: Columns) -> str:
    gaps, names = run.ledger.tallies.get("gaps", np.zeros(0)), cell_names(columns)
    worst = np.argsort(-gaps, kind="stable")[:3].tolist()
    return ", ".join(f"{printable(names[at], 60)} ({gaps[at]:,})" for at in worst if gaps[at])


def judge_gaps(run: Run, missing: Missing, columns: Columns) -> None:
    """Warn of the rows that get no score, or stop if most do and the user hasn't said what to do with gaps."""
    rows, incomplete, unscored = map(run.ledger.count, ("shaped", "incomplete", "unscored"))
    if missing.fills_gaps and unscored:
        cause = "have no numbers, or lost them all to a gap in a step that needs whole rows"
        run.say.warn(f"{unscored:,} of {rows:,} rows {cause}, and get no scores.")
    if missing.rule is not None or not incomplete:
        return
    worst = f"The columns with most missing: {worst_columns(run, columns)}."
    can_fill = run.ledger.count("unfillable") * 2 <= incomplete
    if incomplete * 2 > rows:
        complete = rows - incomplete - run.ledger.count("without_earlier_row")
        is_fitting = run.options.saved.model is None
        fixes = _ways_to_fewer_gaps(run, columns, can_fill)
        if can_fill:
            fixes.append("fill the gaps with --missing impute or mean")
        if is_fitting:
            fixes.append("name columns to leave out with --exclude")
        if complete >= 2 or not is_fitting:
            fixes.append("use only the complete rows with --missing skip or drop")
        raise PcaError(f"Only {complete:,} of {counted(rows, 'row')} are complete. {worst}\n{either(*fixes)}")
    fixes = ["choose what happens to them with --missing"]
    if not can_fill:
        fixes = [*_ways_to_fewer_gaps(run, columns, can_fill), "accept that with --missing skip or drop"]
    run.say.warn(f"{incomplete:,} of {rows:,} rows are incomplete, and get no scores. {worst} {either(*fixes)}")


def _ways_to_fewer_gaps(run: Run, columns: Columns, can_fill: bool) -> list[str]:
    """List the options that would leave fewer gaps. --max-missing gets a share that is sure to leave most rows."""
    options, tallies, rows = run.options, run.ledger.tallies, run.ledger.count("shaped")
    fixes = []
    if options.read.below_limit == "missing" and not can_fill:
        fixes.append("read values below a limit as half of it with --below-limit 0.5")
    if options.saved.model is not None or tallies.get("rows_without_norm") or tallies.get("cells_without_log"):
        return fixes
    gaps, is_number = tallies["gaps"], ~columns.is_indicator
    # With these options, --max-missing would count the gaps otherwise than they were counted here.
    is_weighted = options.columns.weights or run.reader.source.declares.weights
    is_inexact = options.prepare.diff or options.prepare.top or options.columns.fit_on or is_weighted
    for share in (0,) if is_inexact else (0.5, 0.2, 0.1, 0.05, 0):
        dropped = is_number & (gaps > share * rows)
        if 0 < dropped.sum() <= min(is_number.sum() / 2, len(gaps) - 2) and gaps[~dropped].sum() * 4 <= rows:
            return [*fixes, f"leave out the worst columns with --max-missing {share}"]
    complete = np.count_nonzero(is_number & (gaps == 0))
    if complete >= 2 and gaps[is_number].any() and gaps[~is_number].sum() * 4 <= rows:
        fixes.append(f"keep only the {complete:,} complete columns, of {is_number.sum():,}, with --max-missing 0")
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
    """Make the content of --summary. `counts` adds to the counts of the rows."""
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
    names = ["transpose"] if run.reader.reading.options.transpose else []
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
