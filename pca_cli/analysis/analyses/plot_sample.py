"""The rows that get drawn."""

from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np
from msgspec.structs import replace

from pca_cli.analysis.analyses import plot_columns
from pca_cli.analysis.analyses.points import CLUSTER, MOST_PANELS, OUTLIER, Points, first_components
from pca_cli.analysis.analyses.sampling import FARTHEST, Candidates, Details, SampledRows, SampleRule, details_of
from pca_cli.analysis.components import chosen_axes
from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.analysis.scoring import ScoredBlock
from pca_cli.arrays import Indices, Mask
from pca_cli.core.fit import Fit
from pca_cli.core.rows import take_rows
from pca_cli.table.columns import Columns

SAMPLE_ROWS = 10_000


class Sampler:
    def __init__(self, fit: Fit, axes: Sequence[int], columns: Columns, are_new: bool = False) -> None:
        self.fit, self.columns, self._are_new = fit, columns, are_new
        self._rule = SampleRule(SAMPLE_ROWS, axes, first_components(axes, fit.k, MOST_PANELS) if columns.time else [])

    def gather(self, scored: ScoredBlock, among: Mask | None = None) -> Candidates:
        return self._rule.gather(scored, partial(self._details, scored), among)

    def points(self, candidates: Candidates) -> Points:
        sample = self._rule.conclude(candidates)
        series = None if sample.with_peaks is None else self._as_points(sample.total, sample.with_peaks)
        return replace(self._as_points(sample.total, sample.rows), is_random=sample.is_random, series=series)

    def _details(self, scored: ScoredBlock, rows: Indices) -> Details:
        block = scored.block
        arrays = {
            "scores": take_rows(scored.scored.scores, rows),
            "centred": scored.scored.centred_cells(rows, slice(2)),
            "gaps": np.zeros(len(rows), np.int64) if block.gaps is None else block.gaps[rows].sum(axis=1),
        }
        added = filter(None, (OUTLIER, CLUSTER, self.columns.color))
        return details_of(scored, rows, arrays, plot_columns.needed(self.columns), added)

    def _as_points(self, total: int, rows: SampledRows) -> Points:
        fit, (arrays, cells, levels, added) = self.fit, rows.details
        scores, centred = (arrays[name].clip(-FARTHEST, FARTHEST) for name in ("scores", "centred"))
        shown = plot_columns.Shown(self.columns, cells | levels | added, rows.number_format, added)
        return Points(
            total=total,
            rows=rows.places,
            scores=scores,
            t2=rows.t2,
            q=rows.q if fit.discards else None,
            original=centred + fit.scaling.origin[:2],
            scaled=centred / fit.scaling.scale[:2],
            reconstructed=fit.reconstruct(scores, slice(2)),
            colour=shown.colour(),
            names=shown.names(),
            shape=shown.shape(),
            times=shown.times(),
            keys=shown.keys(),
            filled=arrays["gaps"],
            cells=len(self.columns.fitted) - len(self.columns.indicators) + len(self.columns.categorical),
            hints=shown.hints(),
            weights=rows.weights,
            is_outlier=added[OUTLIER].to_numpy() if OUTLIER in added else None,
            are_new=self._are_new,
            number_format=rows.number_format,
        )


class PlotSampleAnalysis(Analysis, frozen=True):
    sampler: Sampler

    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        run, fit = prepared.run, prepared.model.fit
        if not run.wanted.plots:
            return None
        axes, columns = chosen_axes(run.options.plots, fit.k), plot_columns.shown_columns(prepared)
        return cls(Sampler(fit, axes, columns, are_new=prepared.fitted is None))

    def gather(self, scored: ScoredBlock) -> Candidates:
        return self.sampler.gather(scored)

    def conclude(self, total: Candidates, prepared: Prepared) -> Points:
        return self.sampler.points(total)
