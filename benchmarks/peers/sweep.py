"""Polars + scikit-learn: a classifier's accuracy for each number of components. The id is the class."""

from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

from benchmarks.peers import polars_io
from benchmarks.peers.sklearn_fit import pipeline

kept, numbers = polars_io.read()
classes = kept["id"].rank("dense").to_numpy()
train, test, train_classes, test_classes = train_test_split(numbers, classes, test_size=0.2, random_state=0)
steps = pipeline(numbers.shape[1])
train, test = steps.fit_transform(train), steps.transform(test)
for k in range(1, numbers.shape[1] + 1):
    print(k, LogisticRegression(max_iter=1000).fit(train[:, :k], train_classes).score(test[:, :k], test_classes))
