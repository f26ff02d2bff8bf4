"""Whether --adjust-for would remove the differences between the classes of the --label too."""

import operator
from collections import Counter
from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from pca_cli.core.adjusting import RegressionSums
from pca_cli.engine.dataset import Dataset
from pca_cli.recipe.covariates import Covariate, are_numbers, design_of, rows_to_learn_from
from pca_cli.recipe.levels import count_levels
from pca_cli.table.block import Block
from pca_cli.wording import listing, quoted

_MUCH = 0.25  # of a label's variance, as when two classes split 3 to 1 between two batches
_MOST_CLASSES = 50


def warn_of_confounding(dataset: Dataset, covariates: Sequence[Covariate]) -> None:
    """Regress the label, or each of its commonest classes, on the covariates, and warn if they explain much of it."""
    if (label := dataset.columns.label) is None:
        return
    classes = None if label in dataset.columns.amounts else _commonest_classes(dataset, label)
    if classes == []:
        return
    sums: RegressionSums = reduce(operator.add, dataset.map(partial(_label_sums, covariates, label, classes)))
    if not sums.rows:
        return
    totals, squares = np.split(sums.with_values[0], 2)
    centred = squares - totals**2 / sums.products[0, 0]
    shares = sums.explained_squares()[: len(totals)] / np.where(centred > 1e-12 * squares, centred, np.inf)
    if (share := min(shares.max(), 1)) >= _MUCH - 1e-9:
        what = quoted(label) if classes is None else f"which rows are {quoted(classes[shares.round(9).argmax()])}"
        dataset.warn(
            f"--adjust-for {listing([each.name for each in covariates])} is confounded with --label {label}: it "
            f"explains {share:.0%} of the variation in {what}. Removing its effect removes that much of the label's "
            "effect too. Compare a run without --adjust-for."
        )


def _commonest_classes(dataset: Dataset, label: str) -> list[str]:
    """Return the label's commonest classes. Past a few hundred, the rarest so far are forgotten."""
    counts: Counter[str] = Counter()
    for found in dataset.map(partial(_count_classes, label)):
        counts = Counter(dict((counts + found).most_common(10 * _MOST_CLASSES)))
    return [name for name, count in counts.most_common(_MOST_CLASSES) if count > 1]


def _count_classes(label: str, block: Block) -> Counter[str]:
    return count_levels(rows_to_learn_from({label: False}, block).coded[label])


def _label_sums(covariates: Sequence[Covariate], label: str, classes: list[str] | None, block: Block) -> RegressionSums:
    """Sum the label's columns, and then their squares, with the design."""
    block = rows_to_learn_from({label: classes is None} | are_numbers(covariates), block)
    if classes is None:
        values = block.numbers[label][:, None]
    else:
        codes, cells = block.coded[label]
        values = (np.array(cells.to_list(), object)[:, None] == np.array(classes, object)).astype(np.float64)[codes]
    return RegressionSums.of(design_of(covariates, block)[0], np.hstack((values, values**2)), block.weights)
