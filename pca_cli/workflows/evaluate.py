"""pca evaluate: how well the components predict a class, on rows that the fit never saw."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

from pca_cli import memory
from pca_cli.column_text import as_text
from pca_cli.core import rows as core
from pca_cli.core.fitting.method import fit_array
from pca_cli.core.moments import Moments
from pca_cli.errors import PcaError, UsageError, counted, listing, quoted
from pca_cli.expr.keys import one_spelling, sort_order
from pca_cli.options import EvaluateOptions, FitOptions
from pca_cli.output.findings import Evaluation
from pca_cli.output.results import show_evaluation, show_variance
from pca_cli.output.terminal import Screen
from pca_cli.table.numbers import Floats, Indices
from pca_cli.table.rows import Rows
from pca_cli.workflows.account import account_for_rows, describe_input, judge_gaps
from pca_cli.workflows.reduce import DEFAULT_PREFIX, describe_fit, new_recipe, require_enough
from pca_cli.workflows.scoring import Scoring
from pca_cli.workflows.session import Session

MAX_CLASSES = 100
_MOST_SWEPT = 50


class _Split(NamedTuple):
    truth: Indices
    classes: int
    train: Indices
    test: Indices

    def classifier(self, features: Floats) -> tuple[Floats, Floats]:
        """Weights (classes, features) and intercepts, for a logistic regression on the training rows."""
        found = LogisticRegression(max_iter=1000).fit(features[self.train], self.truth[self.train])
        weights, intercepts = np.zeros((self.classes, features.shape[1])), np.full(self.classes, -1e300)
        intercepts[found.classes_] = 0
        weighted = found.classes_[-len(found.coef_) :]  # of two classes, only the second has weights
        weights[weighted], intercepts[weighted] = found.coef_, found.intercept_
        return weights, intercepts

    def predict(self, features: Floats, weights: Floats, intercepts: Floats) -> Indices:
        return np.asarray(np.argmax(features[self.test] @ weights.T + intercepts, axis=1))

    def accuracy(self, features: Floats) -> float:
        return float(np.mean(self.predict(features, *self.classifier(features)) == self.truth[self.test]))


def evaluate(session: Session, screen: Screen) -> dict[str, Any]:
    recipe, say = new_recipe(session), session.say
    spec, fit_spec = EvaluateOptions.from_keywords(session.options), FitOptions.from_keywords(session.options)
    if recipe.shape.label is None:
        raise UsageError("evaluate needs --label, the column of classes to predict.")
    session.claim_outputs(writes_rows=False)
    pipeline = session.open(recipe)
    session.prepare()
    label, columns = pipeline.choice.label or "", pipeline.columns
    rows, unlabelled = _labelled_rows(session, label, recipe.shape.missing)
    classes, truth = _classes(rows.carried[pipeline.carried.index(label)], label, session)
    split = _split(truth, classes, spec, session)

    training = core.Rows(rows.values[split.train])
    require_enough(session, Moments.of(training, False))
    fit = describe_fit(session, fit_array(training, fit_spec, columns))
    centred = fit.score(rows.values, "mean").centred
    projected = fit.project(centred)
    scores, sweep = fit.scores(projected), []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", ConvergenceWarning)
        weights, intercepts = split.classifier(scores)
        all_columns = split.accuracy(centred / fit.scaling.scale)
        if spec.sweep:
            most = max(fit.k, _MOST_SWEPT)
            wider = fit_array(
                training, fit_spec.replace(k=most, variance=None, whiten=False), columns, lowers_k=True
            ).fit
            swept = wider.project(centred)[:, : wider.rank]
            swept = swept / np.sqrt(wider.eigenvalues[: wider.rank]) if fit_spec.whiten else swept
            sweep = [split.accuracy(swept[:, :k]) for k in range(1, wider.rank + 1)]
    if caught:
        say.warn("A logistic regression did not converge, so its accuracy may be low. --scale standard helps.")

    confusion = np.zeros((len(classes), len(classes)), np.int64)
    np.add.at(confusion, (truth[split.test], split.predict(scores, weights, intercepts)), 1)
    accuracy = float(np.trace(confusion) / len(split.test))
    commonest = float(np.mean(truth[split.test] == np.bincount(truth[split.train]).argmax()))
    scoring = Scoring(session, fit, DEFAULT_PREFIX)
    scoring.candidates = scoring.sampler.draw(rows, 0, centred, scores, fit.distances(centred, projected))
    drawn = scoring.points().rows - 1
    evaluation = Evaluation(
        label, classes, confusion, accuracy, all_columns, commonest, sweep,
        truth[drawn], np.isin(drawn, split.test), weights, intercepts,
    )  # fmt: skip

    counts = [(f"without a {label}, dropped", unlabelled)] * bool(unlabelled)
    counts += [("fitted, and trained on", len(split.train)), ("tested on", len(split.test))]
    ledger = account_for_rows(session, "mean" if recipe.shape.missing == "mean" else "drop", *counts)
    show_variance(say, scoring.components)
    say.line()
    show_evaluation(screen, evaluation, fit.k)
    if session.draws:
        scoring.draw(ledger, None, evaluation)
    return session.finish(
        fit.rows,
        accuracy=accuracy,
        accuracy_all_columns=all_columns,
        accuracy_commonest=commonest,
        classes=classes,
        confusion=confusion,
        sweep=sweep,
        **scoring.summary(),
    )


def _labelled_rows(session: Session, label: str, missing: str | None) -> tuple[Rows, int]:
    """Every usable row, in one block, and the count of those that lack a class."""
    pipeline = session.pipeline
    at, blocks, unlabelled, held = pipeline.carried.index(label), [], 0, 0
    is_numeric = pipeline.holds_numbers(label)
    for rows in pipeline.map(lambda rows, _: rows if missing == "mean" else rows.where(rows.complete)):
        rows.carried[at] = one_spelling(as_text(rows.carried[at]), is_numeric, rows.origin.number_format)
        _require_few_classes(rows.carried[at], label)
        unlabelled += rows.carried[at].null_count()
        blocks.append(rows.where(rows.carried[at].is_not_null().to_numpy()))
        held += rows.values.nbytes
        memory.require(4 * held, "evaluate, which holds the rows,", "Use fewer rows, with --filter, or fewer columns.")
    describe_input(session)
    judge_gaps(session, missing)
    if unlabelled:
        session.say.warn(f"{counted(unlabelled, 'row')} without a {quoted(label)} went unused.")
    carried = [pl.concat(column) for column in zip(*(block.carried for block in blocks), strict=True)]
    values, lines = (
        np.concatenate([block.values for block in blocks]),
        np.concatenate([block.lines for block in blocks]),
    )
    return Rows(values, carried, None, lines, blocks[0].origin), unlabelled


def _require_few_classes(labels: pl.Series, label: str) -> None:
    if (count := labels.drop_nulls().n_unique()) > MAX_CLASSES:
        raise PcaError(
            f"--label {quoted(label)} has at least {count:,} different values; the limit is {MAX_CLASSES} classes.\n"
            "Name a column of classes, or make one with --derive."
        )


def _classes(labels: pl.Series, label: str, session: Session) -> tuple[list[str], Indices]:
    _require_few_classes(labels, label)
    classes = labels.unique()
    if len(classes) < 2:
        raise PcaError(
            f"--label {quoted(label)} needs two classes or more among the usable rows, and has {len(classes)}."
        )
    classes = classes.gather(sort_order([classes], session.pipeline.ledger.number_format))
    truth = labels.cast(pl.Enum(classes)).to_physical().to_numpy().astype(np.intp)
    if lone := classes.filter(np.bincount(truth) == 1).to_list():
        raise PcaError(
            f"--label {quoted(label)} has classes with one row, which can't be both learned and tested: "
            f"{listing(lone)}.\nDrop them with --filter."
        )
    return classes.to_list(), truth


def _split(truth: Indices, classes: list[str], spec: EvaluateOptions, session: Session) -> _Split:
    try:
        train, test = train_test_split(
            np.arange(len(truth)),
            test_size=spec.test_size,
            random_state=spec.seed,
            stratify=truth if spec.stratify else None,
        )
    except ValueError as error:
        raise PcaError(f"Can't split {counted(len(truth), 'row')}: {error}\nChange --test-size.") from error
    unseen = [classes[at] for at in np.setdiff1d(truth, truth[train])]
    if len(classes) - len(unseen) < 2:
        raise PcaError("The training rows hold only one class.\nGive --stratify, or a smaller --test-size.")
    if unseen:
        session.say.warn(
            f"These classes have no training rows, so they are never predicted: {listing(unseen)}. Try --stratify."
        )
    return _Split(truth, len(classes), train, test)
