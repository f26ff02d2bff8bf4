"""pca peek: how the input is read and shaped, from its start alone, with no fit."""

import numpy as np

from pca_cli.commands.common.account import described, reading_entries
from pca_cli.commands.common.run import Call, open_run
from pca_cli.errors import PcaError
from pca_cli.present.results import Preview, show_ledger
from pca_cli.present.terminal import Screen
from pca_cli.recipe.query import OpenTable
from pca_cli.recipe.recipe import new_reading, open_table, prepare, shape_table
from pca_cli.recipe.steps.select.choose import Choice
from pca_cli.recipe.steps.select.roles import PassThrough
from pca_cli.table.sample import Form
from pca_cli.wording import counted, listing
from pca_cli.write.writers.tables import OutputBlock

_MOST_COLUMNS = 100


def peek(call: Call, screen: Screen) -> None:
    options, preview, failure = call.options, Preview(), None
    with open_run(call, new_reading(options)._replace(most_blocks=1), writes_rows=False) as run:
        steps, table, choice = open_table(run.reader, options)
        has_columns = bool(choice.fitted or options.columns.categorical)
        try:
            if has_columns:
                shaping, dataset = shape_table(run.reader, table, choice, options, PassThrough(is_fitting=True))
                preparing, dataset = prepare(dataset, options.prepare)
                steps += [*shaping, *preparing]
                kept = dataset.columns.kept
                encode = preview.start([*kept, *dataset.columns.fitted])
                for rows in dataset.map(lambda block: OutputBlock([block.texts[name] for name in kept], block.values)):
                    preview.write(encode(rows, 0))
        except PcaError as error:  # the layout is what the user needs to see, most of all when it fails
            failure = error

        screen.heading("Layout")
        dates = [f"{column} is read as {form}" for column, form in table.compiler.dates.formats.items()]
        for note in (*run.reader.inputs.notes, *dates, *described(steps)):
            screen.line("  " + note)
        _show_columns(screen, table, choice)
        if failure is not None:
            raise failure
        if preview.rows:
            is_whole = table.source.whole and len(call.inputs) == 1
            entries = [*reading_entries(run, steps), ("incomplete", run.ledger.count("incomplete"))]
            show_ledger(screen, entries, "Rows" if is_whole else "Rows, in the start of the input only")
            screen.heading("First rows after shaping")
            preview.show(screen)
        others = run.ledger.warnings if has_columns else [*choice.warnings, "There is no number column to fit."]
        for warning in (*run.reader.inputs.warnings, *others):
            call.say.warn(warning)


def _show_columns(screen: Screen, table: OpenTable, choice: Choice) -> None:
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
