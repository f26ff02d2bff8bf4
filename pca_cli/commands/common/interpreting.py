"""What helps to interpret a fit: supplementary columns, and the columns' statistics."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from pca_cli.arrays import Floats
from pca_cli.commands.common.account import censored_cells
from pca_cli.commands.common.run import Run
from pca_cli.commands.common.scoring import Gatherer, ScoredBlock
from pca_cli.core.adequacy import adequacy
from pca_cli.core.associations import LevelSums, NumberSums, Supplementary
from pca_cli.core.fitting.method import Fitted
from pca_cli.core.moments import Moments
from pca_cli.errors import PcaError
from pca_cli.model.statistics import Statistics
from pca_cli.recipe.levels import MAX_LEVELS, sorted_levels
from pca_cli.table.columns import Columns
from pca_cli.wording import quoted

_CONSTANT = "only one value among the fitted rows"


def supplementary_gatherers(columns: Columns, fitted: Fitted) -> dict[str, Gatherer]:
    """Return what sums each supplementary column with the scores, a block at a time."""
    gatherers: dict[str, Gatherer] = {}
    for name in columns.supplementary:
        sums = number_sums if name in columns.amounts else _level_sums
        gatherers[f"supplementary {name}"] = partial(sums, name, fitted.moments.mean_weight)
    return gatherers


def supplementary_results(
    run: Run, columns: Columns, named: Sequence[str], totals: Mapping[str, Any]
) -> list[Supplementary]:
    """Relate each supplementary column to the components.

    A label or a joined column that says nothing is passed over. A column that --supplementary `named` gets a message.
    """
    results = []
    for name in columns.supplementary:
        sums = totals[f"supplementary {name}"]
        result = (sums.result(name) or _CONSTANT) if name in columns.amounts else _of_levels(name, sums)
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


def statistics_finder(
    run: Run, fitted: Fitted, columns: Columns, supplementary: Sequence[Supplementary], with_adequacy: bool
) -> Callable[[], Statistics]:
    """Return a function that gives the statistics. The rows are read now, but a matrix is inverted only then."""
    correlations = fitted.correlation_matrix() if with_adequacy and not columns.indicators else None
    known = Statistics(
        run.ledger.count("shaped"),
        _missing_cells(run, columns),
        supplementary=supplementary,
        censored=censored_cells(run, columns),
    )
    return partial(_with_adequacy, known, correlations, fitted.moments._replace(products=None))


def _with_adequacy(known: Statistics, correlations: Callable[[], Floats] | None, moments: Moments) -> Statistics:
    found = None if correlations is None else adequacy(correlations(), moments)
    if found is None:
        return known
    return replace(known, kmo=found.kmo, column_kmo=found.column_kmo, bartlett_chi2=found.chi2)


def _missing_cells(run: Run, columns: Columns) -> Floats:
    """Count each fitted column's missing cells. The ledger counts a category's gaps under its first indicator."""
    gaps = np.array(run.ledger.tallies.get("gaps", np.zeros(len(columns.fitted))), np.float64)
    first: dict[str, int] = {}
    for at in np.flatnonzero(columns.is_indicator).tolist():
        gaps[at] = gaps[first.setdefault(columns.indicators[columns.fitted[at]], at)]
    return gaps


def number_sums(name: str, mean_weight: float, result: ScoredBlock) -> NumberSums:
    """Sum a number column with the scores of one block's fitted rows."""
    column, fitted = result.block.numbers[name], result.fitted
    return NumberSums.of(result.fitted_scores().weighed_in(mean_weight), column if fitted is None else column[fitted])


def _level_sums(name: str, mean_weight: float, result: ScoredBlock) -> LevelSums:
    (codes, values), fitted = result.block.coded[name], result.fitted
    scores = result.fitted_scores().weighed_in(mean_weight)
    return LevelSums.of(scores, codes if fitted is None else codes[fitted], values.to_list(), MAX_LEVELS)


def _of_levels(name: str, sums: LevelSums) -> Supplementary | str:
    """Return the result for a column of categories, or what the column has that rules a result out."""
    if sums.levels is None:
        return f"over {MAX_LEVELS:,} levels"
    if len(order := sorted_levels(sums.levels)) < 2:
        return _CONSTANT
    result = sums.result(name, order)
    return "a different level in every row" if len(result.levels) == result.rows else result
