"""--vst: DESeq2's variance-stabilising transformation of counts."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from pca_cli.arrays import Floats, Indices
from pca_cli.core.dispersion import Trend, fit_trend, gene_dispersions, genes_for_trend
from pca_cli.core.rows import take_rows
from pca_cli.engine.dataset import Dataset
from pca_cli.engine.ledger import Ledger
from pca_cli.engine.stream import Stream
from pca_cli.errors import PcaError
from pca_cli.options import PrepareOptions
from pca_cli.recipe.steps.size_factors import is_sound_reference, learn_reference, size_factors
from pca_cli.recipe.steps.step import PreparingStep, require_sound
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns
from pca_cli.table.counts import Count
from pca_cli.wording import counted

_MOST_TREND_ROWS = 2_000  # so that memory doesn't grow with the rows
_WITHOUT_VST = "Use --row-norm cpm --log in place of --vst."


class RowsWithoutCounts(Count, frozen=True):
    """The rows that have no size factor."""

    rows: int = 0


class Vst(PreparingStep, frozen=True, tag="vst"):
    is_reversible = True

    reference: Floats  # the log of the geometric mean of each of `positive_columns`
    positive_columns: Sequence[int]  # those with no zero count in training
    asymptote: float  # as in `Trend`
    extra: float

    @classmethod
    def fit(cls, dataset: Dataset, options: PrepareOptions) -> Self | None:
        if not options.vst:
            return None
        checked = dataset.then(partial(_with_only_counts, dataset.columns.fitted))
        reference, positive = learn_reference(checked, "--vst", _WITHOUT_VST)
        return cls(reference, positive, *_learn_trend(dataset, reference, positive))

    def keywords(self) -> dict[str, Any]:
        return {"vst": True}

    def output_columns(self, columns: Columns) -> Columns:
        require_sound(is_sound_reference(self.reference, self.positive_columns, len(columns.fitted)))
        require_sound(self.asymptote > 0 and self.extra >= 0)
        return columns

    def attach(self, rows: Stream) -> Stream:
        return super().attach(rows.then(partial(_with_only_counts, rows.columns.fitted)))

    def apply(self, block: Block) -> Block:
        factors = size_factors(block.values, self.reference, self.positive_columns)
        if lacking := int(np.count_nonzero(np.isnan(factors))):
            block = block.with_gaps_marked().counting(RowsWithoutCounts(lacking))
        return block._replace(values=Trend(self.asymptote, self.extra).stabilise(block.values / factors[:, None]))

    @np.errstate(all="ignore")
    def invert(self, block: Block) -> Block:
        return block._replace(values=Trend(self.asymptote, self.extra).counts(block.values))

    def describe(self) -> list[str]:
        return [
            "--vst: counts are divided by their row's size factor, and their variance is stabilised "
            f"(dispersion {self.asymptote:.5g} + {self.extra:.5g} / mean)"
        ]

    def what_is_lost(self) -> str:
        return "The scores don't hold the size factors of --vst, so these are normalised counts."

    def warnings(self, ledger: Ledger) -> list[str]:
        if not (count := ledger.total(RowsWithoutCounts).rows):
            return []
        return [f"--vst has no result for {counted(count, 'row')}, with no count in any column that sets size factors."]


def _with_only_counts(names: Sequence[str], block: Block) -> Block:
    """Return the block as it is, or stop at its first value that is not a count."""
    is_wrong = np.floor(block.values) < block.values
    is_wrong |= block.values < 0
    if not is_wrong.any():
        return block
    row, column = np.argwhere(is_wrong)[0]
    value = block.values[row, column]
    if value < 0:
        fix = "If it stands for a missing value, name it with --na. Values that are already logarithms need no --vst."
    else:
        fix = "Round estimated counts first. For normalised values, such as TPM, use --log-base 2 in place of --vst."
    raise PcaError(
        f"{block.origin.place(int(block.lines[row]), names[column])}: {value:.15g} is not a count, and --vst needs "
        f"whole numbers from 0 up.\n{fix}"
    )


def _learn_trend(dataset: Dataset, reference: Floats, positive: Sequence[int]) -> Trend:
    """Take one pass to choose genes by their means, and another to estimate how those genes vary."""
    means, factors, stride = _means_and_factors(dataset, reference, positive)
    seen, chosen = 0, []
    for found in dataset.map(partial(_counts_of, genes_for_trend(means))):
        chosen.append(found[-seen % stride :: stride].copy())
        seen += len(found)
    factors, counts = factors[~np.isnan(factors)], np.concatenate(chosen)[~np.isnan(factors)]
    counts = counts[:, counts.any(axis=0)]
    dispersions = gene_dispersions(counts, factors)
    if not dispersions.any():
        raise PcaError(f"--vst found no complete column that varies more than Poisson noise does.\n{_WITHOUT_VST}")
    if (trend := fit_trend(1 / factors @ counts / len(factors), dispersions)) is not None:
        return trend
    dataset.warn(
        "--vst: the dispersions don't fall steadily as the counts rise, so their mean is used for every column. "
        "DESeq2 would fit a local regression here, and its values would differ."
    )
    return Trend(float(dispersions[dispersions > 0].mean()), 0.0)


def _means_and_factors(dataset: Dataset, reference: Floats, positive: Sequence[int]) -> tuple[Floats, Floats, int]:
    """Return the columns' normalised means, and the size factors of every so many training rows, with that stride."""
    sums, factors, stride, seen, rows = np.zeros(len(dataset.columns.fitted)), np.empty(0), 1, 0, 0
    for found, block_sums in dataset.map(partial(_factors_and_sums, reference, positive)):
        sums += block_sums
        factors = np.append(factors, found[-seen % stride :: stride])
        seen, rows = seen + len(found), rows + int(np.count_nonzero(~np.isnan(found)))
        while len(factors) > _MOST_TREND_ROWS:
            factors, stride = factors[::2], 2 * stride
    if np.count_nonzero(~np.isnan(factors)) < 2:
        raise PcaError("--vst needs 2 rows with counts or more.\nAdd more samples.")
    return sums / rows, factors, stride


def _factors_and_sums(reference: Floats, positive: Sequence[int], block: Block) -> tuple[Floats, Floats]:
    """Return the size factors, and each column's normalised sum. A column with a gap gets NaN, and is never chosen."""
    counts = block.training_rows()[0]
    factors = size_factors(counts, reference, positive)
    is_usable = ~np.isnan(factors)
    return factors, 1 / factors[is_usable] @ (counts if is_usable.all() else take_rows(counts, is_usable))


def _counts_of(genes: Indices, block: Block) -> Floats:
    return block._replace(values=block.values[:, genes]).training_rows()[0]
