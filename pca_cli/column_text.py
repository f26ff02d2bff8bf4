"""Typed columns as the text that a user would have written."""

import polars as pl


def number_text(values: pl.Series) -> pl.Series:
    """The shortest text that reads back as each value; whole numbers have no point."""
    return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")


def as_text(values: pl.Series) -> pl.Series:
    """A column of any type as text, with null where it is empty."""
    if values.dtype == pl.String:
        return values
    if values.dtype.is_float():
        return number_text(values)
    if values.dtype.is_temporal() and values.dtype != pl.Duration:
        return values.dt.to_string().str.replace(r"\.0+($|[+-])", "$1")
    if values.dtype.is_nested() or values.dtype in (pl.Duration, pl.Binary, pl.Object):
        return pl.Series([None if value is None else str(value) for value in values.to_list()], dtype=pl.String)
    return values.cast(pl.String)


def compact(values: pl.Series) -> pl.Series:
    """Text that was picked from a block keeps the whole block's text alive, until it is copied."""
    return values + "" if values.dtype == pl.String else values
