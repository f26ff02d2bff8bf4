"""DESeq2's size factors, for --row-norm size-factors and --vst: each row's median ratio to the geometric means."""

from collections.abc import Sequence

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.rows import medians_along_rows, take_rows
from pca_cli.engine.dataset import Dataset
from pca_cli.errors import PcaError
from pca_cli.recipe.steps.step import column_sums
from pca_cli.table.block import Block, has_nan
from pca_cli.wording import counted

_FAR_TALLER = 10  # rows for each column, as when a table of counts has its samples in columns


def learn_reference(dataset: Dataset, option: str, fix: str) -> tuple[Floats, list[int]]:
    """Return the log geometric means of the columns that have no count of 0, and the positions of those columns."""
    with np.errstate(all="ignore"):
        sums, counts = np.asarray(sum(dataset.map(_log_sums)))
        means: Floats = sums / counts
    if not len(positive := np.flatnonzero(np.isfinite(means))):
        if (rows := counts.max()) >= _FAR_TALLER * len(means):
            fix = (
                f"The table has {rows:,.0f} rows and only {counted(len(means), 'column')}. If its rows are genes, give "
                f"--transpose. If they are samples, {fix[0].lower()}{fix[1:]}"
            )
        raise PcaError(f"{option} needs a column with no count of 0, and every column has one.\n{fix}")
    return means[positive], positive.tolist()


@np.errstate(all="ignore")
def size_factors(values: Floats, reference: Floats, positive_columns: Sequence[int]) -> Floats:
    """Return each row's median ratio, over its positive cells. A gap therefore doesn't blank its row."""
    ratios = np.log(take_rows(values.T, np.array(positive_columns)).T, order="C")
    ratios -= reference
    if not np.isfinite(ratios.sum()):
        ratios[np.isinf(ratios)] = np.nan
    return np.asarray(np.exp(medians_along_rows(ratios)))


def is_sound_reference(reference: Floats | None, positive_columns: Sequence[int], width: int) -> bool:
    """Say whether a saved reference can have been learned from so many columns."""
    if reference is None or reference.shape != (len(positive_columns),):
        return False
    return min(positive_columns) >= 0 and max(positive_columns) < width


def _log_sums(block: Block) -> Floats:
    """Return each column's weighted sum of logarithms, above the weight of the cells that it has."""
    values, weights = block.training_rows()
    present = np.full(values.shape[1], len(values) if weights is None else weights.sum())
    with np.errstate(all="ignore"):
        logs = np.log(values)
        if has_nan(values):
            logs[gaps := np.isnan(values)] = 0
            present = column_sums(~gaps * 1.0, weights)
        return np.array([column_sums(logs, weights), present])
