"""A result as HTML for a notebook: a few lines about the components, and the explorer."""

from markupsafe import escape

from pca_cli.analysis.analyses.explored_rows import ExploredRows
from pca_cli.analysis.result import Result
from pca_cli.present.explorer.building import exploration
from pca_cli.present.explorer.markup import explorer_markup
from pca_cli.present.report.templates import filled


def fragment(result: Result, rows: ExploredRows | None = None) -> str:
    """Build the HTML. The explorer is a page of its own in a frame, which keeps its scripts from the notebook's."""
    frame = None
    if rows is not None:
        frame = escape(filled("frame.html.j2", result, explorer=explorer_markup(exploration(result, rows))))
    return filled("fragment.html.j2", result, frame=frame)
