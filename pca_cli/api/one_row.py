"""Scoring one row at once, as a service does for each request. A whole run would take milliseconds to set up."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from pca_cli.analysis.model import Model
from pca_cli.arrays import Floats
from pca_cli.recipe.steps.missing import Missing
from pca_cli.recipe.steps.row_norm import RowNorm
from pca_cli.recipe.steps.select import Select


def plain_row_scores(data: Any, model: Model) -> Floats | None:
    """Return the scores of one complete row of just the model's numbers. Return None if it takes a whole run."""
    if isinstance(data, pd.DataFrame):
        names = data.columns.tolist()
    elif isinstance(data, pl.DataFrame) and all(dtype.is_numeric() for dtype in set(data.dtypes)):
        names = data.columns
    elif type(data) is np.ndarray and data.ndim == 2:
        names = _array_names(data.shape[1])
    else:
        return None
    if len(data) != 1 or names != model.columns or not _only_projects(model):
        return None
    given = np.array(data.rows()) if isinstance(data, pl.DataFrame) else np.asarray(data)
    if given.dtype.kind not in "iuf":
        return None
    values = given.astype(np.float64)
    if (row_norm := model.recipe.find(RowNorm)) is not None:
        values = row_norm.normalised(values)
    return model.fit.score(values).scores if np.isfinite(values).all() else None


def _only_projects(model: Model) -> bool:
    """Tell whether the model reads numbers as they are, at most scales their row, and adds no column to the scores."""
    read, detected, steps = model.recipe
    others = (step for step in steps if not isinstance(step, Select | Missing))
    if not all(isinstance(step, RowNorm) and step.method == "l2" for step in others) or model.fit.options.matrix:
        return False
    is_read_specially = any(read.na) or read.transpose or read.file_column or detected.footer_rows
    return not (is_read_specially or detected.signs or detected.fractions or model.analysis_keywords)


@lru_cache(maxsize=4)
def _array_names(width: int) -> list[str]:
    return [f"c{number}" for number in range(1, width + 1)]
