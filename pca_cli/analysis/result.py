"""The one result of a run, from which the terminal, the summary, the tables, the plots and the report are made."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, cast

from msgspec import Struct
from msgspec.structs import replace

from pca_cli.analysis.account import Account
from pca_cli.analysis.analyses.adequacy import ColumnQuality, ColumnStatistics
from pca_cli.analysis.analyses.evaluation import Evaluation
from pca_cli.analysis.analyses.outliers import Outliers
from pca_cli.analysis.analyses.points import Points
from pca_cli.analysis.analyses.supplementary import Associations
from pca_cli.analysis.components import Components, chosen_axes
from pca_cli.analysis.finding import Deferred, Finding, Kind, Table
from pca_cli.analysis.interface import Prepared
from pca_cli.analysis.model import Model
from pca_cli.analysis.tables import all_tables
from pca_cli.core.associations import Supplementary
from pca_cli.core.fitting.decompose import LaterEigenvalues
from pca_cli.options import PlotOptions
from pca_cli.recipe.recipe import Recipe
from pca_cli.table.columns import Columns


class Result(Struct, frozen=True, eq=False, dict=True):
    """Everything that a run found, apart from the rows that it wrote. What is costly is computed on first use."""

    recipe: Recipe
    columns: Columns
    scoring_components: Components  # these may lack `later_eigenvalues`, which the scores don't need
    account: Account
    conclusions: Sequence[Finding | Deferred]
    options: PlotOptions
    later_eigenvalues: LaterEigenvalues | None = None

    @classmethod
    def of(cls, prepared: Prepared, account: Account, conclusions: Sequence[Finding | Deferred | None]) -> "Result":
        return cls(
            prepared.model.recipe,
            prepared.columns,
            prepared.components,
            account,
            [each for each in conclusions if each is not None],
            prepared.run.options.plots,
            None if prepared.fitted is None else prepared.fitted.later_eigenvalues,
        )

    @cached_property
    def components(self) -> Components:
        if self.later_eigenvalues is None:
            return self.scoring_components
        return self.scoring_components._replace(fit=self.later_eigenvalues.add_to(self.scoring_components.fit))

    @cached_property
    def model(self) -> Model:
        """The model that a fit gave, with the findings that are saved."""
        components, saved = self.components, self._findings(lambda kind: kind.is_saved)
        return Model(
            self.recipe, list(components.columns), components.prefix, components.fit, saved, components.descriptions
        )

    @property
    def findings(self) -> list[Finding]:
        """The findings that the views show."""
        return self._findings(lambda kind: kind.is_shown)

    def find(self, kind: type[Kind]) -> Kind | None:
        """Return the finding of a kind, if the run made one."""
        return cast(Kind | None, next(iter(self._findings(lambda each: each is kind)), None))

    @property
    def tables(self) -> dict[str, Table]:
        return all_tables(self.components, self.findings)

    @property
    def summary(self) -> dict[str, Any]:
        """The content of --summary."""
        components, fit = self.components, self.components.fit
        summary = {
            **self.account.summary,
            "columns": list(components.columns),
            "k": fit.k,
            "mean": fit.scaling.mean if fit.options.matrix is None else None,
            "scale": fit.scaling.scale,
            "eigenvalues": fit.eigenvalues,
            "variance_ratio": fit.shares,
            "components": fit.reported_loadings,
        }
        if fit.rotation is not None:
            summary["rotated_variance"] = fit.rotated_variance
        for finding in self.findings:
            summary |= finding.summary(components)
        return summary | {"left_out": dict(self.columns.left_out), "warnings": self.account.warnings}

    # What the plots and the report ask for most

    def with_titles(self) -> "Result":
        """Return the result with variable labels for the columns' names, as the plots and the report show them.

        A label that several columns share follows the name.
        """
        if not (descriptions := self.scoring_components.descriptions):
            return self
        labels = {name: descriptions.get(name, name) for name in self.scoring_components.columns}
        uses = Counter(labels.values())
        titles = [label if uses[label] == 1 or label == name else f"{name}: {label}" for name, label in labels.items()]
        return replace(self, scoring_components=self.scoring_components._replace(columns=titles))

    @property
    def axes(self) -> tuple[int, ...]:
        return chosen_axes(self.options, self.components.k)

    @property
    def points(self) -> Points:
        points = self.find(Points)
        assert points is not None, "The run was not asked for plots."
        return points

    @property
    def series(self) -> Points:
        """The rows to draw along a time axis."""
        return self.points.series or self.points

    @property
    def outliers(self) -> Outliers | None:
        return self.find(Outliers)

    @property
    def evaluation(self) -> Evaluation | None:
        return self.find(Evaluation)

    @property
    def supplementary(self) -> Sequence[Supplementary]:
        return () if (found := self.find(Associations)) is None else found.columns

    @property
    def column_statistics(self) -> ColumnStatistics | None:
        return None if (found := self.find(ColumnQuality)) is None else found.statistics(self.components.fit)

    def _findings(self, is_wanted: Callable[[type[Finding]], bool]) -> list[Finding]:
        """Return the findings of the wanted kinds, computing only those among the deferred ones."""
        found = []
        for each in self.conclusions:
            if is_wanted(each.kind if isinstance(each, Deferred) else type(each)):
                found.append(each.finding if isinstance(each, Deferred) else each)
        return found
