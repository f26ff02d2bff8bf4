"""The options that say what is written and drawn, and where the work runs."""

import re
from typing import Annotated, Any

from pca_cli.options.declare import (
    Option,
    OptionGroup,
    choice,
    comma_separated,
    decimal_mark,
    require,
    separator,
    whole_number,
)

TABLES = (
    *("variance", "loadings", "correlations", "contributions", "cos2", "component_correlations"),
    *("columns", "supplementary", "centroids", "publication", "clusters", "profiles"),
    *("criteria", "intervals", "stability"),
)
OUT_FORMATS = ("csv", "jsonl", "parquet", "arrow", "npy")
MOST_CLUSTERS = 100
# The columns that --clusters and --quantiles add to the output.
CLUSTER, RANK, QUANTILE = "cluster", "rank", "quantile"
_WRITE_ROWS = "reduce transform reconstruct check"
_DRAW = "reduce transform check evaluate compare"


def _out_separator(value: Any) -> str:
    mark = separator(value)
    require(not (mark.isalnum() or mark in "+-."), "a character that can't be part of a number")
    return mark


def _cluster_count(value: Any) -> int | str:
    if (text := str(value)) == "auto":
        return text
    is_count = text.isdecimal() and len(text) < 10 and 1 <= int(text) <= MOST_CLUSTERS
    require(is_count, f"a number of clusters from 1 to {MOST_CLUSTERS}, or auto")
    return int(text)


def _path(metavar: str, help: str, commands: str = "", **settings: Any) -> Option:
    return Option(metavar, help, commands=commands, is_path=True, **settings)


class OutputOptions(OptionGroup, frozen=True):
    section = "Output"
    commands = _WRITE_ROWS + " show"

    table: Annotated[str | None, choice(TABLES, "Write this table.", commands="show", is_common=True)] = None
    output: Annotated[
        str | None,
        _path(
            "FILE",
            "Default: stdout. The name chooses the format, such as .tsv, .gz, .parquet or .xlsx.",
            flags="-o --output",
            is_common=True,
        ),
    ] = None
    out_format: Annotated[
        str | None, choice(OUT_FORMATS, "The format, for stdout or a name that doesn't say. Default: csv.")
    ] = None
    out_sep: Annotated[
        str | None, Option("CHAR", "Default: a comma, or a semicolon with decimal commas.", _out_separator)
    ] = None
    out_decimal: Annotated[str, Option("CHAR", "Default: a point.", decimal_mark)] = "."
    precision: Annotated[
        int | None,
        Option("N", "Decimal places. Default: as many as it takes to read each number back.", whole_number(0, 30)),
    ] = None
    keep: Annotated[
        tuple[str, ...],
        Option("COLS|all|none", "The columns that pass through. Default: the unfitted ones.", commands=_WRITE_ROWS),
    ] = ()
    keep_formulas: Annotated[
        bool, Option(None, "Write kept text to a CSV exactly as it came, even =SUM(…).", commands=_WRITE_ROWS)
    ] = False
    prefix: Annotated[
        str | None,
        Option("TEXT", "Name the scores TEXT1, TEXT2, … Default: PC.", commands="reduce transform reconstruct"),
    ] = None
    vector: Annotated[
        str | None,
        Option(
            "NAME", "The scores are one column of vectors, with this name.", commands="reduce transform reconstruct"
        ),
    ] = None
    diagnostics: Annotated[bool, Option(None, "Add the columns T2, Q and cos2.", commands="reduce transform")] = False
    clusters: Annotated[
        int | str | None,
        Option(
            "N|auto", "Group the rows by k-means, and add cluster.", _cluster_count, commands="reduce", is_common=True
        ),
    ] = None
    quantiles: Annotated[
        int | None,
        Option("N", "Add rank, and quantile from 1 to N, by the first score.", whole_number(2), commands="reduce"),
    ] = None
    explain: Annotated[
        bool, Option(None, "Print each step of the fit, with its numbers.", commands="reduce", in_python=False)
    ] = False
    loadings: Annotated[
        str | None, _path("FILE", "Write the loadings (unit eigenvectors, or rotated loadings).", "reduce")
    ] = None
    tables: Annotated[
        str | None, _path("DIR|FILE.xlsx", "Write every table that applies, to a folder or a workbook.", "reduce")
    ] = None
    save_model: Annotated[
        str | None, _path("FILE", "Save the recipe and the fit, for transform and check.", "reduce", is_common=True)
    ] = None
    summary: Annotated[
        str | None, _path("FILE", "Write the row counts and results as JSON.", _WRITE_ROWS + " evaluate compare")
    ] = None
    report: Annotated[
        str | None,
        _path("FILE", "Write one HTML page about the run.", "reduce transform check evaluate compare", is_common=True),
    ] = None


def _folder(value: Any) -> str:
    require(value != "", "a folder")
    return str(value)


def _axes(value: Any) -> tuple[int, ...]:
    items = comma_separated(value)
    axes = tuple(int(item[:9]) for item in items if item.isdecimal())
    require(len(set(axes)) == len(items) == 2 and min(axes) > 0, "two components, such as 2,3")
    return axes


def _plot_names(value: Any) -> tuple[str, ...]:
    return tuple(name.lower() for given in comma_separated(value) for name in comma_separated(given))


def _plot_size(value: Any) -> tuple[float, ...]:
    sides = re.split("[xX×,]", ",".join(comma_separated(value)))
    is_usable = len(sides) == 2 and all(re.fullmatch(r" *[0-9]+\.?[0-9]* *", side) for side in sides)
    require(is_usable and all(2 <= float(side) <= 40 for side in sides), "inches from 2 to 40, such as 6x4.5")
    return tuple(map(float, sides))


class PlotOptions(OptionGroup, frozen=True):
    section = "Plots"
    commands = "reduce transform check evaluate"

    plots: Annotated[
        str | None, _path("DIR", "Write the plots into this folder.", _DRAW, parse=_folder, is_common=True)
    ] = None
    plot: Annotated[tuple[str, ...], Option("NAMES", "Draw only these plots, such as scores,circle.", _plot_names)] = ()
    plot_format: Annotated[str, choice(("png", "svg", "pdf"), "Default: png.", commands=_DRAW)] = "png"
    color: Annotated[str | None, Option("COL", "Colour the points by this column.", is_common=True)] = None
    shape: Annotated[str | None, Option("COL", "Choose the points' markers by this column.")] = None
    annotate: Annotated[str | None, Option("COL", "Name the points by this column.")] = None
    axes: Annotated[tuple[int, ...] | None, Option("I,J", "The components to draw. Default: 1,2.", _axes)] = None
    ellipses: Annotated[bool, Option(None, "Draw a 95% ellipse around each class.")] = False
    title: Annotated[str | None, Option("TEXT", "The figures' heading.", commands=_DRAW)] = None
    plot_size: Annotated[
        tuple[float, ...] | None, Option("WxH", "The figures' size in inches.", _plot_size, commands=_DRAW)
    ] = None
    bare: Annotated[bool, Option(None, "Draw no heading or captions, as for a paper.", commands=_DRAW)] = False


class RunOptions(OptionGroup, frozen=True):
    section = "Running"
    commands = _WRITE_ROWS + " evaluate peek"

    quiet: Annotated[
        bool,
        Option(
            None,
            "Print only warnings, errors and alarms.",
            commands=commands + " compare",
            flags="-q --quiet",
            is_common=True,
            in_python=False,
        ),
    ] = False
    jobs: Annotated[int | None, Option("N", "Use at most this many cores.", whole_number(1))] = None
    scheduler: Annotated[
        str | None, Option("ADDRESS", "Run on this Dask cluster.", commands="reduce transform check")
    ] = None
