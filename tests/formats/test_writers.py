"""Formulas in kept text, --out-format, and tables for documents."""

import io
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from support import close, correlated, framed, full_svd, process, says, write

from pca_cli.formats import file_type
from pca_cli.write.writers import arrow
from pca_cli.write.writers.base import OutputBlock
from pca_cli.write.writers.delimited import Delimited
from pca_cli.write.writers.parts import PartsWriter

FORMULAS = [
    '=HYPERLINK("http://example.com","x")',
    "=1+1",
    "=A1",
    "+SUM(1,2)",
    "@SUM(A1)",
    "-2+3+cmd|' /C calc'!A0",
    '-1+\nWEBSERVICE ("x")',
    "+'C:\\[other.xlsx]Sheet1'!A1",
]
HARMLESS = ["-5", "+1e3", "-5 kg", "-5 kg (net)", "+34 (91) 555", "@name", "-", "a=f(x)", "'=1", "- wow!"]
VALUES = correlated(len(FORMULAS + HARMLESS), 3)
SCORES = full_svd(VALUES)[2]
NOTES = framed(VALUES).assign(note=FORMULAS + HARMLESS)
ESCAPED = ["'" + cell for cell in FORMULAS] + HARMLESS


@pytest.mark.parametrize("output", ["s.csv", "s.tsv", "s.csv.gz"])
@pytest.mark.parametrize("block", [None, 300])
def test_kept_formulas_get_an_apostrophe_and_are_counted(pca, blocks_of, block, output):
    blocks_of(block)
    says(pca("reduce", write(NOTES), "-q", "-o", output), "8 kept cells", "--keep-formulas")
    assert list(pd.read_csv(output, sep="\t" if output == "s.tsv" else ",")["note"]) == ESCAPED


def test_formulas_stay_when_asked_for_and_in_typed_formats(pca):
    run = pca("reduce", write(NOTES), "--keep-formulas", "-q")
    assert (list(run.cells["note"]), run.err) == (FORMULAS + HARMLESS, "")
    assert pca("reduce", "data.csv", "-q", "-o", "s.parquet").err == ""
    assert list(pd.read_parquet("s.parquet")["note"]) == FORMULAS + HARMLESS


def test_formulas_in_categories_names_keys_and_file_names(pca):
    NOTES.astype({"note": "category"}).rename(columns={"note": "=now()"}).to_parquet("d.parquet")
    run = pca("reduce", "d.parquet")
    assert list(run.cells["'=now()"]) == ESCAPED
    says(run, "9 kept cells")
    assert sorted(pca("reduce", "d.parquet", "--group-by", "=now()").cells["'=now()"].str.strip("' ")) == sorted(
        NOTES["note"].str.strip("' ")
    )
    assert set(pca("reduce", write(VALUES, "=1+1.csv"), "--file-column", "file").cells["file"]) == {"'=1+1.csv"}


def test_formulas_in_a_wide_output(pca):
    table = framed(correlated(len(NOTES), 1_100)).assign(note=NOTES["note"])
    assert list(pca("reduce", write(table), "--keep", "all").cells["note"]) == ESCAPED


def test_reconstruct_adds_no_second_apostrophe(pca):
    pca("reduce", write(NOTES), "-k", 3, "--save-model", "m.json", "-o", "s.csv")
    rebuilt = pca("reconstruct", "s.csv", "-m", "m.json", "-q")
    assert (list(rebuilt.cells["note"]), rebuilt.err) == (ESCAPED, "")
    close(rebuilt.table[["x0", "x1", "x2"]], VALUES)


READERS = {
    "csv": pd.read_csv,
    "jsonl": lambda file: pd.read_json(file, lines=True),
    "parquet": pd.read_parquet,
    "arrow": pd.read_feather,
    "npy": np.load,
}


@pytest.mark.parametrize("out_format", READERS)
def test_out_format_for_a_name_that_does_not_say(pca, out_format):
    pca("reduce", write(VALUES), "--out-format", out_format, "-o", "scores.out", "--loadings", "l.txt")
    close(READERS[out_format]("scores.out"), SCORES)
    assert list(pd.read_csv("l.txt")) == ["column", "PC1", "PC2"]


def test_out_format_for_a_pipe():
    run = process("reduce", write(VALUES), "--out-format", "parquet")
    close(pd.read_parquet(io.BytesIO(run.stdout)), SCORES)


def test_out_format_may_not_contradict_the_name(pca):
    for name in ("s.csv", "s.npy", "s.xlsx"):
        says(pca("reduce", write(VALUES), "--out-format", "parquet", "-o", name, status=2), "contradicts")
        assert not Path(name).exists()
    pca("reduce", "data.csv", "--out-format", "jsonl", "-o", "s.gz")
    close(pd.read_json("s.gz", lines=True), SCORES)


def shown(pca, output, *options):
    names = ["a_b & 5% $x$", "[\\input{x}]--", "*<b>|_y_"]
    pca("reduce", write(framed(VALUES).set_axis(names, axis=1)), "--save-model", "m.json")
    pca("show", "m.json", "--table", "loadings", "-o", output, *options)
    return Path(output).read_text().splitlines()


def test_a_latex_table(pca):
    names = [
        r"a\_b \& 5\% \$x\$",
        r"{[}\textbackslash{}input\{x\}]-{}-",
        r"{*}\textless{}b\textgreater{}\textbar{}\_y\_",
    ]
    rows = [rf"{name} & {one:.4f} & {two:.4f} \\" for name, one, two in zip(names, *full_svd(VALUES)[1], strict=True)]
    rows = [row.replace("& -", "& $-$") for row in rows]
    head = [r"\begin{tabular}{lrr}", r"\hline", r"column & PC1 & PC2 \\", r"\hline"]
    assert shown(pca, "t.tex") == [*head, *rows, r"\hline", r"\end{tabular}"]


def test_a_markdown_table(pca):
    names = [r"a_b \& 5% \$x\$", r"\[\\input{x}\]--", r"\*\<b\>\|\_y\_"]
    rows = [f"| {name} | {one:.2f} | {two:.2f} |" for name, one, two in zip(names, *full_svd(VALUES)[1], strict=True)]
    assert shown(pca, "t.md", "--precision", 2) == ["| column | PC1 | PC2 |", "| --- | --: | --: |", *rows]


def test_a_small_number_in_a_document_is_not_zero(pca):
    pca("reduce", write(VALUES * 1e-6), "--scale", "none", "--save-model", "m.json")
    pca("show", "m.json", "--table", "variance", "-o", "t.md")
    assert f"| {full_svd(VALUES * 1e-6, scale='none')[0][0]:.1e} |" in Path("t.md").read_text()


def test_damage_to_zst_output_is_never_read_as_other_numbers(pca):
    pca("reduce", write(correlated(200, 3)), "-o", "s.csv.zst")
    sound, expected = Path("s.csv.zst").read_bytes(), pca("reduce", "s.csv.zst", "--prefix", "Z").out
    for place in range(200, len(sound), len(sound) // 12):
        damaged = bytearray(sound)
        damaged[place] ^= 4
        run = pca("reduce", write(bytes(damaged), "bad.csv.zst"), "--prefix", "Z", status=(0, 1))
        assert run.status == 1 or run.out == expected


def test_decimals_are_numbers_in_a_workbook_unless_digits_would_be_lost(pca):
    table = framed(VALUES).assign(price=Decimal("-19.990000000000000000"), long=Decimal("1234567890.1234567"))
    table.to_parquet("d.parquet")
    pca("reduce", "d.parquet", "--cols", "x*", "-o", "s.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook("s.xlsx").active[2][:2]] == [-19.99, "1234567890.1234567"]


def test_parquet_output_with_several_row_groups(pca, blocks_of, monkeypatch):
    blocks_of(4_000)
    monkeypatch.setattr(arrow, "_ROW_GROUP_BYTES", 1)
    values = correlated(2_000, 3)
    names = [None] * 700 + [f"r{row}" for row in range(1_300)]
    pca("reduce", write(framed(values).assign(name=names)), "--cols", "x*", "-o", "s.parquet")
    assert pq.read_metadata("s.parquet").num_row_groups > 2
    written = pq.read_table("s.parquet")
    assert written["name"].to_pylist() == names
    close(written.select(["PC1", "PC2"]).to_pandas(), full_svd(values)[2])


def test_an_array_takes_scores_whatever_they_are_called(pca):
    pca(
        "reduce",
        write(framed(correlated(30, 4)).set_axis(["T2", "Q", "outlier", "cause"], axis=1)),
        "--save-model",
        "m.json",
        "-o",
        "s.npy",
    )
    pca("reconstruct", "s.npy", "-m", "m.json", "-o", "rebuilt.npy")
    assert np.load("rebuilt.npy").shape == (30, 4)
    says(pca("check", "data.csv", "-m", "m.json", "-o", "c.npy", status=1), "verdicts of check")


def test_scores_with_escaped_keys_serve_as_metadata(pca):
    pca("reduce", write(NOTES.iloc[:-2]), "--prefix", "old", "-o", "s.csv")
    run = pca("reduce", "data.csv", "--metadata", "s.csv", "--on", "note", "--cols", "x*")
    close(run.table[["old1", "old2"]], run.scores)


def test_formulas_in_the_parts_that_a_cluster_writes():
    writer = PartsWriter(".", file_type("scores"), Delimited(",", ".", None), None)
    encode = writer.start(["note", "PC1", "PC2"])
    for number in range(2):
        writer.write(encode(OutputBlock([pl.Series(FORMULAS + HARMLESS)], SCORES), number))
    assert list(pd.read_csv("part-000001.csv")["note"]) == ESCAPED
    assert writer.escaped_formulas == 2 * len(FORMULAS)


def test_precision_leaves_a_p_value_in_a_document_alone(pca):
    pca(
        "reduce",
        write(framed(VALUES).assign(s=SCORES[:, 0] + SCORES[:, 1] / 2)),
        "--supplementary",
        "s",
        "--save-model",
        "m.json",
    )
    p = pca("show", "m.json", "--table", "supplementary").table["p"][0]
    pca("show", "m.json", "--table", "supplementary", "--precision", 2, "-o", "t.md")
    assert f"| {p:.1e} |" in Path("t.md").read_text()
