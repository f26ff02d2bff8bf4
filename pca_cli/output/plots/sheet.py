"""A titled figure with fixed margins. A layout engine would draw everything twice."""

from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from pca_cli.output.findings import Components
from pca_cli.output.plots.style import MUTED, SMALL_SIZE, TEXT_SIZE
from pca_cli.output.plots.wording import percent, shortened

# Lengths are in points, 72 to the inch.
WIDTH = 576
_EDGE = 14


@dataclass(frozen=True)
class Margins:
    left: float = 76
    right: float = 24
    top: float = 66
    bottom: float = 64


class Sheet:
    def __init__(self, title: str, subtitle: str, height: float = 432) -> None:
        self.height = height
        self.figure = Figure(figsize=(WIDTH / 72, height / 72))
        self._write(title, height - 24, size=13, weight="bold")
        self._write(subtitle, height - 41, size=TEXT_SIZE, color=MUTED)

    def footnote(self, *sentences: str) -> None:
        self._write(" ".join(filter(None, sentences)), 9, size=8, color=MUTED)

    def panel(self, margins: Margins) -> Axes:
        width, height = WIDTH - margins.left - margins.right, self.height - margins.top - margins.bottom
        return self.figure.add_axes(
            (margins.left / WIDTH, margins.bottom / self.height, width / WIDTH, height / self.height)
        )

    def _write(self, text: str, y: float, size: float, **style: str) -> None:
        self.figure.text(_EDGE / WIDTH, y / self.height, text, style, fontsize=size)


def text_width(text: str, size: float = SMALL_SIZE) -> float:
    return text_to_path.get_text_width_height_descent(text, FontProperties(size=size), ismath=False)[0]


def fitted(name: str, room: float, size: float = SMALL_SIZE) -> str:
    """A user's name, made printable and no wider than the room."""
    longest = min(len(name), 80)
    while (width := text_width(text := shortened(name, longest), size)) > room and longest > 1:
        longest = max(1, min(longest - 1, round(longest * room / width)))
    return text


def component_name(components: Components, index: int) -> str:
    return fitted(f"{components.prefix}{index + 1}", 56)


def component_title(components: Components, index: int, of: str = " of the variance") -> str:
    return f"{component_name(components, index)} ({percent(components.shares[index])}{of})"
