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
        self._names: Sequence[str] | None = None  # until the header has been written

    def start(self, names: Sequence[str]) -> Encoder:
        self._names = names
        return lambda block, _: block

    def write(self, block: OutputBlock, /) -> None:
        frame, from_input = block.frame(), set(block.input_positions())
        self._write_header([dtype.is_numeric() for dtype in frame.dtypes])
        columns = []
        for place, column in enumerate(frame):
            if place in from_input or not column.dtype.is_float():
                columns.append(["" if cell is None else self._text(cell) for cell in as_text(column)])
            else:
                is_verdict = place >= frame.width - len(block.verdicts)  # such as p, which --precision leaves alone
                columns.append([self._number(cell, None if is_verdict else self._precision) for cell in column])
        self._target.write("".join(map(self._row, zip(*columns, strict=True))).encode())

    def finish(self) -> None:
        self._write_header([False] * len(self._names or ()))
        self._target.write(self._footer().encode())

    def _write_header(self, is_number: Sequence[bool]) -> None:
        if self._names is not None:
            self._target.write(self._header(self._row(list(map(self._text, self._names))), is_number).encode())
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
        return text.replace(".", self._decimal)

    def _text(self, text: str) -> str:
        return self._escape(printable(" ".join(text.split())))

    @abstractmethod
    def _escape(self, text: str) -> str: ...

    @abstractmethod
    def _row(self, cells: Sequence[str]) -> str: ...

    @abstractmethod
    def _header(self, names_row: str, is_number: Sequence[bool]) -> str: ...

    def _footer(self) -> str:
        return ""


class MarkdownWriter(_DocumentWriter):
    def _escape(self, text: str) -> str:
        return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", text)

    def _row(self, cells: Sequence[str]) -> str:
        return "| " + " | ".join(cells) + " |\n"

    def _header(self, names_row: str, is_number: Sequence[bool]) -> str:
        return names_row + self._row(["--:" if right else "---" for right in is_number])


class LatexWriter(_DocumentWriter):
    """A tabular environment that needs no package."""

    def _escape(self, text: str) -> str:
        return re.sub("-(?=-)", "-{}", text.translate(_LATEX_ESCAPES))  # two hyphens would become a dash

    def _row(self, cells: Sequence[str]) -> str:
        return " & ".join(cells) + " \\\\\n"

    def _header(self, names_row: str, is_number: Sequence[bool]) -> str:
        alignments = "".join("r" if right else "l" for right in is_number)
        return f"\\begin{{tabular}}{{{alignments}}}\n\\hline\n{names_row}\\hline\n"

    def _footer(self) -> str:
        return "\\hline\n\\end{tabular}\n"
