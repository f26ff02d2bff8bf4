"""Reading, shaping and writing, for the peers that use Polars."""

import sys

import numpy as np
import polars as pl
import polars.selectors as cs

from benchmarks.peers import task
from benchmarks.peers.task import NETWORK, PASSENGERS, SLOT


def parse() -> pl.DataFrame:
    # The first row shows every type, and inferring from more is most of the time on a wide file.
    return pl.read_csv(sys.stdin.buffer if task.source == "-" else task.source, infer_schema_length=1)


def scan_rail() -> pl.LazyFrame:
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


def read(lazy: bool = True) -> tuple[pl.DataFrame, np.ndarray]:
    """The columns to keep, and the numbers to fit. `lazy` groups the rail file without loading it."""
    if task.recipe == "rail":
        frame = _group_rail(scan_rail() if lazy else scan_rail().collect().lazy())
    elif task.recipe == "by-id":
        frame = parse().group_by("id").sum().sort("id")
    else:
        frame = parse()
    kept = frame.select(cs.string())
    numbers = frame.drop(kept.columns).to_numpy(writable=True).astype(np.float64, copy=False)
    if task.recipe == "transpose":
        return pl.DataFrame({"id": frame.columns[1:]}), numbers.T
    return kept, numbers


def write(kept: pl.DataFrame, scores: np.ndarray) -> None:
    kept.hstack(pl.DataFrame(scores, schema=task.components, orient="row")).write_csv(task.output)
