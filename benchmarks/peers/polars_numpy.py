"""The hand-written script: load everything, check nothing. Own argument: lazy, to load less."""

from benchmarks.peers import polars_io, task
from benchmarks.peers.numpy_fit import fit_scores

kept, numbers = polars_io.read(lazy=task.extra == ["lazy"])
polars_io.write(kept, fit_scores(numbers, task.k))
