"""Warning when one row, or a handful of rows, supplies much of a component's variance."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.analysis.run import Run
from pca_cli.analysis.scoring import ScoredBlock, row_names
from pca_cli.arrays import Floats, Indices
from pca_cli.core.fit import Fit
from pca_cli.table.columns import Columns
from pca_cli.wording import listing, quoted

_MUCH = np.array([0.4, 0.4, 0.4, 0.5, 0.5])  # of a component's variance, from one row, from two, and so on
_HANDFUL = len(_MUCH)
_LEAST_SHARE = 0.05  # that a row must supply to be one of the handful
_FEWEST_ROWS = 20
_ROWS_FOR_EACH = 50  # several rows are a handful only if the table has this many for each of them
_MOST_FINDINGS = 3


class LargestScores(Struct, frozen=True):
    """For each component, the weighted squares of the scores: their total, and the largest few with their rows."""

    total: Floats  # (k,)
    largest: Floats  # (_HANDFUL, k) in descending order; 0 where a row supplies too little to matter
    rows: NDArray[Any]  # (_HANDFUL, k) what to call those rows

    @classmethod
    def of(cls, columns: Columns, result: ScoredBlock) -> "LargestScores":
        scores, weights = result.fitted_scores()
        squares = scores**2 if weights is None else scores**2 * weights[:, None]
        total = squares.sum(axis=0)
        largest, rows = np.zeros((_HANDFUL, len(total))), np.full((_HANDFUL, len(total)), "", object)
        # A row's share of the table is at most its share of its own block, so a long block seldom has a row to name.
        if len(components := np.flatnonzero(squares.max(axis=0, initial=0) > _LEAST_SHARE * total)):
            places = np.argsort(-squares[:, components], axis=0, kind="stable")[:_HANDFUL]
            largest[: len(places), components] = squares[places, components]
            distinct = np.flatnonzero(np.bincount(places.ravel()))
            rows[: len(places), components] = _row_labels(result, distinct, columns)[np.searchsorted(distinct, places)]
        return cls(total, largest, rows)

    def __add__(self, later: "LargestScores") -> "LargestScores":
        largest, rows = np.vstack((self.largest, later.largest)), np.vstack((self.rows, later.rows))
        order = np.argsort(-largest, axis=0, kind="stable")[:_HANDFUL]
        return LargestScores(
            self.total + later.total, np.take_along_axis(largest, order, 0), np.take_along_axis(rows, order, 0)
        )


class DominanceAnalysis(Analysis, frozen=True):
    reads_values = False

    columns: Columns

    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        return None if prepared.fitted is None or prepared.model.fit.rows < _FEWEST_ROWS else cls(prepared.columns)

    def gather(self, scored: ScoredBlock) -> LargestScores:
        return LargestScores.of(self.columns, scored)

    def conclude(self, total: LargestScores, prepared: Prepared) -> None:
        is_weighted = prepared.model.recipe.select.weights is not None
        _warn_of_dominant_rows(prepared.run, prepared.model.fit, prepared.components.names, total, is_weighted)


def dominant_count(shares: Floats, effective_rows: float) -> int:
    """Return how few of a component's largest rows supply much of it, or 0 if it takes more than a handful."""
    most = int(np.clip(effective_rows // _ROWS_FOR_EACH, 1, _HANDFUL))
    supplied = np.cumsum(shares[shares > _LEAST_SHARE][:most])
    is_much = supplied > _MUCH[: len(supplied)]
    return int(is_much.argmax()) + 1 if is_much.any() else 0


def _warn_of_dominant_rows(run: Run, fit: Fit, names: Sequence[str], found: LargestScores, is_weighted: bool) -> None:
    """Warn of each kept component that describes a few rows rather than the table."""
    supplied: dict[tuple[str, ...], list[str]] = {}
    for component in range(fit.rank):
        shares = found.largest[:, component] / found.total[component]
        if count := dominant_count(shares, fit.effective_rows):
            rows = tuple(found.rows[:count, component])
            supplied.setdefault(rows, []).append(f"{shares[:count].sum():.0%} of {names[component]}")
    if not supplied:
        return
    shown = list(supplied)[:_MOST_FINDINGS]
    findings = "; ".join(f"{_subject(rows)} {listing(supplied[rows], _MOST_FINDINGS)}" for rows in shown)
    if all(len(rows) == 1 for rows in shown):
        opening, their, them = "One row makes", "its", "it"
    else:
        opening, their, them = "A few rows make", "their", "them"
    checks, options = f"{their} values", []
    if is_weighted:
        checks += " and its weight" if them == "it" else " and weights"
    else:
        options.append("--weights")
    if not fit.options.robust:
        options.append("--robust")
    cures = f"drop {them} with --filter"
    if options:
        cures += f", or use {' or '.join(options)}"
    run.journal.warn(f"{opening} much of a component: {findings}. Check {checks}. To lessen {their} pull, {cures}.")


def _subject(rows: Sequence[str]) -> str:
    """Return the rows as the subject of a sentence, with its verb."""
    *first, last = rows
    return f"{', '.join(first)} and {last} supply" if first else f"{last} supplies"


def _row_labels(result: ScoredBlock, places: Indices, columns: Columns) -> NDArray[Any]:
    """Return the name and the place of some of a block's fitted rows."""
    fitted, origin = result.fitted, result.block.origin
    rows = places if fitted is None else np.flatnonzero(fitted)[places]
    labels = []
    for name, line in zip(row_names(result.block, columns, rows), result.block.lines[rows].tolist(), strict=True):
        if not name:
            labels.append(origin.within(line))
        elif origin.unit == "group":
            labels.append(quoted(name))
        else:
            labels.append(f"{quoted(name)} ({origin.within(line)})")
    return np.array(labels, object)
