"""Named horizontal bars."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from pca_cli.arrays import Floats
from pca_cli.present.colours import BLUE, FAINT, GREY, INK, RED
from pca_cli.present.plots.elements.style import SMALL_SIZE
from pca_cli.present.plots.elements.text import fitted, size_in_points, widest, without_stems_to_fit

BAR_HEIGHT, LEAST_BAR_HEIGHT = 15, 10  # in points, with the space between bars


def bar_names(names: Sequence[str], room: float) -> tuple[list[str], float]:
    """Cut the names to fit the room, and return them with the left margin that they need."""
    texts = [fitted(name, room) for name in without_stems_to_fit(names, room)]
    return texts, widest(texts) + 18


def ranked_bars(axes: Axes, names: Sequence[str], values: Floats, **style: Any) -> None:
    """Draw a bar for each value, from the top down, and blue or red by its sign. `names` may be empty."""
    style.setdefault("color", [RED if value < 0 else BLUE for value in values])
    axes.barh(range(len(values)), values, height=0.7, **style)
    named_rows(axes, names, len(values))


def named_rows(axes: Axes, names: Sequence[str], count: int) -> None:
    """Make the y axis a list of rows, from the top down, each with a faint line that leads to its name."""
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=1)
    axes.set_ylim(count - 0.4, -0.6)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    across = axes.get_yaxis_transform()
    axes.hlines(np.arange(count), 0, 1, transform=across, color=FAINT, linewidth=0.8, zorder=0)
    # Plain text is several times quicker to draw than tick labels.
    width = size_in_points(axes)[0]
    for place, name in enumerate(names):
        axes.text(-5 / width, place, name, transform=across, ha="right", va="center", size=SMALL_SIZE, color=INK)
    axes.locator_params(axis="x", nbins=int(np.clip(width / 36, 2, 8)))
