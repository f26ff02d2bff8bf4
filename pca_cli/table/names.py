"""Finding columns by name, and the selector syntax of --cols, --exclude, --keep and --group-by."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from pca_cli.errors import PcaError, UsageError
from pca_cli.wording import counted, listing, quoted


def fold(name: str) -> str:
    """Return the name without its letter case, accent composition and kind of spaces."""
    if name.startswith(("'=", "'+", "'-", "'@")):  # as written to a CSV, so that it can't start a formula
        name = name[1:]
    if name.isascii():
        return name.lower()
    return unicodedata.normalize("NFC", name.casefold()).replace("\u00a0", " ")


def unique(names: Iterable[str]) -> tuple[list[str], list[str]]:
    """Give repeated names a suffix. Returns all the names, and those that were changed."""
    names = list(names)
    taken = set(names)
    renamed: list[str] = []
    if len(taken) < len(names):
        uses: dict[str, int] = {}
        for position, name in enumerate(names):
            uses[name] = uses.get(name, 0) + 1
            if uses[name] > 1:
                while f"{name}_{uses[name]}" in taken:
                    uses[name] += 1
                names[position] = f"{name}_{uses[name]}"
                taken.add(names[position])
                renamed.append(names[position])
    return names, renamed


class Names:
    """A table's column names, in which columns are found by name, range, position or pattern."""

    def __init__(self, names: Sequence[str], table: str, vectors: Mapping[str, range] | None = None) -> None:
        self.all = names
        self.table = table  # what has these columns, for messages
        self._vectors = {fold(name): positions for name, positions in (vectors or {}).items()}

    def __len__(self) -> int:
        return len(self.all)

    def find(self, name: str) -> int | None:
        if (position := self._exact.get(name)) is not None:
            return position
        fits = self._folded.get(fold(name.strip()), [])
        if len(fits) > 1:
            if name.strip() in self._exact:
                return self._exact[name.strip()]
            raise PcaError(
                f"{quoted(name)} fits several columns of {self.table}: "
                f"{listing([self.all[fit] for fit in fits])}.\nSpell it exactly as one of them."
            )
        return fits[0] if fits else None

    def position(self, name: str, error_prefix: str) -> int:
        if (position := self.find(name)) is None:
            raise self._absent(name, error_prefix)
        return position

    def positions(self, names: Iterable[str], error_prefix: str) -> list[int]:
        exact = self._exact
        return [exact[name] if name in exact else self.position(name, error_prefix) for name in names]

    def find_spelling(self, name: str) -> str | None:
        return None if (position := self.find(name)) is None else self.all[position]

    def spelling(self, name: str, error_prefix: str) -> str:
        """Return the name as the table spells it."""
        return self.all[self.position(name, error_prefix)]

    def select(self, selectors: Iterable[str], option: str) -> list[str]:
        return list(dict.fromkeys(self.select_in_order(selectors, option)))

    def select_in_order(self, selectors: Iterable[str], option: str) -> list[str]:
        """Return the columns that the selectors name, in their order. A column that is named twice comes twice."""
        chosen: list[int] = []
        for term in self._terms(selectors):
            if not (found := self._by_name(term, option) or self._by_position(term, option)):
                raise self._absent(term, option)
            chosen += found
        return [self.all[position] for position in chosen]

    def named_singly(self, selectors: Iterable[str]) -> set[str]:
        """Return the columns that a selector gives by their own name or position, and not in a range or a pattern."""
        single = (term for term in self._terms(selectors) if self.find(term) is not None or term.isdecimal())
        return {name for term in single for name in self.select([term], "")}

    def select_known(
        self, selectors: Iterable[str], option: str, by_position: bool = False
    ) -> tuple[list[str], list[str]]:
        """Return the columns that are chosen, and the terms that are left for a table that is yet to be made."""
        chosen, left = [], []
        for term in self._terms(selectors):
            found = self._by_name(term, option)
            if by_position and not found:
                found = self._by_position(term, option)
            chosen += [self.all[position] for position in found]
            if not found:
                left.append(term)
        return list(dict.fromkeys(chosen)), left

    @cached_property
    def _exact(self) -> dict[str, int]:
        return dict(zip(self.all, range(len(self.all)), strict=True))

    @cached_property
    def _folded(self) -> dict[str, list[int]]:
        folded: dict[str, list[int]] = {}
        for position, name in enumerate(self.all):
            folded.setdefault(fold(name), []).append(position)
        return folded

    def _terms(self, selectors: Iterable[str]) -> Iterator[str]:
        """Split at commas, except those inside a column's name."""
        for selector in selectors:
            pieces = selector.split(",")
            longest = 1 + max(name.count(",") for name in self.all) if len(pieces) > 1 else 1
            while pieces:
                spans = range(min(longest, len(pieces)), 1, -1)
                span = next((span for span in spans if self.find(",".join(pieces[:span])) is not None), 1)
                if (term := ",".join(pieces[:span]).strip()) or "," not in selector:
                    yield term
                del pieces[:span]

    def _by_name(self, term: str, option: str) -> Sequence[int]:
        if (position := self.find(term)) is not None:
            return [position]
        if fold(term) in self._vectors:
            return self._vectors[fold(term)]
        for first, last in _range_ends(term):
            start = self.find(first) if first else 0
            stop = self.find(last) if last else len(self) - 1
            if start is not None and stop is not None:
                return self._range(start, stop, term, option)
        if "*" in term or "?" in term:
            import fnmatch

            pattern = re.compile(fnmatch.translate(fold(term).replace("[", "[[]")))
            return [position for position, name in enumerate(self.all) if pattern.match(fold(name))]
        return []

    def _by_position(self, term: str, option: str) -> Sequence[int]:
        def number(text: str) -> int | None:
            is_position = text.isdecimal() and len(text) < 9 and 1 <= int(text) <= len(self)
            return int(text) - 1 if is_position and self.find(text) is None else None

        if (position := number(term)) is not None:
            return [position]
        for first, last in _range_ends(term):
            start, stop = number(first) if first else 0, number(last) if last else len(self) - 1
            if start is not None and stop is not None:
                return self._range(start, stop, term, option)
            unknown = [end for end in (first, last) if end and number(end) is None and self.find(end) is None]
            if not unknown:
                raise UsageError(
                    f"{option} {quoted(term)} has a name at one end and a position at the other.\n"
                    "Give two names, or two positions."
                )
            if term.count(":") == 1:
                raise self._absent(unknown[0], option)
        return []

    def _range(self, start: int, stop: int, term: str, option: str) -> range:
        if stop < start:
            raise PcaError(f"{option} {quoted(term)} runs backwards in {self.table}.\nSwap its two ends.")
        return range(start, stop + 1)

    def _absent(self, name: str, error_prefix: str) -> PcaError:
        import difflib

        close = difflib.get_close_matches(fold(name)[:100], list(self._folded)[:20_000], n=3)
        nearest = " or ".join(quoted(self.all[self._folded[match][0]]) for match in close)
        return PcaError(
            f"{error_prefix}: {self.table} has no column {quoted(name)}.\n"
            + (f"Did you mean {nearest}? " if close else "")
            + f"It has {counted(len(self), 'column')}: {listing(self.all, 20)}."
        )


def _range_ends(term: str) -> list[tuple[str, str]]:
    """List each way to read the term as first:last, since names may hold colons."""
    return [(term[:at].strip(), term[at + 1 :].strip()) for at, mark in enumerate(term) if mark == ":"]
