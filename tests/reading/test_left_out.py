"""A number column is left out if its name and its values agree that it is no measurement. A doubt gets a warning."""

import numpy as np
import pandas as pd
import pytest
from support import close, correlated, fault, framed, full_svd, published, says, write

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
    *((name, KEYS // 100 + SMALL) for name in ("Medicaid", "Revenue year-to-date", "sales_to_date", "zip_size")),
    *((name, SMALL) for name in ("ID (mm)", "ID_mm", "code_smells", "uv_idx", "ID2", "error code count", "plot area")),
    *((name, 1980 + SMALL) for name in ("Rain (mm/yr)", "Hours/year", "rain_mm_yr", "annual year-end stock")),
    *((name, 700_000_000 + 30_000_001 * SMALL) for name in ("time_ns", "time (µs)", "cpu time", "time to failure")),
    *((name, SMALL) for name in ("COD", "ID [in]", "number of ids", "ID score")),
    *((name, 1980 + SMALL) for name in ("mandate", "yield year 1")),
    ("height", np.arange(ROWS) + 58),
]
DOUBTFUL = [
    ("Year", 1000 * SMALL, "the name suggests years"),
    ("date", SMALL / 8, "the name suggests dates"),
    ("sample id", SMALL / 8, "the name suggests an identifier"),
    ("index", SMALL % 5 + 98, "the name suggests an identifier"),
    ("wind", [f"{10 * each % 360:03}" for each in SMALL], "the values look like zero-padded codes"),
    ("dose", np.arange(ROWS), "the values look like a count of the rows"),
    ("harvest", np.arange(ROWS) + 2001, "the values look like years"),
    ("Päivä", DAYS.strftime("%Y%m%d"), "the values look like dates"),
]


@pytest.mark.parametrize(("name", "column", "reason"), LEFT_OUT, ids=[case[0] for case in LEFT_OUT])
def test_left_out(pca, name, column, reason):
    run = pca("reduce", write(framed(VALUES).assign(**{name: column})))
    says(run, f"{name} ({reason})")
    close(run.scores, full_svd(VALUES)[2])


def test_measurements_are_fitted(summarised):
    table = pd.DataFrame(dict(MEASURED))
    summary = summarised("reduce", write(table)).summary
    assert summary["columns"] == list(table)
    assert not [warning for warning in summary["warnings"] if "--cols" in warning]


@pytest.mark.parametrize(("name", "column", "doubt"), DOUBTFUL, ids=[case[0] for case in DOUBTFUL])
def test_a_doubtful_column_is_fitted_with_a_warning(pca, name, column, doubt):
    table = framed(VALUES).assign(**{name: column})
    run = pca("reduce", write(table), "-q")
    says(run, f"Fitted: {name}, though {doubt}")
    close(run.scores, full_svd(table.to_numpy(float))[2])
    for settling in (("--exclude", name), ("--cols", "1:4"), ("--supplementary", name)):
        assert not pca("reduce", "data.csv", "-q", *settling).err


def test_ages_that_rise_by_one(summarised):
    run = summarised("reduce", write(framed(correlated(40, 3)).assign(age=range(20, 60))), "-q")
    assert "age" in run.summary["columns"]
    says(run, "Fitted: age")


def test_names_that_only_sound_like_keys(summarised):
    run = summarised("reduce", fault("names.csv"), "-q")
    assert list(run.summary["left_out"]) == ["name"]
    assert len(run.summary["warnings"]) == 1
    says(run, "Fitted: Year,")


def test_a_nameless_count_of_the_rows(summarised):
    options = ("reduce", fault("genotype-minus-one.012"), "-q", "--na", "-1", "--missing", "mean")
    says(summarised(*options), "Left out: c1,", "a count of the rows")
    run = summarised(*options, "--exclude", "c1")
    close(run.summary["variance_ratio"][0], 0.2523, 5e-5)
    assert "c1," not in run.err


def test_short_parts_of_a_date_must_keep_the_rows_in_order(summarised):
    dated = framed(VALUES).assign(Year=DAYS.year, Mo=DAYS.month, Dy=DAYS.day)
    assert summarised("reduce", write(dated)).summary["columns"] == ["x0", "x1", "x2"]
    run = summarised("reduce", write(dated.assign(Mo=SMALL % 12 + 1, Dy=SMALL % 7 + 1)))
    assert run.summary["columns"] == ["x0", "x1", "x2", "Mo", "Dy"]
    says(run, "Fitted: Mo,")
    elements = dated.assign(Mo=SMALL % 12 + 1, Dy=SMALL % 7 + 1)[["Year", "x0", "Mo", "x1", "Dy"]]
    run = summarised("reduce", write(elements))
    assert run.summary["columns"] == ["x0", "Mo", "x1", "Dy"]
    assert "Fitted:" not in run.err


HARMLESS_CHANGES = [
    str.upper,
    str.lower,
    str.title,
    lambda name: name.replace(" ", "_"),
    lambda name: name.replace(" ", "."),
    lambda name: f" {name.replace(' ', '  ')} ",
    lambda name: name.replace("e", "é").replace("a", "à"),
    lambda name: f"{name} (a.u.)",
    lambda name: f"{name} [SI]",
    lambda name: f"raw {name}",
    lambda name: f"lab_{name}",
]


@pytest.mark.parametrize("seed", range(20))
def test_a_harmless_change_of_a_name_changes_no_number(pca, seed):
    random = np.random.default_rng(seed)
    measured = dict(MEASURED[at] for at in random.choice(len(MEASURED), 8, replace=False))
    others = {"customer id": KEYS, "sample number": SMALL, "birth year": 1950 + SMALL, "order date": 45_000 + SMALL}
    others |= {"year": DAYS.year, "month": DAYS.month, "day of week code": SMALL % 7, "zip code": KEYS // 100}
    table = pd.concat([framed(VALUES), pd.DataFrame(measured), pd.DataFrame(others)], axis=1)
    table = table.drop(columns="day", errors="ignore")  # beside a year, that name says something else
    expected = full_svd(table.drop(columns=list(others)).to_numpy(float))[2]
    close(pca("reduce", write(table)).scores, expected)
    changed = [HARMLESS_CHANGES[random.integers(len(HARMLESS_CHANGES))](name) for name in table]
    close(pca("reduce", write(table.set_axis(changed, axis=1))).scores, expected)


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
