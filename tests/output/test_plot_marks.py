"""What the maps of rows mark besides the rows: weights, hulls, means, the model's ellipse and outliers."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import dates
from matplotlib.figure import Figure
from matplotlib.path import Path as Polygon
from scipy.spatial import ConvexHull
from support import close, correlated, framed, published, says, write

from pca_cli.present.plots import render
from pca_cli.present.plots.elements.outlines import draw_model_ellipse


def lines(axes, gid):
    return [line.get_xydata() for line in axes.lines if line.get_gid() == gid]


def names_in(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def named(rows, columns=4, **more):
    return framed(correlated(rows, columns, noise=1)).assign(name=[f"row {at}" for at in range(rows)], **more)


def test_a_points_area_shows_its_weight_and_the_heaviest_rows_are_named_first(plotted):
    table = named(400, weight=1.0)
    central = (table.filter(like="x") ** 2).sum(axis=1).nsmallest(3).index
    table.loc[central, "weight"] = [2, 6, 4]
    figure, run = plotted("scores", write(table), "--weights", "weight")
    [points] = figure.axes[0].collections
    close(points.get_offsets()[:3], run.scores[central[[1, 2, 0]]])
    close(points.get_sizes()[:4] / points.get_sizes()[-1], [6, 4, 2, 1])
    assert names_in(figure)[:3] == table.name[central[[1, 2, 0]]].tolist()


def test_barcelonas_largest_station_is_named(plotted):
    recipe = "--group-by NOMBRE_ESTACION --pivot TRAMO_HORARIO --cols VIAJEROS_SUBIDOS --row-norm sum --scale none"
    path = published("barcelona_viajeros_por_franja_csv.csv")
    figure, _ = plotted("scores", path, *recipe.split(), "--weights", "VIAJEROS_SUBIDOS")
    assert names_in(figure)[0] == "BARCELONA-SANTS"


@pytest.mark.parametrize(("plot", "start"), [("scores", "row"), ("biplot", "x"), ("circle", "x")])
def test_a_larger_figure_names_more(plotted, plot, start):
    path = write(named(120, 40))
    usual, large = (
        sum(name.startswith(start) for name in names_in(plotted(plot, path, *size)[0]))
        for size in ([], ["--plot-size", "16x12"])
    )
    assert usual <= 15
    assert large >= 35


@pytest.mark.parametrize(("rows", "least", "most"), [(20, 15, 20), (51, 0, 0)])
def test_the_biplot_names_the_rows_when_they_are_few(plotted, rows, least, most):
    figure, _ = plotted("biplot", write(named(rows)))
    assert least <= sum(name.startswith("row") for name in names_in(figure)) <= most


def test_a_small_class_gets_its_hull_and_every_class_its_mean(plotted):
    kinds = ["many"] * 20 + ["six"] * 6 + ["five"] * 5 + ["one"]
    figure, run = plotted("scores", write(named(32, kind=kinds)), "--color", "kind", "--ellipses")
    axes, five = figure.axes[0], run.scores[26:31]
    assert len(lines(axes, "ellipse")) == 2
    close(np.unique(lines(axes, "hull")[0], axis=0), np.unique(five[ConvexHull(five).vertices], axis=0))
    close(np.vstack(lines(axes, "mean")), run.table.groupby("kind", sort=False)[["PC1", "PC2"]].mean())


@pytest.mark.parametrize("options", [[], ["--whiten"], ["--rotate", "promax"], ["--scale", "none"]])
def test_the_models_ellipse_holds_95_percent_of_new_rows(pca, drawn, options):
    values = correlated(12_000, 6)
    pca("reduce", write(values[:6000]), "-k", 3, *options, "--save-model", "m.json")
    run = pca("transform", write(values[6000:]), "-m", "m.json", "--plots", "p", "--axes", "3,1")
    [outline] = lines(render.figure(drawn[0], "scores").axes[0], "model")
    assert 0.935 < Polygon(outline).contains_points(run.table.iloc[:, [2, 0]]).mean() < 0.965


def test_the_ellipse_allows_for_a_model_of_few_rows():
    rows = np.random.default_rng(0).normal(size=(20_000, 9, 2))
    radius = np.linalg.norm(draw_model_ellipse(Figure().add_subplot(), np.eye(2), 8)[0])
    centred = rows - rows[:, :8].mean(axis=1, keepdims=True)
    covariances = centred[:, :8].transpose(0, 2, 1) @ centred[:, :8] / 7
    distances = np.einsum("ni,nij,nj->n", centred[:, 8], np.linalg.inv(covariances), centred[:, 8])
    assert 0.945 < (distances < radius**2).mean() < 0.955


@pytest.fixture
def checked(pca, drawn):
    """Check rows of which the second half has a fault in x5. Returns the rows, the run and its result."""

    def run(rows, *options):
        table = framed(correlated(600 + rows, 8)).assign(time=pd.date_range("2024-01-13", periods=600 + rows, freq="h"))
        pca("reduce", write(table[:600]), "-k", 3, "--save-model", "m.json")
        new = table[600:].reset_index(drop=True).assign(kind=["a", "b"] * (rows // 2))
        new.loc[rows // 2 :, "x5"] += 5
        return new, pca("check", write(new), "-m", "m.json", "--plots", "p", *options, status=3), drawn[0]

    return run


@pytest.mark.parametrize("options", [["--consecutive", 5], ["--color", "kind"]])
def test_check_marks_the_outliers(checked, options):
    _, run, result = checked(100, *options)
    axes = render.figure(result, "scores").axes[0]
    close(axes.collections[-1].get_offsets(), result.points.scores[run.table.outlier, :2])
    assert len(lines(axes, "model")) == 1


def test_check_plots_the_blamed_column_over_time(checked):
    new, _, result = checked(100)
    axes = render.figure(result, "blamed").axes[0]
    assert axes.get_title("left") == "x5"
    close(lines(axes, "course")[0][::2], np.column_stack([dates.date2num(new.time), new.x5]))


def test_a_long_course_keeps_its_extremes_in_few_points(checked, blocks_of):
    blocks_of(200_000)
    new, _, result = checked(12_000)
    [course] = lines(render.figure(result, "blamed").axes[0], "course")
    assert len(course) <= 4096
    close([course[:, 1].min(), course[:, 1].max()], [new.x5.min(), new.x5.max()])
    close(course[course[:, 1].argmax(), 0], dates.date2num(new.time[new.x5.idxmax()]), 0.5)


@pytest.mark.parametrize("k", [2, 70, 100])
def test_the_variance_plot_shows_where_the_kept_components_end(plotted, k):
    scree = plotted("variance", write(correlated(120, 100)), "-k", k)[0].axes[0]
    assert lines(scree, "end of the kept")[0][0, 0] == k + 0.5 < scree.get_xlim()[1]
    assert f"{k} kept" in [text.get_text().strip() for text in scree.texts]


def test_a_matrix_gets_no_plot_of_rows(pca, drawn):
    path = write(framed(correlated(50, 3)).corr().round(4))
    pca("reduce", path, "--matrix", 50, "--plots", "p", "--report", "report.html")
    assert {"scores.png", "biplot.png", "directions.png"}.isdisjoint(os.listdir("p"))
    page = Path("report.html").read_text("utf-8")
    assert "The matrix comes from 50 cases" in page
    assert "<script" not in page
    says(pca("reduce", path, "--matrix", 50, "--plots", "q", "--plot", "scores", status=1), "--matrix has none")
