"""`result.plot` with a colour and axes."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import WINE, close, correlated, framed

import pca_cli


def points_by_class(figure):
    return sorted((np.asarray(marks.get_offsets()) for marks in figure.axes[0].collections), key=len)


def test_plot_takes_a_colour_and_axes_and_leaves_the_result_as_it_was():
    result = pca_cli.reduce(WINE, exclude="class", k=3)
    figure = result.plot(color="class", axes=(3, 1))
    assert figure.legends[0].get_title().get_text() == "class"
    assert figure.axes[0].get_xlabel().startswith("PC3")
    groups = sorted((rows[["PC3", "PC1"]] for _, rows in result.scores.groupby("class")), key=len)
    for found, expected in zip(points_by_class(figure), groups, strict=True):
        close(found, expected)
    assert not result.plot().legends


@pytest.mark.filterwarnings("ignore::pca_cli.PcaWarning")
@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_a_colour_may_be_a_fitted_column_or_values_though_rows_were_dropped(kind):
    table = framed(correlated(40, 3)).assign(dose=[0.0] * 10 + [1.0] * 30)
    table.loc[[2, 20], "x0"] = np.nan
    result = pca_cli.reduce(kind(table), missing="drop")
    shuffled = table.dose.drop([2, 20]).sample(frac=1, random_state=0)
    for color in ("dose", table.dose.to_numpy(), shuffled, list(table.dose.drop([2, 20]).map(str))):
        close(points_by_class(result.plot(color=color))[0], result.scores[["PC1", "PC2"]][:9])


@pytest.mark.parametrize(
    ("keywords", "phrase"),
    [
        ({"color": "alcohol"}, "Give color='alcohol' to reduce"),
        ({"color": [1, 2]}, "2 values"),
        ({"axes": (1, 3)}, "needs 3 components"),
        ({"axes": (0, 1)}, "two components"),
    ],
)
def test_plot_refuses_what_it_cannot_draw(keywords, phrase):
    with pytest.raises(pca_cli.PcaError, match=phrase):
        pca_cli.reduce(WINE, exclude="class").plot(**keywords)
