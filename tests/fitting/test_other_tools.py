"""The manual's claims to match R and its packages, against the numbers that tests/reference/fitting.R stored."""

import numpy as np
import pandas as pd
import pytest
from fitting_support import BY_R, SURVEY, close_up_to_sign
from support import WINE, close, full_svd, write

RELATED = [SURVEY, "--cols", "x,y", "--supplementary", "z,size", "--convention", "factominer", "--tables", "t"]
THREE = [WINE, "--label", "class", "-k", 3, "--tables", "t"]


def table(name):
    return pd.read_csv(f"t/{name}.csv", index_col=0)


def by_level(name):
    return table("centroids").pivot(index="level", columns="component", values=name).loc[["s", "m", "l"]]


@pytest.mark.parametrize(("stored", "weights"), [("supplementary", []), ("weighted_supplementary", ["--weights", "w"])])
def test_factominers_supplementary_columns(pca, stored, weights):
    pca("reduce", *RELATED, *weights)
    close(table("supplementary").loc["z", "r"].abs(), np.abs(BY_R[stored]["r"]))
    close(table("supplementary").loc["size", "r2"], BY_R[stored]["r2"])
    close_up_to_sign(by_level("mean"), BY_R[stored]["means"])


def test_factominers_tests_of_unweighted_rows(pca):
    pca("reduce", *RELATED)
    close_up_to_sign(by_level("v_test"), BY_R["supplementary"]["v_tests"])
    for column, stored in (("z", "number_p"), ("size", "category_p")):
        np.testing.assert_allclose(table("supplementary").loc[column, "p"], BY_R["supplementary"][stored], rtol=1e-7)


def test_factominers_tables_of_variables(pca):
    pca("reduce", *THREE, "--convention", "factominer")
    close_up_to_sign(table("correlations"), BY_R["variables"]["cor"])
    close(table("contributions"), BY_R["variables"]["contrib"], 1e-7)
    close(table("cos2"), BY_R["variables"]["cos2"])


def test_factominers_supplementary_rows(pca):
    run = pca("reduce", SURVEY, "--cols", "x,y,z", "--fit-on", "owns == 'p'", "--convention", "factominer")
    close_up_to_sign(run.scores[pd.read_csv(SURVEY)["owns"] == "q"], BY_R["unfitted"])


def test_prcomp_without_scaling_and_predict(pca):
    survey, options = pd.read_csv(SURVEY)[["x", "y", "z"]], ["--convention", "prcomp", "--scale", "none", "-k", 3]
    pca("reduce", write(survey[:40]), *options, "--tables", "t", "--save-model", "m.json")
    close_up_to_sign(table("loadings"), BY_R["predicted"]["rotation"])
    close_up_to_sign(pca("transform", write(survey[40:]), "-m", "m.json").scores, BY_R["predicted"]["scores"])


def test_psychs_principal(pca):
    pca("reduce", *THREE, "--rotate", "varimax", "--convention", "prcomp")
    close_up_to_sign(table("loadings"), BY_R["principal"]["loadings"], 1e-6)
    close(table("columns")["communality"], BY_R["principal"]["h2"])


def test_psychs_adequacy_and_parallel_analysis(summarised):
    stored = BY_R["adequacy"]
    summary = summarised("reduce", WINE, "--label", "class", "-k", "auto", "--tables", "t").summary
    close([summary["kmo"], *table("columns")["kmo"]], stored["kmo"] + stored["column_kmo"])
    assert [summary["k"]] == BY_R["parallel"]
    bartlett = summarised("reduce", SURVEY, "--cols", "x,y,z").summary["bartlett"]
    np.testing.assert_allclose([bartlett["chi2"], bartlett["p"]], stored["chi2"] + stored["p"], rtol=1e-7)


def test_deseq2s_size_factors(pca):
    counts, factors = (np.array(BY_R["size_factors"][name]) for name in ("counts", "factors"))
    run = pca("reduce", write(counts), "--cols", "x*", "--row-norm", "size-factors", "--scale", "none")
    close(run.scores, full_svd(counts / factors[:, None], scale="none")[2], 1e-6)


def test_the_scatter_correction_of_pls(pca):
    spectra, corrected = (np.array(BY_R["msc"][name]) for name in ("spectra", "corrected"))
    run = pca("reduce", write(spectra), "--row-norm", "msc", "--scale", "none")
    close(run.scores, full_svd(corrected, scale="none")[2], 1e-7)
