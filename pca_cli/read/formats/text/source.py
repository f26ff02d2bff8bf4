"""Delimited text as a source."""

import codecs
from collections.abc import Iterator, Sequence

from pca_cli.compiled import slow_build_note
from pca_cli.errors import PcaError
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.formats.text.cells import UTF8
from pca_cli.read.formats.text.cuts import Cutter
from pca_cli.read.formats.text.detect.layout import work_out
from pca_cli.read.formats.text.loader import ColumnPlan, Dialect, TextLoader
from pca_cli.read.formats.text.records import LINE_END, count_lines, quote_of, scan
from pca_cli.read.formats.text.stream import TextStream
from pca_cli.read.layout.notation import settle
from pca_cli.table import sizes
from pca_cli.table.names import Names, unique
from pca_cli.table.source import BlockLoader, ColumnRequest, Origin, Runner, Source
from pca_cli.wording import counted, listing

ROW_NAMES = "row"
_SEPARATOR_WORDS = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces", "|": "bars"}


class TextSource(Source):
    def __init__(self, stream: TextStream, given: ReadOptions, detected: Detected) -> None:
        self.stream = stream
        self.name = stream.name
        top = stream.pending[:2000].decode(errors="replace").splitlines()[:5]
        self.layout = layout = work_out(stream, given, detected)
        self.preamble = top[: layout.options.skip_rows]
        self.sep = layout.options.sep or ","
        self.sample = layout.sample
        self.whole = stream.ended
        self.detected = detected
        if not layout.header:
            require_saved_width(self.name, self.sample.width, detected)
        self.row_names, self.nameless, names, self.repeated_names = name_columns(layout.header, self.sample.width)
        self.columns = Names(names, self.name)
        self.notes = [self._description(), *layout.notes, *renaming_notes(self.repeated_names)]
        is_large = not (stream.ended or stream.paused)
        self.warnings = [note] if is_large and (note := slow_build_note()) else []

    @property
    def has_paused(self) -> bool:
        return self.stream.has_paused

    def loaders(self, request: ColumnRequest) -> Iterator[BlockLoader]:
        cutter, dialect, columns = self._settle(request)
        head = self.stream.pending
        block_bytes = sizes.text_block_bytes(count_lines(head) * dialect.width / max(1, len(head)), dialect.width)
        return (TextLoader(dialect, columns, *block) for block in self.stream.blocks(cutter.cut, block_bytes))

    def remote_loaders(self, path: str, request: ColumnRequest, runner: Runner) -> Iterator[BlockLoader]:
        from pca_cli.read.formats.text.ranges import range_loaders

        return range_loaders(path, self.stream, *self._settle(request), runner)

    def _settle(self, request: ColumnRequest) -> tuple[Cutter, Dialect, ColumnPlan]:
        """Decide how the requested columns write their numbers, which completes the notes."""
        layout, options, width = self.layout, self.layout.options, self.sample.width
        settled = settle(self.sample, self.columns.all, request.numbers, options, self.detected, self.name, self.sep)
        self.assumes_points = settled.assumes_points
        self.notes[0] += settled.description
        self.notes += settled.notes
        self.detected = layout.learned(settled.detected)

        quote, header = quote_of(options), LINE_END.sub(b"\n", layout.header_lines)
        header = header.decode().encode(self.stream.raw_encoding or UTF8).removeprefix(codecs.BOM_UTF8)
        name_lines = count_lines(header[: scan(header, self.sep, quote).start(1)]) if header else 1
        header_line = (options.skip_rows or 0) + 1 if options.header else 0
        origin = Origin(self.name, "line", settled.number_format, layout.first_line, header_row=header_line)
        count_footer_rows = layout.count_footer_rows if layout.footer_rows else None
        trusts_quotes = options.quote is not None
        cutter = Cutter(
            self.sep, quote, header, request.empty_rows == "between_rows", layout.footer_rows, count_footer_rows
        )
        dialect = Dialect(origin, self.sep, quote, width, header, name_lines, trusts_quotes, options.skip_footer or 0)
        return cutter, dialect, ColumnPlan.of(request, dialect)

    def _description(self) -> str:
        options, between = self.layout.options, _SEPARATOR_WORDS.get(self.sep, repr(self.sep))
        facts = layout_facts(self, "line", options.skip_rows or 0, bool(options.header), options.skip_footer)
        columns = f"{counted(self.sample.width, 'column')} between {between}"
        return f"{self.name}: {columns}, {options.encoding or 'UTF-8'}, {facts}"


def layout_facts(source: Source, unit: str, skipped: int, has_header: bool, footer_rows: int | None) -> str:
    """Where the table lies in a text file or a sheet. `unit` is "line" or "row"."""
    facts = [f"{counted(skipped, unit)} skipped above the table"] if skipped else []
    facts.append(f"header on {unit} {skipped + 1}" if has_header else "no header")
    if source.row_names:
        facts.append("row names in the first column")
    if footer_rows:
        facts.append(f"{counted(footer_rows, 'row')} skipped at the end")
    return ", ".join(facts)


def require_saved_width(name: str, width: int, detected: Detected) -> None:
    """For a table with no header, whose columns are known only by their positions."""
    if detected.width not in (None, width):
        raise PcaError(
            f"{name} has no header and {counted(width, 'column')}, but the model's file had "
            f"{detected.width:,}.\nWithout names, the columns must stand where they stood then."
        )


def name_columns(header: Sequence[str], width: int) -> tuple[set[int], set[int], list[str], list[str]]:
    """The column of row names, if any; the nameless columns, all the names, and notes on them."""
    nameless = {position for position, name in enumerate(header) if not name}
    names = [name or f"c{position}" for position, name in enumerate(header or [""] * width, 1)]
    if 0 in nameless:
        names[0] = ROW_NAMES
    names, renamed = unique(names)
    return nameless & {0}, nameless, names, renamed


def renaming_notes(renamed: Sequence[str]) -> list[str]:
    return [f"repeated column names got a suffix: {listing(renamed)}"] if renamed else []
