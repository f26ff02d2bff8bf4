"""Showing a result after its run, with columns that are taken from its scores."""

from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from msgspec.structs import replace
from numpy.typing import NDArray

from pca_cli.analysis.analyses.explored_rows import (
    EXPLORED_COMPONENTS,
    EXPLORED_ROWS,
    ExploredRows,
    explored_kept_columns,
)
from pca_cli.analysis.analyses.plot_columns import Shown
from pca_cli.analysis.analyses.points import Colour, Points, first_components
from pca_cli.analysis.result import Result
from pca_cli.api.collector import GivenRows
from pca_cli.errors import UsageError
from pca_cli.wording import listing, quoted


def recoloured(result: Result, scores: pd.DataFrame, given: GivenRows | None, color: Any) -> Result:
    """Colour the points by a column of the scores or of the given frame, or by one value for each row."""
    if result.points.colour is not None and isinstance(color, str) and color == result.points.colour.column:
        return result
    name, values = _colour_column(scores, given, color)
    added = [name] if name in scores and name not in result.columns.kept else []

    def colour(points: Points) -> Colour | None:
        cells = {name: _cells(values, points.rows)}
        return Shown(result.columns._replace(color=name, time=None), cells, points.number_format, added).colour()

    points, series = result.points, result.points.series
    series = None if series is None else replace(series, colour=colour(series))
    coloured = replace(points, colour=colour(points), series=series)
    return replace(result, conclusions=[coloured if each is points else each for each in result.conclusions])


def _colour_column(scores: pd.DataFrame, given: GivenRows | None, color: Any) -> tuple[str, pd.Series]:
    """Return the name of what colours the points, and its value in each row of the scores."""
    if not np.ndim(color):
        if str(color) in scores:
            return str(color), scores[str(color)]
        if given is None or color not in getattr(given.table, "columns", ()):
            raise UsageError(
                f"color: the scores have no column {quoted(str(color))}. They have {listing(list(scores.columns))}.\n"
                f"Give color={color!r} to reduce, or give plot one value for each row."
            )
        color = given.table[color]
    values = color.to_pandas() if isinstance(color, pl.Series) else pd.Series(color)
    if len(values) != len(scores):
        if given is None or len(values) != len(given.table):
            raise UsageError(f"color has {len(values):,} values, and the scores have {len(scores):,} rows.")
        values = values.iloc[given.rows]
    if isinstance(color, pd.Series) and values.index.is_unique and scores.index.isin(values.index).all():
        values = values.loc[scores.index]  # the same rows, perhaps in another order
    return "colour" if values.name in (None, "") else str(values.name), values


def explored_rows(result: Result, scores: pd.DataFrame) -> ExploredRows:
    """Take the explorer's rows from the scores, so that a result which is never shown pays nothing for them."""
    points, columns, components = result.points, result.columns, result.components
    chosen = first_components(result.axes, components.k, EXPLORED_COMPONENTS)
    names = [components.names[index] for index in chosen]
    places, numbers, weights = points.rows, points.scores[:, chosen], points.weights
    # Only the plots' sample has the weights, and the scores if those are written as one column of vectors.
    if len(places) < points.total and weights is None and set(names) <= set(scores):
        others = np.setdiff1d(np.flatnonzero(scores[names[0]].notna()) + 1, places, assume_unique=True)
        places = np.union1d(places, np.random.default_rng(0).permutation(others)[: EXPLORED_ROWS - len(places)])
        numbers = scores[names].iloc[places - 1].to_numpy(np.float64)
    earlier = {*columns.kept, *components.names}
    later = [name for name in map(str, scores) if name not in earlier and scores[name].dtype != object]
    cells, added = (
        {name: _cells(scores[name], places) for name in some if name in scores}
        for some in (explored_kept_columns(columns), later)
    )
    return ExploredRows(columns, places, chosen, numbers, cells, added, weights=weights)


def _cells(column: pd.Series, places: NDArray[np.int64]) -> pl.Series:
    """Take some rows, counted from 1. Values that aren't numbers, times or truths become text."""
    chosen = column.iloc[places - 1].rename("")
    return pl.Series(chosen if chosen.dtype.kind in "biufM" else chosen.astype("string"))
