"""Sorting the keys of groups and classes."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np
import polars as pl

from pca_cli.arrays import Floats, Indices
from pca_cli.values import clocks, dates
from pca_cli.values.numbers import NumberFormat, matches, to_numbers


def sort_order(keys: Sequence[pl.Series], number_format: NumberFormat) -> Indices:
    """Return the order of rows by their keys.

    A key sorts as numbers, dates or times if all its values are such. An empty key comes last.
    """
    by = []
    for key in keys:
        if key.dtype == pl.String:
            quantities = _as_quantities(key, number_format)
            by.append(_leading_bytes(key) if quantities is None else pl.Series(quantities, nan_to_null=True))
        by.append(key)
    if by[0].dtype.is_numeric() and not by[0].has_nulls():
        # numpy sorts numbers several times faster, and the first of them is often enough.
        leading = by[0].to_numpy()
        order = np.argsort(leading)
        if np.diff(leading[order]).all():
            return order
    frame = pl.DataFrame({str(position): column for position, column in enumerate(by)})
    return frame.select(pl.arg_sort_by(frame.columns, nulls_last=True)).to_series().to_numpy().astype(np.intp)


def _leading_bytes(key: pl.Series) -> pl.Series:
    """Return numbers that sort as the texts do: the first eight bytes after the start that all of them share."""
    ends = zip(str(key.min()).encode(), str(key.max()).encode(), strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], ends)))
    padded = (key + "\0" * 8).cast(pl.Binary)
    return padded.bin.slice(shared, 8).bin.reinterpret(dtype=pl.UInt64, endianness="big")


def _as_quantities(key: pl.Series, number_format: NumberFormat) -> Floats | None:
    """Read the keys as dates, numbers or times of day. Return None if no such reading fits them all."""
    first = key.drop_nulls().head(1)
    if first.is_empty() or not matches(first, "[0-9]").all():
        return None

    def readings() -> Iterator[Floats]:
        if dates.is_date(first[0]) and len(formats := dates.date_formats(key)) == 1:  # 31122024 is a number too
            yield dates.read_instants(key, formats[0])
        if not len(to_numbers(first, number_format)[1]):
            yield to_numbers(key, number_format._replace(na=()))[0]
        if matches(first, "^-?[0-9]+(?:[:.h][0-9]{2}| day)").all():
            yield clocks.read_minutes(key)

    return next((values for values in readings() if np.isnan(values).sum() == key.null_count()), None)
