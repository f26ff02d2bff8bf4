"""Rows that are ready to be fitted or scored, and the last steps that make them so."""

from typing import Any, NamedTuple

import msgspec
import numpy as np
import polars as pl

from pca_cli.errors import PcaError, quoted
from pca_cli.options import Options
from pca_cli.table.blocks import Origin
from pca_cli.table.numbers import Floats, Indices, Mask

_FLAT = 1e-14  # a spread, relative to the values, that is only rounding


class ShapeSpec(msgspec.Struct, frozen=True):
    derive: tuple[str, ...] = ()
    filter: tuple[str, ...] = ()
    drop_time: tuple[str, ...] = ()
    cols: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    label: str | None = None
    group_by: tuple[str, ...] = ()
    agg: tuple[str, ...] = ()
    pivot: str | None = None
    row_norm: str | None = None
    log: bool = False
    missing: str | None = None

    @classmethod
    def from_keywords(cls, keywords: Any) -> "ShapeSpec":
        options = Options.from_keywords(keywords)
        given = options.shape.given() | options.columns.given() | options.prepare.given()
        return cls(**{name: value for name, value in given.items() if name in cls.__struct_fields__})

    def replace(self, **changes: Any) -> "ShapeSpec":
        return msgspec.structs.replace(self, **changes)


class Rows(NamedTuple):
    values: Floats  # (rows, fitted columns); NaN where missing
    carried: list[pl.Series]  # the columns that pass through
    complete: Mask | None  # None when every row is
    lines: Indices
    origin: Origin

    @property
    def count_incomplete(self) -> int:
        return 0 if self.complete is None else len(self.complete) - int(np.count_nonzero(self.complete))

    def where(self, chosen: Mask | None) -> "Rows":
        if chosen is None:
            return self
        complete = None if self.complete is None else self.complete[chosen]
        carried = filter_all(self.carried, chosen)
        return Rows(rows_of(self.values, chosen), carried, complete, self.lines[chosen], self.origin)


def rows_of(values: Floats, chosen: Mask | Indices) -> Floats:
    """The chosen rows, in the same memory order; plain indexing is slow on a table stored by columns."""
    rows = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen
    if values.strides[0] < values.strides[1]:
        return values.T.take(rows, axis=1).T
    return values.take(rows, axis=0)


def filter_all(columns: list[pl.Series], chosen: Mask) -> list[pl.Series]:
    mask = pl.Series(chosen)
    return [column.filter(mask) for column in columns]


def finish(rows: Rows, spec: ShapeSpec, columns: list[str]) -> tuple[Rows, Indices | None]:
    """Normalise, take logs and find the incomplete rows. Also returns the missing cells in each column."""
    values, gaps = rows.values, None
    with np.errstate(all="ignore"):
        if spec.row_norm is not None:
            gaps = np.isnan(values)  # now, since one missing cell spreads over its row
            values = _normalised(values, spec.row_norm)
        if spec.log:
            values = np.log1p(values)
        if values is not rows.values:
            values[np.isinf(values)] = np.nan
    if not len(values) or not np.isnan(values.max()):  # one NaN makes the maximum NaN
        return rows._replace(values=values), None
    missing = np.isnan(values)
    complete = np.asarray(~missing.any(axis=1))
    if gaps is not None:
        missing = np.where(gaps.any(axis=1, keepdims=True), gaps, missing)
    if spec.missing == "error":
        row = int(np.argmin(complete))
        column = int(np.argmax(missing[row]))
        cause = "is missing" if np.isnan(rows.values[row, column]) else "has no result under --row-norm or --log"
        raise PcaError(
            f"{rows.origin.place(int(rows.lines[row]), columns[column])}: the value {cause}.\n"
            f"Fill it in, leave {quoted(columns[column])} out, or choose --missing skip, drop or mean."
        )
    return rows._replace(values=values, complete=complete), np.count_nonzero(missing, axis=0)


def _normalised(values: Floats, norm: str) -> Floats:
    size = np.abs(values).max(axis=1, keepdims=True, initial=0)
    if norm == "sum":
        divisor = values.sum(axis=1, keepdims=True)
    elif norm == "l2":
        divisor = np.linalg.norm(values / size, axis=1, keepdims=True) * size
    else:
        values = values - values.mean(axis=1, keepdims=True)
        divisor = values.std(axis=1, keepdims=True)
    normalised: Floats = values / np.where(np.abs(divisor) > _FLAT * size, divisor, np.nan)
    return normalised
