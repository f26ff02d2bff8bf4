"""Comparing two models: which columns they share, whether they were fitted alike, and how much evidence each holds."""

import os
from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from pca_cli.analysis.account import Account
from pca_cli.analysis.analyses.adequacy import ColumnQuality
from pca_cli.analysis.analyses.calibration import TrainingLimits
from pca_cli.analysis.analyses.persistence import Persistence
from pca_cli.analysis.comparing.comparison import Comparison, Shifts, Side
from pca_cli.analysis.comparing.findings import Compared
from pca_cli.analysis.comparing.keywords import chosen_columns, keywords_of_model
from pca_cli.analysis.journal import Journal
from pca_cli.analysis.model import Model
from pca_cli.analysis.model_loading import model_from
from pca_cli.analysis.result import Result
from pca_cli.arrays import Floats
from pca_cli.core.comparing.chance import CONFIDENCE, MOST_COMPONENTS, equivalent_rows
from pca_cli.core.comparing.structure import compare_structures
from pca_cli.core.quantiles import f_quantile
from pca_cli.engine.pool import Pool
from pca_cli.errors import PcaError
from pca_cli.options import PlotOptions, PrepareOptions, as_typed
from pca_cli.recipe.selection.time_column import FILE_ORDER
from pca_cli.table.columns import Columns
from pca_cli.table.names import Names
from pca_cli.wording import argument, counted, listing, path_text

# Where one of these options differs, so do the columns' values, even if the rows are the same.
_CHANGE_VALUES = (
    *(name for name in PrepareOptions.__struct_fields__ if name not in ("missing", "max_missing", "top")),
    *("derive", "group_by", "agg", "pivot"),
)
_CHANGE_COMPONENTS = ("scale", "no_center", "rotate", "robust")
_FEWEST_SPARE_ROWS = 10  # with fewer, the discarded eigenvalues say too little of the noise


class Named(NamedTuple):
    """A model, and what to call it. `Side` explains the fields."""

    model: Model
    heading: str
    phrase: str
    source: str = ""


def compare_saved(first: Any, second: Any, options: PlotOptions, journal: Journal) -> Result:
    """Compare two models, each of which is a `Model` or the path of one."""
    ours, theirs = (
        Named(model_from(given), letter, letter, "" if isinstance(given, Model) else path_text(os.fspath(given)))
        for given, letter in ((first, "A"), (second, "B"))
    )
    _require_same_columns(ours, theirs)
    if (comparison := compare_models(ours, theirs, journal)) is None:
        raise PcaError(
            "The models' steps kept no column in common.\nFit both again, without --top or with a larger one."
        )
    if comparison.obstacle:
        journal.warn(f"The differences are not judged against chance, since {comparison.obstacle}.")
    model, name = ours.model, " and ".join(os.path.basename(each.source) or each.heading for each in (ours, theirs))
    columns = Columns(Names(model.columns, name), model.columns)
    return Result(
        model.recipe,
        columns,
        model.components,
        Account(name, warnings=journal.warnings),
        [Compared(comparison)],
        options,
    )


def _require_same_columns(first: Named, second: Named) -> None:
    """Refuse two models that were given different columns. The steps may still have kept different ones."""
    ours, theirs = (chosen_columns(each.model) for each in (first, second))
    shared = _shared(ours, theirs)
    only_ours = [name for at, name in enumerate(ours) if at not in shared]
    matched = set(shared.values())
    only_theirs = [name for at, name in enumerate(theirs) if at not in matched]
    if not (only_ours or only_theirs):
        return
    extras = [
        (each.source or each.phrase, names) for each, names in ((first, only_ours), (second, only_theirs)) if names
    ]
    lines = [
        "The models have different columns. "
        + " ".join(f"Only {model} has {listing(names, 8)}." for model, names in extras)
    ]
    if not shared:
        lines.append("They share none. Give the columns the same names in both files, and fit the models again.")
    elif max(len(only_ours), len(only_theirs)) > 8:
        lines.append(f"Fit both on the same columns, with pca reduce FILE --recipe {argument(extras[0][0])}.")
    else:
        lines.append(f"Fit again on the {counted(len(shared), 'column')} that they share:")
        for model, names in extras:
            excluded = " ".join(f"--exclude {argument(name)}" for name in names)
            lines.append(f"  pca reduce FILE --recipe {argument(model)} {excluded} --save-model NEW.json")
    raise PcaError("\n".join(lines))


def compare_models(first: Named, second: Named, journal: Journal) -> Comparison | None:
    """Compare two models on the columns that they share. Returns None if they share none."""
    models = first.model, second.model
    if not (shared := _shared(first.model.columns, second.model.columns)):
        return None
    keywords = [keywords_of_model(model) for model in models]
    for each in keywords:  # sum is the default, so naming it makes no difference between the models
        each["agg"] = [function for function in each.get("agg", ()) if function != "sum"] or None
    unlike_values = _differences(keywords, _CHANGE_VALUES)
    persistences = [found for model in models if (found := model.find(Persistence))]
    serial_correlation = float(np.mean([each.components for each in persistences] or [0]))
    is_dependence_unknown = not persistences and any(map(_has_time, models))
    obstacle = ""
    if unlike := unlike_values + _differences(keywords, _CHANGE_COMPONENTS):
        obstacle = f"the two were not fitted alike ({listing(unlike)})"
    elif len(shared) < max(len(model.columns) for model in models):
        obstacle = f"the two are compared on only the {counted(len(shared), 'column')} that they share"
    elif first.model.fit.rotation is not None and first.model.fit.k != second.model.fit.k:
        obstacle = "the two rotate different numbers of components"
    elif is_dependence_unknown:
        obstacle = "the rows have a time, and these older models don't record how closely they follow one another"
    elif min(model.fit.rows - model.fit.rank for model in models) < _FEWEST_SPARE_ROWS:
        obstacle = f"a model has fewer than {_FEWEST_SPARE_ROWS} rows beyond its number of components"
    elif max(model.fit.rank for model in models) > MOST_COMPONENTS:
        obstacle = f"over {MOST_COMPONENTS} components are kept"

    sizes, draws = None, count(1)
    if not obstacle:
        sizes = _equivalent_rows(first.model, serial_correlation), _equivalent_rows(second.model, serial_correlation)
    with Pool(jobs=1).blas_threads(1):  # The simulated fits are small, and BLAS's threads would only slow them.
        structures = compare_structures(
            first.model.fit,
            second.model.fit,
            shared,
            sizes,
            lambda: journal.progress(f"Simulating sample {next(draws)}"),
        )
    journal.end_progress()

    # Rotated loadings are correlations, so the unrotated ones beside them must be correlations too.
    is_rotated = any(model.fit.rotation is not None for model in models)

    def side(named: Named, columns: list[int], components: list[int], signs: list[float]) -> Side:
        model = named.model
        loadings = (model.fit.correlations if is_rotated else model.fit.loadings)[np.ix_(components, columns)]
        typed = as_typed({**keywords_of_model(model), "cols": None})
        signed = loadings * np.array(signs)[:, None]
        return Side(named.heading, named.phrase, named.source, typed, model.components, np.array(columns), signed)

    pairs = structures.pairs
    sides = (
        side(first, list(shared), [pair.first for pair in pairs], [1.0] * len(pairs)),
        side(second, list(shared.values()), [pair.second for pair in pairs], [pair.sign for pair in pairs]),
    )
    shifts = None
    if not unlike_values and not any(each.get("matrix") for each in keywords):
        shifts = _shifts(models, sides, is_judged=not is_dependence_unknown)
    columns = [first.model.columns[at] for at in shared]
    return Comparison(*sides, columns, structures, shifts, obstacle, serial_correlation)


def _shared(ours: Sequence[str], theirs: Sequence[str]) -> dict[int, int]:
    """Map the position of each of our columns to that of its namesake among theirs, in any letter case."""
    names, exact = Names(theirs, "the second model"), set(ours)
    found = ((at, name, names.find(name)) for at, name in enumerate(ours))
    return {
        at: place
        for at, name, place in found
        if place is not None and (theirs[place] == name or theirs[place] not in exact)
    }


def _differences(keywords: Sequence[dict[str, Any]], names: Sequence[str]) -> list[str]:
    """List those of the named options that differ between the two models, as in "only one has --log"."""
    typed = ([" ".join(as_typed({name: each.get(name)})) for each in keywords] for name in names)
    return [
        f"{ours} against {theirs}" if ours and theirs else f"only one has {ours or theirs}"
        for ours, theirs in typed
        if ours != theirs
    ]


def _has_time(model: Model) -> bool:
    return model.recipe.select.time not in (None, FILE_ORDER)


def _missing_shares(model: Model) -> Floats:
    """Return the share of each column's fitted cells that were filled in."""
    quality = model.find(ColumnQuality)
    if not model.recipe.missing.fills_gaps or quality is None or quality.missing is None:
        return np.zeros(len(model.columns))
    return np.minimum(quality.missing / max(quality.rows, 1), 0.99)


def _equivalent_rows(model: Model, serial_correlation: float) -> float:
    limits = model.find(TrainingLimits)
    rows = equivalent_rows(
        model.fit, None if limits is None else limits.calibration, float(_missing_shares(model).mean())
    )
    return rows * (1 - serial_correlation**2) / (1 + serial_correlation**2)  # for the covariances of an AR(1) series


def _shifts(models: Sequence[Model], sides: Sequence[Side], is_judged: bool) -> Shifts:
    """Compare the means and the deviations. Each mean gets Welch's test, with Bonferroni's correction."""
    first, second = sides
    differences = second.means - first.means
    with np.errstate(all="ignore"):
        pooled = np.hypot(first.deviations, second.deviations) / np.sqrt(2)
        of_means = np.where(np.isclose(first.means, second.means, 1e-12, 0), 0, differences / pooled)
        ratios = np.where(pooled > 0, second.deviations / first.deviations, 1)
    if not is_judged:
        return Shifts(of_means, None, ratios)
    persistences = [(model.find(Persistence), side.shared) for model, side in zip(models, sides, strict=True)]
    known = [found.columns[shared] for found, shared in persistences if found is not None]
    correlations = np.mean(known, axis=0) if known else np.zeros(len(differences))
    independent = (1 - correlations) / (1 + correlations)  # the share of the rows, for the mean of an AR(1) series
    rows = [np.maximum(model.fit.effective_rows * independent - 1, 1) for model in models]
    errors = (
        side.deviations / (1 - _missing_shares(model)[side.shared]) / np.sqrt(each)
        for model, side, each in zip(models, sides, rows, strict=True)
    )
    # Welch's degrees of freedom are never fewer than the smaller sample's. Rounding them down leaves few quantiles.
    rounded = np.floor(1.2 ** np.floor(np.log(np.minimum(*rows)) / np.log(1.2)))
    freedoms, places = np.unique(rounded, return_inverse=True)
    tail = np.array([(1 - CONFIDENCE) / len(differences)])
    least_t = np.sqrt([f_quantile(1, freedom, tail)[0] for freedom in freedoms])[places]
    return Shifts(of_means, (of_means != 0) & (np.abs(differences) > least_t * np.hypot(*errors)), ratios)
