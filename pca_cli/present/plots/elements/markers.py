"""Points in the colours and shapes of their rows, with their key: a colour bar for amounts, a legend for classes."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PathCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba_array
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from pca_cli.analysis.analyses.points import Colour, Shape
from pca_cli.arrays import Floats, Indices
from pca_cli.present.colours import BLUE, GREY, MUTED, PALETTE, SCALE, class_colours
from pca_cli.present.plots.elements.sheet import LegendGroup, Sheet
from pca_cli.present.plots.elements.text import axis_room, size_in_points
from pca_cli.present.plots.elements.time_axis import as_numbers, format_ticks, limits_of
from pca_cli.wording import counted

_MARKERS = "o^sDvP*<"
_EQUAL_INK = {"^": 1.35, "v": 1.35, "<": 1.35, "s": 0.85, "D": 0.75, "P": 1.3, "*": 2}  # so that no shape looks weaker
_MISSING_MARKER, _OTHERS_MARKER = "X", "p"
_AMOUNTS = LinearSegmentedColormap.from_list("amounts", SCALE)


class Look(NamedTuple):
    """How a class is drawn, and what the legend calls it."""

    name: str
    colour: str
    marker: str = "o"

    def entry(self, **style: Any) -> Line2D:
        return Line2D([], [], linestyle="", marker=self.marker, color=self.colour, label=self.name, **style)


def class_looks(values: Sequence[str], most: int = len(PALETTE)) -> dict[str, Look]:
    """Give each class a look, in the legend's order. With more than `most` classes, the rarer classes share grey."""
    counts = Counter(values)
    looks = {
        name: Look(name, colour, _MARKERS[place % len(_MARKERS)])
        for place, (name, colour) in enumerate(class_colours(counts, most).items())
    }
    rare = [name for name in counts if name and name not in looks]
    looks |= dict.fromkeys(rare, Look(counted(len(rare), "other"), GREY, _OTHERS_MARKER))
    return looks | ({"": Look("(missing)", GREY, _MISSING_MARKER)} if "" in values else {})


def legend_group(title: str, looks: dict[str, Look]) -> LegendGroup:
    return LegendGroup(title, [look.entry() for look in dict.fromkeys(looks.values())])


def opacity(crowd: int, is_behind_arrows: bool = False) -> float:
    return (0.85 if crowd < 1000 else 0.55) - 0.27 * is_behind_arrows


def dots(axes: Axes, xy: Floats, crowd: int, enlarge: float | Floats = 1, **style: Any) -> PathCollection:
    """Scatter some of a crowd of points. They are smaller and fainter in a larger crowd or a smaller panel."""
    room = min(1.0, (size_in_points(axes)[0] / 380) ** 0.8)
    area = float(np.clip(320 / np.sqrt(crowd + 1), 5, 40)) * room * enlarge
    area = area * _EQUAL_INK.get(style.get("marker", "o"), 1)
    # Thousands of vector marks make an SVG or a PDF slow to open.
    defaults = {"alpha": opacity(crowd), "linewidths": 0, "rasterized": crowd > 2000}
    options: dict[str, Any] = {**defaults, "zorder": 2, **style}
    return axes.scatter(xy[:, 0], xy[:, 1], s=area, **options)


class Markers:
    """The colour and the shape of each of `count` points. Making it puts their key on the sheet."""

    def __init__(
        self, sheet: Sheet, count: int, colour: Colour | None, shape: Shape | None, more: Sequence[LegendGroup] = ()
    ) -> None:
        self.colours = np.repeat(to_rgba_array(BLUE), count, axis=0)
        self._markers = np.full(count, "o")
        self.classes: list[Look] = []  # each point's class, if the points have classes
        groups = []
        if colour and shape and colour.column == shape.column and isinstance(colour.values, list):
            shape = None  # classes have shapes anyway
        if colour and count and isinstance(colour.values, list):
            looks = class_looks(colour.values)
            looks = {name: look._replace(marker="o") for name, look in looks.items()} if shape else looks
            self.classes = [looks[value] for value in colour.values]
            self.colours = _colours_of(self.classes)
            self._markers = np.array([look.marker for look in self.classes])
            groups.append(legend_group(colour.column, looks))
        if shape and count:
            looks = class_looks(shape.values, most=len(_MARKERS))
            looks = {name: look._replace(colour=MUTED) for name, look in looks.items()} if colour else looks
            shapes = [looks[value] for value in shape.values]
            self._markers = np.array([look.marker for look in shapes])
            self.classes = self.classes or shapes
            self.colours = self.colours if colour else _colours_of(shapes)
            groups.append(legend_group(shape.column, looks))
        sheet.legend([*groups, *more])
        if colour and count and not isinstance(colour.values, list):
            self.colours = _colour_scale(sheet, colour.column, colour.values)

    def restyle(self, chosen: Indices, look: Look) -> None:
        self.colours[chosen], self._markers[chosen] = to_rgba_array(look.colour), look.marker

    def draw(
        self, axes: Axes, xy: Floats, chosen: Indices | None = None, enlarge: float | Floats = 1, **style: Any
    ) -> None:
        """Draw the markers. `xy` places all the points, or only the chosen points. `enlarge` multiplies their areas."""
        colours, markers = (each if chosen is None else each[chosen] for each in (self.colours, self._markers))
        crowd = style.pop("crowd", len(xy))
        is_grey = (colours == to_rgba_array(GREY)).all(axis=1)
        # Grey points and the largest classes go underneath, where they can't hide the others.
        for layer in (is_grey, ~is_grey):
            for marker, _ in Counter(markers[layer].tolist()).most_common():
                members, areas = np.flatnonzero(layer & (markers == marker)), enlarge
                if isinstance(enlarge, np.ndarray):  # so do the largest points
                    members = members[np.argsort(-enlarge[members], kind="stable")]
                    areas = enlarge[members]
                shades = colours[members]
                is_uniform = (shades == shades[0]).all()  # one colour is far quicker to draw
                dots(axes, xy[members], crowd, areas, c=shades[:1] if is_uniform else shades, marker=marker, **style)


def _colours_of(looks: Sequence[Look]) -> Floats:
    names, places = np.unique([look.colour for look in looks], return_inverse=True)
    return np.asarray(to_rgba_array(names.tolist())[places], np.float64)


def _colour_scale(sheet: Sheet, column: str, values: NDArray[Any]) -> Floats:
    amounts = as_numbers(values)
    is_known = np.isfinite(amounts)
    scale = ScalarMappable(Normalize(*limits_of(values)), _AMOUNTS)
    title = column if is_known.all() else f"{column} (grey: missing)"
    bar = sheet.colour_bar(scale, title, axis_room(amounts) - 28 if values.dtype.kind == "f" else 50)
    format_ticks(bar.ax.yaxis, values, 5)
    if not is_known.any():
        bar.set_ticks([])
    return np.where(is_known[:, None], scale.to_rgba(np.nan_to_num(amounts)), to_rgba_array(GREY))
