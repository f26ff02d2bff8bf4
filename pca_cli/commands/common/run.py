"""One run of a command: what was asked for, where the results go, and the opened input."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from pca_cli.commands.common.destinations import Destinations
from pca_cli.engine.ledger import Ledger
from pca_cli.options import Options
from pca_cli.present.terminal import Commentary
from pca_cli.read.sources import Input
from pca_cli.recipe.reader import Reader, Reading
from pca_cli.recipe.steps.select.roles import PassThrough
from pca_cli.write.writers.tables import TableWriter


class Call(NamedTuple):
    """What the command line, or a Python caller, asked for."""

    command: str
    inputs: Sequence[Input]
    options: Options
    say: Commentary
    command_line: str  # for the report
    collector: TableWriter | None = None  # takes the rows for a Python caller


class Run(NamedTuple):
    call: Call
    out: Destinations
    reader: Reader

    @property
    def options(self) -> Options:
        return self.call.options

    @property
    def say(self) -> Commentary:
        return self.call.say

    @property
    def ledger(self) -> Ledger:
        return self.reader.engine.ledger

    def has_paused(self) -> bool:
        """Whether the input is a slow pipe, whose rows are handed on as they arrive."""
        return self.reader.source.has_paused

    def pass_through(self, draws: bool | None = None) -> PassThrough:
        """The columns that this run's output needs."""
        draws = self.out.draws if draws is None else draws
        takes_kept_columns = all(writer.takes_kept_columns for writer in self.out.writers)
        return PassThrough(
            self.options.output.keep if takes_kept_columns else None,
            self.options.plots,
            draws=draws,
            names_rows=draws,
            needs_time="save_model" in self.out.files,  # so that the model knows its name and its format
        )


@contextmanager
def open_run(call: Call, reading: Reading, writes_rows: bool = True) -> Iterator[Run]:
    """Outputs are claimed before the input is opened. No file changes unless `run.out.publish` is reached."""
    options = call.options
    may_omit_rows = options.prepare.missing == "drop" or options.check.only_outliers
    with ExitStack() as files:
        out = Destinations(call.command, call.inputs, options, call.collector, writes_rows, files)
        files.callback(call.say.end_progress)

        def on_counted(ledger: Ledger) -> None:
            if ledger.reading is not None:
                call.say.progress(f"Read {ledger.reading.rows:,} rows")
            if call.command == "reduce" and not may_omit_rows:
                out.expect(ledger.count("shaped"))

        reader = Reader(call.inputs, reading, options.run, Ledger(on_counted), files)
        if reader.cluster is not None and out.folder is not None:
            reader.cluster.require_visible([out.folder])
        shape = options.shape
        if call.command == "reduce" and not (may_omit_rows or shape.filter or shape.drop_time or shape.group_by):
            out.expect(reader.source.known_rows or 0)
        run = Run(call, out, reader)
        if reading.live and reader.cluster is None:
            out.follow_slow_pipe(run.has_paused)
            call.say.hides_progress = run.has_paused  # it would get in the way of the rows and the alarms
        yield run
