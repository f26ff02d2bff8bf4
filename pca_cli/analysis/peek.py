"""Reading and shaping the start of an input, with no fit."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from pca_cli.analysis.run import Run
from pca_cli.analysis.writing import write_rows
from pca_cli.errors import PcaError
from pca_cli.recipe.query import OpenTable
from pca_cli.recipe.recipe import fit_steps
from pca_cli.recipe.selection.choose import Choice, choose
from pca_cli.recipe.selection.roles import PassThrough
from pca_cli.recipe.stage import Stage
from pca_cli.recipe.steps.order import OPENING_STEPS, STEPS
from pca_cli.recipe.steps.step import Step
from pca_cli.table.block import Block
from pca_cli.write.writers.tables import OutputBlock, TableWriter


class Peeked(NamedTuple):
    table: OpenTable  # before any grouping
    choice: Choice
    steps: list[Step]
    warnings: list[str]
    failure: PcaError | None = None  # it isn't raised, since the layout is what the user most needs to see then


def peek(run: Run, writer: TableWriter) -> Peeked:
    """Choose the columns, run every step that the options ask for, and hand the prepared rows to the writer."""
    options, inputs = run.options, run.reader.inputs
    steps, stage = fit_steps(OPENING_STEPS, Stage.start(run.reader, PassThrough(is_fitting=True)), options)
    table, choice = stage.table, choose(stage.table, options, inputs.unused_exclude, inputs.joined)
    if not (choice.fitted or options.columns.categorical):
        return Peeked(table, choice, steps, [*inputs.warnings, *choice.warnings, "There is no number column to fit."])
    try:
        later_steps, stage = fit_steps(STEPS[len(OPENING_STEPS) :], stage, options)
        steps += later_steps
        columns = stage.rows.columns
        write_rows(run, stage.rows, [writer], [*columns.kept, *columns.fitted], partial(_as_output, columns.kept))
    except PcaError as error:
        return Peeked(table, choice, steps, [], error)
    return Peeked(table, choice, steps, [*inputs.warnings, *run.ledger.warnings])


def _as_output(kept: Sequence[str], block: Block) -> tuple[OutputBlock, None]:
    return OutputBlock([block.texts[name] for name in kept], block.values), None
