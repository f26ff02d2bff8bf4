"""How complete each fitted column is, and whether the columns are correlated enough for a PCA."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from msgspec.structs import asdict, replace

from pca_cli.analysis.account import censored_cells
from pca_cli.analysis.components import Components
from pca_cli.analysis.finding import Deferred, Finding, Section, Table, table_with_test
from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.analysis.run import Run
from pca_cli.arrays import Floats
from pca_cli.core.adequacy import Adequacy, adequacy
from pca_cli.core.fit import Fit
from pca_cli.core.moments import Moments
from pca_cli.rounding import beside, p_value
from pca_cli.table.columns import Columns

_ENOUGH_KMO = 0.6


class ColumnStatistics(NamedTuple):
    """What is known of the fitted columns. Each array has one entry for each fitted column."""

    rows: Floats  # with a value in this column
    missing: Floats
    mean: Floats
    deviation: Floats
    communality: Floats  # the share of the column's variance that the kept components explain
    kmo: Floats  # NaN where it can't be computed
    censored: Floats | None = None  # cells that --below-limit read


class ColumnQuality(Finding, frozen=True):
    """The counts and tests of the training table. A model from format 1 has none of them."""

    is_saved = True

    rows: int = 0  # after any filtering and grouping
    missing: Floats | None = None  # (p,) cells of those rows
    censored: Floats | None = None  # (p,) cells that --below-limit read
    kmo: float | None = None
    column_kmo: Floats | None = None  # of the columns that vary
    bartlett_chi2: float | None = None

    @property
    def adequacy(self) -> Adequacy | None:
        if self.kmo is None or self.column_kmo is None or self.bartlett_chi2 is None:
            return None
        return Adequacy(self.kmo, self.column_kmo, self.bartlett_chi2)

    def statistics(self, fit: Fit) -> ColumnStatistics:
        scaling = fit.scaling
        kmo = np.full(len(scaling.origin), np.nan)
        missing = kmo.copy() if self.missing is None else self.missing
        kmo[scaling.varies] = np.nan if self.column_kmo is None else self.column_kmo
        mean = scaling.mean if fit.options.matrix is None else np.full(len(kmo), np.nan)
        return ColumnStatistics(
            self.rows - missing, missing, mean, scaling.deviation, fit.communalities, kmo, self.censored
        )

    def tables(self, components: Components) -> dict[str, Table]:
        statistics = self.statistics(components.fit)
        labels = {"column": components.columns, "rows": _whole(statistics.rows), "missing": _whole(statistics.missing)}
        numbers = np.column_stack((statistics.mean, statistics.deviation, statistics.communality, statistics.kmo))
        header, block = table_with_test(labels, ["mean", "deviation", "communality", "kmo"], numbers)
        if self.censored is not None:
            header, block = [*header, "censored"], block._replace(verdicts=[*block.verdicts, _whole(self.censored)])
        return {"columns": (header, block)}

    def summary(self, components: Components) -> dict[str, Any]:
        if (found := self.adequacy) is None:
            return {}
        return {"kmo": found.kmo, "bartlett": {"chi2": found.chi2, "df": found.df, "p": found.p}}

    def sections(self, components: Components) -> list[Section]:
        if (found := self.adequacy) is None or not _is_customary(components.fit):
            return []
        sentences = [
            f"KMO {beside(found.kmo, _ENOUGH_KMO)} ({_ENOUGH_KMO} or more is usually thought enough for a PCA)",
            f"Bartlett's test of sphericity: χ² {found.chi2:,.1f} on {found.df:,} degrees of freedom, "
            + p_value(found.p),
        ]
        return [Section("Adequacy", sentences)]

    def is_sound_for(self, fit: Fit) -> bool:
        has_every_column = all(
            array is None or array.shape == fit.scaling.origin.shape for array in (self.missing, self.censored)
        )
        varying = np.count_nonzero(fit.scaling.varies)
        return has_every_column and (self.column_kmo is None or self.column_kmo.shape == (varying,))

    def save_into(self, content: dict[str, Any]) -> None:
        content["statistics"] |= {name: value for name, value in asdict(self).items() if value is not None}


class AdequacyAnalysis(Analysis, frozen=True):
    needs_rows = False

    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        is_wanted = prepared.run.wanted.statistics or _is_customary(prepared.model.fit)
        return cls() if is_wanted and prepared.fitted is not None else None

    def conclude(self, total: None, prepared: Prepared) -> Finding | Deferred:
        """Count the gaps now, while the rows can be read. The tests invert a matrix, so they wait to be asked for."""
        run, columns, fitted = prepared.run, prepared.columns, prepared.fitted
        assert fitted is not None
        counted = ColumnQuality(run.row_counts.rows, _missing_cells(run, columns), censored_cells(run, columns))
        if columns.indicators or (correlations := fitted.correlation_matrix()) is None:
            return counted
        return Deferred(ColumnQuality, partial(_tested, counted, correlations, fitted.moments._replace(products=None)))


def _is_customary(fit: Fit) -> bool:
    """Tell whether the options are those of a questionnaire's analysis, where KMO and Bartlett's test are usual."""
    return fit.options.rotate is not None or fit.options.k in ("auto", "cv")


def _tested(counted: ColumnQuality, correlations: Callable[[], Floats], moments: Moments) -> ColumnQuality:
    if (found := adequacy(correlations(), moments)) is None:
        return counted
    return replace(counted, kmo=found.kmo, column_kmo=found.column_kmo, bartlett_chi2=found.chi2)


def _missing_cells(run: Run, columns: Columns) -> Floats:
    """Count each fitted column's missing cells. The ledger counts a category's gaps under its first indicator."""
    gaps = run.row_counts.gaps_by_column(columns).astype(np.float64)
    first: dict[str, int] = {}
    for at in np.flatnonzero(columns.is_indicator).tolist():
        gaps[at] = gaps[first.setdefault(columns.indicators[columns.fitted[at]], at)]
    return gaps


def _whole(counts: Floats) -> pl.Series:
    return pl.Series(counts, nan_to_null=True).cast(pl.Int64)
