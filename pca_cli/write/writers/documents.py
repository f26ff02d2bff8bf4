"""Tables for a document, in Markdown or LaTeX. They are for reading, so numbers are rounded."""

import math
import re
from abc import abstractmethod
from collections.abc import Sequence

from pca_cli.values.text import as_text
from pca_cli.wording import printable
from pca_cli.write.files import Target
from pca_cli.write.writers.base import Encoder, OutputBlock, TableWriter

_DEFAULT_PLACES = 4
# In LaTeX, a column of longer text wraps, in the room that the other columns leave.
_LONGEST_UNWRAPPED = 30
# An underscore between two letters or digits means nothing in Markdown.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|&~$^@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LATEX_ESCAPES = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {mark: "{" + mark + "}" for mark in "[*`"}  # after \\, the first two would be read as its options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


class _DocumentWriter(TableWriter):
    _rule = ""  # a line across the table

    def __init__(self, target: Target, precision: int | None, decimal: str) -> None:
        self._target, self._precision, self._decimal = target, precision, decimal
        self._names: Sequence[str] | None = None  # until the header has been written
        self._note = ""

    def start(self, names: Sequence[str]) -> Encoder:
        self._names = names
        return lambda block, _: block

    def write(self, block: OutputBlock, /) -> None:
        frame, from_input = block.frame(), set(block.input_positions())
        style, columns, longest = block.style, [], []
        places = style.places if self._precision is None else self._precision
        for place, column in enumerate(frame):
            if place in from_input or not column.dtype.is_float():
                cells = ["" if cell is None else self._text(cell) for cell in as_text(column)]
            else:
                is_verdict = place >= frame.width - len(block.verdicts)  # such as p, which --precision leaves alone
                cells = [self._number(cell, None if is_verdict else places) for cell in column]
            columns.append([self._bold(cell) if block.is_bold(row, place) else cell for row, cell in enumerate(cells)])
            longest.append(
                None if column.dtype.is_numeric() else max(map(len, as_text(column).drop_nulls()), default=0)
            )
        self._write_header(longest)
        rows = list(map(self._row, zip(*columns, strict=True)))
        if style.footer_rows:
            rows.insert(-style.footer_rows, self._rule)
        self._target.write("".join(rows).encode())
        self._note = self._text(style.note)

    def finish(self) -> None:
        self._write_header([0] * len(self._names or ()))
        self._target.write(self._footer(self._note).encode())

    def _write_header(self, longest: Sequence[int | None]) -> None:
        """Write the header once. `longest` has the length of each column's longest text, or None for numbers."""
        if self._names is not None:
            self._target.write(self._header(self._row(list(map(self._text, self._names))), longest).encode())
            self._names = None

    def _number(self, value: float | None, precision: int | None) -> str:
        if value is None or math.isnan(value):
            return ""
        if precision is not None:
            text = f"{value:z.{precision}f}"
        elif 0 < abs(value) < 10**-_DEFAULT_PLACES:  # such as a p-value, which must not be shown as 0
            text = f"{value:.1e}"
        else:
            text = f"{value:z.{_DEFAULT_PLACES}f}"
        return self._set_number(text.replace(".", self._decimal))

    def _text(self, text: str) -> str:
        return self._escape(printable(" ".join(text.split())))

    @abstractmethod
    def _escape(self, text: str) -> str: ...

    @abstractmethod
    def _row(self, cells: Sequence[str]) -> str: ...

    @abstractmethod
    def _header(self, names_row: str, longest: Sequence[int | None]) -> str: ...

    @abstractmethod
    def _bold(self, cell: str) -> str: ...

    @abstractmethod
    def _footer(self, note: str) -> str: ...

    def _set_number(self, text: str) -> str:
        return text


class MarkdownWriter(_DocumentWriter):
    def _escape(self, text: str) -> str:
        return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", text)

    def _row(self, cells: Sequence[str]) -> str:
        return "| " + " | ".join(cells) + " |\n"

    def _header(self, names_row: str, longest: Sequence[int | None]) -> str:
        return names_row + self._row(["--:" if length is None else "---" for length in longest])

    def _bold(self, cell: str) -> str:
        return f"**{cell}**"

    def _footer(self, note: str) -> str:
        return f"\n{note}\n" if note else ""


class LatexWriter(_DocumentWriter):
    """A tabular environment that needs no package."""

    _rule = "\\hline\n"

    def _escape(self, text: str) -> str:
        return re.sub("-(?=-)", "-{}", text.translate(_LATEX_ESCAPES))  # two hyphens would become a dash

    def _row(self, cells: Sequence[str]) -> str:
        return " & ".join(cells) + " \\\\\n"

    def _header(self, names_row: str, longest: Sequence[int | None]) -> str:
        self._width = len(longest)
        wraps = [length is not None and length > _LONGEST_UNWRAPPED for length in longest]
        room = max(0.3, 0.8 - 0.1 * wraps.count(False)) / max(1, wraps.count(True))
        alignments = ""
        for length, is_wrapped in zip(longest, wraps, strict=True):
            if is_wrapped:
                alignments += rf"p{{{room:.2f}\linewidth}}"
            else:
                alignments += "r" if length is None else "l"
        return f"\\begin{{tabular}}{{{alignments}}}\n{self._rule}{names_row}{self._rule}"

    def _bold(self, cell: str) -> str:
        return rf"\textbf{{{cell}}}"

    def _footer(self, note: str) -> str:
        note_row = self._row([rf"\multicolumn{{{self._width}}}{{p{{0.85\linewidth}}}}{{\footnotesize {note}}}"])
        return self._rule + (note_row if note else "") + "\\end{tabular}\n"

    def _set_number(self, text: str) -> str:
        return text.replace("-", "$-$")  # a minus sign, and not a hyphen
