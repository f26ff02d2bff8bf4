"""The rows that get drawn: a seeded sample that keeps the extremes, in memory that doesn't grow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.column_text import as_text, compact
from pca_cli.commands.common.scoring import ScoredBlock, row_names
from pca_cli.core.fit import Fit
from pca_cli.output.findings import Colour, Points, Shape
from pca_cli.table.dataset import Columns, take_rows
from pca_cli.table.numbers import Floats, Indices, Mask
from pca_cli.table.sample import Sample

SAMPLE_ROWS = 10_000
_EXTREMES = 20  # of T², of Q, and at each end of each axis
_MOST_CODES = 8  # whole numbers with no more values than this are classes, not amounts
_RANDOM_KEY, _PLACE, _T2, _Q, _SCORES = range(5)


@dataclass(frozen=True)
class Candidates:
    rows: int  # in the blocks that they were drawn from
    scored: int
    axes: Sequence[int]
    numbers: Floats  # a random key, the place, T², Q, the k scores, and the first columns' centred values
    texts: dict[str, pl.Series]

    def __add__(self, later: "Candidates") -> "Candidates":
        numbers = np.concatenate((self.numbers, later.numbers))
        numbers[len(self.numbers) :, _PLACE] += self.rows
        chosen = _worth_keeping(
            [numbers[:, at] for at in (_RANDOM_KEY, _T2, _Q, *(_SCORES + axis for axis in self.axes))]
        )
        texts = {
            role: compact(pl.concat([text, later.texts[role]]).gather(chosen)) for role, text in self.texts.items()
        }
        return Candidates(self.rows + later.rows, self.scored + later.scored, self.axes, numbers[chosen], texts)


class Sampler(NamedTuple):
    fit: Fit
    axes: Sequence[int]
    columns: Columns

    def gather(self, result: ScoredBlock, among: Mask | None = None) -> Candidates:
        block, scores, (t2, q, _) = result.block, result.scored.scores, result.scored.distances
        random_keys = np.random.default_rng(block.number).random(block.rows)
        scored = np.flatnonzero(~np.isnan(t2) if among is None else among)
        keys = [random_keys, t2, q, *(scores[:, axis] for axis in self.axes)]
        chosen = scored[_worth_keeping(keys if len(scored) == block.rows else [key[scored] for key in keys])]
        leading = [random_keys[chosen], chosen, t2[chosen], q[chosen]]
        numbers = np.column_stack(
            [*leading, take_rows(scores, chosen), take_rows(result.scored.centred[:, :2], chosen)]
        )
        picked, columns = block._replace(values=block.values[:, :0], gaps=None).take(chosen), self.columns
        roles = {"colour": columns.color or columns.label, "shape": columns.shape, "names": columns.annotate}
        texts = {role: compact(as_text(picked.column(name))) for role, name in roles.items() if name is not None}
        if columns.keys:
            texts["keys"] = pl.Series(row_names(picked, columns._replace(annotate=None)), dtype=pl.String)
        return Candidates(block.rows, len(scored), self.axes, numbers, texts)

    def points(self, sample: Candidates) -> Points:
        fit, columns, numbers = self.fit, self.columns, sample.numbers
        texts = {role: text.fill_null("") for role, text in sample.texts.items()}
        scores, centred = np.hsplit(numbers[:, _SCORES:], [fit.k])
        colour = columns.color or columns.label
        return Points(
            total=sample.scored,
            rows=numbers[:, _PLACE].astype(np.int64) + 1,
            scores=scores,
            t2=numbers[:, _T2],
            q=numbers[:, _Q] if fit.discards else None,
            original=centred + fit.scaling.origin[:2],
            scaled=centred / fit.scaling.scale[:2],
            reconstructed=fit.reconstruct(scores, slice(2)),
            colour=None if colour is None else Colour(colour, _colour_values(texts["colour"], colour == columns.label)),
            names=texts["names"].to_list() if "names" in texts else None,
            shape=None if columns.shape is None else Shape(columns.shape, texts["shape"].to_list()),
            keys=texts["keys"].to_list() if "keys" in texts else None,
        )


def _worth_keeping(keys: list[Floats]) -> Indices:
    """A random sample (the smallest random keys), plus the extremes."""
    random_keys, t2, q, *axes = keys
    if len(random_keys) <= SAMPLE_ROWS:
        return np.arange(len(random_keys))
    ends = [-t2, -q, *axes, *(-axis for axis in axes)]
    chosen, count = np.zeros(len(random_keys), np.bool_), SAMPLE_ROWS - _EXTREMES * len(ends)
    chosen[np.argpartition(random_keys, count)[:count]] = True
    for end in ends:
        chosen[np.argpartition(end, _EXTREMES)[:_EXTREMES]] = True
    return np.flatnonzero(chosen)


def _colour_values(texts: pl.Series, is_label: bool) -> Floats | list[str]:
    sample = Sample.of(texts, 1)
    if not is_label and sample.is_number[0] and not sample.zero_padded[0]:
        values = sample.values[:, 0]
        distinct = np.unique(values[~np.isnan(values)])
        if not (len(distinct) <= _MOST_CODES and len(distinct) * 2 < len(values) and not (distinct % 1).any()):
            return values
    return texts.to_list()
