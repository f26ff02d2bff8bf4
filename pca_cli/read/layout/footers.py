"""Rows at either end of a table that are not data: summaries and notes."""

import re
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.arrays import Mask
from pca_cli.errors import PcaError
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.formats.raw import Footer
from pca_cli.read.layout.summaries import Body, Candidate, count_summaries
from pca_cli.table.sample import Form, Sample
from pca_cli.table.source import SourceBlock
from pca_cli.values.dates import is_date
from pca_cli.values.labels import is_plain_note, is_plain_summary, may_be_note, statistic_named
from pca_cli.wording import counted, quoted

_SUMMED_COLUMNS = 64  # a summary shows itself in these
_TAIL_ROWS, _MOST_SUMMARIES = 300, 12


class Ending(NamedTuple):
    """The rows of a file so far, down to the last one that has numbers, and the notes below it."""

    table: Body | None
    last: tuple[Candidate, ...] = ()  # the last rows, as far up as they are labelled; or else the very last
    first: Candidate | None = None  # if it is labelled
    first_distance: int = 0  # from the header, if the format has one
    last_label: str = ""  # the first text cell of the last row
    notes_below: int = 0  # rows with no numbers
    note: tuple[str, str] | None = None  # the place and the text of the first of them

    @classmethod
    def of(cls, block: SourceBlock, passing: Mask) -> "Ending | None":
        """Return the ending of one block, or None if it is empty. `passing` marks the rows that no filter dropped."""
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
            return cls(None, notes_below=below, note=note)
        summed = numbers[: row + 1, :: -(-numbers.shape[1] // _SUMMED_COLUMNS)]
        counts = np.full(summed.shape[1], row + 1.0)
        with np.errstate(all="ignore"):
            if (gappy := np.isnan(sums := summed.sum(axis=0, dtype=np.float64))).any():
                cells = summed[:, gappy]
                sums[gappy] = np.fmax(cells, 0).sum(axis=0) + np.fmin(cells, 0).sum(axis=0)  # faster than nansum
                counts[gappy] -= np.isnan(cells).sum(axis=0)

        def candidate(at: int) -> Candidate:
            place = block.origin.place(int(block.lines[at]))
            return Candidate(place, summary_label(block, at), summed[at].astype(np.float64), bool(passing[at]))

        last, first = [candidate(row)], candidate(0)
        while last[0].label and len(last) < min(row + 1, _MOST_SUMMARIES) and summary_label(block, row - len(last)):
            last.insert(0, candidate(row - len(last)))
        return cls(
            Body(row + 1, sums, counts, summed[-_TAIL_ROWS:].astype(np.float64)),
            tuple(last),
            first if first.label and first.is_used else None,
            block.origin.header_row and int(block.lines[0]) - block.origin.header_row,
            "" if labels is None else labels[row] or "",
            below,
            note,
        )

    @np.errstate(all="ignore")
    def after(self, earlier: "Ending | None") -> "Ending":
        """Join this ending to that of the `earlier` rows."""
        if earlier is None:
            return self
        if (ours := self.table) is None:
            return earlier._replace(notes_below=earlier.notes_below + self.notes_below, note=earlier.note or self.note)
        if (theirs := earlier.table) is None:
            return self
        last = self.last
        if len(last) == ours.rows and last[0].label and earlier.last[0].label and not earlier.notes_below:
            last = (earlier.last + last)[-_MOST_SUMMARIES:]
        gap = np.full((min(earlier.notes_below, _TAIL_ROWS), len(ours.sums)), np.nan)
        table = Body(
            ours.rows + theirs.rows + earlier.notes_below,
            ours.sums + theirs.sums,
            ours.counts + theirs.counts,
            np.vstack((theirs.tail, gap, ours.tail))[-_TAIL_ROWS:],
        )
        return self._replace(table=table, last=last, first=earlier.first, first_distance=earlier.first_distance)

    def refuse_total(self, skip_footer: int | None) -> None:
        """Refuse summary rows and plain notes. With a footer given, a total must also be labelled."""
        if skip_footer == 0 or (table := self.table) is None:
            return
        notes = (skip_footer or 0) + self.notes_below
        count = count_summaries(self.last, table) if self.last[0].label or not skip_footer else 0
        if count and any(row.is_used for row in self.last[-count:]):
            top, them = self.last[-count], "it" if count == 1 else "them"
            what = f"this row is the {top.statistic} of" if count == 1 else f"the {count} rows from here summarise"
            raise PcaError(
                f"{top.place}: {what} the rows above {them}.\nLeave {them} out with "
                f"--skip-footer {notes + count}, or keep {them} with --skip-footer 0."
            )
        if (first := self.first) and first.statistic in ("total", "mean") and table.rows > len(self.last) + 1:
            below = table.without(first.values, is_last=False)
            bodies = accumulate((row.values for row in self.last[::-1] if row.label), Body.without, initial=below)
            if any(body.is_summarised_by(first) for body in bodies):
                fix = f"--skip-after-header {self.first_distance}" if self.first_distance else "--filter"
                raise PcaError(
                    f"{first.place}: this row is the {first.statistic} of the rows below it.\n"
                    f"Leave it out with {fix}, or keep it with --skip-footer 0."
                )
        if self.note and (is_date(self.last_label) or is_plain_note(self.note[1])):
            raise PcaError(
                f"{self.note[0]}: {quoted(self.note[1])} is a note, not a row of the table.\n"
                f"Leave out the notes with --skip-footer {notes}."
            )


def footer_rule(options: ReadOptions, detected: Detected) -> Footer:
    """Return what to skip at the end. A given --skip-footer is obeyed, but a model's never takes ordinary data."""
    if options.skip_footer is None and detected.footer_rows:
        return Footer(detected.footer_rows, _count_notes_and_summaries)
    return Footer(options.skip_footer or 0)


def footer_notes(footer: Footer, count: int | None) -> list[str]:
    """Describe what a model's footer rule skips. `count` is None if the end has yet to be read."""
    if footer.judge is not None and count is None:
        return [f"any notes or totals in the last {counted(footer.most_rows, 'row')} are skipped"]
    return [f"{counted(count, 'row')} of notes or totals skipped at the end"] if count else []


def _count_notes_and_summaries(last: Sample, head: Sample) -> int:
    """Count the `last` rows, from the end, that are notes or labelled summaries. `head` has the table's first rows."""
    # Max alone may be a person, but not beside Min or Mean.
    is_statistic = [statistic_named(label) not in (None, "total") for label in last.column(0)]
    for count, row in enumerate(reversed(range(last.rows))):
        if is_statistic[row] and sum(is_statistic[max(0, row - 1) : row + 2]) > 1 and last.column(0).is_unique()[row]:
            continue
        worded = np.flatnonzero(last.forms[row] == Form.TEXT)
        texts = last.texts((row, worded[:10])).to_list()
        labels = zip(worded[:2].tolist(), texts, strict=False)
        # A label that recurs above, such as a grade of "Average", names a class.
        if any(is_plain_summary(text) and (head.column(at) == text).sum() < 2 for at, text in labels):
            continue
        # A row whose sensors all failed has no numbers either, but its label is like those above it.
        has_numbers = (last.forms[row] >= Form.NUMBER).any()
        if has_numbers or not 0 < len(texts) <= 2 or not re.search(r"[^\W\d_]{3}", texts[0]):
            return count
        usual_length = np.median(head.column(int(worded[0])).str.len_chars().to_numpy()) if head.rows else 0
        is_sentence = texts[0].count(" ") >= 2 and len(texts[0]) > 1.5 * usual_length
        if not (is_sentence or may_be_note(texts[0]) or (len(texts) == 1 and head.is_number[worded[0]])):
            return count
    return last.rows


def summary_label(block: SourceBlock, row: int) -> str:
    """Return the row's cell that names a statistic, if any. A label that recurs, such as a grade, names a class."""
    for column in block.texts[:10]:
        statistic = statistic_named(text := column[row]) if column.dtype == pl.String else None
        if statistic and (statistic == "total" or (column == text).sum() == 1):
            return str(text)
    return ""
