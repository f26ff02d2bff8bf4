"""Every output format and dialect, and reading each of them back."""

import csv
import io
import json
import os
import threading
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import close, correlated, framed, full_svd, not_on_windows, says, write

from pca_cli.options import OutputOptions
from pca_cli.write.files import Outputs
from pca_cli.write.writers import delimited
from pca_cli.write.writers.tables import OutputBlock, open_table

VALUES = correlated(30, 3)
READERS = {
    "s.pq": pd.read_parquet,
    "s.PARQUET": pd.read_parquet,
    "s.arrow": pd.read_feather,
    "s.feather": pd.read_feather,
    "s.jsonl": lambda path: pd.read_json(path, lines=True, precise_float=True),
    "s.ndjson.gz": lambda path: pd.read_json(path, lines=True, precise_float=True),
    "s.xlsx": lambda path: pd.read_excel(path, engine="openpyxl"),
    "s.tsv.bz2": lambda path: pd.read_csv(path, sep="\t"),
    "s.out": pd.read_csv,
    "s": pd.read_csv,
}


@pytest.mark.parametrize("name", READERS)
def test_the_name_chooses_the_format(pca, blocks_of, name):
    blocks_of(400)
    names = [f'é "{at}"' for at in range(30)]
    pca("reduce", write(framed(VALUES).assign(**{"^name$": names})), "-o", name)
    found = READERS[name](name)
    assert list(found["^name$"]) == names
    close(found[["PC1", "PC2"]], full_svd(VALUES)[2])


@pytest.mark.parametrize("suffix", ["json", "xlsm", "xls", "xlsb", "ods", "zip", "sav", "dta", "npz", "parquet.gz"])
def test_names_that_are_refused(pca, suffix):
    says(pca("reduce", write(VALUES), "-o", "s." + suffix, status=1), "Name it .")
    assert os.listdir() == ["data.csv"]


def test_npy_holds_scores_alone(pca):
    path = write(framed(VALUES).assign(name="a"))
    pca("reduce", path, "-o", "s.npy", "--save-model", "m.json")
    close(np.load("s.npy"), full_svd(VALUES)[2])
    for command in (
        ["reduce", path, "--diagnostics"],
        ["reduce", path, "--keep", "name"],
        ["check", path, "-m", "m.json"],
    ):
        says(pca(*command, "-o", "x.npy", status=1), "only scores")
    says(pca("reduce", path, "--loadings", "x.npy", status=1), "only scores")
    assert not Path("x.npy").exists()


@not_on_windows("mkfifo")
def test_npy_into_a_pipe(pca):
    os.mkfifo("s.npy")
    received = []
    reader = threading.Thread(target=lambda: received.append(Path("s.npy").read_bytes()), daemon=True)
    reader.start()
    pca("reduce", write(VALUES), "-o", "s.npy")
    reader.join()
    close(np.load(io.BytesIO(received[0])), full_svd(VALUES)[2])


DIALECTS = [
    ("s.csv", ["--out-decimal", ",", "--precision", 3]),
    ("s.csv", ["--out-decimal", ",", "--out-sep", ",", "--precision", 3]),
    ("s.tsv", ["--out-decimal", ",", "--precision", 3]),
    ("s.csv", ["--out-sep", ";", "--precision", 3]),
    ("s.csv", ["--out-sep", "space"]),
    ("s.csv.zst", ["--out-sep", "|", "--out-decimal", ","]),
    ("s.csv", ["--vector", "v", "--out-decimal", ","]),
    ("s.tsv", ["--vector", "v"]),
    *((name, []) for name in ("s.csv", "s.xlsx", "s.jsonl", "s.parquet", "s.arrow", "s.npy")),
]


@pytest.mark.parametrize(("name", "options"), DIALECTS)
@pytest.mark.parametrize(("k", "keep"), [(1, "none"), (2, "none"), (2, "note")])
def test_pca_reads_back_what_it_writes(pca, name, options, k, keep):
    # Every score has two digits before the mark, so that 20,298 could be read either way.
    signs = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]] * 3)
    values = signs * [70.123, 20.298] * np.repeat([1, 1.1, 0.9], 4)[:, None]
    table = framed(values).assign(note=["a b", "c;d", "", "1.5"] * 3)
    pca("reduce", write(table), "--scale", "none", "-k", k, "--save-model", "m.json")
    table.loc[[0, 5, 10, 11], "x0"] = np.nan
    keeping = [] if name == "s.npy" else ["--keep", keep]
    pca("transform", write(table), "-m", "m.json", "-o", name, *keeping, *options)
    rebuilt = pca("reconstruct", name, "-m", "m.json").table
    close(rebuilt["x0"], table["x0"], 1e-3)


def test_fixed_decimals_are_rounded_as_python_does(pca):
    random = np.random.default_rng(0)
    numbers = np.concatenate(
        (random.normal(size=300) * 10.0 ** random.integers(-8, 6, 300), np.arange(-200, 200) / 200)
    )
    for places in (0, 2, 3, 7, 12, 25):
        for scale in (1, 1e200):
            text = delimited.Delimited(",", ".", places).rows(["a"], OutputBlock([], numbers[:, None] * scale))
            assert text.data.decode().split() == [f"{number:z.{places}f}" for number in numbers * scale]


def test_text_that_pca_places_starts_no_formula(pca):
    table = pd.DataFrame(VALUES, columns=["=1+1", "-log(p)", "-5"]).assign(**{"@kept": "=2+2"})
    run = pca("reduce", write(table), "-k", 3, "--loadings", "l.csv", "--save-model", "m.json", "-o", "s.csv")
    assert list(pd.read_csv("l.csv")["column"]) == ["'=1+1", "'-log(p)", "-5"]
    assert Path("s.csv").read_text().startswith("@kept,PC1,PC2,PC3\n'=2+2,")
    rebuilt = pca("reconstruct", "s.csv", "-m", "m.json")
    assert next(csv.reader(io.StringIO(rebuilt.out))) == ["'=1+1", "'-log(p)", "-5", "@kept"]
    close(pca("transform", write(rebuilt.out, "r.csv"), "-m", "m.json").scores, pd.read_csv("s.csv").iloc[:, 1:])
    table.iloc[0, 0] = 500
    run = pca("check", write(table), "-m", "m.json", status=(0, 3))
    assert run.cells["cause"][0].startswith("'")
    pca("show", "m.json", "--table", "loadings", "-o", "l.jsonl")
    assert json.loads(Path("l.jsonl").read_text().splitlines()[0])["column"] == "=1+1"


def test_tables_in_one_workbook(pca):
    pca("reduce", write(VALUES), "--tables", "t.xlsx")
    sheets = pd.read_excel("t.xlsx", sheet_name=None, engine="openpyxl")
    close(sheets["variance"]["eigenvalue"], full_svd(VALUES)[0])
    close(sheets["loadings"].iloc[:, 1:].T, full_svd(VALUES)[1])


@pytest.mark.parametrize("name", ["out.parquet", "out.arrow", "out.jsonl.gz", "out"])
def test_a_folder_of_parts(pca, name):
    with Outputs([]) as outputs, ExitStack() as files:
        encode = open_table(outputs.claim(name, "-o", is_folder=True), OutputOptions(), files).start(["a", "b", "c"])
        for number, rows in enumerate((slice(0), slice(20), slice(20, 30))):
            encode(OutputBlock([], VALUES[rows]), number)
        outputs.publish()
    inputs = [name] if name.endswith(".parquet") else sorted(Path(name).iterdir())
    close(pca("reduce", *inputs).scores, full_svd(VALUES)[2])


def test_a_kept_column_that_changes_type(pca, blocks_of):
    blocks_of(300)
    rows = framed(VALUES).assign(tag=list(range(30))).to_dict("records")
    rows[-1]["tag"] = "007"
    path = write("".join(json.dumps(row) + "\n" for row in rows), "d.jsonl")
    says(pca("reduce", path, "--cols", "x*", "-o", "s.parquet", status=1), '"tag"', ".jsonl")
    pca("reduce", path, "--cols", "x*", "-o", "s.jsonl")
    assert [json.loads(line)["tag"] for line in Path("s.jsonl").read_text().splitlines()[-2:]] == [28, "007"]
