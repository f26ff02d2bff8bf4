"""What the functions return."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from pca_cli.analysis.finding import Table
from pca_cli.analysis.model import Model
from pca_cli.analysis.result import Result
from pca_cli.analysis.tables import loadings_table, variance_table
from pca_cli.api.collector import GivenRows
from pca_cli.api.messages import with_keywords
from pca_cli.errors import PcaError
from pca_cli.options import Options

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Reduction:
    """What `reduce` found. A notebook shows it as a short report, with the explorer.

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
    _given: GivenRows | None = field(default=None, repr=False)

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

    def plot(self, name: str = "scores", *, color: Any = None, axes: Sequence[int] | None = None) -> "Figure":
        """Draw one of the plots, such as "scores", "variance" or "circle", as a matplotlib Figure.

        The plot keywords that were given to `reduce` apply, such as `title`. These two replace theirs.

        Parameters
        ----------
        color : column name, or one value for each row
            The column may be one of `scores`, or of the DataFrame that `reduce` was given.
        axes : two component numbers
            They count from 1, as in `axes=(2, 3)`.
        """
        from pca_cli.api.showing import recoloured
        from pca_cli.present.plots.render import figure

        result = self._result
        try:
            if color is not None:
                result = recoloured(result, self.scores, self._given, color)
            if axes is not None:
                chosen = Options.from_keywords({"axes": axes}).plots.axes
                result = replace(result, options=replace(result.options, axes=chosen))
            return figure(result.with_titles(), name)
        except PcaError as error:
            error.args = (with_keywords(str(error)),)
            raise

    def _repr_html_(self) -> str:
        from pca_cli.api.showing import explored_rows
        from pca_cli.present.report.fragment import fragment

        rows = explored_rows(self._result, self.scores)
        return fragment(self._result.with_titles(), rows if len(rows.places) else None)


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
