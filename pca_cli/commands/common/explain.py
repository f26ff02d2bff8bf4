"""--explain: each step of the fit, with its numbers."""

from collections.abc import Sequence

import numpy as np

from pca_cli.core.fitting.method import Fitted
from pca_cli.core.fitting.passes import first_rows
from pca_cli.errors import printable
from pca_cli.options import CONVENTIONS
from pca_cli.output.findings import Components
from pca_cli.output.results import number
from pca_cli.output.terminal import Screen
from pca_cli.table.numbers import Floats

_ROWS, _COLUMNS = 12, 6


def explain(screen: Screen, fitted: Fitted, components: Components) -> None:
    fit = fitted.fit
    scaling, columns = fit.scaling, components.columns
    values = first_rows(fitted.rows, _ROWS).values
    rows = [str(row) for row in range(1, len(values) + 1)]

    def step(title: str, down: Sequence[str], across: Sequence[str], numbers: Floats, count: int | None = None) -> None:
        screen.heading(title)
        shown = numbers[:_ROWS, :_COLUMNS]
        cells = [
            (printable(name, 24), *(number(value, 9) for value in row))
            for name, row in zip(down, shown.tolist(), strict=False)
        ]
        screen.table(("", *(printable(name, 24) for name in across[:_COLUMNS])), cells, "<>")
        if shown.shape != (size := (count or len(down), len(across))):
            screen.line((f"  the first {shown.shape[0]} × {shown.shape[1]} of {size[0]:,} × {size[1]:,}", "dim"))

    by_deviation, by_covariance = (("n", "n − 1")[less] for less in CONVENTIONS[fit.options.convention])
    spread = np.column_stack((scaling.origin, scaling.deviation, scaling.scale))
    step(f"1. Means and deviations (divisor {by_deviation})", columns, ["mean", "deviation", "scale"], spread)
    centred = fit.score(values, "mean").centred
    step("2. Scaled rows: Z = (X − mean) / scale", rows, columns, centred / scaling.scale, fit.rows)
    products = fitted.centred.total(lambda part: part[:, :_ROWS].T @ part[:, :_COLUMNS], 0)
    divisor = np.outer(scaling.scale[:_ROWS], scaling.scale[:_COLUMNS]) * (
        fit.rows - CONVENTIONS[fit.options.convention][1]
    )
    step(f"3. Covariance: Z'Z / ({by_covariance})", columns, columns, products / divisor)
    names = components.computed_names
    step(
        "4. Eigenvalues of the covariance",
        names,
        ["eigenvalue", "share"],
        np.column_stack((fit.eigenvalues, fit.shares)),
    )
    step("5. Eigenvectors that are kept: the loadings W", columns, components.names, fit.loadings.T)
    scores = fit.scores(fit.project(centred))
    step(
        "6. Projection: scores = Z W" + " / sqrt(eigenvalue)" * fit.options.whiten,
        rows,
        components.names,
        scores,
        fit.rows,
    )
    rebuilt = fit.reconstruct(scores)
    step("7. Reconstruction: Z W W' × scale + mean", rows, columns, rebuilt, fit.rows)
    step("8. Its error: X − reconstruction", rows, columns, values - rebuilt, fit.rows)
    lost = max(0.0, 1 - float(fit.shares[: fit.k].sum()))
    screen.line(f"  Over all rows, in scaled units, the squared error is {lost:.6%} of the variance.")
