"""What the maps of rows share: their coordinates, their limits and their small print."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from pca_cli.output.findings import Findings, Floats, Points
from pca_cli.output.plots.labels import Labeller
from pca_cli.output.plots.sheet import component_title
from pca_cli.output.plots.style import GREY, MUTED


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


def frame(axes: Axes, xy: Floats, titles: Sequence[str], padding: float = 0.08) -> None:
    """Fix the limits around xy and the origin: at equal scale under two titles, as a strip under one."""
    if not len(xy):
        say_empty(axes)
    shown = np.vstack([xy[np.isfinite(xy).all(axis=1)], [0, 0]])
    middle, size = (shown.max(axis=0) + shown.min(axis=0)) / 2, np.ptp(shown, axis=0)
    if len(titles) == 2:
        box = np.array(axes.bbox.size)
        size = box * ((size / box).max() or 1 / box[1])
        axes.axhline(0, color=GREY, linewidth=0.8, zorder=1)
    else:
        size = np.array([size[0] or 1, max(size[1], 4)])
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=1)
    low, high = middle - size * (0.5 + padding), middle + size * (0.5 + padding)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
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
