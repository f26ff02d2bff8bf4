"""Columns of vectors, in and out."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import close, correlated, full_svd, says, write

import pca_cli

VECTORS = correlated(70, 5).astype(np.float32)
IDS = [f"doc{at}" for at in range(70)]
SUFFIXES = [".parquet", ".arrow", ".jsonl", ".csv"]


def save(suffix, **columns):
    path = "d" + suffix
    if suffix in (".parquet", ".arrow"):
        table = pd.DataFrame(columns)
        (table.to_parquet if suffix == ".parquet" else table.to_feather)(path)
        return path
    cells = {name: [each.tolist() if hasattr(each, "tolist") else each for each in columns[name]] for name in columns}
    if suffix == ".csv":
        return write(pd.DataFrame(cells), path)
    return write("".join(json.dumps(dict(zip(cells, row))) + "\n" for row in zip(*cells.values())), path)  # noqa: B905


def load(path, name):
    if path.endswith(".jsonl"):
        return [json.loads(line)[name] for line in Path(path).read_text().splitlines()]
    if path.endswith((".csv", ".xlsx")):
        cells = (pd.read_csv(path) if path.endswith(".csv") else pd.read_excel(path, engine="openpyxl"))[name]
        return [None if pd.isna(cell) else json.loads(cell) for cell in cells]
    return list((pd.read_parquet if path.endswith(".parquet") else pd.read_feather)(path)[name])


@pytest.mark.parametrize("block", [None, 600])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_vectors_go_out_as_they_came_in(pca, blocks_of, suffix, block):
    blocks_of(block)
    path, out, back = save(suffix, id=[*IDS, "none"], emb=[*VECTORS, None]), "s" + suffix, "r" + suffix
    pca("reduce", path, "--cols", "emb", "-k", "all", "--vector", "emb", "-o", out, "--save-model", "m.json")
    scores = load(out, "emb")
    assert scores[-1] is None
    close(scores[:-1], full_svd(VECTORS.astype(float), 5)[2], 1e-6)
    pca("transform", path, "-m", "m.json", "--vector", "emb", "-o", "t" + suffix)
    close(load("t" + suffix, "emb")[:-1], scores[:-1], 1e-12)
    pca("reconstruct", out, "-m", "m.json", "-o", back)
    close(load(back, "emb")[:-1], VECTORS, 1e-5)
    if suffix in (".parquet", ".arrow"):
        assert scores[0].dtype == load(back, "emb")[0].dtype == np.float32


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_npy_goes_out_as_it_came_in(pca, blocks_of, dtype):
    blocks_of(500)
    np.save("d.npy", VECTORS.astype(dtype))
    pca("reduce", "d.npy", "-k", "all", "-o", "s.npy", "--save-model", "m.json")
    pca("reconstruct", "s.npy", "-m", "m.json", "-o", "r.npy")
    assert np.load("s.npy").dtype == np.load("r.npy").dtype == dtype
    close(np.load("s.npy"), full_svd(VECTORS.astype(float), 5)[2], 1e-6)
    close(np.load("r.npy"), VECTORS, 1e-5)


def test_vector_cells_in_text(pca):
    path = save(".parquet", emb=list(VECTORS))
    expected = np.round(full_svd(VECTORS.astype(float))[2], 3)
    pca("reduce", path, "--vector", "v", "--precision", 3, "--diagnostics", "-o", "s.xlsx")
    close(load("s.xlsx", "v"), expected, 1e-12)
    run = pca("reduce", path, "--vector", "v", "--precision", 3, "--out-decimal", ",")
    assert run.out.splitlines()[:2] == ["v", f'"[{expected[0, 0]}, {expected[0, 1]}]"']


@pytest.mark.parametrize("block", [None, 600])
@pytest.mark.parametrize("row", [0, 66])
@pytest.mark.parametrize("suffix", [".parquet", ".arrow", ".jsonl"])
def test_a_list_of_another_length(pca, blocks_of, suffix, row, block):
    blocks_of(block)
    vectors = list(VECTORS)
    vectors[row] = vectors[row][: 4 if row else 0]
    path = save(suffix, id=IDS, emb=vectors, a=VECTORS[:, 0], b=VECTORS[:, 1])
    says(pca("reduce", path, status=1), f'{row + 1}, column "emb"', f"{4 if row else 0} numbers", "have 5")
    assert len(pca("reduce", path, "--filter", f"id != 'doc{row}'").table) == 69
    assert len(pca("reduce", path, "--cols", "a,b", "--keep", "id").table) == 70


@pytest.mark.parametrize("suffix", [".parquet", ".jsonl", ".csv"])
def test_a_vector_that_is_not_fitted_passes_through_whole(pca, suffix):
    other = [np.arange(3) + 0.5 * at for at in range(70)]
    other[40] = other[40][:2]
    pca("reduce", save(suffix, other=other, emb=list(VECTORS)), "--cols", "emb", "-o", "s" + suffix)
    assert [list(each) for each in load("s" + suffix, "other")] == [list(each) for each in other]


@pytest.mark.parametrize("suffix", [".parquet", ".csv"])
def test_longer_vectors_are_not_scored(pca, suffix):
    pca("reduce", save(suffix, emb=list(VECTORS[:, :4])), "--save-model", "m.json")
    Path("d" + suffix).rename("short" + suffix)
    says(pca("transform", save(suffix, emb=list(VECTORS)), "-m", "m.json", status=1), "emb", "5", "4")
    says(pca("reduce", "short" + suffix, "d" + suffix, status=1), "emb", "5", "4")


@pytest.mark.parametrize("cell", ["failed", [1, "x", 3, 4, 5], [[1, 2, 3, 4, 5]], {"a": 1}, 7])
def test_json_cells_that_are_not_vectors(pca, cell):
    vectors = [*VECTORS[:50], cell, *VECTORS[51:]]
    says(pca("reduce", save(".jsonl", emb=vectors), status=1), 'line 51, column "emb"', "not a list of numbers")


def test_other_kinds_of_list(summarised):
    whole = (VECTORS * 30).astype(np.int8)
    fixed = pa.FixedSizeListArray.from_arrays(pa.array(whole.ravel()), 5)
    gaps = pa.array([None] * 150 + [[1.5, None], *VECTORS[1:, :2].tolist()])
    pq.write_table(
        pa.table({"fixed": fixed, "tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(VECTORS)}), "d.parquet"
    )
    close(summarised("reduce", "d.parquet").scores, full_svd(np.hstack((whole, VECTORS)).astype(float))[2])
    close(summarised("reduce", "d.parquet", "--cols", "tensor_4,fixed_2").summary["mean"][1], whole[:, 1].mean())
    pq.write_table(pa.table({"v": gaps}), "d.parquet")
    close(
        summarised("reduce", "d.parquet", "--missing", "skip").scores[151:], full_svd(VECTORS[1:, :2].astype(float))[2]
    )


def test_vectors_in_frames():
    expected = full_svd(VECTORS.astype(float))[2]
    frames = [
        pd.DataFrame({"id": IDS, "emb": list(VECTORS)}),
        pd.DataFrame({"id": IDS, "emb": [tuple(row) if at % 2 else row for at, row in enumerate(VECTORS.tolist())]}),
        pd.DataFrame({"emb": pd.array(VECTORS.tolist(), pd.ArrowDtype(pa.list_(pa.float32())))}),
        pl.DataFrame({"id": IDS, "emb": VECTORS}),
    ]
    for frame in frames:
        close(pca_cli.reduce(frame).scores[["PC1", "PC2"]], expected)
    with pytest.raises(pca_cli.PcaError, match=r'row 3, column "emb": "failed"'):
        pca_cli.reduce(pd.DataFrame({"emb": [*VECTORS[:2], "failed", *VECTORS[2:]]}))
    with pytest.raises(pca_cli.PcaError, match=r'row 3, column "emb": this list has 2'):
        pca_cli.reduce(pd.DataFrame({"emb": [*VECTORS[:2], VECTORS[0, :2], *VECTORS[2:]]}))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_model_crosses_between_an_array_and_a_column_of_vectors(pca, suffix):
    np.save("d.npy", VECTORS)
    named, expected = save(suffix, id=IDS, emb=list(VECTORS)), full_svd(VECTORS.astype(float))[2]
    for training, new in (("d.npy", named), (named, "d.npy")):
        pca("reduce", training, "--save-model", "m.json")
        close(pca("transform", new, "-m", "m.json").scores, expected, 1e-6)
    np.save("wider.npy", np.hstack((VECTORS, VECTORS)))
    says(pca("transform", "wider.npy", "-m", "m.json", status=1), "have 10 numbers, but the model's have 5")
    says(pca("transform", save(suffix, other=list(VECTORS)), "-m", "m.json", status=1), "only in other", "rename")
