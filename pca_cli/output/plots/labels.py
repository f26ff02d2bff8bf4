"""Names beside points and arrows, placed so that none overlaps another."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from pca_cli.output.findings import Floats
from pca_cli.output.plots.sheet import fitted, text_width
from pca_cli.output.plots.style import GREY, INK, MUTED, SMALL_SIZE

_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_BESIDE = 4  # points between a label and what it names; from further off, a line joins them
_MOST_NAMES, _MOST_TRIES = 50, 150


class Labeller:
    """Places labels one by one, each in the best free spot. The axes' limits must be final."""

    def __init__(self, axes: Axes) -> None:
        self._axes = axes
        self._to_points = axes.transData + axes.figure.dpi_scale_trans.inverted()
        self._frame = axes.bbox.transformed(axes.figure.dpi_scale_trans.inverted()).get_points() * 72
        self._taken = np.empty((0, 2, 2))  # each label's lower left and upper right corners

    def arrows(self, tails: Floats, tips: Floats, names: Sequence[str], colour: str = INK) -> None:
        """Draw arrows, each named as near its tip as there is room."""
        shafts = self._on_page(np.linspace(tails, tips, 30).reshape(-1, 2))
        headings = self._on_page(tips) - self._on_page(tails)
        for tail, tip, heading, name in zip(tails, tips, headings, names, strict=True):
            length = float(np.hypot(*heading))
            if length > 1:
                style = {"arrowstyle": "-|>", "color": colour, "linewidth": 1.1, "shrinkA": 0, "shrinkB": 0}
                self._axes.annotate("", tuple(tip), tuple(tail), arrowprops=style)
            self._place(name, tip, heading / max(length, 1), shafts, reach=150, colour=colour)

    def points(self, xy: Floats, names: Sequence[str], order: Sequence[int], size: float = 8) -> int:
        """Name points in the given order, while names have room and hide few points. Returns how many."""
        marks, named = self._on_page(xy), 0
        most = _MOST_NAMES if len(xy) <= 100 else _MOST_NAMES // 2
        for index in [index for index in order if names[index]][:_MOST_TRIES]:
            named += self._place(names[index], xy[index], np.array([0.6, 0.1]), marks, 18, MUTED, size, 2)
            if named == most:
                break
        return named

    def beside(self, name: str, xy: Floats, heading: Floats) -> None:
        self._place(name, xy, heading, np.empty((0, 2)), reach=_BESIDE, colour=INK, size=8)

    def _on_page(self, xy: Floats) -> Floats:
        return np.asarray(self._to_points.transform(xy) * 72, dtype=np.float64)

    def _place(
        self,
        name: str,
        xy: Floats,
        heading: Floats,
        marks: Floats,
        reach: float,
        colour: str,
        size: float = SMALL_SIZE,
        most_hidden: float = np.inf,
    ) -> bool:
        """Prefer a spot that is near, lies along the heading and hides few marks."""
        text, anchor = fitted(name, 130, size), self._on_page(xy)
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
        if len(near) > 600:  # inside a cloud, where nobody could tell which point is meant
            return False
        hidden = (np.abs(near - centres[:, None]) < half + 1).all(axis=2).sum(axis=1)
        free = inside & ~clash.any(axis=1) & (hidden <= most_hidden)
        if not free.any():
            return False
        best = np.where(free, gaps + 12 * hidden - 8 * directions @ heading, np.inf).argmin()
        self._taken = np.concatenate([self._taken, [[low[best], high[best]]]])

        if gaps[best] > _BESIDE:
            line = self._to_points.inverted().transform(np.array([anchor, anchor + nearest[best]]) / 72)
            self._axes.plot(*line.T, color=GREY, linewidth=0.6, scalex=False, scaley=False)
        x, y = self._to_points.inverted().transform(centres[best] / 72)
        backing = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}
        self._axes.text(x, y, text, size=size, color=colour, ha="center", va="center", bbox=backing, zorder=4)
        return True
