"""Polars + scikit-learn: the share of ten nearest neighbours that the scores keep, on a sample like pca's."""

import numpy as np
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

from benchmarks.peers import polars_io
from benchmarks.peers.task import k

_, numbers = polars_io.read()
rows = numbers[np.random.default_rng(0).permutation(len(numbers))[:10_000]]
scores = PCA(k).fit(numbers).transform(rows)


def nearest(points: np.ndarray, metric: str) -> np.ndarray:
    search = NearestNeighbors(n_neighbors=11, metric=metric, algorithm="brute").fit(points)
    return np.asarray(search.kneighbors(points[:1_000], return_distance=False)[:, 1:])


for metric in ("cosine", "euclidean"):
    true = nearest(rows, metric)
    for count in range(1, k + 1):
        print(metric, count, (nearest(scores[:, :count], metric)[:, :, None] == true[:, None]).any(axis=2).mean())
