"""The plots and the report of a result that answers a question."""

from pca_cli.analysis.journal import Journal
from pca_cli.analysis.result import Result
from pca_cli.errors import UsageError
from pca_cli.present.answers import answers_of
from pca_cli.present.drawing import Drawn
from pca_cli.present.plots import render


def draw_answers(result: Result, with_plots: bool, command: str | None, journal: Journal) -> Drawn:
    """Draw the answers' plots. With the `command` that was typed, make the report too."""
    answers, file_format = answers_of(result), result.options.plot_format
    possible = [name for answer in answers for name in answer.plots]
    for name in sorted(set(result.options.plot) - set(possible)):
        raise UsageError(f"--plot: this run can't draw the {name} plot.\nChoose among {', '.join(possible)}.")
    formats = {file_format} if with_plots else set()
    if command is not None:
        formats.add("png")
    journal.progress("Drawing")
    pictures = render.render(result, dict.fromkeys(result.options.plot or possible, formats), journal.warn)
    page = None
    if command is not None:
        from pca_cli.present.report.answers import answers_page

        page = answers_page(result, answers, pictures.files["png"], command)
    return Drawn(pictures.files.get(file_format, {}), page, pictures.hints)
