"""Polars + scikit-learn."""

from benchmarks.peers import polars_io, task
from benchmarks.peers.sklearn_fit import pipeline

kept, numbers = polars_io.read()
polars_io.write(kept, pipeline(task.k).fit_transform(numbers))
