"""Random tables, and random recipes that cross the options which change the numbers."""

import random
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

ROLES = ["day", "site", "region", "slot", "kind", "w", "s"]  # the columns beside the id and the measurements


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
    options["cols"] = tuple(columns)

    sometimes(0.25, "max-missing", 0.15)
    sometimes(0.35, "row-norm", "sum", "l2", "snv", "cpm", "size-factors", "clr", "msc")
    stays_positive = recipe["row-norm"] not in ("snv", "clr", "msc") and not recipe["savgol"]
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
    sometimes(0.25, "categorical", ("region", "kind") if may_lack_a_level else ("region",))

    sometimes(0.3, "weights", "w")
    sometimes(0.25, "fit-on", "s > -0.9", "site != 'site 03'")
    sometimes(0.2, "supplementary", "s")
    if not (is_grouped or recipe["diff"]):
        sometimes(0.2, "label", "slot")
    if recipe["supplementary"] and not recipe["diff"]:
        sometimes(0.5, "positive", "s")
    sometimes(0.2, "jobs", 1, 3)
    sometimes(0.5, "scale", "none", "pareto")
    sometimes(0.4, "convention", "prcomp", "factominer")
    options["k"] = rng.choice([1, 2, 2, 3])
    if not (options["k"] > 1 and sometimes(0.25, "rotate", "varimax", "promax")):
        sometimes(0.2, "whiten")
    if not is_grouped:
        sometimes(0.15, "robust")
    return recipe


def random_table(recipe, seed):
    """Positive measurements with a clear structure, which is the same for every seed."""
    rows, width, rng = recipe.rows, recipe.width, np.random.default_rng(seed)
    patterns = np.random.default_rng(width).normal(size=(5, width)) * 0.7 ** np.arange(5)[:, None]
    signal = rng.normal(size=(rows, 5)) @ patterns + 0.2 * rng.normal(size=(rows, width))
    values = ((5 + 3 * (np.arange(width) % 4)) * np.exp(signal / 8)).round(4)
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
    }
    return pd.DataFrame(roles).join(pd.DataFrame(values, columns=recipe.measurements))
