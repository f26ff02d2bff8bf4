"""Measuring how well the components predict a class, on rows that the steps and the fit never saw."""

import warnings
from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn.exceptions import ConvergenceWarning

from pca_cli.analysis.account import account_for_rows
from pca_cli.analysis.analyses.criteria import find_criteria
from pca_cli.analysis.analyses.evaluation import Evaluation
from pca_cli.analysis.analyses.plot_sample import Sampler
from pca_cli.analysis.components import chosen_axes
from pca_cli.analysis.evaluating.classifying import Split, classes_of, require_few_classes, split_rows
from pca_cli.analysis.evaluating.held_rows import HeldRows, scored_rows
from pca_cli.analysis.evaluating.wider import unrotated_fit
from pca_cli.analysis.fit import fit_components
from pca_cli.analysis.interface import Prepared
from pca_cli.analysis.result import Result
from pca_cli.analysis.run import Run
from pca_cli.analysis.scoring import ScoredBlock
from pca_cli.arrays import Floats, Indices
from pca_cli.core.fitting.method import Fitted
from pca_cli.engine.stream import itself
from pca_cli.recipe.recipe import fit_steps
from pca_cli.recipe.stage import Stage
from pca_cli.recipe.steps.order import SHAPING_STEPS
from pca_cli.table.block import concatenate
from pca_cli.wording import counted, quoted

_MOST_SWEPT = 50


class _Trained(NamedTuple):
    """A model that was fitted on the training rows alone, and every row's scores under it."""

    prepared: Prepared
    fitted: Fitted
    scored: ScoredBlock
    classes: list[str]
    split: Split
    unlabelled: int  # rows that could be scored, but have no class


def evaluate_classes(run: Run) -> Result:
    """Fit on some rows, train a logistic regression on their scores, and test it on the other rows."""
    trained = _train(run)
    prepared, fit, split, label = trained.prepared, trained.fitted.fit, trained.split, trained.prepared.columns.label
    sampler, points = Sampler(fit, chosen_axes(run.options.plots, fit.k), prepared.columns), None
    if run.wanted.plots:
        points = sampler.points(sampler.gather(trained.scored, split.is_member(trained.scored.block.rows)))
    evaluation = _test(run, trained, np.zeros(0, np.intp) if points is None else points.rows - 1)
    unused = (
        (f"without a {label}, dropped", trained.unlabelled),
        ("trained on, but not fitted", len(split.train) - fit.rows),
    )
    entries = [entry for entry in unused if entry[1] > 0]
    entries += [("fitted, and trained on", fit.rows), ("tested on", len(split.test))]
    account = account_for_rows(run, prepared.model.recipe, entries, None, trained.fitted)
    return Result.of(prepared, account, [find_criteria(prepared), evaluation, points])


def _train(run: Run) -> _Trained:
    """Split the rows, and fit the steps and the components on the training rows."""
    options = run.options
    stage = Stage.start(run.reader, run.pass_through()._replace(keep=None, is_fitting=True))
    shaping, stage = fit_steps(SHAPING_STEPS, stage, options)
    label = str(stage.rows.columns.label)
    held = HeldRows.read(stage, options, lambda block: require_few_classes(block.column(label), label))
    labels = pl.concat([block.column(label) for block in held.blocks])

    with held.trial() as tried:  # which shows the rows that the steps can score
        is_scored = np.concatenate(list(tried.map(scored_rows)))
    is_usable = is_scored & labels.is_not_null().to_numpy()
    classes, truth = classes_of(labels, is_usable, label)
    split = split_rows(truth, is_usable, classes, options.evaluate, run.journal.warn)

    preparing, rows = held.prepared(np.isin(np.arange(len(labels)), split.train))
    prepared = fit_components(run, [*shaping, *preparing], rows)
    assert prepared.fitted is not None
    scored = prepared.scorer.score(concatenate(list(prepared.rows.map(itself))))
    if unlabelled := int(np.count_nonzero(is_scored & ~is_usable)):
        run.journal.warn(f"{counted(unlabelled, 'row')} without a {quoted(label)} went unused.")
    return _Trained(prepared, prepared.fitted, scored, classes, split.among(scored_rows(scored.block)), unlabelled)


def _test(run: Run, trained: _Trained, drawn: Indices) -> Evaluation:
    """Train the classifier, and compare it with the alternatives. `drawn` are the rows that the plots show."""
    split, scored = trained.split, trained.scored.scored
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", ConvergenceWarning)
        classifier = split.classifier(scored.scores)
        all_columns = split.accuracy(scored.centred / trained.fitted.fit.scaling.scale)
        sweep = split.sweep(_wider_scores(trained.fitted, trained.scored)) if run.options.evaluate.sweep else []
    if caught:
        run.journal.warn("A logistic regression did not converge, so its accuracy may be low. --scale standard helps.")
    confusion = split.confusion(scored.scores, classifier)
    return Evaluation(
        label=str(trained.prepared.columns.label),
        classes=trained.classes,
        confusion=confusion,
        accuracy=float(np.trace(confusion) / len(split.test)),
        accuracy_all_columns=all_columns,
        accuracy_commonest=split.commonest_accuracy(),
        sweep=sweep,
        truth=split.truth[drawn],
        is_test=np.isin(drawn, split.test),
        weights=classifier.weights,
        intercepts=classifier.intercepts,
    )


def _wider_scores(fitted: Fitted, result: ScoredBlock) -> Floats:
    """Score as many components as the sweep takes, fitted on the same training rows with their gaps filled."""
    fit = fitted.fit
    wider = unrotated_fit(fitted, max(fit.k, _MOST_SWEPT))
    scores = wider.project(result.scored.centred)[:, : wider.rank]
    return scores / np.sqrt(wider.eigenvalues[: wider.rank]) if fit.options.whiten or fit.options.rotate else scores
