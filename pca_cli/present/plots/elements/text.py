"""Measuring text, and making it fit. Lengths are in points, 72 to the inch."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from pca_cli.analysis.components import Components
from pca_cli.arrays import Floats
from pca_cli.present.plots.elements.style import SMALL_SIZE
from pca_cli.present.plots.wording import percent, shortened
from pca_cli.stems import without_stems


def size_in_points(axes: Axes) -> Floats:
    return np.array([axes.bbox.width, axes.bbox.height], np.float64) * (72 / axes.figure.dpi)


def text_width(text: str, size: float = SMALL_SIZE) -> float:
    return text_to_path.get_text_width_height_descent(text, FontProperties(size=size), ismath=False)[0]


def widest(texts: Sequence[str], size: float = SMALL_SIZE) -> float:
    return max((text_width(text, size) for text in texts), default=0)


def fitted(name: str, room: float, size: float = SMALL_SIZE) -> str:
    """Make a user's name printable, and no wider than the room."""
    longest = min(len(name), 120)
    while (width := text_width(text := shortened(name, longest), size)) > room and longest > 1:
        longest = max(1, min(longest - 1, round(longest * room / width)))
    return text


def without_stems_to_fit(names: Sequence[str], room: float, size: float = SMALL_SIZE) -> list[str]:
    """Drop the words that the names share, if a name is wider than the room."""
    return without_stems(names, lambda name: text_width(shortened(name, 120), size) > room)


def wrapped(text: str, room: float, size: float) -> list[str]:
    """Break the text into lines that are no wider than the room."""
    if text_width(text := shortened(text, 400), size) <= room:
        return [text] if text else []
    lines: list[str] = []
    for word in text.split():
        if lines and text_width(longer := f"{lines[-1]} {word}", size) <= room:
            lines[-1] = longer
        else:
            lines.append(fitted(word, room, size))
    return lines


def axis_room(values: Floats) -> float:
    """Return the left margin that a titled vertical axis needs, for the ticks that such values are likely to get."""
    extent = float(np.abs(values[np.isfinite(values)]).max(initial=0)) or 1
    digits = 1 + math.floor(math.log10(1.5 * extent)) if extent >= 3 else 1 - math.floor(math.log10(extent / 4)) + 0.5
    return 38 + 5.8 * min(digits, 6.5)


def component_name(components: Components, index: int) -> str:
    return fitted(components.names[index], 56)


def component_title(components: Components, index: int, of: str = " of the variance") -> str:
    return f"{component_name(components, index)} ({percent(components.fit.component_shares[index])}{of})"
