"""Parquet files and folders, and Arrow files, as pandas, Polars, DuckDB and Spark write them."""

import datetime as dt
import os
import pickle
import uuid
from contextlib import ExitStack
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import IS_WINDOWS, close, correlated, framed, full_svd, says, write

from pca_cli.errors import PcaError
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.formats.typed.arrow import row_groups
from pca_cli.read.sources import open_source
from pca_cli.table.source import ColumnRequest

VALUES = correlated(6, 2)


def with_column(array, path="d.parquet"):
    table = pa.table({"x0": VALUES[:, 0], "x1": VALUES[:, 1], "it": array})
    if path.endswith(".parquet"):
        pq.write_table(table, path)
    else:
        with pa.ipc.new_file(path, table.schema) as writer:
            writer.write_table(table)
    return path


ONE_UUID = uuid.UUID("0f1e2d3c-4b5a-4978-8796-a5b4c3d2e1f0")
UNUSUAL = {
    "uuid": (pa.array([ONE_UUID.bytes] * 6, pa.binary(16)).cast(pa.uuid()), str(ONE_UUID)),
    "json": (pa.array(['{"a": 1}'] * 6, pa.json_()), '{"a": 1}'),
    "offset": (pa.array([0] * 6, pa.timestamp("ms", "+05:45")), "1970-01-01 05:45:00+05:45"),
    "west": (pa.array([0] * 6, pa.timestamp("us", "-03:30")), "1969-12-31 20:30:00-03:30"),
    "unknown zone": (pa.array([0] * 6, pa.timestamp("us", "Mars/Olympus")), "1970-01-01 00:00:00+00:00"),
    "zone": (pa.array([0] * 6, pa.timestamp("ns", "Asia/Tokyo")), "1970-01-01 09:00:00+09:00"),
    "last date": (pa.array([2**31 - 1, 0, 1, 2, 3, None], pa.date32()), "infinity"),
    "first time": (pa.array([1 - 2**63, 0, 1, 2, 3, None], pa.timestamp("us")), "-infinity"),
    "last time": (pa.array([2**63 - 1, 0, 1, 2, 3, None], pa.timestamp("us", "UTC")), "infinity"),
    "decimal256": (pa.array([Decimal("1.50")] * 6, pa.decimal256(50, 2)), "1.50"),
    "huge decimal": (pa.array([Decimal(10**45)] * 6, pa.decimal256(50, 0)), str(10**45)),
    "half": (pa.array(np.full(6, 1.5, np.float16)), "1.5"),
    "bytes": (pa.array([b"a\xff"] * 6), "a\\xff"),
    "time": (pa.array([dt.time(5, 30)] * 6, pa.time32("ms")), "05:30:00"),
    "duration": (pa.array([dt.timedelta(days=1, hours=2)] * 6), "1 day, 2:00:00"),
    "nothing": (pa.nulls(6), ""),
    "words": (pa.array([["a", "b"]] * 6), "['a', 'b']"),
    "tokens": (pa.array([list(range(size + 2)) for size in range(6)]), "[0, 1]"),
    "struct": (pa.array([{"a": 1}] * 6), "{'a': 1}"),
    "map": (pa.array([[("a", 1)]] * 6, pa.map_(pa.string(), pa.int64())), "{'a': 1}"),
    "nested": (pa.array([[Decimal("1.5")]] * 6, pa.list_(pa.decimal256(50, 1))), "[Decimal('1.5')]"),
    "spaces": (pa.array([" a "] * 6), " a "),
}


@pytest.mark.parametrize("kind", UNUSUAL)
def test_a_column_of_any_type_passes_through(pca, kind):
    array, shown = UNUSUAL[kind]
    chosen = ["--cols", "x0,x1"] if kind in ("decimal256", "huge decimal", "half") else []
    for path in ("d.parquet", "d.arrow"):
        run = pca("reduce", with_column(array, path), *chosen, "--save-model", "m.json")
        close(run.scores, full_svd(VALUES)[2])
        assert run.cells["it"][0] == shown
    for output in ("s.parquet", "s.jsonl", "s.xlsx"):
        pca("transform", path, "-m", "m.json", "-o", output)
        close(pca("reconstruct", output, "-m", "m.json").table[["x0", "x1"]], VALUES)
    assert len(pca("reduce", path, *chosen, "--filter", "notna(it) or x0 < 99", "--label", "it").table) == 6


def test_text_that_is_not_utf8_passes_through(pca):
    assert pca("reduce", with_column(pa.array([b"caf\xe9"] * 6).view(pa.string()))).cells["it"][0] == "caf\\xe9"


def test_unusual_types_can_be_used(summarised, pca):
    amounts = [Decimal(f"{number}.25") for number in (1, 7, 2, 9, 3, 5)]
    path = with_column(pa.array(amounts, pa.decimal256(50, 2)))
    assert summarised("reduce", path).summary["mean"][2] == pytest.approx(4.75)
    assert len(pca("reduce", with_column(UNUSUAL["last date"][0]), "--filter", "it > '1970-01-02'").table) == 3
    hours = pca("reduce", with_column(UNUSUAL["offset"][0]), "--derive", "h = hour(it)", "--cols", "x0,x1").table
    assert set(hours["h"]) == {5}


def test_what_pandas_notes_is_kept(summarised):
    table = framed(VALUES).assign(
        month=pd.period_range("2023-11", periods=6, freq="M"),
        quarter=pd.PeriodIndex(["2024Q1"] * 5 + [None], freq="Q"),
        site=pd.Categorical([30, 10, 20] * 2),
    )
    table.set_axis(pd.RangeIndex(1990, 2020, 5, name="census")).to_parquet("d.parquet", row_group_size=4)
    run = summarised("reduce", "d.parquet")
    assert run.summary["columns"] == ["x0", "x1"]
    assert list(run.cells["census"]) == ["1990", "1995", "2000", "2005", "2010", "2015"]
    assert list(run.cells["month"][1:3]) == ["2023-12", "2024-01"]
    assert list(run.cells["quarter"][4:]) == ["2024Q1", ""]
    assert list(run.cells["site"][:3]) == ["30", "10", "20"]
    table.to_feather("d.feather")
    for path in ("d.parquet", "d.feather"):
        assert summarised("reduce", path, "--filter", "site > 15").summary["columns"] == ["x0", "x1"]
        assert summarised("reduce", path, "--cols", "x0,site").summary["mean"][1] == 20
    assert list(summarised("reduce", "d.parquet", "--transpose").summary["columns"][:2]) == ["1990", "1995"]


@pytest.mark.parametrize("writer", ["pandas", "polars", "feather"])
def test_ordered_categories_and_durations_compare_as_such(pca, writer):
    levels = ["cold", "mild", "warm", "hot"]
    table = framed(VALUES).assign(
        heat=pd.Categorical(["hot", "cold", "warm", "mild", "hot", None], levels, ordered=True),
        took=pd.to_timedelta(["10min", "25h", "2h", "30min", "49h", "3h"]),
    )
    path = "d.feather" if writer == "feather" else "d.parquet"
    if writer == "polars":
        pl.from_pandas(table).with_columns(pl.col("heat").cast(pl.String).cast(pl.Enum(levels))).write_parquet(path)
    else:
        (table.to_parquet if writer == "pandas" else table.to_feather)(path)
    assert list(pca("reduce", path, "--filter", "heat >= 'warm'").cells["heat"]) == ["hot", "warm", "hot"]
    assert len(pca("reduce", path, "--filter", "took > '02:30:00'").table) == 3


def test_page_checksums_are_verified(pca):
    table = pa.table({"a": [1.0, 2.5, 3.25, 9.0], "b": [4.0, 1.0, 7.0, 2.0]})
    pq.write_table(table, "d.parquet", compression="none", write_statistics=False, write_page_checksum=True)
    data = Path("d.parquet").read_bytes()
    damaged = data.replace(np.float64(3.25).tobytes(), np.float64(3.25e9).tobytes())
    assert damaged != data
    says(pca("reduce", write(damaged, "d.parquet"), status=1), "checksum", "damaged")


@pytest.mark.parametrize("block", [None, 400])
def test_every_number_type_and_odd_names(summarised, blocks_of, block):
    blocks_of(block)
    whole = np.random.default_rng(0).integers(0, 100, (70, 6))
    kinds = {"a.b": "int8", "*": "uint64", "^c$": "int32", "d": "float32", "e": "float64", "f": "int16"}
    columns = {
        name: pa.array(whole[:, at], mask=np.arange(70) == 11 * at + 3).cast(kind)
        for at, (name, kind) in enumerate(kinds.items())
    }
    table = pa.table(columns | {"a": [{"b": 1}] * 70})
    pq.write_table(table, "d.parquet", row_group_size=30)
    with pa.ipc.new_stream("d.arrow", table.schema) as writer:
        writer.write_table(table, 50)
    expected = full_svd(np.delete(whole, 11 * np.arange(6) + 3, axis=0).astype(float))[2]
    for path in ("d.parquet", "d.arrow"):
        for keep in ("none", "all"):
            scores = summarised("reduce", path, "--keep", keep).scores
            close(scores[~np.isnan(scores[:, 0])], expected)


@pytest.fixture
def sales():
    return framed(correlated(60, 3)).assign(year=np.repeat([2, 10, 11], 20), shop=["a/b c", "007"] * 30)


def test_a_folder_with_partition_columns(summarised, sales):
    sales.loc[59, "shop"] = None
    sales.to_parquet("sales", partition_cols=["year", "shop"])
    Path("sales/_SUCCESS").touch()
    Path("sales/notes.txt").touch()
    run = summarised("reduce", "sales/", "--keep", "all")
    assert run.summary["columns"] == ["x0", "x1", "x2"]
    assert list(run.table["year"].unique()) == [2, 10, 11]
    found = run.cells.assign(x0=run.table["x0"]).sort_values("x0")
    assert list(found["shop"]) == list(sales.sort_values("x0")["shop"].fillna(""))
    close(run.summary["eigenvalues"], full_svd(sales.iloc[:, :3].to_numpy())[0])
    says(run, "notes.txt")
    assert len(summarised("reduce", "sales", "--filter", "year >= 10 and shop == '007'").table) == 19
    assert len(summarised("reduce", "sales", "--group-by", "year").table) == 3


def test_parts_whose_columns_differ(pca):
    os.mkdir("parts")
    pq.write_table(pa.table({"a": [1, 2, 7], "b": [1.5, 0.5, 3], "tag": [1, 2, 2]}), "parts/part.2.parquet")
    pq.write_table(
        pa.table({"tag": ["x", "y"], "b": [2, 9], "a": [0.5, 4], "new": ["n", "m"]}), "parts/part.10.parquet"
    )
    run = pca("reduce", "parts", "--cols", "a,b")
    close(run.scores, full_svd(np.array([[1, 2, 7, 0.5, 4], [1.5, 0.5, 3, 2, 9]]).T)[2])
    assert (list(run.cells["tag"]), list(run.cells["new"])) == (list("122xy"), ["", "", "", "n", "m"])
    pq.write_table(pa.table({"a": [1.0, np.inf], "b": [1.0, 2]}), "parts/part.11.parquet")
    says(pca("reduce", "parts", "--cols", "a,b", status=1), 'part.11.parquet, row 2, column "a"')


def test_folders_that_are_refused(pca, sales):
    os.mkdir("text")
    write(sales, "text/part-000000.csv")
    says(pca("reduce", "text", status=1), "text/*.csv")
    sales.to_parquet("delta", partition_cols=["year"])
    os.mkdir("delta/_delta_log")
    says(pca("reduce", "delta", status=1), "Delta Lake")


def test_remote_loaders_can_be_pickled(sales):
    sales.assign(v=list(np.arange(120.0).reshape(60, 2))).to_parquet("sales", partition_cols=["year"], row_group_size=7)
    with ExitStack() as files:
        source = open_source("sales", ReadOptions(skip_footer=8), Detected(), files)
        request = ColumnRequest([0, source.columns.find("v_2")], [3], [source.columns.find("year")])
        blocks = [pickle.loads(pickle.dumps(each)).load() for each in source.remote_loaders("sales", request, None)]
    close(np.vstack([block.numbers for block in blocks]).T, [sales["x0"][:52], np.arange(1, 104, 2)], 0)
    assert [year for block in blocks for year in block.coded[0].decoded()] == list(sales["year"][:52])
    assert list(np.concatenate([block.lines for block in blocks])) == list(range(1, 53))


@pytest.mark.parametrize("name", ["d.parquet", "d.feather", "d.npy"])
@pytest.mark.parametrize("change", ["truncate", "rewrite"])
def test_a_file_that_changes_during_the_run(blocks_of, name, change):
    def save(table):
        if name == "d.npy":
            np.save(name, table.to_numpy())
        else:
            (table.to_parquet if name == "d.parquet" else table.to_feather)(name, compression=None)
        return os.path.getsize(name)

    blocks_of(800)
    size = save(framed(correlated(300, 2)))
    os.utime(name, (0, 0))
    with ExitStack() as files:
        source = open_source(name, ReadOptions(), Detected(), files)
        os.truncate(name, size // 2) if change == "truncate" else save(framed(correlated(300, 2, seed=1)))
        with pytest.raises(PcaError, match="changed while"):
            [loader.load() for loader in source.loaders(ColumnRequest([0, 1], []))]


@pytest.mark.parametrize("block", [None, 200])
def test_a_saved_footer_rule_skips_only_totals(pca, blocks_of, block):
    blocks_of(block)
    table = framed(correlated(40, 2)).assign(site=[f"s{at}" for at in range(40)])
    totalled = pd.concat([table, table.iloc[:, :2].sum().to_frame().T.assign(site="Total")], ignore_index=True)
    totalled.to_parquet("totalled.parquet"), table.to_parquet("plain.parquet")
    expected = pca("reduce", "totalled.parquet", "--skip-footer", 1, "--save-model", "m.json").scores
    for path in ("totalled.parquet", "plain.parquet"):
        close(pca("transform", path, "-m", "m.json").scores, expected)
        close(pca("transform", path, "-m", "m.json", "--keep", "none").scores, expected)


@pytest.mark.parametrize("group_rows", [7, 130, 1_000])
@pytest.mark.parametrize("has_threads", [False, True])
def test_columns_that_are_decoded_a_few_at_a_time(pca, blocks_of, monkeypatch, group_rows, has_threads):
    values = correlated(400, 9)
    frame = framed(values).assign(name=[f"row {at}" if at % 9 else None for at in range(400)])
    frame["kind"] = pd.Categorical(np.resize(["a", "b", "c"], 400))
    frame.to_parquet("d.parquet", row_group_size=group_rows)
    together = pca("reduce", "d.parquet")

    blocks_of(500)
    monkeypatch.setattr(row_groups, "_FEW_COLUMNS_BYTES", 0)
    monkeypatch.setattr(row_groups, "_MOST_OPEN_COLUMNS", 2)
    monkeypatch.setattr(row_groups, "_ROWS_FOR_THREADS", 0 if has_threads else 10_000)
    result = pca("reduce", "d.parquet")
    close(result.scores, full_svd(values)[2])
    assert result.cells[["name", "kind"]].equals(together.cells[["name", "kind"]])


def test_no_room_for_a_row_group(pca, blocks_of, monkeypatch):
    framed(correlated(400, 9)).to_parquet("d.parquet")
    blocks_of(500)
    monkeypatch.setattr(row_groups, "_FEW_COLUMNS_BYTES", 0)
    monkeypatch.setenv("TMPDIR", "absent")
    says(pca("reduce", "d.parquet", status=1), "a row group of the Parquet file in a temporary file in absent")


def test_an_error_leaves_no_row_group_behind(pca, blocks_of, monkeypatch):
    values = correlated(400, 9)
    values[100, 3] = np.inf
    framed(values).to_parquet("d.parquet")
    blocks_of(500)
    monkeypatch.setattr(row_groups, "_FEW_COLUMNS_BYTES", 0)
    os.mkdir("temporary")
    monkeypatch.setenv("TMPDIR", "temporary")
    says(pca("reduce", "d.parquet", status=1), "row 101")
    assert not os.listdir("temporary") or IS_WINDOWS  # There, an open file has a name until it is closed.
