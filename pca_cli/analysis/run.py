"""One run: the opened input, the options, and what its results are wanted for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from pca_cli.analysis.journal import Journal
from pca_cli.engine.ledger import Ledger
from pca_cli.options import Options
from pca_cli.options.output import CLUSTER, QUANTILE
from pca_cli.read.sources import Input
from pca_cli.recipe.read_counts import ReadCounts
from pca_cli.recipe.reader import Reader, Reading
from pca_cli.recipe.selection.roles import PassThrough
from pca_cli.recipe.steps.diff import EarliestRows
from pca_cli.recipe.steps.missing import RowCounts


class Wanted(NamedTuple):
    """What will be asked of the result. A run gathers nothing else."""

    kept_columns: bool = True  # the output has room for more than the numbers
    plots: bool = False
    statistics: bool = False  # those of the columns, with the measures of adequacy
    model: bool = False
    saved_model: bool = False  # it is sure to be used on later rows, so their time is looked for too
    worst_rows: bool = False
    expect_rows: Callable[[int], None] | None = None  # hears early that there will be at least so many


class Run(NamedTuple):
    reader: Reader
    options: Options
    wanted: Wanted
    journal: Journal

    @property
    def is_training(self) -> bool:
        """Whether a new recipe is being fitted, rather than a saved one applied."""
        return self.reader.reading.detected is None or self.options.refit.recipe is not None

    @property
    def ledger(self) -> Ledger:
        return self.reader.engine.ledger

    @property
    def read_counts(self) -> ReadCounts:
        counts = self.ledger.find(ReadCounts)
        assert counts is not None, "The input has yet to be read."
        return counts

    @property
    def row_counts(self) -> RowCounts:
        return self.ledger.total(RowCounts)

    @property
    def earliest_rows(self) -> int:
        """How many rows --diff left without a score."""
        return self.ledger.total(EarliestRows).rows

    def has_paused(self) -> bool:
        """Tell whether the input is a slow pipe, whose rows are handed on as they arrive."""
        return self.reader.source.has_paused

    def progress(self, text: str) -> None:
        """Report progress, unless it would get in the way of a live pipe's rows and alarms."""
        if self.reader.reading.live and self.has_paused():
            self.journal.end_progress()
        else:
            self.journal.progress(text)

    def pass_through(self, saved_options: Mapping[str, Any] = {}) -> PassThrough:
        """Say which columns, besides the fitted ones, the wanted results need.

        --color may name a column that the run adds, under its own options or under those that a model saved.
        """
        plots, given = self.options.plots, {**self.options.output.given(), **saved_options}
        if {CLUSTER: "clusters", QUANTILE: "quantiles"}.get(plots.color or "") in given:
            plots = plots.replace(color=None)
        return PassThrough(
            self.options.output.keep if self.wanted.kept_columns else None,
            plots,
            draws=self.wanted.plots,
            names_rows=self.wanted.plots,
            needs_index="clusters" in self.options.output.given() and list(self.options.output.keep) != ["none"],
            # A model keeps the time's name and format, and the bootstrap draws blocks of it.
            needs_time=self.wanted.saved_model or self.options.bootstrap.bootstrap is not None,
        )


@contextmanager
def open_run(
    inputs: Sequence[Input], reading: Reading, options: Options, wanted: Wanted, journal: Journal
) -> Iterator[Run]:
    """Open the inputs. Their temporary files last until the block ends."""
    with ExitStack() as files:
        files.callback(journal.end_progress)
        run = Run(Reader(inputs, reading, options.run, Ledger(), files), options, wanted, journal)
        run.ledger.watch(ReadCounts, lambda counts: run.progress(f"Read {counts.rows:,} rows"))
        yield run
