"""The quick search for formulas finds every cell that the patterns do."""

import sys

import polars as pl
import pytest

from pca_cli.write.writers import formulas


@pytest.mark.parametrize("pattern", [formulas.HARMFUL, formulas.ANY_FORMULA])
def test_any_first_character(pattern):
    characters = [chr(code) for code in range(sys.maxunicode // 16) if not 0xD800 <= code < 0xE000]
    cells = pl.Series([None, "", *(f"{character}=SUM(A1) and a long tail" for character in characters), "=1"])
    for column in (cells[3:], pl.concat([cells[:50], cells[50:]]), cells[:0]):
        written, changed = formulas.escape(column, pattern)
        is_formula = column.str.contains(pattern).fill_null(False)
        assert written.equals(("'" + column).zip_with(is_formula, column))
        assert changed == is_formula.sum()
    assert formulas.escape(cells, pattern).changed > 20
