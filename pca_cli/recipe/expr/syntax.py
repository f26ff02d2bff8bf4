"""The grammar of --derive and --filter: pandas' query syntax, parsed into a tree and never executed.

Python's own parser won't do: it binds & tighter than <, rewrites names such as Nº, and overflows on deep input.
"""

import re
from typing import Any, NamedTuple

from pca_cli.errors import UsageError
from pca_cli.table import sizes
from pca_cli.wording import printable, quoted

_TOKEN = r"""(?xs)\s*(?:
      (?P<number>(?:[0-9]+(?:_[0-9]+)*\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![^\s()\[\],<>=!&|~+*/%-]))
    | (?P<string>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
    | `(?P<ticked>(?:[^`]|``)*)`
    | (?P<symbol>\*\*|//|[<>=!]=|not\s+in\b|(?:and|or|not|in)\b|[-+*/%<>&|~()\[\],])
    | (?P<word>(?![0-9])(?:\w|[^\x00-\x7f\s‘’“”])+)
    | (?P<other>\S)
    )"""
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
_OR, _AND, _NOT, _COMPARE, _SUM, _PRODUCT, _SIGN, _POWER = range(8)
_BINARY = {
    **dict.fromkeys(("or", "|"), (_OR, "or")),
    **dict.fromkeys(("and", "&"), (_AND, "and")),
    **dict.fromkeys(("==", "!=", "<", "<=", ">", ">=", "in", "not in"), (_COMPARE, "compare")),
    **dict.fromkeys(("+", "-"), (_SUM, "arithmetic")),
    **dict.fromkeys(("*", "/", "//", "%"), (_PRODUCT, "arithmetic")),
    "**": (_POWER, "arithmetic"),
}
_PREFIX = {"not": (_NOT, "not"), "~": (_SIGN, "not"), "-": (_SIGN, "negate"), "+": (_SIGN, "plus")}
_HINTS = {
    **dict.fromkeys(("AND", "OR", "NOT", "IN"), "Write it in lower case."),
    "=": "To compare, write ==.",
    ".": "There are no methods: write contains(name, 'x') or isna(x). Put backticks around a name with a point.",
    **dict.fromkeys("'\"`", "It is never closed."),
    **dict.fromkeys("‘’“”", "Use straight quotes."),
}


class Node(NamedTuple):
    """A node of the tree. `kind` is literal, name, list, call, not, negate, plus, and, or, compare or arithmetic.

    A run of operators of one precedence is one node, with the operators as its value, so a long sum isn't deep.
    """

    kind: str
    value: Any
    children: tuple["Node", ...]
    text: str
    depth: int

    def names(self) -> list[str]:
        """List the columns that the expression refers to."""
        return [self.value] if self.kind == "name" else [name for child in self.children for name in child.names()]


class _Token(NamedTuple):
    kind: str
    value: str
    start: int
    end: int


def parse(text: str, option: str) -> Node:
    if len(text) > sizes.MAX_EXPRESSION_LENGTH:
        raise UsageError(
            f"{option}: the expression has {len(text):,} characters, over the limit of {sizes.MAX_EXPRESSION_LENGTH:,}."
        )
    return _Parser(text, option).whole()


def parse_assignment(text: str) -> tuple[str, Node]:
    found = re.match(r"\s*(?:`((?:[^`]|``)+)`\s*|([^=`<>!]+))=(?!=)", text)
    if not found or not (name := (found[1] or found[2]).replace("``", "`").strip()):
        raise UsageError(f"--derive {quoted(text)}: write it as 'NAME = EXPRESSION'.")
    return name, parse(text[found.end() :].strip(), "--derive")


class _Parser:
    def __init__(self, text: str, option: str) -> None:
        self._text, self._option = text, option
        self._tokens = [
            _Token(
                found.lastgroup or "",
                found[found.lastgroup or 0],
                found.end() - len(found[0].lstrip()),
                found.end(),
            )
            for found in re.finditer(_TOKEN, text.rstrip())
        ]
        self._tokens.append(_Token("end", "", len(text), len(text)))
        self._at = 0

    def whole(self) -> Node:
        node = self._expression(_OR, 0)
        if self._tokens[self._at].kind != "end":
            raise self._unexpected()
        return node

    def _expression(self, weakest: int, nesting: int) -> Node:
        self._refuse_depth(nesting)
        start = self._tokens[self._at].start
        node = self._operand(nesting)
        while (binary := _BINARY.get(self._symbol())) and binary[0] >= weakest:
            level, kind = binary
            operators, operands = [], [node]
            while _BINARY.get(self._symbol()) == binary:
                operators.append(self._symbol())
                self._at += 1
                if level == _POWER:  # which binds from the right, and takes a signed exponent
                    operands.append(self._expression(_SIGN, nesting + 1))
                else:
                    operands.append(self._expression(level + 1, nesting))
            node = self._node(kind, tuple(operators), operands, start)
        return node

    def _operand(self, nesting: int) -> Node:
        token, symbol = self._tokens[self._at], self._symbol()
        if token.kind in ("end", "other") or (symbol and symbol not in (*_PREFIX, "(", "[")):
            raise self._unexpected()
        self._at += 1
        if symbol in _PREFIX:
            level, kind = _PREFIX[symbol]
            return self._node(kind, None, [self._expression(level, nesting + 1)], token.start)
        if symbol:
            items = self._items(")" if symbol == "(" else "]", nesting)
            if symbol == "(" and len(items) == 1 and self._tokens[self._at - 2].value != ",":
                return items[0]
            return self._node("list", None, items, token.start)
        if token.kind == "word" and self._symbol() == "(":
            self._at += 1
            return self._node("call", token.value, self._items(")", nesting), token.start)
        literal: Any
        if token.kind == "number":
            literal = float(token.value)
        elif token.kind == "string":
            literal = re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[0]), token.value[1:-1])
        elif token.kind == "word" and token.value in ("True", "False"):
            literal = token.value == "True"
        else:
            return self._node("name", token.value.replace("``", "`"), [], token.start)
        return self._node("literal", literal, [], token.start)

    def _items(self, closer: str, nesting: int) -> list[Node]:
        items = []
        while self._symbol() != closer:
            items.append(self._expression(_OR, nesting + 1))
            if self._symbol() not in (",", closer):
                raise self._unexpected()
            if self._symbol() == ",":
                self._at += 1
        self._at += 1
        return items

    def _symbol(self) -> str:
        token = self._tokens[self._at]
        return " ".join(token.value.split()) if token.kind == "symbol" else ""

    def _node(self, kind: str, value: Any, children: list[Node], start: int) -> Node:
        depth = max((child.depth + 1 for child in children), default=0)
        self._refuse_depth(depth)
        return Node(kind, value, tuple(children), self._text[start : self._tokens[self._at - 1].end], depth)

    def _refuse_depth(self, depth: int) -> None:
        if depth > sizes.MAX_EXPRESSION_DEPTH:
            raise UsageError(
                f"{self._option}: the expression is nested more than {sizes.MAX_EXPRESSION_DEPTH} deep, "
                "which is the limit."
            )

    def _unexpected(self) -> UsageError:
        token, place = self._tokens[self._at], f"{self._option} {quoted(self._text)}"
        if token.kind == "end":
            return UsageError(f"{place}: the expression ends too soon.\nIs a value or a bracket missing?")
        hint = _HINTS.get(token.value) if token.kind in ("other", "word") else None
        return UsageError(
            f"{place}: didn't expect {printable(self._text[token.start :], 20)} at character {token.start + 1}.\n"
            + (hint or "Put quotes around text, and backticks around a name with spaces or signs: `Long jump`.")
        )
