"""The scree plot: a bar for each component's eigenvalue, and below it the share that they explain together."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pca_cli.analysis.analyses.criteria import Criteria
from pca_cli.analysis.result import Result
from pca_cli.arrays import Floats
from pca_cli.present.colours import BLUE, GREY, INK, MUTED
from pca_cli.present.plots.elements.sheet import Margins, Sheet
from pca_cli.present.plots.elements.style import TINY_SIZE
from pca_cli.present.plots.elements.text import axis_room, size_in_points
from pca_cli.present.plots.intervals import eigenvalue_bounds
from pca_cli.present.plots.scree_criteria import ScreeCriteria
from pca_cli.present.plots.wording import percent
from pca_cli.wording import counted

_USUAL_BARS, _MOST_BARS = 13, 60
_ERROR_PANEL = 76  # in points
_LABEL_ROOM = 31  # in points, for a share above its bar


def variance(result: Result) -> Sheet:
    components, k = result.components, result.components.k
    criteria, (low, high) = result.find(Criteria), eigenvalue_bounds(result)
    last = k if criteria is None else max(k, *criteria.counts.values())
    count = min(max(_USUAL_BARS, last + max(5, last // 5)), len(components.fit.eigenvalues))
    eigenvalues, shares = components.fit.eigenvalues[:count], components.fit.shares[:count]
    numbers = np.arange(1, count + 1)
    marks = ScreeCriteria(criteria, components.fit, count)
    kept = f"The first {counted(k, 'component')} explain" if k > 1 else "The first component explains"
    notes = marks.notes
    if len(low):
        notes.append("The error bars are 95% intervals of the shares.")
    if components.rotation:
        notes.append("These are the components before rotation.")
    if count < len(components.fit.shares):
        notes.append(f"The first {count} of {len(components.fit.shares):,} components are drawn.")
    caption = f"{kept} {percent(components.fit.shares[:k].sum())} of the variance."
    sheet = Sheet(result.options, "Variance by component", caption, notes, height=370 + _ERROR_PANEL * marks.panels)
    entries: list[Artist] = [Patch(color=BLUE, label="kept")]
    if count > k:
        entries.append(Patch(color=GREY, label="left out"))
    sheet.legend_above([*entries, *marks.legend])

    margins = Margins(left=max(axis_room(eigenvalues), 58), right=52)
    lower_panels = 1 + marks.panels if sheet.height > 240 + _ERROR_PANEL * marks.panels else int(sheet.height > 240)
    panels = sheet.stack([3] + [1] * lower_panels, margins, gap=18)
    scree = panels[0]
    if count <= _MOST_BARS:
        scree.bar(numbers, eigenvalues, width=0.72, color=[BLUE if number <= k else GREY for number in numbers])
    else:  # so many bars would be slow to draw, and too thin to see
        scree.stairs(eigenvalues, np.arange(count + 1) + 0.5, fill=True, color=GREY)
        scree.stairs(eigenvalues[:k], np.arange(k + 1) + 0.5, fill=True, color=BLUE)
    marks.draw_lines(scree)
    scree.vlines(numbers[: len(low)], low, high, color=INK, linewidth=1.2, zorder=3, gid="intervals")
    tops = np.append(high, eigenvalues[len(high) :])
    top = 1.12 * max(each.max() for each in (tops, *marks.heights)) or 1
    scree.set(ylim=(0, top), ylabel="Eigenvalue")
    _share_axis(scree, eigenvalues[0] / shares[0] if shares[0] > 0 else 1)
    if (sheet.width - margins.left - margins.right) / count >= _LABEL_ROOM:
        _label_bars(scree, tops, shares, marks.heights, top)
    if lower_panels:
        _cumulative(panels[1], shares.cumsum(), k)
    marks.draw_errors(panels[2:])
    for axes in panels:
        axes.tick_params(labelbottom=axes is panels[-1])
        axes.set_xlim(0.4, count + 0.6)
        ticks = min(count + 1, int(sheet.width / 26))
        axes.xaxis.set_major_locator(MaxNLocator(ticks, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
        axes.grid(visible=False, axis="x")
        axes.axvline(k + 0.5, color=MUTED, linewidth=0.8, zorder=1, gid="end of the kept")
    side = "left" if k < 0.8 * count else "right"
    scree.text(k + 0.5, top, f" {k:,} kept ", ha=side, va="top", size=TINY_SIZE, c=MUTED)
    panels[-1].set_xlabel("Component")
    return sheet


def _share_axis(scree: Axes, total: float) -> None:
    shares = scree.secondary_yaxis("right", (lambda y: np.divide(y, total), lambda y: np.multiply(y, total)))
    shares.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    shares.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%" if share <= 1.0001 else "")
    shares.set_ylabel("Share of the variance" if size_in_points(scree)[1] > 120 else "Share")


def _label_bars(scree: Axes, heights: Floats, shares: Floats, lines: list[Floats], top: float) -> None:
    for index, (height, share) in enumerate(zip(heights, shares, strict=True)):
        for crossing in sorted(line[index] for line in lines):
            if -0.01 * top < crossing - height < 0.07 * top:
                height = max(height, crossing) + 0.01 * top  # clear of the criterion's line
        scree.text(index + 1, height + 0.012 * top, percent(share), ha="center", va="bottom", size=TINY_SIZE, c=MUTED)


def _cumulative(axes: Axes, totals: Floats, k: int) -> None:
    are_few = len(totals) <= _MOST_BARS
    for shown, colour in ((totals, GREY), (totals[:k], BLUE)):
        axes.plot(np.arange(1, len(shown) + 1), shown, "o-" if are_few else "-", c=colour, markersize=3.5, lw=1.2)
    offset = (0 if len(totals) <= _USUAL_BARS else -14, -12 if totals[k - 1] > 0.4 else 6)
    label = percent(totals[k - 1])
    axes.annotate(label, (k, totals[k - 1]), offset, textcoords="offset points", ha="center", size=TINY_SIZE, c=INK)
    axes.set(ylim=(0, 1.08), yticks=[0, 0.5, 1], ylabel="Cumulative")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
