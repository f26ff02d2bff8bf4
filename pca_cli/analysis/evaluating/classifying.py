"""For `pca evaluate`: the classes, the split into training and test rows, and the logistic regression."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.errors import PcaError
from pca_cli.options import EvaluateOptions
from pca_cli.recipe.levels import sorted_levels
from pca_cli.values.numbers import NumberFormat, to_numbers
from pca_cli.wording import argument, counted, listing, quoted

MAX_CLASSES = 100


class Classifier(NamedTuple):
    weights: Floats  # (classes, features)
    intercepts: Floats

    def predict(self, features: Floats) -> Indices:
        return np.asarray(np.argmax(features @ self.weights.T + self.intercepts, axis=1))


class Split(NamedTuple):
    truth: Indices  # each row's class
    classes: int
    train: Indices
    test: Indices

    def among(self, is_scored: Mask) -> "Split":
        """Keep only the rows that could be scored. A level that training never saw leaves a row without a score."""
        split = self._replace(train=self.train[is_scored[self.train]], test=self.test[is_scored[self.test]])
        if not len(split.test):
            raise PcaError("No test row can be scored.\nGive a larger --test-size, or --missing mean.")
        return split

    def is_member(self, rows: int) -> Mask:
        return np.isin(np.arange(rows), np.concatenate((self.train, self.test)))

    def classifier(self, features: Floats, regression: LogisticRegression | None = None) -> Classifier:
        # The products are small, and waking other threads for each would take longer than they do.
        with threadpool_limits(1):
            found = (regression or LogisticRegression(max_iter=1000)).fit(features[self.train], self.truth[self.train])
        weights, intercepts = np.zeros((self.classes, features.shape[1])), np.full(self.classes, -1e300)
        intercepts[found.classes_] = 0
        weighted = found.classes_[-len(found.coef_) :]  # of two classes, only the second has weights
        weights[weighted], intercepts[weighted] = found.coef_, found.intercept_
        return Classifier(weights, intercepts)

    def accuracy(self, features: Floats, regression: LogisticRegression | None = None) -> float:
        predicted = self.classifier(features, regression).predict(features[self.test])
        return float(np.mean(predicted == self.truth[self.test]))

    def sweep(self, scores: Floats) -> list[float]:
        """Return the accuracy with 1, 2, … components. Each regression starts from the one before, to be quick."""
        regression, accuracies = LogisticRegression(max_iter=1000, warm_start=True), []
        for k in range(1, scores.shape[1] + 1):
            accuracies.append(self.accuracy(scores[:, :k], regression))
            regression.coef_ = np.pad(regression.coef_, ((0, 0), (0, 1)))
        return accuracies

    def confusion(self, features: Floats, classifier: Classifier) -> NDArray[np.int64]:
        counts = np.zeros((self.classes, self.classes), np.int64)
        np.add.at(counts, (self.truth[self.test], classifier.predict(features[self.test])), 1)
        return counts

    def commonest_accuracy(self) -> float:
        return float(np.mean(self.truth[self.test] == np.bincount(self.truth[self.train]).argmax()))


def require_few_classes(labels: pl.Series, label: str) -> None:
    if (count := labels.drop_nulls().n_unique()) > MAX_CLASSES:
        raise PcaError(
            f"--label {quoted(label)} has at least {count:,} different values; the limit is {MAX_CLASSES} classes.\n"
            + _with_target_fix("Name a column of classes, or make one with --derive.", labels, label)
        )


def classes_of(labels: pl.Series, is_usable: Mask, label: str) -> tuple[list[str], Indices]:
    """Return the classes of the usable rows, and each row's position among them, or -1 for a row of none."""
    require_few_classes(usable := labels.filter(is_usable), label)
    if len(classes := sorted_levels(usable.unique())) < 2:
        raise PcaError(
            f"--label {quoted(label)} needs two classes or more among the usable rows, and has {len(classes)}."
        )
    truth = labels.cast(pl.Enum(classes), strict=False).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
    if lone := [classes[at] for at in np.flatnonzero(np.bincount(truth[is_usable]) == 1)]:
        raise PcaError(
            f"--label {quoted(label)} has classes with one row, which can't be both learned and tested: "
            f"{listing(lone)}.\n{_with_target_fix('Drop them with --filter.', usable, label)}"
        )
    return classes, truth


def _with_target_fix(fix: str, labels: pl.Series, label: str) -> str:
    """Suggest --target before the fix, if the labels are numbers."""
    texts = labels.drop_nulls().unique().cast(pl.String)
    if any(not len(to_numbers(texts, NumberFormat(mark, None))[1]) for mark in ".,"):
        target = f"To predict it as a number, give --target {argument(label)} in place of --label."
        return f"{target} Otherwise, {fix[0].lower()}{fix[1:]}"
    return fix


def split_rows(
    truth: Indices, is_usable: Mask, classes: list[str], options: EvaluateOptions, warn: Callable[[str], None]
) -> Split:
    rows = np.flatnonzero(is_usable)
    try:
        train, test = train_test_split(
            rows,
            test_size=options.test_size,
            random_state=options.seed,
            stratify=truth[rows] if options.stratify else None,
        )
    except ValueError as error:
        raise PcaError(f"Can't split {counted(len(rows), 'row')}: {error}\nChange --test-size.") from error
    unseen = [classes[at] for at in np.setdiff1d(truth[rows], truth[train])]
    if len(classes) - len(unseen) < 2:
        raise PcaError("The training rows hold only one class.\nGive --stratify, or a smaller --test-size.")
    if unseen:
        warn(f"These classes have no training rows, so they are never predicted: {listing(unseen)}. Try --stratify.")
    return Split(truth, len(classes), train, test)
