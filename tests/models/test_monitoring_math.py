"""Runs, episodes and quantiles, against plain loops and SciPy, for any cutting of the rows into blocks."""

from functools import reduce
from itertools import groupby, pairwise

import numpy as np
import pytest
from scipy import stats

from pca_cli.core.monitoring.episodes import Episodes, Flagged, Measure, streaks
from pca_cli.core.monitoring.frozen import LENGTH, Runs, longest_allowed
from pca_cli.core.quantiles import chi2_quantile, f_quantile


def cuts(random, rows):
    return pairwise([0, *np.sort(random.integers(0, rows + 1, random.integers(0, 30))), rows])


@pytest.mark.parametrize("freedom", [1, 1.7, 11, 500])
def test_quantiles_match_scipy(freedom):
    tails = np.array([0.99, 0.5, 0.01, 1e-6, 1e-18])
    np.testing.assert_allclose(stats.chi2.sf(chi2_quantile(freedom, tails), freedom), tails, rtol=1e-9)
    for other in (1, 8, 949, 1e5):
        np.testing.assert_allclose(stats.f.sf(f_quantile(freedom, other, tails), freedom, other), tails, rtol=1e-8)


@pytest.mark.parametrize("seed", range(30))
def test_runs_match_a_plain_loop(seed):
    random = np.random.default_rng(seed)
    values = np.cumsum(random.random((80, 6)) < [0, 0.05, 0.3, 0.6, 1, 1], axis=0) % 3.0
    values[random.random(values.shape) < random.choice([0, 0.2, 0.9, 1], 6) * (seed % 2)] = np.nan
    values = np.asfortranarray(values) if seed % 3 else values
    found = reduce(Runs.merge, (Runs.of(values[start:stop]) for start, stop in cuts(random, 80)))
    for at, column in enumerate(values.T):
        runs = [list(rows) for _, rows in groupby(np.flatnonzero(~np.isnan(column)), column.__getitem__)]
        assert found.counts[at] == len(runs)
        if runs:
            for run, rows in ((found.longest, max(runs, key=len)), (found.first, runs[0]), (found.last, runs[-1])):
                assert run[:, at].tolist() == [len(rows), rows[0], rows[-1]]


@pytest.mark.parametrize("seed", range(10))
def test_the_quick_measure_misses_no_run_that_could_be_frozen(seed):
    random = np.random.default_rng(seed)
    values, starts = random.random((300, 100)), random.integers(0, 289, 100)
    for column, start in enumerate(starts):
        values[start : start + 12, column] = 7
    found = reduce(Runs.merge, (Runs.of(values[start:stop], only_long=True) for start, stop in cuts(random, 300)))
    assert found.longest.T.tolist() == [[12, start, start + 11] for start in starts]


def often_constant(random, rows):
    def held(values, lengths):
        return np.repeat(values, lengths)[:rows]

    spells = 1 + random.lognormal(1, 1, rows).astype(int)
    return {
        "rainfall": held(np.arange(rows) % 2, spells) * random.gamma(1, 4, rows).round(1),
        "valve": held(np.arange(rows) % 2, random.geometric(0.02, rows)),
        "analyser": held(random.normal(size=rows).round(1), 15),
        "coarse": random.normal(0, 0.6, rows).round(),
        "rare event": random.random(rows) < 0.005,
        "slow and rounded": np.cumsum(random.normal(0, 0.2, rows)).round(),
        "sunlight": np.maximum(np.sin(np.arange(rows) / 24 * 2 * np.pi), 0) * random.random(rows),
    }


@pytest.mark.parametrize(("training", "batch"), [(200, 200), (200, 20_000), (2000, 20_000)])
def test_columns_that_are_often_constant_are_not_called_frozen(training, batch):
    random, alarms = np.random.default_rng(0), 0
    for _ in range(60):
        seen, new = (Runs.of(np.array([*often_constant(random, n).values()], float).T) for n in (training, batch))
        alarms += (new.longest[LENGTH] > longest_allowed(seen.longest[LENGTH], seen.counts, training, batch)).any()
    assert alarms <= 1


def episodes_of(is_flagged, t2, blocks):
    episodes = Episodes()
    for start, stop in blocks:
        rows = np.flatnonzero(is_flagged[start:stop])
        blamed = np.tile([[0.0, 1], [-1, 0], [-1, 0]], (len(rows), 1, 1))
        blamed[:, 0, 0] = rows + start  # each row blames a column of its own
        measures = np.outer(t2[start:stop][rows], [1, 0, 0])
        episodes.add(Flagged(stop - start, rows, np.ones(len(rows), bool), measures, blamed))
    return episodes


@pytest.mark.parametrize("seed", range(20))
def test_episodes_match_a_plain_cumulative_sum(seed):
    random = np.random.default_rng(seed)
    is_flagged, t2 = random.random(900) < np.repeat([0.05, 0.7, 0.05], 300), random.random(900)
    t2[[spike := np.flatnonzero(is_flagged)[3], np.flatnonzero(is_flagged)[-1]]] = 5, 9
    total, sums, starts = 0, [], []
    for row, flagged in enumerate(is_flagged):
        starts.append(row if total == 0 else starts[-1])
        sums.append(total := max(total + (3 if flagged else -1), 0))
    end = int(np.argmax(sums))
    rows = starts[end] + np.flatnonzero(is_flagged[starts[end] : end + 1])

    episodes = episodes_of(is_flagged, t2, cuts(random, 900))
    main = episodes.main()
    assert (main.start, main.end) == (starts[end], end)
    assert [[column for column, _ in main.blame(at_end)] for at_end in (0, 1)] == [[*rows[:60]], [*rows[-60:]]]
    assert episodes.first_reaching(Measure.T2, 4).start == starts[spike]

    before, found = 0, np.zeros(900, int)
    for start, stop in cuts(random, 900):
        rows = np.flatnonzero(is_flagged[start:stop])
        found[start + rows] = streaks(rows, before)
        before = found[stop - 1] if stop else 0
    assert found.tolist() == [(n + 1) * flag for flag, run in groupby(is_flagged) for n, _ in enumerate(run)]


def test_few_episodes_are_remembered():
    is_flagged = np.arange(200_000) % 10 == 0
    assert len(episodes_of(is_flagged, np.linspace(1, 2, 200_000), [(0, 200_000)]).kept) < 40
