"""A workbook of pca's own tables, formatted for reading. A cell holds every digit, and its format shows a few."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import polars as pl

from pca_cli.write.files import Target
from pca_cli.write.writers.base import OutputBlock
from pca_cli.write.writers.workbook import WorkbookWriter, sheet_cells

_DEFAULT_PLACES = 3
_PERCENTAGES = ("share", "cumulative")  # the columns that hold shares of 1
_MAY_BE_TINY = ("p", "eigenvalue", "mean", "overall", "deviation")  # the columns in which 0.000 would mislead
_NARROWEST, _WIDEST, _MARGIN = 9, 60, 3  # in characters
_LINE_POINTS = 15


class FormattedWorkbook(WorkbookWriter):
    def __init__(self, target: Target, precision: int | None, files: ExitStack) -> None:
        super().__init__(target, precision, files)
        self._formats: dict[tuple[tuple[str, Any], ...], Any] = {}

    def add_table(self, title: str, names: Sequence[str], block: OutputBlock) -> None:
        """Add a sheet that holds one table, with its header in the first row."""
        frame, style = sheet_cells(block, self._precision), block.style
        widths = list(map(_width, names, frame))
        sides = [{"align": "right"} if dtype.is_numeric() else {"indent": 1} for dtype in frame.dtypes]
        self.expect(frame.height)
        with self._target.failing():
            self._add_sheet(title, len(names))
            self._lay_out(widths)
            self._write_row(names, [self._format(bold=True, bottom=1, bg_color="#E8ECF1", **at) for at in sides])
            for row, cells in enumerate(frame.iter_rows()):
                rules = {"top": row == frame.height - style.footer_rows, "bottom": row == frame.height - 1}
                looks = [
                    self._cell_format(name, cell, style.places, bold=block.is_bold(row, place), **rules)
                    for place, (name, cell) in enumerate(zip(names, cells, strict=True))
                ]
                if (lines := max(map(_lines, cells))) > 1:  # not every spreadsheet fits a row to its wrapped text
                    self._sheet.set_row(row + 1, lines * _LINE_POINTS)
                self._write_row(cells, looks)
            if style.note:
                self._add_note(style.note, widths)

    def _lay_out(self, widths: Sequence[int]) -> None:
        sheet = self._sheet
        for column, width in enumerate(widths):
            sheet.set_column(column, column, width)
        sheet.freeze_panes(1, 1)
        sheet.hide_gridlines(2)
        sheet.repeat_rows(0)
        sheet.fit_to_pages(1, 0)

    def _add_note(self, note: str, widths: Sequence[int]) -> None:
        """Put the note in a box under the table. In a cell, a program that reads the sheet would take it for a row."""
        lines = math.ceil(len(note) / sum(widths)) + 1
        size = {"width": 7 * sum(widths), "height": 20 * lines}  # in pixels
        look = {"font": {"size": 9, "italic": True}, "line": {"none": True}}
        self._sheet.insert_textbox(self._last_row + 1, 0, note, {"y_offset": 6, **size, **look})

    def _cell_format(self, name: str, cell: object, places: int | None, **look: bool) -> Any:
        if isinstance(cell, float):
            return self._format(num_format=self._number_format(name, cell, places), **look)
        if isinstance(cell, int):
            return self._format(num_format="#,##0", **look)
        return self._format(text_wrap=_lines(cell) > 1, indent=1, **look)

    def _number_format(self, name: str, value: float, places: int | None) -> str:
        if name in _PERCENTAGES:
            return "0.0%"
        if self._precision is not None:
            places = self._precision
        elif places is None:
            places = _DEFAULT_PLACES
        if (name in _MAY_BE_TINY and 0 < abs(value) < 10**-places) or abs(value) >= 1e12:
            return "0.0E+00"
        return f"#,##0.{'0' * places}".rstrip(".")

    def _format(self, **properties: Any) -> Any:
        """Return the workbook's format with these properties, which is made only once."""
        key = tuple(properties.items())
        if key not in self._formats:
            numeric = {name: int(value) if isinstance(value, bool) else value for name, value in key}
            self._formats[key] = self._workbook.add_format({"valign": "top", **numeric})
        return self._formats[key]


def _lines(cell: object) -> int:
    """Count the lines that a cell takes in the widest column."""
    return math.ceil(len(cell) / (_WIDEST - _MARGIN)) if isinstance(cell, str) else 1


def _width(name: str, column: pl.Series) -> int:
    """Return a width in characters that shows the column's name and every cell."""
    if column.dtype.is_numeric():
        longest = len(f"{-float(column.cast(pl.Float64).abs().fill_null(0).to_numpy().max(initial=0)):,.3f}")
    else:
        longest = int(column.cast(pl.String).str.len_chars().fill_null(0).to_numpy().max(initial=0))
    return min(max(len(name) + _MARGIN, longest + _MARGIN, _NARROWEST), _WIDEST)
