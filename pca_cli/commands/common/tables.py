"""A fit's tables, as --tables, `pca show --table` and Python give them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from pca_cli.commands.common.destinations import Table
from pca_cli.core.fit import Fit
from pca_cli.present.findings import Components
from pca_cli.present.interpretation import Association, ColumnStatistics, Interpretation
from pca_cli.write.writers.tables import OutputBlock


def all_tables(fit: Fit, components: Components, interpretation: Interpretation) -> dict[str, Table]:
    """Every table that applies, by name."""
    names, associations = components.names, interpretation.associations
    tables = {"variance": variance_table(components), "loadings": loadings_table(fit, components)}
    for name in ("correlations", "contributions", "cos2"):
        tables[name] = _table({"column": components.columns}, names, getattr(fit, name).T)
    if fit.rotation is not None:
        tables["component_correlations"] = _table({"component": names}, names, fit.component_correlations)
    if interpretation.columns is not None:
        tables["columns"] = _columns_table(components.columns, interpretation.columns)
    if associations:
        tables["supplementary"] = _supplementary_table(associations, names)
    if any(each.centroids for each in associations):
        tables["centroids"] = _centroids_table(associations, names)
    return tables


def variance_table(components: Components) -> Table:
    numbers = np.column_stack((components.eigenvalues, components.shares, np.cumsum(components.shares)))
    return _table({"component": components.computed_names}, ["eigenvalue", "share", "cumulative"], numbers)


def loadings_table(fit: Fit, components: Components) -> Table:
    return _table({"column": components.columns}, components.names, fit.directions.T)


def _columns_table(names: Sequence[str], statistics: ColumnStatistics) -> Table:
    counts = {
        name: pl.Series(getattr(statistics, name), nan_to_null=True).cast(pl.Int64) for name in ("rows", "missing")
    }
    return _table({"column": names, **counts}, statistics._fields[2:], np.column_stack(statistics[2:]))


def _supplementary_table(associations: Sequence[Association], names: Sequence[str]) -> Table:
    rows = [
        (
            each.column,
            "category" if each.r is None else "number",
            name,
            np.nan if each.r is None else each.r[at],
            each.r2[at],
            each.p[at],
        )
        for each in associations
        for at, name in enumerate(names)
    ]
    return _from_rows(["column", "kind", "component"], ["r", "r2", "p"], rows)


def _centroids_table(associations: Sequence[Association], names: Sequence[str]) -> Table:
    rows = [
        (each.column, centroid.level, centroid.rows, name, centroid.mean[at], centroid.v_test[at])
        for each in associations
        for centroid in each.centroids
        for at, name in enumerate(names)
    ]
    return _from_rows(["column", "level", "rows", "component"], ["mean", "v_test"], rows)


def _from_rows(labels: Sequence[str], measures: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> Table:
    columns = list(zip(*rows, strict=True))
    return _table(dict(zip(labels, columns, strict=False)), measures, np.array(columns[len(labels) :]).T)


def _table(labels: dict[str, Any], measures: Sequence[str], numbers: Any) -> Table:
    return [*labels, *measures], OutputBlock([pl.Series(column) for column in labels.values()], numbers)
