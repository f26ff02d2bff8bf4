"""How each cluster differs from the whole table, column by column, as in FactoMineR's `catdes`.

A v-test is a cluster's distance from the overall mean, in the standard errors that it would have if the column's
values had been dealt to the rows at random.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.core.associations import HEAVY_ROWS_VARY_MORE

# Sums are taken three times: with each row counting as 1, as its weight, and as its squared weight. Unweighted rows
# need only the first.
_PLAIN, _WEIGHTED, _BY_SQUARES = range(3)


class Members(NamedTuple):
    """The cluster and the weight of each row of a block."""

    clusters: Indices  # from 0
    weights: Floats | None  # near 1, so that their squares neither overflow nor vanish
    cluster_count: int

    @property
    def powers(self) -> Floats:
        """(3, n), or (1, n) without weights: what each row counts as in each kind of sum."""
        ones = np.ones(len(self.clusters))
        return ones[None] if self.weights is None else np.array([ones, self.weights, self.weights**2])


class Profile(NamedTuple):
    """The c clusters on p columns. Where a cluster has no value in a column, its mean and v-test are NaN."""

    means: Floats  # (c, p)
    overall: Floats  # (p,)
    v_tests: Floats  # (c, p)


class ColumnSums(Struct, frozen=True):
    """Columns of numbers, summed within each cluster over the rows that have a value. Blocks are added with +."""

    origin: Floats  # (p,) it is subtracted first, so that a large offset costs no digits; NaN if there is no value
    present: Floats  # (powers, c, p) the rows that have a value
    sums: Floats  # (powers, c, p)
    squares: Floats  # (powers, p) over all the clusters

    @classmethod
    def of(cls, members: Members, values: Floats) -> "ColumnSums":
        powers, origin = members.powers, np.fmax.reduce(values, initial=np.nan)
        by_cluster = powers[:, None] * (members.clusters == np.arange(members.cluster_count)[:, None])
        shifted = values - origin
        if (gaps := np.isnan(shifted)).any():
            shifted[gaps] = 0
            present = by_cluster @ (~gaps).astype(np.float64)
        else:
            present = by_cluster.sum(axis=2, keepdims=True).repeat(len(origin), axis=2)
        return cls(origin, present, by_cluster @ shifted, powers @ np.square(shifted))

    def __add__(self, later: "ColumnSums") -> "ColumnSums":
        origin = np.fmax(self.origin, later.origin)
        first, second = self._about(origin), later._about(origin)
        return ColumnSums(
            origin, first.present + second.present, first.sums + second.sums, first.squares + second.squares
        )

    @np.errstate(all="ignore")
    def profile(self, is_level: Mask) -> Profile:
        """Compare each cluster with the whole. `is_level` marks the columns of 0 and 1 that stand for a level."""
        is_weighted = len(self.present) > 1
        kinds = [_PLAIN, _WEIGHTED, _BY_SQUARES] if is_weighted else [_PLAIN] * 3
        (rows, weights, squared_weights), sums = self.present[kinds], self.sums[kinds]
        all_present = self.present[kinds].sum(axis=1)
        means, overall = sums[_WEIGHTED] / weights, sums.sum(axis=1) / all_present
        variances = self.squares[kinds] / all_present - overall**2
        # A column that varies most in the heavy rows, as a population does, is judged by its variance there.
        follows_weights = variances[_BY_SQUARES] > HEAVY_ROWS_VARY_MORE * variances[_PLAIN]
        variance = np.where(follows_weights, variances[_BY_SQUARES], variances[_PLAIN]) / (1 - 1 / all_present[_PLAIN])
        share, elsewhere = weights / all_present[_WEIGHTED], all_present[_BY_SQUARES] - squared_weights
        errors = np.sqrt(variance * (squared_weights * (1 - share) ** 2 + elsewhere * share**2))
        v_tests = np.where(errors > 0, weights * (means - overall[_WEIGHTED]) / errors, 0)
        if not is_weighted:
            for column in np.flatnonzero(is_level):
                with_level = sums[_PLAIN, :, column] + self.origin[column] * rows[:, column]
                v_tests[:, column] = _exact_v_tests(with_level, rows[:, column])
        return Profile(means + self.origin, overall[_WEIGHTED] + self.origin, np.where(rows > 0, v_tests, np.nan))

    def _about(self, origin: Floats) -> "ColumnSums":
        shift = np.nan_to_num(self.origin - origin)
        squares = self.squares + shift * (2 * self.sums.sum(axis=1) + shift * self.present.sum(axis=1))
        return ColumnSums(origin, self.present, self.sums + shift * self.present, squares)


class LevelCounts(Struct, frozen=True):
    """The rows of each level of one column of categories, within each cluster. Blocks are added with +."""

    levels: dict[str, Floats] | None  # each (powers, c); None past `most` levels
    most: int

    @classmethod
    def of(cls, members: Members, codes: np.ndarray, names: Sequence[str | None], most: int) -> "LevelCounts":
        """Count one block, in which row i is of the level `names[codes[i]]`, or of no level if that is None."""
        used, codes = np.unique(codes, return_inverse=True)
        if len({names[code] for code in used.tolist()} - {None}) > most:
            return cls(None, most)
        cells, shape = codes * members.cluster_count + members.clusters, (len(used), members.cluster_count)
        counts = np.stack([np.bincount(cells, each, shape[0] * shape[1]).reshape(shape) for each in members.powers], 1)
        levels: dict[str, Floats] = {}
        for code, of_level in zip(used.tolist(), counts, strict=True):
            if (name := names[code]) is not None:
                levels[name] = levels.get(name, 0) + of_level
        return cls(levels, most)

    def __add__(self, later: "LevelCounts") -> "LevelCounts":
        if self.levels is None or later.levels is None or len(self.levels.keys() | later.levels) > self.most:
            return LevelCounts(None, self.most)
        added = {name: self.levels.get(name, 0) + counts for name, counts in later.levels.items()}
        return LevelCounts(self.levels | added, self.most)

    def profile(self, order: Sequence[str]) -> Profile:
        """Compare each cluster's share of each of these levels with the whole table's."""
        assert self.levels is not None
        counts = np.stack([self.levels[name] for name in order], axis=2)
        present = counts.sum(axis=2, keepdims=True).repeat(len(order), axis=2)
        return ColumnSums(np.zeros(len(order)), present, counts, counts.sum(axis=1)).profile(np.ones(len(order), bool))


def _exact_v_tests(with_level: Floats, rows: Floats) -> Floats:
    """For each cluster, return the normal deviate that matches the hypergeometric mid-p of its rows with a level."""
    from scipy.special import gammaln, ndtri_exp

    total, in_all = round(rows.sum()), round(with_level.sum())

    def log_choose(n: float, k: Floats | float) -> Floats:
        return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))

    v_tests = np.zeros(len(rows))
    for cluster, (found, drawn) in enumerate(zip(np.round(with_level), rows, strict=True)):
        # Terms farther out than this, which is at least ten standard deviations, add nothing to a tail.
        steps = np.arange(20 + 10 * np.sqrt(min(drawn, in_all)))
        side = np.sign(found * total - drawn * in_all)
        if side == 0:
            continue
        tail = found + side * steps
        tail = tail[(tail >= max(0, drawn + in_all - total)) & (tail <= min(drawn, in_all))]
        terms = log_choose(in_all, tail) + log_choose(total - in_all, drawn - tail) - log_choose(total, drawn)
        terms[0] -= np.log(2)
        v_tests[cluster] = side * abs(ndtri_exp(np.logaddexp.reduce(terms)))
    return v_tests
