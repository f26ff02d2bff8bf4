"""The correlation circle: how closely each column follows the two components."""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from pca_cli.analysis.result import Result
from pca_cli.arrays import Floats
from pca_cli.present.colours import BLUE, GREEN, GREY, INK, MUTED, RED
from pca_cli.present.loadings import sequence_of, sorted_columns, strongest
from pca_cli.present.plots.elements.bars import BAR_HEIGHT, LEAST_BAR_HEIGHT, bar_names, ranked_bars
from pca_cli.present.plots.elements.labels import Labeller, name_room
from pca_cli.present.plots.elements.markers import dots
from pca_cli.present.plots.elements.plane import component_titles
from pca_cli.present.plots.elements.sheet import Margins, Sheet, roominess
from pca_cli.present.plots.elements.style import DASHES
from pca_cli.present.plots.elements.text import component_name, fitted, size_in_points, widest
from pca_cli.present.plots.scores import longest_arrows

_MOST_ARROWS, _ARROWS_OF_MANY, _MOST_SUPPLEMENTARY, _MOST_DOTS = 25, 12, 10, 3000
_STYLES: dict[str, dict[str, Any]] = {
    "fitted column": {"color": INK},
    "level of a category": {"color": GREEN},
    "supplementary column": {"color": RED, "linestyle": DASHES},
}
_FITTED, _LEVEL, _SUPPLEMENTARY = _STYLES


def circle(result: Result) -> Sheet:
    components, drawn = result.components, list(result.axes)
    among = components.fit.component_correlations if components.are_correlated else None
    fitted_tips = components.fit.structure[drawn].T
    others = {each.column: each.r[drawn] for each in result.supplementary if each.r is not None}
    other_tips = np.nan_to_num(np.reshape(list(others.values()), (-1, len(drawn))))

    count, is_level = len(fitted_tips), components.fit.scaling.is_indicator
    room = roominess(result.options)
    most = count if count <= _MOST_ARROWS * room else int(_ARROWS_OF_MANY * room)
    if most < count and sequence_of(components) is None:
        chosen = sorted_columns(fitted_tips.T, most).tolist()
    else:
        chosen = longest_arrows(fitted_tips, most)
    extra = longest_arrows(other_tips, int(_MOST_SUPPLEMENTARY * room))
    tips = np.vstack([fitted_tips[chosen], other_tips[extra]])
    names = [*(components.columns[index] for index in chosen), *(list(others)[index] for index in extra)]
    kinds = [_LEVEL if is_level is not None and is_level[index] else _FITTED for index in chosen]
    kinds += [_SUPPLEMENTARY] * len(extra)
    notes = []
    if len(chosen) < count:
        others_marked = ", and grey dots mark others" if len(drawn) == 2 else ""
        notes.append(f"{len(chosen)} of the {count:,} columns are named{others_marked}.")
    if len(extra) < len(others):
        notes.append(f"{len(extra)} of the {len(others):,} supplementary columns are drawn.")
    if len(drawn) == 1:
        return _along_one_component(result, tips[:, 0], names, kinds, notes)
    if among is not None:
        notes.append(f"The components correlate (r = {among[drawn[0], drawn[1]]:.2f}), so arrows may leave the circle.")

    caption = "An arrow's tip gives its column's correlations with the two components."
    sheet = Sheet(result.options, "Correlation circle", caption, notes, height=450)
    if len(set(kinds)) > 1:
        sheet.legend_above([Line2D([], [], label=kind, lw=1, **_STYLES[kind]) for kind in _STYLES if kind in kinds])
    axes = sheet.panel(Margins(left=56))
    if len(rest := np.delete(fitted_tips, chosen, axis=0)):
        rest = rest[:: -(-len(rest) // _MOST_DOTS)]
        dots(axes, rest, len(rest), 0.5, color=GREY)
    angles = np.linspace(0, 2 * np.pi, 181)
    axes.plot(np.cos(angles), np.sin(angles), color=MUTED, linewidth=0.8, zorder=1.2)
    for rule in (axes.axhline, axes.axvline):
        rule(0, color=GREY, linewidth=0.8, zorder=1)

    # The circle is as large as it can be with room for the names at its sides.
    box = size_in_points(axes)
    overhang = min(widest([fitted(name, name_room(axes)) for name in names]), 0.17 * box[0])
    radius = min(box[0] / 2 - overhang, box[1] / 2 - min(22, 0.08 * box[1])) / max(np.abs(tips).max(initial=0), 1)
    across, up = box / 2 / radius
    ticks = [-1, -0.5, 0, 0.5, 1] if radius > 60 else [-1, 0, 1]
    titles = component_titles(result, sheet)
    axes.set(xticks=ticks, yticks=ticks, xlim=(-across, across), ylim=(-up, up), xlabel=titles[0], ylabel=titles[1])
    axes.grid(visible=False)
    labeller = Labeller(axes, has_sentences=bool(components.descriptions))
    if (named := labeller.arrows(0 * tips, tips, names, [_STYLES[kind] for kind in kinds])) < len(names):
        sheet.hints.append(f"The circle names {named} of {len(names)} arrows. A larger --plot-size has room for more.")
    return sheet


def _along_one_component(
    result: Result, correlations: Floats, names: list[str], kinds: list[str], notes: list[str]
) -> Sheet:
    """Draw the correlations as bars, since with one component the circle shrinks to its diameter."""
    component = component_name(result.components, result.axes[0])
    if _SUPPLEMENTARY in kinds:
        notes.append("Dashed bars are supplementary columns.")
    caption = f"The longer its bar, the more closely a column follows {component}."
    sheet = Sheet(result.options, "Correlations", caption, notes, 60 + max(BAR_HEIGHT * len(names), 60))
    order = strongest(correlations, max(int((sheet.height - 56) / LEAST_BAR_HEIGHT), 2))
    texts, left = bar_names([names[index] for index in order], 0.35 * sheet.width)
    axes = sheet.panel(Margins(left))
    ranked_bars(axes, texts, correlations[order])
    for bar, index in zip(axes.patches, order, strict=True):
        if kinds[index] == _SUPPLEMENTARY:
            bar.set(facecolor="white", edgecolor=RED if correlations[index] < 0 else BLUE, linestyle=DASHES)
    axes.set(xlim=(-1.02, 1.02), xlabel=f"Correlation with {component}")
    return sheet
