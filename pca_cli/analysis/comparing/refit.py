"""--recipe: fitting anew with an earlier model's options, and saying what has changed."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from pca_cli.analysis.analyses.supplementary import Associations
from pca_cli.analysis.comparing.compare import Named, compare_models
from pca_cli.analysis.comparing.findings import Changes
from pca_cli.analysis.comparing.keywords import chosen_columns, is_given, keywords_of_model
from pca_cli.analysis.journal import Journal
from pca_cli.analysis.model import Model
from pca_cli.analysis.model_loading import model_from
from pca_cli.analysis.result import Result
from pca_cli.analysis.run import Run
from pca_cli.analysis.signs import LEAST_CONGRUENCE
from pca_cli.core.comparing.structure import Verdict
from pca_cli.errors import PcaError, UsageError
from pca_cli.options import ColumnOptions, Options, as_typed
from pca_cli.recipe.expr.syntax import parse_assignment
from pca_cli.recipe.reader import Reading
from pca_cli.recipe.selection.choose import NO_WEIGHTS
from pca_cli.recipe.stage import Stage
from pca_cli.recipe.steps.join import Join
from pca_cli.table.names import Names
from pca_cli.wording import argument, listing, path_text

_LOGARITHM = ("log", "log_base", "log_offset")
_NOT_WITH_VST = (*_LOGARITHM, "row_norm", "savgol")
# A given option replaces the model's option of the same name, and also these, which would contradict it.
_ALSO_REPLACES = {
    "k": ("variance",),
    "variance": ("k",),
    "vst": _NOT_WITH_VST,
    **dict.fromkeys(_NOT_WITH_VST, ("vst",)),
    "decimal": ("thousands",),
    "thousands": ("decimal",),
}
_USE_JOINED = {"cols", "categorical", "derive", "filter", "group_by", "pivot", "adjust_for"}
_MOST_EXCLUDED = 8  # in a printed fix


def with_recipe(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Add the options of the model that `recipe` names to the given keywords. `recipe` itself becomes a `Refit`."""
    given = {name: value for name, value in keywords.items() if is_given(value)}
    source = given.pop("recipe")
    model = model_from(source)
    saved = keywords_of_model(model)
    replaced = {name: saved.pop(name) for name in _contradicted(saved, given)}
    if "matrix" in saved:
        raise UsageError(
            "--recipe: the model was fitted to a matrix.\nSay how many cases this matrix has, with --matrix N."
        )
    if "on" in saved and "metadata" not in given:
        del saved["on"]
    if "na" in replaced:  # dropping a saved mark would turn it back into a number
        given["na"] = (*replaced.pop("na"), *Options.from_keywords({"na": given["na"]}).read.na)
    if "cols" in saved and "exclude" in given:
        # The new table may lack the columns that are excluded, so they are taken out of the model's list here.
        exclude = ColumnOptions.from_keywords(given).exclude
        excluded, given["exclude"] = Names(saved["cols"], "the model").select_known(exclude, "--exclude")
        unwanted = set(excluded)
        saved["cols"] = [name for name in saved["cols"] if name not in unwanted]
        if not saved["cols"]:
            raise PcaError("--exclude leaves none of the model's columns.\nName others with --cols.")
    signs = {} if "positive" in given else {"align": model}
    path = None if isinstance(source, Model) else os.fspath(source)
    return saved | signs | given | {"recipe": Refit(model, path, saved, replaced)}


def _contradicted(saved: Mapping[str, Any], given: Mapping[str, Any]) -> list[str]:
    """List the saved options that the given ones replace."""
    names = {other for name in given for other in (name, *_ALSO_REPLACES.get(name, ()))}
    is_or_was_clr = "row_norm" in given and (given["row_norm"] == "clr") != (saved.get("row_norm") == "clr")
    if is_or_was_clr or not given.get("log", True):  # clr takes its own logarithms
        names.update(_LOGARITHM)
    return [name for name in saved if name in names]


class Refit(NamedTuple):
    model: Model
    path: str | None
    inherited: Mapping[str, Any]  # the model's options that hold
    replaced: Mapping[str, Any]  # those that gave way

    def reading(self, options: Options) -> Reading:
        """Say how to read the new table: with the care that `transform` takes, so that no row of data is skipped."""
        return Reading(options.read, self.model.recipe.detected, options.join, options.columns.exclude, is_refit=True)

    def note_options(self, journal: Journal) -> None:
        """Say which of the model's options the run inherits, and which gave way."""
        inherited = " ".join(as_typed({**self.inherited, "cols": None}))
        parts = ["the same columns" if "cols" in self.inherited else "", inherited]
        journal.note("Recipe", f"from {self._name}: {'; '.join(filter(None, parts)) or 'no options'}")
        if replaced := as_typed({**self.replaced, "cols": None}):
            journal.note("", f"replaced by the given options: {' '.join(replaced)}")

    def suited_to(self, run: Run) -> Run:
        """Suit the model's columns to the table that is now open."""
        source, given, journal = run.reader.source, run.options.columns, run.journal
        derived = [parse_assignment(each)[0] for each in run.options.shape.derive]
        names = Names(list(dict.fromkeys([*source.columns.all, *derived])), source.name)
        if (join := self.model.recipe.find(Join)) is not None and not self.replaced.keys() & _USE_JOINED:
            join.apply_to(Stage.start(run.reader, run.pass_through()))  # which asks for any missing second table
        if "cols" in self.inherited:
            self._require_columns(names)
        if not run.options.shape.group_by:  # which makes columns of its own
            given = self._with_roles_in(names, given, journal)
            if "cols" in self.inherited:
                self._note_other_columns(names, given, journal)
        if given.weights is None and source.declares.weights is not None:
            given = given.replace(weights=NO_WEIGHTS)
        return run._replace(options=run.options._replace(columns=given))

    def compared(self, result: Result, journal: Journal) -> Result:
        """Add what has changed to the result, and warn if that is the structure."""
        earlier, now = Named(self.model, "earlier", "the earlier model"), Named(result.model, "now", "this fit")
        if (comparison := compare_models(earlier, now, journal)) is None:
            journal.warn(f"This fit shares no column with {self._name}, so the two aren't compared.")
            return result
        changes, structures = Changes(comparison), comparison.structures
        # Even where chance may explain it, the scores of such a component no longer mean what they did.
        is_unlike = any(pair.likeness.cosine < LEAST_CONGRUENCE for pair in structures.pairs)
        if structures.verdict == Verdict.DIFFERENT or is_unlike:
            journal.warn(changes.headline())
        return replace(result, conclusions=[*result.conclusions, changes])

    @property
    def _name(self) -> str:
        return "the model" if self.path is None else path_text(self.path)

    def _require_columns(self, names: Names) -> None:
        """Refuse a table that lacks a fitted column. A name that isn't there might be read as a pattern."""
        wanted = self.inherited["cols"]
        if not (lacking := [name for name in wanted if names.find(name) is None]):
            return
        if len(lacking) <= min(_MOST_EXCLUDED, len(wanted) - 1):
            fix = f"Fit the others with {' '.join(f'--exclude {argument(name)}' for name in lacking)}."
        else:
            fix = f"Name the columns to fit with --cols. It has {listing(names.all)}."
        raise PcaError(f"--recipe: {names.table} lacks columns that {self._name} fits: {listing(lacking)}.\n{fix}")

    def _with_roles_in(self, names: Names, given: ColumnOptions, journal: Journal) -> ColumnOptions:
        """Give the unfitted columns the roles that they had. Those that only describe the rows may be absent."""
        recipe, associations = self.model.recipe, self.model.find(Associations)
        described = () if associations is None else associations.columns
        related = [each for each in described if each.column != recipe.select.label]
        absent = []
        if "label" in self.inherited and names.find(self.inherited["label"]) is None:
            given, absent = given.replace(label=None), [self.inherited["label"]]
        if given.supplementary == tuple(recipe.select.supplementary):
            # The columns of --metadata were supplementary without being named.
            wanted = dict.fromkeys([*given.supplementary, *(each.column for each in related)])
            absent += [name for name in wanted if names.find(name) is None]
            given = given.replace(supplementary=tuple(name for name in wanted if name not in absent))
        if absent:
            journal.note("", f"{names.table} has no {listing(absent)}, which the model used only to describe the rows")
        categories = [each.column for each in related if each.levels and each.column in given.supplementary]
        return given.replace(categorical=(*given.categorical, *categories))

    def _note_other_columns(self, names: Names, given: ColumnOptions, journal: Journal) -> None:
        roles = [
            *chosen_columns(self.model),
            *self.inherited.get("adjust_for", ()),
            *given.supplementary,
            given.label,
            given.weights,
            given.time,
        ]
        known = {names.find(name) for name in roles if name is not None}
        if others := [name for at, name in enumerate(names.all) if at not in known]:
            journal.note("", f"not among the model's columns, so not fitted: {listing(others)}")
