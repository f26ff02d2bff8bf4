"""Row weights, --fit-on and categorical columns, against FactoMineR and against repeated rows."""

import numpy as np
import pandas as pd
import pytest
from fitting_support import BY_R, SURVEY, blanked, close_up_to_sign, named_route
from support import close, correlated, framed, full_svd, published, says, write

from pca_cli.core.fitting import decompose, passes

CATEGORIES = ["--categorical", "size,owns,area"]
FACTOMINER = ["--convention", "factominer"]


@pytest.mark.parametrize(
    ("shape", "route"), [((90, 5), "covariance"), ((20, 70), "Gram"), ((330, 240), "Lanczos"), ((260, 300), "Lanczos")]
)
def test_whole_weights_repeat_rows(summarised, monkeypatch, blocks_of, shape, route):
    for name in ("WHOLE_SPECTRUM", "FORMED_MATRIX"):
        monkeypatch.setattr(decompose, name, 100)
    monkeypatch.setattr(passes, "GATHERED_BYTES", 4_000 if route == "Gram" else 50_000)
    blocks_of(shape[0] * shape[1] * 5)
    values, weights = correlated(*shape) + 1e4, np.random.default_rng(1).integers(0, 6, shape[0])
    run = summarised("reduce", write(framed(values).assign(w=weights)), "--weights", "w", *FACTOMINER)
    eigenvalues, loadings, scores = full_svd(np.repeat(values, weights, axis=0))
    assert named_route(run) == route
    close(run.summary["components"], loadings)
    close(run.summary["eigenvalues"][:2], eigenvalues[:2] * (1 - 1 / weights.sum()))
    close(np.repeat(run.scores, weights, axis=0), scores, 1e-7)
    assert run.summary["rows"]["fitted"] == np.count_nonzero(weights)


@pytest.mark.parametrize("missing", ["mean", "impute"])
@pytest.mark.parametrize("unit", [1e-200, 1e170])
def test_weights_repeat_rows_with_gaps_and_on_any_scale(summarised, missing, unit):
    values, weights = blanked(correlated(80, 6), 0.1), np.random.default_rng(1).integers(1, 4, 80)
    options = ["--missing", missing, *FACTOMINER]
    weighted = summarised("reduce", write(framed(values).assign(w=weights * unit)), "--weights", "w", *options).summary
    repeated = summarised("reduce", write(np.repeat(values, weights, axis=0)), *options).summary
    for name in ("mean", "eigenvalues", "components"):
        close(weighted[name], repeated[name], 1e-7)


def test_equal_weights_change_nothing(pca):
    path = write(framed(correlated(50, 4)).assign(w=0.3))
    close(
        pca("reduce", path, "--weights", "w", "--whiten").scores,
        pca("reduce", path, "--exclude", "w", "--whiten").scores,
    )


def test_uneven_weights_do_not_raise_false_alarms(summarised, pca):
    values = correlated(2_300, 8)
    weights = np.random.default_rng(1).lognormal(0, 1.5, 300)
    pca("reduce", write(framed(values[:300]).assign(w=weights)), "--weights", "w", "-k", 3, "--save-model", "m.json")
    assert pca("check", write(values[300:]), "-m", "m.json").table["outlier"].mean() < 0.025


@pytest.mark.parametrize(
    ("name", "options"),
    [("weighted", ["--cols", "x,y,z", "--weights", "w"]), ("famd", ["--cols", "x,y,z", *CATEGORIES, "-k", "all"])],
)
def test_matches_factominer(summarised, name, options):
    run = summarised("reduce", SURVEY, *options, *FACTOMINER)
    close(run.summary["eigenvalues"], BY_R[name]["eigenvalues"])
    close_up_to_sign(run.scores[:, :2], BY_R[name]["scores"])


@pytest.mark.parametrize("scale", ["standard", "none"])
@pytest.mark.parametrize(("name", "options"), [("mca", []), ("weighted_mca", ["--weights", "w"])])
def test_categories_alone_are_mca_times_their_number(summarised, name, options, scale):
    table = pd.read_csv(SURVEY).drop(columns=["x", "y", "z", *["w"] * (not options)])
    run = summarised("reduce", write(table), *CATEGORIES, *options, *FACTOMINER, "--scale", scale)
    close(np.array(run.summary["eigenvalues"]) / 3, BY_R[name]["eigenvalues"])
    close_up_to_sign(run.scores / np.sqrt(3), BY_R[name]["scores"])


@pytest.mark.parametrize("convention", ["sklearn", "prcomp"])
def test_the_convention_does_not_shift_weight_to_categories(summarised, convention):
    summary = summarised("reduce", SURVEY, "--exclude", "w", *CATEGORIES, "--convention", convention).summary
    close(summary["variance_ratio"], np.array(BY_R["famd"]["eigenvalues"]) / 9)


def test_each_category_loses_one_dimension(pca, summarised):
    options = ["--exclude", "w", *CATEGORIES]
    run = summarised("reduce", SURVEY, *options, "-k", "all", "--whiten", "--diagnostics", "--save-model", "m.json")
    assert run.summary["k"] == 9
    assert (run.table["Q"] == 0).all()
    assert run.table["T2"].sum() == pytest.approx(9 * 59)
    assert summarised("check", SURVEY, "-m", "m.json").summary["q_limit"] is None
    says(pca("reduce", SURVEY, *options, "-k", 10, status=1), "9 at most")


def test_auto_finds_nothing_among_unrelated_categories(pca):
    random = np.random.default_rng(0)
    table = pd.DataFrame({name: random.choice(list("abcde"), 400, p=[0.5, 0.2, 0.2, 0.05, 0.05]) for name in "uvwx"})
    options = ["--categorical", "u,v,w,x", "-k", "auto"]
    says(pca("reduce", write(table), *options), "no component above")
    assert pca("reduce", write(table.assign(x=table["u"], w=table["v"])), *options).scores.shape[1] == 8


@pytest.mark.parametrize(
    ("name", "options", "rows", "eigenvalues"),
    [
        ("decathlon.csv", ["--cols", "100m:1500m", "--weights", "Points"], (41, 41), (3.31666, 1.706076)),
        (
            "decathlon.csv",
            ["--cols", "100m:1500m", "--fit-on", "Competition == 'OlympicG'"],
            (28, 41),
            (3.544657, 1.969956),
        ),
        (
            "penguins.csv",
            ["--exclude", "year", "--categorical", "species,island,sex"],
            (333, 333),
            (4.201003, 1.99779, 1.408098),
        ),
    ],
)
def test_published_numbers(summarised, name, options, rows, eigenvalues):
    run = summarised("reduce", published(name), *options, *FACTOMINER)
    assert (run.summary["rows"]["fitted"], np.isfinite(run.scores[:, 0]).sum()) == rows
    close(run.summary["eigenvalues"][: len(eigenvalues)], eigenvalues, 1e-6)


def test_the_warning_of_a_dominant_row_suggests_no_option_that_is_given(pca):
    values = correlated(60, 4)
    values[41] *= 40
    run = pca("reduce", write(framed(values).assign(w=1 + np.arange(60) % 3)), "--weights", "w", "-q")
    says(run, "Check its values and its weight", "--filter, or use --robust.")
