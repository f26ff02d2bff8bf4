"""Names beside points and arrows, placed so that none overlaps another."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from pca_cli.output.findings import Floats
from pca_cli.output.plots.sheet import fitted, text_width
from pca_cli.output.plots.style import INK, MUTED, SMALL_SIZE

ARROW_NAME_ROOM = 115
_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_RIGHTWARDS = np.array([0.6, 0.1])
_ARROW = {"arrowstyle": "-|>", "color": INK, "linewidth": 1.1, "shrinkA": 0, "shrinkB": 0}
_BESIDE = 4  # points between a label and what it names; from further off, a line joins them
_MOST_NAMES, _MOST_TRIES = 50, 150


class Labeller:
    """Places labels one by one, each in the best free spot. The axes' limits must be final."""

    def __init__(self, axes: Axes) -> None:
        self._axes = axes
        self._to_points = axes.transData + axes.figure.dpi_scale_trans.inverted()
        self._frame = axes.bbox.transformed(axes.figure.dpi_scale_trans.inverted()).get_points() * 72
        self._taken = np.empty((0, 2, 2))  # each label's lower left and upper right corners
        self._shafts = np.empty((0, 2))  # spots along the arrows and the joining lines

    def arrows(self, tails: Floats, tips: Floats, names: Sequence[str]) -> None:
        """Draw arrows, each named as near its tip as there is room."""
        self._shafts = self._on_page(np.linspace(tails, tips, 30).reshape(-1, 2))
        spans = self._on_page(tips) - self._on_page(tails)
        lengths = np.linalg.norm(spans, axis=1)
        headings = spans / lengths.clip(1)[:, None]
        ahead = self._on_page(tips) + 10 * headings
        for index, name in enumerate(names):
            if lengths[index] > 1:
                self._axes.annotate("", tuple(tips[index]), tuple(tails[index]), arrowprops=_ARROW)
            # Leave the spots ahead of later arrows for their own names.
            marks = np.vstack([self._shafts, ahead[index + 1 :]])
            self._place(name, tips[index], headings[index], marks, reach=150)

    def points(self, xy: Floats, names: Sequence[str], order: Sequence[int]) -> int:
        """Name points in the given order, as long as a name hides nothing. Returns how many."""
        spots, named = self._on_page(xy), []
        most = _MOST_NAMES if len(xy) <= 100 else _MOST_NAMES // 2
        for index in [index for index in order if names[index]][:_MOST_TRIES]:
            # In a crowd, nobody could tell which point is meant.
            alone = (np.abs(spots - spots[index]) < _BESIDE).all(axis=1).sum() <= 3
            marks = np.vstack([spots, self._shafts])
            if alone and self._place(names[index], xy[index], _RIGHTWARDS, marks, reach=25, minor=True):
                named.append(index)
            if len(named) == most:
                break
        if len(xy) > 1000:  # the points are specks
            x, y = xy[named].T
            self._axes.scatter(x, y, s=14, facecolors="none", edgecolors=MUTED, linewidths=0.6)
        return len(named)

    def beside(self, name: str, xy: Floats, heading: Floats) -> None:
        self._place(name, xy, heading, self._shafts, reach=_BESIDE, minor=True)

    def _on_page(self, xy: Floats) -> Floats:
        return np.asarray(self._to_points.transform(xy) * 72, dtype=np.float64)

    def _place(self, name: str, xy: Floats, heading: Floats, marks: Floats, reach: int, minor: bool = False) -> bool:
        """Prefer a spot that is near, lies along the heading and hides few marks (none, if minor)."""
        size, colour, room = (8, MUTED, 150) if minor else (SMALL_SIZE, INK, ARROW_NAME_ROOM)
        text, anchor = fitted(name, room, size), self._on_page(xy)
        half = np.array([text_width(text, size) + 4, size + 3]) / 2
        gaps = np.repeat(np.arange(_BESIDE, reach + 1, 7), len(_DIRECTIONS))
        directions = np.resize(_DIRECTIONS, (len(gaps), 2))
        # Each spot meets its ray at a corner or the middle of a side, so that it clears the anchor.
        nearest, sides = directions * gaps[:, None], np.sign(directions.round(6))
        centres = anchor + nearest + sides * half
        low, high = centres - half, centres + half

        inside = ((low >= self._frame[0]) & (high <= self._frame[1])).all(axis=1)
        clash = ((low[:, None] < self._taken[:, 1]) & (high[:, None] > self._taken[:, 0])).all(axis=2)
        near = marks[(np.abs(marks - anchor) < reach + 2 * half).all(axis=1)]
        hidden = (np.abs(near - centres[:, None]) < half + 1).all(axis=2).sum(axis=1)
        free = inside & ~clash.any(axis=1) & ~(minor & (hidden > 0))
        if not free.any():
            return False
        best = np.where(free, gaps + 12 * hidden - 8 * directions @ heading, np.inf).argmin()
        self._taken = np.concatenate([self._taken, [[low[best], high[best]]]])

        if gaps[best] > _BESIDE:
            self._shafts = np.vstack([self._shafts, np.linspace(anchor, anchor + nearest[best], 5)])
            line = self._to_points.inverted().transform(np.array([anchor, anchor + nearest[best]]) / 72)
            self._axes.plot(*line.T, color=MUTED, linewidth=0.5, scalex=False, scaley=False)
        x, y = self._to_points.inverted().transform(centres[best] / 72)
        backing = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}
        self._axes.text(x, y, text, size=size, color=colour, ha="center", va="center", bbox=backing, zorder=4)
        return True
