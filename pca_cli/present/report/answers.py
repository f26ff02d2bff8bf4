"""The report of a result that answers a question: a comparison, a prediction, or the neighbours that are kept."""

from collections.abc import Mapping, Sequence

import numpy as np

from pca_cli.analysis.answer import Answer
from pca_cli.analysis.comparing.comparison import Comparison
from pca_cli.analysis.comparing.findings import Compared
from pca_cli.analysis.finding import Section
from pca_cli.analysis.result import Result
from pca_cli.present.loadings import sorted_columns
from pca_cli.present.report.page import embedded
from pca_cli.present.report.templates import environment

_MOST_COLUMNS, _MOST_PAIRS = 60, 6


def answers_page(result: Result, answers: Sequence[Answer], pictures: Mapping[str, bytes], command: str) -> bytes:
    """Build the page, with the PNG pictures inside it. `command` is the run's, as it was typed."""
    parts = []
    for answer in answers:
        sections = answer.sections(result.components)
        if isinstance(answer, Compared) and len(answer.comparison.columns) <= _MOST_COLUMNS:
            sections.append(_side_by_side(answer.comparison))
        parts.append((answer, sections))
    template = environment().get_template("answers.html.j2")
    page = template.render(
        account=result.account, options=result.options, parts=parts, pictures=embedded(pictures), command=command
    )
    return page.encode()


def _side_by_side(comparison: Comparison) -> Section:
    """Tabulate every column's loadings in both models."""
    first, second, pairs = comparison.first, comparison.second, comparison.pair_names[:_MOST_PAIRS]
    header = [f"{name} ({side.heading})" for names in pairs for name, side in zip(names, (first, second), strict=True)]
    loadings = np.stack((first.loadings[:_MOST_PAIRS], second.loadings[:_MOST_PAIRS]), axis=1).reshape(len(header), -1)
    rows = [
        [comparison.columns[at], *(f"{loading:z.2f}" for loading in loadings[:, at])]
        for at in sorted_columns(loadings[::2], len(comparison.columns))
    ]
    note = f"These are {comparison.loadings_title}, with the signs that they have in {first.phrase}."
    return Section("Loadings, side by side", [note], rows, ["column", *header], "<>")
