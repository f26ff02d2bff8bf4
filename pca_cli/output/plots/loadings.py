"""Each column's weight in each component: bars, or curves when the columns are many."""

import numpy as np
from matplotlib.axes import Axes

from pca_cli.output.findings import Components, Findings, Floats
from pca_cli.output.plots.labels import Labeller
from pca_cli.output.plots.sheet import (
    WIDTH,
    Margins,
    Sheet,
    component_name,
    component_title,
    fitted,
    text_width,
)
from pca_cli.output.plots.style import BLUE, FAINT, GREY, INK, RED
from pca_cli.output.plots.wording import percent

_MOST_BARS, _MOST_PANELS, _MOST_VERTICES = 30, 4, 1000
_HEADINGS = "Loadings", "The weight of each column in each component. Far from zero means strong."


def loadings(findings: Findings) -> Sheet:
    components, k = findings.components, len(findings.components.loadings)
    shown = sorted(list(dict.fromkeys([*findings.axes, *range(k)]))[:_MOST_PANELS])
    sheet = (_bars if len(components.columns) <= _MOST_BARS else _curves)(components, shown)
    if len(shown) < k:
        sheet.footnote(f"{len(shown)} of the {k:,} kept components; --axes picks others.")
    return sheet


def _bars(components: Components, shown: list[int]) -> Sheet:
    names = [fitted(column, 160) for column in components.columns]
    sheet = Sheet(*_HEADINGS, height=150 + max(17 * len(names), 70))
    left = max(map(text_width, names)) + 26
    step, limit = (WIDTH - left) / len(shown), 1.1 * np.abs(components.loadings[shown]).max()
    for place, index in enumerate(shown):
        start, weights = left + place * step, components.loadings[index]
        axes = sheet.panel(Margins(left=start, right=WIDTH - start - step + 18, top=88, bottom=62))
        axes.barh(range(len(names)), weights, height=0.7, color=[RED if w < 0 else BLUE for w in weights])
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.set(xlim=(-limit, limit), ylim=(len(names) - 0.4, -0.6), xlabel="Loading")
        axes.set_title(f"{component_name(components, index)}\n{percent(components.shares[index])}")
        axes.locator_params(axis="x", nbins=4)
        if place == 0:
            axes.set_yticks(range(len(names)), names, color=INK)
        else:
            axes.set_yticks([])
        axes.hlines(range(len(names)), -limit, limit, color=FAINT, linewidth=0.8, zorder=0)
        axes.spines["left"].set_visible(False)
        axes.tick_params(axis="y", length=0)
    return sheet


def _curves(components: Components, shown: list[int]) -> Sheet:
    columns, step = components.columns, 150 if len(shown) <= 2 else 116
    sheet = Sheet(*_HEADINGS, height=116 + step * len(shown))
    ticks = np.linspace(0, len(columns) - 1, 7).round().astype(int)
    for place, index in enumerate(shown):
        below = len(shown) - 1 - place
        axes = sheet.panel(Margins(right=40, top=78 + step * place, bottom=64 + step * below))
        _curve(axes, components.loadings[index])
        axes.set_title(component_title(components, index), loc="left")
        axes.set_xticks(ticks, ["" if below else fitted(columns[tick], 70) for tick in ticks])
        _name_peaks(axes, components.loadings[index], components)
    axes.set_xlabel(f"The {len(columns):,} columns, in order")
    return sheet


def _curve(axes: Axes, weights: Floats) -> None:
    if len(weights) <= _MOST_VERTICES:
        axes.plot(weights, color=BLUE, linewidth=1.3, marker="o" if len(weights) <= 100 else "", markersize=3)
    else:
        # Many columns share a pixel: their range looks the same as their line, and is far quicker to draw.
        starts = np.linspace(0, len(weights), _MOST_VERTICES, endpoint=False).astype(int)
        low, high = np.minimum.reduceat(weights, starts), np.maximum.reduceat(weights, starts)
        axes.fill_between(starts, low, high, color=BLUE, linewidth=0.8)
    axes.axhline(0, color=GREY, linewidth=0.8, zorder=1)
    bottom, top = min(weights.min(), 0), max(weights.max(), 0)
    room, edge = 0.22 * (top - bottom), 0.015 * len(weights)
    axes.set(xlim=(-edge, len(weights) - 1 + edge), ylim=(bottom - room, top + room), ylabel="Loading")
    axes.locator_params(axis="y", nbins=4)


def _name_peaks(axes: Axes, weights: Floats, components: Components) -> None:
    labeller = Labeller(axes)
    for sign, peak in ((1, int(weights.argmax())), (-1, int(weights.argmin()))):
        if sign * weights[peak] > 0:
            labeller.beside(components.columns[peak], np.array([peak, weights[peak]]), np.array([0, sign]))
