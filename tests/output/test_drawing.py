"""The plots and the report, drawn straight from a result."""

import io
import os
import pickle
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from pca_cli.analysis.account import Account
from pca_cli.analysis.analyses.evaluation import Evaluation
from pca_cli.analysis.analyses.outliers import Alarm, Onset, Outliers, UnusualRow
from pca_cli.analysis.analyses.points import Colour, Points
from pca_cli.analysis.components import Components
from pca_cli.analysis.finding import Finding
from pca_cli.analysis.result import Result
from pca_cli.arrays import Floats
from pca_cli.core.fitting.method import fit_array
from pca_cli.core.rows import Rows
from pca_cli.options import Detected, FitOptions, PlotOptions, ReadOptions
from pca_cli.present.colours import PALETTE
from pca_cli.present.plots.evaluation import decision
from pca_cli.present.plots.names import reported, to_draw
from pca_cli.present.plots.render import render
from pca_cli.present.report.page import report
from pca_cli.recipe.recipe import Recipe
from pca_cli.table.columns import Columns
from pca_cli.table.names import Names

AWKWARD = ["<b>x</b>", "$a^$", "[red]", "_x", "bell\a\uffff"]


def noise(rows: int, columns: int) -> Floats:
    return np.random.default_rng(0).normal(size=(rows, columns))


def fit(table: Floats, k: int = 2, columns: Sequence[str] = (), rows: int | None = None) -> Result:
    """The result for a table; with `rows`, for a check of that many of its rows."""
    names = columns or [f"c{number + 1}" for number in range(table.shape[1])]
    fitted = fit_array(Rows(table), FitOptions(k=k), names, lowers_k=True).fit
    scored = fitted.score(table[:rows])
    (t2, q, _), n, first = scored.distances, len(scored.scores), table[:rows, :2]
    q, rebuilt = q if fitted.discards else None, fitted.reconstruct(scored.scores, slice(2))
    return Result(
        recipe=Recipe(ReadOptions(), Detected(), ()),
        columns=Columns(Names(names, "table.csv"), names),
        scoring_components=Components(fitted, names, "PC"),
        account=Account(notes=["UTF-8"], entries=[("read", n)]),
        conclusions=[
            Points(n, np.arange(n) + 1, scored.scores, t2, q, first, first, rebuilt),
            Outliers(0.99, 9.0, None if q is None else 9.0, n, 0, [], rows is not None),
        ],
        options=PlotOptions(),
    )


def with_finding(result: Result, finding: Finding) -> Result:
    others = [each for each in result.conclusions if type(each) is not type(finding)]
    return replace(result, conclusions=[*others, finding])


def named(result: Result, names: list[str]) -> Result:
    return with_finding(result, replace(result.points, names=names, colour=Colour(names[0], names)))


def classified(result: Result, classes: int) -> Result:
    n, k = result.points.scores.shape
    truth, weights = np.arange(n) % classes, noise(classes, k)
    names, counts = [f"class {number}" for number in range(classes)], np.ones((classes, classes), np.int64)
    found = Evaluation("kind", names, counts, 0.5, 0.75, 0.25, [0.4], truth, truth < 2, weights, 0 * weights[:, 0])
    return replace(result, conclusions=[result.points, found])


def words(page: bytes) -> str:
    return " ".join(re.sub(r"<[^>]*>", "", page.decode().split("<body>")[1]).split())


@pytest.mark.parametrize(
    ("command", "findings"),
    [
        pytest.param("reduce", fit(noise(2, 1), k=1), id="two rows of one column"),
        pytest.param("reduce", fit(noise(60, 20_000), k=50), id="wide"),
        pytest.param("reduce", fit(noise(9, 3) * [0, 1, 0]), id="constant columns"),
        pytest.param("check", fit(noise(9, 3), rows=0), id="no rows"),
        pytest.param("check", named(fit(noise(500, 3), rows=500), list(map(str, range(500)))), id="500 colours"),
        pytest.param("evaluate", classified(fit(noise(200, 5), k=3), 50), id="50 classes"),
    ],
)
def test_every_plot_is_drawn_and_reported_at_the_extremes(command: str, findings: Result) -> None:
    pictures = render(findings, dict.fromkeys(to_draw(command, findings), ("png",)), pytest.fail).files["png"]
    assert list(pictures) == to_draw(command, findings)
    assert report(findings, pictures, "pca").count(b'<img src="data:image/png;base64,iVBOR') == len(
        reported(findings, list(pictures))
    )


@pytest.mark.parametrize("format", ["png", "svg", "pdf"])
def test_the_bytes_ignore_the_clock_and_the_users_settings(format: str, tmp_path: Path) -> None:
    findings = fit(noise(9, 3))
    (tmp_path / "matplotlibrc").write_text("text.usetex: True\nsavefig.bbox: tight\nnonsense: 1\n")
    script = (
        "import pickle, sys; from pca_cli.present.plots.render import render;"
        "pictures = render(pickle.load(sys.stdin.buffer), {'scores': sys.argv[1:]}, print).files[sys.argv[1]];"
        "sys.stdout.buffer.write(pictures['scores'])"
    )
    environment = {
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "MPLCONFIGDIR": str(tmp_path / "matplotlibrc" / "cannot be made"),
        "MPLBACKEND": "not installed",
        "SOURCE_DATE_EPOCH": "0",
    }
    run = subprocess.run(
        [sys.executable, "-c", script, format],
        input=pickle.dumps(findings),
        env=os.environ | environment,
        cwd=tmp_path,
        capture_output=True,
    )
    assert run.stderr == b""
    assert run.stdout == render(findings, {"scores": [format]}, pytest.fail).files[format]["scores"]


def test_names_stay_text() -> None:
    findings = named(fit(noise(5, 5), columns=AWKWARD), AWKWARD)
    svg = render(findings, {"scores": ["svg"]}, pytest.fail).files["svg"]["scores"]
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    legend = ElementTree.fromstring(svg, parser).find(".//*[@id='legend_1']")
    assert legend is not None
    drawn = {str(comment.text).strip() for comment in legend.iter() if callable(comment.tag)}
    assert drawn == {"&lt;b&gt;x&lt;/b&gt;", "$a^$", "[red]", "_x", r"bell\x07\uffff"}

    page = report(replace(findings, account=Account(warnings=AWKWARD)), {}, " ".join(AWKWARD)).decode()
    assert "&lt;b&gt;x&lt;/b&gt; $a^$" in page
    assert "<b>x" not in page
    assert "\a" not in page


def test_characters_with_no_font_cost_one_warning_and_only_if_drawn() -> None:
    findings, warnings = fit(noise(9, 2), columns=["a\U000e0fff", "b\U000e0ffe"]), list[str]()
    render(findings, {"variance": ["png"]}, pytest.fail)
    render(findings, {"biplot": ["png"], "loadings": ["png"]}, warnings.append)
    assert len(warnings) == 1
    assert "No installed font" in warnings[0]


def test_decision_regions_take_the_colour_of_the_predicted_class() -> None:
    findings = classified(fit(noise(40, 4), k=3), 2)
    assert findings.evaluation
    # Class 1 wins where the third component, here drawn upwards, is positive.
    result = replace(findings.evaluation, weights=np.array([[0, 5, -1.0], [0, -5, 1.0]]))
    figure = decision(replace(with_finding(findings, result), options=PlotOptions(axes=(1, 3)))).figure
    regions = np.asarray(figure.axes[0].images[0].get_array())
    colours = np.array([list(bytes.fromhex(colour[1:])) for colour in PALETTE[:2]]) / 255
    assert np.allclose(regions[[0, -1], 0], 1 - 0.18 * (1 - colours))
    assert "1 more component held at 0" in figure.texts[-1].get_text()


def test_the_report_leads_with_the_verdict_and_stays_under_5_mb() -> None:
    endless, file = "\u2028" * 100_000, io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (900, 1200, 3), np.uint8)).save(file, "png")
    findings = fit(noise(60, 300), k=50, columns=[endless] * 300, rows=5)
    assert findings.outliers
    unusual = [UnusualRow(endless, endless, np.nan, None, True, endless)] * 1000
    outliers = replace(
        findings.outliers,
        unusual=unusual,
        alarm=Alarm([endless], Onset(1, endless, 2, endless, endless), [endless] * 1000, {}),
    )
    lines = [endless] * 1000
    findings = replace(with_finding(findings, outliers), account=Account(notes=lines, warnings=lines))
    page = report(findings, dict.fromkeys(to_draw("reduce", findings), file.getvalue()), endless)
    assert len(page) < 5_000_000
    assert words(page).startswith("Check of new rows Alarm:")
