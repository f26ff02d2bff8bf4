"""Scoring rows with a fit, and gathering what the plots, the limits and the alarm need on the way."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from pca_cli.core.fit import Fit
from pca_cli.errors import PcaError
from pca_cli.output.findings import Evaluation, Findings, Points
from pca_cli.output.outliers import Outliers
from pca_cli.output.writers.tables import OutputBlock
from pca_cli.table.rows import Rows, filter_all, rows_of
from pca_cli.workflows.judging import Judge, Verdicts
from pca_cli.workflows.model_tables import components_of
from pca_cli.workflows.plot_sample import Candidates, Sampler
from pca_cli.workflows.session import Session
from pca_cli.workflows.writing import RowSource, require_no_clash, write_rows

DIAGNOSTICS = ["T2", "Q", "cos2"]
VERDICTS = ["T2", "Q", "outlier", "cause"]


class _Gathered(NamedTuple):
    candidates: Candidates | None
    verdicts: Verdicts | None


class _Scorer(NamedTuple):
    fit: Fit
    missing: str | None
    kept: int
    diagnostics: bool
    only_outliers: bool
    judge: Judge | None
    sampler: Sampler | None

    def score(self, rows: Rows, number: int) -> tuple[OutputBlock, _Gathered]:
        fit, judge, fills = self.fit, self.judge, self.missing == "mean"
        if self.missing == "drop":
            rows = rows.where(rows.complete)
        with np.errstate(all="ignore"):  # a wild new value may overflow; it is then simply far out
            scored = fit.score(rows.values, "mean" if fills else None)
            lines = OutputBlock(rows.carried[: self.kept], scored.scores, (), rows.lines)
            if not (self.diagnostics or judge or self.sampler):
                return lines, _Gathered(None, None)
            centred, distances = scored.centred, scored.distances

        candidates = self.sampler and self.sampler.draw(rows, number, centred, lines.numbers, distances)
        verdicts = None
        if self.diagnostics:
            lines = lines._replace(numbers=np.vstack((lines.numbers.T, *distances)).T)
        if judge is not None:
            outlier, cause, verdicts = judge.judge(rows, centred, distances)
            if judge.is_check:
                lines = OutputBlock(lines.kept, np.vstack(distances[:2]).T, [pl.Series(outlier), cause], rows.lines)
            if self.only_outliers:
                kept, marks = (filter_all(list(each), outlier) for each in (lines.kept, lines.verdicts))
                lines = OutputBlock(kept, rows_of(lines.numbers, outlier), marks, rows.lines[outlier])
        return lines, _Gathered(candidates, verdicts)


class Scoring:
    def __init__(self, session: Session, fit: Fit, prefix: str) -> None:
        self._session = session
        self._fit = fit
        pipeline, spec = session.pipeline, session.plot
        self.components = components_of(fit, pipeline.columns, prefix)
        self.axes = tuple(number - 1 for number in spec.axes or (1, 2))[: None if spec.axes else fit.k]
        if max(self.axes) >= fit.k:
            raise PcaError(f"--axes needs {max(self.axes) + 1} components, and {fit.k} are kept.\nRaise -k.")
        colour = pipeline.choice.label if spec.color is None else pipeline.table.spelling(spec.color, "--color")
        self._colour = colour
        self._annotate = None if spec.annotate is None else pipeline.table.spelling(spec.annotate, "--annotate")
        shown = [pipeline.carried.index(name) for name in (colour, self._annotate) if name is not None]
        self.sampler = Sampler(fit, self.axes, shown)
        self.candidates: Candidates | None = None
        self.verdicts = Verdicts()

    def judge(self, t2_limit: float, q_limit: float | None, is_check: bool) -> Judge:
        pipeline = self._session.pipeline
        naming = [self._annotate] if self._annotate is not None else pipeline.choice.keys or pipeline.kept[:1]
        places = [pipeline.carried.index(name) for name in naming]
        return Judge(self._fit, pipeline.columns, t2_limit, q_limit, is_check, places, len(self._session.inputs) > 1)

    def write(
        self,
        source: RowSource,
        missing: str | None,
        judge: Judge | None = None,
        only_outliers: bool = False,
    ) -> None:
        session, kept = self._session, self._session.pipeline.kept
        added = VERDICTS if judge and judge.is_check else self.components.names + DIAGNOSTICS * session.spec.diagnostics
        require_no_clash(kept, added)
        require_no_clash(self.components.names * session.spec.diagnostics, DIAGNOSTICS)
        sampler = self.sampler if session.draws else None
        scorer = _Scorer(self._fit, missing, len(kept), session.spec.diagnostics, only_outliers, judge, sampler)
        for gathered in write_rows(session, source, [*kept, *added], scorer.score):
            if gathered.candidates is not None:
                self.candidates = self.sampler.merge(self.candidates, gathered.candidates)
            if gathered.verdicts is not None:
                self.verdicts = self.verdicts.merge(gathered.verdicts)

    def outliers(self, judge: Judge, confidence: float, alarm: str | None = None) -> Outliers:
        found, unusual = self.verdicts, [row for _, row in self.verdicts.unusual]
        return Outliers(
            confidence,
            judge.t2_limit,
            judge.q_limit,
            found.rows,
            found.outliers,
            unusual,
            judge.is_check,
            alarm,
        )

    def points(self) -> Points:
        assert self.candidates is not None
        is_label = self._colour == self._session.pipeline.choice.label
        return self.sampler.points(self.candidates, self._colour, is_label, self._annotate is not None)

    def draw(
        self, ledger: list[tuple[str, int]], outliers: Outliers | None, evaluation: Evaluation | None = None
    ) -> None:
        session, say = self._session, self._session.say
        session.draw(
            Findings(
                session.typed,
                say.notes,
                ledger,
                say.warnings,
                self.components,
                self.points(),
                self.axes,
                outliers,
                evaluation,
                options=session.plot,
            )
        )

    def summary(self) -> dict[str, Any]:
        fit = self._fit
        return {
            "columns": list(self.components.columns),
            "k": fit.k,
            "mean": fit.scaling.origin,
            "scale": fit.scaling.scale,
            "eigenvalues": fit.eigenvalues,
            "variance_ratio": fit.shares,
            "components": fit.loadings,
        }
