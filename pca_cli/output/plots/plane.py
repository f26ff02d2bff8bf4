"""What the maps of rows share: their coordinates, their limits and their small print."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from pca_cli.output.findings import Findings, Floats, Points
from pca_cli.output.plots.labels import ARROW_NAME_ROOM, Labeller
from pca_cli.output.plots.sheet import component_title, text_width
from pca_cli.output.plots.style import GREY, MUTED
from pca_cli.output.plots.wording import shortened

_NO_TIPS = np.empty((0, 2))


def spread(values: Floats) -> Floats:
    """(n, 2) as it is; (n, 1) as a strip, with made-up heights within ±1 that keep the points apart."""
    if values.shape[1] == 2:
        return values
    heights = np.random.default_rng(0).permutation(len(values))
    return np.column_stack([values, (2 * heights + 1) / max(len(values), 1) - 1])


def score_plane(findings: Findings) -> tuple[Floats, list[str]]:
    """The points on the chosen components, and the titles of those axes."""
    titles = [component_title(findings.components, index) for index in findings.axes]
    return spread(findings.points.scores[:, findings.axes]), titles


def frame(axes: Axes, xy: Floats, titles: Sequence[str], tips: Floats = _NO_TIPS, names: Sequence[str] = ()) -> None:
    """Fix the limits around the points, the origin and named arrows: at equal scale, or as a strip."""
    if not len(xy):
        say_empty(axes)
    box = np.array(axes.bbox.size) * 72 / axes.figure.dpi
    content = np.vstack([xy[np.isfinite(xy).all(axis=1)], 1.06 * tips, [0, 0]])
    name_room = np.sign(tips) * np.outer(
        [min(text_width(shortened(name)), ARROW_NAME_ROOM) + 8 for name in names], [1, 0]
    )
    size = np.zeros(2)
    for _ in range(4):  # the units that a name spans depend on the limits, which depend on them
        shown = np.vstack([content, tips + name_room * size / box])
        middle, size = (shown.max(axis=0) + shown.min(axis=0)) / 2, np.ptp(shown, axis=0)
        if len(titles) == 2:
            size = box * ((size / box).max() or 1 / box[1])
        else:
            size = np.array([size[0] or 1, max(size[1], 4)])
    low, high = middle - 0.57 * size, middle + 0.57 * size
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
        axes.set_ylabel("Height only keeps the points apart", color=MUTED)
        axes.spines["left"].set_visible(False)


def say_empty(axes: Axes) -> None:
    axes.text(0.5, 0.6, "No complete rows to draw", transform=axes.transAxes, ha="center", color=MUTED)


def fade(axes: Axes, crowd: int) -> None:
    """Let the points recede behind arrows."""
    for marks in axes.collections:
        marks.set_alpha(0.6 if crowd < 1000 else 0.2)


def name_points(labeller: Labeller, xy: Floats, points: Points, extremity: Floats) -> str:
    """Name the points that have room, the most extreme first. Returns a note if some are left out."""
    if points.names is None:
        return ""
    named = labeller.points(xy, points.names, np.argsort(-extremity, kind="stable").tolist())
    return "" if named == sum(map(bool, points.names)) else f"{named} named, extremes first."


def sample_note(points: Points) -> str:
    if len(points.rows) == points.total:
        return ""
    return f"A sample of {len(points.rows):,} of {points.total:,} rows, with the extremes kept."
