"""--explain: each step of the fit, with its numbers."""

from collections.abc import Sequence

import numpy as np

from pca_cli.analysis.components import Components
from pca_cli.arrays import Floats
from pca_cli.core.fitting.method import Fitted
from pca_cli.core.fitting.passes import first_rows
from pca_cli.options import CONVENTIONS
from pca_cli.present.terminal import Screen
from pca_cli.rounding import digits
from pca_cli.stems import cut_to_length

_ROWS, _COLUMNS = 12, 6


def explain(screen: Screen, fitted: Fitted, components: Components) -> None:
    """Show each step of the fit, with the first of its numbers."""
    fit = components.fit
    scaling, columns = fit.scaling, components.columns
    values, weights = first_rows(fitted.rows, _ROWS)
    rows = [str(row) for row in range(1, len(values) + 1)]

    def step(title: str, down: Sequence[str], across: Sequence[str], numbers: Floats, count: int | None = None) -> None:
        screen.heading(title)
        shown = numbers[:_ROWS, :_COLUMNS]
        cells = [
            (name, *(digits(value, 9) for value in row))
            for name, row in zip(cut_to_length(down[:_ROWS], 24), shown.tolist(), strict=False)
        ]
        screen.table(("", *cut_to_length(across[:_COLUMNS], 24)), cells, "<>")
        if shown.shape != (size := (count or len(down), len(across))):
            screen.line((f"  the first {shown.shape[0]} × {shown.shape[1]} of {size[0]:,} × {size[1]:,}", "dim"))

    by_deviation, by_covariance = (("n", "n − 1")[less] for less in CONVENTIONS[fit.options.convention])
    is_weighted = weights is not None
    spread = np.column_stack((scaling.mean, scaling.deviation, scaling.scale))
    title = "Weighted means" if is_weighted else "Means"
    step(f"1. {title} and deviations (divisor {by_deviation})", columns, ["mean", "deviation", "scale"], spread)
    if scaling.is_indicator.any():
        screen.line("  The scale of a category's level is the root of its share of the rows.")

    scored = fit.score(values, fitted.missing)
    filled = ", with gaps filled" if np.isnan(values).any() else ""
    centred, mean_added = ("X", "") if fit.options.no_center else ("(X − mean)", " + mean")
    step(f"2. Scaled rows{filled}: Z = {centred} / scale", rows, columns, scored.centred / scaling.scale, fit.rows)

    products = fitted.centred.total(lambda centred: centred[:, :_ROWS].T @ centred[:, :_COLUMNS], 0)
    divisor = (fit.rows - CONVENTIONS[fit.options.convention][1]) * fitted.moments.weight / fit.rows
    covariance = products / np.outer(scaling.scale[:_ROWS], scaling.scale[:_COLUMNS]) / divisor
    formula = f"Z'DZ / ({by_covariance}), where D holds the weights" if is_weighted else f"Z'Z / ({by_covariance})"
    step(f"3. Covariance: {formula}", columns, columns, covariance)

    names, variance = components.computed_names, (fit.eigenvalues, fit.shares)
    step("4. Eigenvalues of the covariance", names, ["eigenvalue", "share"], np.column_stack(variance))
    step("5. Eigenvectors that are kept: the loadings W", columns, names[: fit.k], fit.loadings.T)
    formula = "Z W / sqrt(eigenvalue)" if fit.options.whiten else "Z W"
    if fit.rotation is not None:
        title = f"5a. The {fit.options.rotate} rotation R: rotated loadings = W sqrt(eigenvalue) R"
        step(title, names[: fit.k], components.names, fit.rotation)
        formula = "Z W / sqrt(eigenvalue) × inverse(R)'"
    step(f"6. Projection: scores = {formula}", rows, components.names, scored.scores, fit.rows)

    rebuilt = fit.reconstruct(scored.scores)
    step(f"7. Reconstruction: Z W W' × scale{mean_added}", rows, columns, rebuilt, fit.rows)
    step("8. Its error: X − reconstruction", rows, columns, values - rebuilt, fit.rows)
    lost = max(0.0, 1 - float(fit.shares[: fit.k].sum()))
    screen.line(f"  Over all rows, in scaled units, the squared error is {lost:.6%} of the variance.")
