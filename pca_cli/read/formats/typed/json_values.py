"""From a column of JSON texts to a typed column."""

import numpy as np
import polars as pl

from pca_cli.values.text import RAW_JSON, json_text

_LIST_TYPES = (pl.List(pl.Int64), pl.List(pl.Float64))
_TYPES: tuple[pl.DataType, ...] = (pl.Int64(), pl.Float64(), pl.Boolean(), pl.String(), *_LIST_TYPES)


def common_type(values: pl.Series) -> pl.DataType:
    """Return the type that holds every value, or else RAW_JSON. A few misfits among lists are errors, found later."""
    present = values.drop_nulls()
    if 2 * (is_list := present.str.contains(r'^\[[^"\[{tf]*\]$')).sum() > len(present):
        present = present.filter(is_list)
    return next((dtype for dtype in _TYPES if len(present) and _converted(present, dtype) is not None), RAW_JSON)


def typed(values: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Convert JSON texts to `dtype`, or to a wider type if a value doesn't fit, so that nothing is lost."""
    wider = {pl.Int64(): pl.Float64(), _LIST_TYPES[0]: _LIST_TYPES[1]}.get(dtype)
    if dtype != RAW_JSON and (column := _converted(values, dtype)) is not None:
        return column
    if wider is not None:
        return typed(values, wider)
    return values.to_frame(RAW_JSON.fields[0].name).to_struct()


def _converted(values: pl.Series, dtype: pl.DataType) -> pl.Series | None:
    if dtype == pl.Boolean:
        return values == "true" if values.is_in(["true", "false"]).all() else None
    if dtype == pl.String:
        return json_text(values) if values.str.starts_with('"').all() else None
    if isinstance(dtype, pl.List):
        return _number_lists(values, dtype)
    numbers = values.cast(dtype, strict=False)
    is_long_integer = dtype == pl.Float64 and values.str.contains("^-?[0-9]{16,}$").any()  # a float would round it
    return numbers if numbers.null_count() == values.null_count() and not is_long_integer else None


def _number_lists(values: pl.Series, dtype: pl.List) -> pl.Series | None:
    if not values.str.starts_with("[").all():
        return None
    inner = values.str.strip_chars("[] \t")
    has_spaces = inner.str.count_matches(", ", literal=True).equals(inner.str.count_matches(",", literal=True))
    texts = inner.str.split(", " if has_spaces else ",")
    lists = texts.cast(dtype, strict=False)
    if lists.explode().null_count() > values.null_count():  # nulls, empty lists, odd spaces, or what isn't a number
        texts = texts.list.eval(pl.element().str.strip_chars()).list.eval(pl.element().filter(pl.element() != ""))
        lists = texts.cast(dtype, strict=False)
        nulls = texts.list.count_matches("null").to_numpy()
        if np.any((lists.list.len() - lists.list.drop_nulls().list.len()).to_numpy() > nulls):
            return None
    return None if values.str.contains(r"^\[\s*\[").any() else lists
