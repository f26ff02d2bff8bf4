"""What the fit does to the data, seen on the first two columns."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from pca_cli.analysis.result import Result
from pca_cli.present.colours import BLUE, GREY, ORANGE
from pca_cli.present.plots.elements.labels import Labeller
from pca_cli.present.plots.elements.markers import Look, Markers, dots, opacity
from pca_cli.present.plots.elements.plane import frame, plane_panel, sample_note, spread, title_axes
from pca_cli.present.plots.elements.sheet import Sheet
from pca_cli.present.plots.elements.style import TEXT_SIZE
from pca_cli.present.plots.elements.text import fitted, without_stems_to_fit
from pca_cli.present.plots.wording import percent
from pca_cli.wording import counted

_MOST_RESIDUALS = 400


def directions(result: Result) -> Sheet:
    components, points, drawn = result.components, result.points, list(result.axes)
    xy = spread(points.scaled)
    tips = np.zeros((len(drawn), 2))
    deviations = np.sqrt(components.fit.eigenvalues[drawn].clip(0))
    tips[:, : points.scaled.shape[1]] = 2 * deviations[:, None] * components.fit.loadings[drawn, :2]

    caption = "Each arrow is two standard deviations of its component."
    notes = ["These are the components before rotation." if components.rotation else "", _columns_note(result)]
    sheet = Sheet(result.options, "Directions of the components", caption, [*notes, sample_note(points)], 380)
    markers = Markers(sheet, len(xy), points.colour, points.shape)
    axes = plane_panel(sheet, xy, points.scaled.shape[1])
    markers.draw(axes, xy, alpha=opacity(len(xy), is_behind_arrows=True))
    unit = {"standard": " (standardised)", "pareto": " (Pareto-scaled)", "none": " (centred)"}[
        components.fit.options.scale
    ]
    names = [f"{components.computed_names[index]} ({percent(components.fit.shares[index])})" for index in drawn]
    frame(axes, xy, _titles(result, sheet, unit), tips, names)
    Labeller(axes).arrows(np.zeros_like(tips), tips, names)
    return sheet


def reconstruction(result: Result) -> Sheet:
    points = result.points
    # More lines than this are a blot.
    shown = np.linspace(0, len(points.rows) - 1, min(len(points.rows), _MOST_RESIDUALS)).round().astype(int)
    original, rebuilt = spread(points.original[shown]), spread(points.reconstructed[shown])

    lost = "Nothing was lost." if points.q is None else "The line shows what was lost."
    caption = f"Each row is joined to its copy rebuilt from {counted(result.components.k, 'component')}. {lost}"
    some = f"This is a sample of {len(shown):,} of the {points.total:,} rows." if len(shown) < points.total else ""
    sheet = Sheet(result.options, "Reconstruction", caption, [_columns_note(result), some], 380)
    sheet.legend_above(
        [
            Look("original", BLUE).entry(markerfacecolor="none"),
            Look("reconstructed", ORANGE).entry(markersize=4),
            Line2D([], [], color=GREY, linewidth=0.8, label="residual"),
        ]
    )
    axes = plane_panel(sheet, original[:, 1], points.original.shape[1])
    axes.add_collection(LineCollection(list(np.stack([original, rebuilt], axis=1)), color=GREY, lw=0.8, zorder=1))
    dots(axes, original, len(shown), 1.4, facecolors="none", edgecolors=BLUE, linewidths=1)
    dots(axes, rebuilt, len(shown), 0.6, color=ORANGE)
    title_axes(axes, _titles(result, sheet))
    return sheet


def _titles(result: Result, sheet: Sheet, unit: str = "") -> list[str]:
    room = max(min(sheet.width, sheet.height) - 60 - 5.5 * len(unit), 40)
    names = without_stems_to_fit(result.components.columns[:2], room, TEXT_SIZE)
    return [fitted(name, room, TEXT_SIZE) + unit for name in names]


def _columns_note(result: Result) -> str:
    count = len(result.components.columns)
    return f"Only the first 2 of the {count:,} columns are drawn." if count > 2 else ""
