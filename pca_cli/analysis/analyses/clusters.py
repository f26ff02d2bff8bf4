"""--clusters: grouping the rows by k-means on their scores."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import polars as pl
from msgspec import Struct

from pca_cli.analysis.analyses.cluster_profiles import (
    ColumnProfile,
    Profiler,
    ProfileSums,
    description,
    profiles_table,
)
from pca_cli.analysis.analyses.typical_rows import TypicalRows, ways_of_naming
from pca_cli.analysis.components import Components
from pca_cli.analysis.finding import Finding, Section, Table, table_of_columns, with_none
from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.analysis.scoring import ScoredBlock, Scorer, whole_numbers
from pca_cli.analysis.writing import require_room
from pca_cli.arrays import Floats, Mask
from pca_cli.core.clustering.kmeans import nearest
from pca_cli.core.clustering.profiles import Members
from pca_cli.core.clustering.search import MOST_TRIED, Segmentation, segment
from pca_cli.core.fit import Fit
from pca_cli.core.rows import Outcome, Rows
from pca_cli.engine.stream import Stream
from pca_cli.errors import PcaError
from pca_cli.options.output import CLUSTER, MOST_CLUSTERS
from pca_cli.table.block import Block
from pca_cli.wording import counted, listing, printable

_ROWS_PROBED = 100  # of each block, to tell whether a column holds whole numbers


class Cluster(Struct, frozen=True, forbid_unknown_fields=True):
    rows: int  # of those that were fitted
    share: float  # of their weight
    silhouette: float | None
    typical: list[str]


class Clusters(Finding, frozen=True, tag="clusters"):
    is_saved = True

    option: int | Literal["auto"]  # --clusters, as it was given
    centres: Floats  # (c, k), the largest cluster first
    separate: int  # how many groups stand apart; 1 if the clusters are pieces of one cloud
    silhouette: float | None
    clusters: list[Cluster]
    profiles: list[ColumnProfile]
    means_after: Sequence[str] = ()  # the options of the steps that the profiles' means still include

    def keywords(self) -> dict[str, Any]:
        return {"clusters": self.option}

    def tables(self, components: Components) -> dict[str, Table]:
        labels = {"cluster": range(1, len(self.clusters) + 1), "rows": [each.rows for each in self.clusters]}
        numbers = np.array([(each.share, each.silhouette) for each in self.clusters], float)
        header, block = table_of_columns(labels, ["share", "silhouette"], numbers)
        typical = pl.Series(["; ".join(each.typical) for each in self.clusters])
        return {
            "clusters": ([*header, "typical"], block._replace(verdicts=[typical])),
            "profiles": profiles_table(self.profiles, len(self.clusters)),
        }

    def summary(self, components: Components) -> dict[str, Any]:
        return {"clusters": len(self.clusters), "silhouette": self.silhouette}

    def sections(self, components: Components) -> list[Section]:
        if len(self.clusters) == 1:
            return [Section("Clusters", [self._verdict])]
        rows, descriptions = [], []
        for at, each in enumerate(self.clusters):
            silhouette = "" if each.silhouette is None else f"{each.silhouette:.2f}"
            typical = "; ".join(printable(name, 30) for name in each.typical)
            rows.append([str(at + 1), f"{each.rows:,}", f"{each.share:.1%}", silhouette, typical])
            descriptions.append(f"Cluster {at + 1}: {description(self.profiles, at, components.descriptions)}.")
        if self.means_after:
            descriptions.append(f"The means are of the values after {listing(self.means_after)}.")
        header = ["cluster", "rows", "share", "silhouette", "typical rows"]
        return [
            Section("Clusters", [self._verdict], rows, header, ">>>><"),
            Section("What sets each cluster apart (its mean vs the overall mean)", descriptions),
        ]

    def is_sound_for(self, fit: Fit) -> bool:
        count = len(self.clusters)
        has_every_cluster = all(len(each.means) == len(each.v_tests) == count for each in self.profiles)
        return (
            self.centres.shape == (count, fit.k)
            and count <= MOST_CLUSTERS
            and bool(self.profiles)
            and has_every_cluster
        )

    @property
    def _verdict(self) -> str:
        count = len(self.clusters)
        if count == 1 and self.option == "auto":
            return (
                f"There are no clusters: no division into 2 to {MOST_TRIED} is more distinct than in one cloud of the "
                "same shape. Every row is in cluster 1. To divide the rows anyway, give a number, as in --clusters 4."
            )
        if count == 1:
            return "Every row is in cluster 1."
        found = f"{count} clusters by k-means" + (", chosen by --clusters auto" if self.option == "auto" else "")
        if self.silhouette is not None:
            found += f", with a silhouette of {self.silhouette:.2f}"
        if self.separate == 1:
            return (
                f"{found}. They are no more distinct than those of one cloud with the same shape, so they are a "
                "convenient partition, and not natural groups."
            )
        if self.separate < count:
            return f"{found}. They form {self.separate} distinct groups; the other boundaries could be drawn elsewhere."
        return f"{found}. They are more distinct than those of one cloud with the same shape."


class _Gathered(Struct, frozen=True):
    rows: Floats  # (c,)
    weights: Floats  # (c,)
    typical: TypicalRows
    sums: ProfileSums

    def __add__(self, later: "_Gathered") -> "_Gathered":
        return _Gathered(
            self.rows + later.rows, self.weights + later.weights, self.typical + later.typical, self.sums + later.sums
        )


class _Training(NamedTuple):
    """What describing the clusters of the training rows takes."""

    found: Segmentation
    profiler: Profiler
    namings: list[list[str]]
    mean_weight: float


class ClusterAnalysis(Analysis, frozen=True):
    centres: Floats
    training: _Training | None = None  # None for new rows, which are only assigned

    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        run, model = prepared.run, prepared.model
        if prepared.fitted is None:
            saved = model.find(Clusters)
            return cls(saved.centres) if saved is not None and run.wanted.kept_columns else None
        if (option := run.options.output.clusters) is None:
            return None
        require_room(run, "--clusters", CLUSTER)
        mean_weight = prepared.fitted.moments.mean_weight
        found = _find(prepared, None if option == "auto" else int(option), mean_weight)
        namings = ways_of_naming(
            prepared.columns, model.recipe.select.weights, run.wanted.plots, prepared.columns.index_levels
        )
        return cls(found.centres, _Training(found, Profiler.of(model.recipe, prepared.columns), namings, mean_weight))

    @property
    def added_names(self) -> list[str]:
        return [CLUSTER]

    def added_columns(self, scored: ScoredBlock) -> list[pl.Series]:
        clusters, squares = nearest(self.centres, scored.scored.scores)
        return [whole_numbers(clusters + 1, ~np.isnan(squares))]

    def gather(self, scored: ScoredBlock) -> _Gathered | None:
        if self.training is None:
            return None
        block, count = scored.block, len(self.centres)
        if (fitted := scored.fitted) is not None and not fitted.all():
            block = block.take(fitted)
        scores, weights = scored.fitted_scores().weighed_in(self.training.mean_weight)
        clusters, squares = nearest(self.centres, scores)
        return _Gathered(
            np.bincount(clusters, minlength=count).astype(np.float64),
            np.bincount(clusters, weights, count).astype(np.float64),
            TypicalRows.of(block, self.training.namings, clusters, squares, count),
            self.training.profiler.gather(block, Members(clusters, weights, count)),
        )

    def conclude(self, total: _Gathered, prepared: Prepared) -> Clusters | None:
        if self.training is None:
            prepared.run.journal.note("Added", f"cluster: the nearest of the model's {len(self.centres)}")
            return None
        found, shares = self.training.found, total.weights / total.weights.sum()
        clusters = [
            Cluster(int(total.rows[at]), float(shares[at]), silhouette, total.typical.names(at))
            for at, silhouette in enumerate(with_none(found.silhouettes))
        ]
        return Clusters(
            option="auto" if prepared.run.options.output.clusters == "auto" else len(clusters),
            centres=self.centres,
            separate=found.separate,
            silhouette=None if np.isnan(found.silhouette) else found.silhouette,
            clusters=clusters,
            profiles=self.training.profiler.profiles(total.sums),
            means_after=self.training.profiler.remaining,
        )


class _FittedScores(NamedTuple):
    """The scores of the fitted rows, in the form that the mathematics takes."""

    rows: Stream
    scorer: Scorer
    mean_weight: float

    def map(self, work: Callable[[Rows], Outcome]) -> Iterator[Outcome]:
        return self.rows.map(partial(_on_scores, work, self.scorer, self.mean_weight))


def _on_scores(work: Callable[[Rows], Outcome], scorer: Scorer, mean_weight: float, block: Block) -> Outcome:
    return work(scorer.score(block).fitted_scores().weighed_in(mean_weight))


def _find(prepared: Prepared, count: int | None, mean_weight: float) -> Segmentation:
    run, fit = prepared.run, prepared.model.fit
    if count is not None and count > fit.rows:
        raise _too_many(count, f"there are only {counted(fit.rows, 'fitted row')}", fit.rows)
    run.journal.progress("Finding clusters")
    is_whole = np.all(list(prepared.rows.map(_has_whole_numbers)), axis=0) & fit.scaling.varies
    unit_steps = fit.scores((fit.loadings / fit.scaling.scale).T[is_whole & ~fit.scaling.is_indicator])
    variances = fit.scores(np.diag(np.sqrt(fit.eigenvalues[: fit.k]))) ** 2
    found = segment(
        _FittedScores(prepared.rows, prepared.scorer, mean_weight), count, variances.sum(axis=0), unit_steps
    )
    run.journal.end_progress()
    if count is not None and len(found.centres) < count:
        raise _too_many(count, f"the rows have only {len(found.centres):,} different scores", len(found.centres))
    return found


def _has_whole_numbers(block: Block) -> Mask:
    return np.asarray(~(block.values[:_ROWS_PROBED] % 1 > 0).any(axis=0))


def _too_many(count: int, reason: str, most: int) -> PcaError:
    return PcaError(f"--clusters {count}: {reason}.\nGive --clusters {most} or fewer, or --clusters auto.")
