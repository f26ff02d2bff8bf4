"""A fit's tables, as --tables, `pca show --table` and Python give them."""

from collections.abc import Sequence

import numpy as np

from pca_cli.analysis.analyses.reliability import Reliability
from pca_cli.analysis.components import Components
from pca_cli.analysis.finding import Finding, Table, table_of_columns
from pca_cli.analysis.publication import publication_table


def all_tables(components: Components, findings: Sequence[Finding]) -> dict[str, Table]:
    """Return every table that applies, by name: the fit's own, and then the findings'."""
    fit, names = components.fit, components.names
    tables = {"variance": variance_table(components), "loadings": loadings_table(components)}
    for name, numbers in (("correlations", fit.correlations), ("contributions", fit.contributions), ("cos2", fit.cos2)):
        tables[name] = table_of_columns({"column": components.columns}, names, numbers.T)
    if fit.rotation is not None:
        tables["component_correlations"] = table_of_columns({"component": names}, names, fit.component_correlations)
    reliability = next((each for each in findings if isinstance(each, Reliability)), None)
    tables["publication"] = publication_table(components, reliability)
    for finding in findings:
        tables |= finding.tables(components)
    return tables


def variance_table(components: Components) -> Table:
    fit = components.fit
    numbers = np.column_stack((fit.eigenvalues, fit.shares, np.cumsum(fit.shares)))
    return table_of_columns({"component": components.computed_names}, ["eigenvalue", "share", "cumulative"], numbers)


def loadings_table(components: Components) -> Table:
    return table_of_columns({"column": components.columns}, components.names, components.fit.reported_loadings.T)
