"""Numbers from textbooks, scikit-learn, R and published files."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler
from support import (
    RAIL_DAY,
    RAIL_FILTERS,
    RAIL_PIVOT,
    SAMPLES,
    WINE,
    WINE_BY_R,
    close,
    published,
    says,
    write,
)


def first_rebuilt(pca, fitted):
    return pca("reconstruct", write(fitted.out, "scores.csv"), "-m", "model.json").table.iloc[0]


def test_textbook_a(pca, summarised):
    run = summarised("reduce", SAMPLES / "textbook_a.csv", "-k", 1, "--save-model", "model.json", "--explain")
    close(run.summary["mean"], [5, 5.7])
    close(run.summary["scale"], [3.31662479, 3.55105618])
    close(run.summary["eigenvalues"], [2.19604043, 0.02618179])
    close(run.scores[[0, -1], 0], [-2.20102045, 2.12137014])
    says(run, "1.11111111", "1.08492932", "98.82%", "-0.16185049")
    close(first_rebuilt(pca, run), [-0.16185049, 0.17329069])


def test_textbook_b(pca, summarised):
    run = summarised("reduce", SAMPLES / "textbook_b.csv", "-k", 2, "--save-model", "model.json")
    close(run.summary["eigenvalues"], [1.70900006, 1.18326077, 0.44107250])
    close(
        run.summary["components"],
        [[-0.68851856, 0.10617556, 0.71740431], [0.30483558, 0.93996230, 0.15344755]],
    )
    close(run.scores[0], [1.75320467, -0.45175104])
    says(run, "explaining 86.77%")
    close(first_rebuilt(pca, run), [2.56381513, 5.13144082, 9.96008088])


def test_textbook_c(summarised):
    run = summarised("reduce", SAMPLES / "textbook_c.csv", "--scale", "none")
    close(run.summary["eigenvalues"], [1.25057433, 0.03398123])
    close(run.summary["components"][0], [0.73251454, 0.68075138])
    close(run.scores[0], [-0.40200434, -0.03595149])


def test_textbook_d_shows_its_covariance(pca):
    text = pca("reduce", SAMPLES / "textbook_d.csv", "--scale", "none", "--explain").err
    rows = text.split("3. Covariance")[1].splitlines()[2:5]
    covariance = np.array([row.split()[1:] for row in rows], float)
    close(
        covariance[np.triu_indices(3)],
        [0.04916667, 0.01416667, 0.01916667, 0.00916667, -0.00583333, 0.04916667],
    )


def test_wine(summarised):
    run = summarised("reduce", WINE, "--label", "class")
    close(run.summary["eigenvalues"][:3], [4.73243698, 2.51108093, 1.45424187])
    assert list(run.table) == ["class", "PC1", "PC2"]


@pytest.mark.parametrize(
    ("options", "k"),
    [(("--variance", "0.95"), 10), (("--variance", "95%"), 10), (("-k", "auto"), 3), (("-k", "all"), 13)],
)
def test_wine_keeps(summarised, options, k):
    assert summarised("reduce", WINE, "--label", "class", *options).summary["k"] == k


@pytest.mark.parametrize("whiten", [False, True])
def test_wine_as_scikit_learn(pca, whiten):
    scaled = StandardScaler().fit_transform(pd.read_csv(WINE).iloc[:, :13])
    expected = PCA(5, svd_solver="full", whiten=whiten).fit_transform(scaled)
    close(pca("reduce", WINE, "--label", "class", "-k", 5, *["--whiten"] * whiten).scores, expected, 1e-10)


@pytest.mark.parametrize(
    ("reference", "options"),
    [
        ("prcomp_scaled", ["prcomp"]),
        ("prcomp_unscaled", ["prcomp", "--scale", "none"]),
        ("factominer", ["factominer"]),
    ],
)
def test_wine_as_r(pca, summarised, reference, options):
    expected = WINE_BY_R[reference]
    run = summarised("reduce", WINE, "--label", "class", "-k", 3, "--loadings", "l.csv", "--convention", *options)
    close(run.summary["eigenvalues"], expected["eigenvalues"], 1e-11 * expected["eigenvalues"][0])
    close(run.scores[:5], expected["scores"])
    loadings = pd.read_csv("l.csv", index_col="column")
    assert list(loadings.index) == WINE_BY_R["columns"]
    close(loadings, expected.get("loadings", WINE_BY_R["prcomp_scaled"]["loadings"]))


def test_wine_tables_as_factominer(pca):
    expected = WINE_BY_R["factominer"]
    options = (
        "--label",
        "class",
        "-k",
        3,
        "--convention",
        "factominer",
        "--diagnostics",
        "--save-model",
        "m.json",
    )
    close(pca("reduce", WINE, *options).table["cos2"][:5], np.sum(expected["row_cos2"], axis=1))
    for table, name in (
        ("correlations",) * 2,
        ("contributions", "column_contributions"),
        ("cos2", "column_cos2"),
    ):
        close(pca("show", "m.json", "--table", table).scores, expected[name])
    close(pca("show", "m.json", "--table", "variance").table["eigenvalue"], expected["eigenvalues"])


@pytest.mark.parametrize("variant", ["as published", "latin-1", "filter"])
def test_barcelona_day(summarised, variant):
    path, options = published("barcelona_viajeros_por_franja_csv.csv"), list(RAIL_DAY)
    if variant == "latin-1":
        path, options = write(path.read_text("utf-8").encode("latin-1")), [*options, "--encoding", "latin-1"]
    if variant == "filter":
        options[4:6] = "--filter", "MINUTOS < 30 or MINUTOS >= 270"
    run = summarised("reduce", path, *options, "--agg", "sum", "--keep", "all")
    counts = {"read": 4226, "filtered": 20, "groups": 40, "incomplete": 0, "fitted": 40, "written": 40}
    assert counts.items() <= run.summary["rows"].items()
    first = [[0, 377, 916], [270, 424, 24], [300, 1120, 584], [330, 2473, 1049], [360, 6070, 2499]]
    assert run.cells.iloc[:5, :3].to_numpy().tolist() == [list(map(str, row)) for row in first]
    close(run.summary["eigenvalues"], [1.94628479, 0.10499726])
    close(run.summary["variance_ratio"], [0.9488138351, 0.0511861649], 1e-10)


def test_barcelona_with_the_key_fitted(summarised):
    path = published("barcelona_viajeros_por_franja_csv.csv")
    run = summarised("reduce", path, *RAIL_FILTERS, "--group-by", "MINUTOS", "--cols", "MINUTOS,VIAJEROS_*")
    close(run.summary["variance_ratio"], [0.63267315, 0.33567945, 0.03164741])
    assert list(run.table) == ["MINUTOS", "PC1", "PC2"]


def test_barcelona_pivot(summarised):
    summary = summarised("reduce", published("barcelona_viajeros_por_franja_csv.csv"), *RAIL_PIVOT).summary
    assert (summary["rows"]["fitted"], len(summary["columns"])) == (123, 40)
    close(summary["variance_ratio"][:2], [0.83698968, 0.06941176])


@pytest.mark.parametrize("block", [None, 20_000])
@pytest.mark.parametrize(
    ("name", "options", "shape", "written", "shares"),
    [
        ("decathlon.csv", "--cols 100m:1500m", (41, 10), 41, (0.327191, 0.173713)),
        ("penguins.csv", "--exclude year", (342, 4), 344, (0.688439, 0.193129)),
        ("peach_spectra.csv", "--cols wl*", (50, 600), 50, (0.798944, 0.145645)),
        ("quality_of_life.csv", "--encoding cp1252", (36, 22), 36, (0.376244, 0.141233)),
        ("ozone.txt", "", (112, 11), 112, (0.564501, 0.171604)),
        ("gistemp.csv", "--na ***", (142, 18), 143, (0.943189, 0.023416)),
        ("worldbank_population.csv", "", (258, 56), 264, (0.997137, 0.002737)),
        ("air_quality.csv", "--na -200 --exclude NMHC(GT)", (6941, 12), 9471, (0.575890, 0.207038)),
        (
            "us_census.csv",
            "--skip-rows 3 --skip-footer 5 --cols 2010:2019",
            (57, 10),
            57,
            (0.999961, 0.000039),
        ),
        ("us_census.csv", "--skip-footer 5 --cols 2010:2019", (57, 10), 57, (0.999961, 0.000039)),
        ("fault_wave.txt", "--encoding utf-16", (457, 12), 457, (0.421243, 0.413325)),
        ("tep_d00_te.dat", "", (960, 52), 960, (0.143431, 0.087695)),
    ],
)
def test_published_files(summarised, blocks_of, block, name, options, shape, written, shares):
    blocks_of(block)
    run = summarised("reduce", published(name), *options.split())
    assert (run.summary["rows"]["fitted"], len(run.summary["columns"])) == shape
    assert run.summary["rows"]["written"] == len(run.table) == written
    close(run.summary["variance_ratio"][:2], shares, 1e-6)


def test_air_quality_is_refused_for_its_emptiest_column(pca):
    says(pca("reduce", published("air_quality.csv"), "--na", "-200", status=1), "827", "NMHC(GT)")


def test_air_quality_sentinel_is_noticed(pca):
    says(pca("reduce", published("air_quality.csv"), "-q", status=1), "--na -200")


@pytest.mark.parametrize(
    "name",
    [
        "comma_in_quotes",
        "empty",
        "empty_crlf",
        "escaped_quotes",
        "json",
        "newlines",
        "newlines_crlf",
        "quotes_and_newlines",
        "simple",
        "simple_crlf",
        "utf8",
    ],
)
def test_csv_spectrum(pca, name):
    path = published(f"csv-spectrum/{name}.csv")
    expected = json.loads(path.with_suffix(".json").read_text("utf-8"))
    # Most of these can't be fitted, so they pass through a model of one derived column.
    pca("reduce", write("v\n1\n2\n4\n"), "--save-model", "m.json")
    model = json.loads(open("m.json").read())  # noqa: SIM115
    model["steps"].insert(0, {"step": "derive", "assignments": ["v = 1"]})
    run = pca("transform", path, "-m", write(json.dumps(model), "m.json"))
    assert run.cells.drop(columns="PC1").to_dict("records") == expected
