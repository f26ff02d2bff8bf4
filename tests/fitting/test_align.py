"""--align pairs the components with an earlier model's before it compares them."""

import numpy as np
import pytest
from support import close, framed, says, write

from pca_cli.core.matching import match_components


def blocks(strengths, seed):
    """Each trait moves four columns of its own, by its strength."""
    random = np.random.default_rng(seed)
    traits = random.normal(size=(2000, len(strengths))) * strengths
    return framed(np.repeat(traits, 4, axis=1) + random.normal(size=(2000, 4 * len(strengths))))


@pytest.fixture
def earlier(summarised):
    def fit(*options):
        path = write(blocks([3, 1.5, 0.8], 0))
        return np.array(summarised("reduce", path, "--save-model", "m.json", *options).summary["components"])

    return fit


def test_the_best_pairing_is_not_the_greedy_one():
    matches = match_components(np.array([[0.7, -0.65, 0], [0.68, 0.1, 0.2]]))
    assert matches == [(0, 1, -0.65), (1, 0, 0.68)]


@pytest.mark.parametrize("method", ["varimax", "promax"])
@pytest.mark.parametrize("strengths", [[1.5, 3, 0.8], [0.8, 3, 1.5]])
def test_rotated_components_take_the_earlier_order(pca, summarised, earlier, method, strengths):
    options = ["-k", 3, "--rotate", method]
    before = earlier(*options, "--positive", "x0,x4,x8")
    path = write(blocks(strengths, 1).iloc[:, ::-1])
    run = summarised("reduce", path, *options, "--align", "m.json", "--save-model", "new.json")
    says(run, "the components take the earlier model's order")
    assert not run.summary["warnings"]
    close(np.array(run.summary["components"])[:, ::-1], before, 0.3)
    assert pca("transform", path, "-m", "new.json").out == run.out


def test_a_rotated_component_keeps_its_place_beside_a_new_one(summarised, earlier):
    earlier("-k", 2, "--rotate", "varimax")
    run = summarised("reduce", write(blocks([0.8, 1.5, 3], 1)), "-k", 3, "--rotate", "varimax", "--align", "m.json")
    assert list(np.abs(run.summary["components"]).argmax(axis=1) // 4) == [0, 1, 2]


def test_unrotated_components_that_changed_places_are_named(summarised, earlier):
    before = earlier("--scale", "none")
    later = blocks([1.5, 3, 0.8], 1)
    run = summarised("reduce", write(later), "--scale", "none", "--align", "m.json")
    says(run, "changed places", "PC1 is the earlier PC2 (congruence 1.00), PC2 is the earlier PC1")
    assert "no longer resembles" not in run.err
    close(run.summary["components"], before[::-1], 0.1)


@pytest.mark.parametrize("rotation", [[], ["--rotate", "varimax"]])
def test_new_rows_of_the_same_kind_get_no_warning(summarised, earlier, rotation):
    earlier("--scale", "none", *rotation)
    for seed in range(1, 9):
        path = write(blocks([3, 1.5, 0.8], seed)[:100])
        assert not summarised("reduce", path, "--scale", "none", *rotation, "--align", "m.json").summary["warnings"]
