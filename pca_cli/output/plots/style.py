"""The colours and matplotlib settings that all plots share."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib

INK, MUTED, GREY, FAINT = "#1f2933", "#5b6570", "#b8bec5", "#eceef1"
# Okabe and Ito's colours, which colour-blind readers can tell apart, with a darker yellow for white paper.
BLUE, ORANGE, RED = "#0072b2", "#e69f00", "#d55e00"
PALETTE = (BLUE, ORANGE, "#009e73", "#cc79a7", "#56b4e9", RED, "#333333", "#c9bd22")
TEXT_SIZE, SMALL_SIZE = 10, 9

_SETTINGS = {
    "figure.dpi": 144,
    "font.size": TEXT_SIZE,
    "text.color": INK,
    "text.parse_math": False,
    "text.hinting": "no_hinting",  # so that text is as wide as it was measured, in every format
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.formatter.limits": (-4, 6),
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": TEXT_SIZE,
    "axes.titley": 1.0,  # left to itself, a title measures every tick label again
    "grid.color": FAINT,
    "legend.fontsize": SMALL_SIZE,
    "legend.frameon": False,
    "legend.handletextpad": 0.4,
    "svg.hashsalt": "pca",
    **{f"{axis}tick.color": GREY for axis in "xy"},
    **{f"{axis}tick.labelcolor": MUTED for axis in "xy"},
    **{f"{axis}tick.labelsize": SMALL_SIZE for axis in "xy"},
}


def house_style(families: list[str]) -> AbstractContextManager[None]:
    """Our settings over matplotlib's defaults, so that nothing of a matplotlibrc remains."""
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    settings: dict[Any, Any] = {**defaults, **_SETTINGS, "font.family": families}
    return matplotlib.rc_context(settings)
