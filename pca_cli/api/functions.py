"""The commands as functions: keywords for options, and DataFrames for tables."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import pandas as pd
import polars as pl
from numpy.typing import NDArray

from pca_cli.api.collector import Collector
from pca_cli.api.keywords import keywords_of, takes_options
from pca_cli.api.messages import with_keywords
from pca_cli.api.results import Checked, Reduction, plain
from pca_cli.commands import reconstruct as reconstruction
from pca_cli.commands import reduce as reduction
from pca_cli.commands import transform as transformation
from pca_cli.commands.common.run import Call
from pca_cli.errors import PcaError, PcaWarning, UsageError
from pca_cli.model.loading import load
from pca_cli.model.model import Model
from pca_cli.options import Options
from pca_cli.present.terminal import Commentary

Path: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = pd.DataFrame | pl.DataFrame | NDArray[Any] | Path | Sequence[Path]


@takes_options
def reduce(data: Data, **options: Any) -> Reduction:
    """Fit a PCA and score the rows, as `pca reduce` does.

    Parameters
    ----------
    data : pandas or Polars DataFrame, 2-D numpy array, path, or list of paths
        The table. It is never changed. An array's columns are called c1, c2, …
    {options}

    Returns
    -------
    Reduction
        The scores, the fit's tables and plots, and the model.

    Examples
    --------
    >>> import pandas as pd, pca_cli
    >>> table = pd.DataFrame({"height": [150, 160, 170, 190], "weight": [52, 64, 61, 88]})
    >>> result = pca_cli.reduce(table, k=1)
    >>> result.scores["PC1"].round(2).tolist()
    [-1.59, -0.48, -0.16, 2.23]
    """
    with _calling("reduce", data, options) as (call, rows):
        result = reduction.reduce(call)
    return Reduction(rows.frame(call, result.recipe, result.columns), call.say.notes, result)


@takes_options
def transform(data: Data, model: Model | Path, **options: Any) -> pd.DataFrame:
    """Score new rows with a model, as `pca transform` does.

    Parameters
    ----------
    data : pandas or Polars DataFrame, 2-D numpy array, path, or list of paths
        The new rows, as raw as the training rows were: the model's recipe prepares them.
    model : Model or path
        From `reduce(...).model`, `load_model` or `pca reduce --save-model`.
    {options}

    Returns
    -------
    pandas.DataFrame
        The columns that weren't fitted, and the scores.

    Examples
    --------
    >>> import pandas as pd, pca_cli
    >>> model = pca_cli.reduce(pd.DataFrame({"a": [1, 2, 4, 7], "b": [2, 5, 6, 15]}), k=1).model
    >>> pca_cli.transform(pd.DataFrame({"a": [3.5], "b": [7]}), model)["PC1"].abs().round(2).tolist()
    [0.0]
    """
    with _calling("transform", data, options, model) as (call, rows):
        return rows.frame(call, *transformation.transform(call))


@takes_options
def reconstruct(data: Data, model: Model | Path, **options: Any) -> pd.DataFrame:
    """Turn scores back into the original units, as `pca reconstruct` does.

    Parameters
    ----------
    data : pandas or Polars DataFrame, 2-D numpy array, path, or list of paths
        Scores, as `reduce` and `transform` give them.
    model : Model or path
        The model that gave the scores.
    {options}

    Returns
    -------
    pandas.DataFrame
        The rebuilt columns, among those that came with the scores.

    Examples
    --------
    >>> import pandas as pd, pca_cli
    >>> result = pca_cli.reduce(pd.DataFrame({"a": [1, 2, 4, 7], "b": [2, 5, 6, 15]}), k="all")
    >>> pca_cli.reconstruct(result.scores, result.model)["b"].round(9).tolist()
    [2.0, 5.0, 6.0, 15.0]
    """
    with _calling("reconstruct", data, options, model) as (call, rows):
        return rows.frame(call, *reconstruction.reconstruct(call))


@takes_options
def check(data: Data, model: Model | Path, **options: Any) -> Checked:
    """Flag the rows that don't fit a model, and judge the batch, as `pca check` does.

    Parameters
    ----------
    data : pandas or Polars DataFrame, 2-D numpy array, path, or list of paths
        The new rows.
    model : Model or path
        A model of normal rows.
    {options}

    Returns
    -------
    Checked
        Each row's verdict, the limits, and whether the alarm was raised.

    Examples
    --------
    >>> import numpy as np, pca_cli
    >>> model = pca_cli.reduce(np.random.default_rng(0).normal(size=(200, 4))).model
    >>> checked = pca_cli.check(np.array([[0.0, 0.1, 0.2, 0.3], [0.0, 50.0, 0.0, 0.0]]), model)
    >>> checked.alarm, checked.rows["outlier"].tolist()
    (True, [False, True])
    """
    from pca_cli.commands import check as checking

    with _calling("check", data, options, model) as (call, rows):
        recipe, columns, summary = checking.check(call)
    names = ("alarm", "alarm_reason", "alarm_onset", "alarm_columns", "outliers", "t2_limit", "q_limit")
    verdict = {name: summary[name] for name in names}
    return Checked(rows.frame(call, recipe, columns), summary=plain(summary), **verdict)


def load_model(path: Path) -> Model:
    """Read a model that `Model.save` or `pca reduce --save-model` wrote, in this release or an earlier one.

    Parameters
    ----------
    path : path
        The model's JSON file.

    Returns
    -------
    Model

    Examples
    --------
    >>> import numpy as np, pca_cli
    >>> pca_cli.reduce(np.random.default_rng(0).normal(size=(50, 4))).model.save("model.json")
    >>> pca_cli.load_model("model.json")
    <pca model: 2 components of 4 columns, from 50 rows>
    """
    return load(os.fspath(path))


@contextmanager
def _calling(
    command: str, data: Any, keywords: dict[str, Any], model: Model | Path | None = None
) -> Iterator[tuple[Call, Collector]]:
    for name in keywords.keys() - keywords_of(command).keys():
        raise TypeError(f"{command}() got an unexpected keyword argument {name!r}")
    if keywords.get("cols") is not None and hasattr(keywords["cols"], "__len__") and not len(keywords["cols"]):
        raise UsageError("cols is empty. Leave it out to fit every number column.")
    inputs = data if isinstance(data, list | tuple) and data else [data]
    inputs = [os.fspath(each) if isinstance(each, os.PathLike) else each for each in inputs]
    shown = (f"{name}={'…' if hasattr(value, 'shape') else repr(value)}" for name, value in keywords.items())
    command_line, rows = f"pca_cli.{command}({', '.join(['data', *shown])})", Collector()
    call = Call(
        command, inputs, Options.from_keywords(keywords | {"model": model}), Commentary(None), command_line, rows
    )
    try:
        yield call, rows
    except PcaError as error:
        error.args = (with_keywords(str(error)),)
        raise
    finally:
        for warning in call.say.warnings:
            warnings.warn(with_keywords(warning), PcaWarning, stacklevel=4)
