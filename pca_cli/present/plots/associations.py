"""How much of each component each supplementary column explains."""

import numpy as np

from pca_cli.analysis.result import Result
from pca_cli.present.colours import INK, MUTED
from pca_cli.present.loadings import sorted_columns
from pca_cli.present.plots.elements.bars import bar_names
from pca_cli.present.plots.elements.sheet import Margins, Sheet
from pca_cli.present.plots.elements.style import SMALL_SIZE
from pca_cli.present.plots.elements.text import component_name
from pca_cli.present.plots.wording import percent
from pca_cli.rounding import SIGNIFICANT

_MOST_COLUMNS, _MOST_COMPONENTS = 30, 10
_CELL_WIDTH, _LEAST_CELL_WIDTH, _LEAST_CELL_HEIGHT = 200, 38, 12


def associations(result: Result) -> Sheet:
    components, found = result.components, result.supplementary
    rows, k = min(len(found), _MOST_COLUMNS), min(components.k, _MOST_COMPONENTS)
    caption = "R² is the share of a component's variance that the column explains."
    notes = [f"Values in bold have p < {SIGNIFICANT}."]
    if rows < len(found):
        notes.append("Only the strongest columns are shown.")
    height = 62 + rows * (34 if rows <= 8 else 20)
    sheet = Sheet(result.options, "Supplementary columns and the components", caption, notes, height)
    rows = int(np.clip((sheet.height - 62) / _LEAST_CELL_HEIGHT, 1, rows))
    k = int(np.clip(0.68 * sheet.width / _LEAST_CELL_WIDTH, 1, k))

    r2 = np.array([each.r2[:k] for each in found])
    order = sorted_columns(np.nan_to_num(r2.T), rows)
    p = [found[index].p for index in order]
    names, left = bar_names([found[index].column for index in order], 0.28 * sheet.width)
    axes = sheet.panel(Margins(left, max(sheet.width - left - k * _CELL_WIDTH, 14), top=38, bottom=24))
    axes.pcolormesh(np.nan_to_num(r2[order]), cmap="Blues", vmin=-0.03, vmax=1.1, edgecolors="white", linewidth=1.5)
    for (row, column), share in np.ndenumerate(r2[order]):
        is_significant = p[row][column] < SIGNIFICANT
        colour = "white" if share > 0.58 else INK if is_significant or share > 0.25 else MUTED
        style = {"ha": "center", "va": "center_baseline", "weight": "bold" if is_significant else "normal"}
        axes.text(column + 0.5, row + 0.5, "–" if np.isnan(share) else f"{share:.2f}", style, size=SMALL_SIZE, c=colour)
    titles = [
        f"{component_name(components, index)}\n{percent(components.fit.component_shares[index])}" for index in range(k)
    ]
    axes.set_xticks(np.arange(k) + 0.5, titles, color=INK)
    axes.set_yticks(np.arange(len(order)) + 0.5, names, color=INK)
    axes.tick_params(length=0, labeltop=True, labelbottom=False, labelcolor=INK)
    axes.set_xlabel("R² with the component", size=SMALL_SIZE)
    axes.invert_yaxis()
    axes.grid(visible=False)
    axes.spines[:].set_visible(False)
    if k < components.k or rows < len(found):
        sheet.hints.append("The associations plot leaves some values out. --tables writes them all.")
    return sheet
