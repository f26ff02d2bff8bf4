"""Outlines on a map of rows: around each class, and around the rows that a model was fitted to."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from pca_cli.analysis.analyses.points import Points
from pca_cli.arrays import Floats
from pca_cli.present.colours import GREY, INK
from pca_cli.present.plots.elements.markers import Look
from pca_cli.present.plots.elements.style import DASHES

ELLIPSE_ROWS = 6  # fewer often lie near a line by chance, and give a needle
_OUTSIDE = 0.05  # the share of the rows that an ellipse leaves out
_ANGLES = np.linspace(0, 2 * np.pi, 121)
_OUTLINE: dict[str, Any] = {"linewidth": 1, "zorder": 1.5}  # under the names, which it would strike through
_OVER_A_CROWD: dict[str, Any] = {
    "linewidth": 1.2,
    "zorder": 2.2,
    "path_effects": [withStroke(linewidth=2.6, foreground="white")],
}
_MEAN: dict[str, Any] = {
    "marker": "+",
    "markersize": 10,
    "markeredgewidth": 1.8,
    "zorder": 2.4,
    "path_effects": [withStroke(linewidth=3.6, foreground="white")],
}


def draw_classes(axes: Axes, xy: Floats, classes: Sequence[Look], points: Points) -> list[Floats]:
    """Mark each class's mean, and draw its ellipse or its convex hull. Returns the outlines."""
    members: dict[Look, list[int]] = {}
    for index in np.flatnonzero(np.isfinite(xy).all(axis=1)).tolist() if classes else ():
        members.setdefault(classes[index], []).append(index)
    outlines = []
    for look, rows in members.items():
        if look.colour == GREY:
            continue
        # Rows that were sampled for being extreme would widen the ellipse.
        typical = [row for row in rows if points.is_random is None or points.is_random[row]] or rows
        if len(typical) >= ELLIPSE_ROWS:
            kind, radius = "ellipse", np.sqrt(-2 * np.log(_OUTSIDE))
            outline = xy[typical].mean(axis=0) + _ellipse(np.cov(xy[typical].T), radius)
        else:
            kind, outline = "hull", _convex_hull(xy[rows])
        outlines.append(outline)
        axes.plot(*outline.T, color=look.colour, gid=kind, **(_OVER_A_CROWD if len(xy) > 1000 else _OUTLINE))
        axes.fill(*outline.T, color=look.colour, alpha=0.06, linewidth=0, zorder=1.95)
        weights = None if points.weights is None or not points.weights[typical].any() else points.weights[typical]
        axes.plot(*np.average(xy[typical], axis=0, weights=weights), color=look.colour, gid="mean", **_MEAN)
    return outlines


def draw_model_ellipse(axes: Axes, covariance: Floats, fitted_rows: int) -> Floats:
    """Draw the ellipse that should hold 95% of new rows that are like the fitted rows, and return it.

    Its radius is Hotelling's, which allows for a covariance that was estimated from so many rows.
    """
    squared_radius = (fitted_rows - 1 / fitted_rows) * (_OUTSIDE ** (-2 / (fitted_rows - 2)) - 1)
    outline = _ellipse(covariance, np.sqrt(squared_radius))
    axes.plot(*outline.T, color=INK, linestyle=DASHES, gid="model", **_OVER_A_CROWD)
    axes.fill(*outline.T, color=GREY, alpha=0.15, linewidth=0, zorder=0.9)
    return outline


def _ellipse(covariance: Floats, radius: float) -> Floats:
    """Trace the points that lie `radius` standard deviations from 0."""
    variances, directions = np.linalg.eigh(covariance)
    circle = radius * np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
    return np.asarray(circle * np.sqrt(variances.clip(0)) @ directions.T)


def _convex_hull(xy: Floats) -> Floats:
    """Trace the hull of a few points: in each direction in turn, the point that lies farthest."""
    angles = np.linspace(0, 2 * np.pi, 1441)
    scaled = (xy - xy.mean(axis=0)) / np.ptp(xy, axis=0).clip(1e-300)  # so that a flat class keeps its corners
    farthest = (scaled @ np.array([np.cos(angles), np.sin(angles)])).argmax(axis=0)
    corners = list(dict.fromkeys(farthest.tolist()))
    return xy[[*corners, corners[0]]]
