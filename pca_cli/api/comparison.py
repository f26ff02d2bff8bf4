"""What `compare` returns."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from pca_cli.analysis.result import Result
from pca_cli.present.answers import answers_of, summary_of_answers

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class ModelComparison:
    """What `compare` found.

    Attributes
    ----------
    verdict : {'same', 'same space', 'different', 'undecided'}
        'different' means by more than chance. 'same space' means that the components differ only by a turn.
    matches : pandas.DataFrame
        Each component of `a`, its counterpart in `b`, their congruence, and the lowest that chance would give.
    angles : list of float
        The principal angles between the two spaces, in degrees, from the smallest.
    summary : dict
        What `--summary` would write, with the columns that differ most.
    """

    def __init__(self, result: Result) -> None:
        self._result = result
        self.summary: dict[str, Any] = summary_of_answers(result)
        self.verdict: str = self.summary["verdict"]
        self.matches = pd.DataFrame(self.summary["matches"])
        self.angles: list[float] = self.summary["angles"]

    def __repr__(self) -> str:
        return f"<pca comparison: {answers_of(self._result)[0].headline()}>"

    def plot(self) -> "Figure":
        """Draw the two models' loadings side by side, as a matplotlib Figure."""
        from pca_cli.present.plots.render import figure

        return figure(self._result, "comparison")
