"""Seeded simulations: each limit, alarm and warning is rare on normal rows, and fires on a real effect."""

import warnings

import numpy as np
import pandas as pd
import pytest
from support import framed, published

import pca_cli
from pca_cli.analysis.analyses.calibration import training_limits
from pca_cli.analysis.analyses.outliers import Outliers
from pca_cli.core import limits
from pca_cli.core.monitoring.drift import TimeBins, find_drifts
from pca_cli.core.monitoring.frozen import LENGTH, Runs, longest_allowed
from pca_cli.core.monitoring.shift import BatchDistances, ShiftTest

MIXING = np.random.default_rng(3).normal(size=(2, 8))


def wandering(random, shape, memory):
    """Standard normal values, each correlated with the one above it by `memory`."""
    values = random.normal(size=shape)
    for row in range(1, shape[0] if memory else 0):
        values[row] = memory * values[row - 1] + np.sqrt(1 - memory**2) * values[row]
    return values


def sensors(random, rows, memory=0, width=8):
    values = wandering(random, (rows, 2 + width), memory)
    return values[:, :2] @ MIXING[:, :width] + 0.3 * values[:, 2:]


def model_of(random, values, is_weighted=False):
    table, options = framed(values), {}
    if is_weighted:
        table, options = table.assign(w=random.lognormal(0, 1, len(values))), {"weights": "w"}
    with warnings.catch_warnings(action="ignore"):
        return pca_cli.reduce(table, **options).model


def shifted_distances(model, values):
    distances = model.fit.score(values).distances
    tests = ShiftTest.for_each_distance(model.fit, training_limits(model).calibration, 0.01)
    return [
        each.distance for each in tests if each.has_moved(BatchDistances.of(getattr(distances, each.distance)), 0.005)
    ]


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("rows", [100, 3000])
def test_each_limit_holds_about_its_share_of_normal_rows(rows, is_weighted):
    random, shares = np.random.default_rng(0), []
    for _ in range(10):
        model = model_of(random, sensors(random, rows), is_weighted)
        t2, q, _ = model.fit.score(sensors(random, 5000)).distances
        found = limits.for_new_rows(model.fit, training_limits(model).calibration, 0.01)
        shares.append([np.mean(t2 > found.t2), np.mean(q > found.q)])
    # With few rows, the calibration errs on the side of silence.
    least = 0.006 if rows > 1000 else 0.001
    assert all(least < share < 0.013 for share in np.mean(shares, axis=0)), np.mean(shares, axis=0)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_whole_check_is_quiet_on_normal_batches_and_not_on_faulty_ones(is_weighted):
    random, said = np.random.default_rng(1), []
    model = model_of(random, sensors(random, 2000), is_weighted)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for rows in (10, 40, 300) * 40:
            batch = framed(sensors(random, rows))
            said.append(pca_cli.check(batch.mask(random.random(batch.shape) < 0.02), model, missing="impute").alarm)
    assert sum(said) <= 4
    assert not caught
    faults = {
        "over a quarter": lambda table: table.assign(x4=table["x4"] + 4 * (table.index % 2)),
        "where a normal batch": lambda table: table.assign(x4=table["x4"] + 6 * (table.index == 9)),
        "x4 is frozen": lambda table: table.assign(x4=table["x4"].where(table.index > 14, 0)),
    }
    for phrase, spoil in faults.items():
        reasons = [pca_cli.check(spoil(framed(sensors(random, 60))), model).alarm_reason for _ in range(5)]
        assert all(phrase in str(reason) for reason in reasons), reasons


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(("width", "memory"), [(8, 0), (3, 0), (8, 0.9), (3, 0.9)])
def test_a_normal_batch_has_seldom_moved(width, memory, is_weighted):
    random, alarms = np.random.default_rng(2), []
    for rows in (60, 400, 2000):
        model = model_of(random, sensors(random, rows * (10 if memory else 1), memory, width), is_weighted)
        alarms += [shifted_distances(model, sensors(random, size, memory, width)) for size in (10, 15, 50) * 25]
    assert np.mean([bool(each) for each in alarms]) <= 0.015


@pytest.mark.parametrize(("distance", "shift"), [("q", np.eye(8)[4] * 2), ("t2", MIXING[0] * 5)])
def test_a_moved_batch_is_found(distance, shift):
    random = np.random.default_rng(3)
    model = model_of(random, sensors(random, 400))
    assert sum(distance in shifted_distances(model, sensors(random, 12) + shift) for _ in range(40)) >= 36


@pytest.mark.parametrize("k", [2, 11, 30])
def test_no_stretch_of_tennessee_eastmans_normal_run_has_moved(k):
    training, normal = np.loadtxt(published("tep_d00.dat")).T, np.loadtxt(published("tep_d00_te.dat"))
    model = pca_cli.reduce(training, k=k).model
    q = model.fit.score(normal).distances.q
    test = ShiftTest.for_each_distance(model.fit, training_limits(model).calibration, 0.01)[0]
    for size in (10, 20, 100, 960):
        assert not any(test.has_moved(BatchDistances.of(q[at : at + size]), 0.005) for at in range(961 - size))


@pytest.mark.parametrize("hold", [0, 0.5, 0.9])
def test_a_sensor_that_often_repeats_is_seldom_called_frozen(hold):
    random = np.random.default_rng(4)

    def runs():
        return Runs.of(np.cumsum(random.random((500, 8)) >= hold, axis=0) * 1.0)

    def is_frozen(seen, new):
        return (new.longest[LENGTH] > longest_allowed(seen.longest[LENGTH], seen.counts, 500, 500)).any()

    assert sum(is_frozen(runs(), runs()) for _ in range(200)) <= 2
    assert is_frozen(runs(), Runs.of(np.ones((500, 8))))


@pytest.mark.parametrize("rows", [20, 123, 5000])
def test_chance_seldom_gives_too_many_outliers(rows):
    def are_too_many(count):
        return Outliers(0.99, 9, 3, rows, count, [], False).are_too_many

    assert np.mean([are_too_many(count) for count in np.random.default_rng(5).binomial(rows, 0.02, 2000)]) < 0.005
    assert are_too_many(rows // 4)


def drifting_columns(random, values, is_weighted):
    fit = model_of(random, values, is_weighted).fit
    return [
        each.column for each in find_drifts(fit, TimeBins.of(np.arange(len(values)) * 60.0, values - values.mean(0)))
    ]


@pytest.mark.parametrize(("rows", "memory", "is_weighted"), [(40, 0, False), (40, 0, True), (600, 0.9, False)])
def test_steady_columns_seldom_drift(rows, memory, is_weighted):
    random = np.random.default_rng(6)
    assert sum(bool(drifting_columns(random, sensors(random, rows, memory), is_weighted)) for _ in range(100)) <= 3


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("course", [np.linspace(0, 10, 400), np.linspace(0, -1.5, 400), np.linspace(0, 3, 400) ** 2])
def test_a_drifting_column_is_named(course, is_weighted):
    random = np.random.default_rng(7)
    found = [
        drifting_columns(random, sensors(random, 400) + np.outer(course, np.eye(8)[4]), is_weighted) for _ in range(10)
    ]
    assert found.count([4]) >= 9, found


def test_random_gaps_and_arrivals_give_no_warning_when_a_model_is_saved(pca):
    random = np.random.default_rng(8)
    for _ in range(15):
        table = framed(sensors(random, 200)).mask(random.random((200, 8)) < 0.02)
        times = pd.Timestamp("2024-03-01") + pd.to_timedelta(random.exponential(3600, 200).cumsum().round(), "s")
        table.assign(time=times).to_csv("data.csv", index=False)
        assert not pca("reduce", "data.csv", "--missing", "impute", "--save-model", "m.json", "-q").err
