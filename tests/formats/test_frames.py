"""The Python functions' inputs: pandas and Polars frames, and numpy arrays."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import close, correlated, framed, full_svd, write

import pca_cli

VALUES = correlated(40, 4)


def scores(data, **options):
    return np.asarray(pd.DataFrame(pca_cli.reduce(data, **options).scores).iloc[:, -2:], float)


@pytest.mark.parametrize("block", [None, 300])
def test_arrays_and_frames_agree(blocks_of, block):
    blocks_of(block)
    frozen = VALUES.copy()
    frozen.flags.writeable = False
    frame = framed(VALUES)
    inputs = [frozen, np.asfortranarray(VALUES), VALUES.astype(">f8"), VALUES.astype(object), frame.to_records(False)]
    inputs += [frame.astype("Float64"), frame.astype("float64[pyarrow]"), frame.astype("Sparse[float]")]
    inputs += [pl.from_pandas(frame), frame.astype({"x1": object}), frame.map(lambda number: Decimal(repr(number)))]
    for data in inputs:
        close(scores(data), full_svd(VALUES)[2])
        close(scores(data, na="-999"), full_svd(VALUES)[2])


def test_masked_cells_are_missing():
    masked = np.ma.masked_array(VALUES, np.arange(160).reshape(40, 4) == 5)
    with pytest.warns(pca_cli.PcaWarning, match="incomplete"):
        close(np.delete(scores(masked), 1, axis=0), full_svd(np.delete(VALUES, 1, axis=0))[2])


def test_inputs_that_are_refused():
    for data, phrase in ((VALUES[0], "reshape"), (pl.LazyFrame({"a": [1]}), "LazyFrame"), ({"a": [1]}, "dict")):
        with pytest.raises(pca_cli.UsageError, match=phrase):
            pca_cli.reduce(data)


INDEXES = {
    "named range": (pd.RangeIndex(400, 440, name="nm"), ["400", "401"]),
    "named count": (pd.RangeIndex(40, name="gene"), ["0", "1"]),
    "levels": (pd.MultiIndex.from_product([["a", "b"], range(20)]), ["a_0", "a_1"]),
    "numbers": (pd.Index(np.arange(40) + 0.5), ["0.5", "1.5"]),
    "plain": (pd.RangeIndex(40), ["c1", "c2"]),
}


@pytest.mark.parametrize("kind", INDEXES)
def test_transposing_takes_names_from_the_index(kind):
    index, names = INDEXES[kind]
    for frame in (framed(VALUES).set_axis(index), pd.DataFrame(VALUES, index)):
        result = pca_cli.reduce(frame, transpose=True)
        assert list(result.loadings.index[:2]) == names
        close(result.scores[["PC1", "PC2"]], full_svd(VALUES.T)[2])


@pytest.mark.filterwarnings("ignore:.*constant columns")
def test_transposing_loses_no_sample():
    counts = np.arange(40)[:, None] + np.random.default_rng(0).integers(0, 2, (40, 4)) * [0, 5, 9, 20]
    for data in (VALUES, pl.from_numpy(VALUES), counts, pd.DataFrame(counts)):
        assert len(scores(data, transpose=True)) == 4


def test_a_model_from_decimal_commas_reads_true_numbers():
    table = framed(np.round(VALUES + 5, 3)).set_axis([f"g{at}" for at in range(40)])
    path = write(table.reset_index(), sep=";", decimal=",")
    result = pca_cli.reduce(path, transpose=True)
    for frame in (table, table.astype(object)):
        close(pca_cli.transform(frame, result.model)[["PC1", "PC2"]], result.scores[["PC1", "PC2"]])


def test_columns_of_every_kind_can_be_filtered_on():
    frame = framed(VALUES).assign(
        band=pd.cut(np.arange(40), 4, labels=["low", "mid", "high", "extreme"]),
        floor=pd.Categorical([1, 2, 10, None] * 10),
        span=pd.cut(np.arange(40), 2),
        took=pd.to_timedelta(np.arange(40), "h"),
        month=pd.period_range("2020-01", periods=40, freq="M"),
        at=pd.date_range("2024-01-01", periods=40, freq="h", tz=dt.timezone(dt.timedelta(hours=5, minutes=30))),
        day=pd.date_range("2024-01-01", periods=40).date,
        ok=pd.array([True, None, False, True] * 10, "boolean"),
        anything=[{"a": 1}, ("x",), None, 1j] * 10,
    )
    kept = {"band >= 'high'": 20, "took > '20:00:00'": 19, "hour(at) < 3": 6, "day < '2024-01-11'": 10, "ok": 20}
    for condition, rows in (
        kept | {"floor >= 2": 20, "month != '2020-02'": 39, "notna(anything) and notna(span)": 30}
    ).items():
        result = pca_cli.reduce(frame, filter=condition)
        assert (len(result.scores), list(result.loadings.index)) == (rows, ["x0", "x1", "x2", "x3"])


def test_polars_types():
    frame = pl.from_numpy(VALUES, ["*", "^a$", "b", "c"]).with_columns(
        size=pl.Series(["S", "M", "L", "XL"] * 10, dtype=pl.Enum(["S", "M", "L", "XL"])),
        shop=pl.Series(["1", "2"] * 20, dtype=pl.Categorical),
        price=pl.Series([Decimal("1.25"), Decimal("3.50")] * 20),
        nothing=None,
    )
    result = pca_cli.reduce(frame, filter="size >= 'M'")
    assert (len(result.scores), list(result.loadings.index)) == (30, ["*", "^a$", "b", "c", "price"])
