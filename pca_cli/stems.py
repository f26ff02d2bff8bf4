"""Shortening long names by dropping the words that they share, such as the question above a grid of items."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from pca_cli.wording import printable

_WORD = re.compile(r"[^\W_]+[\W_]*")  # with the spaces and punctuation that follow it
_SHORTEST_STEM, _FEWEST_SHARING = 12, 3
_MOST_NAMES, _MOST_WORDS = 200, 50  # that are searched for stems


def cut_to_length(names: Sequence[str], longest: int) -> list[str]:
    """Make the names printable and no longer than `longest`, dropping their stems before anything else."""
    return [printable(name, longest) for name in without_stems(names, lambda name: len(name) > longest)]


def without_stems(names: Sequence[str], is_too_long: Callable[[str], bool]) -> list[str]:
    """Replace the stem of each name that is too long with "…", in every name that has that stem.

    A stem is the run of words, anywhere in a name, whose loss saves the most characters among all the names.
    """
    distinct = list(dict.fromkeys(names))
    stems = _stems(distinct[:_MOST_NAMES], is_too_long)
    stem_of = {name: next((stem for stem in stems if stem in name), "") for name in distinct}
    short = {name: _replaced(name, stem, "…") for name, stem in stem_of.items()}
    # Two questions may be asked of the same items. Each of their stems then leaves a word that tells them apart.
    uses = Counter(short.values())
    rivals = {stem_of[name] for name in distinct if uses[short[name]] > 1}
    for name, stem in stem_of.items():
        if stem in rivals:
            own_words = (word for word in _WORD.findall(stem) if not any(word in other for other in rivals - {stem}))
            short[name] = _replaced(name, stem, f"…{next(own_words, stem).rstrip(' [(')}…")
    return [short[name] for name in names] if len(set(short.values())) == len(distinct) else list(names)


def _stems(names: Sequence[str], is_too_long: Callable[[str], bool]) -> list[str]:
    """Return the stems of the names that are too long, starting with the stem that saves the most."""
    if not (long_names := list(filter(is_too_long, names))):
        return []
    sharing = Counter(run for name in names for run in set(_runs(name)))
    fewest = min(_FEWEST_SHARING, max(len(names), 2))
    savings = {run: len(run) * (count - 1) for run, count in sharing.items() if count >= fewest}
    best = (max(filter(savings.__contains__, _runs(name)), key=savings.__getitem__, default="") for name in long_names)
    return sorted(dict.fromkeys(filter(None, best)), key=savings.__getitem__, reverse=True)


def _runs(name: str) -> Iterator[str]:
    """Yield each run of whole words that is long enough to be a stem. An opening bracket stays with what follows."""
    edges = [*(word.start() for word in _WORD.finditer(name)), len(name)][:_MOST_WORDS]
    return (name[start:end].rstrip("[(") for start, end in combinations(edges, 2) if end - start >= _SHORTEST_STEM)


def _replaced(name: str, stem: str, mark: str) -> str:
    return name if stem in ("", name) else name.replace(stem, mark, 1)
