"""Prints the seconds of one call on a DataFrame. Own argument: pca|sklearn."""

import time
from typing import Any

import pandas as pd
import polars as pl

from benchmarks.peers import polars_io, task

if task.extra == ["pca"]:
    import pca_cli

    def reduce(frame: pd.DataFrame) -> Any:
        return pca_cli.reduce(frame, k=task.k).scores[task.components]

else:
    from benchmarks.peers.sklearn_fit import pipeline

    def reduce(frame: pd.DataFrame) -> Any:
        return pipeline(task.k, keep_input=True).fit_transform(frame)


frame = pd.read_parquet(task.source).set_index("id")
reduce(frame.head(100))  # so that lazy imports are done before the clock starts
start = time.perf_counter()
scores = reduce(frame)
print(time.perf_counter() - start)
polars_io.write(pl.from_pandas(frame.index.to_frame()), pd.DataFrame(scores).to_numpy())
