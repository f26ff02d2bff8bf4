"""pca reduce: fit, and write the scores."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pca_cli import memory
from pca_cli.core import calibration
from pca_cli.core.fit import Fit
from pca_cli.core.fitting.method import Fitted, fit_rows
from pca_cli.core.moments import Moments
from pca_cli.core.rows import Rows
from pca_cli.engine.pipeline import Recipe
from pca_cli.engine.store import Store, StoredRows
from pca_cli.errors import PcaError, counted, listing, quoted
from pca_cli.model_file import Model
from pca_cli.options import CheckOptions, Detected, FitOptions, ReadOptions
from pca_cli.output.findings import Components
from pca_cli.output.results import show_loadings, show_variance
from pca_cli.output.writers.tables import open_table, write_whole
from pca_cli.table.names import Names
from pca_cli.table.rows import ShapeSpec
from pca_cli.workflows.account import account_for_rows, describe_input, judge_gaps
from pca_cli.workflows.model_tables import model_table
from pca_cli.workflows.saved import model_from
from pca_cli.workflows.scoring import Scoring
from pca_cli.workflows.session import Session
from pca_cli.workflows.writing import require_no_clash

DEFAULT_PREFIX = "PC"
_SCALE_WORDS = {
    "standard": "centred and scaled to unit variance",
    "pareto": "centred and divided by the root of the deviation",
    "none": "centred, not scaled",
}


class Reduced(NamedTuple):
    components: Components
    summary: dict[str, Any]
    model: Callable[[], Model]  # made on demand, since cross-validation costs ten more fits


def new_recipe(session: Session) -> Recipe:
    return Recipe(ReadOptions.from_keywords(session.options), ShapeSpec.from_keywords(session.options), Detected())


def reduce(session: Session) -> Reduced:
    recipe, spec, say = new_recipe(session), FitOptions.from_keywords(session.options), session.say
    prefix, missing = (
        DEFAULT_PREFIX if session.spec.prefix is None else session.spec.prefix,
        recipe.shape.missing,
    )
    earlier = model_from(session.options["align"]) if session.options.get("align") is not None else None
    session.claim_outputs()
    pipeline = session.open(recipe)
    session.prepare()
    require_no_clash(pipeline.kept, [f"{prefix}1"])

    store = Store(pipeline, session, fills_gaps=missing == "mean")
    moments = _first_pass(session, store, missing)
    with pipeline.pool.blas_threads(pipeline.pool.cores):
        fitted = fit_rows(
            StoredRows(store), moments, spec, pipeline.columns, None, missing, say.progress, memory.require
        )
    fit = describe_fit(session, fitted)
    if earlier is not None:
        fit = _aligned(session, fit, earlier)

    scoring, judge, confidence = Scoring(session, fit, prefix), None, CheckOptions().confidence
    if session.draws:
        from pca_cli.core.limits import for_training_rows

        judge = scoring.judge(*for_training_rows(fit, 1 - confidence), is_check=False)
    wants_model = "save_model" in session.files or session.collector is not None
    scoring.write(store.map, missing, judge)
    ledger = account_for_rows(session, missing, ("fitted", fit.rows))
    show_variance(say, scoring.components)
    show_loadings(say, scoring.components)
    if session.spec.explain:
        from pca_cli.workflows.explain import explain

        explain(session, fitted._replace(fit=fit), scoring.components)

    saved, columns = pipeline.saved_recipe(), pipeline.columns
    positions = [pipeline.table.position(name, "") for name in columns]
    seen = calibration.calibrate(fitted) if wants_model else None
    model = functools.partial(_model, saved, columns, positions, prefix, fit, seen)
    if "save_model" in session.files:
        session.files["save_model"].write(model().to_json())
    if "loadings" in session.files:
        write_whole(
            open_table(session.files["loadings"], session.spec, session),
            *model_table("loadings", fit, scoring.components),
        )
    if judge is not None:
        scoring.draw(ledger, scoring.outliers(judge, confidence))
    return Reduced(scoring.components, session.finish(fit.rows, **scoring.summary()), model)


def _model(recipe: Recipe, columns: list[str], positions: list[int], prefix: str, fit: Fit, seen: Any) -> Model:
    return Model(recipe.read, recipe.shape, recipe.detected, columns, positions, prefix, fit, seen())


def describe_fit(session: Session, fitted: Fitted) -> Fit:
    fit = fitted.fit
    method = f"{_SCALE_WORDS[fit.options.scale]}; {fit.options.convention} divisors; {fitted.route} route"
    session.say.note("Method", method + "; scores whitened" * fit.options.whiten)
    for warning in fitted.warnings:
        session.say.warn(warning)
    return fit


def require_enough(session: Session, moments: Moments | None) -> Moments:
    pipeline = session.pipeline
    if moments is None or moments.rows < 2:
        worst = pipeline.ledger.worst_columns(pipeline.columns)
        raise PcaError(
            f"A fit needs 2 complete rows or more, and has {moments.rows if moments else 0}."
            + (f"\nThe columns with most missing: {worst}." if worst else "")
        )
    for column in np.flatnonzero(moments.counts == 0):
        raise PcaError(
            f"{quoted(pipeline.columns[column])} has no values to take a mean of.\nLeave it out with --exclude."
        )
    return moments


def _first_pass(session: Session, store: Store, missing: str | None) -> Moments:
    ledger, moments = session.pipeline.ledger, None
    for block in store.fill(lambda values, has_gaps: Moments.of(Rows(values))):
        moments = block if moments is None else moments.merge(block)
        session.expect(ledger.rows - ledger.incomplete * (missing == "drop"))
    describe_input(session)
    judge_gaps(session, missing)
    return require_enough(session, moments)


def _aligned(session: Session, fit: Fit, earlier: Model) -> Fit:
    names = Names(earlier.columns, "the --align model")
    shared = {at: place for at, name in enumerate(session.pipeline.columns) if (place := names.find(name)) is not None}
    if not shared:
        raise PcaError(f"--align: the model shares no column with this fit. It has {listing(earlier.columns)}.")
    k = min(fit.k, earlier.fit.k)
    likeness = np.einsum("ij,ij->i", fit.loadings[:k, list(shared)], earlier.fit.loadings[:k, list(shared.values())])
    signs = np.concatenate((np.where(likeness < 0, -1.0, 1.0), np.ones(fit.k - k)))
    session.say.note("Aligned", f"{np.count_nonzero(signs < 0)} of {counted(k, 'component')} changed sign")
    if unlike := [str(at + 1) for at in np.flatnonzero(np.abs(likeness) < 0.7)]:
        session.say.warn(
            f"--align: these components are unlike the model's, so their signs say little: {listing(unlike)}."
        )
    return fit.with_signs(signs)
