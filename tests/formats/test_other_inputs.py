"""JSON Lines, .npy, zip archives, SPSS and Stata files."""

import gzip
import json
import pickle
import subprocess
import threading
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from support import COMMAND, close, correlated, framed, full_svd, process, says, write

import pca_cli

VALUES = correlated(80, 4)
SCORES = full_svd(VALUES)[2]


def lines(records, name="d.jsonl", **options):
    return write("".join(json.dumps(record, **options) + "\n" for record in records), name)


def records(**more):
    return framed(VALUES).assign(**more).to_dict("records")


@pytest.mark.parametrize("block", [None, 300])
@pytest.mark.parametrize(("dtype", "order"), [("<f8", "C"), (">f8", "F"), ("<f4", "F"), ("<f2", "C"), (">i2", "C")])
def test_npy(summarised, blocks_of, block, dtype, order):
    blocks_of(block)
    array = np.array(VALUES * 100, dtype, order=order)
    np.save("d.npy", array)
    run = summarised("reduce", "d.npy")
    assert run.summary["columns"] == ["c1", "c2", "c3", "c4"]
    close(run.scores, full_svd(array.astype(float))[2])
    some = summarised("reduce", "d.npy", "--cols", "c4,c1", "--keep", "c2")
    close(some.scores, full_svd(array[:, [3, 0]].astype(float))[2])
    close(some.table["c2"], array[:, 1], 1e-4)


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_npy_files_that_are_refused(pca):
    np.save("d.npy", np.array([[Trap(), 1.0]], object))
    says(pca("reduce", "d.npy", status=1), "Python objects", "numpy.stack")
    says(pca("reduce", write(pickle.dumps(Trap()), "d.npy"), status=1), "can't be read as a NumPy array")
    assert not Path("unpickled").exists()
    for array, phrase in (
        (np.zeros((4, 3, 2)), "(4, 3, 2)"),
        (np.ones((3, 2), complex), "complex"),
        (np.ones(3), "(3,)"),
    ):
        np.save("d.npy", array)
        says(pca("reduce", "d.npy", status=1), phrase)
    np.save("d.npy", VALUES)
    whole = Path("d.npy").read_bytes()
    says(pca("reduce", write(whole[:-8], "d.npy"), status=1), "cut short")
    says(pca("reduce", write(whole * 2, "d.npy"), status=1), "one array")
    says(pca("reduce", write(whole, "d.npz"), status=1), "doesn't read .npz")


def test_an_array_of_another_width_is_not_scored(pca):
    np.save("d.npy", VALUES[:, :3]), np.save("wider.npy", VALUES)
    pca("reduce", "d.npy", "--save-model", "m.json")
    says(pca("transform", "wider.npy", "-m", "m.json", status=1), "4 columns")
    says(pca("reduce", "d.npy", "wider.npy", status=1), "4 columns")


@pytest.mark.parametrize("block", [None, 500])
def test_json_lines(pca, blocks_of, block):
    blocks_of(block)
    notes = ['a "b"\n', "é\u2028", "2024-01-01T00:00:00", " 007 "] * 20
    rows = records(note=notes, ok=[True, False] * 40, meta=[{"page": at, f"k{at}": [1]} for at in range(80)])
    rows = [dict(reversed(row.items())) if at % 3 == 1 else row for at, row in enumerate(rows)]
    run = pca("reduce", lines(rows))
    close(run.scores, SCORES, 1e-12)
    assert list(run.cells["note"]) == notes
    packed = gzip.compress(b"\xef\xbb\xbf" + Path("d.jsonl").read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
    pd.testing.assert_frame_equal(pca("reduce", write(packed, "d.ndjson.gz")).table, run.table)
    pca("reduce", "d.jsonl", "-o", "s.jsonl")
    written = list(map(json.loads, Path("s.jsonl").read_bytes().splitlines()))
    for key in ("note", "ok", "meta"):
        assert [row[key] for row in written] == [row[key] for row in rows]
    assert len(pca("reduce", "d.jsonl", "--filter", "ok", "--skip-footer", 30).table) == 25


def test_json_lines_are_known_without_a_name(pca):
    expected = pca("reduce", lines(records())).out
    assert process("reduce", input=Path("d.jsonl").read_bytes()).stdout.decode() == expected
    assert pca("reduce", lines(records(), "d.txt")).out == expected
    close(pca("reduce", lines(VALUES.tolist(), "lists.txt")).scores, SCORES)
    for name in ("array.json", "array.txt"):
        says(pca("reduce", write(json.dumps(records(), indent=1), name), status=1), "line 1", "jq -c")


@pytest.mark.filterwarnings("ignore::pca_cli.PcaWarning")
@pytest.mark.parametrize("block", [None, 300])
def test_json_types_that_vary_late(summarised, blocks_of, block):
    blocks_of(block)
    rows = [{"id": at, "n": at % 7, "x": x, "y": y} for at, (x, y) in enumerate(VALUES[:, :2].tolist())]
    rows[60]["n"], rows[61]["n"], rows[70]["id"], rows[71]["id"] = 2.5, "3.25", "b-70", 2**70
    rows[62]["x"], rows[63]["x"], rows[64]["y"] = "NA", float("nan"), None
    del rows[65]["y"]
    run = summarised("reduce", lines(rows), "--cols", "n,x,y")
    assert run.summary["rows"]["incomplete"] == 4
    complete = np.array([[float(row[key]) for key in "nxy"] for at, row in enumerate(rows) if not 62 <= at <= 65])
    close(run.summary["mean"], complete.mean(axis=0))
    assert list(run.cells["id"][69:72]) == ["69", "b-70", str(2**70)]
    assert list(pca_cli.reduce("d.jsonl", cols="n,x,y", missing="skip").scores["id"][69:71]) == ["69", "b-70"]


@pytest.mark.parametrize(
    ("line", "phrases"),
    [
        ('{"x0": "high", "x1": 1}', ['line 76, column "x0"', '"high"']),
        ('{"x0": true, "x1": 1}', ['line 76, column "x0"', '"true"']),
        ('{"x0": Infinity, "x1": 1}', ['line 76, column "x0"']),
        ('{"x0": 1, "x1": 1, "extra": 2}', ["line 76", '"extra": null']),
        ('{"x0": 1, "x1": 1', ["line 76", "not one JSON object"]),
        ('{"x0": 1} {"x0": 2}', ["line 76", "not one JSON object"]),
        ("12", ["line 76", "not one JSON object"]),
    ],
)
def test_bad_json_lines(pca, blocks_of, line, phrases):
    blocks_of(300)
    texts = list(map(json.dumps, framed(VALUES[:, :2]).to_dict("records")))
    texts[74] = "\n" + line
    says(pca("reduce", write("\n".join(texts), "d.jsonl"), status=1), *phrases)


@pytest.mark.parametrize("block", [None, 300])
@pytest.mark.parametrize("cut", [1, 4, 30])
def test_json_lines_that_were_cut_short(pca, blocks_of, block, cut):
    blocks_of(block)
    text = "\n".join(map(json.dumps, framed(VALUES).to_dict("records")))
    run = pca("reduce", write(text[:-cut], "d.jsonl"), status=1)
    says(run, f"line {len(VALUES)}", "ends in the middle of this line")


def test_the_fix_for_a_late_key_works(pca, blocks_of):
    blocks_of(300)
    rows = records()
    rows[70]["error"], rows[0]["error"] = "timeout", None
    assert pca("reduce", lines(rows)).cells["error"][70] == "timeout"


def test_json_numbers_are_never_read_as_text(summarised):
    rows = [{"a": a, "b": b} for a, b in [(1.501, "1,5"), (2.25, "7,25"), ("3,5", "0,5"), (4.125, 1.501)]]
    close(summarised("reduce", lines(rows)).summary["mean"], [11.376 / 4, 10.751 / 4])


def zipped(members, name="d.zip"):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, data in members.items():
            archive.writestr(member, data)
    return name


def test_zip(pca):
    table = framed(VALUES)
    text, beside = table.to_csv(index=False), {"README.txt": "Notes", "__MACOSX/._d.csv": "", "data/": ""}
    table.to_excel("d.xlsx", index=False)
    tables = {"data/d.csv": text, "d.parquet": table.to_parquet(), "d.xlsx": Path("d.xlsx").read_bytes()}
    for member, data in (tables | {"d.csv.gz": gzip.compress(text.encode())}).items():
        close(pca("reduce", zipped({member: data} | beside)).scores, SCORES)
    close(pca("reduce", write(gzip.compress(table.to_parquet()), "d.parquet.gz")).scores, SCORES)
    says(pca("reduce", zipped({"a.csv": text, "b.csv": text}), status=1), "a.csv, b.csv", "Unzip")
    says(pca("reduce", zipped({"a.csv": text + "1,x,2,3\n1,2,3,4\n"}), status=1), "d.zip/a.csv, line 82")
    says(pca("reduce", write(text, "d.zip"), status=1), "can't be read as a zip archive")
    data = bytearray(Path(zipped({"a.csv": text})).read_bytes())
    data[300] ^= 1
    says(pca("reduce", write(bytes(data), "d.zip"), status=1), "d.zip/a.csv")


@pytest.mark.parametrize("name", ["d.sav", "d.dta"])
def test_declared_missing_values(summarised, pca, name):
    answers = np.random.default_rng(0).integers(1, 6, (40, 3)).astype(float)
    table = framed(answers).assign(town=["Ávila", "Bonn"] * 20, day=pd.date_range("2024-01-01", periods=40).date)
    labels = {"x0": {1: "never", 5: "always"}}
    if name == "d.sav":
        table.loc[3, "x0"], table.loc[7, "x1"] = 8, 97
        missing = {"x0": [8], "x1": [{"lo": 90, "hi": 99}]}
        pyreadstat.write_sav(table, name, missing_ranges=missing, variable_value_labels=labels, row_compress=True)
    else:
        table = table.astype({"x0": object})
        table.loc[3, "x0"], table.loc[7, "x1"] = "a", np.nan
        pyreadstat.write_dta(table, name, missing_user_values={"x0": ["a"]}, variable_value_labels=labels)
    run = summarised("reduce", name)
    close(np.delete(run.scores, [3, 7], axis=0), full_svd(np.delete(answers, [3, 7], axis=0))[2])
    assert (run.cells["town"][0], run.cells["day"][1]) == ("Ávila", "2024-01-02")
    says(pca("reduce", write(Path(name).read_bytes()[:300], name), status=1), "can't be read as")


def test_json_lines_from_a_slow_pipe_are_scored_as_they_arrive(pca):
    pca("reduce", lines(records()), "--save-model", "m.json")
    command = [*COMMAND, "transform", "-m", "m.json", "-q"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as run:
        watchdog = threading.Timer(60, run.kill)
        watchdog.start()
        for row, line in enumerate(Path("d.jsonl").read_bytes().splitlines(keepends=True)[:3]):
            run.stdin.write(line)
            assert row or run.stdout.readline() == b"PC1,PC2\n"
            close(run.stdout.readline().split(b","), SCORES[row])
        run.stdin.close()
        watchdog.cancel()
