"""What two samples of one population give, by simulation."""

import itertools

import numpy as np
import pytest
from populations import ONE_ITEM_MOVED, THREE_FACTORS, answers, simple_structure
from scipy.linalg import subspace_angles
from support import close

from pca_cli.core.calibration import TrainingDistances
from pca_cli.core.comparing.chance import equivalent_rows
from pca_cli.core.comparing.structure import Verdict, compare_structures, principal_angles
from pca_cli.core.fitting.method import fit_array
from pca_cli.core.rows import Rows
from pca_cli.options import FitOptions


def fitted(values, weights=None, **options):
    fit = fit_array(Rows(values, weights), FitOptions(**options), list(map(str, range(values.shape[1])))).fit
    calibration = TrainingDistances.of(fit, values, fit.score(values), None, has_gaps=False).calibration(fit)
    return fit, equivalent_rows(fit, calibration, 0)


def compared(first, second):
    fits, sizes = zip(first, second, strict=True)
    return compare_structures(*fits, {at: at for at in range(fits[0].loadings.shape[1])}, sizes)


def heavy_tailed(random, rows, loadings):
    return answers(random, rows, loadings) / np.sqrt(random.chisquare(4, (rows, 1)) / 4)


@pytest.mark.parametrize(
    ("loadings", "rows", "draw", "k", "is_weighted"),
    [
        pytest.param(simple_structure(12, [0.8, 0.6, 0.6]), 200, answers, 2, False, id="a tie with a discarded one"),
        pytest.param(simple_structure(10, [0.0]), 150, answers, 2, False, id="noise"),
        pytest.param(simple_structure(12, [0.75] * 3), 300, answers, 1, False, id="a tie among all"),
        pytest.param(THREE_FACTORS, 300, heavy_tailed, 3, False, id="heavy tails"),
        pytest.param(THREE_FACTORS, 300, answers, 3, True, id="uneven weights"),
        pytest.param(simple_structure(200, [0.8, 0.5]), 40, answers, 3, False, id="wide"),
        pytest.param(simple_structure(100, [0.3, 0.25]), 400, answers, 3, False, id="many weak items"),
    ],
)
def test_samples_of_one_population_are_not_called_different(loadings, rows, draw, k, is_weighted):
    random = np.random.default_rng(0)

    def sample():
        return fitted(draw(random, rows, loadings), random.lognormal(size=rows) if is_weighted else None, k=k)

    found = [compared(sample(), sample()) for _ in range(20)]
    assert sum(each.verdict == Verdict.DIFFERENT for each in found) <= 1
    # The usual rule of thumb would have called most of these different.
    assert sum(min(pair.likeness.cosine for pair in each.pairs) < 0.95 for each in found) >= 8


def test_weak_components_of_many_columns_are_not_called_different():
    random, loadings = np.random.default_rng(4), simple_structure(300, [0.12, 0.1])
    fits = [fitted(answers(random, 3000, loadings), k=2) for _ in range(4)]
    found = [compared(*pair) for pair in itertools.pairwise(fits)]
    assert all(each.space.cosine < 0.95 and each.verdict != Verdict.DIFFERENT for each in found)


def test_the_limit_is_near_the_lowest_that_real_samples_give():
    random, loadings = np.random.default_rng(1), simple_structure(12, [0.85, 0.5])
    fits = [fitted(answers(random, 400, loadings), k=2) for _ in range(200)]
    largest = [
        principal_angles(first.loadings, second.loadings)[-1] for (first, _), (second, _) in itertools.pairwise(fits)
    ]
    limit = np.arccos(compared(fits[0], fits[1]).space.by_chance)
    assert np.quantile(largest, 0.97) < limit < 1.5 * max(largest)


def test_one_item_that_changes_its_factor_is_found():
    random = np.random.default_rng(2)
    for _ in range(10):
        first, second = (fitted(answers(random, 300, each), k=3) for each in (THREE_FACTORS, ONE_ITEM_MOVED))
        assert compared(first, second).verdict == Verdict.DIFFERENT


@pytest.mark.parametrize("turn", [1e-9, 0.1, 10])
def test_principal_angles_are_scipys(turn):
    random = np.random.default_rng(3)
    first = random.normal(size=(4, 9))
    second = first[:3] + turn * random.normal(size=(3, 9))
    close(principal_angles(first, second), subspace_angles(first.T, second.T)[::-1], within=1e-12)
