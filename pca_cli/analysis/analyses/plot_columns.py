"""The columns that colour, shape, name and date the points, in the types that the plots take."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.analysis.analyses.points import CLUSTER, Colour, Durations, Shape, Times, Timestamps
from pca_cli.analysis.interface import Prepared
from pca_cli.arrays import Floats
from pca_cli.recipe.selection.time_column import giving_format
from pca_cli.table.columns import Columns
from pca_cli.values import clocks, dates, offsets
from pca_cli.values.numbers import NumberFormat, as_numbers, matches
from pca_cli.values.text import as_text
from pca_cli.wording import quoted

_MOST_CODES, _MOST_CLASSES = 8, 16  # whole numbers with no more values are classes: in any column, and in a label
_MOST_TRIED = 4  # columns of categories that may colour the points without being asked
_READABLE = 0.9  # the share of a column's cells that must be numbers, or dates, for it to be drawn as such
_CLOCK = r"^[0-9]{1,2}(:[0-9]{2}|\.[0-9]{2}\.[0-9]{2}$)"


def needed(columns: Columns) -> list[str]:
    named = [*_colour_columns(columns), columns.shape, columns.annotate, columns.time and columns.time.name]
    return list(dict.fromkeys([*filter(None, named), *columns.keys]))


def named_in_options(prepared: Prepared) -> list[str]:
    """List the columns that an option names, other than to be fitted as numbers. A saved model's time counts."""
    columns, select = prepared.columns, prepared.model.recipe.select
    named = [columns.annotate, columns.color, columns.shape, columns.label, select.weights]
    if columns.time and (select.time if prepared.fitted is None else prepared.run.options.columns.time):
        named.append(columns.time.name)
    asked_for = set(select.supplementary)
    supplementary = [name for name in columns.supplementary if name in asked_for]
    return list(dict.fromkeys([*filter(None, named), *supplementary, *columns.categorical]))


def shown_columns(prepared: Prepared) -> Columns:
    """Return the columns' roles for the plots and the report.

    A report gets passed on, so in a run that writes one, a column that is neither kept nor named has no role.
    """
    columns, options = prepared.columns, prepared.run.options
    if columns.color is None:
        columns = columns._replace(color=options.plots.color)  # a column that the run adds, such as cluster
    if options.output.report is None:
        return columns
    allowed = {*columns.kept, *named_in_options(prepared)}
    return columns._replace(
        supplementary=[name for name in columns.supplementary if name in allowed],
        time=columns.time if columns.time and columns.time.name in allowed else None,
    )


class Shown(NamedTuple):
    columns: Columns
    cells: Mapping[str, pl.Series]  # the drawn rows of the needed columns
    number_format: NumberFormat
    added: Collection[str] = ()  # those among them that pca adds to the output

    def colour(self) -> Colour | None:
        if self.columns.color is None and CLUSTER in self.added and self.cells[CLUSTER].drop_nulls().n_unique() > 1:
            return Colour(CLUSTER, self._texts(CLUSTER))
        for name in filter(self.cells.__contains__, _colour_columns(self.columns)):
            if name in (self.columns.color, self.columns.label):
                scale = self.scale(name)
                return Colour(name, self._texts(name) if scale is None else scale)
            if 1 < self.cells[name].drop_nulls().n_unique() <= min(_MOST_CLASSES, len(self.cells[name]) // 2):
                return Colour(name, self._texts(name))
        return None

    def shape(self) -> Shape | None:
        return None if self.columns.shape is None else Shape(self.columns.shape, self._texts(self.columns.shape))

    def names(self) -> list[str] | None:
        return None if self.columns.annotate is None else self._texts(self.columns.annotate)

    def keys(self) -> list[str] | None:
        return [", ".join(row) for row in zip(*map(self._texts, self.columns.keys), strict=True)] or None

    def times(self) -> Times | None:
        if (time := self.columns.time) is None:
            return None
        cells = self.cells[time.name]
        if time.kind == "date":
            formats = self._date_formats(time.name)
            return Times(time.name, _timestamps(cells, formats[0])) if len(formats) == 1 else None
        return Times(
            time.name, as_numbers(cells, self.number_format) if time.kind == "number" else _times_of_day(cells)
        )

    def hints(self) -> list[str]:
        time = self.columns.time
        if time is None or len(formats := self._date_formats(time.name) if time.kind == "date" else []) < 2:
            return []
        return [
            f"The plots have no time axis, because the dates in {quoted(time.name)} could be {' or '.join(formats)}. "
            f"Say which, as in {giving_format(time.name, formats[0])}."
        ]

    @property
    def _added_classes(self) -> set[str]:
        """The added columns whose numbers stand for classes."""
        return {CLUSTER, "quantile"}.intersection(self.added)

    def _texts(self, name: str) -> list[str]:
        return as_text(self.cells[name]).fill_null("").to_list()

    def scale(self, name: str) -> Floats | Timestamps | Durations | None:
        """Return the column's values if they belong on a colour scale, or None if they are classes."""
        cells, time = self.cells[name], self.columns.time
        if time is not None and time.name == name and (found := self.times()) is not None:
            return found.values
        if not (filled := cells.count()) or cells.dtype == pl.Boolean or name in self._added_classes:
            return None
        if not cells.dtype.is_temporal():
            values = as_numbers(cells, self.number_format)
            known = values[~np.isnan(values)]
            if len(known) >= _READABLE * filled:
                return None if _has_leading_zeros(cells) or _are_codes(known, name == self.columns.label) else values
        if formats := [] if cells.dtype == pl.Time else self._date_formats(name):
            stamps = _timestamps(cells, formats[0])
            if np.count_nonzero(~np.isnat(stamps)) >= _READABLE * filled:
                return stamps if len(formats) == 1 else None
        is_clock = np.count_nonzero(matches(as_text(cells), _CLOCK)) >= _READABLE * filled
        return _times_of_day(cells) if is_clock else None

    def _date_formats(self, name: str) -> list[str]:
        """Return the formats that fit the drawn dates. There are several if day and month are still ambiguous."""
        cells, time = self.cells[name], self.columns.time
        if cells.dtype in (pl.Date, pl.Datetime):
            return [dates.ISO]
        if time is None or time.name != name:
            return dates.date_formats(as_text(cells))
        if len(time.formats) == 1:
            return list(time.formats)
        return [form for form in dates.date_formats(as_text(cells)) if form in time.formats]


def _colour_columns(columns: Columns) -> list[str]:
    """List the columns that may colour the points: --color, the label, or else the columns of categories."""
    if (chosen := columns.color or columns.label) is not None:
        return [chosen]
    categories = [*columns.supplementary_categories, *columns.categorical]
    return [name for name in categories if name != columns.shape][:_MOST_TRIED]


def _are_codes(values: Floats, is_label: bool) -> bool:
    distinct = np.unique(values)
    is_whole, is_repeated = not (distinct % 1).any(), len(distinct) * 2 < len(values)
    if is_label:
        return len(distinct) <= _MOST_CLASSES and (is_whole or is_repeated)
    return len(distinct) <= _MOST_CODES and is_whole and is_repeated


def _has_leading_zeros(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and bool(matches(cells, "^0[0-9]").any())


def _timestamps(cells: pl.Series, date_format: str) -> Timestamps:
    """Read the times on the clock of the first cell, so that a change of offset doesn't fold the axis back."""
    stamps = dates.read_instants(cells, date_format)
    if offsets.has_offsets(cells):
        stamps += offsets.read_offsets(cells.drop_nulls().head(1))
    return dates.as_timestamps(stamps).to_numpy()


def _times_of_day(cells: pl.Series) -> Durations:
    return (clocks.read_minutes(cells) * 60_000).round().astype("timedelta64[ms]")
