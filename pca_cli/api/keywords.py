"""A function's keywords and their documentation, derived from the declared options."""

import inspect
import textwrap
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pca_cli.options import options_of
from pca_cli.options.declare import Declared

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def keywords_of(command: str) -> dict[str, Declared]:
    return {each.name: each for each in options_of(command) if each.option.in_python}


def takes_options(function: Function) -> Function:
    """Spell out `**options` as the keywords of the command of the same name, in the signature and the docstring."""
    keywords, signature = keywords_of(function.__name__), inspect.signature(function)
    positional = list(signature.parameters.values())[:-1]
    named = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in keywords]
    function.__signature__ = signature.replace(parameters=[*positional, *named])  # type: ignore[attr-defined]
    function.__doc__ = with_parameters(function.__doc__, list(keywords.values()))
    return function


def with_parameters(docstring: str | None, keywords: list[Declared]) -> str:
    """Replace the line `{options}` with an entry for each keyword."""
    entries = [
        f"{each.name} : {_kind(each)}, optional\n{textwrap.indent(textwrap.fill(each.option.help, 100), '    ')}"
        for each in keywords
    ]
    return inspect.cleandoc(docstring or "").replace("{options}", "\n".join(entries))


def _kind(declared: Declared) -> str:
    option = declared.option
    if option.choices:
        return "{" + ", ".join(map(repr, option.choices)) + "}"
    if option.metavar is None:
        return "bool"
    if option.is_path:
        return "path"
    return f"{option.metavar} or a list of them" if declared.repeats else option.metavar
