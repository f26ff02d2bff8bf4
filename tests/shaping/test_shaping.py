"""Expressions, column choice, groups and pivots, against pandas."""

import random
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import close, says, write


def mixed_table(rows=90, seed=0):
    rng = np.random.default_rng(seed)

    def with_gaps(values):
        return pd.Series(values).mask(rng.random(rows) < 0.15)

    return pd.DataFrame(
        {
            "n": np.arange(rows),
            "x": with_gaps(rng.integers(-4, 5, rows)),
            "y": with_gaps(rng.normal(size=rows).round(1)),
            "odd name": rng.integers(1, 4, rows),
            "kind": with_gaps(rng.choice(["a", "b", "c c"], rows)),
            "flag": rng.random(rows) < 0.5,
            "v": rng.normal(size=rows),
        }
    )


def random_condition(rng, depth):
    def amount(depth):
        if depth == 0 or rng.random() < 0.4:
            return rng.choice(["x", "y", "`odd name`", "-x"])
        other = rng.choice([f"{rng.choice('+-*')} {amount(depth - 1)}", "/ 4", "// 2", "% 3", "** 2", "+ 1.5"])
        return rng.choice(["{}", "({})", "abs({})"]).format(f"{amount(depth - 1)} {other}")

    if depth == 0:
        return rng.choice(
            [
                f"{amount(2)} {rng.choice(['<', '<=', '>', '>=', '==', '!='])} {rng.choice([amount(1), '1', '-0.5'])}",
                f"-2 < {amount(1)} <= 2",
                f"x {rng.choice(['in', 'not in', '==', '!='])} [1, -2, 3]",
                f"kind {rng.choice(['in', 'not in'])} ('a', \"c c\")",
                f"kind {rng.choice(['==', '!='])} 'b'",
                rng.choice(["flag", "flag == False", "x != x"]),
            ]
        )
    left, right = random_condition(rng, depth - 1), random_condition(rng, rng.randrange(depth))
    return rng.choice(["{}", "({})", "not ({})", "~({})"]).format(
        f"{left} {rng.choice(['and', 'or', '&', '|'])} {right}"
    )


@pytest.fixture
def shaped(pca):
    """The rows and columns after shaping, however few, by way of a model of the column v."""
    pca("reduce", write("v\n1\n2\n4\n", "train.csv"), "--save-model", "v.json")
    return lambda path, *options, status=0: pca("transform", path, "-m", "v.json", *options, status=status)


@pytest.mark.parametrize("seed", range(6))
def test_filters_select_what_pandas_does(shaped, blocks_of, seed):
    blocks_of(900 if seed % 2 else None)
    table, rng = mixed_table(seed=seed), random.Random(seed)
    write(table)
    for _ in range(25):
        condition = random_condition(rng, rng.randrange(3))
        expected = list(table.query(condition, engine="python")["n"])
        run = shaped("data.csv", "--filter", condition, status=0 if expected else 1)
        assert not expected or list(run.table["n"]) == expected, condition


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("minutes(t)", ["300", "1020", "5"]),
        ("hour(t)", ["5", "17", "0"]),
        ("date(d)", ["2024-03-01", "2024-03-14", ""]),
        ("date(d, '%d/%m/%Y') - date('2024-02-28')", ["2", "15", ""]),
        ("year(d) * 10000 + month(d) * 100 + day(d)", ["20240301", "20240314", ""]),
        ("weekday(d)", ["4", "3", ""]),
        ("log(x)", ["", "0", "4.605170185988092"]),
        ("log10(x) + log1p(0) + sqrt(x)", ["", "1", "12"]),
        ("1 / x", ["", "1", "0.01"]),
        ("1 / (1 / x)", ["", "1", "100"]),
        ("round(x / 3, 1) + floor(-0.5) + round(2.5)", ["1", "1.3", "34.3"]),
        ("-2 ** 2 + 2 ** 3 ** 2 + 2 ** -1", ["508.5"] * 3),
        ("isna(d)", ["false", "false", "true"]),
        ("notna(log(x))", ["false", "true", "true"]),
        ("contains(Nº, '.*')", ["false", "true", "false"]),
        ("startswith(lower(Nº), 'é') or endswith(Nº, '*')", ["true", "true", "false"]),
        ("Nº + '!'", ["Éa!", "b.*!", "c!"]),
    ],
)
def test_functions(pca, expression, expected):
    path = write(
        "t,d,x,Nº\n05:00 - 05:30,01/03/2024,0,Éa\n5:00 PM,14/03/2024 10:30,1,b.*\n2024-01-01T00:05:30Z,,100,c\n"
    )
    assert list(pca("reduce", path, "--derive", f"new = {expression}", "--cols", "x").cells["new"]) == expected


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%-m/%-d/%Y",
        "%d.%m.%Y",
        "%Y/%m/%d",
        "%d %b %Y",
        "%B %d, %Y",
        "%Y%m%d",
        "%d-%b-%y",
        "%Y-%m-%dT%H:%M:%S+01:00",
    ],
)
def test_dates_compare_as_dates(shaped, form):
    days = pd.date_range("2023-12-20", periods=100)
    path = write(pd.DataFrame({"n": range(100), "when": days.strftime(form), "v": np.arange(100) % 7}))
    assert list(shaped(path, "--filter", "'2024-01-30' < when <= '2024-02-02'").table["n"]) == [42, 43, 44]
    assert list(shaped(path, "--filter", "when in ['2024-01-30', '2023-12-20']").table["n"]) == [0, 41]


def test_ambiguous_dates_are_asked_about(shaped):
    path = write("when,v\n01/02/2024,1\n03/01/2024,5\n")
    says(
        shaped(path, "--filter", "when > '2024-01-15'", status=1),
        "date(when, '%d/%m/%Y')",
        "date(when, '%m/%d/%Y')",
    )
    assert list(shaped(path, "--filter", "date(when, '%d/%m/%Y') > '2024-01-15'").table["when"]) == ["01/02/2024"]


@pytest.mark.parametrize(
    ("options", "left"),
    [
        (["--filter", "t < '10:00'"], ["0:15", "4:30", "9:00"]),
        (["--drop-time", "t=00:15–04:30"], ["4:30", "9:00", "11:30 PM"]),
        (["--drop-time", "T=23:00-04:30"], ["4:30", "9:00"]),
        (["--drop-time", "t=04:00-05:00", "--drop-time", "t=22:00-24:00"], ["0:15", "9:00"]),
    ],
)
def test_clock_times(shaped, options, left):
    assert list(shaped(write("t,v\n0:15,1\n4:30,5\n9:00,2\n11:30 PM,3\n"), *options).table["t"]) == left


def test_a_bad_cell_matters_only_in_a_row_that_stays(shaped):
    path = write("kind,t,x,v\na,1:00,1,1\nb,noon,oops,oops\na,2:00,5,2\na,3:00,7,4\n")
    for options in (
        ["--filter", "kind == 'a'"],
        ["--filter", "x > 0 and minutes(t) > 0 and kind != 'b'"],
        ["--filter", "x != 'oops'"],
    ):
        assert len(shaped(path, *options).table) == 3
    says(shaped(path, "--filter", "x > 0", status=1), "line 3", "oops")
    says(shaped(path, "--drop-time", "t=00:00-01:30", status=1), "line 3")


@pytest.mark.parametrize(
    ("condition", "status", "phrase"),
    [
        ("__import__('os').system('touch made')", 2, "no methods"),
        ("open('made', 'w')", 2, "no function"),
        ("x = 1", 2, "=="),
        ("odd name > 1", 2, "backticks"),
        ("x >", 2, "ends too soon"),
        ("kind == 'a", 2, "never closed"),
        ("(" * 101 + "x" + ")" * 101 + " > 0", 2, "100 deep"),
        ("-" * 5000 + "x > 0", 2, "100 deep"),
        ("x > 0 or " * 1200 + "x > 0", 2, "10,000"),
        ("kimd == 'a'", 1, 'Did you mean "kind"'),
        ("kind > 1", 1, "is text"),
        ("x + 1", 1, "condition"),
        ("kind == 'z'", 1, '"c c"'),
    ],
)
def test_bad_filters(pca, condition, status, phrase):
    says(pca("reduce", write(mixed_table()), "--filter", condition, status=status), phrase)
    assert not Path("made").exists()


def test_long_and_deep_expressions_within_the_limits(shaped):
    table = mixed_table()
    for condition in (
        "+".join(["x"] * 4000) + " > 0",
        "(" * 99 + "x" + ")" * 99 + " > 0",
        "1*(" * 98 + "x" + ")" * 98 + " > 0",
    ):
        assert len(shaped(write(table), "--filter", condition).table) == (table["x"] > 0).sum()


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


def test_long_ids_and_times_of_day_are_compared_exactly(shaped):
    path = write("id,when,v\n1234567890123456789,2024-03-02 10:00,1\n1234567890123456788,2024-03-02 12:00,5\n")
    for condition in ("id != 1234567890123456789", "id in [1234567890123456788]", "when > '2024-03-02 11:00'"):
        assert list(shaped(path, "--filter", condition).table["when"]) == ["2024-03-02 12:00"]
    assert len(shaped(path, "--filter", "date(when) <= '2024-03-02'").table) == 2
