"""pca reconstruct: turn scores back into the original units."""

from typing import Any

import numpy as np

from pca_cli.engine.passing import Passing
from pca_cli.engine.pipeline import Recipe
from pca_cli.options import Detected, ReadOptions
from pca_cli.output.writers.tables import OutputBlock
from pca_cli.table.names import fold
from pca_cli.table.rows import Rows, ShapeSpec
from pca_cli.workflows.account import account_for_rows, describe_input
from pca_cli.workflows.saved import model_from
from pca_cli.workflows.scoring import DIAGNOSTICS
from pca_cli.workflows.session import Session
from pca_cli.workflows.writing import write_rows


def reconstruct(session: Session) -> dict[str, Any]:
    model = model_from(session.options["model"])
    fit, undoes_log = model.fit, model.shape.log
    prefix = model.prefix if session.spec.prefix is None else session.spec.prefix
    scores = [f"{prefix}{number}" for number in range(1, fit.k + 1)]
    read = ReadOptions.from_keywords(session.options)
    read = read.replace(skip_footer=read.skip_footer or 0)  # scores have no totals row
    session.claim_outputs()
    pipeline = session.open(
        Recipe(read, ShapeSpec(cols=tuple(scores), missing="skip"), Detected(".", header=True), scores)
    )
    pipeline.keeps_empty_rows = True  # they stand for incomplete rows, which must keep their places
    pipeline.prepare(Passing(session.spec.keep))

    # A fitted column that passed through with the scores, such as a group key, is better than its estimate.
    passed = {*pipeline.kept, *(key for key in model.shape.group_by if fold(key) in map(fold, pipeline.kept))}
    rebuilt = [at for at, name in enumerate(model.columns) if name not in passed]
    names = [*pipeline.kept, *(model.columns[at] for at in rebuilt)]
    kept, last = len(pipeline.kept), [at for at, name in enumerate(pipeline.kept) if name in DIAGNOSTICS]
    order = [at for at in range(kept) if at not in last]
    for position, place in sorted((model.positions[at], place) for place, at in enumerate(rebuilt, kept)):
        order.insert(position, place)  # where it stood in the training table
    order += last

    def compute(rows: Rows, _: int) -> tuple[OutputBlock, None]:
        with np.errstate(all="ignore"):
            values = fit.reconstruct(rows.values)[:, rebuilt]
            values = np.expm1(values) if undoes_log else values
        if rows.complete is not None:
            values[~rows.complete] = np.nan
        return OutputBlock(rows.carried[:kept], values, (), rows.lines, order), None

    for _ in write_rows(session, pipeline.map, [names[at] for at in order], compute):
        pass
    describe_input(session)
    if len(rebuilt) < len(model.columns):
        session.say.note("Kept", "fitted columns that came with the scores are passed on, not rebuilt")
    if model.shape.row_norm is not None:
        session.say.warn(f"--row-norm {model.shape.row_norm} can't be undone: these are the normalised values.")
    account_for_rows(session, "skip")
    return session.finish(0, columns=model.columns, k=fit.k)
