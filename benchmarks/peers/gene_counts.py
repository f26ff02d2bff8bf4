"""pandas + scikit-learn on gene counts: DESeq2's size factors, log2, and the 500 genes of greatest variance."""

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from benchmarks.peers import task

frame = pd.read_csv(task.source, engine="pyarrow").set_index("id")
counts = frame.to_numpy(dtype=float, copy=True)
logs = np.log(counts[(counts > 0).all(axis=1)])
counts /= np.exp(np.median(logs - logs.mean(axis=1, keepdims=True), axis=0))
counts += 1
np.log2(counts, out=counts)
top = counts[np.argsort(counts.var(axis=1))[-500:]]
scores = PCA(task.k, svd_solver="full").fit_transform(top.T)
pd.DataFrame(scores, index=frame.columns, columns=task.components).to_csv(task.output)
