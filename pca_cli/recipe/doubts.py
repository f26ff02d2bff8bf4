"""Doubts that any block may raise about a column, though the start of the file gave no cause for a stop."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import polars as pl
from msgspec import field

from pca_cli.arrays import Floats
from pca_cli.table.coded import CodedText
from pca_cli.table.counts import Count
from pca_cli.table.sample import TEXT, Form, Sample
from pca_cli.table.source import Source
from pca_cli.values.numbers import NumberFormat, matches, to_numbers
from pca_cli.values.text import as_text, number_text
from pca_cli.wording import argument, listing, quoted

Doubts = Counter[tuple[str, str]]  # how many blocks raised each doubt, by its sentence and its column

_FIRST_ROWS, _MOST_MARKS = 200, 4
_NO_ANSWER = (
    r"(?i)\b(?:(?:don.?t|do not|doesn.?t|does not|not) (?:know|sure|apply|applicable|asked|answered|stated|available)"
    r"|(?:can.?t|cannot) (?:say|choose)|no (?:answer|response|opinion|data)|unsure|refus\w*|declined|prefer not|unknown"
    r"|inapplicable|missing|skipped|dk|iap|n/?a|wei(?:ß|ss) nicht|keine angabe|no sabe|no contesta|ne sai[st] pas"
    r"|ns ?/ ?n[cr]|nsp|k\.a|non so|não sabe|weet niet)\b"
)
_NA_AS_CODE = (
    "NA counts as missing, as it does in the number columns, but here it could be a code, such as Namibia's. "
    'If it is a code, write it in quotes, as "NA". If it is missing, give --na NA.'
)


class DoubtCounts(Count, frozen=True):
    """The doubts that the blocks have raised."""

    doubts: Doubts = field(default_factory=Counter)


def warnings_of(doubts: Mapping[tuple[str, str], int]) -> list[str]:
    """Make one warning of each doubt, which names all its columns."""
    columns: dict[str, list[str]] = {}
    for sentence, column in doubts:
        columns.setdefault(sentence, []).append(column)
    return [f"In {listing(names, 5)}, {sentence}" for sentence, names in columns.items()]


def repeated_name_doubts(source: Source, used: Collection[str]) -> Doubts:
    """Doubt the used columns that share a name, which a model can tell apart only by their order."""
    sentence = (
        "several columns have one name, so the model knows them only by their order, and can't tell if a file swaps "
        "them. Give each column a name of its own."
    )
    used = set(used) if source.repeated_names else ()
    first_names = {name: name.rpartition("_")[0] for name in source.repeated_names}
    return Counter((sentence, first) for name, first in first_names.items() if name in used or first in used)


def marked_columns(sample: Sample, positions: Sequence[int]) -> list[int]:
    """Find the text columns that start with only a few words, such as ND, since numbers may yet follow."""
    head = sample.take_rows(slice(_FIRST_ROWS)).take_columns(positions)
    is_text = head.forms == Form.TEXT
    words = pl.DataFrame({"place": np.nonzero(is_text)[1], "word": head.texts(is_text)})
    marks = np.bincount(words.unique()["place"].to_numpy(), minlength=len(positions))
    has_hint = (marks == 1) & (np.isfinite(head.values).sum(axis=0) > 2)  # the reader has offered --na already
    return [positions[place] for place in np.flatnonzero((marks <= _MOST_MARKS) & ~has_hint).tolist()]


class Watch:
    """Looks through each block for cells that cast doubt on how their column is used."""

    def __init__(self, source: Source, fitted: Sequence[str], coded: Collection[str], left_out: Sequence[str]) -> None:
        """Watch the `fitted` columns, the `coded` ones, and those `left_out` for having begun without numbers."""
        sample, position = source.sample, source.columns.position
        self._marked = [name for name in left_out if sample.kinds[position(name, "")] == TEXT]
        self._country_codes = []
        if sample.uses_na and "NA" not in sample.na:
            self._country_codes = [name for name in coded if _has_place_codes(sample.column(position(name, "")))]
        self._non_answers = []
        if labels := source.declares.value_labels:
            self._non_answers = [
                (place, name, code, label)
                for place, name in enumerate(fitted)
                for code, label in labels.get(name, {}).items()
                if re.search(_NO_ANSWER, label)
            ]
        self.texts = [*self._marked, *self._country_codes]  # the columns that `doubts` needs as they were written

    def doubts(
        self, numbers: Floats, texts: Mapping[str, pl.Series], coded: Mapping[str, CodedText], marks: NumberFormat
    ) -> Doubts:
        """Return the doubts that one block raises."""
        found = self._late_numbers(texts, marks) if self._marked else []
        for name in self._country_codes:
            if ((as_text(texts[name]) == "NA") & coded[name].decoded().is_null()).any():
                found.append((_NA_AS_CODE, name))
        for place, name, code, label in self._non_answers:
            if (numbers[:, place] == code).any():
                text = number_text(pl.Series([float(code)]))[0]
                fix = f"If it means missing, give --na {argument(text)}."
                found.append((f"the code {text} is fitted as a number, but its label is {quoted(label)}. {fix}", name))
        return Counter(found)

    def _late_numbers(self, texts: Mapping[str, pl.Series], marks: NumberFormat) -> list[tuple[str, str]]:
        """Find the marked columns that now hold numbers."""
        sentence = (
            "most of the first rows hold text, so it is left out, but other rows hold numbers. To fit it, name it in "
            "--cols, with --na TEXT if the text means missing. To leave it out, name it in --exclude."
        )
        return [(sentence, name) for name in self._marked if _has_numbers(as_text(texts[name]), marks)]


def _has_numbers(cells: pl.Series, marks: NumberFormat) -> bool:
    """Say whether a column of words holds three or more different numbers."""
    # Digits and signs sort before the colon, and letters after it. This is far quicker to tell than a pattern.
    if (likely := cells.filter(cells < ":")).is_empty():
        return False
    numbers = to_numbers(likely.unique(), marks)[0]
    return len(np.unique(numbers[~np.isnan(numbers)])) > 2


def _has_place_codes(cells: pl.Series) -> bool:
    """Say whether most cells of a column are codes like those of countries, or of regions beside North America."""
    return 2 * int(matches(cells, "^(?:[A-Z]{2}|EMEA|APAC|LATAM|MENA)$").sum()) > len(cells)
