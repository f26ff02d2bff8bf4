"""--rotate oblimin against R's GPArotation."""

import numpy as np
import pandas as pd
import pytest
from preparing_support import BY_R, table
from support import WINE, close, correlated, write

OBLIMIN = ["--rotate", "oblimin", "--tables", "tables"]


def test_wine(pca):
    pca("reduce", WINE, "--label", "class", "-k", 3, *OBLIMIN)
    close(table("correlations").loc["flavanoids"].abs(), [0.91201, 0.14401, 0.07177], 1e-5)
    between = table("component_correlations").abs().to_numpy()[np.triu_indices(3, 1)]
    close(np.sort(between), [0.11719, 0.14217, 0.17416], 1e-5)


@pytest.mark.parametrize(
    ("name", "options"),
    [("standard", "-k 3"), ("five", "-k 5"), ("unscaled", "-k 3 --log-offset 0 --scale none")],
)
def test_matches_r(pca, name, options):
    run = pca("reduce", WINE, "--label", "class", *options.split(), *OBLIMIN)
    expected, pattern = BY_R["oblimin"][name], table("correlations").to_numpy()
    signs = np.sign((pattern * expected["loadings"]).sum(axis=0))
    close(pattern * signs, expected["loadings"], 1e-5)
    between = table("component_correlations").to_numpy()
    close(between * np.outer(signs, signs), expected["correlations"], 1e-5)
    close(run.table.filter(regex="^RC").cov(), between)


def test_a_saved_model_scores_and_rebuilds_as_the_unrotated_one_does(pca):
    path, rebuilt = write(correlated(40, 7)), []
    for rotation in ([], OBLIMIN):
        run = pca("reduce", path, "-k", 3, "--diagnostics", "--save-model", "m.json", *rotation)
        assert pca("transform", path, "-m", "m.json", "--diagnostics").out == run.out
        rebuilt.append(pca("reconstruct", write(run.out, "scores.csv"), "-m", "m.json").table)
    close(*rebuilt)


def test_two_columns_do_not_stall_at_the_unrotated_saddle(pca):
    values = correlated(50, 2, rank=1)
    run = pca("reduce", write(values), *OBLIMIN)
    assert "converge" not in run.err
    close(np.sort(table("correlations").abs()), [[0, 1]] * 2, 1e-6)
    close(abs(table("component_correlations").iloc[0, 1]), abs(pd.DataFrame(values).corr().iloc[0, 1]), 1e-6)


def test_one_component_is_only_whitened(pca):
    path = write(correlated(30, 4))
    close(pca("reduce", path, "-k", 1, *OBLIMIN).table, pca("reduce", path, "-k", 1, "--whiten").table)
