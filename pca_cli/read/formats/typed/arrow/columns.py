"""Arrow's columns as Polars series. A type that Polars lacks becomes the text that pandas or DuckDB would show."""

import re
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from pca_cli.values.text import as_text

# Types are compared by their ids, which is quick enough for tables with thousands of columns.
_SINGLE_PRECISION = frozenset(kind.id for kind in (pa.float16(), pa.float32()))
_INTEGERS = frozenset(pa.type_for_alias(f"{sign}int{bits}").id for sign in ("", "u") for bits in (8, 16, 32, 64))
PLAIN_NUMBERS = _INTEGERS | {pa.float32().id, pa.float64().id}
_FLAT = PLAIN_NUMBERS | {
    kind.id for kind in (pa.bool_(), pa.binary(), pa.large_binary(), pa.binary_view(), pa.date32())
}
_BYTES_OF_TEXT = {
    pa.string().id: pa.binary(),
    pa.large_string().id: pa.large_binary(),
    pa.string_view().id: pa.binary_view(),
}
_OFFSET = re.compile(r"([-+])([0-9]{2}):?([0-9]{2})")
_UUID_GROUPS = r"^(.{8})(.{4})(.{4})(.{4})(.{12})$"


def holds_numbers(kind: Any) -> bool:
    if isinstance(kind, pa.DictionaryType):
        return holds_numbers(kind.value_type)
    return kind.id in PLAIN_NUMBERS or kind.id in _SINGLE_PRECISION or bool(pa.types.is_decimal(kind))


def is_single_precision(kind: Any) -> bool:
    return kind.id in _SINGLE_PRECISION


def holds_text(kind: Any) -> bool:
    if isinstance(kind, pa.DictionaryType):
        return holds_text(kind.value_type)
    return kind.id in _BYTES_OF_TEXT


def holds_number_lists(kind: Any) -> bool:
    kind = getattr(kind, "storage_type", kind)
    return _is_list(kind) and holds_numbers(kind.value_type) and _polars_has(kind)


def range_array(labels: range) -> Any:
    return pl.Series(np.arange(labels.start, labels.stop, labels.step, dtype=np.int64)).to_arrow()


def to_many_series(batch: Any) -> list[pl.Series]:
    """Convert the columns of a record batch. The simple ones are converted together, which is far quicker."""
    arrays = batch.columns
    flat = [index for index, array in enumerate(arrays) if array.type.id in _FLAT]
    found = {}
    if flat:
        together = pa.RecordBatch.from_arrays([arrays[index] for index in flat], list(map(str, flat)))
        found = dict(zip(flat, pl.DataFrame(together).get_columns(), strict=True))
    return [found[index] if index in found else to_series(array) for index, array in enumerate(arrays)]


def to_series(array: Any) -> pl.Series:
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    kind = array.type
    if kind.id in _BYTES_OF_TEXT:
        try:  # neither Parquet's reader nor Polars checks that text is UTF-8
            array.validate(full=True)
        except pa.ArrowInvalid:
            return as_text(_imported(array.view(_BYTES_OF_TEXT[kind.id])))
    if isinstance(kind, pa.BaseExtensionType):
        stored = to_series(array.storage)
        if kind.extension_name == "arrow.uuid":
            return stored.bin.encode("hex").str.replace(_UUID_GROUPS, "$1-$2-$3-$4-$5")
        return stored
    if pa.types.is_dictionary(kind):
        values = to_series(array.dictionary)
        if kind.ordered and values.dtype == pl.String:
            values = values.cast(pl.Enum(values.drop_nulls().unique(maintain_order=True)))
        return values.gather(_imported(array.indices))
    if pa.types.is_timestamp(kind) and not _polars_has(kind):
        return _time_with_offset(array)
    if pa.types.is_null(kind):
        return _imported(array).cast(pl.String)
    if pa.types.is_float16(kind):
        return _imported(array).cast(pl.Float32)
    if _polars_has(kind):
        return _imported(array)
    if _polars_has(plain := _without_dictionaries(kind)):
        return _imported(array.cast(plain))
    if pa.types.is_decimal(kind):
        with suppress(pa.ArrowException):
            return _imported(array.cast(pa.decimal128(38, min(38, max(0, kind.scale)))))
        return _imported(array.cast(pa.string()))
    return pl.Series([str(value) if value.is_valid else None for value in array], dtype=pl.String)


def period_text(ordinals: pl.Series, dtype: str) -> pl.Series:
    """Convert the counts in which pandas stores periods to text, such as 2024-01 or 2024Q1."""
    import pandas as pd

    distinct = ordinals.drop_nulls().unique()
    periods = pd.PeriodIndex.from_ordinals(distinct.to_numpy(), freq=dtype.removeprefix("period[").removesuffix("]"))
    return ordinals.replace_strict(distinct, list(map(str, periods)), default=None, return_dtype=pl.String)


def _imported(array: Any) -> pl.Series:
    """Hand an array to Polars through Arrow's C interface, which avoids the slow import of pyarrow.compute."""
    exporter: Any = SimpleNamespace(__arrow_c_array__=array.__arrow_c_array__)
    return pl.Series(exporter)


def _is_list(kind: Any) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and not pa.types.is_map(kind)


def _without_dictionaries(kind: Any) -> Any:
    """Return a nested type with each category inside it replaced by the type of its values."""
    if pa.types.is_dictionary(kind):
        return kind.value_type
    if _is_list(kind):
        return pa.large_list(_without_dictionaries(kind.value_type))
    if pa.types.is_map(kind):
        return pa.map_(_without_dictionaries(kind.key_type), _without_dictionaries(kind.item_type))
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_dictionaries(field.type)) for field in kind])
    return kind


def _polars_has(kind: Any) -> bool:
    """Tell whether Polars has this type. It panics at some of the others."""
    if pa.types.is_map(kind):
        return not kind.key_type.num_fields and _polars_has(kind.key_type) and _polars_has(kind.item_type)
    if _is_list(kind):
        return _polars_has(kind.value_type)
    if pa.types.is_struct(kind):
        return kind.num_fields > 0 and all(_polars_has(field.type) for field in kind)
    if pa.types.is_timestamp(kind):
        return kind.tz in (None, "UTC") or (not _OFFSET.fullmatch(kind.tz) and _is_time_zone(kind.tz))
    if pa.types.is_decimal128(kind):
        return bool(0 <= kind.scale <= kind.precision)
    tests = (
        pa.types.is_time,
        pa.types.is_duration,
        pa.types.is_date64,
        pa.types.is_fixed_size_binary,
        pa.types.is_null,
    )
    return kind.id in (*_FLAT, *_BYTES_OF_TEXT, *_SINGLE_PRECISION) or any(test(kind) for test in tests)


def _is_time_zone(name: str) -> bool:
    try:
        pl.Series([0]).cast(pl.Datetime("ms")).dt.replace_time_zone(name)
    except pl.exceptions.PolarsError:
        return False
    return True


def _time_with_offset(array: Any) -> pl.Series:
    """Return the local time and its offset, as text. With an unknown time zone, the time is UTC."""
    times = _imported(array.view(pa.timestamp(array.type.unit)))
    sign, hours, minutes = offset.groups() if (offset := _OFFSET.fullmatch(array.type.tz)) else ("+", "00", "00")
    return as_text(times.dt.offset_by(f"{sign.strip('+')}{hours}h{minutes}m")) + f"{sign}{hours}:{minutes}"
