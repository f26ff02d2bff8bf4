"""The table of loadings as a paper prints it."""

import numpy as np
import polars as pl

from pca_cli.analysis.analyses.reliability import Reliability
from pca_cli.analysis.components import Components
from pca_cli.analysis.finding import Table, table_of_columns
from pca_cli.core.reliability import SALIENT, scoring_keys
from pca_cli.write.writers.tables import TableStyle

_PLACES = 2


def publication_table(components: Components, reliability: Reliability | None) -> Table:
    """Sort the columns by the component that each loads most on, and by the size of that loading."""
    fit, keys = components.fit, scoring_keys(components.fit.correlations)
    sizes = np.abs(fit.correlations)
    order = np.lexsort((-sizes.max(axis=0), np.where(keys.any(axis=0), sizes.argmax(axis=0), fit.k)))
    body = np.column_stack((np.where(sizes < SALIENT, np.nan, fit.correlations).T, fit.communalities))[order]

    footer = {"Variance": fit.rotated_variance, "% of variance": 100 * fit.component_shares}
    totals = [each.sum() for each in footer.values()]
    if reliability is not None:  # models of format 1 and 2 lack it
        footer["Cronbach's alpha"] = np.array(reliability.alphas, float)
    if components.are_correlated:
        is_above = np.triu(np.ones((fit.k, fit.k), np.bool_), 1)
        among = np.where(is_above, fit.component_correlations, np.nan)
        footer |= {f"Correlation with {name}": row for name, row in zip(components.names, among[:-1], strict=False)}
    below = np.column_stack((list(footer.values()), [*totals, *[np.nan] * (len(footer) - len(totals))]))

    names = [components.columns[at] for at in order]
    labels: dict[str, object] = {"column": [*names, *footer]}
    if any(name in components.descriptions for name in names):
        labels["label"] = pl.Series([*map(components.descriptions.get, names), *[None] * len(footer)], dtype=pl.String)
    header, block = table_of_columns(labels, [*components.names, "communality"], np.vstack((body, below)))
    bold = np.pad((keys != 0).T[order], [(0, len(footer)), (0, 0)])
    return header, block._replace(style=TableStyle(_PLACES, bold, len(footer), _note(components)))


def _note(components: Components) -> str:
    """Say what a reader of the table needs to know of the method."""
    fit = components.fit
    method = f"Principal component analysis, n = {fit.rows:,}"
    if components.rotation is None:
        method += ". Loadings are correlations with the components"
    else:
        method += f", with {components.rotation} rotation"
        method += ". Loadings are pattern coefficients" if components.are_correlated else ""
    kind = "Standardised alpha" if fit.options.scale == "standard" else "Alpha"
    return (
        f"{method}. Loadings under {SALIENT:.2f} in size are left blank. "
        f"{kind} is of the columns in bold, with those that load negatively reversed."
    )
