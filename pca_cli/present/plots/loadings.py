"""Each column's weight in each component: curves if the columns are a sequence, and ranked bars if not."""

import math

import numpy as np
from matplotlib.axes import Axes

from pca_cli.analysis.result import Result
from pca_cli.present.loadings import (
    MOST_BAR_PANELS,
    most_panels,
    sequence_of,
    shown_components,
    sorted_columns,
    strongest,
)
from pca_cli.present.plots.elements.bars import BAR_HEIGHT, LEAST_BAR_HEIGHT, bar_names, ranked_bars
from pca_cli.present.plots.elements.curves import curve, sequence_axis
from pca_cli.present.plots.elements.sheet import Margins, Sheet
from pca_cli.present.plots.elements.text import axis_room, component_name, component_title, size_in_points
from pca_cli.present.plots.intervals import DrawnLoadings
from pca_cli.present.plots.wording import percent
from pca_cli.sequences import Axis

_MOST_BARS, _RANKED_BARS, _RANKED_BAR_HEIGHT = 30, 15, 13
_TITLE_ROOM, _AXIS_ROOM = 26, 42


def loadings(result: Result) -> Sheet:
    components, size = result.components, result.options.plot_size
    if (sequence := sequence_of(components)) is not None:
        return _curves(result, sequence)
    fit_in = _MOST_BARS if size is None else (size[1] * 72 - (90 if result.options.bare else 150)) / LEAST_BAR_HEIGHT
    return _all_columns(result) if len(components.columns) <= fit_in else _strongest_columns(result)


def _sheet(result: Result, shown: list[int], caption: str, height: float) -> Sheet:
    k, rotation = result.components.k, result.components.rotation
    drawn = DrawnLoadings.of(result)
    title = f"{drawn.name}s" if rotation is None else f"Loadings after {rotation} rotation"
    some = f"These are {len(shown)} of the {k:,} kept components." if len(shown) < k else ""
    sheet = Sheet(result.options, title, caption, [drawn.note, some], height)
    if some:
        sheet.hints.append(f"The loadings plot shows {len(shown)} of {k:,} components. Choose others with --axes.")
    return sheet


def loading_axis(axes: Axes, limit: float, name: str = "Loading") -> None:
    """Set up an axis with zero in the middle. A narrow panel gets only one round tick on each side."""
    axes.set(xlim=(-limit, limit), xlabel=name)
    axes.xaxis.set_major_formatter(lambda value, _: f"{value:zg}".replace("-", "−"))
    if size_in_points(axes)[0] < 150:
        unit = 10 ** math.floor(math.log10(0.92 * limit))
        tick = math.floor(0.92 * limit / unit) * unit
        axes.set_xticks([-tick, 0, tick])


def _all_columns(result: Result) -> Sheet:
    """Draw one list of columns, with a panel of bars for each component."""
    components, shown = result.components, shown_components(result, most_panels(result, 0, 1.3, MOST_BAR_PANELS))
    drawn = DrawnLoadings.of(result)
    weights, count = drawn.values[shown], len(components.columns)
    order = strongest(weights[0], count) if len(shown) == 1 else sorted_columns(weights, count)
    caption = "The longer its bar, the more a column counts in the component."
    sheet = _sheet(result, shown, caption, 84 + max(BAR_HEIGHT * count, 60))
    share = 0.5 if components.descriptions and len(shown) <= 3 else 0.3  # variable labels are often whole questions
    names, left = bar_names([components.columns[index] for index in order], share * sheet.width)
    step, limit = (sheet.width - left) / len(shown), 1.1 * drawn.reach(shown) or 1
    for place, index in enumerate(shown):
        start = left + place * step
        axes = sheet.panel(Margins(start, sheet.width - start - step + 16, top=36))
        ranked_bars(axes, [] if place else names, weights[place, order])
        drawn.draw_error_bars(axes, index, order)
        loading_axis(axes, limit, drawn.name)
        axes.set_title(f"{component_name(components, index)}\n{percent(components.fit.component_shares[index])}")
    return sheet


def _strongest_columns(result: Result) -> Sheet:
    """Draw a panel for each component, with its own list of the strongest columns."""
    components, drawn = result.components, DrawnLoadings.of(result)
    size = result.options.plot_size
    across = 2 if components.k > 1 and (size is None or size[0] >= 5) else 1
    shown = shown_components(result, min(across * (3 if size is None else max(int(size[1] / 2), 1)), MOST_BAR_PANELS))
    down = math.ceil(len(shown) / across)
    caption = f"Of the {len(components.columns):,} columns, these count most in each component."
    bars = _RANKED_BARS if down > 1 else _RANKED_BARS + 5
    sheet = _sheet(result, shown, caption, down * (_TITLE_ROOM + _AXIS_ROOM + bars * _RANKED_BAR_HEIGHT))
    width, height = sheet.width / across, sheet.height / down
    bars = int(np.clip((height - _TITLE_ROOM - _AXIS_ROOM) / _RANKED_BAR_HEIGHT, 2, 2 * _MOST_BARS))
    chosen = [strongest(drawn.values[index], bars) for index in shown]
    lists = [bar_names([components.columns[at] for at in order], 0.45 * width) for order in chosen]
    name_room, limit = max(room for _, room in lists), 1.1 * drawn.reach(shown) or 1
    for place, index in enumerate(shown):
        row, column = divmod(place, across)
        left, right = column * width + name_room, (across - 1 - column) * width + 14
        axes = sheet.panel(Margins(left, right, row * height + _TITLE_ROOM, (down - 1 - row) * height + _AXIS_ROOM))
        ranked_bars(axes, lists[place][0], drawn.values[index, chosen[place]])
        drawn.draw_error_bars(axes, index, chosen[place])
        loading_axis(axes, limit, drawn.name)
        axes.set_title(component_title(components, index, of=""))
    return sheet


def _curves(result: Result, sequence: Axis) -> Sheet:
    components, shown = result.components, shown_components(result, most_panels(result, 1, 1.1))
    caption = "The farther its curve is from zero, the more a column counts in the component."
    sheet = _sheet(result, shown, caption, 44 + (150 if len(shown) <= 2 else 112) * len(shown))
    drawn = DrawnLoadings.of(result)
    left = max(axis_room(drawn.values[index]) for index in shown)
    panels = sheet.stack([1] * len(shown), Margins(left, top=_TITLE_ROOM), gap=_TITLE_ROOM)
    for axes, index in zip(panels, shown, strict=True):
        curve(axes, sequence, drawn.values[index])
        drawn.draw_band(axes, index, sequence)
        sequence_axis(axes, sequence, components.columns, titled=axes is panels[-1])
        axes.margins(y=0.12)
        axes.locator_params(axis="y", nbins=4)
        axes.set_title(component_title(components, index), loc="left")
        axes.set_ylabel(drawn.name)
    return sheet
