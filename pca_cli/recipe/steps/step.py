"""What every step of a recipe has in common."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import msgspec
import numpy as np

from pca_cli.arrays import Floats
from pca_cli.engine.dataset import Dataset
from pca_cli.engine.ledger import Ledger
from pca_cli.engine.stream import Stream
from pca_cli.options import Options, PrepareOptions
from pca_cli.recipe.stage import Stage
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns


class Step(msgspec.Struct, frozen=True, tag_field="step", forbid_unknown_fields=True, omit_defaults=True):
    """One step of a recipe. Its fields are all that it was given and all that it learned, and are its saved form."""

    needs_time: ClassVar[bool] = False  # the column of times must be loaded for it

    @classmethod
    def fit_to(cls, stage: Stage, options: Options) -> tuple[Self | None, Stage]:
        """Learn the step from a training table, and run it. The step is None if the options don't ask for it."""
        raise NotImplementedError

    def apply_to(self, stage: Stage) -> Stage:
        """Run the step, as it was learned, on a table."""
        raise NotImplementedError

    def warnings(self, ledger: Ledger) -> list[str]:
        """Return what there is to warn of, once every row has been through the step."""
        return []

    @property
    def name(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def summary_names(self) -> list[str]:
        """What it adds to the list of `steps` in --summary."""
        return [self.name]

    def keywords(self) -> dict[str, Any]:
        """Return the options that make this step, by their Python names, so that --recipe can make it again."""
        raise NotImplementedError

    def describe(self) -> list[str]:
        """Say what the step does, for the commentary, the report and `pca show`."""
        raise NotImplementedError


class PreparingStep(Step, frozen=True):
    """A step that changes the fitted columns' values, after the columns are chosen."""

    is_costly: ClassVar[bool] = True  # its result is worth caching, rather than computing again in each pass
    # It has an `invert`, or changes no value, so `reconstruct` can go on to undo the steps before it.
    is_reversible: ClassVar[bool] = False

    @property
    def option(self) -> str:
        return "--" + self.name.replace("_", "-")

    @classmethod
    def fit_to(cls, stage: Stage, options: Options) -> tuple[Self | None, Stage]:
        dataset = Dataset.of(stage.rows)
        step = cls.fit(dataset, options.prepare)
        # A step that learned nothing from the rows leaves them unstored, so that several steps share one pass.
        if dataset.has_been_read:
            stage = stage.with_rows(dataset)
        return step, stage if step is None else step.apply_to(stage)

    def apply_to(self, stage: Stage) -> Stage:
        return stage.with_rows(self.attach(stage.rows))

    @classmethod
    def fit(cls, dataset: Dataset, options: PrepareOptions) -> Self | None:
        """Learn what the step needs from the training rows. Returns None if the options don't ask for it."""
        raise NotImplementedError

    def apply(self, block: Block) -> Block:
        raise NotImplementedError

    def output_columns(self, columns: Columns) -> Columns:
        """Return the columns after the step. Raise ValueError if it can't have been fitted on the given ones."""
        return columns

    def attach(self, rows: Stream) -> Stream:
        return rows.then(self.apply, self.output_columns(rows.columns), self.is_costly)

    def invert(self, block: Block) -> Block:
        return block

    @property
    def has_inverse(self) -> bool:
        return type(self).invert is not PreparingStep.invert

    def what_is_lost(self) -> str | None:
        """Return the warning that `reconstruct` gives about this step."""
        return None if self.is_reversible else f"{self.option} can't be undone, so it stays applied."


class ColumnSubset(PreparingStep, frozen=True):
    """A step that keeps some of the fitted columns."""

    is_costly = False
    is_reversible = True

    of: int  # how many there were
    keep: Sequence[int]

    def output_columns(self, columns: Columns) -> Columns:
        is_in_order = all(np.diff([-1, *self.keep, self.of]) > 0)
        require_sound(is_in_order and self.of == len(columns.fitted))
        return columns._replace(fitted=[columns.fitted[at] for at in self.keep])

    def attach(self, rows: Stream) -> Stream:
        keep = np.array(self.keep, np.intp)
        # A much narrower table is worth a cache of its own.
        is_costly = len(keep) * 4 < self.of
        return rows.then(lambda block: block.with_columns(keep), self.output_columns(rows.columns), is_costly)


def require_sound(is_sound: object) -> None:
    """Refuse a saved step that doesn't fit the columns before it. Call this from `output_columns`."""
    if not is_sound:
        raise ValueError("a step doesn't match the columns before it")


def column_sums(values: Floats, weights: Floats | None) -> Floats:
    return np.asarray((np.ones(len(values)) if weights is None else weights) @ values)
