"""Tables for a document, in Markdown or LaTeX. They are for reading, so numbers are rounded."""

import math
import re
from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from pca_cli.values.text import as_text
from pca_cli.wording import printable
from pca_cli.write.files import Target
from pca_cli.write.writers.base import Encoder, OutputBlock, TableWriter

_DEFAULT_PLACES = 4
# LaTeX's widths, in ems: of a character, around a cell, of the narrowest usual line, and of a column that wraps.
_CHARACTER, _PADDING, _LINE, _WRAPPED, _NARROWEST = 0.52, 1.2, 34, 14, 6
_RULE, _END_OF_ROW = "\\hline\n", " \\\\\n"
# An underscore between two letters or digits means nothing in Markdown.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|&~$^@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LATEX_ESCAPES = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {mark: "{" + mark + "}" for mark in "[*`"}  # after \\, the first two would be read as its options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


class _Column(NamedTuple):
    is_number: bool = False
    longest: int = 0  # the characters in its name or its longest cell, leaving out the footer


class _DocumentWriter(TableWriter):
    def __init__(self, target: Target, precision: int | None, decimal: str) -> None:
        self._target, self._precision, self._decimal = target, precision, decimal
        self._names: Sequence[str] = ()
        self._columns: Sequence[_Column] = ()  # known once the header has been written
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
            columns.append(_Column(column.dtype.is_numeric(), max(map(len, [self._names[place], *texts[:body]]))))
            cells.append(
                [self._bold(cell) if block.is_bold(row, place) else cell for row, cell in enumerate(marked_up)]
            )
        self._write_header(columns)
        rows = list(zip(*cells, strict=True))
        self._target.write(("".join(map(self._row, rows[:body])) + self._footer_rows(rows[body:])).encode())
        self._note = self._text(style.note)

    def finish(self) -> None:
        self._write_header([_Column()] * len(self._names))
        self._target.write(self._ending().encode())

    def _write_header(self, columns: Sequence[_Column]) -> None:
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
    """A tabular environment that needs no package. If the table would be too wide, its longest text wraps."""

    _wrapped: int | None = None  # the position of that column

    def _escape(self, text: str) -> str:
        return re.sub("-(?=-)", "-{}", text.translate(_LATEX_ESCAPES))  # two hyphens would become a dash

    def _row(self, cells: Sequence[str]) -> str:
        # In the last column, \raggedright would change the meaning of the \\ that ends the row.
        ragged = [rf"\raggedright {cell}" if at == self._wrapped else cell for at, cell in enumerate(cells[:-1])]
        return " & ".join([*ragged, cells[-1]]) + _END_OF_ROW

    def _header(self, names: Sequence[str]) -> str:
        alignments = ["r" if column.is_number else "l" for column in self._columns]
        widths = [_CHARACTER * column.longest + _PADDING for column in self._columns]
        widest = widths.index(max(widths))
        if alignments[widest] == "l" and widths[widest] > _WRAPPED and sum(widths) > _LINE:
            self._wrapped, others = widest, sum(widths) - widths[widest] + _PADDING
            room = rf"\dimexpr\linewidth-{others:.1f}em\relax" if _LINE - others > _NARROWEST else f"{_WRAPPED}em"
            alignments[widest] = f"p{{{room}}}"
        return f"\\begin{{tabular}}{{{''.join(alignments)}}}\n{_RULE}{self._row(names)}{_RULE}"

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
        if not self._note:
            return _RULE + "\\end{tabular}\n"
        width = min(_LINE, sum(_CHARACTER * column.longest + _PADDING for column in self._columns)) - _PADDING
        note = rf"\multicolumn{{{len(self._columns)}}}{{p{{{width:.1f}em}}}}{{\footnotesize {self._note}}}"
        return _RULE + note + _END_OF_ROW + "\\end{tabular}\n"

    def _set_number(self, text: str) -> str:
        return text.replace("-", "$-$")  # a minus sign, and not a hyphen
