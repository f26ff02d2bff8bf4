"""How an option is declared. The command line, the Python keywords and the saved model all derive from this."""

import os
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self, get_args

import msgspec

from pca_cli.errors import UsageError
from pca_cli.wording import quoted

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


class Option(NamedTuple):
    """Annotates a field of an `OptionGroup`. The field `skip_rows` is `--skip-rows` on the command line."""

    metavar: str | None  # None for a flag
    help: str
    parse: Callable[[Any], Any] | None = None  # raises ValueError with a description of what it accepts
    choices: tuple[str, ...] = ()
    commands: str = ""  # the commands that take it, if not those of its group
    flags: str = ""  # its spellings on the command line, if not just the field's name
    is_common: bool = False  # `-h` lists it
    is_path: bool = False
    in_python: bool = True


def choice(choices: tuple[str, ...], help: str, **settings: Any) -> Option:
    return Option("|".join(choices), help, choices=choices, **settings)


class Declared(NamedTuple):
    name: str
    option: Option
    kind: Any  # the field's type
    section: str
    commands: tuple[str, ...]

    @property
    def flags(self) -> list[str]:
        return self.option.flags.split() or ["--" + self.name.replace("_", "-")]

    @property
    def repeats(self) -> bool:
        return bool(self.kind == tuple[str, ...])

    def from_python(self, value: Any) -> Any:
        """Accept the looser types that a Python caller may give, such as a numpy bool or a single name."""
        if self.repeats:
            return tuple(map(str, (value,) if isinstance(value, str | int | float) else value))
        if self.option.metavar is None:
            return bool(value)
        if self.option.is_path:
            return os.fspath(value) if isinstance(value, os.PathLike) else value
        return value if self.option.parse else str(value)

    def checked(self, value: Any) -> Any:
        try:
            if self.option.choices and value not in self.option.choices:
                raise ValueError("one of " + ", ".join(self.option.choices))
            return self.option.parse(value) if self.option.parse else value
        except ValueError as error:
            raise UsageError(f"{self.flags[-1]} {quoted(str(value))}: give {error}.") from None


class OptionGroup(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Values are checked here, so that the command line, Python callers and model files obey the same rules."""

    section: ClassVar[str]  # the heading in --help
    commands: ClassVar[str]

    @classmethod
    @cache
    def declared(cls) -> tuple[Declared, ...]:
        annotated = ((name, get_args(cls.__annotations__[name])) for name in cls.__struct_fields__)
        return tuple(
            Declared(name, option, kind, cls.section, tuple((option.commands or cls.commands).split()))
            for name, (kind, option) in annotated
        )

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Pick out this group's options. None stands for an option that wasn't given."""
        given = ((each, value) for each in cls.declared() if (value := keywords.get(each.name)) is not None)
        return cls(**{each.name: each.from_python(value) for each, value in given})

    def __post_init__(self) -> None:
        for each in self.declared():
            if (each.option.parse or each.option.choices) and (value := getattr(self, each.name)) is not None:
                msgspec.structs.force_setattr(self, each.name, each.checked(value))

    def replace(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)

    def given(self) -> dict[str, Any]:
        """Return the options that differ from their defaults."""
        values = zip(self.__struct_fields__, msgspec.structs.astuple(self), self.__struct_defaults__, strict=True)
        return {name: value for name, value, default in values if value != default}


def require(holds: object, wanted: str) -> None:
    if not holds:
        raise ValueError(wanted)


def whole_number(least: int, most: int | None = None) -> Callable[[Any], int]:
    def parse(value: Any) -> int:
        text = str(value).strip().removeprefix("+")
        is_whole = text.isdecimal() and len(text) < 19
        wanted = f"a whole number, {least} or more" if most is None else f"a whole number from {least} to {most}"
        require(is_whole and least <= int(text) and (most is None or int(text) <= most), wanted)
        return int(text)

    return parse


def share(*, zero: bool = False, one: bool = False) -> Callable[[Any], float]:
    """Return a parser of fractions and percentages. The keywords say whether 0 and 1 are allowed."""

    def parse(value: Any) -> float:
        text = str(value).strip()
        try:
            found = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        except ValueError:
            found = -1.0
        is_allowed = 0 < found < 1 or (zero and found == 0) or (one and found == 1)
        require(is_allowed, "a share between 0 and 1, as a fraction or with %")
        return found

    return parse


def separator(value: Any) -> str:
    mark = _SEPARATOR_NAMES.get(str(value).lower(), str(value))
    is_usable = len(mark) == 1 and mark.isascii() and mark not in '"\r\n'
    require(is_usable, "one ASCII character other than a quote, or tab or space")
    return mark


def decimal_mark(value: Any) -> str:
    require(value in (".", ","), "'.' or ','")
    return str(value)


def thousands_mark(value: Any) -> str:
    mark = _SEPARATOR_NAMES.get(str(value), str(value))
    require(len(mark) <= 1 and not mark.isalnum() and mark not in ("+", "-"), "one mark that is not a sign or a digit")
    return mark


def comma_separated(value: Any) -> list[str]:
    """Return the items of `2,3`, or of a Python sequence."""
    return [str(item).strip() for item in (value if isinstance(value, list | tuple) else str(value).split(","))]
