"""--positive and --align: choosing the components' signs, and saying what was chosen."""

import numpy as np

from pca_cli.analysis.analyses.supplementary import number_sums
from pca_cli.analysis.interface import Prepared
from pca_cli.analysis.model import Model
from pca_cli.analysis.run import Run
from pca_cli.analysis.scoring import Scorer
from pca_cli.core import signs
from pca_cli.core.associations import NumberSums
from pca_cli.core.fit import Fit
from pca_cli.core.matching import congruences, in_counterparts_order, match_components
from pca_cli.engine.stream import Stream
from pca_cli.errors import PcaError
from pca_cli.rounding import beside
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns
from pca_cli.table.names import Names
from pca_cli.wording import argument, counted, listing, quoted

LEAST_CONGRUENCE = 0.7


def with_chosen_signs(prepared: Prepared, earlier: Model | None) -> Prepared:
    """Apply --positive, or --align with the earlier model."""
    run, model, fitted = prepared.run, prepared.model, prepared.fitted
    assert fitted is not None
    if run.options.signs.positive:
        fit = _rising(run, prepared.scorer, prepared.rows, model.prefix, fitted.moments.mean_weight)
    elif earlier is not None:
        fit = _aligned(run, model.fit, prepared.columns, model.prefix, earlier)
    else:
        return prepared
    return prepared._replace(model=model._replace(fit=fit), fitted=fitted._replace(fit=fit))


def _rising(run: Run, scorer: Scorer, dataset: Stream, prefix: str, mean_weight: float) -> Fit:
    """Make each leading component rise with the column that --positive names for it."""
    fit, columns = scorer.fit, dataset.columns
    known = Names(list(dict.fromkeys([*columns.table.all, *columns.fitted])), columns.table.table)
    names = known.select_in_order(run.options.signs.positive, "--positive")
    if len(names) > fit.k:
        raise PcaError(f"--positive names {len(names)} columns, and {counted(fit.k, 'component')} are kept.\nRaise -k.")
    for name in names:
        if name not in columns.fitted and name not in columns.amounts:
            fix = "Name a number column." if name in columns.supplementary else f"Add --supplementary {argument(name)}."
            if levels := [level for level, of in columns.indicators.items() if of == name]:
                fix = f"Name one of its levels, as in --positive {argument(levels[0])}."
                raise PcaError(f"--positive {quoted(name)} is categorical, so it has no direction.\n{fix}")
            raise PcaError(f"--positive {quoted(name)} is neither fitted nor a supplementary number column.\n{fix}")
    sums: dict[str, NumberSums] = {}
    if outside := [name for name in names if name not in columns.fitted]:

        def gather(block: Block) -> dict[str, NumberSums]:
            result = scorer.score(block)
            return {name: number_sums([name], mean_weight, result) for name in outside}

        for found in dataset.map(gather):
            sums = {name: sums[name] + each if sums else each for name, each in found.items()}
    evidence = np.zeros(len(names))
    for at, name in enumerate(names):
        found_r = sums[name].correlations() if name in sums else fit.structure[:, columns.fitted.index(name)]
        evidence[at] = 0 if found_r is None else found_r[at]
        if abs(evidence[at]) < 0.1:
            run.journal.warn(f"--positive: {prefix}{at + 1} hardly goes with {name} (r = {abs(evidence[at]):.2f}).")
    run.journal.note("Signs", ", ".join(f"{prefix}{at} rises with {name}" for at, name in enumerate(names, 1)))
    return signs.with_positive(fit, evidence)


def _aligned(run: Run, fit: Fit, columns: Columns, prefix: str, earlier: Model) -> Fit:
    """Give each component the sign of its counterpart in the earlier model, and a rotated one its place too."""
    names = Names(earlier.columns, "the --align model")
    shared = {at: place for at, name in enumerate(columns.fitted) if (place := names.find(name)) is not None}
    is_refit = (refit := run.options.refit.recipe) is not None and refit.model is earlier
    if not shared and is_refit:
        return fit
    if not shared:
        raise PcaError(f"--align: the model shares no column with this fit. It has {listing(earlier.columns)}.")
    reordered = ""
    if fit.rotation is not None:
        ordered = in_counterparts_order(fit, match_components(congruences(fit, earlier.fit, shared)))
        if not np.array_equal(ordered.directions, fit.directions):
            fit, reordered = ordered, "; the components take the earlier model's order"

    cosines = congruences(fit, earlier.fit, shared)
    # A component that has no likeness anywhere is compared with the earlier one in its own place.
    evidence, moved = np.zeros(fit.k), []
    evidence[: min(cosines.shape)] = cosines.diagonal()
    matches = match_components(cosines)
    alike = {match.component: match for match in matches if abs(match.congruence) >= LEAST_CONGRUENCE}
    # A refit that is asked to rotate fewer components has no place for the last ones, and its comparison says so.
    is_k_given = is_refit and refit is not None and not refit.inherited.keys() & {"k", "variance"}
    places = fit.k if is_k_given and fit.rotation is not None else earlier.fit.k
    for component, counterpart, congruence in alike.values():
        evidence[component] = congruence
        if counterpart != component and counterpart < places:
            moved.append(
                f"{prefix}{component + 1} is the earlier {earlier.prefix}{counterpart + 1} "
                f"(congruence {abs(congruence):.2f})"
            )
    run.journal.note(
        "Signs", f"{np.count_nonzero(evidence < 0)} of {counted(fit.k, 'component')} changed sign{reordered}"
    )
    if moved:
        run.journal.warn(f"Components have changed places since the earlier model: {listing(moved, 6)}.")
    for component in range(min(cosines.shape)):
        if component not in alike and not is_refit:  # a refit's comparison says more
            congruence_text = beside(abs(evidence[component]), LEAST_CONGRUENCE)
            run.journal.warn(
                f"{prefix}{component + 1} no longer resembles the earlier model's (congruence {congruence_text})."
            )
    return signs.with_positive(fit, evidence)
