"""The Python functions' keywords and results, and the scikit-learn transformer."""

import doctest
import inspect
import os
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks
from support import WINE, close, correlated, framed, full_svd
from threadpoolctl import threadpool_info, threadpool_limits

import pca_cli
from pca_cli.cli.group import pca as commands
from pca_cli.engine.pool import Pool
from pca_cli.options import options_of

FUNCTIONS = ["reduce", "transform", "reconstruct", "check", "load_model"]


@pytest.mark.parametrize("name", [*FUNCTIONS, "PCA"])
def test_each_name_is_listed_and_documents_its_parameters_with_an_example(name):
    assert name in dir(pca_cli)
    documented = getattr(pca_cli, name)
    for parameter in inspect.signature(documented).parameters:
        assert f"\n{parameter} : " in inspect.getdoc(documented), parameter
    test = doctest.DocTestParser().get_doctest(documented.__doc__, {}, name, None, 0)
    assert doctest.DocTestRunner().run(test) == (0, len(test.examples))
    assert len(test.examples) > 1


@pytest.mark.parametrize("name", FUNCTIONS[:4])
def test_keywords_are_the_commands_options(name):
    options = {param.name for param in commands.commands[name].get_params(None)}
    keywords = set(inspect.signature(getattr(pca_cli, name)).parameters)
    assert options - keywords <= {"paths", "h", "help", "quiet", "explain"}
    assert keywords - options == {"data"}


def test_the_transformer_has_every_shaping_and_fitting_option():
    sections = ("Columns", "Shaping", "Preparing", "Fitting")
    expected = {option.name for option in options_of("reduce") if option.section in sections}
    expected -= {"matrix", "recipe", "bootstrap"}  # these give no scores, replace the parameters, or only add tables
    assert set(pca_cli.PCA().get_params()) == expected | {"na", "below_limit", "ignore_suffix"}


@pytest.mark.parametrize("convert", [np.asarray, framed, lambda values: pl.from_pandas(framed(values))])
def test_arrays_and_frames(convert):
    values = correlated(40, 5)
    result = pca_cli.reduce(convert(values), k="all")
    close(result.scores, full_svd(values, 5)[2])
    close(pca_cli.transform(convert(values[:1]), result.model), result.scores[:1])
    close(pca_cli.reconstruct(result.scores.to_numpy(), result.model), values)


def test_tables_plots_and_the_notebook_view(pca):
    result = pickle.loads(pickle.dumps(pca_cli.reduce(WINE, label="class", title="Wine <b>")))
    pca("reduce", WINE, "--label", "class", "--tables", "tables")
    assert len(result.tables) == 9
    assert {f"{name}.csv" for name in result.tables} == set(os.listdir("tables"))
    for name, table in result.tables.items():
        written = pd.read_csv(f"tables/{name}.csv", dtype={"level": str})
        pd.testing.assert_frame_equal(table, written, check_dtype=False, rtol=1e-9)
    assert sum(len(points.get_offsets()) for points in result.plot("scores").axes[0].collections) >= 178
    with pytest.raises(pca_cli.PcaError, match="circle"):
        result.plot("nothing")
    assert "flavanoids" in result._repr_html_()
    assert "Wine &lt;b&gt;" in result._repr_html_()
    assert "Wine <b>" not in result._repr_html_()


@pytest.mark.filterwarnings("ignore::pca_cli.PcaWarning")
@estimator_checks.parametrize_with_checks([pca_cli.PCA()])
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_dataframe_column_names_consistency,
    ],
)
def test_scikit_learns_checks_of_names(check):
    check("PCA", pca_cli.PCA())


def test_the_transformer_matches_scikit_learn():
    values = np.column_stack((correlated(60, 4), np.arange(60)))  # in an array, even a count of the rows is fitted
    ours, theirs = pca_cli.PCA(3).fit(values), make_pipeline(StandardScaler(), PCA(3, svd_solver="full")).fit(values)
    for name in ("components_", "explained_variance_", "explained_variance_ratio_"):
        close(getattr(ours, name), getattr(theirs[-1], name))
    scores = theirs.transform(values + 1)
    close(ours.transform(values + 1), scores)
    close(ours.inverse_transform(scores), theirs.inverse_transform(scores))


def test_the_transformer_in_a_grid_search_with_mixed_columns():
    wine = pd.read_csv(WINE)
    table = wine.drop(columns="class").assign(strong=np.where(wine["alcohol"] > 13, "strong", "mild"))
    pipeline = make_pipeline(pca_cli.PCA(categorical="strong", log=True), LogisticRegression())
    search = GridSearchCV(pipeline.set_output(transform="pandas"), {"pca__k": [1, 3]}, cv=3).fit(table, wine["class"])
    assert search.best_params_ == {"pca__k": 3}
    assert list(search.best_estimator_[-1].feature_names_in_) == ["PC1", "PC2", "PC3"]


def test_a_transformer_that_groups_says_which_rows_it_gives():
    scores = pca_cli.PCA(group_by="class", agg="mean").fit_transform(pd.read_csv(WINE))
    assert list(scores.index) == [0, 1, 2]


def test_passes_that_overlap_leave_blas_as_it_was():
    """As they do when calls run in several threads: the first to start is also the first to end."""
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        passes = [Pool(None).map(abs, [1, 2]) for _ in range(2)]
        assert [next(each) for each in passes] == [1, 1]
        assert [list(each) for each in passes] == [[2], [2]]
        assert threadpool_info() == before
