"""The keys of groups and classes: when two are the same, and how they sort."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from pca_cli.column_text import as_text
from pca_cli.expr import times
from pca_cli.table.numbers import Floats, Indices, NumberFormat, composed, matches, to_numbers


def one_spelling(key: pl.Series, numeric: bool, marks: NumberFormat) -> pl.Series:
    """Accents composed, and numbers without needless zeros: 7.0 is 7, though 007 is not."""
    if key.dtype != pl.String:
        return key
    if not numeric:
        return composed(key)
    if key.cast(pl.Int64, strict=False).null_count() == key.null_count():
        return key
    key = key.set(key.str.to_lowercase().is_in(marks.missing_texts), None)
    mark = f"[{marks.decimal or '.'}]"
    return key.str.replace(f"^([-+]?[0-9]+)(?:{mark}0*|({mark}[0-9]*[1-9])0+)$", "${1}${2}")


def identity(keys: Sequence[pl.Series]) -> pl.Series:
    """One text for each combination of keys; the lengths keep ("a", "bc") from ("ab", "c")."""
    texts = [as_text(key).fill_null("") for key in keys]
    return (
        sum((text.str.len_bytes().cast(pl.String) + ":" + text for text in texts[:-1]), texts[-1] + "\0")
        if texts[1:]
        else texts[0]
    )


def sort_order(keys: Sequence[pl.Series], marks: NumberFormat) -> Indices:
    """Sorted as numbers, dates or times where a key is wholly one of those, with an empty key last."""
    by = []
    for key in keys:
        if key.dtype == pl.String and (meaning := _as_quantities(key, marks)) is not None:
            by.append(pl.Series(meaning, nan_to_null=True))
        by.append(key)
    frame = pl.DataFrame({str(place): column for place, column in enumerate(by)})
    order: Indices = frame.select(pl.arg_sort_by(frame.columns, nulls_last=True)).to_series().to_numpy()
    return order.astype(np.intp)


def _as_quantities(key: pl.Series, marks: NumberFormat) -> Floats | None:
    first = key.drop_nulls().head(1)
    if not matches(first, "[0-9]").all():
        return None

    def readings() -> Iterator[Floats]:
        if not len(to_numbers(first, marks)[1]):
            yield to_numbers(key, marks._replace(na=()))[0]
        if times.date_formats(first) and len(formats := times.date_formats(key)) == 1:
            yield times.read_dates(key, formats[0])
        if matches(first, "^[0-9]{1,2}[:.h][0-9]{2}").all():
            yield times.clock_minutes(key)

    return next((values for values in readings() if np.isnan(values).sum() == key.null_count()), None)
