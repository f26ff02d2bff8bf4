"""The fit against a full SVD, on every shape and route."""

import pickle

import numpy as np
import pytest
from fitting_support import named_route
from support import WINE, close, correlated, framed, full_svd, process, says, write

import pca_cli
from pca_cli.core import moments
from pca_cli.core.fitting import decompose, lanczos, passes, routes
from pca_cli.system import memory


def rank_deficient(seed):
    values = correlated(80, 4, seed)
    return np.column_stack((values, values[:, 0] + values[:, 1], values[:, 2]))


SHAPES = {
    "tall": lambda seed: correlated(300, 6, seed),
    "wide": lambda seed: correlated(25, 260, seed),
    "square": lambda seed: correlated(30, 30, seed),
    "rank-deficient": rank_deficient,
    "constant column": lambda seed: np.insert(correlated(60, 4, seed), 2, 0.1, axis=1),
    "large offset": lambda seed: correlated(300, 5, seed) + 1.7e9,
    "wide with a large offset": lambda seed: correlated(24, 40, seed) + 1.7e9,
    "drifting": lambda seed: np.sort(correlated(200, 4, seed), axis=0) * [1, 10, -1, 1] + correlated(200, 4, seed + 9),
}


def agrees_with_svd(run, values, k, scale="standard", within=1e-9):
    eigenvalues, loadings, scores = full_svd(values, k, scale)
    found = run.summary["eigenvalues"]
    close(found, eigenvalues[: len(found)], within * eigenvalues[0])
    close(run.summary["variance_ratio"], (eigenvalues / eigenvalues.sum())[: len(found)], within)
    close(run.summary["components"], loadings, within)
    close(run.scores, scores, within * np.abs(scores).max())


@pytest.mark.parametrize(
    ("seed", "block", "scale"),
    [(0, None, "standard"), (1, 700, "none"), (2, 3000, "pareto"), (3, 1500, "standard")],
)
@pytest.mark.parametrize("shape", SHAPES)
def test_matches_a_full_svd(summarised, blocks_of, shape, seed, block, scale):
    blocks_of(block)
    values = SHAPES[shape](seed)
    run = summarised("reduce", write(values), "--scale", scale)
    agrees_with_svd(run, values, 2, scale)
    assert named_route(run) == ("Gram" if len(values) < values.shape[1] else "covariance")


@pytest.mark.parametrize(
    ("rows", "columns", "formed", "route"),
    [
        (400, 250, 1000, "covariance"),
        (250, 400, 1000, "Gram"),
        (400, 250, 100, "Lanczos"),
        (250, 400, 100, "Lanczos"),
    ],
)
@pytest.mark.parametrize("rank", [0, 3])
def test_routes_for_large_tables(summarised, monkeypatch, blocks_of, rows, columns, formed, route, rank):
    for name, size in (("WHOLE_SPECTRUM", 100), ("FORMED_MATRIX", formed)):
        monkeypatch.setattr(decompose, name, size)
    monkeypatch.setattr(moments, "EAGER_COLUMNS", 50)
    monkeypatch.setattr(passes, "GATHERED_BYTES", 200_000)
    monkeypatch.setattr(lanczos, "_BASIS_BLOCKS", 6)  # so that it restarts
    blocks_of(100_000)
    values = np.insert(correlated(rows, columns, rank=rank), 7, 5.0, axis=1) + 1e6
    run = summarised("reduce", write(values), "-k", 4, "--save-model", "m.json")
    assert named_route(run) == route
    agrees_with_svd(run, values, 4, within=1e-8)
    assert len(run.summary["eigenvalues"]) == 4
    q_limit = summarised("check", "data.csv", "-m", "m.json", "--limits", "textbook", status=(0, 3)).summary["q_limit"]
    summarised(
        "reduce",
        "data.csv",
        "--variance",
        sum(run.summary["variance_ratio"]) - 1e-6,
        "--save-model",
        "m.json",
    )
    exact = summarised("check", "data.csv", "-m", "m.json", "--limits", "textbook", status=(0, 3)).summary["q_limit"]
    assert q_limit == pytest.approx(exact, rel=0.02)


def test_lanczos_says_when_it_has_not_converged(pca, monkeypatch):
    for name in ("WHOLE_SPECTRUM", "FORMED_MATRIX"):
        monkeypatch.setattr(decompose, name, 100)
    monkeypatch.setattr(routes, "_SMALL_MATRIX", 100)
    monkeypatch.setattr(lanczos, "MAX_PASSES", 2)
    says(pca("reduce", write(correlated(200, 200, rank=0)), status=1), "did not converge")


def test_lanczos_on_a_table_of_lower_rank_than_k(summarised, monkeypatch):
    for name in ("WHOLE_SPECTRUM", "FORMED_MATRIX"):
        monkeypatch.setattr(decompose, name, 100)
    monkeypatch.setattr(routes, "_SMALL_MATRIX", 100)
    values = correlated(200, 200, rank=2, noise=0)
    summary = summarised("reduce", write(values), "-k", 4).summary
    close(summary["eigenvalues"], [*full_svd(values)[0][:2], 0, 0])
    close(np.array(summary["components"]) @ np.array(summary["components"]).T, np.eye(4))


@pytest.mark.parametrize("values", [rank_deficient(0), np.repeat(correlated(3, 12), 3, axis=0)])
def test_components_without_variance(pca, summarised, values):
    summary = summarised("reduce", write(values), "-k", "all").summary
    loadings = np.array(summary["components"])
    close(loadings @ loadings.T, np.eye(len(loadings)))
    assert summary["eigenvalues"][-1] == 0
    says(pca("reduce", "data.csv", "-k", "all", "--whiten", status=1), "--whiten", "has none")


def test_constant_column_is_named_and_weightless(summarised):
    values = np.insert(correlated(30, 3), 1, np.resize([0.3, 0.1 + 0.2], 30), axis=1)
    summary = summarised("reduce", write(values), "-k", "all").summary
    assert summary["k"] == 3
    assert [component[1] for component in summary["components"]] == [0, 0, 0]
    assert "x1" in summary["warnings"][0]


@pytest.mark.parametrize(
    ("text", "options", "phrase"),
    [
        ("a,b\n1,2\n3,5\n", ["-k", 2], "1 at most"),
        ("a,b\n1,2\n", [], "2 complete rows"),
        ("a,b\n1,2\n1,2\n", [], "No fitted column varies"),
        ("a,b\n1e200,2\n-3e200,1\n1,7\n", [], "too large or too small"),
        ("a,b\n1e-200,2\n3e-200,1\n2e-200,7\n", [], "too large or too small"),
        ("a,b\n,2\n,1\n,7\n", ["--cols", "a,b", "--missing", "mean"], "no values"),
    ],
)
def test_what_cannot_be_fitted(pca, text, options, phrase):
    says(pca("reduce", write(text), *options, status=1), phrase)


def test_default_is_one_component_where_there_is_only_one(pca):
    assert list(pca("reduce", write("a,b\n1,2\n3,5\n")).table) == ["PC1"]


def test_auto_keeps_the_planted_components(summarised):
    assert summarised("reduce", write(correlated(500, 30, rank=3, noise=0.2)), "-k", "auto").summary["k"] == 3
    assert "no component above" in summarised("reduce", write(correlated(500, 30, rank=0)), "-k", "auto").err


@pytest.mark.parametrize("block", [None, 600])
@pytest.mark.parametrize("width", [5, 120])
@pytest.mark.parametrize("rule", ["skip", "drop", "mean"])
def test_missing_rules(summarised, blocks_of, block, width, rule):
    blocks_of(block)
    values = correlated(100, width)
    values[[0, 7, 50, 99], [1, 1, 3, 0]] = np.nan
    complete = ~np.isnan(values).any(axis=1)
    run = summarised("reduce", write(values), "--missing", rule)
    assert not run.summary["warnings"]
    assert run.summary["rows"]["incomplete"] == 4
    if rule == "mean":
        agrees_with_svd(run, np.where(np.isnan(values), np.nanmean(values, axis=0), values), 2)
    else:
        expected = np.full((100, 2), np.nan)
        expected[complete] = full_svd(values[complete])[2]
        close(run.scores, expected if rule == "skip" else expected[complete])


def test_missing_by_default_and_as_an_error(pca):
    path = write("a,b\n1,2\n2,NA\n4,1\n8,9\n")
    says(pca("reduce", path, "-q"), "warning: 1 of 4 rows", "b (1)")
    says(pca("reduce", path, "--missing", "error", status=1), 'line 3, column "b"')
    assert pca("reduce", path, "-k", 1).out.splitlines()[2] == '""'


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("norm", [None, "sum", "l2", "snv"])
def test_row_norm_and_log(pca, norm, log):
    counts = np.random.default_rng(0).poisson(np.exp(correlated(60, 7)) * 20).astype(float)
    counts[3] = 0
    with np.errstate(all="ignore"):
        values = {
            None: counts,
            "sum": counts / counts.sum(axis=1, keepdims=True),
            "l2": counts / np.linalg.norm(counts, axis=1, keepdims=True),
            "snv": (counts - counts.mean(axis=1, keepdims=True)) / counts.std(axis=1, keepdims=True),
        }[norm]
        values = np.log1p(values) if log else values
    defined = np.isfinite(values).all(axis=1)
    scores = pca(
        "reduce", write(counts), "--missing", "skip", *["--row-norm", norm] * bool(norm), *["--log"] * log
    ).scores
    close(scores[defined], full_svd(values[defined])[2])
    assert np.isnan(scores[~defined]).all()


def test_align(pca, summarised):
    values = correlated(200, 1, noise=0) * [1.1, -1] + np.random.default_rng(1).normal(0, 0.01, (200, 2))
    earlier = summarised("reduce", write(values), "--scale", "none", "--save-model", "m.json").summary["components"]
    larger = np.argmax(np.abs(earlier[0]))
    later = write(framed(values * np.where(np.arange(2) == larger, 1, 1.3)).iloc[:, ::-1], "later.csv")
    for options, sign in (((), -1), (("--align", "m.json"), 1)):
        found = summarised("reduce", later, "--scale", "none", *options).summary["components"]
        assert np.sign(np.dot(found[0][::-1], earlier[0])) == sign
    says(pca("reduce", WINE, "--align", "m.json", status=1), "shares no column")


def test_same_bytes_from_a_file_a_pipe_and_other_outputs():
    table = framed(correlated(120_000, 6)).assign(key=np.arange(120_000) % 997)
    write(table)
    for options in (["--exclude", "key"], ["--group-by", "key", "--agg", "std"]):
        first = process("reduce", "data.csv", *options, check=True).stdout
        assert process("reduce", *options, input=open("data.csv", "rb").read()).stdout == first  # noqa: SIM115
        other = process("reduce", "data.csv", *options, "--keep", "all", "--save-model", "m.json").stdout
        assert [line.rsplit(b",", 2)[1:] for line in other.splitlines()] == [
            line.rsplit(b",", 2)[1:] for line in first.splitlines()
        ]


def test_an_exact_fit_that_would_not_fit_is_refused(pca, monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 40 << 20)
    says(pca("reduce", write(correlated(1100, 1100).round(1)), "-k", "all", status=1), "1,100 × 1,100", "40 MB")


def test_a_containers_limit_counts(tmp_path):
    (tmp_path / "jobs/one").mkdir(parents=True)
    (
        write("max\n", "jobs/one/memory.max"),
        write("1000\n", "jobs/memory.max"),
        write("anon 300\n", "jobs/memory.stat"),
    )
    assert memory._container_room(tmp_path, tmp_path / write("0::/jobs/one\n", "cgroup")) == [700]


@pytest.mark.parametrize("unit", [1e80, 1e-85, 1e130])
@pytest.mark.parametrize(
    ("shape", "options"),
    [((60, 6), ["--robust", "--rotate", "promax"]), ((20, 40), ["-k", "auto"]), ((230, 210), ["-k", 2])],
)
def test_the_size_of_the_values_changes_no_verdict(summarised, monkeypatch, shape, options, unit):
    for name in ("WHOLE_SPECTRUM", "FORMED_MATRIX"):
        monkeypatch.setattr(decompose, name, 100)
    values, found = correlated(shape[0] + 20, shape[1]), []
    values[-5:, 1] += 30
    for scaled in (values, values * unit):
        fitted = summarised("reduce", write(scaled[:-20]), "--scale", "none", *options, "--save-model", "m.json")
        checked = summarised("check", write(scaled[-20:]), "-m", "m.json", status=3)
        found.append((fitted.summary["variance_ratio"], checked.table["outlier"], checked.summary["q_limit"]))
    close(found[1][0], found[0][0])
    assert list(found[1][1]) == list(found[0][1])
    assert found[1][2] / unit**2 == pytest.approx(found[0][2], rel=1e-6)


@pytest.mark.parametrize("shape", [(400, 220), (220, 400)])
@pytest.mark.parametrize("rank", [0, 3])
def test_python_gives_every_eigenvalue_of_a_large_table(shape, rank):
    values = correlated(*shape, rank=rank)
    result = pickle.loads(pickle.dumps(pca_cli.reduce(framed(values))))
    eigenvalues, _, scores = full_svd(values)
    close(result.scores, scores)
    for found in (result.variance["eigenvalue"], result.summary["eigenvalues"], result.model.fit.eigenvalues):
        close(found, eigenvalues[: len(values) - 1])
