"""Whether two contenders gave the same answer. A time means nothing until they have."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.contenders import Entry
from benchmarks.measure import RunError

EXACT = 1e-7
RANDOMIZED = 1e-3
# On a flat spectrum a randomized solver finds other directions, which must still hold about as much.
FLAT_SPREAD = 0.15


@dataclass(frozen=True)
class Answer:
    entry: Entry
    kept: pl.DataFrame
    scores: np.ndarray


def read_answer(entry: Entry, path: Path) -> Answer:
    names = [f"PC{component + 1}" for component in range(entry.k)]
    try:
        frame = pl.read_csv(path, schema_overrides=dict.fromkeys(names, pl.Float64), glob=False)
        scores = frame.select(names).to_numpy()
    except (OSError, pl.exceptions.PolarsError) as error:
        raise RunError(f"wrote no readable scores: {error}") from error
    if entry.contender.sample_deviation:
        scores = scores * np.sqrt(len(scores) / (len(scores) - 1))
    return Answer(entry, frame.drop(names), scores)


def disagreement(ours: Answer, theirs: Answer, flat: bool) -> float:
    """The largest difference in a score, up to sign, as a share of its component's largest score."""
    against = ours.entry.label
    if ours.kept.shape != theirs.kept.shape or not all(map(pl.Series.equals, ours.kept, theirs.kept)):
        raise RunError(f"its rows or kept columns are not those of {against}")
    if not np.array_equal(np.isnan(ours.scores), np.isnan(theirs.scores)):
        raise RunError(f"its empty scores are not those of {against}")
    a, b = np.nan_to_num(ours.scores), np.nan_to_num(theirs.scores)
    signs = np.where((a * b).sum(axis=0) < 0, -1, 1)
    worst = float((np.abs(a - b * signs).max(axis=0) / np.abs(a).max(axis=0)).max())
    randomized = ours.entry.contender.randomized or theirs.entry.contender.randomized
    if randomized and flat:
        agree = np.allclose(b.std(axis=0), a.std(axis=0), rtol=FLAT_SPREAD)
    else:
        agree = worst <= (RANDOMIZED if randomized else EXACT)
    if not agree:
        raise RunError(f"its scores differ from those of {against} by {worst:.1e}")
    return worst
