"""The rows on the chosen components, alone or with an arrow for each strong column."""

import numpy as np

from pca_cli.errors import counted
from pca_cli.output.findings import Findings, Floats
from pca_cli.output.plots.colouring import coloured_panel
from pca_cli.output.plots.labels import Labeller
from pca_cli.output.plots.plane import fade, frame, name_points, sample_note, score_plane
from pca_cli.output.plots.sheet import Sheet
from pca_cli.output.plots.wording import percent

_MOST_ARROWS = 15


def scores(findings: Findings) -> Sheet:
    points, (xy, titles) = findings.points, score_plane(findings)
    share = percent(findings.components.shares[list(findings.axes)].sum())
    sheet = Sheet(
        "Scores",
        f"{counted(points.total, 'row')}, in a view that holds {share} of the fitted variance.",
        height=432 if len(titles) == 2 else 360,
    )
    axes = coloured_panel(sheet, xy, points.colour)
    frame(axes, xy, titles)
    sheet.footnote(sample_note(points), name_points(Labeller(axes), xy, points, _extremity(findings)))
    return sheet


def biplot(findings: Findings) -> Sheet:
    points, columns, (xy, titles) = findings.points, findings.components.columns, score_plane(findings)
    loadings = findings.components.loadings[list(findings.axes)].T
    chosen = _strongest(loadings)
    # One factor for all arrows keeps their angles and their proportions.
    radii = np.linalg.norm(points.scores[:, findings.axes], axis=1)
    reach = max(np.quantile(radii, 0.98), 0.4 * radii.max()) if len(radii) else 0
    tips = loadings[chosen] * (reach or 1) / (np.linalg.norm(loadings, axis=1).max() or 1)
    tails = np.zeros((len(chosen), 2))
    if len(titles) == 1:
        tails[:, 1] = 1 + 0.6 * np.arange(len(chosen), 0, -1)
        tips = np.column_stack([tips, tails[:, 1]])

    sheet = Sheet("Biplot", "Each arrow points towards the rows that are high in its column.")
    axes = coloured_panel(sheet, xy, points.colour)
    fade(axes, len(xy))
    names = [columns[index] for index in chosen]
    frame(axes, xy, titles, tips, names)
    labeller = Labeller(axes)
    labeller.arrows(tails, tips, names)
    some = f"Arrows for {len(chosen)} of {len(columns):,} columns." if len(chosen) < len(columns) else ""
    sheet.footnote(some, sample_note(points), name_points(labeller, xy, points, _extremity(findings)))
    return sheet


def _strongest(loadings: Floats) -> list[int]:
    """The columns with the longest arrows. Among many, as in a spectrum, one stands for its near twins."""
    lengths = np.linalg.norm(loadings, axis=1)
    if len(lengths) <= _MOST_ARROWS:
        return [int(index) for index in np.argsort(-lengths, kind="stable")]
    apart = lengths.max() * (0.2 if loadings.shape[1] == 2 and len(lengths) > 2 * _MOST_ARROWS else 0)
    chosen: list[int] = []
    while len(chosen) < _MOST_ARROWS and lengths.any():
        chosen.append(best := int(lengths.argmax()))
        lengths[np.linalg.norm(loadings - loadings[best], axis=1) < apart] = lengths[best] = 0
    return chosen


def _extremity(findings: Findings) -> Floats:
    """Distance from the centre, with each drawn component counting alike."""
    drawn = findings.points.scores[:, findings.axes]
    sizes = np.linalg.norm(drawn, axis=0)
    return np.asarray(np.linalg.norm(drawn / np.where(sizes > 0, sizes, 1), axis=1))
