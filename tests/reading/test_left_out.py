"""Dates, years and identifiers are left out of the fit by default, and measurements never are."""

import numpy as np
import pandas as pd
import pytest
from support import close, correlated, framed, full_svd, published, says, write

ROWS = 12
RANDOM = np.random.default_rng(0)
VALUES = correlated(ROWS, 3).round(3)
SMALL, KEYS = RANDOM.permutation(40)[:ROWS] + 1, RANDOM.integers(4_400_000, 4_500_000, ROWS)
DAYS = pd.date_range("2023-12-27", periods=ROWS)

LEFT_OUT = [
    *((name, KEYS, "an identifier") for name in ("SITEID", "STAID", "userid", "Sample Number", "zipCode")),
    *((name, SMALL, "an identifier") for name in ("Sample No.", "patient_nr", "Subject", "Sample #", "PID", "index")),
    ("No", np.arange(ROWS) + 1, "an identifier"),
    *((name, 1980 + SMALL, "years") for name in ("year", "Año", "YearBuilt", "birth_yr", "Time")),
    ("when", np.arange(ROWS) + 2001, "years"),
    *((name, DAYS.strftime("%Y%m%d"), "dates") for name in ("date", "DAY", "x")),
    ("period", pd.period_range("2020-05", periods=ROWS, freq="M").strftime("%Y%m"), "dates"),
    ("MESS_DATUM", DAYS.strftime("%Y%m%d%H"), "dates"),
    ("time", 1_700_000_000 + 60 * SMALL, "dates"),
    ("order date", 45_000 + SMALL, "dates"),
]
MEASURED = [
    *((name, SMALL) for name in ("acid", "humid", "lipid", "LIQUID", "paid", "steroid", "Chlorid", "grid", "NO")),
    *((name, SMALL) for name in ("number of rooms", "years of schooling", "UV index", "atomic number", "Number")),
    *((name, SMALL) for name in ("lines of code", "sample size", "flowering date", "day", "time", "cell number")),
    ("refractive index", 1 + SMALL / 100),
    ("miles per year", 1980 + SMALL),
    ("altitude", 1980 + SMALL),
    ("price", KEYS * 4 + 2_500_000),
]


@pytest.mark.parametrize(("name", "column", "reason"), LEFT_OUT, ids=[case[0] for case in LEFT_OUT])
def test_left_out(pca, name, column, reason):
    run = pca("reduce", write(framed(VALUES).assign(**{name: column})))
    says(run, f"{name} ({reason})")
    close(run.scores, full_svd(VALUES)[2])


def test_measurements_are_fitted(summarised):
    table = pd.DataFrame(dict(MEASURED))
    assert summarised("reduce", write(table)).summary["columns"] == list(table)


def test_the_parts_of_a_date_go_with_it(summarised):
    path = write(framed(VALUES).assign(year=DAYS.year, month=DAYS.month, day=DAYS.day))
    assert summarised("reduce", path).summary["columns"] == ["x0", "x1", "x2"]
    assert summarised("reduce", path, "--cols", "x0,year,day").summary["columns"] == ["x0", "year", "day"]


def test_a_series_of_numbered_names_is_fitted(summarised):
    table = pd.DataFrame(RANDOM.poisson(20, (ROWS, 6))).add_prefix("ID")
    assert summarised("reduce", write(table)).summary["columns"] == list(table)


def test_penguins(summarised):
    summary = summarised("reduce", published("penguins.csv")).summary
    assert summary["columns"] == ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
