"""Two models' loadings side by side: curves if the columns are a sequence, and pairs of bars if not."""

import numpy as np
from matplotlib.patches import Patch

from pca_cli.analysis.comparing.comparison import Comparison
from pca_cli.analysis.comparing.findings import Changes, Compared
from pca_cli.analysis.comparing.sentences import congruence_text, pair_name
from pca_cli.analysis.result import Result
from pca_cli.options import PlotOptions
from pca_cli.present.colours import BLUE, ORANGE
from pca_cli.present.loadings import sequence_of, sorted_columns
from pca_cli.present.plots.elements.bars import bar_names, named_rows
from pca_cli.present.plots.elements.curves import curve, sequence_axis
from pca_cli.present.plots.elements.sheet import Margins, Sheet
from pca_cli.present.plots.elements.text import axis_room, fitted
from pca_cli.present.plots.loadings import loading_axis
from pca_cli.sequences import Axis

_COLOURS = BLUE, ORANGE
_MOST_COLUMNS, _MOST_BAR_PANELS, _MOST_CURVE_PANELS = 30, 6, 4
_ROW_HEIGHT, _LEAST_ROW_HEIGHT, _TITLE_ROOM = 18, 11, 26  # in points


def comparison(result: Result) -> Sheet:
    finding = result.find(Compared) or result.find(Changes)
    assert finding is not None
    found, components = finding.comparison, finding.comparison.first.components
    if len(found.columns) == len(components.columns) and (sequence := sequence_of(components)) is not None:
        return _curves(found, result.options, sequence)
    return _bars(found, result.options)


def _sheet(found: Comparison, options: PlotOptions, panels: int, height: float, note: str = "") -> Sheet:
    pairs, sides = len(found.structures.pairs), (found.first, found.second)
    notes = [note, f"These are the first {panels} of {pairs:,} matched components." if panels < pairs else ""]
    caption = f"These are {found.loadings_title}. Each pair of matched components has its congruence, φ."
    sheet = Sheet(options, "Loadings, side by side", caption, notes, height)
    labels = [f"{side.heading}: {side.source}" if side.source else side.heading for side in sides]
    sheet.legend_above([Patch(color=colour, label=label) for colour, label in zip(_COLOURS, labels, strict=True)])
    return sheet


def _title(found: Comparison, pair: int, between: str) -> str:
    congruence = congruence_text(found.structures.pairs[pair].likeness)
    return f"{fitted(pair_name(found.pair_names[pair]), 70)}{between}φ = {congruence}"


def _bars(found: Comparison, options: PlotOptions) -> Sheet:
    size, width = options.plot_size, len(found.columns)
    panels = min(len(found.structures.pairs), _MOST_BAR_PANELS if size is None else max(int(size[0] / 1.3), 1))
    count = min(width, _MOST_COLUMNS if size is None else max(int((size[1] * 72 - 170) / _LEAST_ROW_HEIGHT), 2))
    ours, theirs = found.first.loadings[:panels], found.second.loadings[:panels]
    order = sorted_columns(np.maximum(np.abs(ours), np.abs(theirs)), count)
    note = f"Of the {width:,} columns, these count most in either model." if count < width else ""
    sheet = _sheet(found, options, panels, 100 + max(_ROW_HEIGHT * count, 60), note)
    names, left = bar_names([found.columns[at] for at in order], 0.3 * sheet.width)
    step, limit = (sheet.width - left) / panels, 1.1 * max(np.abs(ours).max(), np.abs(theirs).max()) or 1
    for pair in range(panels):
        start = left + pair * step
        axes = sheet.panel(Margins(start, sheet.width - start - step + 16, top=36))
        for loadings, offset, colour in zip((ours, theirs), (-0.19, 0.19), _COLOURS, strict=True):
            axes.barh(np.arange(count) + offset, loadings[pair, order], height=0.38, color=colour)
        named_rows(axes, [] if pair else names, count)
        loading_axis(axes, limit)
        axes.set_title(_title(found, pair, "\n"))
    return sheet


def _curves(found: Comparison, options: PlotOptions, sequence: Axis) -> Sheet:
    size = options.plot_size
    count = min(len(found.structures.pairs), _MOST_CURVE_PANELS if size is None else max(int(size[1] / 1.3), 1))
    sheet = _sheet(found, options, count, 60 + (150 if count <= 2 else 112) * count)
    left = max(axis_room(loadings) for loadings in found.first.loadings[:count])
    panels = sheet.stack([1] * count, Margins(left, top=_TITLE_ROOM), gap=_TITLE_ROOM)
    for pair, axes in enumerate(panels):
        for side, colour in zip((found.first, found.second), _COLOURS, strict=True):
            curve(axes, sequence, side.loadings[pair], colour)
        sequence_axis(axes, sequence, found.columns, titled=axes is panels[-1])
        axes.locator_params(axis="y", nbins=4)
        axes.set_title(_title(found, pair, ", "), loc="left")
        axes.set_ylabel("Loading")
    return sheet
