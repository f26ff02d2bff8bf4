"""--target: cross-validating the prediction of a number, with every step fitted on the training rows alone."""

import numpy as np

from pca_cli.analysis.evaluating.held_rows import HeldRows, scored_rows
from pca_cli.analysis.evaluating.prediction import Prediction
from pca_cli.analysis.evaluating.wider import unrotated_fit
from pca_cli.analysis.interface import Prepared
from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.core.evaluating.regression import NestedRegressions, PredictionErrors
from pca_cli.core.fitting.method import fit_rows
from pca_cli.core.moments import measure
from pca_cli.errors import PcaError
from pca_cli.options import FitOptions, Options
from pca_cli.recipe.query import OpenTable
from pca_cli.recipe.selection.roles import holds_amounts
from pca_cli.recipe.selection.time_column import read_times
from pca_cli.system import memory
from pca_cli.table.block import Block
from pca_cli.wording import argument, counted, quoted

_USUAL_FOLDS = 10
_FEWEST_ROWS = 6
_MOST_DRAWN = 5_000


def with_target_unfitted(given: str, table: OpenTable, options: Options) -> tuple[str, Options]:
    """Return the target as the table spells it, and options that load it as numbers and keep it out of the fit."""
    target = table.names.spelling(given, "--target")
    columns, is_label = options.columns, target == table.names.find_spelling(options.columns.label or "")
    categories = table.names.select_known(columns.categorical, "--categorical", by_position=True)[0]
    if target in categories or not holds_amounts(table, target, is_label=False, is_named=True):
        raise PcaError(
            f"--target {quoted(target)} holds text or categories, and a target must be numbers.\n"
            f"To predict its classes, give --label {argument(target)} in place of --target."
        )
    columns = columns.replace(supplementary=(*columns.supplementary, target), label=None if is_label else columns.label)
    return target, options._replace(columns=columns)


def cross_validate(prepared: Prepared, held: HeldRows, name: str, most: int) -> Prediction:
    """Predict each row from the folds that don't hold it, with 0 to `most` components."""
    run, fit = prepared.run, prepared.model.fit
    target = np.concatenate([block.numbers[name] for block in held.blocks])
    weights = np.concatenate([np.ones(block.rows) if block.weights is None else block.weights for block in held.blocks])
    may_fit = np.concatenate(list(prepared.rows.map(_fitted_rows)))
    usable = np.flatnonzero(may_fit & np.isfinite(target))
    if lacking := int(may_fit.sum()) - len(usable):
        run.journal.warn(f"{counted(lacking, 'row')} without a {quoted(name)} went unused in the cross-validation.")
    count = run.options.sweep.folds or min(_USUAL_FOLDS, len(usable))
    _require_enough(target[usable], name, count)
    in_time = _in_order_of_time(prepared, held, usable)
    shuffled = np.random.RandomState(run.options.evaluate.seed).permutation(usable)  # as scikit-learn's KFold has them
    folds = np.array_split(shuffled if in_time is None else in_time, count)

    most = min(most, len(usable))
    memory.require(32 * len(target) * most, "Cross-validating every number of components", "Try fewer, with -k.")
    predicted, reached = np.full((len(target), most + 1), np.nan), most
    # With -k auto and the like, the number that all the rows gave is the most to try, so no fold chooses again.
    options = fit.options.replace(k=fit.k, variance=None, whiten=False, rotate=None)
    for number, fold in enumerate(folds, 1):
        run.progress(f"Cross-validating, fold {number:,} of {count:,}")
        is_training = np.zeros(len(target), np.bool_)
        is_training[usable], is_training[fold] = True, False
        try:
            scores, is_learned = _scores_of_fold(held, is_training, options, most)
        except PcaError as error:
            raise PcaError(f"Without the rows of fold {number}: {error}") from error
        regressions = NestedRegressions.of(scores[is_learned], target[is_learned], weights[is_learned])
        predicted[fold] = regressions.predict(scores[fold], most)
        reached = min(reached, scores.shape[1])

    tested = usable[np.isfinite(predicted[usable, 1])]
    if untested := len(usable) - len(tested):
        run.journal.warn(
            f"{counted(untested, 'row')} went untested: the steps that were learned from the other folds gave no "
            "score, as for a level that occurs in one fold alone."
        )
        _require_enough(target[tested], name, 2)
    run.journal.note("Tested", f"{counted(len(tested), 'row')}, in {count:,} folds")
    errors = PredictionErrors.of(predicted[tested, : reached + 1], target[tested], weights[tested])
    drawn = tested[:: -(-len(tested) // _MOST_DRAWN)]
    return Prediction(
        target=name,
        errors=errors,
        rows=len(tested),
        folds=count,
        seed=run.options.evaluate.seed if in_time is None else None,
        is_weighted=prepared.model.recipe.select.weights is not None,
        imputed_with=fit.k if prepared.model.recipe.missing.rule == "impute" else None,
        measured=target[drawn],
        predicted=predicted[drawn, errors.fewest],
    )


def _fitted_rows(block: Block) -> Mask:
    return scored_rows(block) if block.may_fit is None else scored_rows(block) & block.may_fit


def _require_enough(target: Floats, name: str, folds: int) -> None:
    rows = len(target)
    if rows < _FEWEST_ROWS:
        raise PcaError(
            f"--target needs {_FEWEST_ROWS} complete rows or more that have a {quoted(name)}, and has {rows}.\n"
            "Give more rows, or fill their gaps with --missing mean."
        )
    if folds > rows:
        raise PcaError(
            f"--folds {folds} is more than the {rows:,} rows.\nTo leave one out at a time, give --folds {rows}."
        )
    if target.min() == target.max():
        raise PcaError(f"--target {quoted(name)} has the same value in every row.\nName a column that varies.")


def _in_order_of_time(prepared: Prepared, held: HeldRows, rows: Indices) -> Indices | None:
    """Sort the rows by their time, if they have one. Rows that are near in time would give each other away."""
    if (time := prepared.columns.time) is None:
        return None
    times = np.concatenate([read_times(block, time) for block in held.blocks])
    return rows[np.argsort(times[rows], kind="stable")]


def _scores_of_fold(held: HeldRows, is_training: Mask, options: FitOptions, most: int) -> tuple[Floats, Mask]:
    """Fit the steps and the components on the training rows. Return all the scores, and the rows that taught them."""
    with held.trial(is_training) as rows:
        training, columns, rule = rows.training_rows(), rows.columns, held.options.prepare.missing
        if (moments := measure(training)) is None or moments.rows < 2:
            raise PcaError("too few rows are left to fit.\nGive more --folds.")
        fitted = fit_rows(training, moments, options, columns.fitted, columns.is_indicator, rule, lowers_k=True)
        wider = unrotated_fit(fitted, most)

        def score(block: Block) -> tuple[Floats, Mask]:
            scores = wider.project(fitted.fit.score(block.values, rule).centred)[:, : wider.rank]
            scores[~scored_rows(block)] = np.nan
            return scores, _fitted_rows(block)

        scores, is_learned = map(np.concatenate, zip(*rows.map(score), strict=True))
    return scores, is_learned
