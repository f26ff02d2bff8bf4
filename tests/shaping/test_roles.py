"""Weights, categories and supplementary columns: how they are read, related to the components, and refused."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import WINE, close, correlated, framed, full_svd, published, says, write


def survey(rows=90):
    random, table = np.random.default_rng(0), framed(correlated(rows, 4))
    group = np.array(list("abc"))[np.digitize(table["x0"] + random.normal(size=rows), [-0.5, 0.5])]
    return table.assign(age=(40 + 5 * table["x1"] + random.normal(size=rows)).round(1), group=group)


@pytest.mark.parametrize("block", [None, 400])
def test_supplementary_columns_match_scipy(pca, blocks_of, block):
    blocks_of(block)
    table = survey()
    table.loc[3, "x0"] = table.loc[5, "age"] = table.loc[7, "group"] = None
    options = ("--supplementary", "age,group", "--tables", "t", "--save-model", "m.json")
    scores = pca("reduce", write(table), *options).table.dropna(subset="PC1")
    found = pd.read_csv("t/supplementary.csv").set_index(["column", "component"])
    centroids = pd.read_csv("t/centroids.csv").set_index(["level", "component"])
    for name in ("PC1", "PC2"):
        aged, grouped = scores.dropna(subset="age"), scores.dropna(subset="group")
        r, p = stats.pearsonr(aged["age"], aged[name])
        assert list(found.loc["age", name][["r", "r2", "p"]]) == pytest.approx([r, r**2, p], rel=1e-8)
        groups = grouped.groupby("group")[name]
        r2, p = groups.transform("mean").var() / grouped[name].var(), stats.f_oneway(*(g for _, g in groups)).pvalue
        assert list(found.loc["group", name][["r2", "p"]]) == pytest.approx([r2, p], rel=1e-8)
        close(centroids.xs(name, level=1)[["rows", "mean"]], groups.agg(["size", "mean"]))
    assert list(found["kind"]) == ["number", "number", "category", "category"]
    for path in Path("t").iterdir():
        assert pca("show", "m.json", "--table", path.stem).out == path.read_text()
    assert list(pd.read_csv("t/columns.csv")["missing"]) == [1, 0, 0, 0]


def test_decathlon_as_factominer_describes_it(pca):
    options = "--cols 100m:1500m --convention factominer --supplementary Rank,Points,Competition --positive Points"
    pca("reduce", published("decathlon.csv"), *options.split(), "--tables", "t.xlsx")
    sheets = pd.read_excel("t.xlsx", sheet_name=None, engine="calamine")
    first = sheets["supplementary"].query("component == 'PC1'").set_index("column")
    close([*first["r"][:2], first["r2"]["Competition"]], [-0.670510, 0.956154, 0.051105], 1e-6)
    olympic = sheets["centroids"].query("level == 'OlympicG' and component == 'PC1'")
    close(olympic[["rows", "mean", "v_test"]], [[28, 0.278628, 1.429753]], 1e-6)


def test_adequacy_of_wine(summarised):
    summary = summarised("reduce", WINE, "--label", "class", "--tables", "t").summary
    close([summary["kmo"], summary["bartlett"]["df"]], [0.778682, 78], 1e-6)
    close(summary["bartlett"]["chi2"], 1317.181, 1e-3)
    assert summary["bartlett"]["p"] == pytest.approx(stats.chi2.sf(summary["bartlett"]["chi2"], 78), rel=1e-6)
    columns = pd.read_csv("t/columns.csv")
    assert list(columns) == ["column", "rows", "missing", "mean", "deviation", "communality", "kmo"]
    close(columns["communality"], pd.read_csv("t/cos2.csv", index_col=0).sum(axis=1))


@pytest.mark.parametrize("values", [correlated(5, 8), np.repeat(correlated(30, 2), 2, axis=1)])
def test_no_adequacy_for_a_singular_table(summarised, values):
    assert not summarised("reduce", write(values)).summary.keys() & {"kmo", "bartlett"}


def test_a_label_is_supplementary_as_classes_or_as_an_amount(pca):
    table = survey().assign(code=np.arange(90) % 3, name=[f"n{at}" for at in range(90)])
    for label, kinds in (("code", ["category"]), ("age", ["number"]), ("name", [])):
        pca("reduce", write(table), "--cols", "x*", "--label", label, "--tables", label)
        path = Path(label, "supplementary.csv")
        assert (list(pd.read_csv(path)["kind"].unique()) if path.exists() else []) == kinds
    says(pca("reduce", "data.csv", "--supplementary", "name", status=1), "a different level in every row")


@pytest.mark.parametrize("steps", ["", "--top 3", "--row-norm msc", "--categorical group"])
def test_whole_weights_are_repeated_rows(summarised, steps):
    table = survey().assign(w=np.random.default_rng(1).integers(0, 4, 90))
    options = ("--cols", "x*", "--convention", "factominer", *steps.split())
    weighted = summarised("reduce", write(table), *options, "--weights", "w").summary
    repeated = summarised("reduce", write(table.loc[table.index.repeat(table["w"])]), *options).summary
    for name in ("components", "eigenvalues"):
        close(weighted[name], repeated[name])
    assert weighted["rows"]["fitted"] == (table["w"] > 0).sum()


@pytest.mark.parametrize(("weight", "phrase"), [(-2, "the weight -2 is negative"), (None, "the weight is missing")])
def test_bad_weights(pca, summarised, weight, phrase):
    table = survey().assign(w=1.5)
    table.loc[10, "w"] = weight
    says(pca("reduce", write(table), "--weights", "w", status=1), 'line 12, column "w"', phrase, "--fit-on '`w` >= 0'")
    assert summarised("reduce", "data.csv", "--weights", "w", "--fit-on", "`w` >= 0").summary["rows"]["fitted"] == 89


def test_fit_on_is_evaluated_after_grouping(pca):
    table = survey().assign(key=np.arange(90) % 15, day=np.arange(90) // 15)
    sums = table.groupby("key")[["x0", "x1", "x2"]].sum()
    run = pca("reduce", write(table), "--group-by", "key", "--cols", "x0:x2", "--fit-on", "x0 > -2 and key != 3")
    chosen = ((sums["x0"] > -2) & (sums.index != 3)).to_numpy()
    close(run.scores[chosen], full_svd(sums[chosen].to_numpy())[2])
    assert not np.isnan(run.scores).any()
    says(pca("reduce", "data.csv", "--group-by", "key", "--fit-on", "key == 3", status=1), "has 1 where --fit-on")


@pytest.mark.parametrize("pivot", [[], ["--pivot", "group", "--missing", "mean"]])
def test_a_kept_columns_function_is_saved(pca, pivot):
    table = survey().assign(key=np.arange(90) % 9)
    options = ("--group-by", "key", "--cols", "x0,x1", "--agg", "age=mean", *pivot, "--save-model", "m.json")
    run = pca("reduce", write(table), *options, "--keep", "age")
    close(run.table["age"], table.groupby("key")["age"].mean())
    assert pca("transform", "data.csv", "-m", "m.json", "--keep", "age").out == run.out
    close(pca("transform", write(table.drop(columns="age")), "-m", "m.json").scores, run.scores)


def test_new_rows_of_categories(pca, summarised):
    table = survey()
    run = summarised("reduce", write(table), "--categorical", "group", "-k", "all", "--save-model", "m.json")
    assert run.summary["columns"][-3:] == ["group=a", "group=b", "group=c"]
    rebuilt = pca("reconstruct", write(run.out, "scores.csv"), "-m", "m.json").table
    pd.testing.assert_frame_equal(rebuilt, table)
    new = table[:4].assign(group=[table["group"][0].upper(), "z", None, table["group"][3]])
    found = pca("transform", write(new), "-m", "m.json", "-q")
    close(found.scores, run.scores[:4] * np.array([[1], [np.nan], [np.nan], [1]]))
    says(found, "group=z", "group (2)")


def test_columns_that_are_no_categories(pca):
    table = survey(1100).assign(name=[f"n{at}" for at in range(1100)])
    says(pca("reduce", write(table), "--categorical", "name", status=1), "over 1,000 levels", "--annotate name")
    says(pca("reduce", write(table[:50]), "--categorical", "name", status=1), "a different level in every row")


def test_a_pattern_or_a_range_leaves_out_empty_columns(pca, summarised):
    path = write(framed(correlated(30, 4)).assign(x1=np.nan))
    for selector in ("x*", "x0:x3", "1:4"):
        assert summarised("reduce", path, "--cols", selector).summary["left_out"] == {"x1": "no values"}
    says(pca("reduce", path, "--cols", "x0,x1,x2", status=1), "x1 (30)", "--missing impute")


@pytest.mark.parametrize("block", [None, 300])
def test_a_row_that_makes_a_component_is_named(pca, blocks_of, block):
    blocks_of(block)
    table = framed(correlated(60, 4))
    table.insert(0, "name", [f"n{at}" for at in range(60)])
    assert not pca("reduce", write(table), "-q").err
    table.loc[41, ["x0", "x1", "x2", "x3"]] *= 40
    scores = full_svd(table.iloc[:, 1:].to_numpy())[2][:, 0]
    says(
        pca("reduce", write(table), "-q"), f'"n41" (line 43) supplies {scores[41] ** 2 / (scores @ scores):.0%} of PC1'
    )


def test_barcelonas_tiny_stations_stop_making_pc1_when_weighted(pca):
    recipe = "--group-by NOMBRE_ESTACION --pivot TRAMO_HORARIO --cols VIAJEROS_SUBIDOS --row-norm sum --scale none -q"
    path = published("barcelona_viajeros_por_franja_csv.csv")
    says(pca("reduce", path, *recipe.split()), "of PC1", "--weights")
    assert "of PC" not in pca("reduce", path, *recipe.split(), "--weights", "VIAJEROS_SUBIDOS").err


def test_an_association_that_chance_explains_is_not_named(pca):
    table = framed(correlated(10, 4)).assign(batch=list("abcdabcdab"))
    result = pca("reduce", write(table), "--supplementary", "batch")
    groups = pd.Series(result.scores[:, 0]).groupby(table["batch"])
    assert groups.transform("mean").var() > 0.1 * result.scores[:, 0].var(ddof=1)
    assert stats.f_oneway(*(each for _, each in groups)).pvalue > 0.1
    says(result, "PC1  batch (R² 0.", "could be chance")
