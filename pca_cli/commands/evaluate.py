"""pca evaluate: how well the components predict a class, on rows that the steps and the fit never saw."""

import warnings
from collections.abc import Sequence

import numpy as np
import polars as pl
from sklearn.exceptions import ConvergenceWarning

from pca_cli.arrays import Floats, Mask
from pca_cli.commands.common.account import account_for_rows, summarise
from pca_cli.commands.common.classifying import Split, classes_of, require_few_classes, split_rows
from pca_cli.commands.common.fitting import components_of, default_prefix, fit_dataset
from pca_cli.commands.common.plotting.drawing import chosen_axes, draw, findings_of
from pca_cli.commands.common.plotting.plot_sample import Sampler
from pca_cli.commands.common.run import Call, Run, open_run
from pca_cli.commands.common.scoring import ScoredBlock, Scorer, fit_summary
from pca_cli.core.fitting.method import Fitted, fit_array
from pca_cli.core.rows import Rows
from pca_cli.engine.dataset import Dataset
from pca_cli.engine.ledger import Ledger
from pca_cli.errors import UsageError
from pca_cli.present.findings import Evaluation
from pca_cli.present.results import show_evaluation, show_variance
from pca_cli.present.terminal import Screen
from pca_cli.recipe.recipe import Recipe, new_reading, open_table, prepare, shape_table
from pca_cli.system import memory
from pca_cli.table.block import Block, concatenate
from pca_cli.table.columns import Columns
from pca_cli.wording import counted, quoted

_MOST_SWEPT = 50


def evaluate(call: Call, screen: Screen) -> None:
    options, say = call.options, call.say
    if options.columns.label is None:
        raise UsageError("evaluate needs --label, the column of classes to predict.")
    # The split is by position, so no row may be dropped before it. Incomplete ones are left out of it instead.
    preparing = options.prepare.replace(missing="skip") if options.prepare.missing == "drop" else options.prepare
    with open_run(call, new_reading(options), writes_rows=False) as run:
        steps, table, choice = open_table(run.reader, options)
        passing = run.pass_through()._replace(keep=None, is_fitting=True)
        shaping, dataset = shape_table(run.reader, table, choice, options, passing)
        columns, label = dataset.columns, str(dataset.columns.label)
        blocks = _held(dataset, label)
        labels = pl.concat([block.column(label) for block in blocks])

        # A trial run of the steps shows which rows they can score. Nothing else is kept from it.
        trial = Dataset.of_blocks(run.reader.engine._replace(ledger=Ledger()), columns, blocks)
        is_scored = np.concatenate(list(prepare(trial, preparing)[1].map(_scored_rows)))
        is_usable = is_scored & labels.is_not_null().to_numpy()
        classes, truth = classes_of(labels, is_usable, label)
        split = split_rows(truth, is_usable, classes, options.evaluate, say.warn)

        learned, dataset = prepare(_training_only(run, columns, blocks, split), preparing)
        steps += [*shaping, *learned]
        missing = Recipe.of_steps(steps).missing
        fitted = fit_dataset(run, steps, missing, dataset)
        fit, columns = fitted.fit, dataset.columns
        result = Scorer(fit, missing, fitted.is_outlying).score(concatenate(list(dataset.map(lambda block: block))))
        split, scores = split.among(_scored_rows(result.block)), result.scored.scores
        if unlabelled := int(np.count_nonzero(is_scored & ~is_usable)):
            say.warn(f"{counted(unlabelled, 'row')} without a {quoted(label)} went unused.")

        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("ignore")
            warnings.simplefilter("always", ConvergenceWarning)
            classifier = split.classifier(scores)
            all_columns = split.accuracy(result.scored.centred / fit.scaling.scale)
            sweep = split.sweep(_wider_scores(fitted, result)) if options.evaluate.sweep else []
        if caught:
            say.warn("A logistic regression did not converge, so its accuracy may be low. --scale standard helps.")
        confusion = split.confusion(scores, classifier)
        accuracy, commonest = float(np.trace(confusion) / len(split.test)), split.commonest_accuracy()

        sampler = Sampler(fit, chosen_axes(run, fit.k), columns)
        is_split = split.is_member(result.block.rows)
        points = sampler.points(sampler.gather(result, is_split)) if run.out.draws else None
        drawn = np.zeros(0, np.intp) if points is None else points.rows - 1
        evaluation = Evaluation(
            label, classes, confusion, accuracy, all_columns, commonest, sweep,
            truth[drawn], np.isin(drawn, split.test), *classifier,
        )  # fmt: skip
        counts = [(f"without a {label}, dropped", unlabelled)] * bool(unlabelled)
        counts += [("trained on, but not fitted", len(split.train) - fit.rows)] * (len(split.train) > fit.rows)
        counts += [("fitted, and trained on", fit.rows), ("tested on", len(split.test))]
        entries, components = (
            account_for_rows(run, steps, counts, None),
            components_of(fit, columns.fitted, default_prefix(fit), fitted),
        )
        show_variance(say, components)
        say.line()
        show_evaluation(screen, evaluation, fit.k)
        if points is not None:
            draw(run, findings_of(run, steps, entries, components, points, evaluation=evaluation, fitted_rows=fit.rows))
        results = {"accuracy": accuracy, "accuracy_all_columns": all_columns, "accuracy_commonest": commonest}
        found = results | {"classes": classes, "confusion": confusion, "sweep": sweep} | fit_summary(fit, components)
        run.out.publish(say, summarise(run, steps, columns, found, fitted=fit.rows, set_aside=fitted.set_aside))


def _held(dataset: Dataset, label: str) -> list[Block]:
    blocks, size = [], 0
    for block in dataset.map(lambda block: block):
        require_few_classes(block.column(label), label)
        size += block.values.nbytes
        memory.require(4 * size, "evaluate, which holds the rows,", "Use fewer rows, with --filter, or fewer columns.")
        blocks.append(block)
    return blocks


def _scored_rows(block: Block) -> Mask:
    return np.ones(block.rows, np.bool_) if block.scored is None else block.scored


def _training_only(run: Run, columns: Columns, blocks: Sequence[Block], split: Split) -> Dataset:
    """Every row, with only the training rows allowed to teach the steps and the fit."""
    ends = np.cumsum([block.rows for block in blocks])
    is_training = np.zeros(ends[-1], np.bool_)
    is_training[split.train] = True
    masks = zip(blocks, np.split(is_training, ends[:-1]), strict=True)
    marked = [block._replace(may_fit=mask if block.may_fit is None else mask & block.may_fit) for block, mask in masks]
    return Dataset.of_blocks(run.reader.engine, columns, marked)


def _wider_scores(fitted: Fitted, result: ScoredBlock) -> Floats:
    """The scores of as many components as the sweep takes, from the same training rows with their gaps filled."""
    fit = fitted.fit
    filled = result.block._replace(values=result.scored.centred + fit.scaling.origin, may_fit=result.fitted)
    options = fit.options.replace(k=max(fit.k, _MOST_SWEPT), variance=None, whiten=False, rotate=None, robust=False)
    wider = fit_array(
        Rows(*filled.training_rows()), options, fitted.columns, fit.scaling.is_indicator, lowers_k=True
    ).fit
    scores = wider.score(filled.values).projected[:, : wider.rank]
    return scores / np.sqrt(wider.eigenvalues[: wider.rank]) if fit.options.whiten or fit.options.rotate else scores
