"""Which plots a run draws, and what is in them."""

import io
import itertools
import os
import re
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import dates
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from PIL import Image
from support import SAMPLES, WINE, close, correlated, framed, published, says, write

from pca_cli.present.plots import render

ATHLETES = [SAMPLES / "athletes_synthetic.csv", "--supplementary", "points,age,meeting"]
INDEX = [SAMPLES / "districts_synthetic.csv", "--categorical", "transport,clinic", "--positive", "income", "-k", 1]
USUAL = {"variance", "scores", "biplot", "loadings", "outliers"}
GEOMETRY = {"directions", "reconstruction"}


def dated(rows=60, **columns):
    return framed(correlated(rows, 4)).assign(day=pd.date_range("2024-01-01", periods=rows), **columns)


def texts(figure):
    FigureCanvasAgg(figure).draw()
    return [text.get_text() for text in figure.findobj(Text) if text.get_visible() and text.get_text()]


def lines(axes, gid):
    return [line.get_xydata() for line in axes.lines if line.get_gid() == gid]


def test_plots_of_each_command(pca):
    pca("reduce", WINE, "--label", "class", "--plots", "reduce", "--save-model", "m.json")
    pca("check", WINE, "-m", "m.json", "--plots", "check", "--plot-format", "svg", "--report", "check.html")
    pca("transform", WINE, "-m", "m.json", "--plots", "transform", "--plot-format", "pdf")
    pca("evaluate", WINE, "--label", "class", "--plots", "evaluate", "--report", "evaluate.html")
    assert set(os.listdir("reduce")) == {f"{name}.png" for name in USUAL | {"circle"}}
    assert all(np.asarray(Image.open(f"reduce/{name}.png")).std() > 5 for name in USUAL)
    assert b"<svg" in Path("check/outliers.svg").read_bytes()
    assert os.listdir("transform") == ["scores.pdf"]
    assert {"confusion.png", "decision.png"} <= set(os.listdir("evaluate"))
    assert "97.2" in Path("evaluate.html").read_text()
    assert "data:image/png;base64,iVBOR" in Path("check.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "more"),
    [
        ([WINE, "--scale", "none"], set()),
        ([WINE, "--label", "class", "-k", 1], {"circle"}),
        (ATHLETES, {"circle", "associations"}),
        (INDEX, {"circle", "ranking"}),
        (["data.csv", "--scale", "pareto"], {"timeline"}),
        (["data.csv", "--exclude", "x3"], {"timeline", "circle", *GEOMETRY}),
    ],
)
def test_a_plot_is_drawn_when_it_applies(pca, drawn, arguments, more):
    write(dated())
    pca("reduce", *arguments, "--plots", "p")
    assert set(os.listdir("p")) == {f"{name}.png" for name in USUAL | more}


def test_plot_chooses_among_all_plots(pca, drawn):
    pca("reduce", *ATHLETES, "--plots", "p", "--plot", "ranking, Scores", "--plot", "circle", "--save-model", "m.json")
    assert sorted(os.listdir("p")) == ["circle.png", "ranking.png", "scores.png"]
    pca("transform", ATHLETES[0], "-m", "m.json", "--plots", "t", "--plot", "biplot")
    assert os.listdir("t") == ["biplot.png"]


@pytest.mark.parametrize(
    ("options", "status", "phrase", "fix"),
    [
        ("--plot scree", 2, "Choose among variance, scores", None),
        ("--plot decision", 2, "pca reduce can't draw", None),
        ("--plot timeline", 1, "--time COL", "--time proline"),
        ("--plot ranking", 1, "--annotate COL", "--annotate class"),
        ("--plot associations", 1, "--supplementary COLS", "--supplementary class"),
        ("--ellipses", 1, "--color COL", "--color class"),
        ("--ellipses --color hue", 1, "--shape COL", "--shape class"),
        ("--ellipses --color class -k 1", 1, "Raise -k", "-k 2"),
        ("--axes 2,3", 1, "Raise -k", "-k 3"),
    ],
)
def test_what_cannot_be_drawn_is_refused_with_a_fix(pca, drawn, options, status, phrase, fix):
    arguments = ["reduce", WINE, "--plots", "p", *options.split()]
    says(pca(*arguments, status=status), phrase)
    assert os.listdir() == []
    if fix:
        pca(*arguments, *fix.split())


def test_plot_needs_somewhere_to_go(pca):
    says(pca("reduce", WINE, "--plot", "scores", status=2), "--plots DIR")


def test_the_circle_has_the_correlations_with_supplementary_columns_dashed(plotted):
    figure, run = plotted("circle", *ATHLETES, "--keep", "all")
    table = run.table.drop(columns=["athlete", "meeting"])
    expected = table.corr()[["PC1", "PC2"]].drop(["PC1", "PC2"])
    axes = figure.axes[0]
    names = [text.get_text() for text in axes.texts]
    assert sorted(names) == sorted(expected.index)
    close([head.get_xy()[0] for head in axes.patches], expected.loc[names], 1e-6)
    shafts = [line for line in axes.lines if line.zorder == 3]
    assert {name for name, shaft in zip(names, shafts, strict=True) if shaft.is_dashed()} == {"points", "age"}


def test_after_promax_the_circle_still_has_correlations(plotted):
    figure, run = plotted("circle", WINE, "--exclude", "class", "-k", 3, "--rotate", "promax", "--keep", "all")
    axes = figure.axes[0]
    expected = run.table.corr().loc[[text.get_text() for text in axes.texts], ["RC1", "RC2"]]
    close([head.get_xy()[0] for head in axes.patches], expected, 1e-6)
    assert axes.get_xlabel().startswith("RC1 (")


def test_associations_are_r_squared(plotted):
    figure, run = plotted("associations", *ATHLETES)
    axes, table = figure.axes[0], run.table.assign(meeting=lambda table: table.meeting == "world")
    names = [label.get_text() for label in axes.get_yticklabels()]
    close(axes.collections[0].get_array(), table.drop(columns="athlete").corr().loc[names, ["PC1", "PC2"]] ** 2)


def test_the_scree_has_eigenvalues_and_the_line_of_parallel_analysis(plotted):
    figure, _ = plotted("variance", WINE, "--label", "class", "-k", "auto")
    scree = figure.axes[0]
    heights, noise = [bar.get_height() for bar in scree.patches], scree.lines[0].get_ydata()
    close(heights[:3], [4.73243698, 2.51108093, 1.45424187])
    assert (heights[:4] > noise[:4]).tolist() == [True, True, True, False]
    assert {"Eigenvalue", "parallel analysis"} <= set(texts(figure))
    assert "parallel analysis" not in texts(plotted("variance", WINE)[0])


def test_the_timeline_runs_in_time_order_and_breaks_at_a_gap(plotted):
    table = dated(100).drop(range(40, 60))[::-1]
    figure, run = plotted("timeline", write(table))
    line = figure.axes[1].lines[0].get_xydata()
    assert np.flatnonzero(np.isnan(line[:, 1])).tolist() == [40]
    close(np.delete(line, 40, axis=0), np.column_stack([dates.date2num(table.day), run.table.PC2])[::-1])


@pytest.mark.parametrize(("size", "ends"), [([], 30), (["--plot-size", "6x20"], 100)])
def test_the_ranking_lists_the_first_and_the_last(plotted, size, ends):
    table = framed(correlated(100, 3)).assign(name=[f"row {at}" for at in range(100)])
    figure, run = plotted("ranking", write(table), "-k", 1, *size)
    ranked = run.table.sort_values("PC1", ascending=False).name.tolist()
    places = sorted({*range(ends), *range(100 - ends, 100)})
    shown = [text.get_text() for text in sorted(figure.axes[0].texts, key=lambda text: text.get_position()[1])]
    assert [text for text in shown if text.startswith("row")] == [ranked[place] for place in places]
    assert [int(text) for text in shown if text.isdigit()] == [place + 1 for place in places]


@pytest.mark.parametrize(
    ("names", "runs"),
    [
        ([f"{at} nm" for at in [*range(400, 440, 2), *range(900, 940, 2)]], [(400, 438), (900, 938)]),
        (["3 Mo", "6 Mo", "1 Yr", "5 Yr", "10 Yr", "30 Yr"], [(0.25, 30)]),
        ([f"{hour:02d}:30" for hour in range(5, 24)], [(330, 1410)]),
        ([str(year) for year in range(1990, 2010)], [(1990, 2009)]),
        ([f"ENSG{7 * at:011d}" for at in range(500)], []),
        ([f"embedding_{at}" for at in range(1, 65)], []),
        ([f"station {one}{other}" for one, other in itertools.product("ABCDEFG", repeat=2)], []),
    ],
)
def test_loadings_are_curves_only_along_a_sequence(plotted, names, runs):
    table = pd.DataFrame(correlated(30, len(names)), columns=names)
    figure, _ = plotted("loadings", write(table), "--header", "--loadings", "loadings.csv")
    axes, expected = figure.axes[0], pd.read_csv("loadings.csv", index_col=0).PC1
    curves = [line for line in axes.lines if len(line.get_xdata()) > 2]
    assert [(line.get_xdata()[0], line.get_xdata()[-1]) for line in curves] == runs
    if runs:
        close(np.concatenate([line.get_ydata() for line in curves]), expected)
    else:
        strongest = expected[expected.abs().nlargest(20).index].sort_values(ascending=False)
        assert [text.get_text() for text in axes.texts] == strongest.index.tolist()
        close([bar.get_width() for bar in axes.patches], strongest)


def test_numbered_columns_are_curves_if_their_loadings_are_smooth(plotted):
    figure, _ = plotted("loadings", write(correlated(30, 3) @ np.sin(np.outer([1, 2, 3], np.linspace(0, 3, 50)))))
    assert len(figure.axes[0].lines[0].get_xdata()) == 50


def test_an_ellipse_holds_95_percent_of_its_class_though_the_sample_keeps_extremes(plotted):
    values = np.random.default_rng(1).normal(size=(40_000, 3)) @ [[3, 1, 0], [0, 1, 0], [0, 0, 0.1]]
    table = framed(values + np.outer(np.arange(40_000) % 2, [4, 0, 0])).assign(kind=["a", "b"] * 20_000)
    figure, run = plotted("scores", write(table), "--color", "kind", "--ellipses")
    outlines = lines(figure.axes[0], "ellipse")
    assert len(outlines) == 2
    for outline in map(matplotlib.path.Path, outlines):
        assert 0.943 < max(outline.contains_points(run.scores[start::2]).mean() for start in (0, 1)) < 0.957


def test_shape_and_colour_are_independent(plotted):
    table = dated(40, kind=list("ab") * 20, site=list("xxyy") * 10)
    figure, run = plotted("scores", write(table), "--color", "kind", "--shape", "site")
    assert [legend.get_title().get_text() for legend in figure.legends] == ["kind", "site"]
    for site, marks in zip("xy", figure.axes[0].collections, strict=True):
        close(marks.get_offsets(), run.scores[table.site == site])
        assert len({tuple(colour) for colour in marks.get_facecolors()[::2]}) == 1
        assert len({tuple(colour) for colour in marks.get_facecolors()}) == 2
    assert len({len(marks.get_paths()[0].vertices) for marks in figure.axes[0].collections}) == 2


def assert_names_are_clear(figure):
    """No name touches a point or another name."""
    FigureCanvasAgg(figure).draw()
    axes = figure.axes[0]
    spots = axes.transData.transform(np.vstack([marks.get_offsets() for marks in axes.collections]))
    boxes = {text.get_text(): text.get_window_extent() for text in axes.texts}
    assert not any(box.padded(2).count_contains(spots) for box in boxes.values())
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes.values(), 2))
    return boxes


@pytest.mark.parametrize("seed", range(3))
def test_a_name_is_beside_its_own_point_or_joined_to_it(plotted, seed):
    table = framed(correlated(45, 4, seed)).assign(name=[f"row {at}" for at in range(45)])
    figure, run = plotted("scores", write(table))
    boxes, axes = assert_names_are_clear(figure), figure.axes[0]
    spots = axes.transData.transform(run.scores)
    leaders = [axes.transData.transform(line) for line in lines(axes, "leader")]
    assert len(boxes) > 30
    assert leaders
    for start, end in leaders:
        assert np.linalg.norm(np.linspace(start, end)[10:, None] - spots, axis=2).min() > 4
    for name, box in boxes.items():
        own, (low, high) = int(name.split()[1]), box.get_points()
        is_nearest = np.linalg.norm(spots - spots.clip(low, high), axis=1).argmin() == own
        joined = [start for start, end in leaders if box.padded(5).contains(*end)]
        assert is_nearest or any(np.linalg.norm(start - spots[own]) < 10 for start in joined), name


def test_the_biplot_names_every_arrow_and_the_extreme_row(plotted):
    values = correlated(300, 1, rank=1) + 0.05 * np.random.default_rng(0).normal(size=(300, 15))
    values[123] += 9
    columns = [f"a near twin {number}" for number in "abcdefghijklmno"]
    table = pd.DataFrame(values, columns=columns).assign(name=[f"row {at}" for at in range(300)])
    figure, _ = plotted("biplot", write(table), "--annotate", "name")
    assert {*columns, "row 123"} <= set(assert_names_are_clear(figure))


@pytest.mark.parametrize("options", [["--title", "Mine $1"], ["--bare", "--plot-size", "3.5x3"]])
def test_every_figure_takes_the_options_for_a_paper(pca, drawn, options):
    table = dated(40, name=[f"row {at}" for at in range(40)], kind=list("ab") * 20, size=range(40))
    pca("reduce", write(table), "--supplementary", "kind,size", "-k", 3, "--plots", "p", *options)
    pca("evaluate", "data.csv", "--label", "kind", "--plots", "p", *options)
    plots = [(drawn[0], name) for name in USUAL | GEOMETRY | {"circle", "associations", "timeline", "ranking"}]
    for result, name in [*plots, (drawn[1], "confusion"), (drawn[1], "decision")]:
        figure = render.figure(result, name)
        assert not any("--" in text for text in texts(figure)), name
        if "--bare" in options:
            assert tuple(figure.get_size_inches()) == (3.5, 3), name
            assert {text.get_text() for text in figure.texts} <= {"kind"}, name
        else:
            assert figure.texts[0].get_text() == "Mine $1", name
        left, bottom, right, top = figure.get_tightbbox().extents
        assert min(left, bottom, figure.get_figwidth() - right, figure.get_figheight() - top) >= 0, name


def test_a_figure_for_a_paper(pca):
    options = ["--plots", "p", "--plot", "loadings,scores", "--plot-size", "4x3", "--bare", "--label", "class", "-k", 5]
    says(
        pca("reduce", WINE, *options, "--plot-format", "pdf"),
        "Choose others with --axes",
        "For your caption of loadings",
    )
    pdf = Path("p/scores.pdf").read_bytes()
    assert re.search(rb"/MediaBox \[ 0 0 288 216 \]", pdf)
    assert b"/Type3" not in pdf
    pca("reduce", WINE, *options)
    assert Image.open("p/scores.png").size == (1200, 900)


def test_a_figure_keeps_its_look_under_other_settings(plotted, drawn):
    figure, _ = plotted("scores", write(dated(kind=["$a^$", "b"] * 30)), "--color", "kind")
    with matplotlib.rc_context({"xtick.labelsize": 30, "savefig.facecolor": "red", "font.family": "serif"}):
        figure.savefig(file := io.BytesIO())
    expected = render.figure(drawn[0], "scores")
    expected.savefig(plain := io.BytesIO())
    assert file.getvalue() == plain.getvalue()
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_the_decathlon(plotted):
    options = ["--cols", "100m:1500m", "--supplementary", "Rank,Points,Competition", "--positive", "Points"]
    axes = plotted("circle", published("decathlon.csv"), *options)[0].axes[0]
    tips = {text.get_text(): head.get_xy()[0] for text, head in zip(axes.texts, axes.patches, strict=True)}
    close([tips["Rank"][0], tips["Points"][0]], [-0.670510, 0.956154], 1e-6)


@pytest.mark.parametrize(
    ("days", "wild"),
    [
        (["2024-01-13"] * 9, 1e300),
        ([f"2024-01-13 10:00:00.00{at}" for at in range(9)], np.nan),
        (["9999-12-31", *["2024-01-13"] * 7, ""], 0),
    ],
)
def test_odd_times_and_wild_new_rows_are_drawn(pca, days, wild):
    table = framed(correlated(9, 3)).assign(day=days)
    pca("reduce", write(table), "--time", "day", "--save-model", "m.json")
    options = ["--color", "day", "--plots", "p", "--plot", "timeline,biplot"]
    pca("transform", write(table.assign(x0=[wild, *table.x0[1:]])), "-m", "m.json", *options)
    assert all(np.asarray(Image.open(f"p/{name}.png")).std() > 5 for name in ("timeline", "biplot"))


def test_the_ranking_marks_rows_that_are_mostly_filled_in(plotted):
    table = framed(correlated(20, 5)).assign(kind=list("abc" * 7)[:20], name=[f"row {at}" for at in range(20)])
    table.loc[3, ["x0", "x1", "x2", "kind"]] = table.loc[4, ["x0", "x1"]] = None
    figure, _ = plotted("ranking", write(table), "-k", 1, "--missing", "impute", "--categorical", "kind")
    assert [text.get_text() for text in figure.axes[0].texts if "[" in text.get_text()] == ["row 3 [2 of 6]"]


@pytest.mark.parametrize("columns", [24, 40])
def test_the_loadings_show_six_components(plotted, columns):
    figure, _ = plotted("loadings", write(correlated(90, columns)), "-k", 6, "--rotate", "varimax")
    assert [axes.get_title()[:3] for axes in figure.axes] == [f"RC{number}" for number in range(1, 7)]
