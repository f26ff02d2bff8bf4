"""The commands as functions: keywords for options, and DataFrames for tables."""

import os
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import pandas as pd
import polars as pl
from numpy.typing import NDArray

from pca_cli.analysis.analyse import analyse, prepare, reading_of_new_rows
from pca_cli.analysis.model import Model
from pca_cli.analysis.model_loading import load, model_from
from pca_cli.analysis.reconstruct import reading_of_scores
from pca_cli.analysis.reconstruct import reconstruct as rebuild
from pca_cli.analysis.reduce import reducing
from pca_cli.analysis.result import Result
from pca_cli.analysis.run import Run, open_run
from pca_cli.api.calling import calling
from pca_cli.api.collector import Collector
from pca_cli.api.comparison import ModelComparison
from pca_cli.api.keywords import takes_options
from pca_cli.api.one_row import plain_row_scores
from pca_cli.api.results import Checked, Reduction, plain
from pca_cli.options import Options
from pca_cli.present.destinations import open_destinations
from pca_cli.recipe.reader import Reading
from pca_cli.write.writers.tables import TableWriter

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
    with calling("reduce", data, options) as (request, say), open_destinations(request, None) as out:
        # A plot or the model may be asked for later, when the rows have gone.
        wanted, rows = out.wanted._replace(plots=True, statistics=True, model=True), Collector(request.inputs)
        with reducing(request.inputs, request.options, wanted, say, [rows, *out.writers], out.connect) as (result, _):
            out.publish(result, say)
    if request.options.fit.matrix is not None:
        return Reduction(pd.DataFrame(columns=result.components.names, dtype=float), say.notes, result)
    return Reduction(rows.frame(result), say.notes, result, rows.given)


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
    if isinstance(model, Model) and not options and (scores := plain_row_scores(data, model)) is not None:
        return pd.DataFrame(scores, data.index if isinstance(data, pd.DataFrame) else None, model.components.names)
    rows, _ = _with_model("transform", data, model, options, reading_of_new_rows, _transform)
    return rows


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
    rows, _ = _with_model("reconstruct", data, model, options, lambda _, given: reading_of_scores(given), rebuild)
    return rows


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

    from pca_cli.analysis.monitor.check import check, reading_for_check

    rows, result = _with_model("check", data, model, options, reading_for_check, check)
    summary = plain(result.summary)
    names = ("alarm", "alarm_reason", "alarm_onset", "alarm_columns", "outliers", "t2_limit", "q_limit")
    verdict = {name: summary[name] for name in names}
    return Checked(rows, summary=summary, **verdict)


@takes_options
def compare(a: Model | Path, b: Model | Path, **options: Any) -> ModelComparison:
    """Say whether two models have the same structure, as `pca compare` does.

    Parameters
    ----------
    a, b : Model or path
        Two models of the same columns.
    {options}

    Returns
    -------
    ModelComparison
        The verdict, the matched components with their congruences, and the angles between the two spaces.

    Examples
    --------
    >>> import numpy as np, pca_cli
    >>> random = np.random.default_rng(0)
    >>> rows = random.normal(size=(400, 1)) + random.normal(size=(400, 5))
    >>> pca_cli.compare(pca_cli.reduce(rows[:200], k=1).model, pca_cli.reduce(rows[200:], k=1).model).verdict
    'same'
    """
    from pca_cli.analysis.comparing.compare import compare_saved

    with calling("compare", [a, b], options) as (request, say), open_destinations(request, None) as out:
        result = compare_saved(a, b, request.options.plots, say)
        out.publish(result, say)
    return ModelComparison(result)


@takes_options
def evaluate(data: Data, **options: Any) -> dict[str, Any]:
    """Measure what the components predict or keep, as `pca evaluate` does. Give `label`, `target` or `neighbors`.

    Parameters
    ----------
    data : pandas or Polars DataFrame, 2-D numpy array, path, or list of paths
        The table. It is never changed.
    {options}

    Returns
    -------
    dict
        What `--summary` would write: `accuracy`, `rmse` and `r2`, or `recall`, beside the fit's numbers.

    Examples
    --------
    >>> import numpy as np, pca_cli
    >>> rows = np.random.default_rng(0).normal(size=(100, 3))
    >>> pca_cli.evaluate(rows, neighbors=5, scale="none")["recall"][-1]["euclidean"]
    1.0
    """
    from pca_cli.analysis.evaluating.evaluate import evaluated

    with calling("evaluate", data, options) as (request, say), open_destinations(request, None) as out:
        result = evaluated(request.inputs, request.options, out.wanted, say)
        out.publish(result, say)
    return plain(result.summary)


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


def _with_model(
    command: str,
    data: Data,
    model: Model | Path,
    keywords: dict[str, Any],
    reading_for: Callable[[Model, Options], Reading],
    work: Callable[[Run, Model, Sequence[TableWriter]], Result],
) -> tuple[pd.DataFrame, Result]:
    """Do some work with a saved model, write any files that the keywords name, and return the rows with the result."""
    with calling(command, data, keywords, model, stacklevel=5) as (request, say):
        options, loaded, rows = request.options, model_from(model), Collector(request.inputs)
        with open_destinations(request, None) as out:
            with open_run(request.inputs, reading_for(loaded, options), options, out.wanted, say) as run:
                out.connect(run)
                result = work(run, loaded, [rows, *out.writers])
            out.publish(result, say)
    return rows.frame(result), result


def _transform(run: Run, model: Model, writers: Sequence[TableWriter]) -> Result:
    return analyse(prepare(run, model), writers)
