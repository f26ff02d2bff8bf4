"""Whether two contenders gave the same answer. A time means nothing until they have."""

import lzma
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.contenders import Entry
from benchmarks.measure import RunError

EXACT = 1e-7
INEXACT = 1e-3
# On a flat spectrum a randomized solver finds other directions, which must still hold about as much.
FLAT_SPREAD = 0.15
# k-means has many nearly equal answers, so clusters are compared by their sum of squares. Ours may be this much larger.
CLUSTER_SQUARES = 1e-3


@dataclass(frozen=True)
class Answer:
    entry: Entry
    kept: pl.DataFrame
    scores: np.ndarray
    clusters: np.ndarray | None = None

    @property
    def within_cluster_squares(self) -> float:
        assert self.clusters is not None
        members = (self.scores[self.clusters == cluster] for cluster in np.unique(self.clusters))
        return float(sum(len(rows) * rows.var(axis=0).sum() for rows in members))


def read_answer(entry: Entry, path: Path) -> Answer:
    names = [f"PC{component + 1}" for component in range(entry.k)]
    try:
        frame = _read_table(path, names)
        scores = frame.select(names).to_numpy()
    except (OSError, ValueError, pl.exceptions.PolarsError) as error:
        raise RunError(f"wrote no readable scores: {error}") from error
    if entry.contender.sample_deviation:
        scores = scores * np.sqrt(len(scores) / (len(scores) - 1))
    if "cluster" in frame.columns:
        return Answer(entry, frame.drop(*names, "cluster"), scores, frame["cluster"].to_numpy())
    return Answer(entry, frame.drop(names), scores)


def _read_table(path: Path, names: list[str]) -> pl.DataFrame:
    if path.suffix == ".npy":
        return pl.DataFrame(np.load(path), names, orient="row")
    if path.suffix == ".parquet":
        return (
            pl.read_parquet(path)
            .select("id", pl.col("vector").cast(pl.Array(float, len(names))).arr.to_struct(names))
            .unnest("vector")
        )
    text = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    return pl.read_csv(text, schema_overrides=dict.fromkeys(names, pl.Float64))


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
    is_inexact = ours.entry.contender.is_inexact or theirs.entry.contender.is_inexact
    if is_inexact and flat:
        agree = np.allclose(b.std(axis=0), a.std(axis=0), rtol=FLAT_SPREAD)
    else:
        agree = worst <= (INEXACT if is_inexact else EXACT)
    if not agree:
        raise RunError(f"its scores differ from those of {against} by {worst:.1e}")
    if ours.clusters is not None:
        excess = ours.within_cluster_squares / theirs.within_cluster_squares - 1
        if excess > CLUSTER_SQUARES:
            raise RunError(f"the clusters of {against} have a sum of squares {excess:.2%} above its own")
    return worst
