"""--target and --neighbors: questions that are answered for each number of components."""

from pca_cli.analysis.account import account_for_rows, fitted_entries
from pca_cli.analysis.analyses.criteria import find_criteria
from pca_cli.analysis.answer import Answer
from pca_cli.analysis.evaluating.held_rows import HeldRows
from pca_cli.analysis.evaluating.neighbors import measure_recall
from pca_cli.analysis.evaluating.target import cross_validate, with_target_unfitted
from pca_cli.analysis.evaluating.wider import most_components
from pca_cli.analysis.fit import fit_components
from pca_cli.analysis.result import Result
from pca_cli.analysis.run import Run
from pca_cli.engine.dataset import Dataset
from pca_cli.engine.stream import itself
from pca_cli.errors import UsageError
from pca_cli.recipe.recipe import fit_steps
from pca_cli.recipe.selection.roles import PassThrough
from pca_cli.recipe.stage import Stage
from pca_cli.recipe.steps.order import OPENING_STEPS, PREPARING_STEPS, SHAPING_STEPS


def evaluate_each_k(run: Run) -> Result:
    """Fit all the rows, and measure what each number of components predicts or keeps."""
    options, asked = run.options, run.options.sweep
    if asked.neighbors is not None and options.fit.is_oblique:
        raise UsageError(
            f"--neighbors can't follow --rotate {options.fit.rotate}, which distorts distances in another way at each "
            "number of components.\nLeave it out, or give --rotate varimax."
        )
    if options.columns.label is not None:
        run.journal.note(
            "Label", "left out of the fit, and not predicted; for that, give neither --target nor --neighbors"
        )
    has_target = asked.target is not None
    passing = PassThrough(keep=None, needs_time=has_target, interprets=has_target, is_fitting=True)
    opening, stage = fit_steps(OPENING_STEPS, Stage.start(run.reader, passing), options)
    target, held = "", None
    if asked.target is not None:
        target, options = with_target_unfitted(asked.target, stage.table, options)
    shaping, stage = fit_steps(SHAPING_STEPS[len(OPENING_STEPS) :], stage, options)
    if has_target:
        columns = stage.rows.columns
        columns = columns._replace(left_out={**columns.left_out, target: "the target"})
        held = HeldRows.read(stage.with_rows(stage.rows.then(itself, columns)), options)
        preparing, rows = held.prepared()
    else:
        preparing, stage = fit_steps(PREPARING_STEPS, stage, options)
        rows = Dataset.of(stage.rows)

    is_k_chosen = options.fit.k is not None or options.fit.variance is not None
    prepared = fit_components(run, [*opening, *shaping, *preparing], rows, notes_k=is_k_chosen)
    fitted, recipe = prepared.fitted, prepared.model.recipe
    assert fitted is not None
    answers: list[Answer] = []
    if held is not None:
        answers.append(cross_validate(prepared, held, target, most_components(fitted.fit)))
    if asked.neighbors is not None:
        answers.append(measure_recall(prepared, asked.neighbors, most_components(fitted.fit)))
    run.journal.end_progress()
    account = account_for_rows(run, recipe, fitted_entries(run, recipe, fitted), None, fitted)
    return Result.of(prepared, account, [find_criteria(prepared), *answers])
