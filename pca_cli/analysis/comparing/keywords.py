"""The options that made a model, worked out from what it saved. That serves for every version of the format."""

from collections.abc import Sequence
from typing import Any

from pca_cli.analysis.components import default_prefix
from pca_cli.analysis.model import Model
from pca_cli.options import FitOptions
from pca_cli.recipe.steps.group.step import Group


def keywords_of_model(model: Model) -> dict[str, Any]:
    """Return the options that would fit the model again, by their Python names. Defaults are left out."""
    keywords = model.recipe.read.given() | _fit_keywords(model.fit.options)
    # Backwards, so that the `cols` of a grouping replace the columns that it made.
    for step in reversed(model.recipe.steps):
        own = step.keywords()
        categorical = dict.fromkeys([*own.get("categorical", ()), *keywords.get("categorical", ())])  # from several
        keywords |= own | {"categorical": list(categorical)}
    keywords |= model.analysis_keywords
    if model.prefix != default_prefix(model.fit):
        keywords["prefix"] = model.prefix
    if _is_older_pivot_of_sums(model):
        keywords["agg"] = [*keywords["agg"], "sum"]
    keywords["exclude"] = _excluded_after_pivot(model)
    return {name: value for name, value in keywords.items() if is_given(value)}


def is_given(value: Any) -> bool:
    """Tell whether a keyword has a value. The command line gives None, or an empty tuple, for an absent option."""
    return value is not None and not (isinstance(value, tuple | list) and not value)


def chosen_columns(model: Model) -> Sequence[str]:
    """Return the input's columns that the model was given to fit, before any step changed them."""
    group, select = model.recipe.find(Group), model.recipe.select
    return [*(select.fitted if group is None else group.columns), *select.categorical]


def _fit_keywords(options: FitOptions) -> dict[str, Any]:
    """Return the fit's options that aren't defaults. Some options change the default of another."""
    given = options.given()
    implied = FitOptions.from_keywords(given).given()
    return {name: getattr(options, name) for name in (*given, *implied)}


def _is_older_pivot_of_sums(model: Model) -> bool:
    """Tell whether a pivot of format 1 or 2 summed by default. Its absent cells were 0, as under --agg sum now."""
    group = model.recipe.find(Group)
    if group is None or group.pivot is None or group.keeps_zeros:  # which only the later formats do
        return False
    return all(column is not None for column, _ in group.aggregations)


def _excluded_after_pivot(model: Model) -> list[str]:
    """Return the columns that a pivot made, and that have no role in the model."""
    group, select = model.recipe.find(Group), model.recipe.select
    if group is None:
        return []
    made = list(group.pivot_values)
    if len(group.columns) > 1:
        made = [f"{column}_{value}" for column in group.columns for value in group.pivot_values]
    used = {*select.fitted, *select.supplementary}
    return [name for name in made if name not in used]
