"""The scree plot: a bar for each component's eigenvalue, and below it the share that they explain together."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pca_cli.analysis.result import Result
from pca_cli.arrays import Floats
from pca_cli.present.colours import BLUE, GREY, INK, MUTED, RED
from pca_cli.present.plots.elements.sheet import Margins, Sheet
from pca_cli.present.plots.elements.style import DASHES, TINY_SIZE
from pca_cli.present.plots.elements.text import axis_room, size_in_points
from pca_cli.present.plots.wording import percent
from pca_cli.wording import counted

_USUAL_BARS, _MOST_BARS = 13, 60
_LABEL_ROOM = 31  # in points, for a share above its bar


def variance(result: Result) -> Sheet:
    components, k = result.components, result.components.k
    count = min(max(_USUAL_BARS, k + max(5, k // 5)), len(components.fit.eigenvalues))
    eigenvalues, shares = components.fit.eigenvalues[:count], components.fit.shares[:count]
    numbers = np.arange(1, count + 1)
    noise = np.empty(0) if components.parallel is None else components.parallel[:count]
    kept = f"The first {counted(k, 'component')} explain" if k > 1 else "The first component explains"
    notes = []
    if len(noise):
        notes.append("A component is kept while its eigenvalue is above what unrelated columns would give.")
    if components.rotation:
        notes.append("These are the components before rotation.")
    if count < len(components.fit.shares):
        notes.append(f"The first {count} of {len(components.fit.shares):,} components are drawn.")
    caption = f"{kept} {percent(components.fit.shares[:k].sum())} of the variance."
    sheet = Sheet(result.options, "Variance by component", caption, notes, height=370)
    entries: list[Artist] = [Patch(color=BLUE, label="kept")]
    if count > k:
        entries.append(Patch(color=GREY, label="left out"))
    if len(noise):
        entries.append(Line2D([], [], color=RED, linestyle=DASHES, label="parallel analysis"))
    sheet.legend_above(entries)

    margins = Margins(left=max(axis_room(eigenvalues), 58), right=52)
    panels = sheet.stack([3, 1] if sheet.height > 240 else [1], margins, gap=18)
    scree = panels[0]
    if count <= _MOST_BARS:
        scree.bar(numbers, eigenvalues, width=0.72, color=[BLUE if number <= k else GREY for number in numbers])
    else:  # so many bars would be slow to draw, and too thin to see
        scree.stairs(eigenvalues, np.arange(count + 1) + 0.5, fill=True, color=GREY)
        scree.stairs(eigenvalues[:k], np.arange(k + 1) + 0.5, fill=True, color=BLUE)
    scree.plot(numbers[: len(noise)], noise, color=RED, linestyle=DASHES, linewidth=1.3, marker=".", markersize=4)
    top = 1.12 * max(eigenvalues[0], noise.max(initial=0)) or 1
    scree.set(ylim=(0, top), ylabel="Eigenvalue")
    _share_axis(scree, eigenvalues[0] / shares[0] if shares[0] > 0 else 1)
    if (sheet.width - margins.left - margins.right) / count >= _LABEL_ROOM:
        _label_bars(scree, eigenvalues, shares, noise, top)
    if len(panels) == 2:
        _cumulative(panels[1], shares.cumsum(), k)
        scree.tick_params(labelbottom=False)
    for axes in panels:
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


def _label_bars(scree: Axes, eigenvalues: Floats, shares: Floats, noise: Floats, top: float) -> None:
    for index, (height, share) in enumerate(zip(eigenvalues, shares, strict=True)):
        if index < len(noise) and -0.01 * top < noise[index] - height < 0.07 * top:
            height = max(height, noise[index]) + 0.01 * top  # clear of the dashed line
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
