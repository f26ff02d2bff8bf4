"""The report: one HTML page that explains a run to someone who doesn't know PCA."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import jinja2
import numpy as np
from markupsafe import Markup
from PIL import Image

from pca_cli.errors import counted, printable
from pca_cli.output.findings import Components, Evaluation, Findings, Floats
from pca_cli.output.plots.wording import number, percent, shortened

# Base64 adds a third. The template cuts every list, so its text can't take the page from there to 5 MB.
_PICTURE_BYTES = 3_000_000
_LONGEST_LINE = 800
_MOST_DESCRIBED, _MOST_NAMED, _MOST_RUNS = 10, 6, 4


@dataclass(frozen=True)
class Side:
    """The strong columns of one sign in a component."""

    runs: Sequence[tuple[str, ...]]  # the strongest: each one column, or the first and last of neighbours
    others: int  # strong columns that `runs` leaves out


@dataclass(frozen=True)
class Meaning:
    name: str
    share: float
    high: Side
    low: Side
    overall: bool  # nearly all columns rise with it, so naming a few would mislead


def report(findings: Findings, pictures: Mapping[str, bytes]) -> bytes:
    """The page, with the PNG pictures inside it."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pca_cli.output.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_tamed,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(counted=counted, percent=percent, number=number, name=shortened, thousands="{:,}".format)
    components = findings.components
    page = environment.get_template("page.html.j2").render(
        vars(findings),
        k=len(components.loadings),
        cumulative=components.shares.cumsum(),
        meanings=[_meaning(components, index) for index in range(len(components.loadings))[:_MOST_DESCRIBED]],
        mistakes=_mistakes(findings.evaluation) if findings.evaluation else [],
        pictures={name: _embedded(png, _PICTURE_BYTES // len(pictures)) for name, png in pictures.items()},
    )
    return page.encode()


def _tamed(value: object) -> object:
    """Every text on the page passes here, so none can be endless or hold a control character."""
    plain = isinstance(value, str) and not isinstance(value, Markup)
    return printable(str(value), _LONGEST_LINE) if plain else value


def _meaning(components: Components, index: int) -> Meaning:
    weights = components.loadings[index]
    # In a spectrum or a day's time slots, neighbours weigh alike, and a stretch says more than its peak.
    smooth = len(weights) > 15 and np.square(np.diff(weights)).sum() < 0.5 * np.square(weights).sum()
    # A narrow peak must not drown a long stretch, so there the bar is set by the typical weight.
    strong = np.abs(weights) >= (0.6 / np.sqrt(len(weights)) if smooth else 0.5 * np.abs(weights).max())
    high, low = (_side(components.columns, np.where(strong, sign * weights, 0), smooth) for sign in (1, -1))
    overall = len(weights) > _MOST_NAMED and (strong & (weights > 0)).mean() >= 0.8 and not low.runs
    return Meaning(components.names[index], components.shares[index], high, low, bool(overall))


def _side(columns: Sequence[str], weights: Floats, smooth: bool) -> Side:
    """Describe the columns whose weight is positive."""
    places = np.flatnonzero(weights > 0)
    if smooth and len(places):
        # A dip of one column doesn't end a stretch.
        stretches = np.split(places, np.flatnonzero(np.diff(places) > 2) + 1)
        strongest = sorted(stretches, key=lambda run: -np.square(weights[run]).sum())[:_MOST_RUNS]
        runs = sorted(run.tolist() for run in strongest)
    else:
        runs = [[place] for place in places[np.argsort(-weights[places], kind="stable")[:_MOST_NAMED]]]
    ends = [tuple(columns[place] for place in sorted({run[0], run[-1]})) for run in runs]
    return Side(ends, len(places) - sum(map(len, runs)))


def _mistakes(result: Evaluation) -> list[tuple[str, str, int]]:
    """The commonest confusions: the true class, the predicted one and how often."""
    wrong = np.where(np.eye(len(result.classes)), 0, result.confusion)
    cells = zip(*np.unravel_index(np.argsort(-wrong, axis=None, kind="stable")[:15], wrong.shape), strict=True)
    return [
        (result.classes[row], result.classes[column], int(wrong[row, column]))
        for row, column in cells
        if wrong[row, column]
    ]


def _embedded(png: bytes, most_bytes: int) -> Markup:
    """A data address for the picture, which loses colours, and then pixels, until it is small enough."""
    original, shrink = png, 1.0
    while len(png) > most_bytes:
        image, file = Image.open(io.BytesIO(original)).convert("RGB"), io.BytesIO()
        image.thumbnail((image.width * shrink, image.height * shrink))
        image.quantize(method=Image.Quantize.FASTOCTREE).save(file, "png")
        png, shrink = file.getvalue(), shrink * 0.75
    return Markup(f"data:image/png;base64,{base64.b64encode(png).decode()}")
