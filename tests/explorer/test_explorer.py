"""The explorer in headless Chromium. What the page shows is compared with the scores file."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.path import Path as Polygon
from reader import Reader, number
from support import SAMPLES, WINE, close, correlated, framed, write

import pca_cli
from pca_cli.present.colours import PALETTE, SCALE

ATHLETES = SAMPLES / "athletes_synthetic.csv"
OF_ATHLETES = ["reduce", ATHLETES, "--supplementary", "points,age,meeting", "-k", 3]
AWKWARD = [
    "</script><script>alert(1)</script>",
    "<b>bold</b>",
    "<img src=x onerror=alert(1)>",
    "<!--<script>",
    "$$\\frac{a}{b}$$",
    'a "quoted", split\nname',
    "__proto__",
    "gzip",
]


def athletes_spots(reader, run, components=("PC1", "PC2")):
    return reader.spots(run.table.athlete, run.table[list(components)].to_numpy())


def apart(spots, pixels=12):
    """The rows that no other row comes near."""
    return np.flatnonzero((np.linalg.norm(spots[:, None] - spots, axis=2) < pixels).sum(axis=1) == 1)


def as_drawn(colour):
    return 255 * (0.85 * np.array(to_rgb(colour)) + 0.15)


def test_pointing_at_a_row_shows_its_name_kept_columns_and_scores_on_the_chosen_axes(explored):
    reader, run = explored(*OF_ATHLETES)
    for across, up in (("PC1", "PC2"), ("PC3", "PC1")):
        reader.choose("across", across)
        reader.choose("up", up)
        spots = athletes_spots(reader, run, (across, up))
        assert reader.text("#row-map .title.across").startswith(f"{across} (")
        for row in apart(spots)[:4]:
            reader.point_at(spots[row])
            (name, shown), expected = reader.tip(), run.cells.iloc[row]
            assert (name, shown["meeting"], shown["points"]) == (expected.athlete, expected.meeting, expected.points)
            close([number(shown[across]), number(shown[up])], expected[[across, up]], 0.0051)


def test_a_search_finds_rows_and_columns_whatever_their_case_and_accents(explored):
    table = framed(correlated(30, 3)).rename(columns={"x1": "Gràcia score"})
    table["name"] = ["Passeig de Gràcia", "GRACIA", *(f"stop {at}" for at in range(28))]
    reader, run = explored("reduce", write(table))
    reader.frame.fill("#search", "gracia")
    assert reader.texts("#matches bdi") == ["GRACIA", "Passeig de Gràcia", "Select all 2 rows", "Gràcia score"]
    reader.click("#matches button:has-text('Select all')")
    assert reader.download().name.tolist() == ["Passeig de Gràcia", "GRACIA"]
    reader.find("gracia sc")
    name, shown = reader.tip("column-map")
    expected = [np.corrcoef(table[name], run.table[component])[0, 1] for component in ("PC1", "PC2")]
    close([number(shown["r with PC1"]), number(shown["r with PC2"])], expected, 0.006)
    reader.frame.fill("#search", "nowhere")
    assert reader.text("#matches") == "No row or column has that name."


def test_a_column_is_found_by_its_name_or_its_variable_label(explored):
    framed(correlated(30, 3)).to_stata("data.dta", write_index=False, variable_labels={"x1": "I like my work"})
    reader, _ = explored("reduce", "data.dta")
    for query in ("x1", "my work"):
        reader.frame.fill("#search", query)
        assert reader.texts("#matches bdi") == ["x1: I like my work"]


def test_colours_follow_the_chosen_column_and_a_hidden_class_is_gone(explored):
    reader, run = explored(*OF_ATHLETES)
    spots, table = athletes_spots(reader, run), run.table
    rows, classes = apart(spots), sorted(set(table.meeting))
    assert reader.legend() == classes
    close(reader.colours_at(spots[rows]), [as_drawn(PALETTE[classes.index(each)]) for each in table.meeting[rows]], 12)

    reader.click(f"#legend label:has-text('{classes[0]}')")
    assert reader.download_all().athlete.tolist() == table.athlete[table.meeting != classes[0]].tolist()
    reader.click("#clear")

    reader.choose("colour", "points")
    ends = np.array([table.points.argmin(), table.points.argmax()])
    assert reader.legend() == run.cells.points[ends].tolist()
    close(reader.colours_at(spots[ends]), [as_drawn(SCALE[0]), as_drawn(SCALE[-1])], 12)


def test_a_box_and_a_lasso_select_the_rows_inside_and_the_download_matches_the_scores(explored):
    reader, run = explored(*OF_ATHLETES)
    spots = athletes_spots(reader, run)
    middle, (left, top), (right, bottom) = spots.mean(axis=0), spots.min(axis=0) - 8, spots.max(axis=0) + 8
    reader.drag((left, top), middle)
    in_box = (spots < middle).all(axis=1)
    assert reader.text("#selection-count") == f"{in_box.sum()} rows selected"
    assert reader.texts("#listing td:first-child") == run.table.athlete[in_box].tolist()
    found, expected = reader.download(), run.cells[in_box].reset_index(drop=True)
    assert list(found) == [*expected, "T2", "Q"]
    pd.testing.assert_frame_equal(found[list(expected)[:-3]], expected.iloc[:, :-3])
    close(found[["PC1", "PC2", "PC3"]], run.scores[in_box], 1e-12)

    reader.click("#drag label:has-text('Lasso')")
    corners = [(right, bottom), (right, top), (middle[0], bottom)]
    reader.page.keyboard.down("Shift")
    reader.drag(*corners)
    reader.page.keyboard.up("Shift")
    in_lasso = Polygon(corners).contains_points(spots)
    assert in_lasso.any()
    assert reader.download().athlete.tolist() == run.table.athlete[in_box | in_lasso].tolist()


@pytest.mark.parametrize("options", [[], ["--scale", "none", "--whiten"], ["--rotate", "promax"]])
def test_what_sets_a_selection_apart_is_exact_when_the_components_hold_everything(explored, options):
    values = correlated(200, 3, noise=1)
    values[:60] += [4, 0, -3]
    kinds, noise = ["odd"] * 60 + ["usual"] * 140, list("ab") * 100
    table = framed(values).assign(name=[f"{kind} {at}" for at, kind in enumerate(kinds)], kind=kinds, noise=noise)
    reader, _ = explored("reduce", write(table), "-k", 3, *options)
    reader.frame.fill("#search", "odd")
    reader.click("#matches button:has-text('Select all 60 rows')")
    differences = (values[:60].mean(axis=0) - values[60:].mean(axis=0)) / values.std(axis=0)
    assert reader.bars("differences") == {
        f"x{at}": f"{abs(difference):.1f} SD {'higher' if difference > 0 else 'lower'}"
        for at, difference in enumerate(differences)
        if abs(difference) >= 0.25
    }
    assert "kind is odd in 100%, against 0%." in reader.text("#contrast")
    assert "noise" not in reader.text("#contrast")


def test_one_row_shows_its_own_values_where_the_page_has_them_and_calls_the_rest_implied(explored):
    values = correlated(100, 4, noise=1).round(2)
    values[7], values[9, 0] = [-6, 5, 4, -5], -99
    table = framed(values).assign(name=[f"person {at:03}" for at in range(100)])
    for keep, held in (("name", []), ("name,x0", [0]), ("all", [0, 1, 2, 3])):
        reader, _ = explored("reduce", write(table), "--na", -99, "--missing", "mean", "--keep", keep)
        reader.frame.fill("#search", "person 007")
        reader.press("Enter")
        known = np.where(values == -99, np.nan, values)
        own = (known[7] - np.nanmean(np.delete(known, 7, axis=0), axis=0)) / np.nanstd(known, axis=0)
        expected = {f"x{at}": f"{abs(own[at]):.1f} SD {'higher' if own[at] > 0 else 'lower'}" for at in held}
        assert reader.bars("own") == expected
        implied = reader.bars("implied")
        assert bool(implied) == (len(held) < 4) == ("the components imply" in reader.text("#contrast"))
        assert all(name not in expected and text.startswith("implied: ") for name, text in implied.items())
        assert ("What sets it apart" in reader.text("#contrast")) == bool(held)


def test_the_map_of_columns_drops_a_shared_stem(explored):
    names = [f"How much do you agree with this? [{item}]" for item in ("Pay", "Hours", "Team")]
    reader, _ = explored("reduce", write(framed(correlated(50, 3, noise=1)).set_axis(names, axis=1)))
    assert "…[Pay]" in reader.texts("#column-map .name")


def test_it_works_with_the_keyboard_alone(explored):
    reader, run = explored(*OF_ATHLETES)
    scores = run.table.set_index("athlete")
    reader.frame.focus("#search")
    reader.press(*["Tab"] * 8, "ArrowRight")
    first = reader.tip()[0]
    reader.press("Enter", "ArrowRight")
    second = reader.tip()[0]
    reader.press("Shift+Enter", "ArrowUp")
    assert scores.PC1[second] > scores.PC1[first]
    assert scores.PC2[reader.tip()[0]] > scores.PC2[second]
    assert set(reader.download().athlete) == {first, second}

    reader.frame.focus("#row-map")
    reader.press("Tab", "Space")
    assert not reader.frame.is_checked("#legend input >> nth=0")
    reader.press("Space", "Shift+Tab", "+", "+", "+")
    assert 0 < len(reader.download_all()) < len(scores) / 2
    reader.frame.focus("#row-map")
    reader.press("0", "Escape")
    assert reader.text("#selection-count") == "No rows selected"
    assert len(reader.download_all()) == len(scores)


def test_the_wheel_scrolls_the_page_and_zooms_with_ctrl(explored):
    reader, run = explored(*OF_ATHLETES)
    reader.point_at(athletes_spots(reader, run).mean(axis=0))
    reader.page.keyboard.down("Control")
    for _ in range(6):
        reader.page.mouse.wheel(0, -200)
    reader.page.keyboard.up("Control")
    reader.settle()
    assert reader.page.evaluate("scrollY") == 0
    reader.page.mouse.wheel(0, 100)
    reader.page.wait_for_function("() => scrollY > 0")
    assert len(reader.download_all()) < len(run.table)


def test_names_stay_text_everywhere(explored):
    table = pd.DataFrame(correlated(8, 8), columns=[f"{name} x" for name in AWKWARD]).iloc[:, :5]
    table[AWKWARD[0]], table[AWKWARD[1]] = AWKWARD, AWKWARD[:4] * 2
    reader, run = explored("reduce", write(table), "--color", AWKWARD[1], "--prefix", "$$<i>", "--title", AWKWARD[0])
    assert set(reader.legend()) == set(AWKWARD[:4])
    assert set(reader.texts("#row-map .name")) & set(AWKWARD)
    assert reader.text("#row-map .title.across").startswith("$$<i>1 (")
    for name in AWKWARD[:3]:
        reader.find(name)
        assert reader.tip()[0] == name
        reader.find(f"{name} x")
        assert reader.tip("column-map")[0] == f"{name} x"
    found = reader.download_all()
    assert reader.texts("#listing td:first-child") == AWKWARD
    pd.testing.assert_frame_equal(found.iloc[:, :2], run.cells.iloc[:, :2])
    assert reader.frame.locator("#explorer img, #explorer script, bdi *, option *").count() == 0


@pytest.mark.parametrize("options", [[], ["--keep-formulas"]])
def test_the_download_follows_the_rule_for_formulas(explored, options):
    cells = ['=HYPERLINK("x")', "+cmd|' /c calc'!A0", "@SUM(A1)", "-5 kg", "+34 (91) 555", "@name"]
    reader, run = explored("reduce", write(framed(correlated(6, 3)).assign(**{"=1+1": cells})), *options)
    found = reader.download_all()
    assert found.iloc[:, 0].tolist() == (cells if options else [f"'{cell}" for cell in cells[:3]] + cells[3:])
    assert found.columns[0] == run.cells.columns[0]
    assert reader.texts("#listing td:first-child") == cells


@pytest.mark.parametrize("command", ["reduce", "transform", "check"])
def test_keep_none_leaves_private_columns_out_of_the_report(pca, visit, command):
    table = framed(correlated(30, 4)).assign(
        email=[f"person{at}@example.org" for at in range(30)], ward=["A", "B"] * 15
    )
    table.loc[3, "x0"] = 40
    pca("reduce", write(table.drop(index=3), "training.csv"), "--save-model", "m.json")
    table["born"] = pd.date_range("1961-03-13", periods=30)
    model = [] if command == "reduce" else ["-m", "m.json"]
    options = ["--keep", "none", "--color", "ward", "--report", "report.html", "--plots", "p", "--plot-format", "svg"]
    pca(command, write(table), *model, *options, status=(0, 3))
    reader = Reader(visit())
    assert set(reader.download_all()) - {"T2", "Q", "outlier", "cause"} == {"row", "ward", "PC1", "PC2"}
    # An alarm still says when it began.
    for text in (reader.text("body"), *(path.read_text("utf-8") for path in Path("p").iterdir())):
        assert not re.search(r"person\d|1961-0(?!3-16)", text)


def test_choosing_a_moment_of_a_check_shows_that_rows_causes(pca, explored):
    table = framed(correlated(700, 8, noise=0.2)).assign(time=pd.date_range("2024-01-13", periods=700, freq="h"))
    pca("reduce", write(table[:600]), "-k", 3, "--save-model", "m.json")
    new = table[600:].reset_index(drop=True)
    new.loc[50:74, "x5"] += 5
    new.loc[75:, "x2"] -= 5
    reader, run = explored("check", write(new), "-m", "m.json", "--only-outliers", status=3)
    for row, column in ((60, "x5"), (90, "x2")):
        reader.point_at((0, 0))
        reader.find(str(new.time[row]))
        reader.frame.focus("#control-chart")
        reader.press("ArrowRight")
        spot = reader.ring("control-chart")
        reader.press("Escape")
        reader.page.mouse.click(*spot)
        (name, shown), expected = reader.tip("control-chart"), run.table.set_index("time").loc[str(new.time[row])]
        assert (name, shown["cause"], shown["outlier"]) == (expected.name, expected.cause, "true")
        close(number(shown["Q"]) / expected.Q, 1, 0.006)
        assert next(iter(reader.bars("causes"))) == column
    reader.find(str(new.time[5]))
    assert "This row is not beyond a limit." in reader.text("#contrast")
    assert len(reader.download_all()) == 100


def test_transform_has_a_report(pca, explored):
    pca("reduce", WINE, "--label", "class", "--save-model", "m.json")
    reader, run = explored("transform", write(pd.read_csv(WINE)[::2]), "-m", "m.json")
    assert "A saved model scored 89 rows." in reader.text("body")
    assert reader.legend() == ["0", "1", "2"]
    close(reader.download_all()[["PC1", "PC2"]], run.scores, 1e-12)


def test_a_column_that_the_output_adds_can_colour_the_points(explored):
    values = correlated(80, 4)
    values[:5] += 30
    reader, run = explored("reduce", write(values), "--robust")
    reader.choose("colour", "set_aside")
    assert reader.texts("#legend small") == [f"({count})" for count in run.table.set_aside.value_counts().sort_index()]


def test_clusters_colour_the_points_unasked(explored):
    reader, run = explored("reduce", WINE, "--label", "class", "--clusters", 10)
    assert reader.legend() == [str(number) for number in range(1, 11)]
    assert reader.download_all().cluster.tolist() == run.cells.cluster.tolist()


def test_a_check_with_wild_and_missing_cells_can_be_explored(pca, explored):
    table = framed(correlated(60, 4)).assign(at=[f"{hour:02d}:30" for hour in range(20)] * 3)
    pca("reduce", write(table), "--time", "at", "--save-model", "m.json")
    table.loc[3, "x0"], table.loc[4, "x1"], table.iloc[5, :4] = 1e300, np.nan, np.nan
    reader, run = explored("check", write(table[:20]), "-m", "m.json", status=3)
    assert reader.download_all().cause.tolist() == run.cells.cause.drop(5).tolist()
    assert {"x0", "x1"} <= set(reader.bars("causes"))
    assert "can't show the 1 row with no scores" in reader.text("#explorer-notes")
    assert "NaN" not in reader.text("#explorer")


@pytest.mark.parametrize(
    ("table", "options"),
    [
        pytest.param(framed(correlated(2, 1)), ["-k", 1], id="two rows of one column"),
        pytest.param(framed(correlated(20, 1) * [1, 2, 0]), ["-k", 2], id="a component with no variance"),
        pytest.param(framed(correlated(6000, 3) * 1e60), ["--scale", "none"], id="beyond single precision"),
        pytest.param(framed(correlated(20, 3)).assign(gone=None, w=range(20)), ["--weights", "w"], id="weights"),
    ],
)
def test_odd_tables_can_be_explored(explored, table, options):
    reader, run = explored("reduce", write(table), *options)
    found = reader.download_all().filter(like="PC").astype(float)
    np.testing.assert_allclose(found, run.scores, rtol=1e-6)
    assert "NaN" not in reader.text("#explorer")
    assert reader.frame.is_visible("#up") == (found.shape[1] > 1)


@pytest.mark.parametrize("rows", [50_000, 70_000])
def test_it_holds_50_000_rows_and_past_that_a_sample_with_the_extremes(explored, rows):
    table = framed(correlated(rows, 4).round(3)).assign(name=[f"r{at}" for at in range(rows)])
    reader, run = explored("reduce", write(table))
    found = reader.download_all().set_index("name")
    expected = run.table.set_index("name")
    close(found[["PC1", "PC2"]], expected.loc[found.index], 1e-5)
    if rows == 50_000:
        assert (len(found), reader.text("#explorer-notes")) == (rows, "")
    else:
        assert 49_000 < len(found) <= 50_000
        assert {*expected.PC1.nlargest(30).index, *expected.PC2.nsmallest(30).index} <= set(found.index)
        assert f"a sample of {len(found):,} of the 70,000 rows, with the extremes" in reader.text("#explorer-notes")
    centre = reader.spots(found.index, found[["PC1", "PC2"]].to_numpy(float)).mean(axis=0)
    close(reader.colours_at(np.array([centre + 3])), [255 * np.array(to_rgb(PALETTE[0]))], 12)


def test_bulky_columns_are_cut_or_left_out_and_named(explored):
    random = np.random.default_rng(0)
    essays = {f"essay{at}": [random.bytes(150).hex() for _ in range(12_000)] for at in range(14)}
    reader, _ = explored("reduce", write(framed(correlated(12_000, 3)).assign(**essays)))
    assert Path("report.html").stat().st_size < 6_500_000  # which leaves room for the pictures
    assert re.search("leaves out .*essay13. Long cells of essay0", reader.text("#explorer-notes"))


def test_the_whole_report_is_small_and_complete_in_a_narrow_window_in_print_and_without_scripts(pca, visit):
    pca(*OF_ATHLETES, "--report", "report.html")
    assert Path("report.html").stat().st_size < 5_000_000
    reader = Reader(visit(width=360))
    reader.click("#select-visible")
    assert reader.page.evaluate("document.documentElement.scrollWidth") <= 360
    assert reader.frame.locator("#row-map .canvas").bounding_box()["width"] > 280
    reader.page.emulate_media(media="print")
    for page in (reader.page, visit(java_script_enabled=False)):
        assert not page.is_visible("#explorer")
        assert all(page.is_visible(f"img[alt='The {name} plot']") for name in ("scores", "biplot", "circle"))


def test_a_notebook_shows_the_explorer(visit):
    table = pd.read_csv(ATHLETES)
    table.loc[0, "athlete"] = html.escape(AWKWARD[0]) + AWKWARD[0]
    result = pca_cli.reduce(table, supplementary="points,age,meeting")
    Path("notebook.html").write_text(f"<!DOCTYPE html><meta charset=utf-8>{result._repr_html_()}", "utf-8")
    page = visit("notebook.html")
    found = Reader(page, page.frames[1]).download_all()
    assert found.athlete.tolist() == table.athlete.tolist()
    close(found[["PC1", "PC2"]], result.scores[["PC1", "PC2"]], 1e-12)
