"""A bar a component, and the cumulative line."""

import numpy as np
from matplotlib.ticker import PercentFormatter

from pca_cli.errors import counted
from pca_cli.output.findings import Findings
from pca_cli.output.plots.sheet import Margins, Sheet
from pca_cli.output.plots.style import BLUE, GREY, RED
from pca_cli.output.plots.wording import percent

_MOST_BARS, _MOST_LABELLED = 60, 13


def variance(findings: Findings) -> Sheet:
    every, k = findings.components.shares, len(findings.components.loadings)
    shares = every[: min(max(_MOST_LABELLED, k + 5), _MOST_BARS)]
    numbers = np.arange(1, len(shares) + 1)
    sheet = Sheet(
        "Variance by component",
        f"Keeping {counted(k, 'component')} holds {percent(every[:k].sum())} of the variance.",
        height=360,
    )
    axes = sheet.panel(Margins(top=72, bottom=70))
    entries = [
        axes.bar(numbers[part], shares[part], width=0.7, color=colour, label=name)
        for part, colour, name in ((slice(k), BLUE, "kept"), (slice(k, None), GREY, "left out"))
        if len(shares[part])
    ]
    line = axes.plot(numbers, shares.cumsum(), "o-", color=RED, markersize=4, label="cumulative")
    axes.legend(handles=[*entries, *line], ncols=3, loc="lower right", bbox_to_anchor=(1, 0.98))
    if len(shares) <= _MOST_LABELLED:
        labels = [f"{place + 1}\n{percent(share)}" for place, share in enumerate(shares)]
        axes.set_xticks(numbers, labels, size=8, linespacing=1.5)
    else:
        axes.locator_params(axis="x", integer=True, steps=[1, 2, 5])
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(xlim=(0.3, len(shares) + 0.7), ylim=(0, 1.06), xlabel="Component", ylabel="Share of the variance")
    axes.grid(visible=False, axis="x")
    if len(shares) < len(every):
        sheet.footnote(f"The first {len(shares)} of {len(every):,} components.")
    return sheet
