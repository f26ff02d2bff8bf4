"""How supplementary columns go with the components. Each sum is taken on a block, and blocks are added with +."""

import numpy as np
from msgspec import Struct

from pca_cli.arrays import Floats
from pca_cli.core.moments import Moments, merged
from pca_cli.core.rows import Rows


class NumberSums(Struct, frozen=True):
    """The moments of the scores and, in the last column, one number column, over the rows where it has a value."""

    moments: Moments | None

    @classmethod
    def of(cls, scores: Rows, column: Floats) -> "NumberSums":
        together = scores._replace(values=np.vstack((scores.values.T, column)).T)
        return cls(Moments.of(together.where(~np.isnan(column))))

    def __add__(self, later: "NumberSums") -> "NumberSums":
        return NumberSums(merged([self.moments, later.moments]))

    @np.errstate(all="ignore")
    def correlations(self) -> Floats | None:
        """(k,), or None if the column doesn't vary."""
        if (moments := self.moments) is None or (products := moments.all_products()) is None or moments.rows < 3:
            return None
        lengths = np.sqrt(products.diagonal())
        if not lengths[-1] > 1e-14 * np.sqrt(moments.weight) * abs(moments.origin[-1] + moments.offset[-1]):
            return None
        return np.asarray(np.clip(np.nan_to_num(products[-1, :-1] / lengths[-1] / lengths[:-1]), -1, 1))


class LevelSums(Struct, frozen=True):
    """The scores summed within each level of one column of categories."""

    levels: dict[str, Floats] | None  # the rows, their weight and the k weighted sums; None past `most` levels
    squares: Floats  # (k,) weighted sums of squares, over all levels
    most: int

    @classmethod
    def of(cls, scores: Rows, codes: np.ndarray, names: list[str | None], most: int) -> "LevelSums":
        """Row i is of the level `names[codes[i]]`, or of none if that is None."""
        (values, weights), count = scores, len(names)
        codes, weighted = codes.astype(np.intp), values if weights is None else values * weights[:, None]
        rows = np.bincount(codes, minlength=count)
        weight = rows if weights is None else np.bincount(codes, weights, count)
        sums = np.column_stack([rows, weight, *(np.bincount(codes, column, count) for column in weighted.T)])
        levels: dict[str, Floats] = {}
        for code in np.flatnonzero(rows).tolist():
            if (name := names[code]) is not None:
                levels[name] = levels.get(name, 0) + sums[code]
            if len(levels) > most:
                return cls(None, np.zeros(values.shape[1]), most)
        if None in names:
            weighted = weighted * np.array([name is not None for name in names])[codes, None]
        return cls(levels, np.einsum("ij,ij->j", values, weighted), most)

    def __add__(self, later: "LevelSums") -> "LevelSums":
        levels = None
        if self.levels is not None and later.levels is not None:
            levels = self.levels | {name: self.levels.get(name, 0) + sums for name, sums in later.levels.items()}
        return LevelSums(
            levels if levels is None or len(levels) <= self.most else None, self.squares + later.squares, self.most
        )

    @np.errstate(all="ignore")
    def analysis(self, order: list[str]) -> tuple[Floats, Floats, Floats, Floats]:
        """Each level's rows (L,), R² (k,), each level's mean scores (L, k), and their v-tests (L, k).

        A v-test is a level's distance from the overall mean, in standard errors of a random draw of as many rows.
        """
        assert self.levels is not None
        table = np.array([self.levels[name] for name in order])
        rows, shares, means = table[:, 0], table[:, 1:2] / table[:, 1].sum(), table[:, 2:] / table[:, 1:2]
        overall = (shares * means).sum(axis=0)
        variance = self.squares / table[:, 1].sum() - overall**2
        r2 = np.clip(np.nan_to_num((shares * (means - overall) ** 2).sum(axis=0) / variance), 0, 1)
        v_tests = (means - overall) * np.sqrt(shares * (rows.sum() - 1) / (1 - shares) / variance)
        return rows, r2, means, np.nan_to_num(v_tests, posinf=0, neginf=0)


def p_values(r2: Floats, rows: int, predictors: int) -> Floats:
    """Of the F test that R² is 0. A number column is one predictor, and L levels are L − 1."""
    from scipy import special

    return np.asarray(special.betainc((rows - predictors - 1) / 2, predictors / 2, 1 - r2))
