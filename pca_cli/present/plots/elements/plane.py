"""What the maps of rows share: their coordinates, their limits, their ellipses and their small print."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from pca_cli.analysis.analyses.points import Points
from pca_cli.analysis.result import Result
from pca_cli.arrays import Floats
from pca_cli.present.plots.elements.labels import name_room
from pca_cli.present.plots.elements.markers import Look
from pca_cli.present.plots.elements.sheet import Margins, Sheet
from pca_cli.present.plots.elements.style import GREY, MUTED, SMALL_SIZE
from pca_cli.present.plots.elements.text import axis_room, component_title, fitted, size_in_points, text_width
from pca_cli.wording import counted, listing

NO_POINTS = np.empty((0, 2))
# 95% of a two-dimensional normal distribution lies within this many standard deviations of its mean.
_ELLIPSE_RADIUS = np.sqrt(-2 * np.log(0.05))
_ELLIPSE_ROWS = 6  # fewer often lie near a line by chance, and give a needle
_OUTLINE: dict[str, Any] = {"linewidth": 1, "zorder": 1.5}  # under the names, which it would strike through
_OVER_A_CROWD: dict[str, Any] = {
    "linewidth": 1.2,
    "zorder": 2.2,
    "path_effects": [withStroke(linewidth=2.6, foreground="white")],
}


def spread(values: Floats) -> Floats:
    """Return (n, 2) points as they are, and (n, 1) points as a strip, with made-up heights within ±1."""
    if values.shape[1] == 2:
        return values
    heights = np.random.default_rng(0).permutation(len(values))
    return np.column_stack([values, (2 * heights + 1) / max(len(values), 1) - 1])


def score_plane(result: Result) -> Floats:
    """Place the points on the chosen components, as (n, 2)."""
    return spread(result.points.scores[:, result.axes])


def component_titles(result: Result, sheet: Sheet) -> list[str]:
    of = "" if sheet.is_narrow or sheet.height < 230 else " of the variance"
    return [component_title(result.components, index, of) for index in result.axes]


def plane_panel(sheet: Sheet, xy: Floats, dimensions: int) -> Axes:
    return sheet.panel(Margins(left=axis_room(xy) if dimensions == 2 else 30))


def frame(axes: Axes, xy: Floats, titles: Sequence[str], tips: Floats = NO_POINTS, names: Sequence[str] = ()) -> None:
    """Fix the limits around the points, the origin and named arrows: at equal scale, or as a strip."""
    if not len(xy):
        say_empty(axes)
    box = size_in_points(axes)
    content = np.vstack([xy[np.isfinite(xy).all(axis=1)], 1.06 * tips, [0, 0]])
    widths = [text_width(fitted(name, name_room(axes))) + 8 for name in names]
    overhang = tips / np.linalg.norm(tips, axis=1, keepdims=True).clip(1e-300) * np.outer(widths, [1, 0])
    size = np.zeros(2)
    for _ in range(5):  # the units that a name spans depend on the limits, which depend on them
        shown = np.vstack([content, tips + overhang * size / box])
        middle, size = (shown.max(axis=0) + shown.min(axis=0)) / 2, np.ptp(shown, axis=0)
        if len(titles) == 2:
            size = box * ((size / box).max() or 1 / box[1])
        else:
            size = np.array([size[0] or 1, max(size[1], 3)])
    low, high = middle - 0.56 * size, middle + 0.56 * size
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    for rule in (axes.axvline, axes.axhline)[: len(titles)]:
        rule(0, color=GREY, linewidth=0.8, zorder=1)
    title_axes(axes, titles)


def title_axes(axes: Axes, titles: Sequence[str]) -> None:
    axes.set_xlabel(titles[0])
    if len(titles) == 2:
        axes.set_ylabel(titles[1])
    else:
        axes.set_yticks([])
        axes.set_ylabel("Random height", color=MUTED, size=SMALL_SIZE)
        axes.spines["left"].set_visible(False)


def draw_ellipses(sheet: Sheet, axes: Axes, xy: Floats, classes: Sequence[Look], points: Points) -> list[Floats]:
    """Draw, around each class that has enough rows, the ellipse that would hold 95% of a normal class."""
    usable = np.isfinite(xy).all(axis=1) & (True if points.is_random is None else points.is_random)
    members: dict[Look, list[int]] = {}
    for index in np.flatnonzero(usable).tolist() if classes else ():
        members.setdefault(classes[index], []).append(index)
    angles, outlines = np.linspace(0, 2 * np.pi, 121), []
    for look, rows in members.items():
        if len(rows) >= _ELLIPSE_ROWS and look.colour != GREY:
            variances, directions = np.linalg.eigh(np.cov(xy[rows].T))
            circle = _ELLIPSE_RADIUS * np.column_stack([np.cos(angles), np.sin(angles)])
            outlines.append(xy[rows].mean(axis=0) + circle * np.sqrt(variances.clip(0)) @ directions.T)
            axes.plot(
                *outlines[-1].T, color=look.colour, gid="ellipse", **(_OVER_A_CROWD if len(xy) > 1000 else _OUTLINE)
            )
            axes.fill(*outlines[-1].T, color=look.colour, alpha=0.06, linewidth=0, zorder=1.95)
    if small := [look.name for look, rows in members.items() if len(rows) < _ELLIPSE_ROWS and look.colour != GREY]:
        sheet.hints.append(f"An ellipse needs {_ELLIPSE_ROWS} rows, so there is none for {listing(sorted(small))}.")
    return outlines


def say_empty(axes: Axes) -> None:
    axes.text(0.5, 0.6, "No row has a score", transform=axes.transAxes, ha="center", color=MUTED)


def sample_note(points: Points) -> str:
    if len(points.rows) == points.total:
        return ""
    return f"This is a sample of {len(points.rows):,} of the {counted(points.total, 'row')}, with the extremes kept."
