"""pca check: flag the rows that don't fit a model, and judge the batch."""

from typing import Any

from pca_cli.core import limits
from pca_cli.core.calibration import Calibration
from pca_cli.core.fit import Fit
from pca_cli.errors import counted, listing
from pca_cli.options import CheckOptions
from pca_cli.output.results import show_outliers
from pca_cli.workflows.account import account_for_rows, describe_input
from pca_cli.workflows.judging import Verdicts
from pca_cli.workflows.saved import model_from, saved_recipe
from pca_cli.workflows.scoring import Scoring
from pca_cli.workflows.session import Session

_CROWD, _CROWD_ROWS = 0.25, 20


def check(session: Session) -> dict[str, Any]:
    spec, model = CheckOptions.from_keywords(session.options), model_from(session.options["model"])
    seen = None if spec.limits == "textbook" else model.calibration
    recipe = saved_recipe(session, model)
    # Whatever the model did with incomplete rows, here each is written, as an outlier.
    recipe = recipe._replace(shape=recipe.shape.replace(missing="mean" if recipe.shape.missing == "mean" else "skip"))
    session.claim_outputs()
    pipeline = session.open(recipe)
    session.prepare()
    scoring = Scoring(session, model.fit, model.prefix)
    judge = scoring.judge(*limits.for_new_rows(model.fit, seen, 1 - spec.confidence), is_check=True)
    scoring.write(pipeline.map, recipe.shape.missing, judge, spec.only_outliers)

    verdicts, say = scoring.verdicts, session.say
    describe_input(session)
    how = "textbook" if seen is None else "widened to the training rows" + ", cross-validated" * seen.cross_validated
    say.note("Limits", how)
    if incomplete := pipeline.ledger.incomplete:
        worst = pipeline.ledger.worst_columns(pipeline.columns)
        say.warn(
            f"{counted(incomplete, 'incomplete row')}, counted as outliers. The columns with most missing: {worst}."
        )
    alarm = _alarm(verdicts, model.fit, seen, spec)
    if verdicts.moved and spec.max_outliers is not None:
        say.warn(_moved_columns(verdicts))
    ledger = account_for_rows(
        session, recipe.shape.missing, ("checked", verdicts.rows), ("outliers", verdicts.outliers)
    )
    outliers = scoring.outliers(judge, spec.confidence, alarm)
    show_outliers(say, outliers)
    if session.draws:
        scoring.draw(ledger, outliers)
    found = {"outliers": verdicts.outliers, "t2_limit": judge.t2_limit, "q_limit": judge.q_limit}
    summary = session.finish(0, **found, alarm=alarm is not None, alarm_reason=alarm, **scoring.summary())
    say.line()
    if alarm is None:
        say.line(("No alarm: ", "bold green"), "this batch is within what the model allows.")
    else:
        say.alert("alarm", alarm)
    return summary


def _moved_columns(verdicts: Verdicts) -> str:
    return f"Columns that were constant in training have moved: {listing(sorted(verdicts.moved))}."


def _alarm(verdicts: Verdicts, fit: Fit, seen: Calibration | None, spec: CheckOptions) -> str | None:
    """Some normal rows are always outliers, so it is the batch that is judged."""
    counts = f"{verdicts.outliers:,} of {counted(verdicts.rows, 'row')} are outliers"
    if (allowed := spec.outliers_allowed(verdicts.rows)) is not None:
        return f"{counts}, which is over --max-outliers {spec.max_outliers}." if verdicts.outliers > allowed else None
    if verdicts.rows >= _CROWD_ROWS and verdicts.outliers > _CROWD * verdicts.rows:
        return f"{counts}, which is over a quarter."
    if verdicts.moved:
        return _moved_columns(verdicts)
    # The chance of a false alarm is shared among the rows, and between the two distances.
    tail = (1 - spec.confidence) / (2 * verdicts.rows)
    farthest = limits.for_farthest_row(fit, seen, tail)
    for name, largest, limit in (
        ("T²", verdicts.largest_t2, farthest.t2),
        ("Q", verdicts.largest_q, farthest.q),
    ):
        if limit is not None and largest > limit and verdicts.outliers:
            return (
                f"A row has {name} {largest:.4g}, further out than the {limit:.4g} that a batch of "
                f"{counted(verdicts.rows, 'row')} explains; {counts}."
            )
    return None
