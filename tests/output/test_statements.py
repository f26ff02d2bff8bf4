"""The terminal, the tables, the plots and the report say the same thing, and no more than the numbers support."""

import html
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import WINE, close, correlated, framed, says, write

import pca_cli
from pca_cli.rounding import beside, p_value


@pytest.fixture
def both(pca, drawn):
    """Run `pca reduce`, and return its result and the words of its report."""

    def run(*arguments):
        result = pca("reduce", *arguments, "--report", "r.html")
        page = Path("r.html").read_text("utf-8").split("<body>")[1]
        return result, " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())

    return run


def with_correlations(matrix, rows=200):
    """Rows whose correlations are exactly these."""
    noise = np.random.default_rng(0).normal(size=(rows, len(matrix)))
    return np.linalg.qr(noise - noise.mean(axis=0))[0] @ np.linalg.cholesky(matrix).T


def test_a_strong_association_in_few_rows_is_in_doubt(both):
    path = write("a,b,group\n1,1.1,u\n2.2,2,u\n4.1,4,v\n5,5.3,v\n")
    run, page = both(path, "--label", "group", "-k", 1)
    doubt = "but with 4 rows, that could be chance (p = 0.0"
    says(run, "PC1  group (R² 0.8", doubt)
    assert "The score may go with group (R² = 0.8" in page
    assert doubt in page


def test_a_rare_level_that_stands_far_out_is_small_but_real(both):
    table = framed(correlated(4000, 4, rank=1)).assign(site=np.resize(["a", "b"], 4000))
    table.loc[table["x0"].nlargest(25).index, "site"] = "rare"
    run, page = both(write(table), "--label", "site")
    v_test = re.search(r"PC1  site \(R² 0\.0\d\), small but real: rare has a v-test of \+?(\S+)", run.err)[1]
    assert abs(float(v_test)) > 10
    assert f"small but real: rare stands out most, with a v-test of {v_test}" in page


@pytest.mark.parametrize("seed", range(4))
def test_the_terminal_and_the_report_name_the_same_columns(both, seed):
    random, table = np.random.default_rng(seed), framed(correlated(30, 5, seed))
    for at in range(6):
        table[f"s{at}"] = table[f"x{at % 5}"] * random.random() + random.normal(size=30)
    run, page = both(write(table), "--supplementary", "s*", "-k", 3)
    at_terminal = re.findall(r"(s\d) \(r \+?(\S+)\)(, but)?", run.err)
    assert at_terminal
    assert at_terminal == re.findall(r"(s\d) \(r = (\S+)\)(, but)?", page)


def test_a_column_that_goes_with_nothing_is_not_named(both):
    table = framed(with_correlations([[1, 0.6, 0], [0.6, 1, 0], [0, 0, 1]]))
    run, page = both(write(table), "--supplementary", "x2")
    says(run, "PC1  none\n", "PC2  none\n")
    assert "with x2" not in page


def test_stating_findings_needs_no_scipy():
    script = "import sys; from pca_cli.cli.main import main; main(sys.argv[1:]); assert 'scipy' not in sys.modules"
    arguments = ["reduce", str(WINE), "--label", "class", "-k", "auto", "-o", "o.csv", "--tables", "t"]
    finished = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, check=True)
    assert b"PC1  class" in finished.stderr


def test_only_the_correlation_matrixs_own_eigenvalues_are_called_that(both):
    run, page = both(WINE, "--label", "class")
    says(run, "eigenvalues as in scikit-learn (--convention prcomp gives those of R and SPSS)")
    assert "correlation matrix" not in run.err
    assert "route" not in run.err
    assert "The eigenvalues follow scikit-learn" in page
    run, page = both(WINE, "--label", "class", "--convention", "prcomp")
    says(run, "PCA of the correlation matrix")
    assert "The eigenvalues are those of the correlation matrix" in page


@pytest.mark.parametrize("method", ["varimax", "promax"])
@pytest.mark.parametrize("scale", ["standard", "none"])
def test_every_output_gives_the_rotated_loadings(pca, summarised, both, drawn, method, scale):
    options = [WINE, "--label", "class", "-k", 3, "--rotate", method, "--scale", scale]
    run, page = both(*options, "--loadings", "l.csv", "--tables", "t", "--save-model", "m.json")
    expected = pd.read_csv("t/correlations.csv", index_col=0)
    close(pd.read_csv("l.csv", index_col=0), expected)
    close(pd.read_csv("t/loadings.csv", index_col=0), expected)
    close(pca("show", "m.json", "--table", "loadings").table.set_index("column"), expected)
    close(np.transpose(summarised("reduce", *options).summary["components"]), expected)
    close(np.transpose(summarised("transform", WINE, "-m", "m.json").summary["components"]), expected)
    close(drawn[0].components.fit.reported_loadings.T, expected)
    close(pca_cli.reduce(WINE, label="class", k=3, rotate=method, scale=scale).loadings, expected)
    name, loading = expected["RC1"].abs().idxmax(), expected["RC1"][expected["RC1"].abs().idxmax()]
    says(run, f"{loading:+.3f} {name}")
    shown = pca("show", "m.json").out
    assert f"{loading:+.4f}" in shown
    assert "unit eigenvectors" not in shown
    assert re.search(rf"{name} ?{loading:,.2f}", page)


@pytest.mark.parametrize(
    ("value", "text"), [(0.596, "0.596"), (0.59996, "0.59996"), (0.6, "0.60"), (0.604, "0.60"), (-0.596, "-0.596")]
)
def test_rounding_stays_on_its_side_of_a_limit(value, text):
    assert beside(value, 0.6) == text


def test_a_p_value_just_under_the_level():
    assert [p_value(p) for p in (0.0496, 0.0504, 0.0004)] == ["p = 0.0496", "p = 0.050", "p < 0.001"]


def test_a_kmo_just_under_the_minimum(both):
    # With three columns that all correlate at r, the KMO is (1 + r)² / ((1 + r)² + 1).
    r = np.sqrt(0.596 / 0.404) - 1
    run, page = both(write(with_correlations(r + (1 - r) * np.eye(3))), "--rotate", "varimax")
    says(run, "KMO 0.596 (0.6 or more")
    assert "(KMO) is 0.596, which is poor" in page


@pytest.mark.parametrize("target", ["t", "t.xlsx"])
def test_precision_leaves_the_tests_unrounded(pca, target):
    table = framed(with_correlations([[1, 0.5, 0.2], [0.5, 1, 0.16], [0.2, 0.16, 1]]))
    options = [write(table.assign(group=np.resize(["a", "b"], 200))), "--supplementary", "x2,group"]
    pca("reduce", *options, "--tables", "exact")
    pca("reduce", *options, "--tables", target, "--precision", 2)
    for name, column in (("supplementary", "p"), ("centroids", "v_test"), ("columns", "kmo")):
        found = pd.read_csv(f"t/{name}.csv") if target == "t" else pd.read_excel(target, name, engine="calamine")
        close(found[column], pd.read_csv(f"exact/{name}.csv")[column], 1e-12)
    assert 0 < pd.read_csv("exact/supplementary.csv")["p"][0] < 0.005


def test_the_distance_between_a_biplots_tips_is_the_deviation_of_a_log_ratio(plotted, monkeypatch):
    from pca_cli.present.plots.elements.labels import Labeller

    drawn_tips = {}

    def note_tips(self, tails, tips, names):
        drawn_tips.update(zip(names, tips, strict=True))
        return len(names)

    monkeypatch.setattr(Labeller, "arrows", note_tips)
    logs = framed(correlated(60, 5, rank=2, noise=0))
    plotted("biplot", write(np.exp(logs)), "--row-norm", "clr", "--scale", "none")
    pairs = [(one, other) for one in logs for other in logs if one < other]
    ratios = [np.linalg.norm(drawn_tips[a] - drawn_tips[b]) / (logs[a] - logs[b]).std() for a, b in pairs]
    close(ratios / np.mean(ratios), 1)
