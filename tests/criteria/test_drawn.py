"""The criteria on the scree plot, and the bootstrap's intervals in the plots."""

import numpy as np
import pandas as pd
import pytest
from support import WINE, close, correlated, framed

import pca_cli


def wine(**keywords):
    return pca_cli.reduce(pd.read_csv(WINE).drop(columns="class"), **keywords)


def intervals_in(axes):
    return [each for each in axes.collections if each.get_gid() == "intervals"]


def test_the_scree_shows_each_criterion():
    result = wine(k="cv")
    table, (scree, _, cv, partials) = result.tables["criteria"], result.plot("variance").axes[:4]
    parallel, stick, kaiser = (line.get_ydata() for line in scree.lines[:3])
    close([parallel, stick, kaiser], [table["parallel"], table["broken_stick"], np.full(13, 178 / 177)])
    for axes, column in ((cv, "cv_error"), (partials, "map")):
        close(axes.lines[0].get_ydata(), table[column].dropna())
        close(axes.lines[1].get_xydata(), [[3, table[column][2]]])


def test_the_scree_marks_the_eigenvalues_that_were_judged_before_imputing():
    values = correlated(100, 8)
    values[np.random.default_rng(0).random(values.shape) < 0.12] = np.nan
    result = pca_cli.reduce(values, k="auto", missing="impute")
    close(result.plot("variance").axes[0].lines[3].get_ydata(), result.tables["criteria"]["eigenvalue"])


@pytest.mark.parametrize("rotate", [None, "varimax"])
def test_error_bars_are_the_intervals(rotate):
    result = wine(k=2, rotate=rotate, bootstrap=200)
    by_component = result.tables["intervals"].groupby("component")
    for axes, (_, table) in zip(result.plot("loadings").axes, by_component, strict=True):
        [lines] = intervals_in(axes)
        drawn = [(bar.get_width(), *ends[:, 0]) for bar, ends in zip(axes.patches, lines.get_segments(), strict=True)]
        close(sorted(drawn), table.sort_values("estimate")[["estimate", "low", "high"]])
    [lines] = intervals_in(result.plot("variance").axes[0])
    shares = np.reshape([ends[:, 1] for ends in lines.get_segments()], (-1, 2)) / (13 * 178 / 177)
    close(shares, result.tables["stability"][["share_low", "share_high"]][: 0 if rotate else 2])


@pytest.mark.parametrize(
    "names", [[f"{900 + 2 * at} nm" for at in range(40)], [f"q{at}x" * (1 + at % 3) for at in range(40)]]
)
def test_many_columns_get_a_band_or_the_strongest_bars(names):
    result = pca_cli.reduce(framed(correlated(80, 40)).set_axis(names, axis=1), bootstrap=100)
    for axes in result.plot("loadings").axes:
        assert len(intervals_in(axes)) == 1
