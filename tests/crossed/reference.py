"""What a recipe should give, worked out with pandas, SciPy and a full SVD."""

import numpy as np
import pandas as pd
from crossed.recipes import MOODS
from scipy.optimize import minimize, root
from scipy.signal import savgol_filter

DIVISORS = {None: (0, 1), "prcomp": (1, 1), "factominer": (0, 0)}  # subtracted from n: (deviation, covariance)


class Reference:
    """Whatever a step learns, it learns from the first table that it is given."""

    def __init__(self, recipe, trend=None):
        """`trend` is that of --vst, which other tests check against DESeq2."""
        self.recipe, self._trend = recipe, trend
        self._learned = {}

    def prepare(self, table):
        """The shaped rows, with the columns `weight` and `scored` added, and the values that go into the fit."""
        recipe = self.recipe
        rows, values = self._shape(table)
        rows["weight"] = rows["w"] if recipe["weights"] else 1.0
        if recipe["fit-on"]:
            rows["weight"] *= rows.eval(recipe["fit-on"])
        weights = rows["weight"]
        if recipe["max-missing"]:
            values = values.loc[:, self._learn("full", _mean(values.isna(), weights) <= recipe["max-missing"])]
        values = self._normalise(values, weights)
        if recipe["savgol"]:
            smoothed = savgol_filter(values.fillna(0), *recipe["savgol"])
            values = pd.DataFrame(smoothed, columns=values.columns).mask(values.isna().any(axis=1), axis=0)
        if recipe["log"]:
            values = np.log(values + self._log_offset) / np.log(recipe["log-base"] or np.e)
        if recipe["vst"]:
            level, rise = self._trend
            twice = 2 * level * values
            values = np.log2((1 + rise + twice + np.sqrt(twice * (2 + 2 * rise + twice))) / (4 * level))
        self._effects = self._covariate_effects(rows, values, weights) if recipe["adjust-for"] else values * 0
        values = values - self._effects.fillna(0)
        if recipe["diff"]:
            values = values.diff(-1 if recipe.newest_first else 1)
        if recipe["top"]:
            variances = _mean((values - _mean(values, weights)) ** 2, weights)
            values = values.loc[:, self._learn("top", variances.rank(ascending=False) <= recipe["top"])]
        self.numbers = list(values)
        for name in recipe["categorical"] or ():
            for level in self._learn(name, sorted(rows[name][weights > 0].dropna().unique())):
                values[f"{name}={level}"] = (rows[name] == level).astype(float).where(rows[name].notna())
        is_filled = recipe["missing"] in ("mean", "impute")
        rows["scored"] = values[self.numbers].notna().any(axis=1) if is_filled else values.notna().all(axis=1)
        if recipe["diff"]:
            rows.loc[rows["day"].idxmin(), "scored"] = False
        return rows, values

    def fit(self, values, weights):
        recipe, k = self.recipe, self.recipe["k"]
        values, weights = values[weights > 0], weights[weights > 0]
        n, weights = len(values), weights / weights.mean()
        for_deviation, for_covariance = (n - each for each in DIVISORS[recipe["convention"]])
        self.mean = _mean(values, weights)
        deviation = np.sqrt(weights @ (values - self.mean).fillna(0) ** 2 / for_deviation)
        scale = recipe["scale"] or ("none" if recipe["no-center"] else "standard")
        self.scale = {"standard": deviation, "pareto": np.sqrt(deviation), "none": deviation * 0 + 1}[scale].copy()
        self.origin = self.mean * 0 if recipe["no-center"] else self.mean
        indicators = values.columns[len(self.numbers) :]
        self.scale[indicators] = np.sqrt(self.mean[indicators] * n / for_deviation)
        _, singular, loadings = np.linalg.svd(np.sqrt(weights.to_numpy())[:, None] * self._scaled(values), False)
        self.loadings, self.eigenvalues = loadings[:k].T, singular[:k] ** 2 / for_covariance
        projected = self._scaled(values) @ self.loadings
        self.mean_scores = np.average(projected, axis=0, weights=weights)
        self.covariances = (
            (projected - self.mean_scores).T * weights.to_numpy() @ (projected - self.mean_scores) / (n - 1)
        )
        self.total = singular @ singular / for_covariance

    def impute(self, values, weights):
        """Fit by Josse and Husson's steps: fill the gaps from the shrunken components, fit again, and repeat."""
        values, weights = values[weights > 0], weights[weights > 0]
        categories = len(self.recipe["categorical"] or ())
        dimensions = min(values.shape[1] - categories, len(values) - (not self.recipe["no-center"]))
        filled = values.fillna(_mean(values, weights))
        for _ in range(20_000):
            self.fit(filled, weights)
            discarded = dimensions - self.recipe["k"]
            noise = (self.total - self.eigenvalues.sum()) / discarded if discarded else self.eigenvalues[-1]
            shrunken = self._scaled(filled) @ self.loadings * (1 - noise / self.eigenvalues) @ self.loadings.T
            earlier, filled = filled, values.where(values.notna(), shrunken * self.scale.to_numpy() + [self.origin])
            if ((filled - earlier) / self.scale).abs().max(axis=None) < 1e-9:
                return
        raise AssertionError("The reference did not converge.")

    def scores(self, values):
        scores = self._scaled(values) @ self.loadings
        if self.recipe["rotate"]:
            rotation = _rotation(self.loadings * np.sqrt(self.eigenvalues), self.recipe["rotate"])
            return scores / np.sqrt(self.eigenvalues) @ np.linalg.inv(rotation).T
        return scores / np.sqrt(self.eigenvalues) if self.recipe["whiten"] else scores

    def distances(self, values):
        """T² and Q."""
        scaled = self._scaled(values)
        scores = scaled @ self.loadings
        residuals = scaled - scores @ self.loadings.T
        departures = scores - self.mean_scores
        t2 = (departures @ np.linalg.inv(self.covariances) * departures).sum(axis=1)
        return np.column_stack([t2, (residuals**2).sum(axis=1)])

    def rebuilt(self, values, has_covariates):
        """Rebuild the table that was prepared last."""
        rebuilt = self._scaled(values) @ self.loadings @ self.loadings.T * self.scale.to_numpy()
        rebuilt = (rebuilt + self.origin.to_numpy())[:, : len(self.numbers)]
        if self.recipe["diff"]:
            return rebuilt
        if self.recipe["adjust-for"] and has_covariates:
            rebuilt = rebuilt + self._effects[self.numbers].to_numpy()
        if self.recipe["vst"]:
            level, rise = self._trend
            power = np.maximum(4 * level * 2**rebuilt, 1 + rise)
            return (power - 1 - rise) ** 2 / (4 * level * power)
        if self.recipe["log"]:
            return (self.recipe["log-base"] or np.e) ** rebuilt - self._log_offset
        return rebuilt

    def _covariate_effects(self, rows, values, weights):
        """Regress each column on the covariates, over the training rows in which it has a value."""
        design = pd.get_dummies(rows[list(self.recipe["adjust-for"])], drop_first=True, dtype=float)
        design = (design - self._learn("design", _mean(design, weights))).to_numpy()
        slopes = []
        for name in values:
            roots = np.sqrt(weights * values[name].notna()).to_numpy(float)
            terms = np.column_stack([np.ones(len(design)), design]) * roots[:, None]
            slopes.append(np.linalg.lstsq(terms, values[name].fillna(0) * roots)[0][1:])
        return pd.DataFrame(design @ self._learn("slopes", np.transpose(slopes)), columns=values.columns)

    @property
    def _log_offset(self):
        return self.recipe.options.get("log-offset", 1)

    def _learn(self, name, value):
        return self._learned.setdefault(name, value)

    def _scaled(self, values):
        return ((values.fillna(self.mean) - self.origin) / self.scale).to_numpy()

    def _shape(self, table):
        recipe, columns = self.recipe, list(self.recipe["cols"])
        if recipe["levels"]:
            table = table.assign(mood=table["mood"].map(MOODS.index) + 1.0)
        if recipe["derive"]:
            table = table.eval(recipe["derive"], engine="python")
            table["ratio"] = table["ratio"].mask(table["kind"].isna() & ("kind" in recipe["derive"]))
        rows = table.query(recipe["filter"]) if recipe["filter"] else table
        if not recipe["group-by"]:
            rows = rows.reset_index(drop=True)
            return rows, rows[columns].copy()

        def aggregate(keys, names):
            groups = rows.groupby(keys)[names]
            return groups.agg(recipe["agg"]) if recipe["agg"] else groups.sum(min_count=1)

        keys = list(recipe["group-by"])
        values = aggregate(keys, columns)
        if recipe["pivot"]:
            values = aggregate([*keys, "slot"], columns).unstack()  # they aren't counts, so a gap is missing
            values.columns = ["_".join(names) for names in values]
        return aggregate(keys, ["w", "s"]).reset_index(), values.reset_index(drop=True)

    def _normalise(self, values, weights):
        method, x = "size-factors" if self.recipe["vst"] else self.recipe["row-norm"], values.to_numpy()
        centred = x - x.mean(axis=1, keepdims=True)
        with np.errstate(all="ignore"):
            logs = np.log(x)
            if method in ("sum", "cpm"):
                x = x / x.sum(axis=1, keepdims=True) * (1e6 if method == "cpm" else 1)
            elif method == "hellinger":
                x = np.sqrt(x / x.sum(axis=1, keepdims=True))
            elif method == "l2":
                x = x / np.linalg.norm(x, axis=1, keepdims=True)
            elif method == "snv":
                x = centred / x.std(axis=1, keepdims=True)
            elif method == "clr":
                x = logs - logs.mean(axis=1, keepdims=True)
            elif method == "size-factors":
                logs = pd.DataFrame(logs)
                ratios = logs - self._learn(method, _mean(logs, weights))
                x = x / np.exp(ratios.where(np.isfinite(ratios)).median(axis=1)).to_numpy()[:, None]
            elif method == "msc":
                mean_row = self._learn(method, _mean(values, weights * values.notna().all(axis=1)).to_numpy())
                slopes, offsets = np.polyfit(mean_row, np.nan_to_num(x).T, 1)
                x = (x - offsets[:, None]) / slopes[:, None] + 0 * centred
        return pd.DataFrame(np.where(np.isfinite(x), x, np.nan), columns=values.columns)


def _mean(values, weights):
    """Each column's weighted mean, over the cells that it has."""
    values, weights = values[weights > 0].astype(float), weights[weights > 0]
    return values.mul(weights, axis=0).sum(skipna=True) / (weights @ values.notna().astype(float))


def _rotation(loadings, method):
    """Varimax with Kaiser's normalisation, then oblimin, or promax with a power of 4, if one is asked for."""
    unit = loadings / np.linalg.norm(loadings, axis=1, keepdims=True)
    rotation = np.eye(unit.shape[1])
    for _ in range(200):  # Kaiser's sweeps, each of which turns one plane at a time by its best angle
        for pair in zip(*np.triu_indices(len(rotation), 1), strict=True):
            squares = (unit @ rotation[:, pair] @ [1, 1j]) ** 2
            angle = np.angle((squares**2).sum() - squares.sum() ** 2 / len(unit)) / 4
            rotation[:, pair] = rotation[:, pair] @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    if method == "varimax":
        return rotation
    if method == "oblimin":
        return _oblimin(unit, [np.eye(len(rotation)), rotation])
    rotated = loadings @ rotation
    oblique = np.linalg.lstsq(rotated, rotated * np.abs(rotated) ** 3)[0]
    return rotation @ oblique * np.sqrt(np.diag(np.linalg.inv(oblique.T @ oblique)))


def _oblimin(unit, starts):
    """Minimise the quartimin criterion with a general optimiser, whose derivatives come from complex steps."""

    def rotation(axes):
        axes = axes.reshape(unit.shape[1], -1)
        return np.linalg.inv(axes / np.sqrt((axes**2).sum(axis=0))).T

    def criterion(axes):
        squares = (unit @ rotation(axes)) ** 2
        lengths = (axes.reshape(unit.shape[1], -1) ** 2).sum(axis=0)
        return (squares.sum(axis=1) ** 2).sum() - (squares**2).sum() + ((lengths - 1) ** 2).sum()

    def gradient(axes):
        return np.array([criterion(axes + 1e-30j * step).imag * 1e30 for step in np.eye(len(axes))])

    best = min((minimize(criterion, start.ravel(), jac=gradient) for start in starts), key=lambda found: found.fun)
    return rotation(root(gradient, best.x, tol=1e-13).x)
