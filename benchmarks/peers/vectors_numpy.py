"""The hand-written script for 32-bit vectors: numpy in float32, with Polars for Parquet, and no checks."""

import numpy as np

from benchmarks.peers import task


def fit_scores(vectors):
    vectors -= vectors.mean(axis=0)
    products = (vectors.T @ vectors).astype(np.float64)
    scale = np.sqrt(products.diagonal() / len(vectors)) if task.recipe == "plain" else np.ones(len(products))
    _, directions = np.linalg.eigh(products / np.outer(scale, scale))
    return vectors @ (directions[:, ::-1][:, : task.k] / scale[:, None]).astype(np.float32)


if task.source.endswith(".npy"):
    np.save(task.output, fit_scores(np.load(task.source)))
else:
    import polars as pl

    table = pl.read_parquet(task.source)
    scores = fit_scores(table["vector"].explode().to_numpy(writable=True).reshape(len(table), -1))
    table.with_columns(vector=pl.Series(scores)).write_parquet(task.output)
