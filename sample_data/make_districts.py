"""Write districts_synthetic.csv: made-up living conditions in 36 invented districts, as numbers and categories.

Their populations go to populations_synthetic.csv.
"""

from pathlib import Path

import numpy as np

STEMS = ["Ash", "Birch", "Cold", "Elm", "Fern", "Hazel", "Mill", "Oak", "Stone"]
ENDINGS = ["brook", "field", "mere", "wick"]
# For each column: its mean, how far it moves with prosperity, its noise, and its decimals.
NUMBERS = {
    "unemployment": (7.0, -2.4, 0.7, 1),
    "overcrowding": (9.0, -2.6, 2.0, 1),
    "income": (31000, 5200, 2900, 0),
    "life_expectancy": (80.5, 1.6, 1.1, 1),
    "graduates": (33.0, 7.0, 5.5, 1),
}
# The levels of each category, from the poorest districts to the richest.
CATEGORIES = {"transport": ["none", "bus", "rail"], "clinic": ["no", "yes"]}


def main() -> None:
    random, names = np.random.default_rng(2), [stem + ending for stem in STEMS for ending in ENDINGS]
    regions = random.choice(["coast", "hills", "plain"], len(names))
    prosperity = 0.8 * random.normal(size=len(names)) + 0.7 * (regions == "coast") - 0.7 * (regions == "hills")
    columns = {"district": names, "region": regions.tolist()}
    for name, (mean, slope, noise, decimals) in NUMBERS.items():
        values = mean + slope * prosperity + noise * random.normal(size=len(names))
        columns[name] = [f"{value:.{decimals}f}" for value in values]
    for name, levels in CATEGORIES.items():
        ranks = (prosperity + 0.7 * random.normal(size=len(names))).argsort().argsort()
        columns[name] = [levels[rank * len(levels) // len(names)] for rank in ranks]
    lines = [",".join(columns), *map(",".join, zip(*columns.values(), strict=True))]
    Path(__file__).with_name("districts_synthetic.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
    lines = ["district,population", *(f"{name},{20_000 * random.lognormal(0, 0.5):.0f}" for name in names)]
    Path(__file__).with_name("populations_synthetic.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
