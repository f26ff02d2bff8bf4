"""What a file says about its own columns, besides their types."""

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

import polars as pl

from pca_cli.values.text import as_text


class Declarations(NamedTuple):
    """Columns are given by name. A declaration outranks what the values or the name suggest."""

    weights: str | None = None  # the column that weights the rows
    value_labels: Mapping[str, Mapping[float, str]] = {}  # for each labelled column, what its codes stand for
    nominal: Set[str] = frozenset()  # columns whose codes have no order
    descriptions: Mapping[str, str] = {}  # variable labels, such as the text of a survey's questions
    # The levels of each ordered category of numbers, lowest first. Ordered text is an Enum, which holds its own order.
    # None means that the file calls the column ordered, but has lost the order.
    orders: Mapping[str, Sequence[float] | None] = {}
    texts: Set[str] = frozenset()  # columns whose type is text, so that 1.1 and 1.10 are different values

    def labelled(self, name: str, codes: pl.Series) -> pl.Series:
        """Return the column `name` with each code replaced by its label. A code with no label stays, as text."""
        if not (labels := self.value_labels.get(name)):
            return codes
        numbers = codes.cast(pl.Float64, strict=False)
        found = numbers.replace_strict(list(labels), list(labels.values()), default=None, return_dtype=pl.String)
        return found.fill_null(as_text(codes))

    def codes_of(self, name: str, label: str) -> list[float]:
        """Return the codes that have this label in the column `name`."""
        return [code for code, text in self.value_labels.get(name, {}).items() if text == label]
