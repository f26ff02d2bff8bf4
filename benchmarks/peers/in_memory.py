"""Prints the seconds of one call on a DataFrame.

Own arguments: pca|sklearn, then one-row to score a single row, and array to give numpy arrays.
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import polars as pl

from benchmarks.peers import polars_io, task


def pca_call(frame: Any, row: Any) -> Callable[[], Any]:
    sys.path.pop(0)  # so that the environment's own pca is timed, and not the one in the working folder
    import pca_cli

    if row is not None:
        return partial(pca_cli.transform, row, pca_cli.reduce(frame, k=task.k).model)
    return lambda: pca_cli.reduce(frame, k=task.k, keep="all" if task.recipe == "keep-all" else "none").scores


def sklearn_call(frame: Any, row: Any) -> Callable[[], Any]:
    from benchmarks.peers.sklearn_fit import pipeline

    steps = pipeline(task.k, keep_input=True)
    if row is not None:
        return partial(steps.fit(frame).transform, row)
    if task.recipe == "keep-all":
        return lambda: frame.join(pd.DataFrame(steps.fit_transform(frame), frame.index, task.components))
    return partial(steps.fit_transform, frame)


frame = pd.read_parquet(task.source).set_index("id")
data = frame.to_numpy() if "array" in task.extra else frame
row = data[:1] if "one-row" in task.extra else None
call = (pca_call if task.extra[0] == "pca" else sklearn_call)(data, row)
scores = pd.DataFrame(call()).iloc[:, -task.k :]  # this first call also does any lazy imports
seconds: list[float] = []
while sum(seconds) < 0.3:  # a quick call is repeated
    start = time.perf_counter()
    call()
    seconds.append(time.perf_counter() - start)
print(statistics.median(seconds))
polars_io.write(pl.from_pandas(frame.index[: len(scores)].to_frame()), scores.to_numpy())
