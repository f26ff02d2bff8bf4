"""--derive and --filter, against pandas."""

import random
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shaping_tables import mixed_table
from support import says, write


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


ANSWERS = "tv,radio,x,v\nyes,No,1,1\n,yes,,5\nno,,3,2\nyes,YES,,7\n"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("(tv == 'yes') * 1", ["1", "", "0", "1"]),
        ("tv != 'yes'", ["false", "", "true", "false"]),
        ("tv not in ['no'] ", ["true", "", "false", "true"]),
        ("x in [1, 2]", ["true", "", "false", ""]),
        ("0 < x < 2", ["true", "", "false", ""]),
        ("not contains(tv, 'e')", ["false", "", "true", "false"]),
        ("tv == radio", ["false", "", "", "false"]),
        ("not tv", ["false", "", "true", "false"]),
        ("tv == True", ["true", "", "false", "true"]),
        ("tv + '!'", ["yes!", "", "no!", "yes!"]),
        # The result is known wherever the missing cell could not change it.
        ("tv or radio", ["true", "true", "", "true"]),
        ("tv and radio", ["false", "", "false", "true"]),
        ("notna(x) and x > 2", ["false", "false", "true", "false"]),
        ("tv == ''", ["false", "true", "false", "false"]),
        ("tv + radio", ["1", "", "", "2"]),
        ("2 * tv - 1", ["1", "", "-1", "1"]),
    ],
)
def test_a_value_derived_from_a_missing_cell_is_missing(derived, expression, expected):
    assert derived(write(ANSWERS), expression) == expected


@pytest.mark.parametrize(
    ("condition", "left"), [("tv != 'yes'", [5, 2]), ("(tv == 'yes') * 1 == 0", [5, 2]), ("tv > 0", [1, 7])]
)
def test_in_a_filter_a_missing_cell_fails_each_test(shaped, condition, left):
    assert list(shaped(write(ANSWERS), "--filter", condition, "--keep", "v").table["v"]) == left


def test_a_mistyped_answer_is_named(pca):
    says(pca("reduce", write(ANSWERS + "yse,no,1,3\n"), "--derive", "t = tv * 2", status=1), "line 6", '"yse"')


@pytest.mark.parametrize(("mark", "options"), [("NA", []), ("unknown", ["--na", "unknown"])])
def test_missing_marks_in_text(pca, derived, mark, options):
    path = write(f"sex,x,v\nf,1,1\n{mark},2,5\nm,NA,2\nf,4,7\n")
    assert derived(path, "sex == 'f'", *options) == ["true", "", "false", "true"]
    for condition in ("notna(sex)", f"sex != '{mark}'"):
        assert list(pca("reduce", path, "--filter", condition, "--cols", "v", *options).cells["sex"]) == ["f", "m", "f"]
    assert pca("reduce", path, "--cols", "v", *options).cells["sex"][1] == mark


def test_sodium_is_not_the_mark_na(derived):
    assert derived(write("ion,x,v\nNa,1,1\nNA,NA,5\nK,2,2\n"), "ion == 'Na'") == ["true", "", "false"]


def test_na_is_a_value_where_no_number_column_uses_it(derived):
    assert derived(write("country,v\nZA,1\nNA,5\n,2\n"), "country == 'NA'") == ["false", "true", ""]


def test_a_filter_on_a_cells_text_drops_its_row(pca):
    path = write("mass,t,v\n1,1:00,1\n2,2:00,5\nkg,3:00,6\n4,noon,2\n3,4:00,7\n")
    options = ("--filter", "mass != 'kg'", "--filter", "t != 'noon'", "--derive", "h = hour(t)", "--keep", "v")
    assert list(pca("reduce", path, *options, "--cols", "mass,h").table["v"]) == [1, 5, 7]


@pytest.mark.parametrize("name", ["data.csv", "data.parquet"])
@pytest.mark.parametrize("symbol", ["<", "<=", "==", "!=", ">", ">="])
def test_long_whole_numbers_compare_exactly(shaped, name, symbol):
    start = 1_700_000_000_000_000_000
    table = pd.DataFrame({"t": start + np.arange(5), "u": start + np.arange(5)[::-1], "v": [1, 5, 2, 7, 3]})
    table["minus"] = -table["t"]
    table.to_parquet(name) if name.endswith("parquet") else write(table)
    for condition in ("t {} %d", "%d {} t", "minus {} -%d"):
        condition = condition.format(symbol) % (start + 2)
        assert list(shaped(name, "--filter", condition, "--keep", "v").table["v"]) == list(table.query(condition)["v"])
    for condition in (f"t {symbol} u", f"t not in [{start + 1}, 7]"):
        assert list(shaped(name, "--filter", condition, "--keep", "v").table["v"]) == list(table.query(condition)["v"])


def test_ordered_categories_compare_by_their_order(pca, shaped):
    def grades(*values):
        return pd.Categorical(values, ["low", "medium", "high"], ordered=True)

    table = pd.DataFrame(
        {"grade": grades("high", "low", None, "medium"), "goal": grades(*["medium"] * 4), "v": [1, 5, 2, 7]}
    )
    table.to_parquet("data.parquet")
    for condition in ("grade >= 'medium'", "'high' > grade", "grade > goal", "grade != 'low'"):
        found = shaped("data.parquet", "--filter", condition, "--keep", "v").table
        assert list(found["v"]) == list(table.query(condition)["v"])
    says(shaped("data.parquet", "--filter", "grade > 'top'", status=1), '"top"', "low, medium, high")
    assert list(pca("reduce", "data.parquet", "--group-by", "grade").cells["grade"]) == ["low", "medium", "high", ""]


def test_derived_columns_are_held_only_while_needed(pca):
    path = write(pd.DataFrame({"d0": np.arange(20_000) % 7, "v": np.arange(20_000) % 5}))
    chain = [word for n in range(600) for word in ("--derive", f"d{n + 1} = d{n} + 1", "--derive", f"u{n} = v * {n}")]
    tracemalloc.start()
    try:
        found = pca("reduce", path, *chain, "--cols", "v,d600", "--keep", "d600").table
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert list(found["d600"][:3]) == [600, 601, 602]
    assert peak < 600 * 20_000 * 8 / 2
