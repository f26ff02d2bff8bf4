"""Scoring one row at once, as a service does for each request. A whole run would take milliseconds to set up."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from pca_cli.analysis.model import Model
from pca_cli.arrays import Floats
from pca_cli.recipe.steps.missing import Missing
from pca_cli.recipe.steps.select import Select


def plain_row_scores(data: Any, model: Model) -> Floats | None:
    """Return the scores of one complete row of just the model's numbers. Return None if it takes a whole run."""
    if isinstance(data, pd.DataFrame):
        names = data.columns.tolist()
    elif type(data) is np.ndarray and data.ndim == 2:
        names = _array_names(data.shape[1])
    else:
        return None
    if len(data) != 1 or names != model.columns or not _only_projects(model):
        return None
    values = np.asarray(data)
    if values.dtype.kind not in "iuf" or not np.isfinite(values).all():
        return None
    return model.fit.score(values.astype(np.float64)).scores


def _only_projects(model: Model) -> bool:
    """Tell whether the model reads numbers as they are, changes none of them, and adds no column to the scores."""
    read, detected, steps = model.recipe
    if not all(isinstance(step, Select | Missing) for step in steps) or model.fit.options.matrix is not None:
        return False
    is_read_specially = any(read.na) or read.transpose or read.file_column or detected.footer_rows
    return not (is_read_specially or detected.signs or detected.fractions or model.analysis_keywords)


@lru_cache(maxsize=4)
def _array_names(width: int) -> list[str]:
    return [f"c{number}" for number in range(1, width + 1)]
