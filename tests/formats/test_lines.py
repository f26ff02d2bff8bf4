"""The writing loop, against Python's own formatting and csv module, both compiled and as plain Python."""

import csv
import io
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from support import plain_form

from pca_cli.write.writers import delimited, lines
from pca_cli.write.writers.base import OutputBlock
from pca_cli.write.writers.delimited import Delimited


@pytest.fixture(params=["compiled", "plain"])
def cells_tried(request, monkeypatch):
    """Choose the loop's form, and return how many random cells to try with it."""
    if request.param == "plain":
        monkeypatch.setattr(delimited, "lines", plain_form(lines))
    return 300 if request.param == "plain" else 20_000


def numbers(count):
    random, tens = np.random.default_rng(0), 10.0 ** np.arange(-8, 18)
    sizes = [
        random.random(count) * 10.0 ** random.integers(-8, 18, count),
        *((1_000 * random.random(count // 10)).round(places) for places in range(7)),
        random.integers(0, 2**53, count) / 2.0 ** random.integers(0, 12, count),  # These give ties in the last digit.
        2.0 ** np.arange(-30, 60),
        tens,
        np.nextafter(tens, 0),
        np.nextafter(tens, np.inf),
        [0, 0.5, 1.5, 2.5, 0.125, 0.005, 1.005, 0.9999999, 5e-324, 1.7e308],
    ]
    return np.concatenate([*sizes, -np.concatenate(sizes)])


def written(block, sep=",", decimal=".", precision=None):
    return Delimited(sep, decimal, precision, keeps_formulas=True).rows([], block).data.decode()


def test_numbers_have_the_digits_of_repr(cells_tried):
    values = numbers(cells_tried)
    texts = written(OutputBlock([], values[:, None])).split()
    assert list(map(Decimal, texts)) == [Decimal(repr(value)) for value in values.tolist()]
    assert written(OutputBlock([], np.array([[12, -0.0, 0.00001, 1e-7, np.nan, -np.inf]]))) == (
        "12.0,-0.0,0.00001,1e-7,,-inf\n"
    )


@pytest.mark.parametrize("places", [0, 2, 6, 15, 20])
def test_precision_rounds_as_python_does(cells_tried, places):
    values = numbers(cells_tried // 4)
    texts = written(OutputBlock([], values[:, None]), precision=places).split()
    assert texts == [f"{value:z.{places}f}" for value in values.tolist()]


@pytest.mark.parametrize(("sep", "decimal"), [(",", "."), (",", ","), (";", ","), ("\t", "."), (" ", ".")])
def test_the_csv_module_reads_back_every_cell(cells_tried, sep, decimal):
    random, rows = np.random.default_rng(1), cells_tried // 10
    letters = ['"', ",", ";", "\t", " ", "\n", "\r", "é", *"abcdefghijklmnopqrstuvwx"]
    words = ["".join(random.choice(letters, random.integers(30))) for _ in range(2 * rows + 5)]
    texts = pl.concat([pl.Series(words[:rows]), pl.Series([*words[rows:-1], None])])[5:]
    kept = [texts[:rows], pl.Series(np.arange(rows) / 2), texts[rows:], pl.Series(np.arange(rows))]
    scores, order = random.normal(size=(rows, 2)) * 10.0 ** random.integers(-7, 3, (rows, 2)), [5, 2, 1, 0, 4, 3]

    text = written(OutputBlock(kept, scores, order=order), sep, decimal)
    found = dict(zip(order, zip(*csv.reader(io.StringIO(text, newline=""), delimiter=sep), strict=True), strict=True))
    assert [*found[0], *found[2]] == texts.fill_null("").to_list()
    assert list(found[1]) == [f"{row / 2:g}".replace(".", decimal) for row in range(rows)]
    assert list(found[3]) == list(map(str, range(rows)))
    assert [[float(cell.replace(decimal, ".")) for cell in found[at]] for at in (4, 5)] == scores.T.tolist()


def test_a_tab_is_quoted_between_spaces():
    assert written(OutputBlock([pl.Series(["a\tb"])], np.ones((1, 1))), sep=" ") == '"a\tb" 1.0\n'
