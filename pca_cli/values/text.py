"""Typed columns as the text that a user would have written."""

import polars as pl

# JSON values that have no one type, such as objects. Each is held as it was written, so that it can be written again.
RAW_JSON = pl.Struct({"raw JSON": pl.String})
# Polars can't show a date far outside these years, and databases use such dates to mean "infinity".
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896  # 0001-01-01 and 9999-12-31, in days since 1970
_TICKS_PER_DAY = {None: 1, "ms": 86_400_000, "us": 86_400_000_000}


def number_text(values: pl.Series) -> pl.Series:
    """Return the shortest text that reads back as each value. Whole numbers have no point."""
    return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")


def as_text(values: pl.Series) -> pl.Series:
    """Return a column of any type as text, with null where it is empty."""
    dtype = values.dtype
    if dtype == pl.String:
        return values
    if dtype.is_float():
        return number_text(values)
    if dtype.is_temporal() and dtype != pl.Duration:
        return _time_text(values)
    if dtype == RAW_JSON:
        return json_text(values.struct.unnest().to_series())
    if is_number_list(dtype):
        cells = as_list(values).cast(pl.List(pl.String)).list.eval(pl.element().fill_null("null"))
        return "[" + cells.list.join(", ") + "]"
    if dtype.is_nested() or dtype in (pl.Duration, pl.Binary, pl.Object):
        return pl.Series([None if value is None else _value_text(value) for value in values.to_list()], dtype=pl.String)
    return values.cast(pl.String)


def json_text(values: pl.Series) -> pl.Series:
    """Decode the JSON strings, and leave any other JSON value as it was written."""
    is_string = values.str.starts_with('"').fill_null(False)
    return values.set(~is_string, None).str.json_decode(pl.String).zip_with(is_string, values)


def without_apostrophe(texts: pl.Series) -> pl.Series:
    """Remove the apostrophe that keeps a cell of a CSV from being run as a formula."""
    return texts.str.replace(r"^'(\s*[-=+@])", "$1")


def is_number_list(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_numeric()


def as_list(values: pl.Series) -> pl.Series:
    return values.arr.to_list() if values.dtype == pl.Array else values


def finite_dates(values: pl.Series) -> pl.Series:
    """Move infinite dates to the years 1 and 9999, where they still compare as they should."""
    ticks = _TICKS_PER_DAY.get(getattr(values.dtype, "time_unit", None))
    if ticks is None or values.dtype not in (pl.Date, pl.Datetime):
        return values
    physical, first, last = values.to_physical(), _FIRST_DAY * ticks, (_LAST_DAY + 1) * ticks - 1
    if physical.is_between(first, last).all():
        return values
    return physical.clip(first, last).cast(values.dtype)


def compact(values: pl.Series) -> pl.Series:
    """Copy text that was picked from a block, since until then it keeps all the block's text in memory."""
    return values + "" if values.dtype == pl.String else values


def _time_text(values: pl.Series) -> pl.Series:
    finite = finite_dates(values)
    text = finite.dt.to_string().str.replace(r"\.0+($|[+-])", "$1")
    if finite is not values:
        text = text.set((values > finite).fill_null(False), "infinity")
        text = text.set((values < finite).fill_null(False), "-infinity")
    return text


def _value_text(value: object) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
