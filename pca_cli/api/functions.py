"""The commands as functions: keywords for options, and DataFrames for tables."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import pandas as pd

from pca_cli.api.collector import Collector
from pca_cli.api.results import Checked, Reduction, plain
from pca_cli.commands import reconstruct as reconstruction
from pca_cli.commands import reduce as reduction
from pca_cli.commands import transform as transformation
from pca_cli.commands.common.run import Call
from pca_cli.errors import PcaWarning, UsageError
from pca_cli.model.loading import load
from pca_cli.model.model import Model
from pca_cli.options import Options, options_of
from pca_cli.output.terminal import Commentary

Path: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = pd.DataFrame | Path | Sequence[Path]


def reduce(data: Data, **options: Any) -> Reduction:
    """Fit, and score the rows, as `pca reduce` does."""
    with _calling("reduce", data, options) as (call, rows):
        result = reduction.reduce(call)
    return Reduction(rows.frame(call, result.recipe, result.columns), call.say.notes, result)


def transform(data: Data, model: Model | Path, **options: Any) -> pd.DataFrame:
    """Score new rows with a model, as `pca transform` does."""
    with _calling("transform", data, options, model) as (call, rows):
        return rows.frame(call, *transformation.transform(call))


def reconstruct(data: Data, model: Model | Path, **options: Any) -> pd.DataFrame:
    """Turn scores back into the original units, as `pca reconstruct` does."""
    with _calling("reconstruct", data, options, model) as (call, rows):
        return rows.frame(call, *reconstruction.reconstruct(call))


def check(data: Data, model: Model | Path, **options: Any) -> Checked:
    """Flag the rows that don't fit a model, as `pca check` does."""
    from pca_cli.commands import check as checking

    with _calling("check", data, options, model) as (call, rows):
        recipe, columns, summary = checking.check(call)
    verdict = {name: summary[name] for name in ("alarm", "outliers", "t2_limit", "q_limit")}
    return Checked(rows.frame(call, recipe, columns), summary=plain(summary), **verdict)


def load_model(path: Path) -> Model:
    """Read a model that `Model.save` or `pca reduce --save-model` wrote."""
    return load(os.fspath(path))


@contextmanager
def _calling(
    command: str, data: Any, keywords: dict[str, Any], model: Model | Path | None = None
) -> Iterator[tuple[Call, Collector]]:
    for name in keywords.keys() - {each.name for each in options_of(command) if each.option.in_python}:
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
    finally:
        for warning in call.say.warnings:
            warnings.warn(warning, PcaWarning, stacklevel=4)
