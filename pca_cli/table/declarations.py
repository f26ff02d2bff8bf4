"""What a file says about its own columns, besides their types."""

from collections.abc import Mapping, Set
from typing import NamedTuple


class Declarations(NamedTuple):
    """Columns are given by name. A declaration outranks what the values or the name suggest."""

    weights: str | None = None  # the column that weights the rows
    value_labels: Mapping[str, Mapping[float, str]] = {}  # for each labelled column, what its codes stand for
    nominal: Set[str] = frozenset()  # columns whose codes have no order
    descriptions: Mapping[str, str] = {}  # variable labels, such as the text of a survey's questions
