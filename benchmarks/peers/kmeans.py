"""pandas + scikit-learn's PCA and KMeans, which by default makes one start. Own argument: the number of clusters."""

import pandas as pd
from sklearn.cluster import KMeans

from benchmarks.peers import task
from benchmarks.peers.sklearn_fit import pipeline

frame = pd.read_csv(task.source, engine="pyarrow").set_index("id")
scores = pipeline(task.k).fit_transform(frame.to_numpy(dtype=float))
clusters = KMeans(int(task.extra[0]), random_state=0).fit_predict(scores)
pd.DataFrame(scores, index=frame.index, columns=task.components).assign(cluster=clusters + 1).to_csv(task.output)
