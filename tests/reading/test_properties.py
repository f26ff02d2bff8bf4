"""Seeded properties of reading: how a table is saved, stacked or padded changes no score."""

import os

import numpy as np
import pandas as pd
import pytest
from support import close, correlated, framed, full_svd, write

TEXT_DIALECTS = {
    "comma.csv": (",", ".", ""),
    "american.csv": (",", ".", ","),
    "quoted_commas.csv": (",", ",", ""),
    "semicolon.csv": (";", ".", ""),
    "german.csv": (";", ",", "."),
    "french.csv.gz": (";", ",", "\u00a0"),
    "tab.tsv": ("\t", ".", ""),
    "tab_commas.tsv": ("\t", ",", "."),
    "tab_thousands.tsv": ("\t", ".", ","),
    "spaces.txt": (" ", ".", ""),
}
FORMATS = [*TEXT_DIALECTS, "data.parquet", "data.feather", "data.xlsx", "data.jsonl", "data.dta"]


def table_of(seed, places):
    """With three places and small values, no cell shows which mark is the decimal one."""
    size = 3 if places == 3 else 900
    return framed((correlated(30, 3, seed) * size + 8 * size).round(places))


def saved(table, name, places):
    if name in TEXT_DIALECTS:
        sep, decimal, thousands = TEXT_DIALECTS[name]
        marks = {ord("."): decimal, ord(","): thousands}
        cells = table.map(lambda cell: cell if isinstance(cell, str) else f"{cell:,.{places}f}".translate(marks))
        cells.to_csv(name, sep=sep, index=False)
    else:
        writers = {
            "parquet": table.to_parquet,
            "feather": table.to_feather,
            "xlsx": lambda path: table.to_excel(path, index=False),
            "jsonl": lambda path: table.to_json(path, orient="records", lines=True),
            "dta": lambda path: table.to_stata(path, write_index=False),
        }
        writers[name.rpartition(".")[2]](name)
    return name


def right_or_asks(run, expected, may_ask):
    if run.status and may_ask:
        assert "--decimal" in run.err
    else:
        close(run.scores, expected)


@pytest.mark.parametrize("first", FORMATS)
def test_one_table_in_any_two_formats(pca, first):
    random = np.random.default_rng(FORMATS.index(first))
    table = table_of(FORMATS.index(first), 2)
    scores = full_svd(table.to_numpy())[2]
    close(pca("reduce", saved(table, first, 2), "--save-model", "m.json").scores, scores)
    others = [name for name in FORMATS if name != first]
    for later in random.choice(others, 3, replace=False):
        close(pca("transform", "-m", "m.json", saved(table, later, 2)).scores, scores)
        top, bottom = saved(table[:20], first, 2), saved(table[20:].reset_index(drop=True), later, 2)
        close(pca("reduce", top, bottom).scores, scores)


@pytest.mark.parametrize("first", TEXT_DIALECTS)
def test_no_file_turns_the_decimal_mark_of_another_into_thousands(pca, first):
    large, small = table_of(0, 2), table_of(1, 3)
    saved(large, first, 2)
    pca("reduce", first, "--save-model", "m.json")
    expected = pca("transform", "-m", "m.json", saved(small, "data.parquet", 3)).scores
    for later in TEXT_DIALECTS:
        run = pca("transform", "-m", "m.json", saved(small, later, 3), status=(0, 1))
        right_or_asks(run, expected, may_ask=later != "comma.csv")


@pytest.mark.parametrize("name", ["comma.csv", "semicolon.csv", "german.csv", "tab.tsv", "data.xlsx"])
@pytest.mark.parametrize("places", [0, 2, 3])
def test_an_unused_column_changes_no_number(pca, name, places):
    table, random = table_of(places, places), np.random.default_rng(places)
    plain = pca("reduce", saved(table, name, places), status=(0, 1))
    for cells in (["2,5", "3", "1"], ["2.5", "1.25"], ["1.234,5", "7"], ["1,234.5", "NA"], ["12%", "$3"]):
        padded = saved(table.assign(other=random.choice(cells, 30)), name, places)
        run = pca("reduce", padded, "--cols", "x0:x2", status=plain.status)
        if not plain.status:
            close(run.scores, plain.scores, 1e-12)


@pytest.mark.parametrize("sep", ",;\t|")
@pytest.mark.parametrize("usual", ["{:.0f}", "{:.3f}", "{:.2f}", "{:.1f}%"])
def test_a_late_row_is_read_as_an_early_one_or_stops(pca, blocks_of, sep, usual):
    blocks_of(300)
    values = np.random.default_rng(0).uniform(10, 900, (80, 2))
    rows = [sep.join(map(usual.format, row)) for row in values]
    for cell in ("47.931", "567", "0.25", '"1,234"', '"2,5"', "OVER", "12%"):
        odd = sep.join([cell, usual.format(50)])
        early, late = (
            pca("reduce", write("\n".join([f"a{sep}b", *rows[:at], odd, *rows[at:]])), status=(0, 1)) for at in (3, 70)
        )
        if not late.status:
            assert not early.status, cell
            close(np.delete(late.scores, 70, axis=0), np.delete(early.scores, 3, axis=0))


def test_many_small_files_are_each_read_as_they_are_alone(pca):
    tables = [table_of(seed, 3 if seed == 5 else 2) for seed in range(8)]
    names = [f"{at}.csv" for at in range(8)]
    for at, table in enumerate(tables):
        os.replace(saved(table, "semicolon.csv", 3) if at == 5 else saved(table, "german.csv", 2), names[at])
    assert "5.csv" in pca("reduce", *names, status=1).err
    del names[5], tables[5]
    close(pca("reduce", *names).scores, full_svd(pd.concat(tables).to_numpy())[2])
