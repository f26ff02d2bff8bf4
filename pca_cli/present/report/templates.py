"""Filling a template with a result, so that users' text stays text."""

import functools
import math
import re

import jinja2
from markupsafe import Markup, escape

from pca_cli.analysis.analyses.adequacy import ColumnQuality
from pca_cli.analysis.analyses.outliers import OFF_THE_SCALE
from pca_cli.analysis.result import Result
from pca_cli.present.plots.wording import number, percent, shortened
from pca_cli.present.report.meanings import meanings
from pca_cli.rounding import SIGNIFICANT, as_precise_as, beside, p_value
from pca_cli.wording import counted, printable

_LONGEST_LINE = 800
_KMO_GRADES = {0.9: "excellent", 0.8: "good", 0.7: "fair", 0.6: "mediocre", 0.5: "poor"}  # Kaiser's (1974) bands


def filled(template: str, result: Result, **more: object) -> str:
    """Fill a template. It sees the parts of the result, and a few values that are worked out from them."""
    components, account, quality = result.components, result.account, result.find(ColumnQuality)
    context = {
        "components": components,
        "k": components.k,
        "cumulative": components.fit.shares.cumsum(),
        "fitted_rows": components.fit.rows,
        "meanings": meanings(result),
        "points": result.points,
        "axes": result.axes,
        "options": result.options,
        "outliers": result.outliers,
        "evaluation": result.evaluation,
        "supplementary": result.supplementary,
        "column_statistics": result.column_statistics,
        "adequacy": None if quality is None else quality.adequacy,
        "significant": SIGNIFICANT,
    }
    return environment().get_template(template).render(account._asdict() | context | more)


@functools.cache
def environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pca_cli.present.report", "html"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_tamed,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(counted=counted, percent=percent, number=number, name=shortened, thousands="{:,}".format)
    environment.filters.update(distance=_distance, fixed=_fixed, like=_like, kmo=_kmo, kmo_grade=_kmo_grade)
    environment.filters.update(beside=beside, p_value=p_value, whole_options=_whole_options)
    return environment


def _tamed(value: object) -> object:
    """Cut a text short and spell out its control characters. Every text on the page passes through here."""
    is_plain = isinstance(value, str) and not isinstance(value, Markup)
    return printable(str(value), _LONGEST_LINE) if is_plain else value


def _whole_options(text: str) -> Markup:
    """Keep each option's name on one line. A browser would break it after a hyphen."""
    return Markup(
        re.sub(r"(?<!\S)--[a-z][a-z-]{0,30}", r'<span class="option">\g<0></span>', str(escape(_tamed(text))))
    )


def _fixed(value: float, decimals: int = 2) -> str:
    return "–" if math.isnan(value) else f"{value:z,.{decimals}f}"


def _distance(value: float | None) -> str:
    if value is None or math.isnan(value):
        return "–"
    return OFF_THE_SCALE if math.isinf(value) else number(value)


def _like(value: float, other: float) -> str:
    """Format a value with the decimals that show three digits of `other`, such as the column's deviation."""
    return "–" if math.isnan(value) else as_precise_as(value, other)


def _kmo(kmo: float) -> str:
    return "–" if math.isnan(kmo) else beside(kmo, *_KMO_GRADES)


def _kmo_grade(kmo: float) -> str:
    return next((grade for least, grade in _KMO_GRADES.items() if kmo >= least), "too low")
