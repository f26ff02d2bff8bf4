"""--log: log(x + offset)."""

import math
from typing import Any, Self

import numpy as np

from pca_cli.engine.dataset import Dataset
from pca_cli.engine.ledger import Ledger
from pca_cli.options import PrepareOptions
from pca_cli.options.shaping import LogBase
from pca_cli.recipe.steps.step import PreparingStep
from pca_cli.table.block import Block
from pca_cli.table.counts import Count
from pca_cli.wording import counted

LOG_OF_BASE = {"e": 1.0, "2": math.log(2), "10": math.log(10)}


class UndefinedLogs(Count, frozen=True):
    """The values that have no logarithm."""

    cells: int = 0


class Log(PreparingStep, frozen=True, tag="log"):
    is_reversible = True

    base: LogBase
    offset: float

    @classmethod
    def fit(cls, dataset: Dataset, options: PrepareOptions) -> Self | None:
        is_implied = options.log_base is not None or options.log_offset is not None
        if not (options.log or is_implied) or options.row_norm == "clr":  # which takes the base and the offset itself
            return None
        offset = 1.0 if options.log_offset is None else options.log_offset
        if options.row_norm == "sum" and offset >= 1:
            dataset.warn(
                f"After --row-norm sum every value is a share under 1, so log(x + {offset:g}) changes almost nothing. "
                "For counts, use --row-norm cpm or --row-norm size-factors with --log."
            )
        return cls(options.log_base or "e", offset)

    def keywords(self) -> dict[str, Any]:
        return {"log": True, "log_base": self.base, "log_offset": self.offset}

    @np.errstate(all="ignore")
    def apply(self, block: Block) -> Block:
        values = np.log1p(block.values) if self.offset == 1 else np.log(block.values + self.offset)
        if self.base != "e":
            values /= LOG_OF_BASE[self.base]
        if not np.isfinite(values.min(initial=0)):
            undefined = block.values + self.offset <= 0
            values[undefined] = np.nan
            gaps = None if block.gaps is None else block.gaps | undefined
            block = block._replace(gaps=gaps).counting(UndefinedLogs(int(np.count_nonzero(undefined))))
        return block._replace(values=values)

    @np.errstate(all="ignore")
    def invert(self, block: Block) -> Block:
        natural = block.values * LOG_OF_BASE[self.base]
        return block._replace(values=np.expm1(natural) if self.offset == 1 else np.exp(natural) - self.offset)

    def describe(self) -> list[str]:
        return [f"--log: each value x becomes {self._formula}"]

    def warnings(self, ledger: Ledger) -> list[str]:
        if not (count := ledger.total(UndefinedLogs).cells):
            return []
        return [
            f"{self._formula} has no result for {counted(count, 'value')} of {-self.offset + 0:g} or less, so each "
            "counts as missing. A larger --log-offset would keep them."
        ]

    @property
    def _formula(self) -> str:
        added = f" {'+' if self.offset > 0 else '−'} {abs(self.offset):g}" if self.offset else ""
        return f"log{self.base.replace('e', '')}(x{added})"
