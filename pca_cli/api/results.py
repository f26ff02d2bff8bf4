"""What the functions return."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pca_cli.analysis.finding import Table
from pca_cli.analysis.model import Model
from pca_cli.analysis.result import Result
from pca_cli.analysis.tables import loadings_table, variance_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Reduction:
    """What `reduce` found. A notebook shows it as a short report.

    Attributes
    ----------
    scores : pandas.DataFrame
        The columns that weren't fitted, and the scores.
    variance, loadings : pandas.DataFrame
        The eigenvalues with their shares, and the loadings: unit eigenvectors, or the rotated loadings.
    tables : dict of pandas.DataFrame
        Every table that `--tables` would write, by name.
    model : Model
        The recipe and the fit, for `transform`, `reconstruct` and `check`.
    summary : dict
        What `--summary` would write.
    notes : list of str
        How the input was read, which columns were left out, and what was done.
    """

    scores: pd.DataFrame
    notes: list[str] = field(repr=False)
    _result: Result = field(repr=False)

    @cached_property
    def variance(self) -> pd.DataFrame:
        return _frame(variance_table(self._result.components)).set_index("component")

    @cached_property
    def loadings(self) -> pd.DataFrame:
        return _frame(loadings_table(self._result.components)).set_index("column")

    @cached_property
    def summary(self) -> dict[str, Any]:
        return plain(self._result.summary)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: _frame(table) for name, table in self._result.tables.items()}

    @property
    def model(self) -> Model:
        return self._result.model

    def plot(self, name: str = "scores") -> "Figure":
        """One of the plots, such as "scores", "variance" or "circle", as a matplotlib Figure.

        The plot keywords that were given to `reduce` apply, such as `color` and `title`.
        """
        from pca_cli.present.plots.render import figure

        return figure(self._result, name)

    def _repr_html_(self) -> str:
        from pca_cli.present.report.fragment import fragment

        return fragment(self._result)


@dataclass(frozen=True, eq=False)
class Checked:
    """What `check` found. `rows` has T2, Q, `outlier` and `cause`; `summary` is what `--summary` would write."""

    rows: pd.DataFrame
    alarm: bool
    alarm_reason: str | None
    alarm_onset: str | int | None  # the time at which the trouble began, or else its line or row
    alarm_columns: list[str]
    outliers: int
    t2_limit: float
    q_limit: float | None
    summary: dict[str, Any] = field(repr=False)


def plain(summary: dict[str, Any]) -> dict[str, Any]:
    return {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in summary.items()}


def _frame(table: Table) -> pd.DataFrame:
    names, block = table
    return block.frame().to_pandas().set_axis(list(names), axis=1)
