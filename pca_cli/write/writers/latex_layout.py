"""Choosing a LaTeX table's type size and widths, so that it fits the page of a plain 10-point `article`.

Widths are estimates in ems, which err on the wide side. Other lengths are in points.
"""

import heapq
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

_LINE, _PAGE, _INDENT = 345, 550, 15
_NOTE_LINES = 4
_NARROWEST_WRAPPED, _MEAN_CHARACTER = 8, 0.48
_CHARACTERS = (
    dict.fromkeys("fijlrst.,:;'![]() ", 0.36) | dict.fromkeys("0123456789", 0.58) | dict.fromkeys("mwMW%&@#-", 0.9)
)
_MOST_MEASURED = 200  # of a column's longest cells


class TextColumn(NamedTuple):
    """A column of a table for a document, before any markup."""

    is_number: bool
    cells: Sequence[str]  # starting with its name
    footer: Sequence[str] = ()


class Layout(NamedTuple):
    environment: str
    small_type: str  # the commands that make the table smaller, if it needs any
    note_width: str
    wrapped: int | None = None  # the position of the column whose text wraps
    wrapped_width: str = ""


class _Size(NamedTuple):
    commands: str
    em: float
    line_height: float
    padding: float  # around each cell


_NORMAL = _Size("", 10, 12, 12)
_SMALL = _Size(r"\footnotesize\setlength{\tabcolsep}{3pt}\noindent", 8.5, 9.5, 6)
_SMALLEST = _Size(r"\scriptsize\setlength{\tabcolsep}{2pt}\noindent", 8, 8, 4)


def lay_out(columns: Sequence[TextColumn]) -> Layout:
    """Choose the largest type in which the table fits. Only a table with a footer is known whole, with its height."""
    tried = [(size, *_in_size(columns, size)) for size in (_NORMAL, _SMALL, _SMALLEST)]
    narrow_enough = [(size, layout, lines) for size, layout, lines, fits in tried if fits] or [tried[-1][:3]]
    for size, layout, lines in narrow_enough:
        if not columns[0].footer or (lines + len(columns[0].footer) + _NOTE_LINES) * size.line_height <= _PAGE:
            return layout
    layout = narrow_enough[0][1]
    return layout._replace(environment="longtable", small_type=layout.small_type.removesuffix(r"\noindent"))


def _in_size(columns: Sequence[TextColumn], size: _Size) -> tuple[Layout, int, bool]:
    """Return the layout in one size of type, the lines above its footer, and whether it is narrow enough."""
    padding, line = size.padding / size.em, (_LINE - _INDENT if size == _NORMAL else _LINE) / size.em
    widths = [_widest([*each.cells, *each.footer] if each.is_number else each.cells) + padding for each in columns]
    texts = [at for at, each in enumerate(columns) if not each.is_number]
    # The first cell of a footer's row spans the columns of text.
    overhang = _widest(columns[0].footer) + padding - sum(widths[at] for at in texts)
    total = sum(widths) + max(0, overhang)
    lines = len(columns[0].cells)
    unwrapped = Layout("tabular", size.commands, f"{min(total, line) - padding:.1f}em")
    if total <= line or not texts or size == _NORMAL:
        return unwrapped, lines, total <= line
    widest = max(texts, key=widths.__getitem__)
    if widths[widest] - padding <= _NARROWEST_WRAPPED:
        return unwrapped, lines, False
    others = sum(widths) - widths[widest] + padding
    least = max(_NARROWEST_WRAPPED, widths[widest] - padding + overhang)
    fits, room = line - others >= least, max(line - others, least)
    width = rf"\dimexpr\linewidth-{others:.1f}em\relax" if fits else f"{room:.1f}em"
    if columns[0].footer:
        lines = sum(len(textwrap.wrap(cell, int(room / _MEAN_CHARACTER))) or 1 for cell in columns[widest].cells)
    return Layout("tabular", size.commands, r"\dimexpr\linewidth-2\tabcolsep\relax", widest, width), lines, fits


def _widest(cells: Sequence[str]) -> float:
    longest = heapq.nlargest(_MOST_MEASURED, cells, key=len)
    return max(
        (sum(_CHARACTERS.get(each, 0.78 if each.isupper() else 0.54) for each in cell) for cell in longest), default=0
    )
