"""Names for points and arrows. A name hides no point, and a leader line joins it to its own if there is any doubt."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from numpy.typing import NDArray

from pca_cli.arrays import Floats, Mask
from pca_cli.present.colours import INK, MUTED
from pca_cli.present.plots.elements.style import SMALL_SIZE, TINY_SIZE
from pca_cli.present.plots.elements.text import fitted, size_in_points, text_width, without_stems_to_fit

# Lengths are in points on the page.
_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_RIGHTWARDS = np.array([0.5, 0.1])
_POINT_GAPS = np.array([0, 6, 10, 15, 21, 28, 36, 46])
_LONG_GAPS = np.array([0, 6, 10, 15, 21, 28, 36, 46, 58, 72, 88, 106, 126, 150])
_DOUBT, _ARROW_DOUBT = 5, 8  # another point, or tip, this near to a name could be taken for its owner
_WORD_SPACE = np.array([3, 0])
_MOST_NAMES, _MOST_TRIES = 60, 120
_SENTENCE_ROOM = 1.6  # for a variable's label, as a multiple of a name's room
_UNDER_THE_POINTS = 1.9  # the z-order of names
_TWIN_TIPS, _FEW_TWINS = 12, 5  # more tips than that, within that distance, have their names in a list
_LIST_GAP, _LIST_LINES = 40, np.arange(-15, 16)


def name_room(axes: Axes) -> float:
    """Return the widest that a name inside these axes may be."""
    return float(np.clip(0.32 * size_in_points(axes)[0], 50, 140))


class Labeller:
    """Places names one by one, each in the best free spot. The axes must have their points and final limits."""

    def __init__(self, axes: Axes, roominess: float = 1, has_sentences: bool = False) -> None:
        """Make room for names: a `roominess` of 2 allows twice the usual number. Sentences get wider names."""
        self._arrow_name_room = name_room(axes) * (_SENTENCE_ROOM if has_sentences else 1)
        self._axes, self._roominess = axes, roominess
        self._to_inches = axes.transData + axes.figure.dpi_scale_trans.inverted()
        self._frame = axes.bbox.transformed(axes.figure.dpi_scale_trans.inverted()).get_points() * 72
        self._boxes = np.empty((0, 2, 2))  # each name's lower left and upper right corners
        # The two ends of each arrow, each leader line, and each straight line that lies above names, such as a limit.
        rules = [line for line in axes.lines if len(line.get_path()) == 2 and line.zorder > _UNDER_THE_POINTS]
        ends = [line.get_transform().transform(line.get_xydata()) for line in rules]
        self._lines = np.reshape(ends, (-1, 2, 2)) * 72 / axes.figure.dpi
        self._tips = np.empty((0, 2))
        scatters = [each for each in axes.collections if isinstance(each, PathCollection) and len(each.get_sizes())]
        spots = [self._on_page(np.asarray(each.get_offsets(), np.float64)) for each in scatters]
        sizes = [np.resize(each.get_sizes(), len(some)) for each, some in zip(scatters, spots, strict=True)]
        self._centres, self._radii = np.vstack([np.empty((0, 2)), *spots]), 0.56 * np.concatenate([[], *sizes]) ** 0.5
        self._radius = float(np.quantile(self._radii, 0.7)) if len(self._radii) else 0.0
        self._crowd = _Crowd(self._centres, self._frame)
        # A point that is larger than the usual radius covers as much as a ring of usual points would.
        self._is_large = is_large = self._radii > self._radius + 0.1
        rims = self._centres[is_large, None] + (self._radii[is_large, None, None] - self._radius) * _DIRECTIONS[::2]
        self._ink = _Crowd(np.vstack([self._centres, *rims]), self._frame) if is_large.any() else self._crowd

    def arrows(
        self, tails: Floats, tips: Floats, names: Sequence[str], styles: Sequence[dict[str, Any]] | None = None
    ) -> int:
        """Draw arrows, each named as near its tip as there is room. Returns how many were named."""
        styles = styles or [{}] * len(names)
        self._tips = self._on_page(tips)
        self._lines = shafts = np.stack([self._on_page(tails), self._tips], axis=1)
        spans = shafts[:, 1] - shafts[:, 0]
        lengths = np.linalg.norm(spans, axis=1)
        size = SMALL_SIZE if name_room(self._axes) > 90 else TINY_SIZE
        names, named = without_stems_to_fit(names, self._arrow_name_room, size), 0
        for index, (name, style) in enumerate(zip(names, styles, strict=True)):
            colour = style.get("color", INK)
            if lengths[index] > 1:
                self._arrow(shafts[index], colour, style.get("linestyle", "-"))
            heading = spans[index] / max(lengths[index], 1)
            named += self._place(name, self._tips[index], heading, size, colour, is_arrow=True, insists=True)
        return named

    def points(self, xy: Floats, names: Sequence[str], order: Sequence[int], insisted: int = 0) -> int:
        """Name the points that have room, in the given order. Returns how many.

        The first `insisted` points are named even in a crowd, however long a leader line that takes.
        """
        spots, named = self._on_page(xy), 0
        is_crowd = len(xy) > 100 * self._roominess
        most = _MOST_NAMES * self._roominess // (2 if is_crowd else 1) - len(self._tips)
        for place, index in enumerate([index for index in order if names[index]][: int(_MOST_TRIES * self._roominess)]):
            # In a crowd, not even a leader line could show which point is meant.
            neighbours = (np.abs(spots - spots[index]) < max(self._radius, 3)).all(axis=1).sum() - 1
            if place < insisted or neighbours <= (1 if is_crowd else 2):
                named += self._place(
                    names[index], spots[index], _RIGHTWARDS, TINY_SIZE, MUTED, insists=place < insisted
                )
            if named >= most:
                break
        return int(named)

    def _on_page(self, xy: Floats) -> Floats:
        return np.asarray(self._to_inches.transform(xy) * 72, dtype=np.float64)

    def _in_data(self, spots: Floats) -> Floats:
        return np.asarray(self._to_inches.inverted().transform(spots / 72), dtype=np.float64)

    def _arrow(self, ends: Floats, colour: str, linestyle: Any) -> None:
        """Draw an arrow. The head is drawn apart from the shaft, so that dashes don't break its outline."""
        length = float(np.linalg.norm(ends[1] - ends[0]))
        along = (ends[1] - ends[0]) / length * min(6, length)
        neck, across = ends[1] - along, 0.36 * np.array([-along[1], along[0]])
        self._line(np.array([ends[0], neck]), color=colour, linewidth=1, linestyle=linestyle, zorder=3)
        head = self._in_data(np.array([ends[1], neck + across, neck - across]))
        self._axes.fill(*head.T, color=colour, linewidth=0, zorder=3)

    def _line(self, ends: Floats, **style: Any) -> None:
        self._axes.plot(*self._in_data(ends).T, scalex=False, scaley=False, **style)

    def _place(
        self,
        name: str,
        anchor: Floats,
        heading: Floats,
        size: float,
        colour: str,
        is_arrow: bool = False,
        insists: bool = False,
    ) -> bool:
        """Write the name in the cheapest spot that is allowed, if there is one."""
        if not np.isfinite(anchor).all():
            return False
        text = fitted(name, self._arrow_name_room if is_arrow else name_room(self._axes), size)
        box = np.array([text_width(text, size) + 2, size + 1.5])
        radius = self._radii[(self._centres == anchor).all(axis=1)].max(initial=self._radius)
        gaps, clearance = _LONG_GAPS if insists else _POINT_GAPS, 2.5 if is_arrow else radius + 1.5
        if is_arrow and len(twins := self._tips[np.linalg.norm(self._tips - anchor, axis=1) < _TWIN_TIPS]) > _FEW_TWINS:
            # Names all around one tip would fence it in, and leave no way for the other names' leader lines.
            spots = _Spots.in_lists(anchor, twins.mean(axis=0), box)
        else:
            spots = _Spots.around(anchor, box, gaps, clearance)
        costs = self._costs(spots, anchor, is_arrow, insists) - 9 * spots.directions @ heading
        if np.isinf(costs[best := int(costs.argmin())]):
            return False

        self._boxes = np.concatenate([self._boxes, [[spots.low[best], spots.high[best]]]])
        if spots.gaps[best]:
            self._lines = np.concatenate([self._lines, [spots.leaders[best]]])
            self._line(spots.leaders[best], color=MUTED, linewidth=0.5, zorder=2.5, gid="leader")
        x, y = self._in_data((spots.low[best] + spots.high[best]) / 2)
        backing = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.3}
        style = {"ha": "center", "va": "center_baseline", "bbox": backing, "zorder": _UNDER_THE_POINTS}
        self._axes.text(x, y, text, style, size=size, color=colour)
        return True

    def _costs(self, spots: "_Spots", anchor: Floats, is_arrow: bool, insists: bool) -> Floats:
        """Rate each spot by the length of leader line that would be as bad. A forbidden spot costs infinity."""
        gaps, directions, low, high, leaders = spots
        radius, has_leader = self._radius, gaps > 0
        covered = self._ink.count(low - radius + 0.5, high + radius - 0.5)
        crossed = _meets_boxes(self._lines, low, high).sum(axis=1)
        # The other points, or the other arrows' tips, that the name could be taken to belong to.
        if is_arrow:
            rivals = _within(self._tips, low - _ARROW_DOUBT, high + _ARROW_DOUBT).sum(axis=1) - ~has_leader
        else:
            near = low - radius - _DOUBT, high + radius + _DOUBT
            rivals = self._crowd.count(*near) - (~has_leader & _within(anchor[None], *near)[:, 0])
            rivals += self._large_rivals(anchor, low, high)

        is_inside = ((low >= self._frame[0]) & (high <= self._frame[1] + 6)).all(axis=1)
        taken_low, taken_high = self._boxes[:, 0] - _WORD_SPACE, self._boxes[:, 1] + _WORD_SPACE
        meets_a_name = ((low[:, None] < taken_high) & (high[:, None] > taken_low)).all(axis=2).any(axis=1)
        meets_a_name |= _meets_boxes(leaders, self._boxes[:, 0], self._boxes[:, 1]).any(axis=0)
        is_allowed = is_inside & ~meets_a_name & (has_leader | (rivals <= 0))
        # A line that runs through another point would seem to start there.
        along = np.linspace(leaders[:, 0] + 2 * directions, leaders[:, 1], 16)
        grazed = has_leader * (self._ink.count(along - radius + 1, along + radius - 1) > 0).mean(axis=0)
        # An arrow or a heavy row is named even in a cloud that fills the panel. Its name then lies under the points.
        is_allowed &= insists | ((covered == 0) & (crossed == 0) & (grazed == 0))

        tangles = 14 * _crossings(leaders, self._lines).sum(axis=1) + 12 * grazed
        costs = gaps + has_leader * (6 + tangles) + (25 if is_arrow else 9) * rivals.clip(0, 2)
        return np.where(is_allowed, costs + 200 * crossed + 400 * (covered > 0) + 4 * covered, np.inf)

    def _large_rivals(self, anchor: Floats, low: Floats, high: Floats) -> NDArray[np.int64]:
        """Count the other large points whose rims come near each box."""
        is_rival = self._is_large & (self._centres != anchor).any(axis=1)
        centres, radii = self._centres[is_rival], self._radii[is_rival]
        distances = np.linalg.norm(centres - centres.clip(low[:, None], high[:, None]), axis=2)
        return np.asarray((distances < radii + _DOUBT).sum(axis=1))


class _Spots(NamedTuple):
    """The places where one name could go."""

    gaps: NDArray[np.int64]  # from the point or the tip; only a name with no gap goes without a leader line
    directions: Floats
    low: Floats  # the lower left corners
    high: Floats
    leaders: Floats  # the two ends of each line

    @classmethod
    def in_lists(cls, anchor: Floats, centre: Floats, box: Floats) -> "_Spots":
        """Return the lines of two lists, one on each side of a bundle of tips whose middle is `centre`."""
        sides = np.repeat([1, -1], len(_LIST_LINES))
        nearest = centre + np.column_stack((sides * _LIST_GAP, np.tile(_LIST_LINES, 2) * (box[1] + 1.5)))
        gaps = np.linalg.norm(nearest - anchor, axis=1)
        directions = (nearest - anchor) / gaps[:, None]
        middles = nearest + np.outer(sides, [box[0] / 2 + 1, 0])
        leaders = np.stack([anchor + directions, nearest], axis=1)
        return cls(gaps.astype(np.int64), directions, middles - box / 2, middles + box / 2, leaders)

    @classmethod
    def around(cls, anchor: Floats, box: Floats, gaps: NDArray[np.int64], clearance: float) -> "_Spots":
        gaps = np.repeat(gaps, len(_DIRECTIONS))
        directions = np.resize(_DIRECTIONS, (len(gaps), 2))
        # A box meets its ray at a corner or at the middle of a side. A corner stands farther off, to clear a square.
        sides = np.where(np.abs(directions) > 0.3, np.sign(directions), 0)
        nearest = anchor + directions * (clearance + gaps[:, None])
        nearest += 0.8 * clearance * sides * (1 - np.abs(directions)) * (gaps[:, None] == 0)
        leaders = np.stack([anchor + directions * (clearance - 1.5), nearest], axis=1)
        return cls(gaps, directions, nearest + (sides - 1) * box / 2, nearest + (sides + 1) * box / 2, leaders)


class _Crowd:
    """Counts the points in any box at once, from a summed-area table with a cell for each point of the page."""

    def __init__(self, spots: Floats, frame: Floats) -> None:
        self._corner, self._size = frame[0] - 1, np.ceil(frame[1] - frame[0] + 2).astype(np.intp)
        cells = np.floor(spots - self._corner)
        cells = cells[((cells >= 0) & (cells < self._size)).all(axis=1)].astype(np.intp)
        counts = np.zeros(self._size + 1, np.int32)
        np.add.at(counts, (cells[:, 0] + 1, cells[:, 1] + 1), 1)
        self._sums = counts.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)

    def count(self, low: Floats, high: Floats) -> NDArray[np.int32]:
        first = np.floor(low - self._corner).clip(0, self._size).astype(np.intp)
        last = np.ceil(high - self._corner).clip(0, self._size).astype(np.intp)
        left, bottom, right, top = first[..., 0], first[..., 1], last[..., 0], last[..., 1]
        sums = self._sums
        return np.asarray(sums[right, top] - sums[left, top] - sums[right, bottom] + sums[left, bottom])


def _within(spots: Floats, low: Floats, high: Floats) -> Mask:
    """Tell whether each spot is inside each box, as (boxes, spots)."""
    return np.asarray(((spots >= low[:, None]) & (spots <= high[:, None])).all(axis=2))


def _meets_boxes(lines: Floats, low: Floats, high: Floats) -> Mask:
    """Tell whether each line passes through each box, as (boxes, lines)."""
    spans = lines[:, 1] - lines[:, 0]
    spans = np.where(spans == 0, 1e-9, spans)
    one, other = (low[:, None] - lines[:, 0]) / spans, (high[:, None] - lines[:, 0]) / spans
    enters, leaves = np.minimum(one, other).max(axis=2), np.maximum(one, other).min(axis=2)
    return np.asarray(np.maximum(enters, 0) < np.minimum(leaves, 1))


def _crossings(first: Floats, second: Floats) -> Mask:
    """Tell which lines cross, as (first, second). Two lines cross if each has an end on either side of the other."""

    def straddles(lines: Floats, others: Floats) -> Mask:
        span, ends = (lines[:, 1] - lines[:, 0])[:, None, None], others - lines[:, None, None, 0]
        return np.asarray((span[..., 0] * ends[..., 1] - span[..., 1] * ends[..., 0]).prod(axis=2) < 0)

    return np.asarray(straddles(first, second) & straddles(second, first).T)
