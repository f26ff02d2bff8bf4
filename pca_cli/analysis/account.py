"""What every command says of its input: how it was read, what was done to it, and what became of each row."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pca_cli.analysis.journal import Journal
from pca_cli.analysis.run import Run
from pca_cli.arrays import Floats
from pca_cli.core.fitting.method import Fitted
from pca_cli.recipe.recipe import Recipe
from pca_cli.recipe.steps.filter import Filters
from pca_cli.recipe.steps.group.step import Group
from pca_cli.recipe.steps.join import Join
from pca_cli.recipe.steps.select import Select
from pca_cli.recipe.steps.step import Step
from pca_cli.table.censored import Censored
from pca_cli.table.columns import Columns
from pca_cli.wording import by_reason, counted, listing, printable, quoted

Entries = list[tuple[str, int]]  # each line of the account of the rows, with its count

FEWEST_NEW_ROWS = 20  # in a shorter batch, most of a column may be missing or censored by chance
_MOST_LISTED = 30
_FILLED = {"mean": "incomplete, filled with means", "impute": "incomplete, filled by imputation"}


def describe_input(run: Run, steps: Sequence[Step], columns: Columns) -> None:
    """Say how the input was read and prepared, and give its warnings. Call this once all of it has been read."""
    journal, inputs = run.journal, run.reader.inputs
    journal.end_progress()
    note_all(journal, "Read", inputs.notes)
    note_all(
        journal, "Dates", [f"{name} is read as {form}" for name, form in run.reader.compiler.dates.formats.items()]
    )
    journal.note("Columns", _in_short(columns.fitted))
    if columns.left_out:
        journal.note("Left out", by_reason(columns.left_out))
    note_all(journal, "Steps", [*described(steps), *run.ledger.notes])
    _describe_censoring(run)
    from_steps = [warning for step in steps for warning in step.warnings(run.ledger)]
    for warning in (*inputs.warnings, *run.ledger.warnings, *from_steps):
        journal.warn(warning)


def _describe_censoring(run: Run) -> None:
    """Count the cells that --below-limit read, and warn of the columns that are mostly such cells."""
    censored = run.ledger.total(Censored)
    if not censored.cells:
        return
    rows = censored.rows
    worst = sorted(censored.cells, key=lambda name: -censored.cells[name])
    counts = [f"{printable(name, 40)} ({censored.cells[name]:,})" for name in worst]
    total = counted(sum(censored.cells.values()), "cell")
    run.journal.note("Censored", f"{total} gave only a limit, in {counted(rows, 'row')}: {listing(counts)}")
    is_fitting = run.is_training
    mostly = [count for name, count in zip(worst, counts, strict=True) if censored.cells[name] * 2 > rows]
    if mostly and (is_fitting or rows >= FEWEST_NEW_ROWS):
        warning = f"Over half of the {rows:,} rows give only a limit for {listing(mostly)}."
        if is_fitting:
            warning += " Such a column says little more than whether it was detected. Leave it out with --exclude."
        run.journal.warn(warning)


def censored_cells(run: Run, columns: Columns) -> Floats | None:
    """Count the cells of each fitted column that --below-limit read. Returns None without that option."""
    if run.options.read.below_limit is None:
        return None
    censored = run.ledger.total(Censored)
    return np.array([censored.cells.get(name, 0) for name in columns.fitted], np.float64)


def described(steps: Sequence[Step]) -> list[str]:
    """Describe the steps. The notes on reading describe a join, and the account of the rows each filter."""
    lines, group = list[str](), next((step for step in steps if isinstance(step, Group)), None)
    for step in steps:
        if not isinstance(step, Join | Filters):
            lines += step.describe()
        if group and isinstance(step, Select):
            lines += group.describe_weights(step.weights)
    return lines


def reading_entries(run: Run, steps: Sequence[Step]) -> Entries:
    """Count the rows that were read, skipped, filtered and grouped."""
    counts = run.read_counts
    skipped = (("blank, skipped", counts.blank), ("repeats of the header, skipped", counts.repeated_headers))
    entries = [*(entry for entry in skipped if entry[1]), ("read", counts.rows)]
    for step in steps:
        if isinstance(step, Filters):
            entries += [(f"dropped {why}", count) for why, count in zip(step.reasons(), counts.dropped, strict=True)]
        if isinstance(step, Group):
            entries.append((f"groups, from {counts.rows - sum(counts.dropped):,} rows", run.row_counts.rows))
    return entries


def fitted_entries(run: Run, recipe: Recipe, fitted: Fitted) -> Entries:
    """Count the scored rows that were fitted, and those that weren't, with the reason."""
    scored = run.row_counts.rows - run.row_counts.unscored - run.earliest_rows
    reasons = []
    if recipe.select.fit_on is not None:
        reasons.append("not matching --fit-on")
    if recipe.select.weights is not None:
        reasons.append("of weight 0")
    unfitted = (
        (f"{' or '.join(reasons)}, so scored but not fitted", scored - fitted.fit.rows - fitted.set_aside),
        ("set aside as outlying, so scored but not fitted", fitted.set_aside),
    )
    return [*(entry for entry in unfitted if entry[1]), ("fitted", fitted.fit.rows)]


class Account(NamedTuple):
    """What was read, what was done to it, and what became of each row."""

    name: str = ""  # of the data, such as "wine.csv"
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    steps: Sequence[str] = ()  # what each step that changed the numbers did, a line each
    entries: Sequence[tuple[str, int]] = ()  # such as ("read", 4226)
    written: int | None = None  # None if the run has no rows to write
    filled_rows: int = 0  # incomplete, and scored with their gaps filled in
    unscored_rows: int = 0  # incomplete, and not scored
    is_reshaped: bool = False  # the output's rows are not the input's, but its groups or its columns
    summary: Mapping[str, Any] = {}  # the `rows` and `steps` of --summary


def account_for_rows(
    run: Run, recipe: Recipe, more: Entries, written: int | None, fitted: Fitted | None = None
) -> Account:
    """Close the account of a run whose input has been read. `more` has the counts that only this kind of run has."""
    read, rows, rule = run.read_counts, run.row_counts, recipe.missing.rule
    fate = "dropped" if rule == "drop" else "left unscored"
    gaps = (
        (f"the earliest, with no row before it, {fate}", run.earliest_rows),
        (_FILLED.get(rule or "", ""), rows.incomplete - rows.unscored),
        (f"incomplete, {fate}", rows.unscored),
    )
    is_grouped = recipe.find(Group) is not None
    counts = {
        "read": read.rows,
        "filtered": sum(read.dropped),
        "groups": rows.rows if is_grouped else None,
        "blank": read.blank,
        "incomplete": rows.incomplete,
        "fitted": 0 if fitted is None else fitted.fit.rows,
        "set_aside": 0 if fitted is None else fitted.set_aside,
        "written": written or 0,
    }
    is_transposed = bool(run.reader.reading.options.transpose)
    names = ["transpose"] if is_transposed else []
    names += [name for step in recipe.steps if step.describe() for name in step.summary_names]
    if fitted is not None:
        names += [name for name in ("no_center", "robust", "rotate") if getattr(fitted.fit.options, name)]
    return Account(
        name=os.path.basename(run.reader.source.name),
        notes=run.journal.notes,
        warnings=run.journal.warnings,
        steps=described(recipe.steps),
        entries=[*reading_entries(run, recipe.steps), *(entry for entry in gaps if entry[1]), *more],
        written=written,
        filled_rows=rows.incomplete - rows.unscored,
        unscored_rows=rows.unscored,
        is_reshaped=is_grouped or is_transposed,
        summary={"rows": counts, "steps": names},
    )


def note_all(journal: Journal, topic: str, notes: Sequence[str]) -> None:
    """Record several notes under one topic."""
    for place, note in enumerate(notes):
        journal.note("" if place else topic, note)


def _in_short(names: Sequence[str]) -> str:
    if len(names) <= _MOST_LISTED:
        return f"{len(names):,} used: {listing(names, _MOST_LISTED)}"
    return f"{len(names):,} used, from {quoted(names[0])} to {quoted(names[-1])}"
