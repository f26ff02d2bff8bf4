"""Showing a saved model's recipe and tables."""

from contextlib import ExitStack
from typing import Any

from pca_cli.analysis.fit import method_of
from pca_cli.analysis.model import Model
from pca_cli.analysis.tables import all_tables
from pca_cli.errors import PcaError
from pca_cli.formats import Format, output_type
from pca_cli.options import OutputOptions, as_typed
from pca_cli.present.results import show_loadings, show_variance
from pca_cli.present.terminal import Screen
from pca_cli.stems import cut_to_length
from pca_cli.wording import listing
from pca_cli.write.files import STDOUT, Outputs
from pca_cli.write.writers.tables import open_table, write_sheets, write_whole

_MOST_COLUMNS = 60
_LABELS = {"bare_na": "NA means missing", "kinds": "column types", "not_samples": "left out by --transpose"}
_NEEDS = {
    "criteria": "-k auto or -k cv",
    "intervals": "--bootstrap 1000",
    "stability": "--bootstrap 1000",
    "component_correlations": "--rotate",
    "supplementary": "--supplementary or --label",
    "centroids": "a --supplementary column of categories",
    "clusters": "--clusters",
    "profiles": "--clusters",
}


def show_model(screen: Screen, model: Model) -> None:
    """Show the recipe, the variance and the loadings."""
    components = model.components
    _show_recipe(screen, model)
    show_variance(screen, components)
    if len(model.columns) > _MOST_COLUMNS:
        show_loadings(screen, components)
        return
    screen.heading(f"Columns and {components.loadings_title}")
    columns = zip(
        cut_to_length(model.columns, 28),
        model.fit.scaling.mean,
        model.fit.scaling.scale,
        components.fit.reported_loadings.T,
        strict=True,
    )
    rows = [
        [name, f"{mean:.6g}", f"{scale:.6g}", *(f"{loading:+.4f}" for loading in loadings)]
        for name, mean, scale, loadings in columns
    ]
    screen.grid(["", "mean", "scale", *components.names], rows, "<>")


def write_model_table(model: Model, name: str, options: OutputOptions, path: str) -> None:
    """Write one of the tables of the model that was read from `path`."""
    tables = all_tables(model.components, model.findings)
    if name not in tables:
        raise PcaError(f"This model has no {name} table.\nFit it again, with {_NEEDS[name]}.")
    with ExitStack() as files:
        outputs = files.enter_context(Outputs([path]))
        target = outputs.claim(options.output or STDOUT, "-o")
        if output_type(target.path).format is Format.WORKBOOK and options.out_format is None:
            write_sheets(target, {name: tables[name]}, options, files)
        else:
            write_whole(open_table(target, options, files), *tables[name])
        outputs.publish()


def _show_recipe(screen: Screen, model: Model) -> None:
    recipe, select = model.recipe, model.recipe.select
    lines = as_typed(recipe.read.given())
    for step in recipe.steps:
        if step is select:
            roles = {"--cols": select.fitted, "--label": [select.label], "--supplementary": select.supplementary}
            roles["--time"] = [select.time]
            lines += [f"{option} {listing(list(map(str, names)), 20)}" for option, names in roles.items() if any(names)]
        lines += step.describe()
    if recipe.missing.rule is not None and not recipe.missing.fills_gaps:
        lines.append(f"--missing {recipe.missing.rule}")
    screen.heading(f"Recipe, fitted on {model.fit.rows:,} rows")
    screen.table((), [[line] for line in (*lines, method_of(model.fit), *as_typed(model.analysis_keywords))], "<")
    facts = [(name, getattr(recipe.detected, name)) for name in recipe.detected.__struct_fields__]
    known = [(name, value) for name, value in facts if value or (name, value) == ("header", False)]
    if rows := [(_LABELS.get(name, name.replace("_", " ")), _fact(value)) for name, value in known]:
        screen.heading("Detected in the training file")
        screen.table((), rows, "<")


def _fact(value: Any) -> str:
    if isinstance(value, dict):
        return listing([f"{column}: {fact}" for column, fact in value.items()])
    if isinstance(value, bool):
        return "yes" if value else "no"
    return listing(value) if isinstance(value, tuple) else repr(value)
