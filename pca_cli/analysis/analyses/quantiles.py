"""--quantiles: ranking the rows by their first score, and cutting them into groups of equal weight."""

from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from pca_cli.analysis.analyses.filling import is_mostly_filled
from pca_cli.analysis.components import Components
from pca_cli.analysis.finding import Finding, Section
from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.analysis.scoring import ScoredBlock, Scorer, whole_numbers
from pca_cli.analysis.writing import require_room
from pca_cli.arrays import Floats, Mask
from pca_cli.core.fit import Fit
from pca_cli.core.ranking import TIED, cut_points, quantile_groups, ranks, weight_of_first
from pca_cli.errors import PcaError
from pca_cli.options.output import QUANTILE, RANK
from pca_cli.system import memory
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns
from pca_cli.wording import counted, listing, printable

_BYTES_A_ROW, _BYTES_A_WEIGHTED_ROW = 16, 40  # at the peak of sorting
_MOST_SHOWN = 10  # groups


class Quantiles(Finding, frozen=True, tag="quantiles"):
    is_saved = True

    cuts: Floats  # (n − 1,) ascending. A score that equals a cut is in the lower group
    rows: Floats  # (n,) of those that set the cuts
    shares: Floats  # (n,) of their weight

    def keywords(self) -> dict[str, Any]:
        return {"quantiles": len(self.rows)}

    def sections(self, components: Components) -> list[Section]:
        name, count = components.names[0], len(self.rows)
        correlations = components.fit.structure[0]
        strongest = int(np.abs(correlations).argmax())
        sentence = (
            f"Rank 1 and quantile {count} have the highest {name}, which goes with "
            f"{'high' if correlations[strongest] > 0 else 'low'} {printable(components.columns[strongest], 60)}. "
            "--positive COL chooses which end is high."
        )
        if count > _MOST_SHOWN:
            return [Section("Quantiles", [sentence])]
        edges = ["", *(f"{cut:z.4g}" for cut in self.cuts), ""]
        rows = [
            [str(at + 1), f"{self.rows[at]:,.0f}", f"{self.shares[at]:.1%}", edges[at], edges[at + 1]]
            for at in reversed(range(count))
        ]
        return [Section("Quantiles", [sentence], rows, ["quantile", "rows", "share", f"{name} above", "up to"], ">")]

    def is_sound_for(self, fit: Fit) -> bool:
        has_every_group = self.cuts.ndim == 1 and self.rows.shape == self.shares.shape == (len(self.cuts) + 1,)
        return has_every_group and bool((np.diff(self.cuts) >= 0).all())


class _Ranking(NamedTuple):
    """The training rows' first scores. This is memory that grows with the rows."""

    ascending: Floats
    tolerance: float
    finding: Quantiles


class QuantileAnalysis(Analysis, frozen=True):
    columns: Columns
    cuts: Floats
    ranking: _Ranking | None = None  # None for new rows, which get no rank

    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        if prepared.fitted is None:
            saved = prepared.model.find(Quantiles)
            return cls(prepared.columns, saved.cuts) if saved is not None and prepared.run.wanted.kept_columns else None
        if (groups := prepared.run.options.output.quantiles) is None:
            return None
        require_room(prepared.run, "--quantiles", QUANTILE)
        ranking = _rank(prepared, groups)
        return cls(prepared.columns, ranking.finding.cuts, ranking)

    @property
    def added_names(self) -> list[str]:
        return [QUANTILE] if self.ranking is None else [RANK, QUANTILE]

    def added_columns(self, scored: ScoredBlock) -> list[pl.Series]:
        scores, is_ranked = scored.scored.scores[:, 0], _is_ranked(scored, self.columns)
        groups = whole_numbers(quantile_groups(self.cuts, scores), is_ranked)
        if self.ranking is None:
            return [groups]
        return [whole_numbers(ranks(self.ranking.ascending, scores, self.ranking.tolerance), is_ranked), groups]

    def gather(self, scored: ScoredBlock) -> int:
        """Count the rows that have a score but no quantile."""
        return int(np.count_nonzero(is_mostly_filled(scored.block, self.columns)))

    def conclude(self, total: int, prepared: Prepared) -> Quantiles | None:
        journal = prepared.run.journal
        if self.ranking is None:
            journal.note("Added", f"quantile: from 1 to {len(self.cuts) + 1:,}, by the model's cut points")
        if total:
            lacking = " or ".join(self.added_names)
            journal.note("Unranked", f"no {lacking} for {counted(total, 'row')} with over half of the cells filled in")
        if self.ranking is None:
            return None
        finding = self.ranking.finding
        if len(empty := np.flatnonzero(finding.rows == 0)):
            journal.warn(
                f"No row is in quantile {listing([str(at + 1) for at in empty])}, because one heavy row, or rows with "
                "one score, hold more than a group's share. Fewer --quantiles would be more even."
            )
        return finding


def _is_ranked(scored: ScoredBlock, columns: Columns) -> Mask:
    return ~np.isnan(scored.scored.scores[:, 0]) & ~is_mostly_filled(scored.block, columns)


def _first_scores(scorer: Scorer, columns: Columns, block: Block) -> tuple[Floats, Floats | None]:
    """Return the ranked rows' first scores, and their weights in the cuts. --fit-on leaves a row a weight of 0."""
    scored = scorer.score(block)
    is_ranked, weights = _is_ranked(scored, columns), block.weights
    if block.may_fit is not None:
        weights = np.where(block.may_fit, 1.0 if weights is None else weights, 0.0)
    return scored.scored.scores[is_ranked, 0], None if weights is None else weights[is_ranked]


def _sorted_scores(prepared: Prepared) -> tuple[Floats, Floats | None]:
    """Return every ranked row's first score in ascending order, with the weights if there are any."""
    parts = list(prepared.rows.map(partial(_first_scores, prepared.scorer, prepared.columns)))
    scores = np.concatenate([each for each, _ in parts])
    if all(weights is None for _, weights in parts):
        scores.sort()
        return scores, None
    weights = np.concatenate([np.ones(len(each)) if weights is None else weights for each, weights in parts])
    parts.clear()
    order = np.argsort(scores)
    return scores[order], weights[order]


def _rank(prepared: Prepared, groups: int) -> _Ranking:
    select = prepared.model.recipe.select
    each = _BYTES_A_ROW if select.weights is None and select.fit_on is None else _BYTES_A_WEIGHTED_ROW
    fix = "Use --quantiles on a part of the rows with --save-model, and then transform gives every row's quantile."
    memory.require(each * prepared.run.row_counts.rows, "--quantiles", fix)
    ascending, weights = _sorted_scores(prepared)
    cutting = ascending
    if weights is not None and not weights.all():
        cutting, weights = ascending[weights > 0], weights[weights > 0]
    if len(cutting) < groups:
        fix = f"Give --quantiles {len(cutting)} or fewer" if len(cutting) > 1 else "Add --max-missing 0.5"
        raise PcaError(f"--quantiles {groups}: there are only {counted(len(cutting), 'row')} to divide.\n{fix}.")
    tolerance = TIED * float(cutting[-1] - cutting[0])
    cumulative = None if weights is None else np.cumsum(weights)
    cuts = cut_points(cutting, cumulative, groups, tolerance)
    ends = np.append(np.searchsorted(cutting, cuts, "right"), len(cutting))
    shares = np.diff(weight_of_first(ends, cumulative), prepend=0)
    finding = Quantiles(cuts, np.diff(ends, prepend=0).astype(np.float64), shares / shares.sum())
    return _Ranking(ascending, tolerance, finding)
