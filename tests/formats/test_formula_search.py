"""The quick search for formulas finds every cell that the patterns do."""

import sys

import polars as pl
import pytest

from pca_cli.write.writers import formulas


@pytest.mark.parametrize("pattern", [formulas.HARMFUL, formulas.ANY_FORMULA])
def test_any_first_character(pattern):
    characters = [chr(code) for code in range(sys.maxunicode // 16) if not 0xD800 <= code < 0xE000]
    cells = pl.Series([None, "", *(f"{character}=SUM(A1) and a long tail" for character in characters), "=1"])
    columns = [cells[3:], pl.concat([cells[:50], cells[50:]]), cells[:0]]
    escaped = formulas.escape(columns, pattern)
    for column, written in zip(columns, escaped.columns, strict=True):
        assert written.equals(("'" + column).zip_with(column.str.contains(pattern).fill_null(False), column))
    assert escaped.cells == sum(column.str.contains(pattern).sum() for column in columns) > 50
