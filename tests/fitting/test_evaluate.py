import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import WINE, close, says, write


def test_wine(summarised):
    run = summarised("evaluate", WINE, "--label", "class", "-k", 2)
    close(run.summary["variance_ratio"][:2], [0.36884109, 0.19318394])
    assert run.summary["confusion"] == [[14, 0, 0], [1, 15, 0], [0, 0, 6]]
    assert run.summary["classes"] == ["0", "1", "2"]
    assert (run.summary["accuracy"], run.summary["accuracy_all_columns"]) == (35 / 36, 1)
    assert run.summary["accuracy_commonest"] == 16 / 36
    assert "97.22%" in run.out


@pytest.mark.parametrize("classes", [2, 3])
def test_stratified_sweep_as_scikit_learn(summarised, classes):
    wine = pd.read_csv(WINE).query("`class` < @classes")
    options = ("--label", "class", "--stratify", "--sweep", "--seed", 7, "--test-size", 0.4)
    sweep = summarised("evaluate", write(wine), *options).summary["sweep"]
    train, test = train_test_split(wine, test_size=0.4, random_state=7, stratify=wine["class"])
    models = [make_pipeline(StandardScaler(), PCA(k, svd_solver="full"), LogisticRegression()) for k in range(1, 14)]
    close(
        sweep,
        [m.fit(train.iloc[:, :13], train["class"]).score(test.iloc[:, :13], test["class"]) for m in models],
    )


def test_test_rows_cannot_influence_the_fit(summarised):
    wine = pd.read_csv(WINE).astype(float)
    wine.iloc[::9, 2] = np.nan
    before = summarised("evaluate", write(wine), "--label", "class", "--missing", "mean").summary
    wine.iloc[train_test_split(np.arange(len(wine)), test_size=0.2, random_state=0)[1], :13] *= -50
    after = summarised("evaluate", write(wine), "--label", "class", "--missing", "mean").summary
    assert after["accuracy"] != before["accuracy"]
    for name in ("mean", "scale", "eigenvalues", "components"):
        assert after[name] == before[name]


def test_labels_that_cannot_be_used(pca):
    wine = pd.read_csv(WINE)
    says(pca("evaluate", WINE, status=2), "--label")
    says(
        pca("evaluate", write(wine.assign(kind=["odd"] + ["a", "b", "c"] * 59)), "--label", "kind", status=1),
        "one row",
        "odd",
    )
    says(pca("evaluate", write(wine.assign(kind="a")), "--label", "kind", status=1), "two classes")
    many = pd.concat([wine] * 20).assign(kind=lambda table: np.arange(len(table)) // 2)
    says(pca("evaluate", write(many), "--label", "kind", status=1), "1,780 different values")
