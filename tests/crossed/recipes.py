"""Random tables, and random recipes that cross the options which change the numbers."""

import random
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

ROLES = ["day", "site", "region", "slot", "kind", "w", "s", "mood"]  # the columns beside the id and the measurements


MOODS = ["low", "so-so", "high"]


@dataclass
class Recipe:
    """`options` maps an option's name to its value, which is True for a flag."""

    width: int
    rows: int
    has_gaps: bool
    newest_first: bool
    options: dict = field(default_factory=dict)

    def __getitem__(self, name):
        return self.options.get(name)

    def only(self, *names):
        return replace(self, options={name: value for name, value in self.options.items() if name in names})

    def without(self, *names):
        return self.only(*self.options.keys() - set(names))

    @property
    def measurements(self):
        return [f"x{number + 1}" for number in range(self.width)]

    @property
    def arguments(self):
        words = []
        for name, value in self.options.items():
            flag = "-k" if name == "k" else f"--{name}"
            words += (
                [flag] if value is True else [flag, ",".join(map(str, value)) if isinstance(value, tuple) else value]
            )
        return words


def random_recipe(rng: random.Random):
    width, rows = rng.choice([(7, 90), (7, 90), (12, 70), (60, 48)])
    recipe = Recipe(width, rows, has_gaps=rng.random() < 0.6, newest_first=rng.random() < 0.5)
    options, columns = recipe.options, recipe.measurements

    def sometimes(chance, name, *values):
        if rng.random() < chance:
            options[name] = rng.choice(values or [True])
        return name in options

    sometimes(0.3, "filter", "s > -1.2", "kind != 'c'", "slot in ['am', 'pm'] or s > 0", "day >= '2024-01-09'")
    is_grouped = rows > 50 and sometimes(0.3, "group-by", ("site", "region"))
    if is_grouped:
        sometimes(0.7, "agg", "mean", "max", "median")
        if sometimes(0.4, "pivot", "slot"):
            columns = columns[:2]
    if not recipe["pivot"] and sometimes(0.2, "savgol", (5, 2), (5, 3, 1), (3, 1)):
        pass
    elif sometimes(0.25, "derive", "ratio = x1 / x3", "ratio = x2 + (kind == 'a')"):
        columns = [*columns, "ratio"]
    may_be_counts = not (is_grouped or recipe["savgol"] or recipe["derive"])
    if may_be_counts and sometimes(0.25, "vst"):
        pass
    elif not (recipe["savgol"] or recipe["pivot"]) and sometimes(0.25, "levels", tuple(MOODS)):
        columns = [*columns, "mood"]
    options["cols"] = tuple(columns)

    sometimes(0.25, "max-missing", 0.15)
    if not recipe["vst"]:
        sometimes(0.4, "row-norm", "sum", "l2", "snv", "cpm", "size-factors", "clr", "msc", "hellinger", "hellinger")
    stays_positive = recipe["row-norm"] not in ("snv", "clr", "msc") and not (recipe["savgol"] or recipe["vst"])
    if stays_positive and sometimes(0.3, "log"):
        sometimes(0.4, "log-base", 2, 10)
        sometimes(0.4, "log-offset", 0, 0.5)
    if not is_grouped and sometimes(0.2, "diff"):
        options["time"] = "day"
    sometimes(0.2, "top", 5)
    sometimes(0.8, "missing", "skip", "drop", "mean", "impute")
    has_few_complete_rows = recipe["pivot"] or (recipe.has_gaps and recipe["diff"])
    if has_few_complete_rows and not recipe["missing"]:
        options["missing"] = "skip"
    may_lack_a_level = not is_grouped and recipe["missing"] in ("skip", "drop")
    if not sometimes(0.25, "categorical", ("region", "kind") if may_lack_a_level else ("region",)):
        sometimes(0.3, "no-center")
    covariates = [("s",)] if recipe["categorical"] else [("s",), ("region",), ("region", "s")]
    sometimes(0.3, "adjust-for", *covariates)

    sometimes(0.3, "weights", "w")
    sometimes(0.25, "fit-on", "s > -0.9", "site != 'site 03'")
    if "s" not in (recipe["adjust-for"] or ()):
        sometimes(0.2, "supplementary", "s")
    if not (is_grouped or recipe["diff"]):
        sometimes(0.2, "label", "slot")
    if recipe["supplementary"] and not recipe["diff"]:
        sometimes(0.5, "positive", "s")
    sometimes(0.2, "jobs", 1, 3)
    sometimes(0.5, "scale", "none", "pareto", "standard")
    sometimes(0.4, "convention", "prcomp", "factominer")
    options["k"] = rng.choice([1, 2, 2, 3])
    if not (options["k"] > 1 and sometimes(0.25, "rotate", "varimax", "promax", "oblimin", "oblimin")):
        sometimes(0.2, "whiten")
    if not is_grouped:
        sometimes(0.15, "robust")
    sometimes(0.25, "clusters", 2, 3, "auto")
    sometimes(0.25, "quantiles", 2, 4)
    sometimes(0.2, "bootstrap", 100)
    return recipe


def random_table(recipe, seed):
    """Positive measurements with a clear structure, which is the same for every seed."""
    rows, width, rng = recipe.rows, recipe.width, np.random.default_rng(seed)
    patterns = np.random.default_rng(width).normal(size=(5, width)) * 0.7 ** np.arange(5)[:, None]
    signal = rng.normal(size=(rows, 5)) @ patterns + 0.2 * rng.normal(size=(rows, width))
    values = ((5 + 3 * (np.arange(width) % 4)) * np.exp(signal / 8)).round(4)
    if recipe["vst"]:  # counts whose dispersion falls as their mean rises
        values = rng.negative_binomial(values, 1 / (1 + values)) + np.round(10 * values)
    if recipe.has_gaps:
        values[rng.choice(rows, 6), rng.choice(width, 6)] = np.nan
        values[rng.choice(rows, rows // 5, replace=False), -1] = np.nan  # enough for --max-missing to drop the column
    site = np.arange(rows) // 3 % 22
    days = pd.date_range("2024-01-01", periods=rows).strftime("%Y-%m-%d")
    roles = {
        "id": [f"café {number}" for number in range(rows)],
        "day": days[::-1] if recipe.newest_first else days,
        "site": [f"site {number:02}" for number in site],
        "region": np.array(["north", "south", "west"])[site % 3],
        "slot": np.array(["am", "night", "pm"])[np.arange(rows) % 3],
        "kind": pd.Series(rng.choice(["a", "b", "c"], rows)).mask(rng.random(rows) < 0.05),
        "w": rng.uniform(0.5, 3, rows).round(4) * (rng.random(rows) > 0.03),
        "s": rng.normal(size=rows).round(4),
        "mood": rng.choice(MOODS, rows),
    }
    return pd.DataFrame(roles).join(pd.DataFrame(values, columns=recipe.measurements))
