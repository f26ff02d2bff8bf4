"""Work that is done for many columns at once gives what it gives for one column at a time."""

import numpy as np
import pytest
from scipy import stats

from pca_cli.core.associations import NumberSums, p_values_of
from pca_cli.core.fitting import rotation
from pca_cli.core.fitting.method import fit_array
from pca_cli.core.rows import Rows
from pca_cli.options import FitOptions


def columns_with_gaps(random, scores, count):
    columns = 1e9 + random.normal(size=(count, len(scores))) + random.random((count, 1)) * scores[:, 0]
    columns[random.random(columns.shape) < 0.2] = np.nan
    columns[0, :30], columns[1] = np.nan, 7.0
    return columns


def in_blocks(scores, columns):
    blocks = [NumberSums.of(scores.between(*ends), columns[:, slice(*ends)]) for ends in ((0, 30), (30, 30), (30, 80))]
    return sum(blocks[1:], blocks[0])


def test_correlations_and_p_values_match_scipy():
    random = np.random.default_rng(0)
    scores = random.normal(size=(80, 3))
    columns = columns_with_gaps(random, scores, 700)
    results = in_blocks(Rows(scores), columns).results([str(at) for at in range(700)])
    assert results.pop(1) is None
    p = p_values_of(results)
    for at in (0, 1, 698):
        column = columns[int(results[at].column)] - 1e9
        present = ~np.isnan(column)
        expected = stats.pearsonr(column[present, None], scores[present])
        assert results[at].rows == present.sum()
        assert results[at].r == pytest.approx(expected.statistic, abs=1e-12)
        assert p[at] == pytest.approx(expected.pvalue, rel=1e-8)
        assert results[at].p == pytest.approx(expected.pvalue, rel=1e-8)


def test_weighted_columns_are_tested_as_they_are_alone():
    random = np.random.default_rng(1)
    weights = random.lognormal(0, 2, 80) * (random.random(80) > 0.1)
    scores = Rows(random.normal(size=(80, 3)), weights)
    columns = np.vstack((columns_with_gaps(random, scores.values, 5), weights))
    for column, together in zip(columns, in_blocks(scores, columns).results(list("abcdef")), strict=True):
        present = ~np.isnan(column)
        alone = NumberSums.of(scores.where(present), column[present]).result("alone")
        assert (together is None) == (alone is None)
        if alone is not None:
            assert together.r == pytest.approx(alone.r, abs=1e-10)
            assert together.p == pytest.approx(alone.p, rel=1e-8)


@pytest.mark.parametrize("method", ["varimax", "oblimin"])
def test_rotating_by_fourth_moments_matches_rotating_by_columns(method, monkeypatch):
    random = np.random.default_rng(2)
    values = random.normal(size=(40, 4)) @ random.normal(size=(4, 2100)) ** 3 + random.normal(size=(40, 2100))
    problem = Rows(values), FitOptions(k=4, rotate=method), list(map(str, range(2100)))
    by_moments = fit_array(*problem).fit.rotation
    monkeypatch.setattr(rotation, "_FEW_COLUMNS", 10_000)
    assert by_moments == pytest.approx(fit_array(*problem).fit.rotation, abs=1e-7)
