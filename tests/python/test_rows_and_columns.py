"""Which rows and columns the Python results stand for, and how messages name the keywords."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import close, correlated, framed, full_svd

import pca_cli
from pca_cli.api.messages import with_keywords


@pytest.mark.parametrize("labels", [[0, 1, 2, 3], [7, 1, 3, 2]])
def test_the_transformer_takes_integer_labels_as_names(labels):
    table = pd.DataFrame(correlated(30, 4), columns=labels)
    expected = full_svd(table.drop(columns=1).to_numpy())[2]
    transformer = pca_cli.PCA(exclude=[1])
    close(transformer.fit_transform(table), expected)
    close(transformer.transform(table.to_numpy()), expected)
    close(pca_cli.reduce(table, exclude=[1], keep="none").scores, expected)


@pytest.mark.parametrize("convert", [np.asarray, lambda values: pl.DataFrame(values, schema=["c1", "c2", "c3"])])
def test_surviving_rows_keep_their_positions(convert):
    values = correlated(30, 3)
    values[[2, 11], 1] = np.nan
    complete = [at for at in range(30) if at not in (2, 11)]
    dropping = pca_cli.PCA(missing="drop")
    assert list(dropping.fit_transform(convert(values)).index) == complete
    assert list(dropping.transform(convert(values)).index) == complete
    filtered = pca_cli.PCA(filter="c1 > 0", missing="mean").fit_transform(convert(values))
    assert list(filtered.index) == list(np.flatnonzero(values[:, 0] > 0))


def test_inverse_transform_follows_the_fitted_columns():
    table = framed(correlated(30, 4))
    transformer = pca_cli.PCA("all", cols=["x3", "x0", "x2"])
    rebuilt = transformer.inverse_transform(transformer.fit_transform(table))
    close(rebuilt, table[transformer.columns_])
    vectors = pd.DataFrame({"v": list(table.to_numpy())})
    transformer = pca_cli.PCA("all")
    close(transformer.inverse_transform(transformer.fit_transform(vectors)), table)


@pytest.mark.parametrize("names", [list, tuple, np.array, pd.Index, pd.Series])
def test_names_may_come_in_any_sequence(names):
    table = framed(correlated(30, 3)).assign(kind=list("abc") * 10, site=list("pq") * 15)
    expected = pca_cli.PCA(cols="x0,x1", categorical="kind,site").fit_transform(table)
    transformer = pca_cli.PCA(cols=names(["x0", "x1"]), categorical=names(["kind", "site"]))
    close(transformer.fit_transform(table), expected)
    assert list(transformer.inverse_transform(expected)) == ["x0", "x1", "kind", "site"]
    assert pca_cli.PCA(cols=names(["c1", "c3"])).fit(correlated(30, 3)).columns_ == ["c1", "c3"]
    grouping = pca_cli.PCA(group_by=names(["kind", "site"]), filter=names(["x0 > -9", "x1 > -9"]))
    assert grouping.fit_transform(table).index.names == ["kind", "site"]


def test_warnings_and_errors_name_keywords():
    table = framed(correlated(30, 3))
    table.loc[3, "x1"] = np.nan
    with pytest.warns(pca_cli.PcaWarning, match="with `missing`") as caught:
        pca_cli.reduce(table)
    assert "--" not in str(caught[0].message)
    table.loc[[3, 4, 5], "x1"] = -999
    with pytest.raises(pca_cli.PcaError, match="na='-999'"):
        pca_cli.reduce(table)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Give --skip-footer 2, or --no-header.", "Give skip_footer=2, or header=False."),
        ("Use --missing impute or mean.", "Use missing='impute' or mean."),
        ("Give --na -7 --na -8 --na ''.", "Give na=['-7', '-8', '']."),
        ("Leave it out with --exclude 'a b', or --exclude age.", "Leave it out with exclude='a b', or exclude='age'."),
        ("--exclude leaves no column. Raise -k.", "`exclude` leaves no column. Raise `k`."),
        ("Use --weights or --robust.", "Use `weights` or robust=True."),
        ("Add --group-by day --agg mean.", "Add group_by='day', agg='mean'."),
        ('"--robust" is not a number.', '"--robust" is not a number.'),
    ],
)
def test_options_become_keywords(message, expected):
    assert with_keywords(message) == expected
