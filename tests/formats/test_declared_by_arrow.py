"""What Parquet and Arrow files declare, and files that are sound but unusual."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import close, correlated, fault, framed, full_svd, says, write

from pca_cli.table import sizes

VALUES = correlated(60, 3)
SCORES = full_svd(VALUES)[2]


def parts(*frames):
    Path("parts").mkdir()
    for number, frame in enumerate(frames):
        frame.to_parquet(f"parts/{number}.parquet", row_group_size=7)
    return "parts"


@pytest.mark.parametrize("filtered", [0, 1])
def test_the_index_of_a_filtered_part_is_never_fitted(pca, filtered):
    halves = [framed(VALUES[:30]), framed(VALUES[30:])]
    halves[filtered].index = np.arange(30) ** 2
    run = pca("reduce", parts(*halves), "--missing", "mean")
    close(run.scores, SCORES)
    assert list(run.table.iloc[:, 0]) == [*halves[0].index, *halves[1].index]


@pytest.mark.parametrize("block", [None, 200])
@pytest.mark.parametrize("stored", [False, True])
def test_each_part_keeps_its_range_index(pca, blocks_of, block, stored):
    blocks_of(block)
    table = framed(VALUES).set_axis(pd.RangeIndex(100, 220, 2, name="plot"))
    last = table[30:].set_axis(pd.Index(table.index[30:].to_numpy(), name="plot")) if stored else table[30:]
    run = pca("reduce", parts(table[:30], last))
    close(run.scores, SCORES)
    assert list(run.table["plot"]) == list(table.index)
    assert list(pca("reduce", "parts", "--cols", "x0,x1", "--keep", "plot").table["plot"]) == list(table.index)


def test_an_index_whose_notes_were_lost_is_not_fitted(pca):
    pl.from_pandas(framed(VALUES).assign(__index_level_0__=np.arange(60) ** 2 % 97)).write_parquet("d.parquet")
    close(pca("reduce", "d.parquet").scores, SCORES)


def test_a_stream_without_its_end_marker_gets_a_warning(pca):
    says(pca("reduce", fault("cut-stream.arrow"), "-q"), "end marker")
    table = pa.Table.from_pandas(framed(VALUES))
    with pa.ipc.new_stream("d.arrow", table.schema) as writer:
        writer.write_table(table, 20)
    assert pca("reduce", "d.arrow", "-q").err == ""


@pytest.mark.parametrize("block", [None, 200])
def test_maps_and_lists_of_categories_keep_their_types(pca, blocks_of, block):
    blocks_of(block)
    tags, kinds = [[("a", 1), ("b", 2)], None, []] * 20, [["x", "y"], None, ["y"]] * 20
    table = pa.Table.from_pandas(framed(VALUES))
    table = table.append_column("tags", pa.array(tags, pa.map_(pa.string(), pa.int64())))
    table = table.append_column("kinds", pa.array(kinds, pa.list_(pa.dictionary(pa.int32(), pa.string()))))
    pq.write_table(table, "d.parquet")
    pca("reduce", "d.parquet", "-o", "s.parquet")
    assert pq.read_table("s.parquet", columns=["tags", "kinds"]).to_pydict() == {"tags": tags, "kinds": kinds}
    first = json.loads(pca("reduce", "d.parquet", "--out-format", "jsonl").out.splitlines()[0])
    assert (first["tags"], first["kinds"]) == ({"a": 1, "b": 2}, ["x", "y"])
    close(pca("reduce", "d.parquet").scores, SCORES)


@pytest.mark.parametrize("name", ["d.parquet.gzip", "d.parquet.gz", "d.parquet.snappy", "d.parquet.zst", "d.parq"])
def test_other_names_for_parquet(pca, name):
    Path("parts").mkdir()
    framed(VALUES).to_parquet(f"parts/{name}", compression="gzip")
    close(pca("reduce", f"parts/{name}").scores, SCORES)
    close(pca("reduce", "parts").scores, SCORES)


@pytest.mark.parametrize(("name", "cause"), [("feather-v1.feather", "version 1"), ("polars-int128.parquet", "Int128")])
def test_a_sound_file_is_not_called_damaged(pca, name, cause):
    run = pca("reduce", fault(name), status=1)
    says(run, cause)
    assert "damaged" not in run.err


def test_half_of_a_surrogate_pair_in_json(pca):
    notes = ["cut \ud83d", "\ude00 cut", "whole 😀 \ud83d", "\\ud83d"] * 15
    records = framed(VALUES).to_dict("records")
    lines = [json.dumps(record | {"note": note}) + "\n" for record, note in zip(records, notes, strict=True)]
    run = pca("reduce", write("".join(lines), "d.jsonl"))
    close(run.scores, SCORES)
    assert list(run.cells["note"][:4]) == ["cut \ufffd", "\ufffd cut", "whole 😀 \ufffd", "\\ud83d"]


@pytest.mark.parametrize("place", [0, 30, 59])
def test_a_whole_line_of_json_over_the_limit_is_refused(pca, monkeypatch, place):
    monkeypatch.setattr(sizes, "MAX_RECORD_BYTES", 1_000)
    table = framed(VALUES).assign(note=["x" * 1_000 if row == place else "x" for row in range(60)])
    says(
        pca("reduce", write(table.to_json(orient="records", lines=True), "d.jsonl"), status=1), "longer than the limit"
    )


def test_filters_follow_a_declared_order_or_refuse(pca):
    assert len(pca("reduce", fault("ordered-numbers.feather"), "--filter", "rank >= 2").table) == 24
    says(pca("reduce", fault("partitioned-by-grade"), "--filter", "grade >= 'medium'", status=1), "order")
