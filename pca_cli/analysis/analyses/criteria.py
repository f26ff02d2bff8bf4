"""Under -k auto and -k cv: the number of components that each criterion would keep."""

from typing import Any, Self

import numpy as np

from pca_cli.analysis.analyses.refitting import blas_threads_for_refits
from pca_cli.analysis.components import Components
from pca_cli.analysis.finding import Finding, Section, Table, table_of_columns
from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.arrays import Floats
from pca_cli.core.criteria import cross_validation
from pca_cli.core.criteria.cross_validation import CrossValidation
from pca_cli.core.criteria.parallel import ParallelAnalysis, parallel_analysis
from pca_cli.core.criteria.rules import average_partials, broken_stick, kaiser_count, leading_count
from pca_cli.core.fit import Fit
from pca_cli.core.fitting.method import Fitted
from pca_cli.core.moments import Moments
from pca_cli.core.rows import Progress
from pca_cli.wording import counted

TITLES = {
    "parallel": "parallel analysis",
    "cv": "cross-validation",
    "map": "Velicer's MAP",
    "kaiser": "Kaiser's rule",
    "broken_stick": "broken stick",
}
_RULES = {
    "parallel": "eigenvalues above the 95th percentile of random data",
    "cv": "the least error in predicting held-out cells",
    "map": "the least mean squared partial correlation",
    "kaiser": "eigenvalues of the correlation matrix above 1",
    "broken_stick": "shares above those of a stick broken at random",
}
# Past any of these sizes, cross-validation takes far more than the fit, so it runs only if -k cv asks for it.
_MOST_UNASKED_SIDE, _MOST_UNASKED_BYTES = 1_024, 256 << 20
_MOST_UNASKED_WORK = 1e11  # in multiplications, for the folds' products


class Criteria(Finding, frozen=True, tag="criteria"):
    """What each criterion found. The arrays start at the first component, and the last two may stop short."""

    is_saved = True

    counts: dict[str, int]  # for each criterion that applies
    rivals: dict[str, int]  # for each close call, the number that was nearly kept
    eigenvalues: Floats  # those that were judged, which are those before any imputing
    parallel: Floats
    broken_stick: Floats
    average_partials: Floats | None
    cv_errors: Floats | None  # over the error with no component
    draws: int  # random tables, in parallel analysis
    why_no_cv: str = ""
    has_gaps: bool = False

    def tables(self, components: Components) -> dict[str, Table]:
        measures = {
            "eigenvalue": self.eigenvalues,
            "parallel": self.parallel,
            "broken_stick": self.broken_stick,
            "map": self.average_partials,
            "cv_error": self.cv_errors,
        }
        numbers = np.full((len(self.eigenvalues), len(measures)), np.nan)
        for column, values in zip(numbers.T, measures.values(), strict=True):
            if values is not None:
                column[: len(values)] = values
        names = [components.computed_name(at) for at in range(len(numbers))]
        return {"criteria": table_of_columns({"component": names}, list(measures), numbers)}

    def summary(self, components: Components) -> dict[str, Any]:
        return {"criteria": self.counts, "close_calls": self.rivals}

    def sections(self, components: Components) -> list[Section]:
        rows = [(TITLES[name], f"{count:,}", _RULES[name]) for name, count in self.counts.items()]
        sentences = []
        if "parallel" in self.rivals:
            sentences.append(self._close_parallel(components))
        if "cv" in self.rivals and self.cv_errors is not None:
            sentences.append(self._close_cv(np.append(1, self.cv_errors)))
        if self.why_no_cv:
            sentences.append(f"Cross-validation was left out: {self.why_no_cv}.")
        if self.has_gaps:
            sentences.append("The criteria judge the table with means in its gaps.")
        return [Section("How many components", sentences, rows, ("criterion", "keeps", "by"), "<><")]

    def is_sound_for(self, fit: Fit) -> bool:
        shape, errors = self.eigenvalues.shape, {"map": self.average_partials, "cv": self.cv_errors}
        lengths = dict.fromkeys(TITLES, shape[0] if shape else 0)
        lengths |= {name: 0 if each is None else each.size for name, each in errors.items()}
        return (
            len(shape) == 1
            and self.parallel.shape == self.broken_stick.shape == shape
            and all(each is None or (each.ndim == 1 and each.shape <= shape) for each in errors.values())
            and self.rivals.keys() <= self.counts.keys() <= TITLES.keys()
            and all(0 <= count <= lengths[name] for name, count in (*self.counts.items(), *self.rivals.items()))
        )

    def _close_parallel(self, components: Components) -> str:
        count, rival = self.counts["parallel"], self.rivals["parallel"]
        at = min(count, rival, len(self.eigenvalues) - 1)
        eigenvalue, threshold = _told_apart(self.eigenvalues[at], self.parallel[at])
        return (
            f"Parallel analysis is a close call between {count} and {rival}: the eigenvalue of "
            f"{components.computed_name(at)} is {eigenvalue}, and its threshold is {threshold}, from "
            f"{counted(self.draws, 'random table')}."
        )

    def _close_cv(self, errors: Floats) -> str:
        count, rival = self.counts["cv"], self.rivals["cv"]
        least, other = _told_apart(errors[count], errors[rival])
        return (
            f"Cross-validation is a close call between {count} and {rival}: their errors are {least} and {other} of "
            "the error with no component."
        )


class CriteriaAnalysis(Analysis, frozen=True):
    needs_rows = False

    found: Criteria

    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        return None if (found := find_criteria(prepared)) is None else cls(found)

    def conclude(self, total: None, prepared: Prepared) -> Criteria:
        return self.found


def find_criteria(prepared: Prepared) -> Criteria | None:
    """Apply every criterion to a new fit, if one of them chose its number of components."""
    run, fitted = prepared.run, prepared.fitted
    if fitted is None or fitted.choice is None:
        return None
    with blas_threads_for_refits(run, fitted.fit):
        found = _apply_criteria(fitted, prepared.rows.cluster is not None, run.journal.progress)
    run.journal.end_progress()
    return found


def _apply_criteria(fitted: Fitted, is_on_cluster: bool, progress: Progress) -> Criteria:
    """Apply the criteria other than the one that chose k, to the same table as that one judged."""
    (fit, moments), choice = fitted.before_imputing, fitted.choice
    parallel = choice if isinstance(choice, ParallelAnalysis) else parallel_analysis(fit, moments, progress)
    cv, why_no_cv = choice if isinstance(choice, CrossValidation) else None, ""
    if cv is None and not (why_no_cv := _why_no_cv(fit, moments, is_on_cluster)):
        cv = cross_validation.cross_validate(fit, fitted.rows.without_imputing().map, moments.mean_weight, progress)
    stick, partials = broken_stick(fit), _average_partials(fitted)
    counts = {
        "parallel": parallel.k,
        "cv": None if cv is None else cv.k,
        "map": int(np.argmin(partials)) if len(partials) > 1 else None,
        "kaiser": kaiser_count(fit),
        "broken_stick": leading_count(fit.eigenvalues > stick),
    }
    rivals = {"parallel": parallel.rival, "cv": None if cv is None else cv.rival}
    return Criteria(
        counts={name: count for name, count in counts.items() if count is not None},
        rivals={name: count for name, count in rivals.items() if count is not None},
        eigenvalues=fit.eigenvalues,
        parallel=parallel.thresholds,
        broken_stick=stick,
        average_partials=partials[1:] if len(partials) > 1 else None,
        cv_errors=None if cv is None or len(cv.errors) < 2 else cv.errors[1:] / cv.errors[0],
        draws=parallel.draws,
        why_no_cv=why_no_cv,
        has_gaps=moments.gaps > 0,
    )


def _why_no_cv(fit: Fit, moments: Moments, is_on_cluster: bool) -> str:
    """Give the reason for not cross-validating under -k auto, or an empty text if there is none."""
    if reason := cross_validation.obstacle(fit, moments):
        return reason
    if is_on_cluster:
        return "it would bring every row to this machine. -k cv runs it"
    side = len(fit.eigenvalues)
    is_large = side > _MOST_UNASKED_SIDE or fit.rows * side**2 > _MOST_UNASKED_WORK
    if is_large or cross_validation.needed_bytes(fit) > _MOST_UNASKED_BYTES:
        return "it is costly for a table of this size. -k cv runs it"
    return ""


def _average_partials(fitted: Fitted) -> Floats:
    """Return Velicer's averages from k = 0, or none unless the fit is of number columns' correlations, of full rank."""
    fit, _ = fitted.before_imputing
    if fit.options.scale != "standard" or fit.scaling.is_indicator.any() or not fit.eigenvalues.all():
        return np.empty(0)
    correlations = fitted.correlation_matrix()
    return np.empty(0) if correlations is None else average_partials(correlations())


def _told_apart(first: float, second: float) -> tuple[str, str]:
    """Write two numbers with four digits, or as many more as show the difference."""
    digits = next((digits for digits in range(4, 9) if f"{first:.{digits}g}" != f"{second:.{digits}g}"), 4)
    return f"{first:.{digits}g}", f"{second:.{digits}g}"
