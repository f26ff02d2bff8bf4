"""Opening the inputs as one table, and making a stream of its rows."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Literal, NamedTuple

from pca_cli.arrays import Floats, Indices
from pca_cli.core.rows import take_rows
from pca_cli.engine.ledger import Ledger
from pca_cli.engine.pool import Pool
from pca_cli.engine.stream import Engine, OneShot, Stream
from pca_cli.errors import PcaError
from pca_cli.options import Detected, JoinOptions, ReadOptions, RunOptions
from pca_cli.read.inputs import Inputs
from pca_cli.read.layout.footers import Ending
from pca_cli.read.layout.sentinels import Sentinels
from pca_cli.read.sources import Input, require_readable
from pca_cli.recipe.doubts import DoubtCounts, warnings_of
from pca_cli.recipe.expr.compiler import Compiler
from pca_cli.recipe.expr.filters import Filter, Filtered
from pca_cli.recipe.query import Loaded, OpenTable, Query
from pca_cli.recipe.read_counts import ReadCounts
from pca_cli.table.block import Block
from pca_cli.table.censored import Censored
from pca_cli.table.columns import Columns
from pca_cli.table.source import BlockLoader, Source, SourceBlock
from pca_cli.values.text import as_text
from pca_cli.wording import listing, quoted

if TYPE_CHECKING:
    from pca_cli.engine.cluster import DaskCluster


class Reading(NamedTuple):
    """How the inputs are to be read."""

    options: ReadOptions
    detected: Detected | None = None  # from a saved model; None when a new recipe is being fitted
    join: JoinOptions = JoinOptions()
    exclude: Sequence[str] = ()  # these may name the columns of a file that is transposed
    empty_rows: Literal["none", "between_rows", "all"] = "none"  # which rows of bare separators count as rows
    live: bool = False  # hand rows on as they arrive, rather than in blocks of a fixed size
    most_blocks: int | None = None
    saved_filters: Sequence[str] = ()  # those of a model's that apply, as they were typed, for messages
    is_refit: bool = False  # a new recipe is fitted, though the input is read as a saved model's was

    @property
    def is_training(self) -> bool:
        """Whether a new recipe is being fitted, rather than a saved one applied."""
        return self.detected is None or self.is_refit


class Reader:
    """The opened inputs of one run."""

    def __init__(
        self, inputs: Sequence[Input], reading: Reading, run: RunOptions, ledger: Ledger, files: ExitStack
    ) -> None:
        for given in inputs:
            if isinstance(given, str):
                require_readable(given)
        self.given = inputs
        self.cluster: DaskCluster | None = None
        if run.scheduler is not None:
            from pca_cli.engine.cluster import connect

            self.cluster = connect(run.scheduler, inputs, reading.options, files)
        self.reading, self._saved, pool = reading, reading.detected or Detected(), Pool(run.jobs)
        self.inputs = Inputs(
            inputs,
            reading.options,
            self._saved,
            files,
            pool,
            join=reading.join,
            exclude=reading.exclude,
            live=reading.live,
        )
        self.source = source = self.inputs.first
        is_small = source.whole and source.sample.rows * len(source.columns) < 200_000 and not self.inputs.are_several
        self.engine = Engine(Pool(run.jobs, in_this_thread=True) if is_small else pool, ledger, files)
        self.compiler = Compiler(source, self._saved)

    @property
    def detected(self) -> Detected:
        """What a model saves. It is final once the input has been read."""
        return self.inputs.detected.replace(date_formats=self.compiler.dates.formats, kinds=self.compiler.kinds_used)

    def table(self, filters: Sequence[Filter] = ()) -> OpenTable:
        """Return the inputs as one table, whose rows can be scanned once."""
        return OpenTable(self.source, self.compiler, partial(self._scan, filters))

    def table_in_memory(self, source: Source) -> OpenTable:
        """Return a table that was made from the inputs, such as their groups."""
        compiler = Compiler(source, Detected(date_formats=self._saved.date_formats))
        compiler.dates.formats = self.compiler.dates.formats

        def scan(loaded: Loaded, columns: Columns) -> Stream:
            query = Query(source, compiler, [], loaded, is_new_recipe=False, skip_footer=0)
            loaders = source.loaders(query.request(source.columns))
            supply = OneShot((partial(_run, query, each) for each in loaders), can_reload=True)
            return Stream(self.engine, columns, supply)

        return OpenTable(source, compiler, scan)

    def _scan(self, filters: Sequence[Filter], loaded: Loaded, columns: Columns) -> Stream:
        reading, inputs = self.reading, self.inputs
        skip_footer = reading.options.skip_footer
        query = Query(self.source, self.compiler, filters, loaded, reading.is_training, skip_footer)
        loaders = inputs.loaders(
            lambda names: query.request(names)._replace(empty_rows=reading.empty_rows), self.cluster
        )
        supply = OneShot(
            (
                _InputBlock(query, loader, file, inputs.are_several, skip_footer).load
                for loader, file in islice(loaders, reading.most_blocks)
            ),
            can_reload=self.source.in_memory and not inputs.are_several,
            at_end=partial(self._judge_whole_input, filters, query.parsed),
        )
        return Stream(self.engine, columns, supply, self.cluster)

    def _judge_whole_input(self, filters: Sequence[Filter], parsed: Sequence[str]) -> None:
        """Refuse, or warn of, what only the whole input can show: no rows, a row of totals, missing-value codes."""
        ledger, reading = self.engine.ledger, self.reading
        if (counts := ledger.find(ReadCounts)) is None or not counts.rows:
            raise PcaError(f"{self.source.name} has a header, but no rows.")
        if reading.most_blocks is None or self.source.whole:
            counts.refuse_totals_row()
        may_stop = reading.is_training and reading.most_blocks is None
        ledger.warnings += counts.sentinels.conclude(parsed, counts.number_format, may_stop)
        ledger.warnings += warnings_of(ledger.total(DoubtCounts).doubts)
        if counts.rows == sum(counts.dropped):
            raise PcaError(self._why_no_rows(filters, counts.dropped))

    def _why_no_rows(self, filters: Sequence[Filter], dropped: Sequence[int]) -> str:
        """Name the filter that dropped the last rows, and show the values that its columns do have."""
        last = max(at for at, count in enumerate(dropped) if count)
        lines = [f"{filters[last].label} leaves no rows, of the {dropped[last]:,} that reach it."]
        for name in sorted({name for name, _ in filters[last].needs})[:5]:
            values = self.compiler.head.coded(name).values.drop_nulls()
            lines.append(f"{quoted(name)} has values such as {listing(list(map(quoted, values[:8])))}.")
        if self.reading.saved_filters:
            lines.append(
                f"The model has its own filter, {' '.join(self.reading.saved_filters)}, which is applied first. "
                "To ignore it, give --no-filter."
            )
        return "\n".join(lines)


def _run(query: Query, loader: BlockLoader) -> Block:
    return query.run(loader.load())[0]


class _InputBlock(NamedTuple):
    query: Query
    loader: BlockLoader
    file: int
    has_other_files: bool
    skip_footer: int | None

    def load(self) -> Block:
        read = self.loader.load()
        if self.has_other_files:  # which may disagree on a column's type
            read = read._replace(texts=list(map(as_text, read.texts)))
        block, filtered = self.query.run(read)
        if read.origin.number_format.below_limit is not None:
            block = block.counting(Censored.of(read, filtered.passing, self.query.parsed))
        return block.counting_later(ReadCounts, partial(self._count, read, filtered, block.values, block.lines))

    def _count(self, read: SourceBlock, filtered: Filtered, parsed: Floats, lines: Indices) -> ReadCounts:
        if parsed.shape[1] > len(self.query.parsed):
            parsed = take_rows(read.numbers[:, : len(self.query.parsed)], filtered.passing)
        return ReadCounts(
            len(read.lines),
            read.blank_rows,
            read.repeated_headers,
            filtered.dropped,
            Sentinels.of(parsed, read.origin, lines),
            self.file,
            read.origin.number_format,
            Ending.of(read, filtered.passing),
            self.skip_footer,
        )
