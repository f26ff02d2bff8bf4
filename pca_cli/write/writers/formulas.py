"""Keeping text in a CSV from being run as a formula. A spreadsheet runs no cell that starts with an apostrophe."""

from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.arrays import Indices, Mask
from pca_cli.table.string_views import first_bytes
from pca_cli.values.text import as_text, is_number_list

_PLAIN_NUMBER = r"^[-+]([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?$"
# A space may come before a call's bracket, but only where a function's name can stand: not in "-5 kg (net)".
_CALL = r"\s*[\pL_][\w.]*\s+\(|.*[-+*/&^(,;=<>]\s*[\pL_][\w.]*\s+\(|.*[\pL_][\w.]*\("
_LINK = r".*\|.*!|.*['\]][!#]"  # to a program, as in cmd|' /c calc'!A0, or to another file
# Text from the input is changed only if it could do something. Names that pca places are also kept from showing #NAME?.
HARMFUL = rf"(?s)^\s*(?:=|[-+@](?:{_CALL}|{_LINK}))"
ANY_FORMULA = r"^\s*[-=+@]"
# For each byte, whether a match can start with it: a sign, an ASCII space, or the first byte of another space in UTF-8.
_MAY_START_FORMULA = bytes(byte in b"-=+@\t\n\v\f\r \xc2\xe1\xe2\xe3" for byte in range(256))


class Escaped(NamedTuple):
    cells: pl.Series
    changed: int  # how many got an apostrophe


def escape(cells: pl.Series, pattern: str) -> Escaped:
    """Put an apostrophe before each text cell that matches `pattern`, unless the cell is a plain number."""
    if not _is_text(cells.dtype):
        return Escaped(cells, 0)
    cells = as_text(cells)
    if len(formulas := _formula_places(cells, pattern)):
        cells = cells.clone().scatter(formulas, "'" + cells.gather(formulas))
    return Escaped(cells, len(formulas))


def _formula_places(cells: pl.Series, pattern: str) -> Indices:
    """Return the positions of the cells to escape. Most cells are ruled out by their first byte, which is quick."""
    places = np.flatnonzero(np.frombuffer(first_bytes(cells).tobytes().translate(_MAY_START_FORMULA), np.bool_))
    if not len(places):
        return places
    suspects = cells if len(places) == len(cells) else cells.gather(places)
    if not (matches := suspects.str.contains(pattern)).any():
        return places[:0]
    is_formula: Mask = (matches & ~suspects.str.contains(_PLAIN_NUMBER)).fill_null(False).to_numpy()
    return places[is_formula]


def _is_text(dtype: pl.DataType) -> bool:
    return not (dtype.is_numeric() or dtype.is_temporal() or dtype == pl.Boolean or is_number_list(dtype))
