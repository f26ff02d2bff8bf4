"""A fit's tables, as --tables, `pca show --table` and Python give them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from pca_cli.arrays import Floats
from pca_cli.commands.common.destinations import Table
from pca_cli.core.associations import Supplementary
from pca_cli.core.fit import Fit
from pca_cli.present.findings import Components
from pca_cli.present.interpretation import ColumnStatistics, Interpretation
from pca_cli.write.writers.tables import OutputBlock


def all_tables(fit: Fit, components: Components, interpretation: Interpretation) -> dict[str, Table]:
    """Return every table that applies, by name."""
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
    if any(each.levels for each in associations):
        tables["centroids"] = _centroids_table(associations, names)
    return tables


def variance_table(components: Components) -> Table:
    numbers = np.column_stack((components.eigenvalues, components.shares, np.cumsum(components.shares)))
    return _table({"component": components.computed_names}, ["eigenvalue", "share", "cumulative"], numbers)


def loadings_table(fit: Fit, components: Components) -> Table:
    return _table({"column": components.columns}, components.names, fit.reported_loadings.T)


def _columns_table(names: Sequence[str], statistics: ColumnStatistics) -> Table:
    def whole(counts: Floats) -> pl.Series:
        return pl.Series(counts, nan_to_null=True).cast(pl.Int64)

    labels = {"column": names, "rows": whole(statistics.rows), "missing": whole(statistics.missing)}
    measures = ["mean", "deviation", "communality", "kmo"]
    numbers = np.column_stack([getattr(statistics, name) for name in measures])
    header, block = _table_with_test(labels, measures, numbers)
    if statistics.censored is None:
        return header, block
    return [*header, "censored"], block._replace(verdicts=[*block.verdicts, whole(statistics.censored)])


def _supplementary_table(associations: Sequence[Supplementary], names: Sequence[str]) -> Table:
    rows = [
        (
            each.column,
            "category" if each.r is None else "number",
            name,
            np.nan if each.r is None else each.r[at],
            each.r2[at],
            p,
        )
        for each in associations
        for at, (name, p) in enumerate(zip(names, each.p, strict=True))
    ]
    return _from_rows(["column", "kind", "component"], ["r", "r2", "p"], rows)


def _centroids_table(associations: Sequence[Supplementary], names: Sequence[str]) -> Table:
    rows = [
        (each.column, level.name, level.rows, name, level.mean[at], level.v_test[at])
        for each in associations
        for level in each.levels
        for at, name in enumerate(names)
    ]
    return _from_rows(["column", "level", "rows", "component"], ["mean", "v_test"], rows)


def _from_rows(labels: Sequence[str], measures: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> Table:
    columns = list(zip(*rows, strict=True))
    return _table_with_test(dict(zip(labels, columns, strict=False)), measures, np.array(columns[len(labels) :]).T)


def _table_with_test(labels: dict[str, Any], measures: Sequence[str], numbers: Any) -> Table:
    """Build a table whose last column is read against a limit, as p is. --precision doesn't round that column."""
    names, block = _table(labels, measures, numbers[:, :-1])
    return names, block._replace(verdicts=[pl.Series(numbers[:, -1], nan_to_null=True)])


def _table(labels: dict[str, Any], measures: Sequence[str], numbers: Any) -> Table:
    return [*labels, *measures], OutputBlock([pl.Series(column) for column in labels.values()], numbers)
