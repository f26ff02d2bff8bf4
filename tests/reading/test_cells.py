"""Numbers with something around them (signs, limits, suffixes), and missing values in text columns."""

import numpy as np
import pandas as pd
import pytest
from support import close, correlated, framed, full_svd, says, write

import pca_cli

VALUES = (correlated(40, 3) * [9, 3000, 1]).round(2)
SCORES = full_svd(VALUES)[2]


def spelled(*forms, values=VALUES):
    """A table whose first columns are written by the given functions."""
    table = framed(values).astype(object)
    for name, form in zip(table, forms, strict=False):
        table[name] = table[name].map(form)
    return table


def german(number):
    return f"{number:,.2f}".translate({ord(","): ".", ord("."): ","})


@pytest.mark.parametrize("block", [None, 200])
@pytest.mark.parametrize(
    ("forms", "sep"),
    [
        (("{}%".format, "${:,.2f}".format), ","),
        (("{} %".format, lambda x: f"{'-' * (x < 0)}£{abs(x):,.2f}", "R$ {}".format), "\t"),
        (("{}%".format, "USD {}".format, "{} EUR".format), ","),
        ((lambda x: german(x) + "\u00a0%", lambda x: german(x) + " €", german), ";"),
    ],
)
def test_one_sign_throughout(pca, blocks_of, forms, sep, block):
    blocks_of(block)
    run = pca("reduce", write(spelled(*forms), sep=sep))
    close(run.scores, SCORES)
    says(run, "without the % sign: x0")


def test_whole_dollars_have_thousands(summarised):
    run = summarised("reduce", write('a,b\n"$29,280",1\n"$1,500",7\n$20,4\nNA,3\n0,2\n'))
    close(run.summary["mean"], [7700, 3.5])


@pytest.mark.parametrize("row", [2, 35])
@pytest.mark.parametrize(("column", "cell"), [(0, "€5.5"), (0, "5.5"), (0, "5.5%"), (1, "5.5%"), (0, "$ -")])
def test_mixed_signs_stop_the_run(pca, blocks_of, row, column, cell):
    blocks_of(200)
    table = spelled("${}".format)
    table.iloc[row, column] = cell
    says(pca("reduce", write(table), status=1), f'line {row + 2}, column "x{column}"', cell)


def test_a_model_remembers_the_signs(pca):
    pca("reduce", write(spelled("${}".format)), "--save-model", "m.json")
    close(pca("transform", "-m", "m.json", "data.csv").scores, SCORES)
    close(pca("transform", "-m", "m.json", write(VALUES)).scores, SCORES)
    says(pca("transform", "-m", "m.json", write(spelled("€{}".format)), status=1), '"x0"', "€", "$")


@pytest.mark.parametrize(("rule", "low", "high"), [("0.5", 0.2, 90), ("0", 0, 90), ("missing", np.nan, np.nan)])
@pytest.mark.parametrize("decimal", ".,")
def test_below_limit(pca, rule, low, high, decimal):
    values, table = VALUES.copy(), spelled(str, str, str)
    values[[0, 30], 0], table.iloc[[0, 30], 0] = low, ["<0.4", "< 0.4"]
    values[5, 2], table.iloc[5, 2] = high, ">90"
    path = write(table.to_csv(index=False, sep=";").replace(".", decimal))
    says(pca("reduce", path, status=1), "line 2", "--below-limit 0.5")
    run = pca("reduce", path, "--below-limit", rule, "--missing", "drop", "--save-model", "m.json")
    close(run.scores, full_svd(values[~np.isnan(values).any(axis=1)])[2])
    says(run, "--below-limit")
    assert pca("transform", "-m", "m.json", path).out == run.out


@pytest.mark.parametrize("suffix", [" b", "#", " kg", "kg", "°C", " m2", " µg/m3", " (3.4)", " ± 0.3", "*"])
def test_ignore_suffix(pca, suffix):
    table = spelled(lambda x: f"{x}{suffix}").assign(day="2024-01-05", at="12:30", street="5 Long Meadow Lane")
    path = write(table)
    says(pca("reduce", path), "warning", "x0", "--ignore-suffix")
    run = pca("reduce", path, "--ignore-suffix")
    close(run.scores, SCORES)
    assert "warning" not in run.err


@pytest.mark.parametrize("unit", ["CAD", "Rs.", "Rp", "kr", "zł"])
def test_an_unknown_unit_before_the_numbers_gets_a_warning(pca, unit):
    table = spelled(str)
    amounts = [f"{unit} {1000 + 7.25 * at:,.2f}" for at in range(len(table))]
    says(pca("reduce", write(table.assign(price=amounts)), "-q"), "warning", "price", amounts[0])


@pytest.mark.parametrize("label", ["Lot {}", "Item 2.1{}", "Fig. 1.{}", "A{}.25"])
def test_labels_with_numbers_get_no_such_warning(pca, label):
    table = spelled(str)
    assert pca("reduce", write(table.assign(name=[label.format(at % 9) for at in range(len(table))])), "-q").err == ""


def test_a_flagged_gap(summarised):
    run = summarised("reduce", write("a\tb\n1 b\t2\n: c\t3\n4\t1 p\n:\t2\n7\t9\n"), "--ignore-suffix", "--na", ":")
    close(run.summary["mean"], [4, 4])


def test_labels_that_start_with_a_digit_get_no_warning(pca):
    table = framed(VALUES).assign(place=["1st", "2nd", "3rd", "4th"] * 10, room=["1A", "2B", "3A", "4C"] * 10)
    assert "warning" not in pca("reduce", write(table.assign(band=["(5,9]", "(9,20]", "(20,30]", "(30,40]"] * 10))).err


@pytest.mark.parametrize(
    ("sex", "gap", "options", "rows"),
    [
        ("NA", "NA", [], 3),
        ('"NA"', "NA", [], 4),
        ("NA", "", [], 4),
        ("Na", "NA", [], 4),
        ('"NA"', "", ["--na", "NA"], 3),
        ("unknown", "", ["--na", "unknown"], 3),
    ],
)
def test_missing_in_a_text_column(pca, sex, gap, options, rows):
    path = write(f"sex,a,b,c\nf,1,2,{gap}\nm,4,1,2\n{sex},3,3,1\nf,9,2,5\n")
    options = [*options, "--cols", "a,b", "--keep", "sex"]
    assert len(pca("reduce", path, *options, "--filter", "notna(sex)").table) == rows
    assert pca("reduce", path, *options).cells["sex"][2] == sex.strip('"')


def test_signs_in_a_dataframe():
    result = pca_cli.reduce(pd.DataFrame({"a": ["5%", "7.5%", "1%"], "b": [1.0, 2.0, 6.0]}))
    close(result.summary["mean"], [4.5, 3])
