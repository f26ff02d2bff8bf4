"""Drawing a result as plots and a report."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from pca_cli.analysis.analyses.explored_rows import ExploredRows
from pca_cli.analysis.journal import Journal
from pca_cli.analysis.result import Result
from pca_cli.present.explorer.building import exploration
from pca_cli.present.explorer.markup import ExplorerMarkup, explorer_markup
from pca_cli.present.plots import render
from pca_cli.present.plots.names import reported


class Drawn(NamedTuple):
    plots: Mapping[str, bytes]  # by name, in the format that the options ask for
    report: bytes | None
    hints: list[str]  # for stderr


def draw(result: Result, names: Sequence[str], with_plots: bool, command: str | None, journal: Journal) -> Drawn:
    """Draw the named plots. With the `command` that was typed, make the report too, drawing a shared plot once."""
    result = result.with_titles()
    points, file_format = result.points, result.options.plot_format
    for hint in points.hints:
        journal.warn(hint)
    formats = {name: {file_format} for name in names} if with_plots else {}
    if command is not None:
        for name in reported(result, names):
            formats.setdefault(name, set()).add("png")
    journal.progress("Drawing")
    with ThreadPoolExecutor(1) as packer:  # the explorer's data is compressed while the plots are being drawn
        explorer = packer.submit(_explorer, result)
        pictures = render.render(result, formats, journal.warn)
    page = None
    if command is not None:
        from pca_cli.present.report.page import report

        page = report(result, pictures.files.get("png", {}), command, explorer.result())
    hints = pictures.hints
    if points.total > len(points.rows):
        hints.append(f"The plots show a sample of {len(points.rows):,} rows, with the extremes.")
    return Drawn(pictures.files.get(file_format, {}), page, hints)


def _explorer(result: Result) -> ExplorerMarkup | None:
    rows = result.find(ExploredRows)
    return None if rows is None or not len(rows.places) else explorer_markup(exploration(result, rows))
