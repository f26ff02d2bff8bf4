"""What the maps of rows share: their coordinates, their limits, their ellipses and their small print."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from pca_cli.analysis.analyses.points import Points
from pca_cli.analysis.result import Result
from pca_cli.arrays import Floats
from pca_cli.present.colours import GREY, MUTED
from pca_cli.present.plots.elements.labels import name_room
from pca_cli.present.plots.elements.sheet import Margins, Sheet
from pca_cli.present.plots.elements.style import SMALL_SIZE
from pca_cli.present.plots.elements.text import axis_room, component_title, fitted, size_in_points, text_width
from pca_cli.wording import counted

NO_POINTS = np.empty((0, 2))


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


def say_empty(axes: Axes) -> None:
    axes.text(0.5, 0.6, "No row has a score", transform=axes.transAxes, ha="center", color=MUTED)


def sample_note(points: Points) -> str:
    if len(points.rows) == points.total:
        return ""
    return f"This is a sample of {len(points.rows):,} of the {counted(points.total, 'row')}, with the extremes kept."
