"""When two spellings are one key: in groups, pivots and categories, across files and through models."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import close, correlated, fault, framed, says, write

VERSIONS = ["1.1", "1.2", "1.9", "1.10"]
PIVOT = ("--group-by", "site", "--pivot", "key", "--cols", "x0")
CATEGORICAL = ("--categorical", "key", "--cols", "x*")


def long_table(keys):
    """Six sites, each with every key. The rows are sorted by key."""
    return framed(correlated(6 * len(keys), 2)).assign(
        key=pd.Series(keys).repeat(6).array, site=[*"abcdef"] * len(keys)
    )


def saved(table, name):
    if name.endswith(".parquet"):
        table.to_parquet(name)
        return name
    return write(table, name)


def test_four_versions_are_four_groups(pca):
    run = pca("reduce", fault("versions.csv"), "--group-by", "version")
    assert sorted(run.cells["version"]) == sorted(VERSIONS)


@pytest.mark.parametrize(("name", "block"), [("data.csv", None), ("data.csv", 200), ("data.parquet", None)])
def test_versions_stay_apart_in_every_role(summarised, blocks_of, name, block):
    blocks_of(block)
    path = saved(long_table(VERSIONS), name)
    assert sorted(summarised("reduce", path, *PIVOT).summary["columns"]) == sorted(VERSIONS)
    assert {f"key={each}" for each in VERSIONS} < set(summarised("reduce", path, *CATEGORICAL).summary["columns"])
    summarised("reduce", path, "--cols", "x*", "--label", "key", "--save-model", "model.json")
    assert all(f'"{each}"' in Path("model.json").read_text() for each in VERSIONS)


def test_the_offered_fix_makes_one_number(pca):
    path, fix = write(long_table(["0.5", "0.50", "1", "1.0", "2.25"])), "`key` = `key` + 0"
    run = pca("reduce", path, "--group-by", "key", "-q")
    says(run, "both 0.5 and 0.50", fix)
    assert list(run.cells["key"]) == ["0.5", "0.50", "1", "2.25"]
    assert list(pca("reduce", path, "--group-by", "key", "--derive", fix).table["key"]) == [0.5, 1, 2.25]


def test_a_column_typed_as_text_is_taken_as_written(pca):
    path = saved(long_table(["1", "1.0", "2.0"]), "data.parquet")
    assert list(pca("reduce", path, "--group-by", "key").cells["key"]) == ["1", "1.0", "2.0"]


@pytest.mark.parametrize("options", [PIVOT, CATEGORICAL])
@pytest.mark.parametrize("order", [1, -1])
def test_padded_numbers_are_one_key_across_files(pca, options, order):
    plain = saved(long_table([0.25, 1.0, 2.5]), "plain.parquet")
    first, second = [write(long_table(["0.25", "1.00", "2.50"])), plain][::order]
    close(pca("reduce", first, second, *options).scores, pca("reduce", plain, plain, *options).scores)
    fitted = pca("reduce", first, *options, "--save-model", "model.json")
    close(pca("transform", second, "-m", "model.json").scores, fitted.scores)


@pytest.mark.parametrize("later", [["1.10"], ["1.9", "1.10"], ["1.10", "1.11"], [f"1.{n}" for n in range(10, 21)]])
def test_a_later_version_is_not_taken_for_an_earlier_one(pca, later):
    first, second = write(long_table(VERSIONS[:3])), write(long_table(later), "later.csv")
    assert sorted(pca("reduce", first, second, "--group-by", "key").cells["key"]) == sorted({*VERSIONS, *later})
    pca("reduce", first, *CATEGORICAL, "--save-model", "model.json")
    says(pca("transform", second, "-m", "model.json", "--missing", "mean"), "never saw", "key=1.10")


@pytest.mark.parametrize("options", [PIVOT, CATEGORICAL])
def test_an_old_model_still_drops_trailing_zeros(pca, options):
    fitted = pca("reduce", write(long_table(["1", "1.1", "2.5"])), *options, "--save-model", "model.json")
    model = json.loads(Path("model.json").read_text())
    assert sum(step.pop("keeps_zeros", False) for step in model["steps"]) == 1
    Path("model.json").write_text(json.dumps(model))
    close(pca("transform", write(long_table(["1.0", "1.10", "2.500"])), "-m", "model.json").scores, fitted.scores)


DAYS, HOURS = pd.date_range("2024-03-01", periods=4), pd.date_range("2024-10-27", periods=4, freq="h", tz="UTC")
SAME_TIMES = {
    "ISO": (DAYS.strftime("%Y-%m-%d"), DAYS),
    "ambiguous": (DAYS.strftime("%d/%m/%Y"), DAYS.date),
    "compact": (DAYS.strftime("%Y%m%d"), DAYS),
    "offsets": (HOURS.strftime("%Y-%m-%dT%H:%MZ"), HOURS.tz_convert("Europe/Paris")),
    "clock": (["0:00", "1:00", "2:00", "3:00"], HOURS.time),
}


@pytest.mark.parametrize("options", [PIVOT, CATEGORICAL], ids=["pivot", "categorical"])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("spelling", SAME_TIMES)
def test_a_model_knows_its_dates_in_another_format(pca, options, order, spelling):
    text, typed = SAME_TIMES[spelling]
    first, second = [write(long_table(text)), saved(long_table(typed), "data.parquet")][::order]
    fitted = pca("reduce", first, *options, "--save-model", "model.json")
    run = pca("transform", second, "-m", "model.json")
    close(run.scores, fitted.scores)
    assert "never saw" not in run.err


STACKED_DAYS = pd.date_range("2024-03-09", periods=9)
SPELLINGS = ["%Y-%m-%d", "%d/%m/%Y", "%-m/%-d/%y", "%d-%b-%Y", "%Y-%m-%dT%H:%M:%S", "%Y%m%d", "typed"]


def spelled(days, spelling, name):
    if spelling == "typed":
        return saved(long_table(days), f"{name}.parquet")
    texts = pl.Series(days.to_numpy()).dt.strftime(spelling)  # On Windows, pandas doesn't know %-m.
    return write(long_table(pd.Index(texts.to_list())), f"{name}.csv")


@pytest.mark.parametrize("first", range(len(SPELLINGS)))
def test_stacked_files_may_spell_their_dates_differently(pca, first):
    parts = [STACKED_DAYS[:5], STACKED_DAYS[3:7], STACKED_DAYS[4:], STACKED_DAYS[2:]]
    spellings = (SPELLINGS * 2)[first:]
    mixed = [spelled(days, spellings[at], f"mixed{at}") for at, days in enumerate(parts)]
    alike = [spelled(days, spellings[0], f"alike{at}") for at, days in enumerate(parts)]
    options = ("--group-by", "key", "--cols", "x*")
    run, expected = pca("reduce", *mixed, *options), pca("reduce", *alike, *options)
    assert list(run.cells["key"]) == list(expected.cells["key"])
    close(run.scores, expected.scores)


def test_stacked_dates_that_could_be_day_or_month_first_stop_the_run(pca):
    first, second = spelled(STACKED_DAYS, "%Y-%m-%d", "a"), spelled(STACKED_DAYS[:3], "%d/%m/%Y", "b")
    says(pca("reduce", first, second, "--group-by", "key", status=1), "b.csv has dates such as", "in one way")


def test_a_level_like_a_formula_is_known_in_the_scores_file(pca):
    path = write(long_table(["=x", "+SUM(1)", "plain"]))
    fitted = pca("reduce", path, *CATEGORICAL, "--keep", "all", "--save-model", "model.json")
    assert "'=x" in set(fitted.cells["key"])
    again = pca("transform", write(fitted.cells[["key", "x0", "x1"]], "again.csv"), "-m", "model.json")
    close(again.scores, fitted.scores)


def test_an_absent_price_is_missing(summarised):
    options = ("--group-by", "date", "--pivot", "ticker", "--cols", "price", "--diff", "-q")
    run = summarised("reduce", fault("pivot-gap-is-zero.csv"), *options)
    close(run.summary["variance_ratio"][0], 0.8815, 1e-4)
    says(run, "no row for 3 of its 90 cells", "missing for price")


@pytest.mark.parametrize(
    ("kind", "options", "fill"),
    [
        ("counts", (), 0),
        ("prices", (), np.nan),
        ("whole prices", (), np.nan),
        ("changes", (), np.nan),
        ("prices", ("--agg", "sum"), 0),
        ("prices", ("--agg", "x0=sum"), 0),
        ("prices", ("--agg", "count"), 0),
    ],
)
def test_what_an_absent_cell_becomes(pca, kind, options, fill):
    random = np.random.default_rng(0)
    prices = np.repeat([300, 5000, 80], 6) + random.normal(0, 5, 18)
    values = {"counts": random.poisson(3, 18), "prices": prices, "whole prices": prices.round()}
    table = long_table([*"pqr"]).assign(x0=values.get(kind, random.integers(-9, 9, 18)))
    complete = write(pd.concat([table, table[4:5]]))
    pca("reduce", complete, *PIVOT, *options, "--save-model", "model.json")
    path = write(table[1:])
    for command in (("reduce", path, *PIVOT, *options), ("transform", path, "-m", "model.json")):
        run = pca(*command, "--keep", "all")
        close(run.table["p"][0], fill)
        says(run, "no row for 1 of its 18 cells")


@pytest.mark.parametrize(
    ("values", "options", "warns"),
    [([1, 2, 30, 4, 9, 3], (), False), ([1, 4, 5, 3, 4, 2], (), True), ([1, 4, 5, 3, 4, 2], ("--agg", "sum"), False)],
    ids=["counts", "ratings", "sum"],
)
def test_filled_cells_get_a_warning_only_if_they_may_not_be_counts(pca, values, options, warns):
    table = long_table([*"pqr"]).assign(x0=values + values[::-1] + values[2:] + values[:2])
    run = pca("reduce", write(table[1:]), *PIVOT, *options, "-q")
    assert ("found no row" in run.err) == warns


def test_an_old_model_still_fills_every_sum_with_zero(pca):
    pca("reduce", write(table := long_table([*"pqr"])), *PIVOT, "--save-model", "model.json")
    model = json.loads(Path("model.json").read_text())
    del model["steps"][0]["not_counts"]
    Path("model.json").write_text(json.dumps(model))
    assert pca("transform", write(table[1:]), "-m", "model.json", "--keep", "all").table["p"][0] == 0
