"""Reading, shaping and writing, for the peers that use Polars."""

import sys

import numpy as np
import polars as pl
import polars.selectors as cs

from benchmarks.peers import task
from benchmarks.peers.task import NETWORK, PASSENGERS, SLOT


def parse() -> pl.DataFrame:
    if task.recipe == "rail":
        # The columns needed are ASCII, so the slow decoding of latin-1 can be left out.
        columns = [NETWORK, SLOT, *PASSENGERS]
        return pl.read_csv(task.source, separator=";", encoding="utf8-lossy", columns=columns)
    return pl.read_csv(sys.stdin.buffer if task.source == "-" else task.source)


def read() -> tuple[pl.DataFrame, np.ndarray]:
    """The columns to keep, and the numbers to fit."""
    frame = parse()
    if task.recipe == "rail":
        clock = pl.col(SLOT).str
        minutes = clock.slice(0, 2).cast(pl.Int32) * 60 + clock.slice(3, 2).cast(pl.Int32)
        frame = (
            frame.lazy()
            .filter(pl.col(NETWORK) == "BARCELONA")
            .group_by(SLOT)
            .agg(pl.col(PASSENGERS).sum())
            .select(minutes.alias("MINUTOS"), *PASSENGERS)
            .filter(~pl.col("MINUTOS").is_between(30, 270, closed="left"))
            .sort("MINUTOS")
            .with_columns(pl.col("MINUTOS").cast(pl.String))
            .collect()
        )
    elif task.recipe == "by-id":
        frame = frame.group_by("id").sum().sort("id")
    kept = frame.select(cs.string())
    numbers = frame.drop(kept.columns).to_numpy(writable=True).astype(np.float64, copy=False)
    if task.recipe == "transpose":
        return pl.DataFrame({"id": frame.columns[1:]}), numbers.T
    return kept, numbers


def write(kept: pl.DataFrame, scores: np.ndarray) -> None:
    kept.hstack(pl.DataFrame(scores, schema=task.components, orient="row")).write_csv(task.output)
