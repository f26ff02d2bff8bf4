"""A few lines of HTML about a result, for notebooks."""

from pca_cli.analysis.result import Result
from pca_cli.present.report.templates import filled


def fragment(result: Result) -> str:
    return filled("fragment.html.j2", result)
