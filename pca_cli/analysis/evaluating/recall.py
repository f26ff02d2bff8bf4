"""What the search of --neighbors found."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from pca_cli.analysis.answer import Answer
from pca_cli.analysis.components import Components
from pca_cli.analysis.finding import Section
from pca_cli.core.evaluating.neighbors import GOALS, METRICS, Recall
from pca_cli.options import FitOptions
from pca_cli.rounding import beside
from pca_cli.wording import counted

MAIN_GOAL = 0.95
METRIC_NAMES = ("cosine", "Euclidean distance")
_COSINE, _EUCLIDEAN = range(len(METRICS))


class KeptNeighbors(Answer, frozen=True):
    question = "Nearest neighbours among the scores"
    plots: ClassVar = {"recall": "Choose the number of components at which the curve for your measure is high enough."}

    neighbors: int
    recalls: Mapping[int, Sequence[Recall]]  # by rising k, with one for each metric
    rows: int
    sampled: int
    queries: int
    seed: int
    options: FitOptions
    is_complete: bool  # the last k has every component

    def enough_for(self, goal: float, metric: int) -> int | None:
        """Return the fewest components whose recall reaches the goal, if any do."""
        return next((k for k, found in self.recalls.items() if found[metric].share >= goal), None)

    def headline(self) -> str:
        sentences = [
            f"How many components keep {MAIN_GOAL:.0%} of a row's {counted(self.neighbors, 'nearest neighbour')}?"
        ]
        for metric, name in enumerate(METRIC_NAMES):
            if (k := self.enough_for(MAIN_GOAL, metric)) is None:
                best = _percent(max(found[metric] for found in self.recalls.values()))
                sentences.append(f"By {name}, no number up to {max(self.recalls):,} does: the most is {best}.")
            else:
                sentences.append(f"By {name}, it takes {counted(k, 'component')}.")
        return " ".join(sentences)

    def sections(self, components: Components) -> list[Section]:
        goals = [
            [f"{goal:.0%}", *(str(self.enough_for(goal, metric) or "-") for metric in range(len(METRICS)))]
            for goal in GOALS
        ]
        recalls = [
            [f"{k:,}", *(text for each in found for text in (_percent(each), f"{100 * each.error:.1f}"))]
            for k, found in self.recalls.items()
        ]
        return [
            Section("Components needed", self._remarks(), goals, ["to keep", "cosine", "Euclidean"], ">"),
            Section(
                "Neighbours kept, by number of components",
                [],
                recalls,
                ["components", "cosine", "±", "Euclidean", "±"],
                ">",
            ),
        ]

    def method(self) -> list[str]:
        columns = "prepared columns" if self.options.scale == "none" else "prepared and scaled columns"
        return [
            f"For each of {self.queries:,} rows, an exact search among {self.sampled:,} rows (seed {self.seed}) found "
            f"the {self.neighbors:,} nearest others: once by the {columns}, which aren't centred, and once by the "
            "first k scores. The recall is the mean share of the first list that is in the second, with any weights "
            "of the rows. Rows that are equally near count alike. ± is its standard error, in percentage points.",
            "The components were fitted on all the rows, as they would be for an index of these rows. Queries of "
            "another kind may keep fewer of their neighbours.",
        ]

    def summary(self, components: Components) -> dict[str, Any]:
        return {
            "recall": [
                {"k": k, **{metric: each.share for metric, each in zip(METRICS, found, strict=True)}}
                for k, found in self.recalls.items()
            ]
        }

    def _remarks(self) -> list[str]:
        options, last, remarks = self.options, self.recalls[max(self.recalls)], []
        if self.sampled < self.rows:
            remarks.append(
                f"The search was among {self.sampled:,} of the {self.rows:,} rows. Among all of them the neighbours "
                "are nearer, and may need more components."
            )
        if options.scale != "none":
            remarks.append("The true neighbours are those of the scaled columns. For embeddings, give --scale none.")
        if options.whiten or options.rotate:
            remarks.append("The scores have unit variance, which changes the distances however many are kept.")
        elif not options.no_center and last[_COSINE].share < last[_EUCLIDEAN].share - 0.02:
            remarks.append("Centring changes the cosines, however many components are kept. --no-center keeps them.")
        if not self.is_complete and any(self.enough_for(MAIN_GOAL, metric) is None for metric in range(len(METRICS))):
            remarks.append("Leave out -k and --variance to try every number.")
        return remarks


def _percent(recall: Recall) -> str:
    return beside(100 * recall.share, *(100 * goal for goal in GOALS), 100, decimals=1) + "%"
