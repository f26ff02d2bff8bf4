"""From a column of JSON texts to a typed column."""

import numpy as np
import polars as pl

from pca_cli.arrays import Mask
from pca_cli.values.text import RAW_JSON, json_text

_LONG_INTEGER = "^-?[0-9]{16,}$"  # a float would round it
_LIST_TYPES = (pl.List(pl.Int64), pl.List(pl.Float64))
_OTHER_TYPES: tuple[pl.DataType, ...] = (pl.Boolean(), pl.String(), *_LIST_TYPES)


def common_types(values: pl.Series, rows: int) -> list[pl.DataType]:
    """Return the type of each column. `values` holds one column after another. Numbers are judged all at once."""

    def in_every_row(holds: pl.Series) -> Mask:
        return np.asarray((holds | values.is_null()).to_numpy().reshape(-1, rows).all(axis=1))

    is_empty = in_every_row(values.is_null())
    is_integer = in_every_row(values.cast(pl.Int64, strict=False).is_not_null()) & ~is_empty
    is_float = in_every_row(values.cast(pl.Float64, strict=False).is_not_null() & ~values.str.contains(_LONG_INTEGER))
    dtypes: list[pl.DataType] = []
    for at in range(len(is_empty)):
        if is_empty[at]:
            dtypes.append(RAW_JSON)
        elif is_integer[at] or is_float[at]:
            dtypes.append(pl.Int64() if is_integer[at] else pl.Float64())
        else:
            dtypes.append(_common_type(values.slice(at * rows, rows)))
    return dtypes


def typed_columns(values: pl.Series, rows: int, dtype: pl.DataType) -> list[pl.Series]:
    """Convert columns that stand one after another, in one call if all their values fit `dtype`."""
    starts = range(0, len(values), rows)
    if len(starts) > 1 and dtype != RAW_JSON and (together := _converted(values, dtype)) is not None:
        return [together.slice(start, rows) for start in starts]
    return [_typed(values.slice(start, rows), dtype) for start in starts]


def _common_type(values: pl.Series) -> pl.DataType:
    """Return the type that holds every value, or else RAW_JSON. A few misfits among lists are errors, found later."""
    present = values.drop_nulls()
    if 2 * (is_list := present.str.contains(r'^\[[^"\[{tf]*\]$')).sum() > len(present):
        present = present.filter(is_list)
    return next((dtype for dtype in _OTHER_TYPES if len(present) and _converted(present, dtype) is not None), RAW_JSON)


def _typed(values: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Convert JSON texts to `dtype`, or to a wider type if a value doesn't fit, so that nothing is lost."""
    wider = {pl.Int64(): pl.Float64(), _LIST_TYPES[0]: _LIST_TYPES[1]}.get(dtype)
    if dtype != RAW_JSON and (column := _converted(values, dtype)) is not None:
        return column
    if wider is not None:
        return _typed(values, wider)
    return values.to_frame(RAW_JSON.fields[0].name).to_struct()


def _converted(values: pl.Series, dtype: pl.DataType) -> pl.Series | None:
    if dtype == pl.Boolean:
        return values == "true" if values.is_in(["true", "false"]).all() else None
    if dtype == pl.String:
        return json_text(values) if values.str.starts_with('"').all() else None
    if isinstance(dtype, pl.List):
        return _number_lists(values, dtype)
    numbers = values.cast(dtype, strict=False)
    is_long_integer = dtype == pl.Float64 and values.str.contains(_LONG_INTEGER).any()
    return numbers if numbers.null_count() == values.null_count() and not is_long_integer else None


def _number_lists(values: pl.Series, dtype: pl.List) -> pl.Series | None:
    if not values.str.starts_with("[").all():
        return None
    inner = values.str.strip_prefix("[").str.strip_suffix("]")
    example = next(iter(inner.drop_nulls().head(1)), "")  # A file's lists are nearly always written alike.
    lists = inner.str.split(", " if ", " in example else ",").cast(dtype, strict=False)
    if lists.explode().null_count() == values.null_count():
        return lists
    # There are nulls, empty lists, odd spaces, or items that aren't numbers.
    texts = inner.str.split(",").list.eval(pl.element().str.strip_chars())
    texts = texts.list.eval(pl.element().filter(pl.element() != ""))
    lists, nulls = texts.cast(dtype, strict=False), texts.list.count_matches("null").to_numpy()
    return None if np.any((lists.list.len() - lists.list.drop_nulls().list.len()).to_numpy() > nulls) else lists
