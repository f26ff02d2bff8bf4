"""Rows at the end of a table that are not data: totals and notes."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.errors import PcaError, quoted
from pca_cli.table.blocks import SourceBlock
from pca_cli.table.numbers import Floats, Mask
from pca_cli.table.sample import Form, Sample

_TOTALS = r"total\w*|sum|suma|summe|somme|gesamt\w*|insgesamt|totaal"
_TOTAL_LABEL = re.compile(rf"\b(?:{_TOTALS}|all)\b|合计|合計|итого", re.IGNORECASE)
# Stricter, because it is the only evidence: "All Saints" and "Total Wine & More" are ordinary rows.
_SUMMARY_LABEL = (
    r"(?i)\W*(?:(?:\w+ ){0,2}(?:(?:sub)?totals?|totale|totaal|sum|suma|summe|somme|(?:ins)?gesamt|mean|average|median)"
    r"(?: (?:general|général|of .*|for .*|all .*|\(.*|(?-i:[a-z]+)))?|(?-i:All(?: [a-z]+)?)|overall|合计|合計|итого)\W*"
)
_NOTE = r"(?i)[*#(©†]|(?:sources?|notes?|end|eof|fuente|quelle|generated|updated|exported)\b"
_YEAR_OR_DATE = re.compile(r"(?:19|20)[0-9]{2}(?:[0-9]{2}){0,2}")
_SUMMED_COLUMNS = 64  # a totals row shows itself in these


class Ending(NamedTuple):
    """The rows of a file so far: the last one that has numbers, and the sums of those above it."""

    place: str
    rows: int
    above: Floats
    last: Floats
    is_labelled: bool
    is_used: bool = True  # no filter dropped the last row
    notes_below: int = 0  # rows with no numbers
    is_dated: bool = False  # the last row starts with a year or a date that is written as a number
    note: tuple[str, str] | None = None  # the place and the text of the first note below it

    @classmethod
    def of(cls, block: SourceBlock, passing: Mask) -> "Ending | None":
        numbers, row = block.numbers, len(passing) - 1
        if row < 0 or not numbers.shape[1]:
            return None
        if np.isnan(numbers[row]).all():
            row = int(np.flatnonzero(~np.isnan(numbers).all(axis=1)).max(initial=-1))
        labels = block.texts[0] if block.texts and block.texts[0].dtype == pl.String else None
        below, note = len(passing) - row - 1, None
        if below and labels is not None:
            worded = labels.slice(row + 1).str.contains(r"\pL{2}").fill_null(False).to_numpy() & passing[row + 1 :]
            for at in np.flatnonzero(worded)[:1].tolist():
                note = block.origin.place(int(block.lines[row + 1 + at])), labels[row + 1 + at]
        if row < 0:
            return cls("", 0, np.zeros(0), np.zeros(0), False, notes_below=below, note=note)
        summed = numbers[: row + 1, :: -(-numbers.shape[1] // _SUMMED_COLUMNS)]
        with np.errstate(all="ignore"):
            if np.isnan(sums := summed[:row].sum(axis=0)).any():
                gappy = np.isnan(sums)
                cells = summed[:row, gappy]
                sums[gappy] = np.fmax(cells, 0).sum(axis=0) + np.fmin(cells, 0).sum(axis=0)  # faster than nansum
        is_dated = labels is not None and _YEAR_OR_DATE.fullmatch(labels[row] or "") is not None
        place, is_labelled = block.origin.place(int(block.lines[row])), has_total_label(block, row)
        return cls(place, row + 1, sums, summed[row].copy(), is_labelled, bool(passing[row]), below, is_dated, note)

    def after(self, earlier: "Ending | None") -> "Ending":
        if earlier is None or (self.rows and not earlier.rows):
            return self
        if not self.rows:
            return earlier._replace(notes_below=earlier.notes_below + self.notes_below, note=earlier.note or self.note)
        with np.errstate(all="ignore"):
            above = self.above + earlier.above + np.nan_to_num(earlier.last)
        return self._replace(rows=self.rows + earlier.rows + earlier.notes_below, above=above)

    def refuse_total(self, skip_footer: int | None) -> None:
        """Refuse a totals row, or notes in a column of years. With a footer given, a total must also be labelled."""
        if skip_footer == 0:
            return
        notes = (skip_footer or 0) + self.notes_below
        if self.is_used and (self.is_labelled or not skip_footer) and self._is_total():
            raise PcaError(
                f"{self.place}: this row is the total of the rows above it.\nLeave it out with "
                f"--skip-footer {notes + 1}, or keep it with --skip-footer 0."
            )
        if self.note and self.is_dated:
            raise PcaError(
                f"{self.note[0]}: {quoted(self.note[1])} is a note, not a row of the table.\n"
                f"Leave out the notes with --skip-footer {notes}."
            )

    @np.errstate(all="ignore")
    def _is_total(self) -> bool:
        telling = ~np.isnan(self.last) & ((self.above != 0) | (self.last != 0))
        # Published totals are often summed before rounding; without a label, only an exact match counts.
        tolerance = 5e-3 if self.is_labelled else 1e-9
        agreeing = np.count_nonzero(telling & (np.abs(self.last - self.above) <= tolerance * np.abs(self.last)))
        if self.is_labelled:
            return bool(self.rows > 2 and agreeing)
        # Among a few small whole numbers, a match in one column can be chance.
        is_no_chance = agreeing > 1 or self.rows > 10 or np.abs(self.last[telling]).max(initial=0) > 100
        return bool(self.rows > 3 and agreeing * 2 > np.count_nonzero(telling) and is_no_chance)


def count_footer_rows(last: Sample, head: Sample, is_short: Mask | None = None) -> int:
    """How many of the `last` rows, from the end, are notes or labelled summaries, and so not ordinary data.

    This is how a model's saved --skip-footer applies to a later table, whose first rows are `head`. `is_short` marks
    the rows that had too few cells and were padded.
    """
    for count, row in enumerate(reversed(range(last.rows))):
        worded = np.flatnonzero(last.forms[row] == Form.TEXT)
        texts = last.texts((row, worded[:10])).to_list()
        labels = zip(worded[:2].tolist(), texts, strict=False)
        # A label that recurs above, such as a grade of "Average", names a class.
        if any(re.fullmatch(_SUMMARY_LABEL, text) and (head.column(at) == text).sum() < 2 for at, text in labels):
            continue
        # A row whose sensors all failed has no numbers either, but its label is like those above it.
        has_numbers = (last.forms[row] >= Form.NUMBER).any()
        if has_numbers or not 0 < len(texts) <= 2 or not re.search(r"[^\W\d_]{3}", texts[0]):
            return count
        usual_length = np.median(head.column(int(worded[0])).str.len_chars().to_numpy()) if head.rows else 0
        is_sentence = texts[0].count(" ") >= 2 and len(texts[0]) > 1.5 * usual_length
        is_misplaced = len(texts) == 1 and (head.is_number[worded[0]] or (is_short is not None and is_short[row]))
        if not (is_sentence or is_misplaced or is_note(texts[0])):
            return count
    return last.rows


def is_note(text: str) -> bool:
    return re.match(_NOTE, text) is not None or ": " in text


def is_total_label(text: str | None) -> bool:
    return _TOTAL_LABEL.search(text or "") is not None


def has_total_label(block: SourceBlock, row: int) -> bool:
    return any(is_total_label(text[row]) for text in block.texts[:10] if text.dtype == pl.String)
