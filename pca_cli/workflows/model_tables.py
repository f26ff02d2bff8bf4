"""A fit's tables, as they are written to files."""

import numpy as np
import polars as pl

from pca_cli.core.fit import Fit
from pca_cli.output.findings import Components
from pca_cli.output.writers.tables import OutputBlock


def components_of(fit: Fit, columns: list[str], prefix: str) -> Components:
    return Components(columns, prefix, fit.eigenvalues, fit.shares, fit.loadings, fit.options.scale, fit.correlations)


def model_table(name: str, fit: Fit, components: Components) -> tuple[list[str], OutputBlock]:
    if name == "variance":
        names = pl.Series(components.computed_names)
        numbers = np.column_stack((fit.eigenvalues, fit.shares, np.cumsum(fit.shares)))
        return ["component", "eigenvalue", "share", "cumulative"], OutputBlock([names], numbers)
    numbers = fit.loadings if name in ("loadings", "contributions") else fit.correlations
    if name in ("contributions", "cos2"):
        numbers = numbers**2 * (100 if name == "contributions" else 1)
    return ["column", *components.names], OutputBlock([pl.Series(components.columns)], numbers.T)
