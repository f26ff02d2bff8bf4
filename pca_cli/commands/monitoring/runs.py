"""Measuring each column's runs of one value, before any step has changed the values."""

from functools import partial

import numpy as np
from msgspec import Struct, field

from pca_cli.arrays import Indices
from pca_cli.commands.monitoring.places import Place, bare_rows, places_of
from pca_cli.core.monitoring.frozen import LENGTH, START, Runs
from pca_cli.core.rows import take_rows
from pca_cli.engine.dataset import Dataset
from pca_cli.engine.ledger import Ledger
from pca_cli.model.model import TrainingRuns
from pca_cli.table.block import Block


class RunTally(Struct, frozen=True):
    runs: Runs
    places: dict[int, Place] = field(default_factory=dict)  # of the rows at which runs start and end

    def __add__(self, later: "RunTally") -> "RunTally":
        runs = self.runs.merge(later.runs)
        if not (places := self.places | {self.runs.rows + row: place for row, place in later.places.items()}):
            return RunTally(runs)
        return RunTally(runs, {row: places[row] for row in _end_rows(runs).tolist()})


def with_training_runs(dataset: Dataset) -> Dataset:
    def tally(block: Block) -> RunTally:
        return RunTally(Runs.of(block.values if block.may_fit is None else take_rows(block.values, block.may_fit)))

    return dataset.then(lambda block: block.counting(runs=partial(tally, block)), dataset.columns, is_costly=False)


def training_runs(ledger: Ledger) -> TrainingRuns:
    runs: Runs = ledger.tallies["runs"].runs
    return TrainingRuns(runs.rows, runs.longest[LENGTH].tolist(), runs.counts.tolist())


def with_placed_runs(dataset: Dataset) -> Dataset:
    columns = dataset.columns

    def measure(block: Block) -> Block:
        rows = _end_rows(runs := Runs.of(block.values, only_long=True))
        places = places_of(bare_rows(block, columns, rows), columns)
        return block.counting(runs=RunTally(runs, dict(zip(rows.tolist(), places, strict=True))))

    return dataset.then(measure, columns, is_costly=False)


def _end_rows(runs: Runs) -> Indices:
    return np.unique(np.stack((runs.longest, runs.first, runs.last))[:, START:, runs.counts > 0])
