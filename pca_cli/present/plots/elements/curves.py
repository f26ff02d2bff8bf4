"""A value for each column, drawn along the sequence that the columns form."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from pca_cli.arrays import Floats
from pca_cli.present.colours import BLUE, GREY
from pca_cli.present.plots.elements.text import fitted, size_in_points, text_width
from pca_cli.present.plots.elements.time_axis import clock_ticks, format_ticks
from pca_cli.sequences import Axis

_MOST_VERTICES, _MOST_MARKED = 2000, 60
_TICK_ROOM = 55  # in points


def curve(axes: Axes, sequence: Axis, values: Floats, colour: str = BLUE) -> None:
    """Draw a line for each run of columns, so that nothing is drawn across a gap."""
    x = sequence.positions
    for run in sequence.runs:
        across, heights = x[run], values[run]
        if len(across) > _MOST_VERTICES:
            # Many columns share a pixel. Their range looks the same as their line, and is far quicker to draw.
            starts = np.linspace(0, len(across), _MOST_VERTICES // 2, endpoint=False).astype(int)
            low, high = np.minimum.reduceat(heights, starts), np.maximum.reduceat(heights, starts)
            axes.fill_between(across[starts], low, high, color=colour, linewidth=0.8)
        else:
            marker = "o" if len(x) <= _MOST_MARKED or len(across) == 1 else ""
            axes.plot(across, heights, color=colour, linewidth=1.3, marker=marker, markersize=3)
    axes.axhline(0, color=GREY, linewidth=0.8, zorder=1)
    if sequence.kind == "maturity" and x[0] > 0:
        axes.set_xscale("log")  # short maturities are many, and would crowd together
    axes.margins(x=0.02)
    axes.xaxis.set_inverted(bool(x[-1] < x[0]))


def sequence_axis(axes: Axes, sequence: Axis, columns: Sequence[str], titled: bool = True) -> None:
    """Give the x axis of a curve its ticks and its title."""
    width = size_in_points(axes)[0]
    most = max(int(width / _TICK_ROOM), 2)
    if sequence.kind == "maturity":
        _name_columns(axes, sequence.positions, columns)
    elif sequence.kind == "clock":
        clock_ticks(axes.xaxis, most)
    else:
        format_ticks(axes.xaxis, sequence.positions, most)
    if not titled:
        axes.tick_params(labelbottom=False)
    elif sequence.kind in ("maturity", "clock"):
        axes.set_xlabel("Maturity" if sequence.kind == "maturity" else "Time of day")
    else:
        first, last = (fitted(name, width / 3) for name in (columns[0], columns[-1]))
        axes.set_xlabel(f"Columns, from {first} to {last}")


def _name_columns(axes: Axes, x: Floats, columns: Sequence[str]) -> None:
    """Put a tick at each column whose name has room."""
    axes.get_xlim()  # settles the automatic limits, which the transform needs
    spots = axes.transData.transform(np.column_stack([x, x]))[:, 0] * 72 / axes.figure.dpi
    ticks, taken = {}, -np.inf
    for position, spot, column in zip(x, spots, columns, strict=True):
        if spot - taken > 10 and spot - (half := text_width(name := fitted(column, 60)) / 2) > taken + 4:
            ticks[position], taken = name, spot + half
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.xaxis.set_minor_locator(NullLocator())
