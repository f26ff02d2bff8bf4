"""Measuring each column's runs of one value, before any step has changed the values."""

import numpy as np

from pca_cli.analysis.monitor.places import Place, bare_rows, places_of
from pca_cli.arrays import Indices
from pca_cli.core.monitoring.frozen import START, Runs
from pca_cli.engine.stream import Stream
from pca_cli.table.block import Block
from pca_cli.table.counts import Count


class PlacedRuns(Count, frozen=True):
    """The runs so far, with the places of the rows at which they start and end."""

    runs: Runs
    places: dict[int, Place]

    def __add__(self, later: "PlacedRuns") -> "PlacedRuns":
        runs = self.runs.merge(later.runs)
        places = self.places | {self.runs.rows + row: place for row, place in later.places.items()}
        return PlacedRuns(runs, {row: places[row] for row in _end_rows(runs).tolist()})


def with_placed_runs(stream: Stream) -> Stream:
    """Have each block count its runs."""
    columns = stream.columns

    def measure(block: Block) -> Block:
        rows = _end_rows(runs := Runs.of(block.values, only_long=True))
        places = places_of(bare_rows(block, columns, rows), columns)
        return block.counting(PlacedRuns(runs, dict(zip(rows.tolist(), places, strict=True))))

    return stream.then(measure)


def _end_rows(runs: Runs) -> Indices:
    return np.unique(np.stack((runs.longest, runs.first, runs.last))[:, START:, runs.counts > 0])
