"""Delimited text as a source. Workbooks and transposed tables are turned into it too."""

from collections.abc import Callable, Iterator, Sequence

from pca_cli.errors import PcaError, counted, listing
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.text.detect.layout import work_out
from pca_cli.read.text.parsing import Dialect, TextLoader
from pca_cli.read.text.stream import TextStream
from pca_cli.table.blocks import BlockLoader, ColumnRequest, Origin
from pca_cli.table.names import Names, unique
from pca_cli.table.notation import settle
from pca_cli.table.numbers import SPACE_MARKS, NumberFormat

ROW_NAMES = "row"
_SEPARATOR_WORDS = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces", "|": "bars"}


class TextSource:
    in_memory = False
    assumes_points = False
    known_rows: int | None = None
    locate: Callable[[int, str | None], str] | None = None

    def __init__(self, stream: TextStream, given: ReadOptions, detected: Detected, unit: str = "line") -> None:
        self.stream = stream
        self.name = stream.name
        self.layout = layout = work_out(stream, given, detected)
        self.sep = layout.spec.sep or ","
        self.sample = layout.sample
        self.whole = stream.ended
        self.detected = detected
        self.single_precision: set[int] = set()
        self.vectors: dict[str, range] = {}
        self.warnings: list[str] = []
        self._unit = unit
        if not layout.header and detected.width not in (None, self.sample.width):
            raise PcaError(
                f"{self.name} has no header and {counted(self.sample.width, 'column')}, but the model's file "
                f"had {detected.width:,}.\nWithout names, the columns must stand where they stood then."
            )
        self.row_names, self.nameless, names, renamed = name_columns(layout.header, self.sample.width)
        self.columns = Names(names, self.name)
        self.notes = [self._description(), *layout.notes, *renamed]

    def loaders(self, wanted: ColumnRequest) -> Iterator[BlockLoader]:
        dialect = self.dialect(wanted)
        runs = self.stream.runs(self.sep, self.layout.spec.skip_footer or 0)
        return (TextLoader(dialect, data, line) for data, line in runs)

    def dialect(self, wanted: ColumnRequest) -> Dialect:
        spec = self.layout.spec
        settled = settle(self.sample, self.columns.all, wanted.numbers, spec, self.detected, self.name, self.sep)
        marks, self.assumes_points = settled.number_format, settled.assumes_points
        self.notes[0] += settled.description
        self.notes += settled.notes
        self.detected = self.layout.learned(settled.detected)
        origin = Origin(self.name, self._unit, marks, self.layout.first_line, self.locate)
        sample = self.sample
        return Dialect(origin, self.sep, sample.width, wanted, sample.usual_missing_mark(), sample.integers())

    def _description(self) -> str:
        spec, unit = self.layout.spec, self._unit
        facts = [counted(self.sample.width, "column")]
        if unit == "line":
            facts[0] += f" between {_SEPARATOR_WORDS.get(self.sep, repr(self.sep))}"
            facts.append(spec.encoding or "UTF-8")
        if spec.skip_rows:
            facts.append(f"{counted(spec.skip_rows, unit)} skipped above the table")
        facts.append(f"header on {unit} {(spec.skip_rows or 0) + 1}" if spec.header else "no header")
        if self.row_names:
            facts.append("row names in the first column")
        if spec.skip_footer:
            facts.append(f"{counted(spec.skip_footer, 'row')} skipped at the end")
        return f"{self.name}: {', '.join(facts)}"


def name_columns(header: Sequence[str], width: int) -> tuple[set[int], set[int], list[str], list[str]]:
    """The column of row names, if any; the nameless columns, all the names, and notes on them."""
    nameless = {position for position, name in enumerate(header) if not name}
    names = [name or f"c{position}" for position, name in enumerate(header or [""] * width, 1)]
    if 0 in nameless:
        names[0] = ROW_NAMES
    names, renamed = unique(names)
    notes = [f"repeated column names got a suffix: {listing(renamed)}"] if renamed else []
    return nameless & {0}, nameless, names, notes


def describe_marks(marks: NumberFormat) -> str:
    description = ", decimal commas" if marks.decimal == "," else ""
    if marks.thousands:
        description += f", {'spaces' if marks.thousands in SPACE_MARKS else repr(marks.thousands)} between thousands"
    return description
