"""A finding that is the whole point of its run, such as a comparison of two models."""

from collections.abc import Mapping
from typing import ClassVar

from pca_cli.analysis.finding import Finding


class Answer(Finding, frozen=True):
    """The terminal shows its headline and its sections. The report adds its plots and its method."""

    question: ClassVar[str]  # the report's title
    plots: ClassVar[Mapping[str, str]]  # the name of each, with its caption

    def headline(self) -> str:
        """Answer the question in a sentence or two."""
        raise NotImplementedError

    def method(self) -> list[str]:
        """Explain how the answer was found, for a reader who has to judge it. Each item is a paragraph."""
        raise NotImplementedError
