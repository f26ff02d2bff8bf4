"""A stream is read once, and a dataset gives the same rows in every pass, however it is used."""

from contextlib import ExitStack
from functools import partial

import numpy as np
import pytest

from pca_cli.engine.dataset import Dataset
from pca_cli.engine.ledger import Ledger
from pca_cli.engine.pool import Pool
from pca_cli.engine.stream import Engine, OneShot, Stream, itself
from pca_cli.errors import PcaError
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns
from pca_cli.table.counts import Count
from pca_cli.table.names import Names
from pca_cli.table.source import Origin

BLOCKS, ROWS = 30, 4
NUMBERS = list(range(BLOCKS * ROWS))


class Seen(Count, frozen=True):
    rows: int = 0


class Pipe:
    """Blocks that can be had only once, and a record of what was done with them."""

    def __init__(self, engine):
        self.engine, self.loads, self.endings = engine, [], 0

    def stream(self, fails_at=None):
        def loaders():
            for number in range(BLOCKS):
                if number == fails_at:
                    raise PcaError("The pipe broke.")
                yield partial(self._load, number)

        return Stream(self.engine, Columns(Names(["x"], "pipe"), ["x"]), OneShot(loaders(), at_end=self._end))

    def _load(self, number):
        self.loads.append(number)
        lines = np.arange(ROWS) + number * ROWS
        return Block(Origin("pipe"), lines, lines[:, None].astype(float)).counting(Seen(ROWS))

    def _end(self):
        self.endings += 1


@pytest.fixture(params=[(1, None), (None, None), (None, 100)], ids=["one thread", "threads", "spilled"])
def pipe(request, blocks_of):
    jobs, memory = request.param
    blocks_of(memory)
    with ExitStack() as files:
        yield Pipe(Engine(Pool(jobs), Ledger(), files))


def numbers(rows):
    return [value for values in rows.map(lambda block: block.values[:, 0].tolist()) for value in values]


def times(factor):
    return lambda block: block._replace(values=block.values * factor)


def test_a_stream_refuses_a_second_pass(pipe):
    stream = pipe.stream()
    doubled = stream.then(times(2))
    assert numbers(stream) == NUMBERS
    for again in (stream, doubled, stream.in_order(itself), Dataset.of(stream)):
        with pytest.raises(RuntimeError, match="only once"):
            numbers(again)


def test_a_dataset_reads_nothing_until_a_pass_and_then_each_block_once(pipe):
    dataset = Dataset.of(pipe.stream())
    assert not pipe.loads and not dataset.has_been_read
    assert [numbers(dataset) for _ in range(3)] == [NUMBERS] * 3
    assert (sorted(pipe.loads), pipe.endings) == (list(range(BLOCKS)), 1)
    assert pipe.engine.ledger.total(Seen).rows == len(NUMBERS)


def test_branches_leave_each_other_and_their_parent_unchanged(pipe):
    parent = Dataset.of(pipe.stream())
    doubled, tripled = parent.then(times(2)), Dataset.of(parent.then(times(3), is_costly=True))
    for _ in range(2):
        assert numbers(tripled) == [3 * each for each in NUMBERS]
        assert numbers(doubled) == [2 * each for each in NUMBERS]
        assert numbers(parent) == NUMBERS
    assert pipe.engine.ledger.total(Seen).rows == len(NUMBERS)
    with pytest.raises(AttributeError):
        parent.steps = ()


@pytest.mark.parametrize("taken", [1, 7, BLOCKS])
def test_an_abandoned_pass_loses_no_row_and_no_count(pipe, taken):
    dataset = Dataset.of(pipe.stream())
    abandoned = dataset.map(itself)
    for _ in range(taken):
        next(abandoned)
    abandoned.close()
    assert numbers(dataset) == NUMBERS
    assert (sorted(pipe.loads), pipe.endings) == (list(range(BLOCKS)), 1)
    assert pipe.engine.ledger.total(Seen).rows == len(NUMBERS)


def test_two_passes_can_be_under_way_together(pipe):
    dataset = Dataset.of(pipe.stream())
    pairs = zip(dataset.map(itself), dataset.then(times(2)).map(itself), strict=True)
    assert [bool((2 * first.values == second.values).all()) for first, second in pairs] == [True] * BLOCKS
    assert pipe.engine.ledger.total(Seen).rows == len(NUMBERS)


def test_a_failure_to_read_comes_back_in_every_pass(pipe):
    dataset = Dataset.of(pipe.stream(fails_at=9))
    for _ in range(2):
        with pytest.raises(PcaError, match="broke"):
            numbers(dataset)
    assert not pipe.endings


def test_a_costly_step_runs_once_for_each_block(pipe):
    runs = []
    dataset = Dataset.of(pipe.stream().then(lambda block: runs.append(block.number) or block, is_costly=True))
    assert numbers(dataset) == numbers(dataset) == NUMBERS
    assert sorted(runs) == list(range(BLOCKS))


def test_where_narrows_the_rows_to_fit_and_keeps_them_all(pipe):
    dataset = Dataset.of(pipe.stream())
    chosen = dataset.where(lambda block: block.lines % 2 == 0).where(lambda block: block.lines % 3 == 0)
    for rows, expected in ((chosen.training_rows(), NUMBERS[::6]), (dataset.training_rows(), NUMBERS)):
        assert np.concatenate(list(rows.map(lambda each: each.values[:, 0]))).tolist() == expected
        assert np.concatenate([each.values[:, 0] for each in rows.local().blocks()]).tolist() == expected
    assert numbers(chosen) == NUMBERS
