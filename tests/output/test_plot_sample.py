"""The rows that the plots are given, with their colours and times."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from support import WINE, close, correlated, framed, says, write

ROWS = 30_000


def test_a_big_table_is_drawn_from_a_sample_with_its_extremes(pca, blocks_of, drawn):
    table = framed(correlated(ROWS, 4)).assign(name=lambda table: [f"r{at}" for at in table.index])
    arguments = [
        "reduce",
        write(table),
        "-k",
        3,
        "--axes",
        "2,3",
        "--color",
        "x3",
        "--annotate",
        "name",
        "--plots",
        "p",
    ]
    pca(*arguments)
    blocks_of(100_000)
    run = pca(*arguments)
    points = drawn[1].points
    assert (points.total, drawn[1].axes) == (ROWS, (1, 2))
    assert 9_000 < len(points.rows) <= 10_000
    assert points.rows.tolist() == drawn[0].points.rows.tolist()
    close(points.scores, run.scores[points.rows - 1])
    close(points.colour.values, table["x3"][points.rows - 1])
    close(points.original, table.iloc[points.rows - 1, :2])
    assert points.names == list(table["name"][points.rows - 1])
    assert {*run.scores[:, 1].argsort()[-30:], *run.scores[:, 2].argsort()[:30]} <= set(points.rows - 1)
    assert np.histogram(points.rows[points.is_random], 10)[0].min() > 880
    says(run, "a sample")


@pytest.mark.parametrize("block_size", [None, 150_000])
def test_a_long_series_keeps_every_peak(pca, blocks_of, drawn, block_size):
    blocks_of(block_size)
    values, peaks = correlated(ROWS, 3), np.arange(70, ROWS, 150)
    values[peaks] += 40
    when = pd.date_range("2024-01-01", periods=ROWS, freq="min")
    pca("reduce", write(framed(values).assign(when=when)), "--plots", "p")
    series = drawn[0].series
    assert set(peaks) <= set(series.rows - 1)
    assert not set(peaks) <= set(drawn[0].points.rows - 1)
    assert (series.times.values == when[series.rows - 1]).all()
    assert len(series.rows) < 17_000


DAYS = pd.date_range("2024-01-01", periods=40)


@pytest.mark.parametrize(
    ("option", "cells", "expected"),
    [
        ("--color", DAYS.strftime("%d/%m/%Y"), DAYS),
        ("--color", DAYS.strftime("%b %d, %Y"), DAYS),
        ("--color", [f"{at // 2}:{at % 2 * 30:02d}" for at in range(40)], pd.to_timedelta(range(0, 1200, 30), "min")),
        ("--color", [f"{at // 2}.00.00" for at in range(40)], pd.to_timedelta(np.arange(40) // 2, "h")),
        ("--color", [1, 2, 10, 20] * 10, ["1", "2", "10", "20"] * 10),
        ("--color", [f"{at:03d}" for at in range(40)], [f"{at:03d}" for at in range(40)]),
        ("--color", ["a", "c", "b", ""] * 10, ["a", "c", "b", ""] * 10),
        ("--color", [*range(39), "NA"], np.array([*range(39), np.nan])),
        ("--label", np.arange(40) / 8, np.arange(40) / 8),
        ("--label", np.arange(40) % 12, [str(at % 12) for at in range(40)]),
    ],
)
def test_amounts_and_times_are_on_a_scale_and_the_rest_are_classes(pca, drawn, option, cells, expected):
    table = framed(correlated(40, 3)).assign(first=DAYS[::-1], shown=cells)
    pca("reduce", write(table), "--cols", "x*", option, "shown", "--plots", "p")
    values = drawn[0].points.colour.values
    assert isinstance(values, list) == isinstance(expected, list)
    np.testing.assert_array_equal(values, expected)


@pytest.mark.parametrize("cells", [np.arange(40) * 1.001, DAYS, DAYS.tz_localize("Asia/Tokyo")])
def test_typed_colours_keep_their_values(pca, drawn, cells):
    framed(correlated(40, 3)).assign(shown=cells).to_parquet("data.parquet")
    pca("reduce", "data.parquet", "--cols", "x*", "--color", "shown", "--plots", "p")
    np.testing.assert_array_equal(drawn[0].points.colour.values, cells if isinstance(cells, np.ndarray) else DAYS)


def test_colours_follow_the_files_decimal_comma(pca, drawn):
    table = framed(correlated(40, 3)).assign(shown=np.arange(40) + 0.125)
    pca("reduce", write(table, sep=";", decimal=","), "--color", "shown", "--plots", "p")
    close(drawn[0].points.colour.values, table.shown)


def test_the_default_colour(pca, drawn):
    pca("reduce", WINE, "--label", "class", "--keep", "none", "--plots", "p")
    assert set(drawn[0].points.colour.values) == {"0", "1", "2"}
    table = framed(correlated(40, 3)).assign(id=[f"r{at // 2}" for at in range(40)], kind=list("ab") * 20)
    pca("reduce", write(table), "--supplementary", "id,kind", "--plots", "p")
    pca("reduce", "data.csv", "--plots", "p")
    assert (drawn[1].points.colour.column, drawn[2].points.colour) == ("kind", None)


def test_ambiguous_dates_get_no_time_axis_until_the_printed_fix_is_followed(pca, drawn):
    table = framed(correlated(12, 3)).assign(month=[f"01/{month:02d}/2024" for month in range(1, 13)])
    run = pca("reduce", write(table), "--plots", "p")
    assert drawn[0].points.times is None
    pca("reduce", "data.csv", "--plots", "p", *shlex.split(re.search(r"as in (--derive .*)\.\n", run.err)[1]))
    assert (drawn[1].points.times.values == pd.date_range("2024-01-01", periods=12, freq="MS")).all()
