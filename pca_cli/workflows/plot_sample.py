"""The rows that get drawn: a seeded sample that keeps the extremes, in memory that doesn't grow."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.column_text import as_text, compact
from pca_cli.core.fit import Distances, Fit
from pca_cli.options import Detected, ReadOptions
from pca_cli.output.findings import Colour, Points
from pca_cli.table.numbers import Floats, Indices, NumberFormat, to_numbers
from pca_cli.table.rows import Rows, rows_of
from pca_cli.table.sample import Sample

SAMPLE_ROWS = 10_000
_EXTREMES = 20  # of T², of Q, and at each end of each axis
_MOST_CODES = 8  # whole numbers with no more values than this are classes, not amounts
_LOT, _PLACE, _T2, _Q, _SCORES = range(5)


class Candidates(NamedTuple):
    rows: int  # in the blocks that they were drawn from
    scored: int
    numbers: Floats  # a random lot, the place, T², Q, the k scores, and the first columns' centred values
    texts: list[pl.Series]


class Sampler(NamedTuple):
    fit: Fit
    axes: Sequence[int]
    carried: Sequence[int]  # the columns for --color and --annotate, where given

    def draw(self, rows: Rows, number: int, centred: Floats, scores: Floats, distances: Distances) -> Candidates:
        count = len(scores)
        lots = np.random.default_rng(number).random(count)
        scored = np.flatnonzero(~np.isnan(distances.t2))
        keys = [lots, distances.t2, distances.q, *(scores[:, axis] for axis in self.axes)]
        chosen = scored[_worth_keeping(keys if len(scored) == count else [key[scored] for key in keys])]
        leading = [lots[chosen], chosen, distances.t2[chosen], distances.q[chosen]]
        numbers = np.column_stack([*leading, rows_of(scores, chosen), rows_of(centred[:, :2], chosen)])
        return Candidates(
            count,
            len(scored),
            numbers,
            [compact(as_text(rows.carried[at].gather(chosen))) for at in self.carried],
        )

    def merge(self, first: Candidates | None, second: Candidates) -> Candidates:
        if first is None:
            return second
        numbers = np.concatenate((first.numbers, second.numbers))
        numbers[len(first.numbers) :, _PLACE] += first.rows
        chosen = _worth_keeping([numbers[:, at] for at in (_LOT, _T2, _Q, *(_SCORES + axis for axis in self.axes))])
        texts = [compact(pl.concat(pair).gather(chosen)) for pair in zip(first.texts, second.texts, strict=True)]
        return Candidates(first.rows + second.rows, first.scored + second.scored, numbers[chosen], texts)

    def points(self, sample: Candidates, colour: str | None, is_label: bool, annotated: bool) -> Points:
        fit, numbers, texts = self.fit, sample.numbers, [text.fill_null("") for text in sample.texts]
        scores, centred = np.hsplit(numbers[:, _SCORES:], [fit.k])
        return Points(
            total=sample.scored,
            rows=numbers[:, _PLACE].astype(np.int64) + 1,
            scores=scores,
            t2=numbers[:, _T2],
            q=numbers[:, _Q] if fit.discards else None,
            original=centred + fit.scaling.origin[:2],
            scaled=centred / fit.scaling.scale[:2],
            reconstructed=fit.reconstruct(scores, slice(2)),
            colour=None if colour is None else Colour(colour, _colour_values(texts[0], is_label)),
            names=texts[-1].to_list() if annotated else None,
        )


def _worth_keeping(keys: list[Floats]) -> Indices:
    """The rows with the lowest lots, and those at the ends of the other keys."""
    lots, t2, q, *axes = keys
    if len(lots) <= SAMPLE_ROWS:
        return np.arange(len(lots))
    ends = [-t2, -q, *axes, *(-axis for axis in axes)]
    chosen = np.zeros(len(lots), np.bool_)
    chosen[np.argpartition(lots, SAMPLE_ROWS - _EXTREMES * len(ends))[: SAMPLE_ROWS - _EXTREMES * len(ends)]] = True
    for end in ends:
        chosen[np.argpartition(end, _EXTREMES)[:_EXTREMES]] = True
    return np.flatnonzero(chosen)


def _colour_values(texts: pl.Series, is_label: bool) -> Floats | list[str]:
    sample = Sample.of(texts, 1, ())
    if not is_label and sample.is_number[0] and not sample.zero_padded[0]:
        marks = sample.number_format(ReadOptions(), Detected(), [0])
        values, bad = to_numbers(texts, NumberFormat(marks.decimal or ",", marks.thousands))
        distinct = np.unique(values[~np.isnan(values)])
        is_codes = len(distinct) <= _MOST_CODES and len(distinct) * 2 < len(values) and not (distinct % 1).any()
        if not len(bad) and not is_codes:
            return values
    return texts.to_list()
