"""A single row is scored without a whole run, and must come out as it would from one."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import correlated, framed

import pca_cli
from pca_cli.api.one_row import plain_row_scores

TABLE = framed(np.abs(correlated(60, 4)) + 1).set_axis([f"row {at}" for at in range(60)])
ROWS = {
    "floats": TABLE[3:4],
    "whole numbers": TABLE[3:4].round().astype(int),
    "float32": TABLE[3:4].astype(np.float32),
    "a code": TABLE[3:4].assign(x1=-99.0),
    "a gap": TABLE[3:4].assign(x1=np.nan),
    "another order": TABLE[3:4].iloc[:, ::-1],
    "a kept column": TABLE[3:4].assign(note="kept"),
}
RECIPES = [
    {},
    {"rotate": "varimax"},
    {"whiten": True, "prefix": "F"},
    {"na": "-99", "missing": "mean"},
    {"row_norm": "l2"},
    {"clusters": 2},
    {"quantiles": 4},
    {"filter": "x1 > -50"},
]


@pytest.mark.filterwarnings("ignore::pca_cli.PcaWarning")
@pytest.mark.parametrize("options", RECIPES, ids=str)
def test_one_row_is_scored_as_it_is_among_others(options):
    model = pca_cli.reduce(TABLE, **{"missing": "skip", **options}).model
    for row in ROWS.values():
        if "filter" not in options or row["x1"].iloc[0] > -50:
            others = TABLE[:9].assign(note="kept")[row.columns].astype(row.dtypes)
            expected = pca_cli.transform(pd.concat([row, others]), model)[:1]
            pd.testing.assert_frame_equal(pca_cli.transform(row, model), expected, atol=1e-12, check_dtype=False)


def test_which_rows_are_scored_at_once():
    model = pca_cli.reduce(TABLE).model
    quick = [name for name, row in ROWS.items() if plain_row_scores(row, model) is not None]
    assert quick == ["floats", "whole numbers", "float32", "a code"]
    with pytest.raises(pca_cli.PcaError, match="inf"):
        pca_cli.transform(TABLE[:1].assign(x1=np.inf), model)


@pytest.mark.parametrize("options", [{}, {"row_norm": "l2", "no_center": True}], ids=str)
def test_a_polars_row(options):
    table = pl.from_pandas(TABLE)
    model = pca_cli.reduce(table, **options).model
    assert plain_row_scores(table[:1], model) is not None
    pd.testing.assert_frame_equal(pca_cli.transform(table[:1], model), pca_cli.transform(table, model)[:1])


def test_the_transformer_on_an_array():
    values = TABLE.to_numpy()
    transformer = pca_cli.PCA(2).fit(values)
    assert plain_row_scores(values[:1], transformer.model_) is not None
    np.testing.assert_allclose(transformer.transform(values[:1]), transformer.transform(values)[:1])
