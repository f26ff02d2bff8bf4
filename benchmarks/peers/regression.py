"""Polars + scikit-learn: the cross-validated error of predicting the last column, for each number of components."""

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

from benchmarks.peers import polars_io
from benchmarks.peers.sklearn_fit import pipeline
from benchmarks.peers.task import k

_, numbers = polars_io.read()
columns, target = numbers[:, :-1], numbers[:, -1]
predicted = np.zeros((k, len(target)))
for train, test in KFold(10, shuffle=True, random_state=0).split(columns):
    steps = pipeline(k)
    training, testing = steps.fit_transform(columns[train]), steps.transform(columns[test])
    for count in range(1, k + 1):
        regression = LinearRegression().fit(training[:, :count], target[train])
        predicted[count - 1, test] = regression.predict(testing[:, :count])
print(np.sqrt(((predicted - target) ** 2).mean(axis=1)))
