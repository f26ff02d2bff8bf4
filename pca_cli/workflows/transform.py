"""pca transform: score new rows with a saved model."""

from typing import Any

from pca_cli.workflows.account import account_for_rows, describe_input, judge_gaps
from pca_cli.workflows.saved import model_from, saved_recipe
from pca_cli.workflows.scoring import Scoring
from pca_cli.workflows.session import Session


def transform(session: Session) -> dict[str, Any]:
    model = model_from(session.options["model"])
    recipe = saved_recipe(session, model)
    session.claim_outputs()
    pipeline = session.open(recipe)
    session.prepare()
    scoring = Scoring(session, model.fit, model.prefix if session.spec.prefix is None else session.spec.prefix)
    scoring.write(pipeline.map, recipe.shape.missing)
    describe_input(session)
    judge_gaps(session, recipe.shape.missing)
    ledger = account_for_rows(session, recipe.shape.missing)
    if session.draws:
        scoring.draw(ledger, None)
    return session.finish(0, **scoring.summary())
