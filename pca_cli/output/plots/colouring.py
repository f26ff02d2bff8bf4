"""Points in the colours of a column, with their key: a colour bar for amounts, a legend for classes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D

from pca_cli.output.findings import Colour, Floats
from pca_cli.output.plots.sheet import WIDTH, Margins, Sheet, fitted, text_width
from pca_cli.output.plots.style import BLUE, GREY, PALETTE, SMALL_SIZE

# One fewer than the colours, so that classes which share a colour differ in shape.
_MARKERS = "os^DvPX"
_MOST_CLASSES = 2 * len(PALETTE)
_NAME_ROOM = 110
# Without its palest yellow, which white paper swallows.
_AMOUNTS = ListedColormap(colormaps["viridis"](np.arange(238)))


@dataclass(frozen=True)
class Look:
    """How a class is drawn, and what the legend calls it."""

    name: str
    colour: str
    marker: str = "o"

    def entry(self, **style: Any) -> Line2D:
        name = fitted(self.name, _NAME_ROOM)
        return Line2D([], [], linestyle="", marker=self.marker, color=self.colour, label=name, **style)


def class_looks(values: Sequence[str]) -> dict[str, Look]:
    """A look for each class, in the legend's order. Only so many can be told apart; the rarest share grey."""
    classes = [name for name, _ in Counter(values).most_common() if name]
    if len(classes) > _MOST_CLASSES:
        classes, rare = classes[: len(PALETTE)], classes[len(PALETTE) :]
    else:
        rare = []
    looks = {
        name: Look(name, PALETTE[place % len(PALETTE)], _MARKERS[place % len(_MARKERS)])
        for place, name in enumerate(sorted(classes, key=_natural_order))
    }
    looks |= dict.fromkeys(rare, Look(f"{len(rare):,} others", GREY))
    return looks | ({"": Look("(missing)", GREY, "X")} if "" in values else {})


def dots(axes: Axes, xy: Floats, crowd: int, enlarge: float = 1, **style: Any) -> PathCollection:
    """Scatter some of a crowd of points: smaller and fainter, the larger the crowd."""
    area = float(np.clip(320 / np.sqrt(crowd + 1), 5, 40)) * enlarge
    # Thousands of vector marks make an SVG or a PDF slow to open.
    defaults = {"alpha": 0.85 if crowd < 1000 else 0.55, "linewidths": 0, "rasterized": crowd > 2000}
    options: dict[str, Any] = {**defaults, "zorder": 2, **style}
    return axes.scatter(xy[:, 0], xy[:, 1], s=area, **options)


def class_dots(axes: Axes, xy: Floats, looks: Sequence[Look], crowd: int, enlarge: float = 1, **style: Any) -> None:
    members: dict[Look, list[int]] = {}
    for index, look in enumerate(looks):
        members.setdefault(look, []).append(index)
    # The largest classes go underneath, where they can't hide the small ones.
    for look in sorted(members, key=lambda look: (look.colour != GREY, -len(members[look]))):
        dots(axes, xy[members[look]], crowd, enlarge, color=look.colour, marker=look.marker, **style)


def legend_panel(sheet: Sheet, title: str, entries: Sequence[Line2D]) -> Axes:
    """A panel that leaves room on its right for a legend."""
    title = fitted(title, _NAME_ROOM + 20)
    widest = max([text_width(title), *(text_width(str(entry.get_label())) + 24 for entry in entries)])
    axes = sheet.panel(Margins(right=widest + 26))
    axes.legend(
        handles=entries,
        title=title,
        title_fontsize=SMALL_SIZE,
        alignment="left",
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
    )
    return axes


def coloured_panel(sheet: Sheet, xy: Floats, colour: Colour | None) -> Axes:
    """A panel with the points on it, and their key beside it."""
    if colour is None or not len(xy):
        axes = sheet.panel(Margins())
        dots(axes, xy, len(xy), color=BLUE)
    elif isinstance(colour.values, list):
        looks = class_looks(colour.values)
        axes = legend_panel(sheet, colour.column, [look.entry() for look in dict.fromkeys(looks.values())])
        class_dots(axes, xy, [looks[value] for value in colour.values], len(xy))
    else:
        axes = _amounts_panel(sheet, xy, colour.column, colour.values)
    return axes


def _amounts_panel(sheet: Sheet, xy: Floats, column: str, amounts: Floats) -> Axes:
    axes, known = sheet.panel(Margins(right=104)), np.isfinite(amounts)
    dots(axes, xy[~known], len(xy), color=GREY, marker="X")
    marks = dots(axes, xy[known], len(xy), c=amounts[known], cmap=_AMOUNTS)
    bar = sheet.figure.colorbar(marks, cax=sheet.panel(Margins(left=WIDTH - 90, right=80)))
    bar.set_label(fitted(column, 170) + ("" if known.all() else " (grey: missing)"))
    bar.outline.set_visible(False)
    if bar.solids:
        bar.solids.set_alpha(1)
    if not known.any():
        bar.set_ticks([])
    return axes


def _natural_order(name: str) -> list[str]:
    """Puts 2 before 10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
