"""Finding the clusters of a table of any length: on samples first, and then in a few passes over every row."""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from operator import add
from typing import NamedTuple, Protocol

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.clustering.kmeans import ClusterSums, Partition, from_starts, improve
from pca_cli.core.clustering.sampling import PrioritySample
from pca_cli.core.clustering.separation import count_separate
from pca_cli.core.clustering.silhouette import silhouettes
from pca_cli.core.rows import Outcome, Rows

MOST_TRIED = 10  # clusters, when their number is chosen
# The samples' sizes, in rows.
_FOR_TEST, _FOR_SILHOUETTE, _FOR_STARTS, _FOR_CENTRES = 2_000, 5_000, 5_000, 50_000
_MOST_SAMPLED_CELLS = 1_000_000
_FEWEST_STARTS, _MOST_STARTS, _FINISHED_STARTS = 10, 50, 2
# k-means stops when a step gains less than this share of the sum of squares.
_ROUGHLY, _CLOSELY, _FOR_A_PASS = 1e-4, 2e-6, 3e-5
_MOST_STEPS, _MOST_PASSES = 300, 20
_FEW_STEPS = 10  # with more columns of whole numbers than this beyond the components, the scores show no steps
_SAME_POINT = 1e-9  # of the largest score


class ScoreBlocks(Protocol):
    def map(self, work: Callable[[Rows], Outcome]) -> Iterator[Outcome]:
        """Run `work` on each block of scores, and yield the results in order."""


class Segmentation(NamedTuple):
    centres: Floats  # (c, k), the largest cluster first. There are fewer than were asked for if too few rows differ
    separate: int  # how many groups stand apart. It is 1 if the clusters are pieces of one cloud
    silhouette: float  # NaN for one cluster
    silhouettes: Floats  # (c,)


def segment(scores: ScoreBlocks, count: int | None, variances: Floats, unit_steps: Floats) -> Segmentation:
    """Group the rows into `count` clusters, or choose the number if that is None.

    `variances` are the scores'. `unit_steps` is (m, k): how a step of 1 in each column of whole numbers moves them.
    """
    random = np.random.default_rng(0)
    fair, for_centres = _samples(scores, variances)
    tested = _unrounded(fair.rows(_FOR_TEST), unit_steps, random)
    most = _count_distinct(for_centres.rows(_FOR_STARTS).values)
    if count is None:
        centres, separate = _choose(tested, min(MOST_TRIED, most), random)
        centres = _best_partition(scores, for_centres, len(centres), random, centres).centres
    else:
        centres = _best_partition(scores, for_centres, min(count, most), random).centres
        [(separate, _)] = count_separate(tested, [centres], random)
    return Segmentation(centres, separate, *silhouettes(fair.rows(), centres))


def _samples(scores: ScoreBlocks, variances: Floats) -> tuple[PrioritySample, PrioritySample]:
    """Draw a fair sample, and a larger one that favours far rows, since even a few of those can deserve a centre."""
    fair = PrioritySample(_FOR_SILHOUETTE, seed=1)
    size = int(np.clip(_MOST_SAMPLED_CELLS // len(variances), _FOR_STARTS, _FOR_CENTRES))
    for_centres = PrioritySample(size, seed=2)
    for rows in scores.map(Rows.with_weight):
        fair.add(rows)
        for_centres.add(rows, 1 + np.einsum("ij,ij->i", rows.values, rows.values) / variances.sum())
    return fair, for_centres


def _unrounded(rows: Rows, unit_steps: Floats, random: "np.random.Generator") -> Rows:
    """Spread whole numbers over what rounds to them. The gaps between the points of a rating scale are no valleys."""
    if len(unit_steps) > unit_steps.shape[1] + _FEW_STEPS:
        return rows
    noise = random.uniform(-0.5, 0.5, (len(rows.values), len(unit_steps))) @ unit_steps
    return rows._replace(values=np.asfortranarray(rows.values + noise))


def _count_distinct(values: Floats) -> int:
    """Count the rows that differ by more than rounding."""
    return len(np.unique(np.round(values / (_SAME_POINT * np.abs(values).max())) + 0.0, axis=0))


def _choose(rows: Rows, most: int, random: "np.random.Generator") -> tuple[Floats, int]:
    """Return the centres that find the most separate groups with the fewest clusters to spare, and count the groups."""
    tried = [from_starts(rows, count, _FEWEST_STARTS, random, _ROUGHLY)[0].centres for count in range(2, most + 1)]
    best, best_groups, best_spare, best_silhouette = rows.values[:1], 1, 1, -1.0
    for centres, (groups, clear_groups) in zip(tried, count_separate(rows, tried, random), strict=True):
        spare = len(centres) - groups  # such as an outlier's cluster, or the second half of a long group
        if groups - best_groups < max(1, spare - best_spare) or spare > groups:
            continue
        # The test shows that there are groups. Chance can still split a group, so each further one needs more evidence.
        silhouette, _ = silhouettes(rows, centres)
        if silhouette > best_silhouette or clear_groups > best_groups:
            best, best_groups, best_spare, best_silhouette = centres, groups, spare, silhouette
    return best, best_groups


def _best_partition(
    scores: ScoreBlocks, sample: PrioritySample, count: int, random: "np.random.Generator", known: Floats | None = None
) -> Partition:
    """Run k-means from many starts on a few rows, finish the best on the sample, and refine that on every row."""
    few, sum_sample = sample.rows(_FOR_STARTS), partial(ClusterSums.of, rows=sample.rows())
    starts = max(_FEWEST_STARTS, min(_MOST_STARTS, _FEWEST_STARTS * _FOR_STARTS // len(few.values)))
    rough = [partition.centres for partition in from_starts(few, count, starts, random, _ROUGHLY)]
    chosen = sorted(rough, key=lambda centres: sum_sample(centres).squares)[:_FINISHED_STARTS]
    if known is not None:
        chosen.append(known)
    is_whole = sample.offered <= sample.size
    finished = [improve(centres, sum_sample, 0 if is_whole else _CLOSELY, _MOST_STEPS) for centres in chosen]
    best = min(finished, key=lambda partition: partition.squares)
    if not is_whole:
        best = improve(best.centres, partial(_sum_every_row, scores), _FOR_A_PASS, _MOST_PASSES)
    return best.largest_first()


def _sum_every_row(scores: ScoreBlocks, centres: Floats) -> ClusterSums:
    return reduce(add, scores.map(partial(ClusterSums.of, centres)))
