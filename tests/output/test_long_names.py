"""Long names that share their words stay distinct, and the plots name what matters."""

import numpy as np
import pytest
from support import correlated, framed, write

from pca_cli.stems import cut_to_length

ITEMS = ["Get angry easily", "Get irritated easily", "Love children", "Take charge"]


def texts(figure):
    return [text.get_text() for axes in figure.axes for text in axes.texts]


@pytest.mark.parametrize(
    ("pattern", "short"),
    [
        ("How accurate is this description? [{item}]", "…[{item}]"),
        ("{item} - how well does this describe you today?", "{item} - …"),
        ("Q{at}: How much do you agree with this - {item}", "Q{at}: …{item}"),
        ("self_rated_accuracy_of_statement_{item}", "…{item}"),
        ("请问下面这个描述对您来说到底有多准确呢请您如实选择？[{item}]", "…[{item}]"),
    ],
)
def test_a_stem_is_dropped_wherever_it_stands(pattern, short):
    names, expected = ([each.format(at=at, item=item) for at, item in enumerate(ITEMS)] for each in (pattern, short))
    assert cut_to_length([*names, "Age"], 30) == [*expected, "Age"]
    assert cut_to_length(names, 100) == names


def test_two_questions_about_the_same_items_stay_distinct():
    questions = "How important to you is each of these?", "How often do you do each of these things?"
    short = cut_to_length([f"{question} [{item}]" for question in questions for item in ITEMS], 40)
    assert len(set(short)) == 8
    assert all(item in name for item, name in zip(ITEMS * 2, short, strict=True))


@pytest.mark.parametrize("plot", ["loadings", "circle", "biplot"])
def test_the_plots_and_the_terminal_show_the_items(plotted, plot):
    names = [f"How accurate is this description of you? [{item}]" for item in ITEMS]
    figure, run = plotted(plot, write(framed(correlated(80, 4, noise=1)).set_axis(names, axis=1)))
    for item in ITEMS:
        assert f"…[{item}]" in texts(figure)
        assert f"…[{item}]" in run.err


def test_the_circle_names_the_strongest_columns_though_they_are_twins(plotted):
    random = np.random.default_rng(0)
    values = random.normal(size=(500, 5)).repeat([8, 6, 4, 4, 4], axis=1) + 0.7 * random.normal(size=(500, 26))
    names = [f"item {letter}" for letter in "qwertyuiopasdfghjklzxcvbnm"]
    figure, run = plotted("circle", write(framed(values).set_axis(names, axis=1)))
    for scores in run.scores.T:
        strongest = np.argsort([-abs(np.corrcoef(scores, column)[0, 1]) for column in values.T])[:3]
        assert {names[at] for at in strongest} <= set(texts(figure))


def test_the_ranking_shows_where_the_quantiles_divide(plotted):
    table = framed(correlated(40, 3)).assign(name=[f"place {at}" for at in range(40)])
    figure, run = plotted("ranking", write(table), "-k", 1, "--quantiles", 4)
    [lines] = [each for each in figure.axes[0].collections if each.get_gid() == "cuts"]
    cuts = [segment[0, 0] for segment in lines.get_segments()]
    assert np.searchsorted(np.sort(run.scores[:, 0]), cuts).tolist() == [10, 20, 30]
    [rules] = [each for each in figure.axes[0].collections if each.get_gid() == "rows"]
    assert [segment[0, 1] for segment in rules.get_segments()] == [9.5, 19.5, 29.5]
