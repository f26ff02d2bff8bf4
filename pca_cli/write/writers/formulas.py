"""Keeping text in a CSV from being run as a formula. A spreadsheet runs no cell that starts with an apostrophe."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from pca_cli.values.text import as_text, is_number_list

_PLAIN_NUMBER = r"^[-+]([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?$"
# A space may come before a call's bracket, but only where a function's name can stand: not in "-5 kg (net)".
_CALL = r"\s*[\pL_][\w.]*\s+\(|.*[-+*/&^(,;=<>]\s*[\pL_][\w.]*\s+\(|.*[\pL_][\w.]*\("
_LINK = r".*\|.*!|.*['\]][!#]"  # to a program, as in cmd|' /c calc'!A0, or to another file
# Text from the input is changed only if it could do something. Names that pca places are also kept from showing #NAME?.
HARMFUL = rf"(?s)^\s*(?:=|[-+@](?:{_CALL}|{_LINK}))"
ANY_FORMULA = r"^\s*[-=+@]"


class Escaped(NamedTuple):
    columns: list[pl.Series]
    cells: int  # how many got an apostrophe


def escape(columns: Sequence[pl.Series], pattern: str) -> Escaped:
    """Put an apostrophe before each text cell that matches `pattern`, unless the cell is a plain number."""
    texts = {place: as_text(column) for place, column in enumerate(columns) if _is_text(column.dtype)}
    if not texts:
        return Escaped(list(columns), 0)
    # Polars compiles the pattern in each call, so all the columns are searched in one.
    cells, count = pl.concat(list(texts.values())), 0
    if (matches := cells.str.contains(pattern)).any():
        is_formula = (matches & ~cells.str.contains(_PLAIN_NUMBER)).fill_null(False)
        cells, count, start = ("'" + cells).zip_with(is_formula, cells), int(is_formula.sum()), 0
        for place, text in texts.items():
            texts[place] = cells.slice(start, len(text))
            start += len(text)
    return Escaped([texts.get(place, column) for place, column in enumerate(columns)], count)


def _is_text(dtype: pl.DataType) -> bool:
    return not (dtype.is_numeric() or dtype.is_temporal() or dtype == pl.Boolean or is_number_list(dtype))
