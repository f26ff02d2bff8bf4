"""Each option, once, in the groups that --help shows."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import click

from pca_cli import specs


def _text(value: str) -> str:
    """Under an ASCII locale, as cron has, Python hands over UTF-8 arguments undecoded."""
    try:
        return value.encode(errors="surrogateescape").decode()
    except UnicodeError:
        raise click.BadParameter(f"{os.fsencode(value)!r} is not UTF-8.") from None


class Option(click.Option):
    section = ""


Declaration = Callable[[], Option]
_FILE, _FOLDER = click.Path(readable=False), click.Path(readable=False, file_okay=False)


def _option(section: str, names: str, metavar: str | None, help: str, **settings: Any) -> Declaration:
    """No option has a default here: the specs hold those, and None means that it wasn't given."""

    def declare() -> Option:
        kind = {"is_flag": True} if metavar is None else {"type": _text, "metavar": metavar}
        option = Option(names.split(), help=help, **{"default": None, **kind, **settings})
        option.section = section
        return option

    return declare


def _choice(section: str, names: str, choices: Sequence[str], help: str) -> Declaration:
    return _option(section, names, "|".join(choices), help, type=click.Choice(choices, case_sensitive=False))


READING = [
    _option("Reading", "--encoding", "NAME", "How the text was saved, such as latin-1 or utf-16. Default: UTF-8."),
    _option("Reading", "--sep", "CHAR", "The separator, or tab, or space. Default: worked out."),
    _option("Reading", "--decimal", "CHAR", "The decimal mark. Default: worked out."),
    _option("Reading", "--thousands", "CHAR", "The mark between thousands. Default: worked out."),
    _option("Reading", "--skip-rows", "N", "Lines above the table. Default: titles are skipped.", type=int),
    _option("Reading", "--header/--no-header", None, "Whether the first line names the columns."),
    _option("Reading", "--skip-footer", "N", "Rows to leave out at the end, such as totals.", type=int),
    _option("Reading", "--na", "TEXT", "One more way to write a missing number. Repeats.", multiple=True),
    _option("Reading", "--sheet", "NAME", "A workbook's sheet. Default: the first."),
    _option("Reading", "--transpose", None, "The samples are in columns. Holds the data in memory."),
]
FILTERS = [
    _option(
        "Shaping",
        "--filter",
        "EXPR",
        "Keep the rows where this holds, as in pandas' query. Repeats.",
        multiple=True,
    ),
    _option(
        "Shaping",
        "--drop-time",
        "COL=HH:MM-HH:MM",
        "Drop the rows in this time of day. Repeats.",
        multiple=True,
    ),
]
SHAPING = [
    _option("Shaping", "--derive", "'NAME = EXPR'", "Add a column. Repeats.", multiple=True),
    *FILTERS,
    _option("Shaping", "--group-by", "COLS", "Make one row of each group.", multiple=True),
    _option(
        "Shaping",
        "--agg",
        "[COL=]FUNC",
        f"One of {', '.join(specs.AGGREGATES)}. Default: sum. Repeats.",
        multiple=True,
    ),
    _option("Shaping", "--pivot", "COL", "With --group-by, make one column of each of its values."),
    _choice("Shaping", "--row-norm", specs.ROW_NORMS, "Divide each row by its sum or length, or standardise it."),
    _option("Shaping", "--log", None, "Take log(1 + x), after any --row-norm."),
    _option(
        "Columns",
        "--cols",
        "COLS",
        "Names, first:last, positions from 1 or patterns like 'wl*'. Default: the numbers that aren't identifiers.",
        multiple=True,
    ),
    _option("Columns", "--exclude", "COLS", "Columns not to fit.", multiple=True),
    _option("Columns", "--label", "COL", "The rows' class: never fitted, and it colours the plots."),
]
MISSING = _choice(
    "Columns",
    "--missing",
    specs.MISSING_RULES,
    "What becomes of incomplete rows. Default: skip, with a warning.",
)
FITTING = [
    _option("Fitting", "-k", "N|all|auto", "Components to keep. Default: 2."),
    _option("Fitting", "--variance", "SHARE", "Instead of -k, keep enough to reach this share, such as 95%."),
    _choice("Fitting", "--scale", specs.SCALES, "Default: standard. The data is always centred."),
    _choice("Fitting", "--convention", tuple(specs.CONVENTIONS), "Whose divisors to use. Default: sklearn."),
    _option("Fitting", "--whiten", None, "Give the scores unit variance."),
]
ALIGN = _option("Fitting", "--align", "MODEL", "Give each component its sign in an earlier model.", type=_FILE)
MODEL = _option("Model", "-m --model", "MODEL", "A model from reduce --save-model.", type=_FILE, required=True)
NO_FILTER = _option("Shaping", "--no-filter", None, "Ignore the model's --filter and --drop-time.")
CHECKING = [
    _option("Checking", "--confidence", "SHARE", "Of the limits. Default: 0.99."),
    _choice("Checking", "--limits", specs.LIMITS, "Default: calibrated, which widens them to the training rows."),
    _option("Checking", "--max-outliers", "N|P%", "Raise the alarm past this many outliers, and only then."),
    _option("Checking", "--only-outliers", None, "Write the outliers alone."),
]
EVALUATING = [
    _option("Evaluating", "--test-size", "SHARE", "Of the rows, held out for the test. Default: 0.2."),
    _option("Evaluating", "--seed", "N", "For the split. Default: 0.", type=int),
    _option("Evaluating", "--stratify", None, "Keep each class's share in both parts."),
    _option("Evaluating", "--sweep", None, "Also give the accuracy for each k."),
]
TABLE = _choice("Output", "--table", specs.MODEL_TABLES, "Write this table as CSV.")
FORMAT = [
    _option(
        "Output",
        "-o --output",
        "FILE",
        "Default: stdout. A name in .tsv, .gz, .parquet or .xlsx chooses its format.",
        type=_FILE,
    ),
    _option("Output", "--out-sep", "CHAR", "Default: a comma, or a semicolon with decimal commas."),
    _option("Output", "--out-decimal", "CHAR", "Default: a point."),
    _option(
        "Output",
        "--precision",
        "N",
        "Decimal places. Default: all that are needed to read the number back.",
        type=int,
    ),
]
KEEP = _option(
    "Output",
    "--keep",
    "COLS|all|none",
    "The columns that pass through. Default: the unfitted ones.",
    multiple=True,
)
PREFIX = _option("Output", "--prefix", "TEXT", "Of the scores' names. Default: PC, or the model's.")
DIAGNOSTICS = _option("Output", "--diagnostics", None, "Add the columns T2, Q and cos2.")
FIT_FILES = [
    _option("Output", "--loadings", "FILE", "Write the loadings as CSV.", type=_FILE),
    _option("Output", "--save-model", "FILE", "Write the recipe and the fit, for transform and check.", type=_FILE),
    _option("Output", "--explain", None, "Print each step of the fit, with its numbers."),
]
SUMMARY = _option("Output", "--summary", "FILE", "Write the row counts and results as JSON.", type=_FILE)
REPORT = _option("Output", "--report", "FILE", "Write one HTML page about the run.", type=_FILE)
PLOTS = [
    _option("Plots", "--plots", "DIR", "Write the plots into this folder.", type=_FOLDER),
    _choice("Plots", "--plot-format", specs.PLOT_FORMATS, "Default: png."),
    _option("Plots", "--color", "COL", "Colour the points by this column."),
    _option("Plots", "--annotate", "COL", "Name the points by this column."),
    _option("Plots", "--axes", "I,J", "The components to draw. Default: 1,2."),
]
RUNNING = [
    _option("Running", "-q --quiet", None, "Say nothing but warnings and errors."),
    _option("Running", "--jobs", "N", "Use at most this many cores.", type=int),
]
SCHEDULER = _option("Running", "--scheduler", "ADDRESS", "Run on this Dask cluster.")
