"""scikit-learn on 32-bit vectors, from .npy or a Parquet list column, and written back in the same form."""

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from benchmarks.peers import task


def fit_transform(vectors):
    if task.recipe == "plain":
        vectors = StandardScaler(copy=False).fit_transform(vectors)
    return PCA(task.k, copy=False, random_state=0).fit_transform(vectors).astype(np.float32)


if task.source.endswith(".npy"):
    np.save(task.output, fit_transform(np.load(task.source)))
else:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = pq.read_table(task.source)
    scores = fit_transform(np.concatenate([each.flatten() for each in table["vector"].chunks]).reshape(len(table), -1))
    vectors = pa.FixedSizeListArray.from_arrays(scores.ravel(), task.k)
    pq.write_table(pa.table({"id": table["id"], "vector": vectors}), task.output)
