"""Reading, shaping and writing, for the peers that use Polars."""

import os
import subprocess
import sys

import numpy as np
import polars as pl
import polars.selectors as cs

from benchmarks.peers import task
from benchmarks.peers.task import NETWORK, PASSENGERS, SLOT


def parse() -> pl.DataFrame:
    if task.source.endswith(".parquet"):
        return pl.read_parquet(task.source)
    if task.source.endswith(".jsonl"):
        return pl.read_ndjson(task.source)
    if os.path.isdir(task.source):
        return pl.scan_csv(f"{task.source}/*.csv").collect()
    # Unless it has gaps, the first row shows every type. Inferring from more is most of the time on a wide file.
    rows = 100 if task.recipe == "impute" else 1
    return pl.read_csv(sys.stdin.buffer if task.source == "-" else task.source, infer_schema_length=rows)


def _scan_rail() -> pl.LazyFrame:
    # The columns needed are ASCII, so the slow decoding of latin-1 can be left out.
    return pl.scan_csv(task.source, separator=";", encoding="utf8-lossy").select(NETWORK, SLOT, *PASSENGERS)


def _group_rail(rows: pl.LazyFrame) -> pl.DataFrame:
    clock = pl.col(SLOT).str
    minutes = clock.slice(0, 2).cast(pl.Int32) * 60 + clock.slice(3, 2).cast(pl.Int32)
    return (
        rows.filter(pl.col(NETWORK) == "BARCELONA")
        .group_by(SLOT)
        .agg(pl.col(PASSENGERS).sum())
        .select(minutes.alias("MINUTOS"), *PASSENGERS)
        .filter(~pl.col("MINUTOS").is_between(30, 270, closed="left"))
        .sort("MINUTOS")
        .with_columns(pl.col("MINUTOS").cast(pl.String))
        .collect()
    )


def read() -> tuple[pl.DataFrame, np.ndarray]:
    """The columns to keep, and the numbers to fit."""
    if task.recipe == "rail":
        frame = _group_rail(_scan_rail())
    elif task.recipe == "by-id":
        frame = parse().group_by("id").sum().sort("id")
    else:
        frame = parse()
    kept = frame.select(cs.string())
    numbers = frame.drop(kept.columns).to_numpy(writable=True).astype(np.float64, copy=False)
    if task.recipe == "transpose":
        return pl.DataFrame({"id": frame.columns[1:]}), numbers.T
    return frame if task.recipe == "keep-all" else kept, numbers


def write(kept: pl.DataFrame, scores: np.ndarray) -> None:
    table = kept.hstack(pl.DataFrame(scores, schema=task.components, orient="row"))
    if task.output.endswith(".xz"):
        with open(task.output, "wb") as file:  # on every core, at the quickest level
            subprocess.run(["xz", "-T0", "-0"], input=table.write_csv().encode(), stdout=file, check=True)
    else:
        table.write_csv(task.output)
