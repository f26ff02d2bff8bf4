"""The plots and the report, drawn straight from findings."""

import io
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

from pca_cli.present.findings import Colour, Components, Evaluation, Findings, Floats, Points
from pca_cli.present.outliers import Alarm, Onset, Outliers, UnusualRow
from pca_cli.present.plots.elements.style import PALETTE
from pca_cli.present.plots.evaluation import decision
from pca_cli.present.plots.names import reported, to_draw
from pca_cli.present.plots.render import render
from pca_cli.present.report.page import report

AWKWARD = ["<b>x</b>", "$a^$", "[red]", "_x", "bell\a\uffff"]


def noise(rows: int, columns: int) -> Floats:
    return np.random.default_rng(0).normal(size=(rows, columns))


def fit(table: Floats, k: int = 2, columns: Sequence[str] = (), rows: int | None = None) -> Findings:
    """Findings for a table; with `rows`, for a check of that many of its rows."""
    centred = table - table.mean(axis=0)
    _, singular, loadings = np.linalg.svd(centred, full_matrices=False)
    eigenvalues, loadings, centred = singular**2 / (len(table) - 1), loadings[:k], centred[:rows]
    scores, n = centred @ loadings.T, len(centred)
    rebuilt = scores @ loadings
    q = np.square(centred - rebuilt).sum(axis=1) if k < table.shape[1] else None
    names = columns or [f"c{number + 1}" for number in range(table.shape[1])]
    t2, first = np.square(scores).sum(axis=1), centred[:, :2]
    return Findings(
        command="pca reduce table.csv",
        reading=["UTF-8"],
        ledger=[("read", n)],
        warnings=[],
        components=Components(
            names, "PC", eigenvalues, eigenvalues / eigenvalues.sum(), loadings, "standard", loadings
        ),
        points=Points(n, np.arange(n) + 1, scores, t2, q, first, first, rebuilt[:, :2], None, None),
        axes=(0, 1)[:k],
        outliers=Outliers(0.99, 9.0, None if q is None else 9.0, n, 0, [], rows is not None, None),
        evaluation=None,
    )


def named(findings: Findings, names: list[str]) -> Findings:
    return replace(findings, points=replace(findings.points, names=names, colour=Colour(names[0], names)))


def classified(findings: Findings, classes: int) -> Findings:
    n, k = findings.points.scores.shape
    truth, weights = np.arange(n) % classes, noise(classes, k)
    names, counts = [f"class {number}" for number in range(classes)], np.ones((classes, classes), np.int64)
    result = Evaluation("kind", names, counts, 0.5, 0.75, 0.25, [0.4], truth, truth < 2, weights, 0 * weights[:, 0])
    return replace(findings, outliers=None, evaluation=result)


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
def test_every_plot_is_drawn_and_reported_at_the_extremes(command: str, findings: Findings) -> None:
    pictures = render(findings, dict.fromkeys(to_draw(command, findings), ("png",)), pytest.fail).files["png"]
    assert list(pictures) == to_draw(command, findings)
    assert report(findings, pictures).count(b'<img src="data:image/png;base64,iVBOR') == len(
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
        env=environment,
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

    page = report(replace(findings, command=" ".join(AWKWARD), warnings=AWKWARD), {}).decode()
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
    figure = decision(replace(findings, evaluation=result, axes=(0, 2))).figure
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
    findings = replace(findings, command=endless, reading=lines, warnings=lines, outliers=outliers)
    page = report(findings, dict.fromkeys(to_draw("reduce", findings), file.getvalue()))
    assert len(page) < 5_000_000
    assert words(page).startswith("Check of new rows Alarm:")
