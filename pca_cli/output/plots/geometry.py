"""What the fit does to the data, seen on the first two columns."""

import numpy as np
from matplotlib.collections import LineCollection

from pca_cli.errors import counted
from pca_cli.output.findings import Findings
from pca_cli.output.plots.colouring import coloured_panel, dots
from pca_cli.output.plots.labels import Labeller
from pca_cli.output.plots.plane import fade, frame, sample_note, spread, title_axes
from pca_cli.output.plots.sheet import Margins, Sheet, component_name, component_title, fitted
from pca_cli.output.plots.style import BLUE, GREY, ORANGE

_MOST_RESIDUALS = 400


def directions(findings: Findings) -> Sheet:
    components, points, drawn = findings.components, findings.points, list(findings.axes)
    xy = spread(points.scaled)
    tips = np.zeros((len(drawn), 2))
    deviations = np.sqrt(components.eigenvalues[drawn].clip(0))
    tips[:, : points.scaled.shape[1]] = 2 * deviations[:, None] * components.loadings[drawn, :2]

    sheet = Sheet("Directions of the components", "Each arrow is two standard deviations of its component.")
    axes = coloured_panel(sheet, xy, points.colour)
    fade(axes, len(xy))
    unit = {"standard": "standardised", "pareto": "Pareto-scaled", "none": "centred"}[components.scale]
    names = [component_title(components, index, of="") for index in drawn]
    frame(axes, xy, [f"{title} ({unit})" for title in _titles(findings)], tips, names)
    Labeller(axes).arrows(np.zeros_like(tips), tips, names)
    sheet.footnote(_columns_note(findings), sample_note(points))
    return sheet


def reconstruction(findings: Findings) -> Sheet:
    points, k = findings.points, len(findings.components.loadings)
    # More lines than this are a blot.
    shown = np.linspace(0, len(points.rows) - 1, min(len(points.rows), _MOST_RESIDUALS)).round().astype(int)
    original, rebuilt = spread(points.original[shown]), spread(points.reconstructed[shown])

    kept = counted(k, "component") if k > 1 else component_name(findings.components, 0)
    lost = "Nothing was lost." if points.q is None else "The line is what was lost."
    sheet = Sheet("Reconstruction", f"Each row, and the same row rebuilt from {kept}. {lost}")
    axes = sheet.panel(Margins(top=72))
    residuals = list(np.stack([original, rebuilt], axis=1))
    axes.add_collection(LineCollection(residuals, color=GREY, linewidth=0.8, zorder=1, label="residual"))
    dots(axes, original, len(shown), 1.4, facecolors="none", edgecolors=BLUE, linewidths=1, label="original")
    dots(axes, rebuilt, len(shown), 0.6, color=ORANGE, label="reconstructed")
    axes.legend(ncols=3, loc="lower right", bbox_to_anchor=(1, 0.99))
    title_axes(axes, _titles(findings))
    some = f"A sample of {len(shown):,} of {points.total:,} rows." if len(shown) < points.total else ""
    sheet.footnote(_columns_note(findings), some)
    return sheet


def _titles(findings: Findings) -> list[str]:
    return [fitted(column, 180) for column in findings.components.columns[:2]]


def _columns_note(findings: Findings) -> str:
    count = len(findings.components.columns)
    return f"Seen on the first 2 of {count:,} columns." if count > 2 else ""
