"""The options that choose the rows and columns, and prepare them for the fit."""

import csv
import math
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias, get_args

from msgspec.structs import force_setattr

from pca_cli.errors import UsageError
from pca_cli.options.declare import Option, OptionGroup, choice, comma_separated, require, share, whole_number
from pca_cli.wording import quoted

AGGREGATES = ("sum", "mean", "min", "max", "count", "std", "median")
ROW_NORMS = ("sum", "l2", "snv", "cpm", "size-factors", "clr", "msc", "hellinger")
MissingRule: TypeAlias = Literal["skip", "drop", "mean", "impute", "error"]
LogBase: TypeAlias = Literal["e", "2", "10"]
FILLING_RULES = ("mean", "impute")
_NEW_RECIPE = "reduce evaluate peek"
_ANY_RECIPE = _NEW_RECIPE + " transform check"


class Aggregation(NamedTuple):
    column: str | None  # None for the function of every column that has none of its own
    function: str


def rating_words(scale: str) -> list[str]:
    """Split the value of --levels into its words. A word with a comma stands in double quotes, as in a CSV file."""
    words = [word.strip() for word in next(csv.reader([" ".join(scale.split())], skipinitialspace=True), [])]
    if len(words) < 2 or not all(words) or len({word.lower() for word in words}) < len(words):
        raise UsageError(f"--levels {quoted(scale)}: give two different words or more, such as Never,Rarely,Often.")
    return words


class ShapeOptions(OptionGroup, frozen=True):
    section = "Shaping"
    commands = _NEW_RECIPE

    levels: Annotated[tuple[str, ...], Option("WORDS", "Read ratings such as Never,Rarely,Often as 1, 2, 3.")] = ()
    derive: Annotated[tuple[str, ...], Option("'NAME = EXPR'", "Add a column.")] = ()
    filter: Annotated[
        tuple[str, ...],
        Option("EXPR", "Keep the rows where this holds, as in pandas' query.", commands=_ANY_RECIPE, is_common=True),
    ] = ()
    drop_time: Annotated[
        tuple[str, ...], Option("COL=HH:MM-HH:MM", "Drop the rows in this time of day.", commands=_ANY_RECIPE)
    ] = ()
    no_filter: Annotated[
        bool, Option(None, "Ignore the model's --filter and --drop-time.", commands="transform check")
    ] = False
    group_by: Annotated[tuple[str, ...], Option("COLS", "Make one row of each group.", is_common=True)] = ()
    agg: Annotated[tuple[str, ...], Option("[COL=]FUNC", f"One of {', '.join(AGGREGATES)}. Default: sum.")] = ()
    pivot: Annotated[str | None, Option("COL", "With --group-by, make one column of each of its values.")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.levels) > 1 and not any("," in word for word in self.levels):  # a list of one scale's words
            force_setattr(self, "levels", (",".join(self.levels),))
        for scale in self.levels:
            rating_words(scale)
        for _, function in self.aggregations:
            if function not in AGGREGATES:
                raise UsageError(f"--agg {quoted(function)}: give one of {', '.join(AGGREGATES)}.")
        if not self.group_by and (self.agg or self.pivot is not None):
            raise UsageError(f"--{'agg' if self.agg else 'pivot'} needs --group-by, to say what makes a row.")

    @property
    def aggregations(self) -> list[Aggregation]:
        split = (each.rpartition("=") for each in self.agg)
        return [Aggregation(column.strip() or None, function.strip().lower()) for column, _, function in split]


class ColumnOptions(OptionGroup, frozen=True):
    section = "Columns"
    commands = _NEW_RECIPE

    cols: Annotated[
        tuple[str, ...],
        Option(
            "COLS",
            "The columns to fit: names, first:last, positions from 1, or patterns like 'wl*'. "
            "Default: the number columns that aren't identifiers or dates.",
            is_common=True,
        ),
    ] = ()
    exclude: Annotated[tuple[str, ...], Option("COLS", "Columns not to fit.", is_common=True)] = ()
    label: Annotated[
        str | None, Option("COL", "The rows' class. It is never fitted, and it colours the plots.", is_common=True)
    ] = None
    categorical: Annotated[
        tuple[str, ...],
        Option("COLS", "Fit these columns of categories too, as in FAMD, unless they are --supplementary."),
    ] = ()
    supplementary: Annotated[
        tuple[str, ...], Option("COLS", "Keep these out of the fit, and relate them to the components.")
    ] = ()
    time: Annotated[
        str | None,
        Option(
            "COL",
            "The rows' time, or none for the file's order. Default: the first unfitted column of dates.",
            commands=_ANY_RECIPE,
        ),
    ] = None
    weights: Annotated[
        str | None, Option("COL", "Weight the rows by this column, or none. Default: any that the file declares.")
    ] = None
    fit_on: Annotated[str | None, Option("EXPR", "Fit on the rows where this holds, and score all of them.")] = None


def _savgol(value: Any) -> tuple[int, int, int]:
    items = comma_separated(value)
    is_well_formed = len(items) in (2, 3) and all(item.isdecimal() and len(item) < 7 for item in items)
    require(is_well_formed, "WINDOW,ORDER or WINDOW,ORDER,DERIVATIVE, such as 15,2,1")
    window, order, derivative = map(int, [*items, "0"][:3])
    require(window % 2, f"an odd window, such as {window + 1}")
    require(order < window, "an order that is less than the window")
    require(derivative <= order, "a derivative that is no higher than the order")
    return window, order, derivative


def _log_base(value: Any) -> str:
    require(str(value).lower() in ("e", "2", "10"), "one of e, 2, 10")
    return str(value).lower()


def _log_offset(value: Any) -> float:
    try:
        offset = float(value)
    except (TypeError, ValueError):
        offset = math.nan
    require(math.isfinite(offset), "a number")
    return offset


class PrepareOptions(OptionGroup, frozen=True):
    section = "Preparing"
    commands = _NEW_RECIPE

    max_missing: Annotated[
        float | None,
        Option("SHARE", "Leave out the columns with a larger share of missing cells.", share(zero=True, one=True)),
    ] = None
    row_norm: Annotated[str | None, choice(ROW_NORMS, "Normalise each row: for counts, spectra or compositions.")] = (
        None
    )
    savgol: Annotated[
        tuple[int, int, int] | None,
        Option("WINDOW,ORDER[,DERIVATIVE]", "Run a Savitzky–Golay filter along each row.", _savgol),
    ] = None
    log: Annotated[bool, Option(None, "Take log(x + 1), after any --row-norm.")] = False
    log_base: Annotated[LogBase | None, Option("e|2|10", "The logarithm's base. Default: e.", _log_base)] = None
    log_offset: Annotated[float | None, Option("X", "Take log(x + X). Default: 1.", _log_offset)] = None
    vst: Annotated[bool, Option(None, "Stabilise the variance of counts, as DESeq2 does, in place of --log.")] = False
    adjust_for: Annotated[
        tuple[str, ...], Option("COLS", "Remove the linear effect of these columns, such as a batch.")
    ] = ()
    diff: Annotated[bool, Option(None, "Subtract from each row the row before it in time.")] = False
    top: Annotated[int | None, Option("N", "Keep the N columns of greatest variance.", whole_number(1))] = None
    missing: Annotated[
        MissingRule | None,
        choice(
            get_args(MissingRule),
            "What becomes of incomplete rows. Default: skip, with a warning.",
            commands="reduce evaluate transform check",
            is_common=True,
        ),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.log and self.row_norm == "clr":
            raise UsageError("--row-norm clr takes logarithms already: leave out --log.")
        if self.vst:
            for name in ("row_norm", "savgol", "log", "log_base", "log_offset"):
                if name in self.given():
                    flag = "--" + name.replace("_", "-")
                    raise UsageError(f"--vst takes raw counts, and normalises them itself: leave out {flag}.")
