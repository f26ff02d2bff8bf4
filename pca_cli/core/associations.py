"""How supplementary columns go with the components. Each sum is taken on a block, and blocks are added with +.

Under weights, the tests take each row's pull (its weight times its centred score) as given, and ask whether the
column's values could have been dealt to the rows at random.
With equal weights, these are the usual F test and v-test.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.core.moments import Moments, merged
from pca_cli.core.quantiles import f_tails
from pca_cli.core.rows import Rows, small_product

HEAVY_ROWS_VARY_MORE = 2  # a ratio of variances that noise seldom reaches


class Level(Struct, frozen=True, forbid_unknown_fields=True):
    """The rows that share one level of a supplementary column. A model file holds these fields."""

    name: str
    rows: int
    mean: Floats  # (k,) their mean scores
    v_test: Floats  # (k,) the mean's distance from the overall mean, in standard errors of a random draw of rows


class Supplementary(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How one supplementary column goes with each component. A model file holds these fields."""

    column: str
    rows: int  # fitted rows in which it has a value
    r2: Floats  # (k,)
    r: Floats | None = None  # (k,) for a number column
    levels: Sequence[Level] = ()  # for a column of categories
    weighted_p: Floats | None = None  # (k,) under weights or --adjust-for, where p doesn't follow from `r2` and `rows`

    @property
    def p(self) -> Floats:
        """(k,) the probability that an unrelated column would go as closely with each component."""
        if self.weighted_p is not None:
            return self.weighted_p
        return _p_values(self.r2, self.rows, max(1, len(self.levels) - 1))


def p_values_of(columns: Sequence[Supplementary]) -> Floats:
    """Return the `p` of each column as a row. For many columns, this is far quicker than asking one at a time."""
    p = np.array([each.r2 if each.weighted_p is None else each.weighted_p for each in columns])
    if places := [at for at, each in enumerate(columns) if each.weighted_p is None]:
        rows = np.array([[columns[at].rows] for at in places])
        predictors = np.array([[max(1, len(columns[at].levels) - 1)] for at in places])
        p[places] = _p_values(p[places], rows, predictors)
    return p


class _PairedMoments(NamedTuple):
    """The moments of m number columns, each with the k scores of the rows in which that column has a value.

    The arrays have a row for each number column. In those of width k + 1, the scores come first and the column last.
    The mean is origin + offset, as in `Moments`.
    """

    weight: Floats  # (m, 1)
    origin: Floats  # (m, k + 1)
    offset: Floats  # (m, k + 1)
    squares: Floats  # (m, k + 1) centred sums of squares
    products: Floats  # (m, k) centred sums of the column's products with the scores

    @classmethod
    def of(cls, scores: Floats, columns: Floats, weights: Floats) -> "_PairedMoments":
        """Measure one block. `columns` is (m, rows), with NaN in its gaps."""
        with np.errstate(all="ignore"):
            is_present = ~np.isnan(columns)
            cell_weights = is_present * weights
            weight = cell_weights.sum(axis=1, keepdims=True)
            # Subtract the rounded means first, so that a large offset never enters a product.
            column_origin = _means(_row_sums(cell_weights, np.where(is_present, columns, 0)), weight)
            score_origin = _means(small_product(weights, scores), weights.sum())
            columns, scores = np.where(is_present, columns - column_origin, 0), scores - score_origin
            weighted = cell_weights * columns
            sums = np.hstack((small_product(cell_weights, scores), weighted.sum(axis=1, keepdims=True)))
            squares = np.hstack((small_product(cell_weights, scores * scores), _row_sums(weighted, columns)))
            offset = _means(sums, weight)
            origin = np.hstack((np.tile(score_origin, (len(columns), 1)), column_origin))
            products = small_product(weighted, scores) - sums[:, :-1] * offset[:, -1:]
            return cls(weight, origin, offset, squares - sums * offset, products)

    def merge(self, later: "_PairedMoments") -> "_PairedMoments":
        """Combine two blocks' moments, as `Moments.merge` does."""
        with np.errstate(all="ignore"):
            weight = self.weight + later.weight
            origin, share = np.where(self.weight > 0, self.origin, later.origin), _means(later.weight, weight)
            difference = (later.origin - origin) + (later.offset - self.offset)
            shift = difference * np.sqrt(self.weight * share)
            products = self.products + later.products + shift[:, :-1] * shift[:, -1:]
            squares = self.squares + later.squares + shift**2
            return _PairedMoments(weight, origin, self.offset + difference * share, squares, products)


class NumberSums(Struct, frozen=True):
    """The moments of some number columns with the scores. Each column counts the rows in which it has a value."""

    rows: Indices  # (m, 1)
    moments: _PairedMoments
    # Only the tests of weighted rows need these two.
    unweighted: _PairedMoments | None = None
    by_squared_weights: _PairedMoments | None = None

    @classmethod
    def of(cls, scores: Rows, columns: Floats) -> "NumberSums":
        """Sum one block. `columns` is one column, or a matrix of (m, rows)."""
        columns = np.atleast_2d(columns)
        if scores.weights is not None:
            columns = columns[:, scores.weights > 0]
        values, weights = scores.with_weight()
        rows = np.count_nonzero(~np.isnan(columns), axis=1, keepdims=True)
        unweighted = _PairedMoments.of(values, columns, np.ones(len(values)))
        if weights is None:
            return cls(rows, unweighted)
        by_weights, by_squares = (_PairedMoments.of(values, columns, each) for each in (weights, weights**2))
        return cls(rows, by_weights, unweighted, by_squares)

    def __add__(self, later: "NumberSums") -> "NumberSums":
        pairs = ((self.unweighted, later.unweighted), (self.by_squared_weights, later.by_squared_weights))
        for_tests = [ours.merge(theirs) for ours, theirs in pairs if ours is not None and theirs is not None]
        return NumberSums(self.rows + later.rows, self.moments.merge(later.moments), *for_tests)

    def correlations(self) -> Floats | None:
        """Return the only column's correlation with each component, or None if the column doesn't vary."""
        (r,), (varies,) = self._correlations()
        return r if varies else None

    def result(self, column: str, spent: int = 0) -> Supplementary | None:
        """Return the only column's result."""
        return self.results([column], spent)[0]

    def results(self, columns: Sequence[str], spent: int = 0) -> list[Supplementary | None]:
        """Return how each column goes with the components, or None for a column that doesn't vary.

        `spent` counts the degrees of freedom that the scores have lost to --adjust-for.
        """
        (r, varies), rows = self._correlations(), self.rows[:, 0].tolist()
        r2 = r**2
        p = self._weighted_p(r2, spent)
        return [
            Supplementary(name, rows[at], r2[at], r[at], (), None if p is None else p[at]) if varies[at] else None
            for at, name in enumerate(columns)
        ]

    @np.errstate(all="ignore")
    def _correlations(self) -> tuple[Floats, Mask]:
        """Return the correlations, (m, k), and which of the columns vary."""
        moments = self.moments
        lengths = np.sqrt(np.maximum(moments.squares, 0))
        rounding = 1e-14 * np.sqrt(moments.weight) * abs(moments.origin + moments.offset)
        is_varied = lengths > rounding
        r = np.where(is_varied[:, :-1], moments.products / lengths[:, -1:] / lengths[:, :-1], 0)
        return np.clip(np.nan_to_num(r), -1, 1), is_varied[:, -1] & (self.rows[:, 0] >= 3)

    @np.errstate(all="ignore")
    def _weighted_p(self, r2: Floats, spent: int) -> Floats | None:
        """Return the p-value of each correlation, or None if it follows from `r2` and the number of rows."""
        rows, moments, unweighted, squared = self.rows, self.moments, self.unweighted, self.by_squared_weights
        if unweighted is None or squared is None:
            return _p_values(r2, rows - spent, 1) if spent else None
        pull_squares = _squares_about(squared, moments.origin, moments.offset)
        plain_squares = unweighted.squares[:, -1:]
        # The plain correlation of the column with weight × score gives an exact test, if the column is normal noise.
        plain_r2 = r2 * (moments.squares[:, :-1] / pull_squares[:, :-1]) * (moments.squares[:, -1:] / plain_squares)
        p = _p_values(plain_r2, rows - spent, 1)
        # If a column varies most in the heavy rows, as a population does, fewer rows carry the evidence.
        uneven = np.flatnonzero(pull_squares[:, -1:] / squared.weight > HEAVY_ROWS_VARY_MORE * plain_squares / rows)
        effective_rows = moments.weight * moments.squares / pull_squares  # for each component, and last for the column
        evidence = effective_rows[:, :-1] * effective_rows[:, -1:] / (moments.weight**2 / squared.weight)
        p[uneven] = np.maximum(p[uneven], _p_values(r2[uneven], evidence[uneven], 1))
        return p


class LevelSums(Struct, frozen=True):
    """The scores summed within each level of one column of categories."""

    levels: dict[str, Floats] | None  # the rows, their weight and the k weighted sums; None past `most` levels
    squares: Floats  # (k,) weighted sums of squares, over all levels
    most: int
    by_squared_weights: Moments | None = None  # of the scores over all levels, if the rows are weighted

    @classmethod
    def of(cls, scores: Rows, codes: np.ndarray, names: list[str | None], most: int) -> "LevelSums":
        """Sum one block, in which row i is of the level `names[codes[i]]`, or of no level if that is None."""
        codes, count = codes.astype(np.intp), len(names)
        if None in names:
            has_level = np.array([name is not None for name in names])[codes]
            scores, codes = scores.where(has_level), codes[has_level]
        values, weights = scores
        weighted = values if weights is None else values * weights[:, None]
        rows = np.bincount(codes, minlength=count)
        weight = rows if weights is None else np.bincount(codes, weights, count)
        sums = np.column_stack([rows, weight, *(np.bincount(codes, column, count) for column in weighted.T)])
        levels: dict[str, Floats] = {}
        for code in np.flatnonzero(rows).tolist():
            if (name := names[code]) is not None:
                levels[name] = levels.get(name, 0) + sums[code]
            if len(levels) > most:
                return cls(None, np.zeros(values.shape[1]), most)
        return cls(levels, np.einsum("ij,ij->j", values, weighted), most, _by_squared_weights(scores))

    def __add__(self, later: "LevelSums") -> "LevelSums":
        levels = None
        if self.levels is not None and later.levels is not None:
            levels = self.levels | {name: self.levels.get(name, 0) + sums for name, sums in later.levels.items()}
            if len(levels) > self.most:
                levels = None
        squared = merged([self.by_squared_weights, later.by_squared_weights])
        return LevelSums(levels, self.squares + later.squares, self.most, squared)

    @np.errstate(all="ignore")
    def result(self, column: str, order: list[str], spent: int = 0) -> Supplementary:
        """Return how the column goes with the components, with its levels in the given order.

        `spent` counts the degrees of freedom that the scores have lost to --adjust-for.
        """
        assert self.levels is not None
        table = np.array([self.levels[name] for name in order])
        rows, weights, sums = table[:, :1], table[:, 1:2], table[:, 2:]
        all_rows, means, overall = int(rows.sum()), sums / weights, sums.sum(axis=0) / weights.sum()
        squares = self.squares - weights.sum() * overall**2
        r2 = np.clip(np.nan_to_num((weights * (means - overall) ** 2).sum(axis=0) / squares), 0, 1)

        # The tests compare the levels' plain sums of pulls.
        pulls, pull_squares, weighted_p = weights * (means - overall), squares, None
        if self.by_squared_weights is not None:
            pull_squares = _squares_about(self.by_squared_weights, overall)
        if self.by_squared_weights is not None or spent:
            weighted_p = _p_values((pulls**2 / rows).sum(axis=0) / pull_squares, all_rows - spent, len(order) - 1)
        standard_errors = np.sqrt(pull_squares * (rows / all_rows) * (all_rows - rows) / (all_rows - 1 - spent))
        v_tests = np.nan_to_num(pulls / standard_errors, posinf=0, neginf=0)
        levels = list(map(Level, order, map(int, rows[:, 0]), means, v_tests))
        return Supplementary(column, all_rows, r2, levels=levels, weighted_p=weighted_p)


def _by_squared_weights(rows: Rows) -> Moments | None:
    """Return the moments with each weight squared, or None for unweighted rows."""
    if rows.weights is None:
        return None
    return Moments.of(Rows(rows.values, rows.weights**2), with_products=False)


def _squares_about(moments: Moments | _PairedMoments, origin: Floats, offset: Floats | float = 0.0) -> Floats:
    """Return the sums of squares about origin + offset, in place of the moments' own mean."""
    return moments.squares + moments.weight * ((moments.origin - origin) + (moments.offset - offset)) ** 2


def _row_sums(left: Floats, right: Floats) -> Floats:
    """Return the sum of each row's products, as a column."""
    return np.asarray(np.einsum("ij,ij->i", left, right)[:, None])


def _means(sums: Floats, weight: Floats) -> Floats:
    return sums / np.where(weight > 0, weight, 1)


@np.errstate(all="ignore")
def _p_values(r2: Floats, rows: Floats | Indices | int, predictors: Indices | int) -> Floats:
    """Return the p-values of the F test that R² is 0. A number column is one predictor, and L levels are L − 1."""
    r2 = np.clip(np.nan_to_num(r2), 0, 1)
    numerators, freedom, _ = np.broadcast_arrays(predictors, rows - predictors - 1, r2)
    ratios = r2 / (1 - r2) * freedom / numerators
    # Under half a degree of freedom, the rows are no evidence of anything.
    p, is_tested = np.ones(r2.shape), freedom >= 0.5
    p[is_tested] = f_tails(numerators[is_tested], freedom[is_tested], ratios[is_tested])
    return p
