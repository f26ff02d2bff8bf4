"""Polars + scikit-learn: a bootstrap as a loop of refits. It writes the scores, and prints the intervals."""

import numpy as np

from benchmarks.peers import polars_io, task
from benchmarks.peers.sklearn_fit import pipeline

kept, numbers = polars_io.read()
whole, random, refits = pipeline(task.k, keep_input=True), np.random.default_rng(0), []
polars_io.write(kept, whole.fit_transform(numbers))
for _ in range(1000):
    refit = pipeline(task.k).fit(numbers[random.integers(len(numbers), size=len(numbers))])[-1]
    cosines = whole[-1].components_ @ refit.components_.T
    order = np.abs(cosines).argmax(axis=1)
    lengths = np.sqrt(refit.explained_variance_[order]) * np.sign(cosines[np.arange(task.k), order])
    refits.append(refit.components_[order] * lengths[:, None])
print(np.percentile(refits, [2.5, 97.5], axis=0))
