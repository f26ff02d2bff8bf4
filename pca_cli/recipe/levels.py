"""The levels of a column of categories: a label, or a --categorical or supplementary column."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import polars as pl

from pca_cli.recipe.expr.keys import KeyColumn
from pca_cli.recipe.expr.sorting import sort_order
from pca_cli.table.coded import CodedText
from pca_cli.table.source import Origin
from pca_cli.values.numbers import NumberFormat
from pca_cli.values.text import as_text

MAX_LEVELS = 1_000


def spelled_as_levels(column: CodedText, key: KeyColumn, origin: Origin) -> CodedText:
    """Return the column as text with one spelling for each level, so that 7.0 and 7 are one level."""
    cells = key.one_spelling(key.like_first_file(column.values, origin), origin.number_format)
    return column._replace(values=as_text(cells))


def count_levels(column: CodedText) -> Counter[str]:
    counts = np.bincount(column.codes, minlength=len(column.values))
    used = np.flatnonzero(counts)
    found: Counter[str] = Counter()
    for level, count in zip(column.values.gather(used).to_list(), counts[used].tolist(), strict=True):
        if level is not None:
            found[level] += count
    return found


def sorted_levels(levels: Iterable[str]) -> list[str]:
    series = pl.Series(list(levels), dtype=pl.String)
    return series.gather(sort_order([series], NumberFormat())).to_list()
