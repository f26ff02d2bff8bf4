"""Polars + numpy, with the means and loadings in a file. Own arguments: save|apply ARRAYS."""

import numpy as np

from benchmarks.peers import polars_io, task
from benchmarks.peers.numpy_fit import loadings_of

action, path = task.extra
kept, numbers = polars_io.read()
if action == "save":
    mean = numbers.mean(axis=0)
    np.savez(path, mean=mean, loadings=loadings_of(numbers - mean, task.k))
else:
    saved = np.load(path)
    polars_io.write(kept, numbers @ saved["loadings"] - saved["mean"] @ saved["loadings"])
