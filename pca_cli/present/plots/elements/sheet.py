"""A figure with a heading, a key and panels. It is laid out here, since a layout engine would draw it twice."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar

from pca_cli.options import PlotOptions
from pca_cli.present.colours import INK, MUTED
from pca_cli.present.plots.elements.style import SMALL_SIZE, TEXT_SIZE, TINY_SIZE, StyledFigure
from pca_cli.present.plots.elements.text import fitted, size_in_points, text_width, widest, wrapped

# Lengths are in points, 72 to the inch.
WIDTH = 576
_USUAL_AREA, _MOST_ROOMINESS = WIDTH * 450, 8
_EDGE = 12
_NARROW = 380  # a narrower sheet has its legend above the panel, and shorter axis titles
_LEAST_HEIGHT = 130  # of the panels' area; small print is left out rather than take it below this
_LEGEND_LINE = 13.7
_SCREEN_DPI, _PRINT_DPI, _MOST_PIXELS = 144, 300, 12e6


class Margins(NamedTuple):
    """Between a panel and the edges of the sheet's area."""

    left: float = 64
    right: float = 18
    top: float = 12
    bottom: float = 44


class LegendGroup(NamedTuple):
    title: str
    entries: Sequence[Artist]  # each with its label


def roominess(options: PlotOptions) -> float:
    """Return how many times as many names as usual a figure of the chosen size has room for."""
    if options.plot_size is None:
        return 1
    return min(max(math.prod(options.plot_size) * 72**2 / _USUAL_AREA, 1), _MOST_ROOMINESS)


class Sheet:
    """`width` and `height` are those of the area that is left for panels. Add any key before the panels."""

    def __init__(
        self,
        options: PlotOptions,
        title: str,
        caption: str,
        notes: Sequence[str] = (),
        height: float = 360,
        width: float = WIDTH,
    ) -> None:
        """Start a figure. `height` is what the panels would like, and `notes` are small print, or empty."""
        self.width = self._full_width = width = options.plot_size[0] * 72 if options.plot_size else width
        self.is_narrow = width < _NARROW
        self.hints: list[str] = []  # about options, for stderr
        note = " ".join(filter(None, notes))
        if options.bare:
            title, caption = "", ""
        elif options.title:
            caption = f"{title}. {caption}"
        title_size, caption_size = (11, TINY_SIZE) if self.is_narrow else (13, TEXT_SIZE)
        room = width - 2 * _EDGE
        blocks = [
            _TextBlock(wrapped(options.title or title, room / 1.14, title_size)[:3], title_size),  # bold is wider
            _TextBlock(wrapped(caption, room, caption_size), caption_size),
            _TextBlock(wrapped("" if options.bare else note, room, TINY_SIZE), TINY_SIZE),
        ]
        if options.plot_size:
            self._full_height = options.plot_size[1] * 72
            for dropped in (2, 1):
                if self._full_height - sum(block.height for block in blocks) < _LEAST_HEIGHT:
                    blocks[dropped] = _TextBlock([], 0)
        heading, subheading, small_print = blocks
        self.unprinted_note = "" if small_print.lines else note  # the reader of the figure may still need it
        self._top = heading.height + subheading.height + (10 if heading.lines else 0)
        if not options.plot_size:
            self._full_height = 2 * math.ceil((self._top + height + small_print.height) / 2)
        self.height = self._full_height - self._top - small_print.height
        if options.plot_size and self.height < _LEAST_HEIGHT:
            or_bare = "" if options.bare else ", or --bare"
            self.hints.append(f"The plots are cramped. Use a larger --plot-size{or_bare}.")

        inches = width / 72, self._full_height / 72
        dpi = _PRINT_DPI if options.bare or options.plot_size else _SCREEN_DPI
        self.figure = StyledFigure(inches, min(dpi, int(math.sqrt(_MOST_PIXELS / math.prod(inches)))))
        self._write(heading, 10, INK, "bold")
        self._write(subheading, 10 + heading.height, MUTED)
        self._write(small_print, self._top + self.height - 1, MUTED)

    def panel(self, margins: Margins) -> Axes:
        width = max(self.width - margins.left - margins.right, 20)
        height = max(self.height - margins.top - margins.bottom, 12)
        axes = self._axes(margins.left, self._top + margins.top, width, height)
        axes.locator_params(steps=[1, 2, 5, 10])
        return axes

    def stack(self, shares: Sequence[float], margins: Margins, gap: float = 14) -> list[Axes]:
        """Add panels from top to bottom, with heights in these proportions."""
        unit = (self.height - margins.top - margins.bottom - gap * (len(shares) - 1)) / sum(shares)
        tops = [margins.top + unit * sum(shares[:place]) + gap * place for place in range(len(shares))]
        panels = [
            self.panel(margins._replace(top=top, bottom=self.height - top - unit * share))
            for top, share in zip(tops, shares, strict=True)
        ]
        for axes in panels:  # in line, whatever the width of each panel's ticks
            axes.yaxis.set_label_coords((_EDGE + 7 - margins.left) / size_in_points(axes)[0], 0.5)
        return panels

    def legend(self, groups: Sequence[LegendGroup]) -> None:
        """Add a legend on the right, or above the panels if the sheet is narrow and the legend is short."""
        groups = [group for group in groups if group.entries]
        if self.is_narrow and sum(len(group.entries) for group in groups) <= 6:
            for group in groups:
                self.legend_above(group.entries, group.title)
            return
        lines = sum(len(group.entries) + 2 for group in groups)
        columns = math.ceil(lines * _LEGEND_LINE / max(self.height - 8, 60))
        room = min(150, 0.45 * self.width / max(columns, 1) - 26)
        widths, top = [0.0], self._top + 10
        for title, entries in groups:
            for entry in entries:
                entry.set_label(fitted(str(entry.get_label()), room))
            widths += [columns * (_widest_label(entries) + 26), min(text_width(title), room + 26)]
        self.width -= max(widths) + 6 * bool(groups)
        for title, entries in groups:
            self._legend(entries, fitted(title, max(widths) + 1), self.width - 4, top, columns)
            top += (math.ceil(len(entries) / columns) + 2) * _LEGEND_LINE

    def legend_above(self, entries: Sequence[Artist], title: str = "") -> None:
        title = fitted(title, self.width / 4)
        left = _EDGE + (text_width(title) + 8 if title else 0)
        for entry in entries:
            entry.set_label(fitted(str(entry.get_label()), self.width - left - 26))
        in_one_line = sum(text_width(str(entry.get_label())) + 26 for entry in entries) <= self.width - left
        columns = len(entries) if in_one_line else max(int((self.width - left) / (_widest_label(entries) + 26)), 1)
        self._write(_TextBlock([title] if title else [], SMALL_SIZE), self._top + 5.2, INK)
        self._legend(entries, "", left, self._top + 6, columns)
        taken = math.ceil(len(entries) / columns) * _LEGEND_LINE + 2
        self._top, self.height = self._top + taken, self.height - taken

    def colour_bar(self, colours: ScalarMappable, title: str, tick_room: float) -> Colorbar:
        self.width -= tick_room + 34
        height = min(max(self.height - 56, 20), 240)
        bar = self.figure.colorbar(colours, cax=self._axes(self.width - 4, self._top + 12, 9, height))
        bar.set_label(fitted(title, height), size=SMALL_SIZE)
        bar.outline.set_visible(False)
        return bar

    def _axes(self, left: float, top: float, width: float, height: float) -> Axes:
        x, y = self._fractions(left, top + height)
        return self.figure.add_axes((x, y, width / self._full_width, height / self._full_height))

    def _legend(self, entries: Sequence[Artist], title: str, left: float, top: float, columns: int) -> None:
        # Labels are passed apart, or matplotlib would hide those that begin with an underscore.
        self.figure.legend(
            entries,
            [str(entry.get_label()) for entry in entries],
            title=title or None,
            ncols=columns,
            alignment="left",
            loc="upper left",
            bbox_to_anchor=self._fractions(left, top),
            borderpad=0,
            borderaxespad=0,
            handlelength=1.4,
            columnspacing=1,
        )

    def _write(self, block: "_TextBlock", top: float, colour: str, weight: str = "normal") -> None:
        for place, line in enumerate(block.lines):
            x, y = self._fractions(_EDGE, top + block.size * (0.85 + 1.3 * place))
            self.figure.text(x, y, line, size=block.size, color=colour, weight=weight)

    def _fractions(self, left: float, top: float) -> tuple[float, float]:
        return left / self._full_width, 1 - top / self._full_height


class _TextBlock(NamedTuple):
    lines: list[str]
    size: float

    @property
    def height(self) -> float:
        return 1.3 * self.size * len(self.lines) + 3 if self.lines else 0


def _widest_label(entries: Sequence[Artist]) -> float:
    return widest([str(entry.get_label()) for entry in entries])
