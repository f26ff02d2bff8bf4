"""The hand-written script: Polars and numpy, with no checks."""

from benchmarks.peers import polars_io, task
from benchmarks.peers.numpy_fit import fit_scores

kept, numbers = polars_io.read()
polars_io.write(kept, fit_scores(numbers, task.k))
