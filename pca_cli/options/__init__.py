"""Every option, declared once."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from pca_cli.options.declare import Declared, OptionGroup
from pca_cli.options.fitting import (
    CONVENTIONS,
    BootstrapOptions,
    CheckOptions,
    EvaluateOptions,
    FitOptions,
    ModelOptions,
    SignOptions,
)
from pca_cli.options.joining import JoinOptions
from pca_cli.options.output import OutputOptions, PlotOptions, RunOptions
from pca_cli.options.questions import RefitOptions, SweepOptions
from pca_cli.options.reading import Detected, ReadOptions
from pca_cli.options.shaping import ColumnOptions, PrepareOptions, ShapeOptions
from pca_cli.wording import argument, quoted

__all__ = [
    "CONVENTIONS",
    "BootstrapOptions",
    "CheckOptions",
    "ColumnOptions",
    "Detected",
    "EvaluateOptions",
    "FitOptions",
    "JoinOptions",
    "ModelOptions",
    "Options",
    "OutputOptions",
    "PlotOptions",
    "PrepareOptions",
    "ReadOptions",
    "RunOptions",
    "ShapeOptions",
    "SignOptions",
    "as_typed",
    "options_of",
]


class Options(NamedTuple):
    """All the options of one run, in the order that --help lists them."""

    saved: ModelOptions = ModelOptions()
    check: CheckOptions = CheckOptions()
    evaluate: EvaluateOptions = EvaluateOptions()
    sweep: SweepOptions = SweepOptions()
    read: ReadOptions = ReadOptions()
    join: JoinOptions = JoinOptions()
    columns: ColumnOptions = ColumnOptions()
    shape: ShapeOptions = ShapeOptions()
    prepare: PrepareOptions = PrepareOptions()
    fit: FitOptions = FitOptions()
    signs: SignOptions = SignOptions()
    bootstrap: BootstrapOptions = BootstrapOptions()
    refit: RefitOptions = RefitOptions()
    output: OutputOptions = OutputOptions()
    plots: PlotOptions = PlotOptions()
    run: RunOptions = RunOptions()

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> "Options":
        groups: list[Any] = [
            group if keywords.keys().isdisjoint(group.__struct_fields__) else group.from_keywords(keywords)
            for group in cls()
        ]
        return cls(*groups)


@cache
def options_of(command: str) -> tuple[Declared, ...]:
    groups: tuple[OptionGroup, ...] = Options()
    return tuple(each for group in groups for each in group.declared() if command in each.commands)


def as_typed(keywords: Mapping[str, Any]) -> list[str]:
    """Spell each of reduce's keywords as it would be typed, such as "-k 3". Those that aren't given are left out."""
    typed: list[str] = []
    for each in options_of("reduce"):
        flag, _, negative_flag = each.flags[-1].partition("/")
        if (value := keywords.get(each.name)) is None:
            continue
        if each.option.metavar is None:
            typed += filter(None, [flag if value else negative_flag])
        elif each.repeats:
            typed += [f"{flag} {_as_word(item)}" for item in each.from_python(value)]
        else:
            text = ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
            typed.append(f"{flag} {_as_word(text)}")
    return typed


def _as_word(text: str) -> str:
    """Quote a value. An expression that holds single quotes reads better within double ones, where those are safe."""
    if "'" in text and not any(mark in text for mark in '"$`\\!%'):
        return quoted(text)
    return argument(text)
