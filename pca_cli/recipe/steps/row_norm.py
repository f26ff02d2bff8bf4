"""--row-norm: take each row's overall size out, so that its shape is what gets compared."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.engine.dataset import Dataset
from pca_cli.engine.ledger import Ledger
from pca_cli.engine.stream import Stream
from pca_cli.errors import PcaError
from pca_cli.options import PrepareOptions
from pca_cli.options.shaping import LogBase
from pca_cli.recipe.steps.log import LOG_OF_BASE
from pca_cli.recipe.steps.size_factors import is_sound_reference, learn_reference, size_factors
from pca_cli.recipe.steps.step import PreparingStep, require_sound
from pca_cli.table.block import Block, has_nan
from pca_cli.table.columns import Columns
from pca_cli.table.counts import Count
from pca_cli.wording import counted

_FLAT = 1e-14  # a divisor this small, relative to the row's values, is only rounding
_MEANINGS = {
    "sum": "each row is divided by its sum",
    "cpm": "each row is scaled to a sum of one million",
    "l2": "each row is divided by its length",
    "snv": "each row is standardised",
    "size-factors": "each row is divided by its median ratio to the columns' geometric means",
    "hellinger": "each value becomes the square root of its share of its row",
    "clr": "each row becomes its centred log-ratios",
    "msc": "each row's offset and slope against the mean training row are taken out",
}


class UndefinedNorms(Count, frozen=True):
    """The rows that can't be normalised."""

    rows: int = 0


class RowNorm(PreparingStep, frozen=True, tag="row_norm"):
    method: str
    # For msc, the mean training row. For size-factors, the log of the geometric mean of each of `positive_columns`.
    reference: Floats | None = None
    positive_columns: Sequence[int] = ()  # those with no zero count in training
    offset: float = 0.0  # for clr, as is the base
    base: LogBase = "e"

    @classmethod
    def fit(cls, dataset: Dataset, options: PrepareOptions) -> Self | None:
        if options.row_norm == "clr":
            return cls("clr", offset=options.log_offset or 0.0, base=options.log_base or "e")
        if options.row_norm == "msc":
            return cls("msc", _mean_row(dataset))
        if options.row_norm == "size-factors":
            return cls("size-factors", *learn_reference(dataset, "--row-norm size-factors", "Use --row-norm cpm."))
        return None if options.row_norm is None else cls(options.row_norm)

    def output_columns(self, columns: Columns) -> Columns:
        if self.method == "size-factors":
            is_sound = is_sound_reference(self.reference, self.positive_columns, len(columns.fitted))
        else:
            learned = () if self.reference is None else self.reference.shape
            is_sound = learned == ((len(columns.fitted),) if self.method == "msc" else ())
        require_sound(is_sound and self.method in _MEANINGS)
        return columns

    def keywords(self) -> dict[str, Any]:
        logarithm = {"log_base": self.base, "log_offset": self.offset} if self.method == "clr" else {}
        return {"row_norm": self.method, **logarithm}

    def attach(self, rows: Stream) -> Stream:
        if self.method == "hellinger":
            rows = rows.then(partial(_without_negatives, rows.columns.fitted))
        # Dividing by the lengths again in each pass is quicker than storing a large table of embeddings.
        return rows.then(self.apply, self.output_columns(rows.columns), is_costly=self.method != "l2")

    @np.errstate(all="ignore")
    def apply(self, block: Block) -> Block:
        block = block.with_gaps_marked()
        values = self.normalised(block.values)
        if not has_nan(values[:, 0]):  # a row with no result is NaN throughout
            return block._replace(values=values)
        undefined = np.isnan(values).all(axis=1) & ~np.isnan(block.values).any(axis=1)
        gaps = block.gaps
        if self.method == "clr":  # the cells at fault are known
            at_fault = block.values + self.offset <= 0
            gaps = at_fault if gaps is None else gaps | at_fault
        return block._replace(values=values, gaps=gaps).counting(UndefinedNorms(int(np.count_nonzero(undefined))))

    def describe(self) -> list[str]:
        details = ""
        if self.offset:
            details += f", after adding {self.offset:g}"
        if self.base != "e":
            details += f", to base {self.base}"
        return [f"--row-norm {self.method}: {_MEANINGS[self.method]}{details}"]

    def what_is_lost(self) -> str:
        return f"--row-norm {self.method} can't be undone: these are the normalised values."

    def warnings(self, ledger: Ledger) -> list[str]:
        if not (count := ledger.total(UndefinedNorms).rows):
            return []
        rows = counted(count, "row")
        if self.method == "clr":
            return [
                f"--row-norm clr has no result for {rows} with a value of 0 or less. To keep such rows, give a "
                "--log-offset that makes every value positive. For zeros, half the smallest positive value is usual. "
                "If a negative value stands for one below a detection limit, write it as <0.01 and give --below-limit."
            ]
        return [f"--row-norm {self.method} has no result for {rows}, because the divisor would be 0."]

    @np.errstate(all="ignore")
    def normalised(self, values: Floats) -> Floats:
        width = values.shape[1]
        if self.method == "size-factors":
            assert self.reference is not None
            return _divided(values, size_factors(values, self.reference, self.positive_columns))
        if self.method == "hellinger":
            shares = _divided(values, values @ np.ones(width))
            return np.sqrt(shares, out=shares)
        if self.method in ("sum", "cpm"):
            sums = values @ np.ones(width)
            return _divided(values, sums / 1e6 if self.method == "cpm" else sums, sums, _lengths(values))
        if self.method == "l2":
            return _divided(values, _lengths(values))
        if self.method == "clr":
            logs = np.log(values + self.offset if self.offset else values)
            means = logs @ np.ones(width) / width
            logs -= np.where(np.isfinite(means), means, np.nan)[:, None]
            return logs if self.base == "e" else logs / LOG_OF_BASE[self.base]
        means = values @ np.ones(width) / width
        centred = values - means[:, None]
        if self.reference is None:
            deviations = _lengths(centred) / np.sqrt(width)
            return _divided(centred, deviations, deviations, np.abs(means), out=centred)
        shape = self.reference - self.reference.mean()
        slopes = centred @ shape / (shape @ shape)
        corrected = _divided(centred, slopes, slopes * np.abs(shape).max(), np.abs(means), out=centred)
        corrected += self.reference.mean()
        return corrected


def _without_negatives(names: Sequence[str], block: Block) -> Block:
    """Return the block as it is, or stop at its first negative value."""
    for row, column in np.argwhere(block.values < 0)[:1].tolist():
        raise PcaError(
            f"{block.origin.place(int(block.lines[row]), names[column])}: {block.values[row, column]:.15g} is "
            "negative, so it has no share of its row for --row-norm hellinger.\n"
            "If it stands for a missing value, name it with --na. Otherwise leave the column out with --exclude."
        )
    return block


def _lengths(values: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.einsum("ij,ij->i", values, values))
    if (is_extreme := np.isinf(lengths) | (lengths < 1e-140)).any():  # their squares overflow or underflow
        lengths[is_extreme] = np.hypot.reduce(values[is_extreme], axis=1, initial=0)
    return lengths


def _divided(
    values: Floats, divisors: Floats, size: Floats | None = None, beside: Floats | float = 0, out: Floats | None = None
) -> Floats:
    """Divide each row by its divisor.

    A row becomes NaN if its divisor is unusable, or if its `size` is only rounding `beside` the row's values.
    """
    is_usable = np.isfinite(divisors) & (np.abs(divisors if size is None else size) > _FLAT * beside)
    return np.divide(values, np.where(is_usable, divisors, np.nan)[:, None], out=out)


def _mean_row(dataset: Dataset) -> Floats:
    def total(block: Block) -> Floats:
        values, weights = block.training_rows()
        weights = np.ones(len(values)) if weights is None else weights
        if has_nan(values):
            weights, values = weights * ~np.isnan(values).any(axis=1), np.nan_to_num(values)
        return np.append(weights.sum(), weights @ values)

    totals = np.asarray(sum(dataset.map(total)))
    if not totals[0] or not np.ptp(totals[1:]):
        raise PcaError(
            "--row-norm msc needs complete rows whose mean is not flat.\n"
            "Leave out the columns with gaps, with --max-missing 0, or use --row-norm snv."
        )
    return np.asarray(totals[1:] / totals[0])
