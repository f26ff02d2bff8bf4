"""What the functions return."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pca_cli.commands.common.destinations import Table
from pca_cli.commands.common.tables import loadings_table, variance_table
from pca_cli.commands.reduce import Reduced
from pca_cli.model.model import Model


@dataclass(frozen=True, eq=False)
class Reduction:
    scores: pd.DataFrame
    notes: list[str] = field(repr=False)  # how the input was read, and which columns were left out
    _result: Reduced = field(repr=False)

    @cached_property
    def variance(self) -> pd.DataFrame:
        return _frame(variance_table(self._result.components)).set_index("component")

    @cached_property
    def loadings(self) -> pd.DataFrame:
        return _frame(loadings_table(self._result.fit, self._result.components)).set_index("column")

    @cached_property
    def summary(self) -> dict[str, Any]:
        return plain(self._result.summary)

    @property
    def model(self) -> Model:
        return self._result.model


@dataclass(frozen=True, eq=False)
class Checked:
    rows: pd.DataFrame
    alarm: bool
    outliers: int
    t2_limit: float
    q_limit: float | None
    summary: dict[str, Any] = field(repr=False)


def plain(summary: dict[str, Any]) -> dict[str, Any]:
    return {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in summary.items()}


def _frame(table: Table) -> pd.DataFrame:
    names, block = table
    return block.frame().to_pandas().set_axis(list(names), axis=1)
