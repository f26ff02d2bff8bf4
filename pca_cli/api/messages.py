"""Rewording messages for Python callers, who give keywords where the command takes options."""

import re
import shlex
from functools import cache

from pca_cli.errors import UsageError
from pca_cli.options import Options
from pca_cli.options.declare import Declared, OptionGroup

_IN_DOUBLE_QUOTES = r'"[^"\n]*"'  # a user's text, which is left as it is
_FLAG = r"(?<![\w-])(?:--[a-z][a-z-]*|-[kom]\b)"
_VALUE = r"""(?:'[^'\n]*'|"'")+(?!\w)|(?!--)[^\s'"()]*[^\s'"(),.:;]"""
_LINKING_WORDS = ("and", "or", "to", "if", "too", "when", "as", "in", "for", "instead")
_END_OF_PHRASE = re.compile(rf"$|[,.:;)\n]| -| \(| (?:{'|'.join(_LINKING_WORDS)}) ")
_MENTION = re.compile(rf"{_IN_DOUBLE_QUOTES}|(?P<flag>{_FLAG})(?: (?P<value>{_VALUE}))?")
_REPEATED = re.compile(r"\b(\w+)=('[^']*')((?:,? \1='[^']*')+)")


def with_keywords(message: str) -> str:
    """Rewrite each option in a message as its keyword, so that `--missing drop` becomes `missing='drop'`."""
    message = _MENTION.sub(_as_keyword, message)
    message = re.sub(r"(=(?:'[^']*'|[\w.]+)) (?=\w+=)", r"\1, ", message)
    return _REPEATED.sub(lambda found: f"{found[1]}=[{found[2]}{found[3].replace(f'{found[1]}=', '')}]", message)


def _as_keyword(mention: re.Match[str]) -> str:
    flag, word = mention["flag"], mention["value"]
    if (declared := _options_by_flag().get(flag)) is None:
        return mention[0]
    rest = "" if word is None else f" {word}"
    if declared.option.metavar is None:
        return f"{declared.name}={flag == declared.flags[-1].partition('/')[0]}{rest}"
    if word is None or not _is_value(declared, word, mention.string[mention.end() :]):
        return f"`{declared.name}`{rest}"
    [text] = shlex.split(word)
    is_number = not declared.repeats and re.fullmatch(r"-?[0-9]+(?:\.[0-9]+)?|N", text)
    return f"{declared.name}={text if is_number else repr(text)}"


def _is_value(declared: Declared, word: str, following: str) -> bool:
    """Tell whether the word after an option is its value, and not the next word of the sentence."""
    if word.startswith("'") or word == "N":
        return True
    if declared.option.choices or declared.option.parse:
        try:
            declared.checked(word)
        except UsageError:
            return False
        return True
    return word not in _LINKING_WORDS and _END_OF_PHRASE.match(following) is not None


@cache
def _options_by_flag() -> dict[str, Declared]:
    groups: tuple[OptionGroup, ...] = Options()
    declared = [each for group in groups for each in group.declared() if each.option.in_python]
    return {flag: each for each in declared for pair in each.flags for flag in pair.split("/")}
