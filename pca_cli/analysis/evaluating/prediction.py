"""What the cross-validation of --target found."""

from typing import Any, ClassVar

import numpy as np

from pca_cli.analysis.answer import Answer
from pca_cli.analysis.components import Components
from pca_cli.analysis.finding import Section
from pca_cli.arrays import Floats
from pca_cli.core.evaluating.regression import PredictionErrors
from pca_cli.rounding import as_precise_as
from pca_cli.wording import counted, printable

_EVERY_K_UP_TO, _MORE_KS = 15, 8


class Prediction(Answer, frozen=True):
    question = "Prediction from principal components"
    plots: ClassVar = {
        "error": "The error falls while further components carry the target, and rises once they add only noise.",
        "predictions": "Each row is predicted by a fit that never saw it. A curve or a stray point shows a poor model.",
    }

    target: str
    errors: PredictionErrors
    rows: int
    folds: int
    seed: int | None  # None if the folds are stretches of time
    is_weighted: bool
    imputed_with: int | None  # components
    # Some of the rows, with their predictions from `errors.fewest` components:
    measured: Floats
    predicted: Floats

    def headline(self) -> str:
        errors, target = self.errors, printable(self.target, 60)
        if not errors.beats_mean:
            return (
                f"These rows do not show that the components predict {target}. The least cross-validated error, "
                f"{self._rmse(errors.best)}, is not clearly below the {self._rmse(0)} of always guessing the mean."
            )
        k = errors.fewest
        return (
            f"{counted(k, 'component')} predict{'s' if k == 1 else ''} {target} with a cross-validated RMSE of "
            f"{self._rmse(k)} (R² {errors.r2[k]:.3f}), against {self._rmse(0)} for always guessing the mean."
        )

    def sections(self, components: Components) -> list[Section]:
        errors, most = self.errors, len(self.errors.rmse) - 1
        marks = {0: "the mean"}
        if errors.beats_mean:
            marks |= {errors.fewest: "the fewest with nearly the least error", errors.best: "the least error"}
        later = np.geomspace(min(_EVERY_K_UP_TO, most), most, _MORE_KS).round().astype(int).tolist()
        rows = [
            [str(k), self._rmse(k), self._rmse(k, errors.rmse_error), f"{errors.r2[k]:z.3f}", marks.get(k, "")]
            for k in sorted({*range(min(_EVERY_K_UP_TO, most)), *later, *marks})
        ]
        sentences = []
        if errors.beats_mean and errors.fewest < errors.best:
            sentences.append(f"The error is least at {errors.best}, but {errors.fewest} comes nearly as low.")
        if errors.beats_mean and errors.fewest == most and most == components.fit.options.k:
            sentences.append("The error is still falling at the last number that was tried. Try a larger -k.")
        if self.seed is None and self.folds < self.rows:
            sentences.append("The rows have a time, so the folds are stretches of time. --time none shuffles them.")
        if len(rows) <= most:
            sentences.append(f"--summary has every number from 1 to {most:,}.")
        heading = f"Error in predicting {printable(self.target, 60)}, by number of components"
        return [Section(heading, sentences, rows, ["components", "RMSE", "±", "R²", ""], ">>>><")]

    def method(self) -> list[str]:
        if self.folds == self.rows:
            folds = f"Each of the {self.rows:,} rows was left out in turn."
        elif self.seed is None:
            folds = (
                f"The {self.rows:,} rows were cut into {self.folds} stretches of time, and each was left out in turn."
            )
        else:
            folds = f"The {self.rows:,} rows were dealt into {self.folds} folds, which were left out in turn."
            folds += f" The seed was {self.seed}."
        paragraphs = [
            f"This is principal component regression. {folds} The preparing steps, the scaling, the components and a "
            "linear regression on their scores were fitted on the other rows alone. The steps don't apply to the "
            "target. Rotating or whitening the scores would change no prediction.",
            "The RMSE is the root of the mean squared error over all the left-out rows, and ± is its standard error. "
            "R² is 1 less that mean square over the target's variance, so it can be negative. The rows are taken to "
            "be independent: replicates of one sample would make the error look too small, so average them first.",
            "The number that is named is the fewest whose RMSE exceeds the least by no more than 1/√n of it, which is "
            "the one-sigma rule of R's pls. It is named only if the least mean squared error is two standard errors "
            "below that of the mean. The same folds chose that number, so its error may be slightly low for new rows.",
        ]
        if self.is_weighted:
            paragraphs.append("The rows' weights apply to the components, the regression and the errors.")
        if self.imputed_with is not None:
            paragraphs.append(
                f"For every number, the gaps were imputed from {counted(self.imputed_with, 'component')}."
            )
        return paragraphs

    def summary(self, components: Components) -> dict[str, Any]:
        errors = self.errors
        return {
            "rmse": errors.rmse[1:],
            "r2": errors.r2[1:],
            "rmse_error": errors.rmse_error[1:],
            "rmse_of_mean": float(errors.rmse[0]),
            "suggested_k": errors.fewest if errors.beats_mean else None,
        }

    def _rmse(self, k: int, values: Floats | None = None) -> str:
        """Format an RMSE, or another of the `values` by k, with the decimals that the target's spread calls for."""
        return as_precise_as((self.errors.rmse if values is None else values)[k], self.errors.rmse[0] / 10)
