"""pca show: a saved model's recipe and tables."""

from contextlib import ExitStack
from typing import Any

from pca_cli.commands.common.fitting import components_of, method_of
from pca_cli.commands.common.tables import all_tables
from pca_cli.errors import PcaError, UsageError
from pca_cli.model.loading import load
from pca_cli.model.model import Model
from pca_cli.options import OutputOptions
from pca_cli.present.findings import Components
from pca_cli.present.results import show_loadings, show_variance
from pca_cli.present.terminal import Screen
from pca_cli.system import shell
from pca_cli.wording import listing, printable
from pca_cli.write.files import STDOUT, Outputs
from pca_cli.write.writers.tables import open_table, write_whole

_MOST_COLUMNS = 60
_LABELS = {"bare_na": "NA means missing", "kinds": "column types", "not_samples": "left out by --transpose"}
_NEEDS = {
    "component_correlations": "--rotate",
    "supplementary": "--supplementary or --label",
    "centroids": "a --supplementary column of categories",
}


def show(path: str, options: OutputOptions, screen: Screen) -> None:
    model = load(path)
    components = components_of(model.fit, model.columns, model.prefix)
    if options.table is not None:
        _write_table(path, model, components, options.table, options)
        return
    if options.output is not None:
        raise UsageError("-o needs --table, to say which table to write.")
    _show_recipe(screen, model)
    show_variance(screen, components)
    if len(model.columns) > _MOST_COLUMNS:
        show_loadings(screen, components)
        return
    screen.heading(f"Columns and {components.loadings_title}")
    columns = zip(model.columns, model.fit.scaling.origin, model.fit.scaling.scale, components.weights.T, strict=True)
    rows = [
        [printable(name, 40), f"{mean:.6g}", f"{scale:.6g}", *(f"{loading:+.4f}" for loading in loadings)]
        for name, mean, scale, loadings in columns
    ]
    screen.grid(["", "mean", "scale", *components.names], rows, "<>")


def _write_table(path: str, model: Model, components: Components, name: str, options: OutputOptions) -> None:
    tables = all_tables(model.fit, components, model.statistics.interpretation(model.fit))
    if name not in tables:
        raise PcaError(f"This model has no {name} table.\nFit it again, with {_NEEDS[name]}.")
    with ExitStack() as files:
        outputs = files.enter_context(Outputs([path]))
        write_whole(open_table(outputs.claim(options.output or STDOUT, "-o"), options, files), *tables[name])
        outputs.publish()


def _show_recipe(screen: Screen, model: Model) -> None:
    recipe, select = model.recipe, model.recipe.select
    lines = [option for name, value in recipe.read.given().items() for option in _as_typed(name, value)]
    for step in recipe.steps:
        if step is select:
            roles = {"--cols": select.fitted, "--label": [select.label], "--supplementary": select.supplementary}
            roles["--time"] = [select.time]
            lines += [f"{option} {listing(list(map(str, names)), 20)}" for option, names in roles.items() if any(names)]
        lines += step.describe()
    if recipe.missing.rule is not None and not recipe.missing.fills_gaps:
        lines.append(f"--missing {recipe.missing.rule}")
    screen.heading(f"Recipe, fitted on {model.fit.rows:,} rows")
    screen.table((), [[line] for line in (*lines, method_of(model.fit))], "<")
    facts = [(name, getattr(recipe.detected, name)) for name in recipe.detected.__struct_fields__]
    known = [(name, value) for name, value in facts if value or (name, value) == ("header", False)]
    if rows := [(_LABELS.get(name, name.replace("_", " ")), _fact(value)) for name, value in known]:
        screen.heading("Detected in the training file")
        screen.table((), rows, "<")


def _as_typed(name: str, value: Any) -> list[str]:
    option = "--" + name.replace("_", "-")
    if name == "header" and value is False:
        return ["--no-header"]
    if isinstance(value, bool):
        return [option] if value else []
    return [f"{option} {shell.quote(str(each))}" for each in (value if isinstance(value, tuple) else [value])]


def _fact(value: Any) -> str:
    if isinstance(value, dict):
        return listing([f"{column}: {fact}" for column, fact in value.items()])
    if isinstance(value, bool):
        return "yes" if value else "no"
    return listing(value) if isinstance(value, tuple) else repr(value)
