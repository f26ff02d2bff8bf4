"""Tables for a document, in Markdown or LaTeX. They are for reading, so numbers are rounded."""

import math
import re
from abc import abstractmethod
from collections.abc import Sequence

from pca_cli.values.text import as_text
from pca_cli.wording import printable
from pca_cli.write.files import Target
from pca_cli.write.writers.base import Encoder, OutputBlock, TableWriter
from pca_cli.write.writers.latex_layout import Layout, TextColumn, lay_out

_DEFAULT_PLACES = 4
_RULE, _END_OF_ROW = "\\hline\n", " \\\\\n"
# An underscore between two letters or digits means nothing in Markdown.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|&~$^@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LATEX_ESCAPES = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {mark: "{" + mark + "}" for mark in "[*`"}  # after \\, the first two would be read as its options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


class _DocumentWriter(TableWriter):
    def __init__(self, target: Target, precision: int | None, decimal: str) -> None:
        self._target, self._precision, self._decimal = target, precision, decimal
        self._names: Sequence[str] = ()
        self._columns: Sequence[TextColumn] = ()  # known once the header has been written
        self._note = ""

    def start(self, names: Sequence[str]) -> Encoder:
        self._names = names
        return lambda block, _: block

    def write(self, block: OutputBlock, /) -> None:
        frame, from_input, style = block.frame(), set(block.input_positions()), block.style
        places, body = style.places if self._precision is None else self._precision, frame.height - style.footer_rows
        columns, cells = [], []
        for place, column in enumerate(frame):
            if place in from_input or not column.dtype.is_float():
                texts = as_text(column).fill_null("").to_list()
                marked_up = list(map(self._text, texts))
            else:
                is_verdict = place >= frame.width - len(block.verdicts)  # such as p, which --precision leaves alone
                texts = [self._number(cell, None if is_verdict else places) for cell in column]
                marked_up = list(map(self._set_number, texts))
            columns.append(TextColumn(column.dtype.is_numeric(), [self._names[place], *texts[:body]], texts[body:]))
            cells.append(
                [self._bold(cell) if block.is_bold(row, place) else cell for row, cell in enumerate(marked_up)]
            )
        self._write_header(columns)
        rows = list(zip(*cells, strict=True))
        self._target.write(("".join(map(self._row, rows[:body])) + self._footer_rows(rows[body:])).encode())
        self._note = self._text(style.note)

    def finish(self) -> None:
        self._write_header([TextColumn(False, [name]) for name in self._names])
        self._target.write(self._ending().encode())

    def _write_header(self, columns: Sequence[TextColumn]) -> None:
        if not self._columns:
            self._columns = columns
            self._target.write(self._header(list(map(self._text, self._names))).encode())

    def _number(self, value: float | None, precision: int | None) -> str:
        if value is None or math.isnan(value):
            return ""
        if precision is not None:
            text = f"{value:z.{precision}f}"
        elif 0 < abs(value) < 10**-_DEFAULT_PLACES:  # such as a p-value, which must not be shown as 0
            text = f"{value:.1e}"
        else:
            text = f"{value:z.{_DEFAULT_PLACES}f}"
        return text.replace(".", self._decimal)

    def _text(self, text: str) -> str:
        return self._escape(printable(" ".join(text.split())))

    @abstractmethod
    def _escape(self, text: str) -> str: ...

    @abstractmethod
    def _row(self, cells: Sequence[str]) -> str: ...

    @abstractmethod
    def _header(self, names: Sequence[str]) -> str: ...

    @abstractmethod
    def _bold(self, cell: str) -> str: ...

    @abstractmethod
    def _ending(self) -> str: ...

    def _footer_rows(self, rows: Sequence[Sequence[str]]) -> str:
        return "".join(map(self._row, rows))

    def _set_number(self, text: str) -> str:
        return text


class MarkdownWriter(_DocumentWriter):
    def _escape(self, text: str) -> str:
        return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", text)

    def _row(self, cells: Sequence[str]) -> str:
        return "| " + " | ".join(cells) + " |\n"

    def _header(self, names: Sequence[str]) -> str:
        return self._row(names) + self._row(["--:" if column.is_number else "---" for column in self._columns])

    def _bold(self, cell: str) -> str:
        return f"**{cell}**"

    def _ending(self) -> str:
        return f"\n{self._note}\n" if self._note else ""


class LatexWriter(_DocumentWriter):
    """A table that is set to fit the page: see `latex_layout`."""

    _layout: Layout

    def _escape(self, text: str) -> str:
        return re.sub("-(?=-)", "-{}", text.translate(_LATEX_ESCAPES))  # two hyphens would become a dash

    def _row(self, cells: Sequence[str]) -> str:
        # In the last column, \raggedright would change the meaning of the \\ that ends the row.
        wrapped = self._layout.wrapped
        ragged = [rf"\raggedright {cell}" if at == wrapped else cell for at, cell in enumerate(cells[:-1])]
        return " & ".join([*ragged, cells[-1]]) + _END_OF_ROW

    def _header(self, names: Sequence[str]) -> str:
        self._layout = layout = lay_out(self._columns)
        alignments = ["r" if column.is_number else "l" for column in self._columns]
        if layout.wrapped is not None:
            alignments[layout.wrapped] = f"p{{{layout.wrapped_width}}}"
        opening = f"\\begin{{{layout.environment}}}{{{''.join(alignments)}}}\n{_RULE}{self._row(names)}{_RULE}"
        if layout.environment == "longtable":
            opening = f"% This table needs \\usepackage{{longtable}}.\n{opening}\\endhead\n"
        return f"{{{layout.small_type}\n{opening}" if layout.small_type else opening

    def _footer_rows(self, rows: Sequence[Sequence[str]]) -> str:
        """Set the rows under a rule. The first cell of each spans the columns of text."""
        if not rows:
            return ""
        span = [column.is_number for column in self._columns].index(True)
        spanning = ([rf"\multicolumn{{{span}}}{{l}}{{{row[0]}}}", *row[span:]] for row in rows)
        return _RULE + "".join(" & ".join(cells) + _END_OF_ROW for cells in spanning)

    def _bold(self, cell: str) -> str:
        return rf"\textbf{{\boldmath {cell}}}" if "$" in cell else rf"\textbf{{{cell}}}"

    def _ending(self) -> str:
        layout, note = self._layout, ""
        if self._note:
            text = self._note if layout.small_type else rf"\footnotesize {self._note}"
            note = rf"\multicolumn{{{len(self._columns)}}}{{p{{{layout.note_width}}}}}{{{text}}}" + _END_OF_ROW
        return f"{_RULE}{note}\\end{{{layout.environment}}}{'}' if layout.small_type else ''}\n"

    def _set_number(self, text: str) -> str:
        return text.replace("-", "$-$")  # a minus sign, and not a hyphen
