"""What each number of components gives: the error in predicting a target, or the share of neighbours that is kept."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from pca_cli.analysis.evaluating.prediction import Prediction
from pca_cli.analysis.evaluating.recall import MAIN_GOAL, METRIC_NAMES, KeptNeighbors
from pca_cli.analysis.result import Result
from pca_cli.present.colours import BLUE, GREY, INK, MUTED, ORANGE, RED
from pca_cli.present.plots.elements.markers import dots
from pca_cli.present.plots.elements.sheet import Margins, Sheet
from pca_cli.present.plots.elements.style import DASHES, SMALL_SIZE
from pca_cli.present.plots.elements.text import axis_room, fitted
from pca_cli.wording import counted

_MOST_LINEAR = 32  # a longer run of components is drawn on a logarithmic axis
_MOST_MARKED = 60


def error(result: Result) -> Sheet:
    found = result.find(Prediction)
    assert found is not None
    errors, target = found.errors, fitted(found.target, 140)
    rmse, margin, ks = errors.rmse[1:], errors.rmse_error[1:], np.arange(1, len(errors.rmse))
    top = 1.08 * min(max((rmse + margin).max(), errors.rmse[0]), 2 * errors.rmse[0])
    notes = [
        "The band is one standard error on each side.",
        "Larger errors run off the top." if rmse.max() > top else "",
    ]
    caption = f"The error in predicting {target} for rows that the fit never saw, in {found.folds:,} folds."
    sheet = Sheet(result.options, "Cross-validated error", caption, notes, 300)
    entries = [Line2D([], [], color=MUTED, linestyle=DASHES, label="always the mean")]
    if errors.beats_mean:
        entries.append(
            Line2D(
                [],
                [],
                color=RED,
                marker="o",
                linestyle="",
                label=f"{counted(errors.fewest, 'component')}: the fewest near the least error",
            )
        )
    sheet.legend_above(entries)
    axes = sheet.panel(Margins(left=axis_room(np.array([top]))))
    axes.fill_between(ks, rmse - margin, rmse + margin, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(ks, rmse, color=BLUE, linewidth=1.4, marker="o" if len(ks) <= _MOST_MARKED else "", markersize=3)
    axes.axhline(errors.rmse[0], color=MUTED, linestyle=DASHES, linewidth=1)
    if errors.beats_mean:
        axes.plot(errors.fewest, errors.rmse[errors.fewest], "o", color=RED, markersize=7)
    axes.set(ylim=(0, top), ylabel=f"RMSE of {target}")
    _components_axis(axes, len(ks))
    return sheet


def predictions(result: Result) -> Sheet:
    found = result.find(Prediction)
    assert found is not None
    target, points = fitted(found.target, 140), np.column_stack((found.measured, found.predicted))
    caption = f"Each row as {counted(found.errors.fewest, 'component')} predicted it when it was left out."
    sample = f"These are {len(points):,} of the {found.rows:,} rows." if len(points) < found.rows else ""
    sheet = Sheet(
        result.options, "Predicted against measured", caption, ["A perfect prediction lies on the line.", sample], 340
    )
    axes = sheet.panel(Margins(left=axis_room(points)))
    ends = [points.min(), points.max()]
    axes.plot(ends, ends, color=GREY, linewidth=1, zorder=1)
    dots(axes, points, len(points), color=BLUE)
    axes.set(xlabel=f"Measured {target}", ylabel=f"Predicted {target}")
    return sheet


def recall(result: Result) -> Sheet:
    found = result.find(KeptNeighbors)
    assert found is not None
    caption = f"The share of a row's {counted(found.neighbors, 'nearest neighbour')} that its scores find too."
    note = f"{found.queries:,} rows were each searched for among {found.sampled:,}."
    sheet, lines = Sheet(result.options, "Neighbours kept", caption, [note], 300), []
    for metric, (name, colour) in enumerate(zip(METRIC_NAMES, (BLUE, ORANGE), strict=True)):
        enough = found.enough_for(MAIN_GOAL, metric)
        label = f"by {name}" if enough is None else f"by {name}: {MAIN_GOAL:.0%} at {enough:,}"
        shares = [each[metric].share for each in found.recalls.values()]
        lines.append(
            Line2D(list(found.recalls), shares, color=colour, linewidth=1.4, marker="o", markersize=3, label=label)
        )
    sheet.legend_above(lines)
    axes = sheet.panel(Margins())
    for line in lines:
        axes.add_line(line)
    axes.axhline(MAIN_GOAL, color=MUTED, linestyle=DASHES, linewidth=1)
    axes.text(
        0.01,
        MAIN_GOAL - 0.01,
        f"{MAIN_GOAL:.0%}",
        transform=axes.get_yaxis_transform(),
        va="top",
        size=SMALL_SIZE,
        c=INK,
    )
    axes.set(ylim=(0, 1.03), ylabel="Recall")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    _components_axis(axes, max(found.recalls))
    return sheet


def _components_axis(axes: Axes, most: int) -> None:
    axes.set_xlabel("Components")
    if most <= _MOST_LINEAR:
        axes.set_xlim(0.5, most + 0.5)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
        return
    ticks = [*(2**power for power in range(most.bit_length()) if 2**power < most / 1.3), most]
    axes.set(xscale="log", xlim=(0.9, most * 1.1))
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
