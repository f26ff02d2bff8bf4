"""--neighbors: how many of a row's nearest neighbours the scores keep, on a seeded sample of the rows."""

from collections.abc import Iterator
from functools import partial
from operator import call

import numpy as np

from pca_cli.analysis.evaluating.recall import KeptNeighbors
from pca_cli.analysis.evaluating.wider import unrotated_fit
from pca_cli.analysis.interface import Prepared
from pca_cli.arrays import Indices
from pca_cli.core.evaluating.neighbors import METRICS, NeighborSearch, recalls_by_k
from pca_cli.core.rows import Rows, concatenate
from pca_cli.engine.dataset import Dataset
from pca_cli.errors import PcaError
from pca_cli.system import memory
from pca_cli.wording import counted

MOST_ROWS, _MOST_QUERIES = 10_000, 1_000


def measure_recall(prepared: Prepared, neighbors: int, most: int) -> KeptNeighbors:
    """Search a sample of the rows by their columns, and again by each number of scores up to `most`."""
    run, fit, fitted = prepared.run, prepared.model.fit, prepared.fitted
    assert fitted is not None
    total, seed = fit.rows + fitted.set_aside, run.options.evaluate.seed
    if neighbors > total - 2:
        fix = f"Give --neighbors {total - 2} at most." if total > 2 else "Give more rows."
        raise PcaError(f"--neighbors {neighbors} leaves nothing to tell apart among {counted(total, 'row')}.\n{fix}")
    random, size = np.random.default_rng(seed), min(total, MOST_ROWS)
    memory.require(40 * size * len(fitted.columns), "The search for neighbours", "Use fewer columns, with --top.")
    sample = concatenate(_chosen_rows(Dataset.of(prepared.rows), np.sort(random.choice(total, size, replace=False))))
    queries = np.sort(random.choice(size, min(size, _MOST_QUERIES), replace=False))
    weights = np.ones(len(queries)) if sample.weights is None else sample.weights[queries]

    centred, wider = (
        fit.score(np.asarray(sample.values, np.float64), fitted.missing).centred,
        unrotated_fit(fitted, most),
    )
    scores = wider.project(centred)[:, : wider.rank]
    has_unit_variance = fit.options.whiten or fit.rotation is not None  # an orthogonal rotation changes no distance
    if has_unit_variance:
        scores = scores / np.sqrt(wider.eigenvalues[: wider.rank])
    run.progress("Finding the true neighbours")
    rows = (centred + fit.scaling.origin) / fit.scaling.scale
    pool = run.reader.engine.pool
    searches = list(pool.map(lambda metric: NeighborSearch(rows, queries, weights, neighbors, metric), METRICS))
    recalls = recalls_by_k(
        searches, scores, partial(pool.map, call), lambda k: run.progress(f"Searching among {counted(k, 'component')}")
    )
    is_complete = wider.rank == min(fit.rows - 1, fit.scaling.dimensions) or not wider.discards
    return KeptNeighbors(neighbors, recalls, total, size, len(queries), seed, fit.options, is_complete)


def _chosen_rows(dataset: Dataset, places: Indices) -> Iterator[Rows]:
    """Yield the training rows that stand at these places, which are in order."""
    start = 0
    for rows in dataset.training_rows().map(Rows.with_weight):
        stop = start + len(rows.values)
        chosen = places[np.searchsorted(places, start) : np.searchsorted(places, stop)] - start
        yield Rows(rows.values[chosen], None if rows.weights is None else rows.weights[chosen])
        start = stop
