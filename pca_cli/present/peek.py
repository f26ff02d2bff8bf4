"""Showing how the start of an input is read."""

from collections.abc import Sequence

import numpy as np

from pca_cli.analysis.account import described, reading_entries
from pca_cli.analysis.run import Run
from pca_cli.present.preview import Preview
from pca_cli.present.results import show_ledger
from pca_cli.present.terminal import Screen
from pca_cli.recipe.query import OpenTable
from pca_cli.recipe.selection.choose import Choice
from pca_cli.recipe.steps.step import Step
from pca_cli.table.sample import Form
from pca_cli.wording import counted, listing

_MOST_COLUMNS = 100


def show_layout(screen: Screen, run: Run, steps: Sequence[Step]) -> None:
    screen.heading("Layout")
    dates = [f"{column} is read as {form}" for column, form in run.reader.compiler.dates.formats.items()]
    for note in (*run.reader.inputs.notes, *dates, *described(steps)):
        screen.line("  " + note)


def show_first_rows(screen: Screen, run: Run, steps: Sequence[Step], rows: Preview) -> None:
    is_whole = run.reader.source.whole and len(run.reader.given) == 1
    entries = [*reading_entries(run, steps), ("incomplete", run.row_counts.incomplete)]
    show_ledger(screen, entries, "Rows" if is_whole else "Rows, in the start of the input only")
    screen.heading("First rows after shaping")
    rows.show(screen)


def show_columns(screen: Screen, table: OpenTable, choice: Choice) -> None:
    """Show each column's kind, its gaps, its use and its first values."""
    source, sample = table.source, table.source.sample
    extent = (
        f"all {counted(sample.rows, 'row')}" if source.whole else f"a sample: the first {counted(sample.rows, 'row')}"
    )
    screen.heading(f"Columns, judged on {extent}")
    fitted, rows = set(choice.fitted), []

    def use(name: str) -> str:
        if name in fitted:
            return "aggregated, then fitted" if choice.keys and name not in choice.keys else "fitted"
        return "not fitted: " + choice.left_out.get(name, "group key" if name in choice.keys else "not in --cols")

    for position, name in enumerate(source.columns.all[:_MOST_COLUMNS]):
        forms, cells = sample.forms[:, position], sample.column(position)
        missing = forms == Form.EMPTY if sample.kinds[position] == "text" else forms <= Form.MISSING
        if sample.is_number[position]:
            missing |= np.isnan(sample.values[:, position]) & (forms > Form.NUMBER)
        values = cells.filter(~missing).unique(maintain_order=True).head(3).to_list()
        rows.append(
            (
                str(position + 1),
                name,
                sample.kinds[position],
                f"{np.count_nonzero(missing):,}",
                use(name),
                listing(values).replace(", ", " | "),
            )
        )
    rows += [("", name, "derived", "", use(name), "") for name in table.compiler.derived]
    screen.table(("", "name", "kind", "missing", "use", "values"), rows, "><<><<")
    if rest := source.columns.all[_MOST_COLUMNS:]:
        screen.line(f"  and {len(rest):,} more columns, of which {len(fitted.intersection(rest)):,} are fitted")
