"""Polars + numpy: regularised iterative PCA (Josse and Husson, 2012), with a new fit in every round."""

import numpy as np

from benchmarks.peers import polars_io, task
from benchmarks.peers.numpy_fit import fit_scores

TOLERANCE = 1e-5  # the root mean square change of a filled cell, in standard deviations

kept, x = polars_io.read()
x = np.ascontiguousarray(x)
(n, p), k = x.shape, task.k
gaps = np.flatnonzero(np.isnan(x))
columns, cells = gaps % p, x.ravel()
cells[gaps] = np.nanmean(x, axis=0)[columns]
for _ in range(1000):
    mean = x.mean(axis=0)
    covariance = x.T @ x / n - np.outer(mean, mean)
    deviation = np.sqrt(covariance.diagonal())
    values, vectors = np.linalg.eigh(covariance / np.outer(deviation, deviation))
    noise = n * values[:-k].sum() / ((n - 1 - k) * (p - k))
    shrunk = vectors[:, -k:] * (1 - noise / values[-k:])
    to_scores, from_scores = shrunk / deviation[:, None], vectors[:, -k:].T * deviation
    filled = ((x @ to_scores - mean @ to_scores) @ from_scores).ravel()[gaps] + mean[columns]
    change = np.sqrt(np.mean(((filled - cells[gaps]) / deviation[columns]) ** 2))
    cells[gaps] = filled
    if change < TOLERANCE:
        break
polars_io.write(kept, fit_scores(x, k))
