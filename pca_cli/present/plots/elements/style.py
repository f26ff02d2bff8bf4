"""The text sizes and matplotlib settings that all plots share."""

import io
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure

from pca_cli.present.colours import FAINT, GREY, INK, MUTED

TEXT_SIZE, SMALL_SIZE, TINY_SIZE = 10, 9, 8
DASHES = (0, (4, 3))

_SETTINGS = {
    "font.size": TEXT_SIZE,
    "text.color": INK,
    "text.parse_math": False,
    "text.hinting": "no_hinting",  # so that text is as wide as it was measured, in every format
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.formatter.limits": (-4, 6),
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": TEXT_SIZE,
    "axes.titley": 1.0,  # left to itself, a title measures every tick label again
    "grid.color": FAINT,
    "legend.fontsize": SMALL_SIZE,
    "legend.title_fontsize": SMALL_SIZE,
    "legend.frameon": False,
    "legend.handletextpad": 0.4,
    "pdf.fonttype": 42,  # TrueType, since many journals refuse Type 3 fonts
    "svg.hashsalt": "pca",
    **{f"{axis}tick.color": GREY for axis in "xy"},
    **{f"{axis}tick.labelcolor": MUTED for axis in "xy"},
    **{f"{axis}tick.labelsize": SMALL_SIZE for axis in "xy"},
}


def house_style(families: Sequence[str]) -> AbstractContextManager[None]:
    """Apply our settings over matplotlib's defaults, so that nothing of a matplotlibrc remains."""
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    settings: dict[Any, Any] = {**defaults, **_SETTINGS, "font.family": list(families)}
    return matplotlib.rc_context(settings)


class StyledFigure(Figure):
    """A figure that keeps its style wherever it is drawn, since matplotlib reads some settings only then."""

    def __init__(self, size: tuple[float, float], dpi: float) -> None:
        super().__init__(figsize=size, dpi=dpi)
        self._families = list(matplotlib.rcParams["font.family"])

    def draw(self, renderer: RendererBase) -> None:
        with house_style(self._families):
            super().draw(renderer)

    def savefig(self, *arguments: Any, **settings: Any) -> None:
        with house_style(self._families):
            super().savefig(*arguments, **settings)

    def _repr_png_(self) -> bytes:
        """Render the figure for a notebook, which otherwise shows a figure only after pyplot has been used."""
        file = io.BytesIO()
        self.savefig(file, format="png", dpi=100)
        return file.getvalue()
