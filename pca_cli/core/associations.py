"""How supplementary columns go with the components. Each sum is taken on a block, and blocks are added with +.

Under weights, the tests take each row's pull (its weight times its centred score) as given, and ask whether the
column's values could have been dealt to the rows at random.
With equal weights, these are the usual F test and v-test.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from pca_cli.arrays import Floats
from pca_cli.core.moments import Moments, merged
from pca_cli.core.quantiles import f_tail
from pca_cli.core.rows import Rows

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


class NumberSums(Struct, frozen=True):
    """The moments of the scores and, in the last column, one number column, over the rows where it has a value."""

    moments: Moments | None
    # Only the tests of weighted rows need these two.
    unweighted: Moments | None = None
    by_squared_weights: Moments | None = None

    @classmethod
    def of(cls, scores: Rows, column: Floats) -> "NumberSums":
        together = scores._replace(values=np.vstack((scores.values.T, column)).T).where(~np.isnan(column))
        if together.weights is None:
            return cls(Moments.of(together))
        unweighted = Moments.of(Rows(together.with_weight().values), with_products=False)
        return cls(Moments.of(together), unweighted, _by_squared_weights(together))

    def __add__(self, later: "NumberSums") -> "NumberSums":
        return NumberSums(
            merged([self.moments, later.moments]),
            merged([self.unweighted, later.unweighted]),
            merged([self.by_squared_weights, later.by_squared_weights]),
        )

    @np.errstate(all="ignore")
    def correlations(self) -> Floats | None:
        """Return the column's correlation with each component, or None if the column doesn't vary."""
        if (moments := self.moments) is None or (products := moments.all_products()) is None or moments.rows < 3:
            return None
        lengths = np.sqrt(products.diagonal())
        if not lengths[-1] > 1e-14 * np.sqrt(moments.weight) * abs(moments.origin[-1] + moments.offset[-1]):
            return None
        return np.asarray(np.clip(np.nan_to_num(products[-1, :-1] / lengths[-1] / lengths[:-1]), -1, 1))

    def result(self, column: str, spent: int = 0) -> Supplementary | None:
        """Return how the column goes with the components, or None if the column doesn't vary.

        `spent` counts the degrees of freedom that the scores have lost to --adjust-for.
        """
        if self.moments is None or (r := self.correlations()) is None:
            return None
        return Supplementary(column, self.moments.rows, r**2, r, weighted_p=self._weighted_p(r**2, spent))

    @np.errstate(all="ignore")
    def _weighted_p(self, r2: Floats, spent: int) -> Floats | None:
        """Return the p-value of each correlation, or None if it follows from `r2` and the number of rows."""
        moments, unweighted, squared = self.moments, self.unweighted, self.by_squared_weights
        assert moments is not None
        if unweighted is None or squared is None:
            return _p_values(r2, moments.rows - spent, 1) if spent else None
        pull_squares = _squares_about(squared, moments.origin, moments.offset)
        # The plain correlation of the column with weight × score gives an exact test, if the column is normal noise.
        plain_r2 = r2 * (moments.squares[:-1] / pull_squares[:-1]) * (moments.squares[-1] / unweighted.squares[-1])
        p = _p_values(plain_r2, moments.rows - spent, 1)
        if pull_squares[-1] / squared.weight <= HEAVY_ROWS_VARY_MORE * unweighted.squares[-1] / moments.rows:
            return p
        # The column varies most in the heavy rows, as a population does, so fewer rows carry the evidence.
        effective_rows = moments.weight * moments.squares / pull_squares  # for each component, and last for the column
        return np.maximum(p, _p_values(r2, effective_rows[:-1] * effective_rows[-1] / moments.effective_rows, 1))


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


def _squares_about(moments: Moments, origin: Floats, offset: Floats | float = 0.0) -> Floats:
    """Return the sums of squares about origin + offset, in place of the moments' own mean."""
    return moments.squares + moments.weight * ((moments.origin - origin) + (moments.offset - offset)) ** 2


@np.errstate(all="ignore")
def _p_values(r2: Floats, rows: Floats | int, predictors: int) -> Floats:
    """Return the p-values of the F test that R² is 0. A number column is one predictor, and L levels are L − 1."""
    r2 = np.clip(np.nan_to_num(r2), 0, 1)
    freedom = np.broadcast_to(rows - predictors - 1, r2.shape)
    ratios = r2 / (1 - r2) * freedom / predictors
    # Under half a degree of freedom, the rows are no evidence of anything.
    p = np.ones(len(r2))
    for at in np.flatnonzero(freedom >= 0.5):
        p[at] = f_tail(predictors, freedom[at], ratios[at])
    return p
