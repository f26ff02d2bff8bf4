"""A table with a column of each kind, for the tests of expressions and groups."""

import numpy as np
import pandas as pd


def mixed_table(rows=90, seed=0):
    rng = np.random.default_rng(seed)

    def with_gaps(values):
        return pd.Series(values).mask(rng.random(rows) < 0.15)

    return pd.DataFrame(
        {
            "n": np.arange(rows),
            "x": with_gaps(rng.integers(-4, 5, rows)),
            "y": with_gaps(rng.normal(size=rows).round(1)),
            "odd name": rng.integers(1, 4, rows),
            "kind": with_gaps(rng.choice(["a", "b", "c c"], rows)),
            "flag": rng.random(rows) < 0.5,
            "v": rng.normal(size=rows),
        }
    )
