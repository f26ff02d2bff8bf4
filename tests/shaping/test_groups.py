"""--group-by and --pivot, against pandas."""

import numpy as np
import pandas as pd
import pytest
from shaping_tables import mixed_table
from support import close, write


@pytest.mark.parametrize("block", [None, 400])
@pytest.mark.parametrize("function", ["sum", "mean", "min", "max", "count", "std", "median"])
def test_groups_match_pandas(pca, blocks_of, function, block):
    blocks_of(block)
    table = mixed_table(150).assign(v=lambda table: table["v"] + 1e6)
    table.loc[(table["kind"] == "a") & (table["x"] == 1), "y"] = np.nan
    groups = table.groupby(["kind", "x"], dropna=False)[["y", "v"]]
    expected = (groups.sum(min_count=1) if function == "sum" else groups.agg(function)).reset_index()
    options = (
        "--group-by",
        "kind,x",
        "--cols",
        "y,v",
        "--agg",
        function,
        "--missing",
        "skip",
        "--keep",
        "all",
    )
    pd.testing.assert_frame_equal(pca("reduce", write(table), *options).table.iloc[:, :4], expected, rtol=1e-8)


@pytest.mark.parametrize("block", [None, 400])
@pytest.mark.parametrize("function", ["sum", "mean", "count"])
def test_pivots_match_pandas(pca, blocks_of, function, block):
    blocks_of(block)
    table = mixed_table(60).dropna(subset=["x", "kind"])
    expected = table.groupby(["kind", "x"])["v"].agg(function).unstack(fill_value=None if function == "mean" else 0)
    options = ("--group-by", "kind", "--pivot", "x", "--agg", function, "--missing", "mean", "--keep", "all")
    found = pca("reduce", write(table), *options, "--cols", "v").table.set_index("kind").iloc[:, :-2]
    assert list(found) == [str(int(value)) for value in expected]
    close(found, expected)


def test_pivot_names_and_exclusions(summarised):
    options = ("--group-by", "x", "--pivot", "odd name", "--missing", "mean")
    path = write(mixed_table())
    assert summarised("reduce", path, *options, "--cols", "v", "--exclude", "2").summary["columns"] == [
        "1",
        "3",
    ]
    assert summarised("reduce", path, *options, "--exclude", "*_3,v_1").summary["columns"] == [
        "y_1",
        "y_2",
        "v_2",
    ]
    counted = summarised("reduce", path, *options, "--cols", "kind", "--agg", "count").summary
    close(np.sum(counted["mean"]) * counted["rows"]["groups"], mixed_table()["kind"].count())


def test_functions_by_column(pca):
    table = mixed_table()
    options = (
        "--group-by",
        "odd name",
        "--cols",
        "x,v",
        "--agg",
        "max",
        "--agg",
        "V=mean",
        "--agg",
        "v=std",
        "--keep",
        "all,",
    )
    found = pca("reduce", write(table), *options[:-1], "x:v_std").table
    expected = table.groupby("odd name").agg(x=("x", "max"), v_mean=("v", "mean"), v_std=("v", "std"))
    close(found[list(expected)], expected)


@pytest.mark.parametrize("block", [None, 10])
@pytest.mark.parametrize(
    ("keys", "ordered"),
    [
        (["10", "7", "007", "", "9", "7.0"], ["007", "7", "9", "10", ""]),
        (["é", "e\u0301", "NA", "b"], ["NA", "b", "é"]),
        (["10:00", "9:30", "1:00 PM"], ["9:30", "10:00", "1:00 PM"]),
        (["01/02/2024", "13/01/2024", "02/01/2024"], ["02/01/2024", "13/01/2024", "01/02/2024"]),
    ],
)
def test_keys(pca, blocks_of, block, keys, ordered):
    blocks_of(block)
    path = write("key,v\n" + "".join(f"{key},{at**3 + 1.5}\n" for at, key in enumerate(keys * 5)))
    assert list(pca("reduce", path, "--group-by", "key").cells["key"]) == ordered


@pytest.mark.parametrize("block", [None, 30, 70])
@pytest.mark.parametrize("name", ["data.csv", "data.parquet"])
def test_a_key_given_to_na_is_missing_in_every_block(pca, blocks_of, name, block):
    blocks_of(block)
    keys = ["1", "-999", "2", "0"] * 8 + ["1.5", "-999.0", "-0.0"]
    table = pd.DataFrame({"key": keys, "v": np.arange(35) % 6})
    table.astype(float).to_parquet(name) if name.endswith("parquet") else write(table)
    found = pca("reduce", name, "--group-by", "key", "--na", "-999", "--agg", "count", "--keep", "v").table
    close(found[["key", "v"]], [[0, 9], [1, 8], [1.5, 1], [2, 8], [np.nan, 9]])


def test_files_that_disagree_on_a_keys_type(pca):
    pd.DataFrame({"key": [1, 2, 10], "v": [1, 5, 2]}).to_parquet("a.parquet")
    found = pca("reduce", "a.parquet", write("key,v\n2.0,10\n3,20\n"), "--group-by", "key", "--keep", "v").table
    close(found[["key", "v"]], [[1, 1], [2, 15], [3, 20], [10, 2]])


@pytest.mark.parametrize("function", ["sum", "mean", "std", "median"])
def test_a_pivot_aggregates_a_kept_column_for_each_group(pca, blocks_of, function):
    blocks_of(2000)
    table = mixed_table(200).dropna(subset=["kind"])
    options = ("--group-by", "kind", "--pivot", "odd name", "--cols", "v", "--keep", "y,v", "--agg", function)
    found = pca("reduce", write(table), *options).table
    close(found[["y", "v"]], table.groupby("kind")[["y", "v"]].agg(function))


@pytest.mark.parametrize("block", [None, 9_000])
def test_many_groups_of_three_keys(pca, blocks_of, block):
    blocks_of(block)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "name": [f"a long shared start {n % 2} and then é{n}" for n in rng.integers(0, 2500, 6000)],
            "sign": rng.choice(["a", "ab", "b"], 6000),
            "x": rng.normal(size=6000).round(2),
            "v": rng.normal(size=6000),
        }
    )
    expected = table.assign(side=table["x"] // 2).query("v > -1").groupby(["sign", "name", "side"])["v"].sum()
    options = ("--derive", "side = x // 2", "--filter", "v > -1", "--group-by", "sign,name,side", "--cols", "v")
    found = pca("reduce", write(table), *options, "--keep", "v").table.iloc[:, :4]
    pd.testing.assert_frame_equal(found, expected.reset_index(), check_dtype=False)


def test_sums_do_not_depend_on_the_threads(pca, blocks_of):
    blocks_of(2000)
    options = (write(mixed_table(600)), "--group-by", "kind", "--cols", "y,v", "--keep", "all")
    assert pca("reduce", *options, "--jobs", 1).out == pca("reduce", *options, "--jobs", 4).out


@pytest.mark.parametrize("pivot", [[], ["--pivot", "odd name"]])
def test_fit_on_tests_the_aggregated_values(summarised, pivot):
    table = mixed_table()
    options = ("--group-by", "x", *pivot, "--cols", "v", "--agg", "mean", "--missing", "mean", "--fit-on", "y > 0")
    fitted = summarised("reduce", write(table), *options).summary["rows"]["fitted"]
    assert fitted == (table.groupby("x", dropna=False)["y"].mean() > 0).sum()
