"""The report's tables that need sorting or cutting short."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pca_cli.analysis.analyses.evaluation import Evaluation
from pca_cli.analysis.result import Result
from pca_cli.arrays import Floats
from pca_cli.core.associations import Supplementary
from pca_cli.present.loadings import sorted_columns

_MOST_COLUMNS, _COLUMNS_OF_MANY, _MOST_COMPONENTS, _MOST_ASSOCIATIONS, _MOST_MISTAKES = 80, 24, 8, 30, 15
_SMALL_ROTATED_LOADING = 0.3  # the usual cut in factor analysis


class LoadingsRow(NamedTuple):
    column: int
    weights: Floats
    main: int | None  # the component in which the column counts most, unless it counts little in all
    communality: float


class LoadingsTable(NamedTuple):
    components: Sequence[str]
    rows: Sequence[LoadingsRow]
    small: float  # loadings below this are dimmed
    decimals: int
    has_communalities: bool


def loadings_table(result: Result) -> LoadingsTable:
    components, statistics = result.components, result.column_statistics
    weights, count = components.fit.reported_loadings[:_MOST_COMPONENTS], len(components.columns)
    # An entry of an eigenvector is small if it contributes under half as much as the average entry.
    small = _SMALL_ROTATED_LOADING if components.rotation else math.sqrt(0.5 / count)
    decimals = 2 if small >= 0.05 else 3 if small >= 0.005 else 4
    small = round(small, decimals)  # the limit is the one that the note under the table gives
    communalities = np.full(count, np.nan) if statistics is None else statistics.communality
    if statistics is None and components.fit.correlations is not None:
        communalities = (components.fit.structure * components.fit.correlations).sum(axis=0)
    rows = []
    for column in sorted_columns(weights, count if count <= _MOST_COLUMNS else _COLUMNS_OF_MANY).tolist():
        sizes = np.abs(weights[:, column])
        main = int(sizes.argmax()) if sizes.max() >= small and len(sizes) > 1 else None
        rows.append(LoadingsRow(column, weights[:, column], main, communalities[column]))
    return LoadingsTable(components.names[:_MOST_COMPONENTS], rows, small, decimals, not np.isnan(communalities).all())


def strongest_associations(associations: Sequence[Supplementary]) -> list[Supplementary]:
    return sorted(associations, key=lambda each: -np.fmax.reduce(each.r2, initial=0))[:_MOST_ASSOCIATIONS]


def commonest_mistakes(evaluation: Evaluation) -> list[tuple[str, str, int]]:
    """List the commonest mistakes, each as the true class, the predicted class and the number of test rows."""
    wrong = np.where(np.eye(len(evaluation.classes)), 0, evaluation.confusion)
    largest = np.argsort(-wrong, axis=None, kind="stable")[:_MOST_MISTAKES]
    return [
        (evaluation.classes[row], evaluation.classes[column], int(wrong[row, column]))
        for row, column in zip(*np.unravel_index(largest, wrong.shape), strict=True)
        if wrong[row, column]
    ]
