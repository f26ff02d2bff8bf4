"""pca show: a saved model's recipe and tables."""

import shlex
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from msgspec.structs import asdict

from pca_cli import model_file
from pca_cli.errors import UsageError, listing, printable
from pca_cli.options import OutputOptions
from pca_cli.output.files import STDOUT, Outputs
from pca_cli.output.results import show_loadings, show_variance
from pca_cli.output.terminal import Screen
from pca_cli.output.writers.tables import open_table, write_whole
from pca_cli.workflows.model_tables import components_of, model_table

_MOST_COLUMNS = 60


def show(path: str, options: Mapping[str, Any], screen: Screen) -> None:
    model, spec = model_file.load(path), OutputOptions.from_keywords(options)
    fit = model.fit
    components = components_of(fit, model.columns, model.prefix)
    if options.get("table") is not None:
        with ExitStack() as files:
            outputs = files.enter_context(Outputs([path]))
            table = open_table(outputs.claim(spec.output or STDOUT, "-o"), spec, files)
            write_whole(table, *model_table(options["table"], fit, components))
            outputs.publish()
        return
    if spec.output is not None:
        raise UsageError("-o needs --table, to say which table to write.")

    screen.heading(f"Recipe, fitted on {fit.rows:,} rows")
    given = {**asdict(model.read), **asdict(model.shape), **asdict(fit.options), "k": fit.k, "variance": None}
    screen.table((), [row for name, value in given.items() for row in _as_options(name, value)], "<")
    if detected := [row for name, value in asdict(model.detected).items() for row in _as_facts(name, value)]:
        screen.heading("Worked out from the training file")
        screen.table((), detected, "<")
    show_variance(screen, components)
    if len(model.columns) > _MOST_COLUMNS:
        show_loadings(screen, components)
        return
    screen.heading("Columns and loadings")
    rows = [
        [printable(name, 40), f"{mean:.6g}", f"{scale:.6g}", *(f"{loading:+.4f}" for loading in loadings)]
        for name, mean, scale, loadings in zip(
            model.columns, fit.scaling.origin, fit.scaling.scale, fit.loadings.T, strict=True
        )
    ]
    screen.grid(["", "mean", "scale", *components.names], rows, "<>")


def _as_options(name: str, value: Any) -> list[tuple[str, str]]:
    option = "-k" if name == "k" else "--" + name.replace("_", "-")
    if name == "header" and value is False:
        return [("--no-header", "")]
    if value is None or value is False or value == ():
        return []
    if name in ("cols", "group_by"):
        return [(option, listing(value, 20))]
    values = value if isinstance(value, tuple) else [value]
    return [
        (
            option,
            "" if each is True else str(each) if name in ("derive", "filter") else shlex.quote(str(each)),
        )
        for each in values
    ]


def _as_facts(name: str, value: Any) -> list[tuple[str, str]]:
    if isinstance(value, dict):
        value = tuple(f"{column}: {fact}" for column, fact in value.items())
    if value is None or value == ():
        return []
    text = (
        listing(value) if isinstance(value, tuple) else ("no", "yes")[value] if isinstance(value, bool) else repr(value)
    )
    return [(name.replace("_", " "), text)]
