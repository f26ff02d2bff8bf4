"""A few lines of HTML about a result, for notebooks."""

from pca_cli.present.findings import Findings
from pca_cli.present.report.templates import filled


def fragment(findings: Findings) -> str:
    return filled("fragment.html.j2", findings)
