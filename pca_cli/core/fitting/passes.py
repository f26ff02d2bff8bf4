"""Passes over the rows that a fit uses, in the shapes that its routes need."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats, Mask
from pca_cli.core.gaps import Imputer
from pca_cli.core.moments import Moments, merged
from pca_cli.core.rows import Outcome, RowBlocks, Rows, concatenate
from pca_cli.core.scaling import Scaling

GATHERED_BYTES = 8 << 20  # rows or columns that are gathered for one matrix product


class RowRule(NamedTuple):
    """Which of a block's rows are fitted, and how their gaps are filled."""

    is_outlying: Callable[[Floats], Mask] | None = None
    imputer: Imputer | None = None  # with one, the values come out centred on its mean

    def keeps(self, rows: Rows) -> Mask:
        keep = np.ones(len(rows.values), np.bool_) if rows.weights is None else rows.weights > 0
        return keep if self.is_outlying is None else keep & ~self.is_outlying(rows.values)

    def apply(self, rows: Rows) -> Rows:
        if rows.weights is not None or self.is_outlying is not None:
            rows = rows.where(self.keeps(rows))
        return rows if self.imputer is None else rows._replace(values=self.imputer.centre_and_fill(rows.values))

    def run(self, work: Callable[[Rows], Outcome], rows: Rows) -> Outcome:
        return work(self.apply(rows))


class FittedRows(NamedTuple):
    """A table, seen through a rule."""

    table: RowBlocks
    rule: RowRule = RowRule()
    on_pass: Callable[[], None] = lambda: None

    def map(self, work: Callable[[Rows], Outcome]) -> Iterator[Outcome]:
        """Run `work` on the fitted rows of each block. A block may be empty."""
        self.on_pass()
        return self.table.map(partial(self.rule.run, work))

    def blocks(self) -> Iterator[Rows]:
        self.on_pass()
        return map(self.rule.apply, self.table.local().blocks())

    def without_imputing(self) -> "FittedRows":
        return self._replace(rule=self.rule._replace(imputer=None))

    def measure(self, with_products: bool = True) -> Moments | None:
        moments = merged(self.map(partial(Moments.of, with_products=with_products)))
        if moments is None or self.rule.imputer is None:
            return moments
        scaling = self.rule.imputer.scaling
        return moments._replace(origin=scaling.origin, offset=scaling.offset + moments.origin + moments.offset)


class CentredRows:
    """The fitted rows less the origin, each times the root of its weight. A gap that no imputer fills is the mean."""

    def __init__(self, rows: FittedRows, scaling: Scaling, has_gaps: bool) -> None:
        self._rows = rows
        self._width = len(scaling.origin)
        if (imputer := rows.rule.imputer) is not None:
            shift = (scaling.origin - imputer.scaling.origin) + (scaling.offset - imputer.scaling.offset)
            scaling = scaling._replace(origin=shift, offset=np.zeros(self._width))
        self._centre = partial(_centred, scaling, has_gaps)

    def total(self, work: Callable[[Floats], Floats], result_bytes: int) -> Floats:
        """Add up the results of `work` over blocks of rows."""
        centre = self._centre
        if result_bytes <= GATHERED_BYTES // 2:
            results = self._rows.map(lambda rows: work(centre(rows)))
        else:
            # A large result is made from many blocks at once, with the cores sharing each product.
            results = map(work, self._gathered(max(GATHERED_BYTES, result_bytes // 2)))
        total = next(results)
        for result in results:
            total += result
        return total

    def by_columns(self, work: Callable[[slice, Floats], Floats], result_bytes: int) -> Iterator[Floats]:
        """Run `work` on every row, a few columns at a time, and yield the results. It may overwrite each block."""
        self._rows.on_pass()
        table, rule = self._rows.table.local(), self._rows.rule
        # What needs a whole row is worked out first. It is small beside the n × n matrix that these blocks make.
        keeps = list(table.map(rule.keeps) if rule.is_outlying else map(rule.keeps, table.blocks()))
        imputer, row_count = rule.imputer, sum(map(np.count_nonzero, keeps))
        if imputer is not None:
            coefficients = np.concatenate(list(table.map(lambda rows: imputer.coefficients(rows.values))))
            coefficients = coefficients[np.concatenate(keeps)]
        step = max(GATHERED_BYTES // (8 * row_count), row_count // 4, 1)

        def run(start: int) -> Floats:
            columns = slice(start, min(start + step, self._width))
            gathered, used = np.empty((row_count, columns.stop - start)), 0
            for block, keep in zip(table.blocks(columns), keeps, strict=True):
                values, weights = block.where(keep)
                place, used = slice(used, used + len(values)), used + len(values)
                if imputer is not None:
                    estimates = imputer.estimates(coefficients[place], columns)
                    values = np.where(np.isnan(values), estimates, imputer.scaling.centre(values, columns))
                self._centre(Rows(values, weights), columns, gathered[place])
            return work(columns, gathered)

        # A large result is made once at a time, with the cores sharing each product.
        starts = range(0, self._width, step)
        return table.in_parallel(run, starts) if result_bytes <= GATHERED_BYTES else map(run, starts)

    def _gathered(self, size: int) -> Iterator[Floats]:
        """Yield blocks of about `size` bytes. The blocks share a buffer, so use each before asking for the next."""
        gathered, used = np.empty((max(1, size // (8 * self._width)), self._width)), 0
        for rows in self._rows.blocks():
            start = 0
            while start < len(rows.values):
                count = min(len(rows.values) - start, len(gathered) - used)
                self._centre(rows.between(start, start + count), out=gathered[used : used + count])
                start, used = start + count, used + count
                if used == len(gathered):
                    yield gathered
                    used = 0
        if used:
            yield gathered[:used]


def first_rows(rows: FittedRows, most: int) -> Rows:
    """Copy the first fitted rows, with their gaps still open."""
    blocks, count = [], 0
    for block in rows.without_imputing().map(lambda block: block.between(0, most)):
        blocks.append(block)
        if (count := count + len(block.values)) >= most:
            break
    return concatenate(blocks).between(0, most)


def _centred(
    scaling: Scaling, has_gaps: bool, rows: Rows, columns: slice = slice(None), out: Floats | None = None
) -> Floats:
    centred = scaling.centre(rows.values, columns, out)
    if has_gaps:
        scaling.fill_with_means(centred, columns)
    if rows.weights is not None:
        centred *= np.sqrt(rows.weights)[:, None]
    return centred
