"""Showing a result that answers a question, as those of `compare`, --target and --neighbors do."""

from typing import Any

from pca_cli.analysis.answer import Answer
from pca_cli.analysis.result import Result
from pca_cli.present.results import show_section
from pca_cli.present.terminal import Screen


def answers_of(result: Result) -> list[Answer]:
    return [finding for finding in result.findings if isinstance(finding, Answer)]


def show_answers(screen: Screen, result: Result) -> None:
    """Show each answer's sections, and then its headline, which stays in view."""
    for answer in answers_of(result):
        for section in answer.sections(result.components):
            show_section(screen, section)
        screen.heading(answer.headline())


def summary_of_answers(result: Result) -> dict[str, Any]:
    """Return the summary of a run that has fitted nothing."""
    fields = (answer.summary(result.components) for answer in answers_of(result))
    return {name: value for each in fields for name, value in each.items()} | {"warnings": result.account.warnings}
