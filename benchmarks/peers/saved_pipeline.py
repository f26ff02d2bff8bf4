"""Polars + a scikit-learn pipeline in a file. Own arguments: save|apply PIPELINE."""

import joblib  # type: ignore[import-untyped]

from benchmarks.peers import polars_io, task
from benchmarks.peers.sklearn_fit import pipeline

action, path = task.extra
kept, numbers = polars_io.read()
if action == "save":
    joblib.dump(pipeline(task.k).fit(numbers), path)
else:
    polars_io.write(kept, joblib.load(path).transform(numbers))
