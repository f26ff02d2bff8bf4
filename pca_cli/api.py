"""The Python interface: the commands' workflows, with keywords for options and DataFrames for tables."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, TypeAlias, TypedDict, Unpack

import numpy as np
import pandas as pd
import polars as pl

from pca_cli import model_file
from pca_cli.errors import PcaWarning, UsageError
from pca_cli.model_file import Model as Model
from pca_cli.output.terminal import Commentary
from pca_cli.output.writers.tables import Encoder, OutputBlock, TableWriter
from pca_cli.workflows import reconstruct as reconstruction
from pca_cli.workflows import reduce as reduction
from pca_cli.workflows import transform as transformation
from pca_cli.workflows.session import Session

Path: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = pd.DataFrame | Path | Sequence[Path]
Texts: TypeAlias = str | Sequence[str]
Columns: TypeAlias = str | Sequence[str | int] | pd.Index


class ReconstructOptions(TypedDict, total=False):
    encoding: str
    sep: str
    decimal: str
    thousands: str
    skip_rows: int
    header: bool
    skip_footer: int
    na: str | float | Sequence[str | float]
    sheet: str
    transpose: bool
    keep: Columns
    prefix: str
    output: Path
    out_sep: str
    out_decimal: str
    precision: int
    summary: Path
    jobs: int


class _RowOptions(ReconstructOptions, total=False):
    filter: Texts
    drop_time: Texts
    plots: Path
    plot_format: str
    color: str
    annotate: str
    axes: str | Sequence[int]
    scheduler: str


class TransformOptions(_RowOptions, total=False):
    no_filter: bool
    missing: str
    diagnostics: bool


class CheckOptions(_RowOptions, total=False):
    no_filter: bool
    confidence: float
    limits: str
    max_outliers: int | str
    only_outliers: bool
    report: Path


class ReduceOptions(_RowOptions, total=False):
    derive: Texts
    cols: Columns
    exclude: Columns
    label: str
    group_by: Columns
    agg: Texts
    pivot: str
    row_norm: str
    log: bool
    missing: str
    k: int | str
    variance: float | str
    scale: str
    convention: str
    whiten: bool
    align: Model | Path
    diagnostics: bool
    loadings: Path
    save_model: Path
    report: Path


@dataclass(frozen=True, eq=False)
class Reduction:
    scores: pd.DataFrame
    variance: pd.DataFrame  # eigenvalue, share and cumulative, a row for each component
    loadings: pd.DataFrame  # a row for each fitted column
    summary: dict[str, Any] = field(repr=False)
    notes: list[str] = field(repr=False)  # how the input was read, and which columns were left out
    _model: Callable[[], Model] = field(repr=False)

    @cached_property
    def model(self) -> Model:
        return self._model()


@dataclass(frozen=True, eq=False)
class Checked:
    rows: pd.DataFrame
    alarm: bool
    outliers: int
    t2_limit: float
    q_limit: float | None
    summary: dict[str, Any] = field(repr=False)


def reduce(data: Data, **options: Unpack[ReduceOptions]) -> Reduction:
    """Fit, and score the rows, as `pca reduce` does."""
    with _session("reduce", data, options, ReduceOptions) as (session, rows):
        components, summary, model = reduction.reduce(session)
    names = pd.Index(components.computed_names, name="component")
    shares = {
        "eigenvalue": components.eigenvalues,
        "share": components.shares,
        "cumulative": components.shares.cumsum(),
    }
    loadings = pd.DataFrame(
        components.loadings.T, pd.Index(components.columns, name="column"), components.names, copy=True
    )
    return Reduction(
        rows.frame(session), pd.DataFrame(shares, names), loadings, _plain(summary), session.say.notes, model
    )


def transform(data: Data, model: Model | Path, **options: Unpack[TransformOptions]) -> pd.DataFrame:
    """Score new rows with a model, as `pca transform` does."""
    with _session("transform", data, options, TransformOptions, model) as (session, rows):
        transformation.transform(session)
    return rows.frame(session)


def reconstruct(data: Data, model: Model | Path, **options: Unpack[ReconstructOptions]) -> pd.DataFrame:
    """Turn scores back into the original units, as `pca reconstruct` does."""
    with _session("reconstruct", data, options, ReconstructOptions, model) as (session, rows):
        reconstruction.reconstruct(session)
    return rows.frame(session)


def check(data: Data, model: Model | Path, **options: Unpack[CheckOptions]) -> Checked:
    """Flag the rows that don't fit a model, as `pca check` does."""
    from pca_cli.workflows import check as checking  # it loads SciPy

    with _session("check", data, options, CheckOptions, model) as (session, rows):
        summary = checking.check(session)
    verdict = {member.name: summary[member.name] for member in fields(Checked)[1:-1]}
    return Checked(rows.frame(session), summary=_plain(summary), **verdict)


def load_model(path: Path) -> Model:
    return model_file.load(os.fspath(path))


def _plain(summary: dict[str, Any]) -> dict[str, Any]:
    return {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in summary.items()}


class _Collector(TableWriter):
    def __init__(self) -> None:
        self._names: Sequence[str] = ()
        self._blocks: list[OutputBlock] = []

    def start(self, names: Sequence[str]) -> Encoder:
        self._names = names
        return lambda lines, _: lines

    def write(self, chunk: OutputBlock) -> None:
        self._blocks.append(chunk)

    def frame(self, session: Session) -> pd.DataFrame:
        """From a DataFrame, the rows keep their index and the kept columns their types."""
        pipeline, blocks, given = session.pipeline, self._blocks, session.inputs[0]
        originals: dict[str, Any] = {}
        index: pd.Index = pd.RangeIndex(session.written)
        if isinstance(given, pd.DataFrame) and pipeline.rows_are_the_inputs:
            rows: Any = slice(None)
            if session.written < len(given):
                rows = np.concatenate([np.asarray(block.places) for block in blocks]) - 1
            index, columns = given.index[rows], pipeline.source.columns
            for name in set(pipeline.kept) - set(pipeline.derived):
                originals[name] = given.iloc[rows, columns.position(name, "")].array.copy()

        def joined(pieces: Sequence[pl.Series]) -> Any:
            return pl.concat(pieces).to_pandas().array

        kept = zip(pipeline.kept, zip(*(block.kept for block in blocks), strict=True), strict=True)
        arrays = [originals[name] if name in originals else joined(pieces) for name, pieces in kept]
        arrays += list(np.concatenate([block.numbers.T for block in blocks], axis=1))
        arrays += map(joined, zip(*(block.verdicts for block in blocks), strict=True))
        order = blocks[0].order or range(len(arrays))
        return pd.DataFrame({name: arrays[at] for name, at in zip(self._names, order, strict=True)}, index, copy=False)


@contextmanager
def _session(
    command: str, data: Data, given: Any, allowed: type, model: Model | Path | None = None
) -> Iterator[tuple[Session, _Collector]]:
    for name in given.keys() - allowed.__annotations__.keys():
        raise TypeError(f"{command}() got an unexpected keyword argument {name!r}")
    options = {
        name: os.fspath(value) if isinstance(value, os.PathLike) else value
        for name, value in {**given, "model": model}.items()
    }
    if isinstance(options.get("axes"), list | tuple):
        options["axes"] = ",".join(map(str, options["axes"]))
    if options.get("cols") is not None and not len(options["cols"]):
        raise UsageError("cols is empty. Leave it out to fit every number column.")
    inputs = [
        os.fspath(each) if isinstance(each, os.PathLike) else each
        for each in (data if isinstance(data, list | tuple) and data else [data])
    ]
    typed = f"pca_cli.{command}({', '.join(['data', *(f'{name}={value!r}' for name, value in given.items())])})"
    say, rows = Commentary(None), _Collector()
    try:
        with Session(command, inputs, options, say, typed, rows) as session:  # type: ignore[arg-type]
            yield session, rows
    finally:
        for warning in say.warnings:
            warnings.warn(warning, PcaWarning, stacklevel=4)
