"""A comparison as a finding: of two saved models, or of a refit with the model that it follows."""

from typing import Any, ClassVar

from pca_cli.analysis.answer import Answer
from pca_cli.analysis.comparing import sentences
from pca_cli.analysis.comparing.comparison import Comparison
from pca_cli.analysis.components import Components
from pca_cli.analysis.finding import Section
from pca_cli.wording import counted


class Compared(Answer, frozen=True):
    question = "Comparison of two models"
    plots: ClassVar = {"comparison": "Where the structure is the same, each column has about the same loading in both."}

    comparison: Comparison

    def headline(self) -> str:
        return sentences.headline(self.comparison)

    def method(self) -> list[str]:
        return sentences.method(self.comparison)

    def sections(self, components: Components) -> list[Section]:
        rows = []
        for side in (self.comparison.first, self.comparison.second):
            fit = side.components.fit
            size = f"{counted(fit.rows, 'row')}, {counted(len(side.components.columns), 'column')}"
            rows.append([side.heading, side.source, size, " ".join(side.options)])
        return [Section("Models", rows=rows), *sentences.sections(self.comparison)]

    def summary(self, components: Components) -> dict[str, Any]:
        return self.comparison.summary


class Changes(Compared, frozen=True):
    """What has changed since the model of --recipe. It is one among the findings of `reduce`."""

    def sections(self, components: Components) -> list[Section]:
        return [Section("What changed", [self.headline()]), *sentences.sections(self.comparison)]

    def summary(self, components: Components) -> dict[str, Any]:
        return {"changes": self.comparison.summary}
