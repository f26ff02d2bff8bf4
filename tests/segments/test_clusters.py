"""--clusters, against R's kmeans and FactoMineR's catdes."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROOT, SAMPLES, WINE, close, correlated, framed, says, write

import pca_cli

BY_R = json.loads((ROOT / "tests/reference/segments.json").read_text())["clusters"]
CUSTOMERS = SAMPLES / "customers_synthetic.csv"
WINE_RUN = ("reduce", WINE, "--label", "class", "-k", 3, "--convention", "factominer")


def table(name):
    return pd.read_csv(f"tables/{name}.csv", dtype={"level": str})


@pytest.mark.parametrize(("count", "block"), [(3, None), ("auto", None), (3, 1500)])
def test_wine_has_the_clusters_and_profiles_of_r(summarised, blocks_of, count, block):
    blocks_of(block)
    run = summarised(*WINE_RUN, "--clusters", count, "--tables", "tables")
    scores, clusters = run.table.filter(like="PC"), table("clusters")
    assert list(run.table) == ["class", "PC1", "PC2", "PC3", "cluster"]
    assert list(clusters) == ["cluster", "rows", "share", "silhouette", "typical"]
    assert list(run.table["cluster"].value_counts().sort_index()) == list(clusters["rows"]) == [64, 63, 51]
    squares = ((scores - scores.groupby(run.table["cluster"]).transform("mean")) ** 2).sum(axis=1)
    close(squares.sum(), BY_R["squares"])
    close(clusters["silhouette"], BY_R["silhouettes"], 1e-7)
    assert run.summary["clusters"] == 3
    close(run.summary["silhouette"], clusters["silhouette"] @ clusters["share"])
    nearest = squares.groupby(run.table["cluster"]).nsmallest(3).index.get_level_values(1)
    assert "; ".join(clusters["typical"]) == "; ".join(f"line {row + 2}" for row in nearest)

    profiles = table("profiles")
    assert list(profiles) == ["cluster", "column", "level", "mean", "overall", "v_test"]
    assert len(profiles) == 3 * (13 + 3)
    for cluster, column, level, *found in profiles.itertuples(index=False):
        if column == "class":
            share, overall, v_test = BY_R["levels"][str(cluster)][f"class={level}"]
            close(found, [share / 100, overall / 100, v_test], 1e-6)
        else:
            close(found, BY_R["numbers"][str(cluster)][column], 1e-6)
    says(run, "They are more distinct than", "color_intensity (7.23 vs 5.06)", "class = 2 (94% vs 27%)")


def test_segments_are_described_in_original_units_and_new_rows_are_assigned(pca):
    options = "--log", "--categorical", "channel", "--clusters", 4, "--tables", "tables", "--save-model", "m.json"
    clusters = pca("reduce", CUSTOMERS, *options).table["cluster"]
    customers, profiles = pd.read_csv(CUSTOMERS), table("profiles").sort_values("cluster")
    close(profiles.query("column == 'basket'")["mean"], customers["basket"].groupby(clusters).mean())
    close(profiles.query("level == 'app'")["mean"], (customers["channel"] == "app").groupby(clusters).mean())
    assert table("clusters")["typical"].str.fullmatch(r"C\d+; C\d+; C\d+").all()
    for name in ("clusters", "profiles"):
        assert pca("show", "m.json", "--table", name).out == Path(f"tables/{name}.csv").read_text()

    customers.loc[3, "orders"] = None
    assigned = pca("transform", write(customers[::-1]), "-m", "m.json").table["cluster"][::-1]
    close(assigned, clusters.where(clusters.index != 3))


def test_weights_count_as_repeated_rows(pca):
    wine = pd.read_csv(WINE).drop(columns="class").assign(w=np.arange(178) % 3)
    options = "--clusters", 3, "--convention", "factominer", "--tables", "tables"
    weighted = pca("reduce", write(wine), "--weights", "w", *options).table["cluster"]
    shares, means = table("clusters")["share"], table("profiles").sort_values(["cluster", "column"])["mean"]
    repeated = pca("reduce", write(wine.loc[wine.index.repeat(wine["w"])]), "--exclude", "w", *options)
    assert weighted.notna().all()
    close(weighted.repeat(wine["w"]), repeated.table["cluster"])
    close(shares, table("clusters")["share"])
    close(means, table("profiles").sort_values(["cluster", "column"])["mean"])


def test_one_cloud_has_no_clusters(summarised):
    data = write(correlated(300, 5))
    run = summarised("reduce", data, "--clusters", "auto", "--save-model", "m.json", "--tables", "t.xlsx")
    says(run, "There are no clusters")
    assert (run.summary["clusters"], run.summary["silhouette"], set(run.table["cluster"])) == (1, None, {1})
    assert set(summarised("transform", data, "-m", "m.json").table["cluster"]) == {1}
    says(summarised("reduce", data, "--clusters", 4), "convenient partition")


def test_the_points_of_a_rating_scale_are_no_clusters(summarised):
    random = np.random.default_rng(0)
    ratings = np.round(3 + random.normal(size=(500, 1)) + 0.7 * random.normal(size=(500, 2))).clip(1, 5)
    assert summarised("reduce", write(ratings), "--clusters", "auto").summary["clusters"] == 1


def test_keep_none_leaves_names_out_of_the_model_and_the_report(pca):
    pca("reduce", CUSTOMERS, "--clusters", 4, "--keep", "none", "--save-model", "m.json", "--report", "r.html")
    saved = next(each for each in json.loads(Path("m.json").read_text())["findings"] if each["finding"] == "clusters")
    typical = saved["clusters"][0]["typical"]
    assert all(name.startswith("line ") for name in typical)
    assert "; ".join(typical) in Path("r.html").read_text()


@pytest.mark.parametrize(
    ("options", "colour"), [((), "cluster"), (("--color", "cluster"), "cluster"), (("--color", "class"), "class")]
)
def test_plots_are_coloured_by_cluster_unless_a_colour_is_given(pca, options, colour):
    pca(*WINE_RUN, "--clusters", 3, "--plots", "plots", "--plot", "scores", "--plot-format", "svg", *options)
    picture = Path("plots/scores.svg").read_text()
    assert [name for name in ("cluster", "class") if f">{name}<" in picture or f"<!-- {name} -->" in picture] == [
        colour
    ]


def test_kept_columns_with_the_same_names_are_not_lost(pca):
    data = framed(correlated(40, 3)).assign(cluster=list("ab") * 20, Rank=list("cd") * 20, cluster_input="e")
    run = pca("reduce", write(data), "--clusters", 2, "--quantiles", 2, "--save-model", "m.json")
    kept = ["cluster_input_input", "Rank", "cluster_input"]
    assert list(run.table) == [*kept, "PC1", "PC2", "cluster", "rank", "quantile"]
    assert run.table[kept].to_numpy().tolist() == data[["cluster", "Rank", "cluster_input"]].to_numpy().tolist()
    says(run, '"cluster" is written as "cluster_input_input"')
    assert pca("transform", "data.csv", "-m", "m.json").table.equals(run.table.drop(columns="rank"))


@pytest.mark.parametrize(
    ("options", "phrases"),
    [
        (("--clusters", 13), ("only 12 fitted rows", "--clusters 12 or fewer")),
        (("--clusters", 5), ("only 4 different scores", "--clusters 4 or fewer")),
        (("--clusters", 0), ("from 1 to 100, or auto",)),
        (("--clusters", 2, "-o", "s.npy"), (".npy file", ".parquet")),
        (("--quantiles", 13), ("only 12 rows", "--quantiles 12 or fewer")),
    ],
)
def test_bad_requests_are_refused(pca, options, phrases):
    run = pca("reduce", write(np.tile(correlated(4, 3), (3, 1))), *options, status=(1, 2))
    says(run, *phrases)
    assert not run.out


def test_a_model_with_damaged_centres_is_refused(pca):
    pca(*WINE_RUN, "--clusters", 3, "--save-model", "m.json")
    model = json.loads(Path("m.json").read_text())
    next(each for each in model["findings"] if each["finding"] == "clusters")["centres"].pop()
    says(pca("transform", WINE, "-m", write(json.dumps(model), "m.json"), status=1), "damaged")


def test_python_gives_clusters_and_quantiles(pca):
    expected = pca("reduce", WINE, "--label", "class", "--clusters", 3, "--quantiles", 4).table
    result = pca_cli.reduce(pd.read_csv(WINE), label="class", clusters=3, quantiles=4)
    close(result.scores[["cluster", "rank", "quantile"]], expected[["cluster", "rank", "quantile"]])
    close(pca_cli.transform(pd.read_csv(WINE), result.model)["cluster"], expected["cluster"])
    assert list(result.tables["clusters"]["rows"]) == list(expected["cluster"].value_counts())


def test_descriptions_name_the_steps_that_their_means_include(pca):
    options = "--supplementary", "channel", "--adjust-for", "channel", "--log", "--top", 4, "--clusters", 2
    says(pca("reduce", CUSTOMERS, *options), "The means are of the values after --log, --adjust-for.")


def test_a_dask_cluster_gives_the_same_clusters_and_ranks(pca, blocks_of):
    distributed = pytest.importorskip("distributed")
    blocks_of(4000)
    arguments = *WINE_RUN, "--clusters", 3, "--quantiles", 4, "--precision", 8
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as dask:
        remote = pca(*arguments, "--scheduler", dask.scheduler_address)
    assert remote.out == pca(*arguments).out
