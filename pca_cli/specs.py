"""The options, in groups. A field has its option's name, and a model's recipe is these specs, saved.

Values are checked here, so that the command line, Python callers and model files obey the same rules.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from pca_cli.errors import UsageError, quoted

AGGREGATES = ("sum", "mean", "min", "max", "count", "std", "median")
ROW_NORMS = ("sum", "l2", "snv")
MISSING_RULES = ("skip", "drop", "mean", "error")
SCALES = ("standard", "none", "pareto")
# What each convention takes off n, for (the standard deviation, the covariance).
CONVENTIONS = {"sklearn": (0, 1), "prcomp": (1, 1), "factominer": (0, 0)}
PLOT_FORMATS = ("png", "svg", "pdf")
LIMITS = ("calibrated", "textbook")
MODEL_TABLES = ("variance", "loadings", "correlations", "contributions", "cos2")
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}

Spec = TypeVar("Spec")


def pick(kind: type[Spec], options: Mapping[str, Any]) -> Spec:
    """Build a spec from the options that belong to it; None stands for an option that wasn't given."""
    values = {}
    for member in fields(kind):  # type: ignore[arg-type]
        value = options.get(member.name)
        if value is not None and member.default == ():
            value = (value,) if isinstance(value, str | int | float) else value
            value = tuple(str(item) for item in value)
        elif value is not None and member.type in (bool, bool | None):
            value = bool(value)
        elif value is not None and member.type in (str, str | None):
            value = str(value)
        if value is not None:
            values[member.name] = value
    return kind(**values)


def _require(holds: bool, option: str, value: object, wanted: str) -> None:
    if not holds:
        raise UsageError(f"--{option} {quoted(str(value))}: give {wanted}.")


def _one_of(option: str, value: str | None, choices: tuple[str, ...]) -> None:
    _require(value is None or value in choices, option, value, "one of " + ", ".join(choices))


def _at_least(option: str, value: object, least: int) -> None:
    holds = value is None or (hasattr(value, "__index__") and value.__index__() >= least)
    _require(holds, option, value, f"a whole number, {least} or more")


def _separator(option: str, value: str | None) -> str | None:
    if value is None:
        return None
    mark = SEPARATOR_NAMES.get(value.lower(), value)
    holds = len(mark) == 1 and mark.isascii() and mark not in '"\r\n'
    _require(holds, option, value, "one ASCII character other than a quote, or tab or space")
    return mark


def _share(option: str, value: str | float, whole_allowed: bool = False) -> float:
    text = str(value).strip()
    try:
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = 0.0
    holds = 0 < share < 1 or (whole_allowed and share == 1)
    _require(holds, option, value, "a share between 0 and 1, as a fraction or with %")
    return share


def _settle(spec: object, name: str, value: object) -> None:
    object.__setattr__(spec, name, value)


@dataclass(frozen=True)
class ReadSpec:
    """How to read a file. None means: work it out."""

    encoding: str | None = None
    sep: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    skip_rows: int | None = None
    header: bool | None = None
    skip_footer: int | None = None
    na: tuple[str, ...] = ()
    sheet: str | None = None
    transpose: bool | None = None

    def __post_init__(self) -> None:
        try:
            b"    ".decode(self.encoding or "utf-8", "ignore")
        except (LookupError, ValueError):
            _require(False, "encoding", self.encoding, "the name of a text codec, such as latin-1 or utf-16")
        _settle(self, "sep", _separator("sep", self.sep))
        _require(self.decimal in (None, ".", ","), "decimal", self.decimal, "'.' or ','")
        if self.thousands is not None:
            _settle(self, "thousands", mark := SEPARATOR_NAMES.get(self.thousands, self.thousands))
            holds = len(mark) <= 1 and not mark.isalnum() and mark not in (self.decimal, "+", "-")
            _require(holds, "thousands", mark, "one mark that is not the decimal mark, a sign or a digit")
        _at_least("skip-rows", self.skip_rows, 0)
        _at_least("skip-footer", self.skip_footer, 0)


@dataclass(frozen=True)
class ShapeSpec:
    derive: tuple[str, ...] = ()
    filter: tuple[str, ...] = ()
    drop_time: tuple[str, ...] = ()
    cols: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    label: str | None = None
    group_by: tuple[str, ...] = ()
    agg: tuple[str, ...] = ()
    pivot: str | None = None
    row_norm: str | None = None
    log: bool = False
    missing: str | None = None  # None is "skip", with a warning

    def __post_init__(self) -> None:
        _one_of("row-norm", self.row_norm, ROW_NORMS)
        _one_of("missing", self.missing, MISSING_RULES)
        for choice in self.agg:
            _one_of("agg", choice.rpartition("=")[2].strip().lower(), AGGREGATES)
        if not self.group_by and (self.agg or self.pivot is not None):
            raise UsageError(f"--{'agg' if self.agg else 'pivot'} needs --group-by, to say what makes a row.")


@dataclass(frozen=True)
class Learned:
    """What the training file showed. It settles whatever a later file leaves ambiguous."""

    decimal: str | None = None
    thousands: str | None = None
    header: bool | None = None
    width: int | None = None  # cells in a row, when columns are known by position alone
    date_formats: dict[str, str] = field(default_factory=dict)
    kinds: dict[str, str] = field(default_factory=dict)  # of the columns in expressions and keys
    pivot_values: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        ReadSpec(decimal=self.decimal, thousands=self.thousands)
        for kind in self.kinds.values():
            _one_of("kinds", kind, ("number", "text"))


@dataclass(frozen=True)
class FitSpec:
    k: int | str | None = None  # a count, "all" or "auto"
    variance: float | None = None
    scale: str = "standard"
    convention: str = "sklearn"
    whiten: bool = False

    def __post_init__(self) -> None:
        if self.k is not None and self.k not in ("all", "auto"):
            text = str(self.k)
            if not (text.isdecimal() and len(text) < 10 and int(text) > 0):
                raise UsageError(f"-k {quoted(text)}: give a number of components from 1 up, all or auto.")
            _settle(self, "k", int(text))
        if self.variance is not None:
            if self.k is not None:
                raise UsageError("-k and --variance both say how many components to keep: give one.")
            _settle(self, "variance", _share("variance", self.variance, whole_allowed=True))
        _one_of("scale", self.scale, SCALES)
        _one_of("convention", self.convention, tuple(CONVENTIONS))


@dataclass(frozen=True)
class OutputSpec:
    output: str | None = None
    keep: tuple[str, ...] = ()
    prefix: str | None = None
    diagnostics: bool = False
    out_sep: str | None = None
    out_decimal: str = "."
    precision: int | None = None
    explain: bool = False
    loadings: str | None = None
    summary: str | None = None
    save_model: str | None = None
    report: str | None = None
    plots: str | None = None
    plot_format: str = "png"
    color: str | None = None
    annotate: str | None = None
    axes: str | None = None

    def __post_init__(self) -> None:
        _settle(self, "out_sep", _separator("out-sep", self.out_sep))
        _require(self.out_decimal in (".", ","), "out-decimal", self.out_decimal, "'.' or ','")
        _at_least("precision", self.precision, 0)
        _require((self.precision or 0) <= 30, "precision", self.precision, "30 places at most")
        is_clear = self.out_sep is None or not (self.out_sep.isalnum() or self.out_sep in "+-.")
        _require(is_clear, "out-sep", self.out_sep, "a character that can't be part of a number")
        _require(self.plots != "", "plots", self.plots, "a folder")
        _one_of("plot-format", self.plot_format, PLOT_FORMATS)
        if self.axes is not None:
            holds = len(set(self.axis_numbers)) == len(self.axes.split(",")) == 2
            _require(holds and min(self.axis_numbers) > 0, "axes", self.axes, "two components, such as 2,3")

    @property
    def axis_numbers(self) -> list[int]:
        return [int(axis[:9]) for axis in (self.axes or "1,2").split(",") if axis.strip().isdecimal()]


@dataclass(frozen=True)
class CheckSpec:
    confidence: float = 0.99
    limits: str = "calibrated"
    max_outliers: str | int | None = None
    only_outliers: bool = False

    def __post_init__(self) -> None:
        _settle(self, "confidence", _share("confidence", self.confidence))
        _one_of("limits", self.limits, LIMITS)
        self.outliers_allowed(0)

    def outliers_allowed(self, rows: int) -> float | None:
        if self.max_outliers is None:
            return None
        text = str(self.max_outliers).strip()
        is_percent = text.endswith("%") and text[:-1].replace(".", "", 1).isdecimal()
        _require(text.isdecimal() or is_percent, "max-outliers", text, "a count, or a share such as 5%")
        return float(text[:-1]) * rows / 100 if is_percent else float(text)


@dataclass(frozen=True)
class EvaluateSpec:
    test_size: float = 0.2
    seed: int = 0
    stratify: bool = False
    sweep: bool = False

    def __post_init__(self) -> None:
        _settle(self, "test_size", _share("test-size", self.test_size))
        _require(0 <= self.seed < 2**32, "seed", self.seed, "a whole number from 0 to 4294967295")


@dataclass(frozen=True)
class RunSpec:
    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        _at_least("jobs", self.jobs, 1)
