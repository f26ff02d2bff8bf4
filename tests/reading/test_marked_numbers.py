"""The quick reading of numbers with signs and thousands marks gives what the whole rule does."""

import random

import numpy as np
import polars as pl
import pytest
from support import close, correlated, framed, full_svd, plain_form, says, write

from pca_cli.read.formats.text import loop, marked
from pca_cli.values.numbers import NumberFormat, fill_numbers


def spellings(sign, thousands, decimal):
    """Make synthetic cells that are well formed, and others with a piece added, changed or lost."""
    draw = random.Random(0)
    for _ in range(3_000):
        digits = f"{draw.random() * 10 ** draw.randrange(15):,.{draw.randrange(4)}f}"
        digits = digits.translate({ord(","): thousands, ord("."): decimal})
        pieces = list(
            draw.choice(["{}{}", "-{} {}", "-{}{}", "{} {}", "{}-{}", "{1}{0}", "-{1} {0}"]).format(sign, digits)
        )
        if draw.random() < 0.5:
            at = draw.randrange(len(pieces))
            pieces[at : at + draw.randrange(2)] = draw.choice(["", *"0-., e", sign, thousands])
        if cell := "".join(pieces).strip():
            yield cell


@pytest.mark.parametrize("is_plain", [False, True])
@pytest.mark.parametrize(
    ("sign", "thousands", "decimal"),
    [("$", ",", "."), ("€", ".", ","), ("%", "", "."), ("", ",", "."), ("CHF", "’", "."), ("", " ", ",")],
)
def test_it_agrees_with_the_whole_rule(is_plain, sign, thousands, decimal):
    cells = list(spellings(sign, thousands, decimal))
    lengths = np.array([len(cell.encode()) for cell in cells], np.uint64)
    spans = (np.cumsum(lengths + 1) - lengths - 1) << 32 | lengths << 1
    data, quick = " ".join(cells).encode() + loop.SLACK, np.empty(len(cells))
    read_marked = (plain_form(marked) if is_plain else marked).read_marked
    read_marked(data, spans.data, b"\1" * len(cells), sign.encode(), thousands.encode(), ord(decimal), quick.data)

    expected, rows = np.zeros((len(cells), 1)), np.arange(len(cells))
    number_format = NumberFormat(decimal, thousands, signs=((0, sign),) if sign else ())
    fill_numbers(expected, rows, 0 * rows, pl.Series(cells), number_format)
    is_read = ~np.isnan(quick)
    assert 0.4 < is_read.mean() < 0.9
    assert quick[is_read].tolist() == expected[is_read, 0].tolist()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_columns_with_different_signs(pca, blocks_of, encoding):
    blocks_of(2_000)
    values = (2_000 * correlated(300, 4)).round(2)
    frame = framed(values)
    for name, spelling in zip(frame, ["${:,.2f}", "{:,.2f} €", "{:.2f}%", "{:,.2f}"], strict=True):
        frame[name] = frame[name].map(spelling.format)
    path = write(frame.to_csv(index=False).encode(encoding))
    close(pca("reduce", path, "--encoding", encoding).scores, full_svd(values)[2])


@pytest.mark.parametrize("sign", ["R$ ", "R$\u00a0", "€ ", "USD ", "R$"])
def test_a_minus_before_the_sign(pca, sign):
    values = (correlated(40, 3) - 1).round(2)
    frame = framed(values).map(lambda value: f"{'-' if value < 0 else ''}{sign}{abs(value):.2f}".replace(".", ","))
    close(pca("reduce", write(frame, sep=";")).scores, full_svd(values)[2])


def test_an_unknown_unit_before_every_number_is_named(pca):
    frame = framed(correlated(40, 3)).map(lambda value: f"kr {value:.2f}".replace(".", ","))
    says(pca("reduce", write(frame, sep=";"), status=1), "x0, x1, x2", "without the unit")


@pytest.mark.parametrize("unit", ["kr", "zł", "EUR", "₽"])
def test_a_unit_after_every_number_does_not_hide_the_separator(pca, unit):
    values = correlated(40, 3).round(2)
    frame = framed(values).map(lambda value: f"{value:.2f} {unit}".replace(".", ","))
    close(pca("reduce", write(frame, sep=";"), "--ignore-suffix").scores, full_svd(values)[2])
