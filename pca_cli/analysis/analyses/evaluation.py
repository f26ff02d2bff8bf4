"""How well the components predicted a class."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pca_cli.analysis.components import Components
from pca_cli.analysis.finding import Finding
from pca_cli.arrays import Floats, Mask


class Evaluation(Finding, frozen=True):
    label: str
    classes: Sequence[str]
    confusion: NDArray[np.int64]  # (classes, classes); rows are the true classes
    accuracy: float
    accuracy_all_columns: float
    accuracy_commonest: float
    sweep: Sequence[float]  # accuracy at k = 1, 2, …; empty without --sweep
    # For each of `Result.points`:
    truth: NDArray[np.int64]  # (n,) positions in `classes`
    is_test: Mask  # (n,)
    # The predicted class is the largest of scores @ weights.T + intercepts.
    weights: Floats  # (classes, k)
    intercepts: Floats  # (classes,)

    def summary(self, components: Components) -> dict[str, Any]:
        return {
            "accuracy": self.accuracy,
            "accuracy_all_columns": self.accuracy_all_columns,
            "accuracy_commonest": self.accuracy_commonest,
            "classes": self.classes,
            "confusion": self.confusion,
            "sweep": self.sweep,
        }
