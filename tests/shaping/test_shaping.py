"""Choosing columns."""

import unicodedata

import numpy as np
import pandas as pd
import pytest
from support import says, write

NAMED = 'a,"a,b",b,3,wl1,wl2,Éte,x:y\n1,2,3,4,5,6,7,8\n3,1,4,1,5,9,2,6\n5,3,5,8,9,7,9,3\n'


@pytest.mark.parametrize(
    ("selectors", "columns"),
    [
        (["b,a"], ["b", "a"]),
        (["a,b"], ["a,b"]),
        (["wl1,a,b", "A"], ["wl1", "a,b", "a"]),
        (["3"], ["3"]),
        (["1,5:6"], ["a", "wl1", "wl2"]),
        (["b:wl1"], ["b", "3", "wl1"]),
        (["WL*"], ["wl1", "wl2"]),
        ([unicodedata.normalize("NFD", "éte") + ":x:y"], ["Éte", "x:y"]),
    ],
)
def test_selectors(summarised, selectors, columns):
    options = [word for selector in selectors for word in ("--cols", selector)]
    assert summarised("reduce", write(NAMED), *options).summary["columns"] == columns


@pytest.mark.parametrize(
    ("selector", "status", "phrase"),
    [
        ("a:5", 2, "position at the other"),
        ("1:3", 2, "position at the other"),
        ("wl3", 1, '"wl2"'),
        ("z*", 1, "no column"),
        ("wl2:a", 1, "backwards"),
        ("9", 1, "no column"),
    ],
)
def test_bad_selectors(pca, selector, status, phrase):
    says(pca("reduce", write(NAMED), "--cols", selector, status=status), phrase)


def test_default_columns(summarised):
    rng = np.random.default_rng(0)
    wholes, amounts = rng.integers(1, 99, 30), rng.normal(size=30)
    table = pd.DataFrame(
        {
            "year": range(1990, 2020),
            "CODIGO_ESTACION": wholes,
            "customerID": wholes,
            "zip5": [f"{n:03d}" for n in wholes],
            "name": "x",
            "void": "",
        }
        | {"refractive_index": amounts, "width": wholes, "acid": wholes * 2 % 7, "class": wholes % 3}
    )
    run = summarised("reduce", write(table), "--label", "class", "--filter", "width > 20")
    assert run.summary["columns"] == ["refractive_index", "width", "acid"]
    says(
        run,
        "year (years)",
        "CODIGO_ESTACION, customerID (an identifier)",
        "zip5 (zero-padded",
        "void (no values)",
    )
