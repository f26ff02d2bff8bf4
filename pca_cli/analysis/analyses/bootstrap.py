"""--bootstrap: intervals for the loadings and the shares, and how stable each component is."""

from typing import Any, Self

import numpy as np

from pca_cli.analysis.analyses.near_ties import names_of
from pca_cli.analysis.components import Components
from pca_cli.analysis.finding import Finding, Section, Table, table_of_columns
from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.arrays import Floats, Mask
from pca_cli.core.criteria.rules import near_ties
from pca_cli.core.fit import Fit
from pca_cli.rounding import beside
from pca_cli.wording import counted, listing, printable

STABLE = 0.85  # the congruence below which two components aren't usually thought to be alike
_MOST_LISTED, _MOST_DESCRIBED, _STRONGEST = 30, 6, 4


class Bootstrap(Finding, frozen=True, tag="bootstrap"):
    """The 95% intervals."""

    is_saved = True

    resamples: int
    low: Floats  # (k, p) for the entries of `correlations`
    high: Floats
    share_low: Floats  # (k,)
    share_high: Floats
    congruence: Floats  # (k,) the median, between a component and its counterparts in the resamples
    congruence_low: Floats
    method: list[str]  # sentences on how the rows were resampled

    @property
    def excludes_zero(self) -> Mask:
        """(k, p): the correlations whose sign is sure."""
        return (self.low > 0) | (self.high < 0)

    def keywords(self) -> dict[str, Any]:
        return {"bootstrap": self.resamples}

    def tables(self, components: Components) -> dict[str, Table]:
        fit, names = components.fit, components.names
        labels = {
            "column": [column for column in components.columns for _ in names],
            "component": names * len(components.columns),
        }
        intervals = np.column_stack([each.T.ravel() for each in (fit.correlations, self.low, self.high)])
        stability = {"share": fit.component_shares, **self._stability}
        return {
            "intervals": table_of_columns(labels, ["estimate", "low", "high"], intervals),
            "stability": table_of_columns({"component": names}, list(stability), np.transpose([*stability.values()])),
        }

    def summary(self, components: Components) -> dict[str, Any]:
        return {"bootstrap": {"resamples": self.resamples, **self._stability}}

    def sections(self, components: Components) -> list[Section]:
        return [self._strongest_section(components), self.stability_section(components)]

    def stability_section(self, components: Components) -> Section:
        rows = [
            (
                name,
                f"{components.fit.component_shares[at]:.1%}",
                f"{self.share_low[at]:.1%} to {self.share_high[at]:.1%}",
                f"{self.congruence[at]:.3f}",
                beside(self.congruence_low[at], STABLE, decimals=3),
            )
            for at, name in enumerate(components.names[:_MOST_LISTED])
        ]
        header = ("", "share", "95% interval", "congruence", "its lower bound")
        heading = f"Stability in {counted(self.resamples, 'resample')}"
        return Section(heading, [*self._doubts(components), *self.method], rows, header, "<>")

    def is_sound_for(self, fit: Fit) -> bool:
        has_every_component = all(each.shape == (fit.k,) for each in self._stability.values())
        return has_every_component and self.low.shape == self.high.shape == fit.loadings.shape

    @property
    def _stability(self) -> dict[str, Floats]:
        return {name: getattr(self, name) for name in ("share_low", "share_high", "congruence", "congruence_low")}

    def _strongest_section(self, components: Components) -> Section:
        rows = []
        for at, correlations in enumerate(components.fit.correlations[:_MOST_DESCRIBED]):
            for place, column in enumerate(np.argsort(-np.abs(correlations).round(9), kind="stable")[:_STRONGEST]):
                interval = f"{self.low[at, column]:+.3f} to {self.high[at, column]:+.3f}"
                name = printable(components.columns[column], 40)
                rows.append(("" if place else components.names[at], name, f"{correlations[column]:+.3f}", interval))
        measure = "correlation" if components.rotation is None else "loading"
        return Section(f"Strongest {measure}s, with intervals", (), rows, ("", "", measure, "95% interval"), "<<>")

    def _doubts(self, components: Components) -> list[str]:
        sentences = []
        if unstable := [name for name, low in zip(components.names, self.congruence_low, strict=True) if low < STABLE]:
            sentences.append(
                f"Not stable: {listing(unstable)}. In some resamples the congruence is below {STABLE}, so another "
                "sample might give a different component."
            )
        if tied := [names_of(components, run) for run in near_ties(components.fit)]:
            sentences.append(f"Intervals may be too narrow where components are nearly tied: {listing(tied, 4)}.")
        return sentences


class BootstrapAnalysis(Analysis, frozen=True):
    found: Bootstrap

    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        run, fitted = prepared.run, prepared.fitted
        if (resamples := run.options.bootstrap.bootstrap) is None or fitted is None:
            return None
        from pca_cli.analysis.analyses.resampling import resample

        found, method = resample(prepared, fitted, resamples)
        bounds = found.low, found.high, found.share_low, found.share_high
        return cls(Bootstrap(resamples, *bounds, found.congruence, found.congruence_low, method))

    def conclude(self, total: None, prepared: Prepared) -> Bootstrap:
        return self.found
