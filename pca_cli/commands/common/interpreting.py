"""What helps to interpret a fit: supplementary columns, the columns' statistics, and rows that dominate."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct

from pca_cli.arrays import Floats
from pca_cli.commands.common.run import Run
from pca_cli.commands.common.scoring import Gatherer, ScoredBlock, row_names
from pca_cli.core.adequacy import adequacy
from pca_cli.core.associations import LevelSums, NumberSums
from pca_cli.core.fitting.method import Fitted
from pca_cli.errors import PcaError
from pca_cli.model.statistics import Level, Statistics, Supplementary
from pca_cli.recipe.levels import MAX_LEVELS, sorted_levels
from pca_cli.table.columns import Columns
from pca_cli.wording import listing, printable, quoted

_DOMINANT_SHARE, _DOMINANT_ROWS = 0.4, 20
_CONSTANT = "only one value among the fitted rows"
_NOTABLE_R2, _MOST_DESCRIBED = 0.1, 10


def interpreting_gatherers(columns: Columns) -> dict[str, Gatherer]:
    gatherers: dict[str, Gatherer] = {"dominant": partial(_Dominant.of, columns)}
    for name in columns.supplementary:
        gatherers[f"supplementary {name}"] = partial(_number_sums if name in columns.amounts else _level_sums, name)
    return gatherers


def supplementary_results(
    run: Run, columns: Columns, named: Sequence[str], totals: Mapping[str, Any]
) -> list[Supplementary]:
    """A label or a joined column that says nothing is passed over. One that --supplementary `named` gets a message."""
    results = []
    for name in columns.supplementary:
        sums = totals[f"supplementary {name}"]
        result = _of_numbers(name, sums) if name in columns.amounts else _of_levels(name, sums)
        if isinstance(result, Supplementary):
            results.append(result)
        elif name in named and result != _CONSTANT:
            raise PcaError(
                f"--supplementary {quoted(name)} has {result}, so it names the rows rather than classes them.\n"
                "Take it out of --supplementary."
            )
        elif name in named:
            run.say.warn(f"{quoted(name)} has {result}, so it can't go with any component.")
    return results


def show_associations(run: Run, results: Sequence[Supplementary], names: Sequence[str]) -> None:
    if not results:
        return
    rows = []
    for at, name in enumerate(names[:_MOST_DESCRIBED]):
        ranked = sorted(results, key=lambda each: -each.r2[at])
        notable = [_strength(each, at) for each in ranked if each.r2[at] >= max(_NOTABLE_R2, each.chance_r2)][:4]
        rows.append((name, "   ".join(notable) or f"none; the nearest is {_strength(ranked[0], at)}"))
    run.say.heading("Supplementary columns that go with each component")
    run.say.table((), rows, "<")


def warn_of_dominant_rows(run: Run, fitted: Fitted, names: Sequence[str], totals: Mapping[str, Any]) -> None:
    found: _Dominant = totals["dominant"]
    rank, by_row = fitted.fit.rank, dict[str, list[str]]()
    if fitted.fit.rows >= _DOMINANT_ROWS:
        shares = found.largest[:rank] / found.total[:rank]
        for at in np.flatnonzero(shares > _DOMINANT_SHARE).tolist():
            by_row.setdefault(found.rows[at], []).append(f"{shares[at]:.0%} of {names[at]}")
    if by_row:
        findings = "; ".join(f"{row} supplies {listing(shares, 3)}" for row, shares in list(by_row.items())[:3])
        is_weighted = run.options.columns.weights is not None
        unused = ["--weights"] * (not is_weighted) + ["--robust"] * (not fitted.fit.options.robust)
        run.say.warn(
            f"One row makes much of a component: {findings}. Check its values{' and its weight' * is_weighted}. "
            f"To lessen its pull, drop it with --filter{', or use ' * bool(unused)}{' or '.join(unused)}."
        )


def statistics_finder(
    run: Run, fitted: Fitted, columns: Columns, supplementary: Sequence[Supplementary], with_adequacy: bool
) -> Callable[[], Statistics]:
    """Take what is needed of the rows now. The rest, which inverts a matrix, waits until the result is called."""
    correlations = fitted.correlation_matrix() if with_adequacy and not columns.indicators else None
    rows, missing = run.ledger.count("shaped"), _missing_cells(run, columns)
    return partial(_statistics, rows, missing, correlations, fitted.fit.rows, supplementary)


def _statistics(
    rows: int,
    missing: Floats,
    correlations: Callable[[], Floats] | None,
    fitted_rows: int,
    supplementary: Sequence[Supplementary],
) -> Statistics:
    found = None if correlations is None else adequacy(correlations(), fitted_rows)
    if found is None:
        return Statistics(rows, missing, supplementary=supplementary)
    return Statistics(rows, missing, found.kmo, found.column_kmo, found.chi2, supplementary)


def _missing_cells(run: Run, columns: Columns) -> Floats:
    """For each fitted column. The ledger counts a categorical column's gaps under its first indicator."""
    gaps = np.array(run.ledger.tallies.get("gaps", np.zeros(len(columns.fitted))), np.float64)
    first: dict[str, int] = {}
    for at in np.flatnonzero(columns.is_indicator).tolist():
        gaps[at] = gaps[first.setdefault(columns.indicators[columns.fitted[at]], at)]
    return gaps


def _number_sums(name: str, result: ScoredBlock) -> NumberSums:
    column, fitted = result.block.numbers[name], result.fitted
    return NumberSums.of(result.fitted_scores(), column if fitted is None else column[fitted])


def _level_sums(name: str, result: ScoredBlock) -> LevelSums:
    (codes, values), fitted = result.block.coded[name], result.fitted
    return LevelSums.of(
        result.fitted_scores(), codes if fitted is None else codes[fitted], values.to_list(), MAX_LEVELS
    )


def _of_numbers(name: str, sums: NumberSums) -> Supplementary | str:
    """The result, or what the column has that rules one out."""
    if sums.moments is None or (r := sums.correlations()) is None:
        return _CONSTANT
    return Supplementary(name, sums.moments.rows, r**2, r)


def _of_levels(name: str, sums: LevelSums) -> Supplementary | str:
    if sums.levels is None:
        return f"over {MAX_LEVELS:,} levels"
    if len(order := sorted_levels(sums.levels)) < 2:
        return _CONSTANT
    rows, r2, means, v_tests = sums.analysis(order)
    if rows.max() == 1:
        return "a different level in every row"
    return Supplementary(name, int(rows.sum()), r2, levels=list(map(Level, order, map(int, rows), means, v_tests)))


def _strength(result: Supplementary, component: int) -> str:
    measure = f"R² {result.r2[component]:.2f}" if result.r is None else f"r {result.r[component]:+.2f}"
    return f"{printable(result.column, 40)} ({measure})"


class _Dominant(Struct, frozen=True):
    """For each component, the weighted squares of the scores: their total, and the largest with its row."""

    total: Floats
    largest: Floats
    rows: list[str]

    @classmethod
    def of(cls, columns: Columns, result: ScoredBlock) -> "_Dominant":
        (scores, weights), block, fitted = result.fitted_scores(), result.block, result.fitted
        squares = scores**2 if weights is None else scores**2 * weights[:, None]
        total, largest = squares.sum(axis=0), squares.max(axis=0, initial=0)
        # A row that doesn't dominate its own block can't dominate the table, so only such rows are named.
        rows = [""] * len(total)
        if len(components := np.flatnonzero(largest > _DOMINANT_SHARE * total)):
            places = squares[:, components].argmax(axis=0)
            named = block.take(places if fitted is None else np.flatnonzero(fitted)[places])
            for at, name, line in zip(components, row_names(named, columns), named.lines.tolist(), strict=True):
                place = block.origin.within(line)
                suffix = "" if block.origin.unit == "group" else f" ({place})"
                rows[at] = quoted(name) + suffix if name else place
        return cls(total, largest, rows)

    def __add__(self, later: "_Dominant") -> "_Dominant":
        rows = np.where(later.largest > self.largest, later.rows, self.rows).tolist()
        return _Dominant(self.total + later.total, np.maximum(self.largest, later.largest), rows)
