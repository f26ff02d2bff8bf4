"""pca peek: how the input is read and shaped, from its start alone, with no fit."""

import numpy as np

from pca_cli.engine.passing import Passing
from pca_cli.engine.pipeline import Pipeline
from pca_cli.errors import PcaError, counted, listing
from pca_cli.output.results import Preview, show_ledger
from pca_cli.output.terminal import Screen
from pca_cli.output.writers.tables import OutputBlock
from pca_cli.table.sample import Form
from pca_cli.workflows.reduce import new_recipe
from pca_cli.workflows.session import Session

_MOST_COLUMNS = 100


def peek(session: Session, screen: Screen) -> None:
    pipeline = session.open(new_recipe(session))
    pipeline.only_the_start = True
    preview, failure = Preview(), None
    try:
        if pipeline.choice.inputs:
            pipeline.prepare(Passing())
            encode, kept = preview.start([*pipeline.kept, *pipeline.columns]), len(pipeline.kept)
            for chunk in pipeline.map(
                lambda rows, number: encode(OutputBlock(rows.carried[:kept], rows.values), number)
            ):
                preview.write(chunk)
    except PcaError as error:  # the layout is what the user needs to see, most of all when it fails
        failure = error

    screen.heading("Layout")
    for note in pipeline.inputs.notes:
        screen.line("  " + note)
    for column, form in pipeline.date_formats.items():
        screen.line(f"  {column} is read as {form}")
    _show_columns(screen, pipeline)
    if failure is not None:
        raise failure
    if preview.rows:
        is_whole = pipeline.source.whole and len(session.inputs) == 1
        show_ledger(
            screen,
            [*pipeline.ledger.entries(), ("incomplete", pipeline.ledger.incomplete)],
            "Rows" if is_whole else "Rows, in the start of the input only",
        )
        screen.heading("First rows after shaping")
        preview.show(screen)
    for warning in pipeline.warnings if pipeline.choice.inputs else ["There is no number column to fit."]:
        session.say.warn(warning)


def _show_columns(screen: Screen, pipeline: Pipeline) -> None:
    source, sample, choice = pipeline.source, pipeline.source.sample, pipeline.choice
    extent = (
        f"all {counted(sample.rows, 'row')}" if source.whole else f"a sample: the first {counted(sample.rows, 'row')}"
    )
    screen.heading(f"Columns, judged on {extent}")
    inputs, rows = set(choice.inputs), []

    def use(name: str) -> str:
        if name in inputs:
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
    rows += [("", name, "derived", "", use(name), "") for name in pipeline.derived]
    screen.table(("", "name", "kind", "missing", "use", "values"), rows, "><<><<")
    if rest := source.columns.all[_MOST_COLUMNS:]:
        screen.line(f"  and {len(rest):,} more columns, of which {len(inputs.intersection(rest)):,} are fitted")
