"""Putting together what the explorer shows, with the colours of the printed plots."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl
from msgspec.structs import replace

from pca_cli.analysis.analyses.explored_rows import ExploredRows
from pca_cli.analysis.analyses.plot_columns import Shown
from pca_cli.analysis.analyses.points import OUTLIER
from pca_cli.analysis.result import Result
from pca_cli.present.colours import BLUE, RED, class_colours
from pca_cli.present.explorer.data import ColumnMap, ControlChart, Exploration, Field, FittedValues
from pca_cli.present.loadings import score_covariance
from pca_cli.values.numbers import as_numbers, blank_out
from pca_cli.wording import counted


def exploration(result: Result, rows: ExploredRows) -> Exploration:
    components, columns, chosen = result.components, rows.columns, rows.components
    # A column of the input keeps its name, if the run adds a T2 or a Q that it doesn't write.
    added = {name: cells for name, cells in rows.added.items() if name not in rows.cells}
    naming = [name for name in ([columns.annotate] if columns.annotate else columns.keys) if name in rows.cells]
    shown = Shown(columns, {**rows.cells, **rows.levels, **added}, result.points.number_format, added)
    kept = [
        replace(_field(result, rows, shown, name, cells), fitted=_fitted_values(result, name, cells))
        for name, cells in rows.cells.items()
    ]
    time = next((field for field in kept if columns.time and field.name == columns.time.name), None)
    colour = OUTLIER if rows.blamed else None
    if result.points.colour is not None and result.points.colour.column in shown.cells:
        colour = result.points.colour.column
    return Exploration(
        total=result.points.total,
        rows=rows.places,
        components=[components.names[index] for index in chosen],
        shares=components.fit.component_shares[chosen],
        scores=rows.scores,
        score_covariance=score_covariance(result.components.fit)[np.ix_(chosen, chosen)],
        axes=tuple(map(chosen.index, result.axes)),
        columns=_column_map(result, chosen),
        kept=kept,
        added=[_field(result, rows, shown, name, cells) for name, cells in added.items()],
        naming=naming or ([] if time is None else [time.name]),
        colour=colour,
        weights=rows.weights,
        control_chart=_control_chart(result, rows, time),
        keeps_formulas=rows.keeps_formulas,
        notes=_notes(result, rows),
    )


def _field(result: Result, rows: ExploredRows, shown: Shown, name: str, cells: pl.Series) -> Field:
    printed, levels = result.points.colour, rows.levels.get(name)
    if name in shown.added and cells.dtype.is_float():
        return Field(name, amounts=cells.to_numpy())
    if name == OUTLIER and rows.blamed:
        return Field(name, cells, colours={"false": BLUE, "true": RED})
    if printed is not None and name == printed.column and isinstance(printed.values, list):
        return Field(name, cells, levels=levels, colours=class_colours(Counter(printed.values)))
    return Field(name, cells, shown.scale(name), levels)


def _fitted_values(result: Result, name: str, cells: pl.Series) -> FittedValues | None:
    """Return the numbers of a kept column, if it was fitted and holds numbers."""
    if name not in result.columns.fitted or cells.dtype.is_temporal():
        return None
    values = as_numbers(cells, result.points.number_format).copy()
    blank_out(values, result.points.number_format)
    return None if np.isnan(values).all() else FittedValues(list(result.columns.fitted).index(name), values)


def _column_map(result: Result, chosen: Sequence[int]) -> ColumnMap:
    components = result.components
    others = {each.column: each.r for each in result.supplementary if each.r is not None}
    correlations = np.column_stack([components.fit.structure, *others.values()])[list(chosen)]
    labels = components.descriptions  # a search finds a column by its name or by its variable label
    names = [f"{name}: {labels[name]}" if name in labels else name for name in (*result.columns.fitted, *others)]
    return ColumnMap(names, correlations, len(components.columns))


def _control_chart(result: Result, rows: ExploredRows, time: Field | None) -> ControlChart | None:
    if rows.blamed is None or (judged := result.outliers) is None:
        return None
    limits = {"T2": judged.t2_limit} if judged.q_limit is None else {"T2": judged.t2_limit, "Q": judged.q_limit}
    onset = None if judged.alarm is None or judged.alarm.is_of_whole_batch else judged.alarm.onset.row
    return ControlChart(limits, None if time is None or time.amounts is None else time.name, onset, rows.blamed)


def _notes(result: Result, rows: ExploredRows) -> list[str]:
    notes, kept, k = [], rows.columns.kept, result.components.k
    unscored = result.account.unscored_rows
    if result.outliers is not None and result.outliers.checked:  # a check scores every row that has some values
        unscored = result.outliers.rows - result.points.total
    if unscored:
        notes.append(f"The explorer can't show the {counted(unscored, 'row')} with no scores.")
    if len(rows.components) < k:
        notes.append(f"The explorer holds no more than {len(rows.components)} of the {k:,} components.")
    if (held := len(rows.cells.keys() & set(kept))) < len(kept):
        notes.append(f"The explorer holds no more than {held} of the {len(kept):,} kept columns.")
    if result.components.fit.options.no_center:
        notes.append("The columns were not centred, so their correlations and deviations are taken about 0.")
    return notes
