"""Fonts for names in any script."""

import contextlib
from pathlib import Path

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from pca_cli.present.findings import Findings
from pca_cli.present.plots.wording import shortened

_BUNDLED = "DejaVu Sans"


def choose(findings: Findings) -> tuple[list[str], set[str]]:
    """Return the font families that the user's names need, and the characters that no installed font has."""
    families = [_BUNDLED]
    bundled = font_manager.findfont(font_manager.FontProperties(family=families))
    missing = _lacking(FT2Font(bundled), _characters(findings))
    # Ask the system, since matplotlib's cache doesn't know fonts that were installed after it was built.
    installed = font_manager.findSystemFonts() if missing else []
    for path in sorted(installed, key=_plainest_first):
        with contextlib.suppress(OSError, RuntimeError, ValueError):  # damaged, or of bitmaps only
            font = FT2Font(path)
            if (rest := _lacking(font, missing)) != missing:
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                missing = rest
        if not missing:
            break
    return families, missing


def texts_with(characters: set[str], figure: Figure) -> set[str]:
    texts = (text.get_text() for text in figure.findobj(Text)) if characters else ()
    return {text for text in texts if not characters.isdisjoint(text)}


def _characters(findings: Findings) -> set[str]:
    components, points = findings.components, findings.points
    names = [components.prefix, *components.columns, *(points.row_names or ()), findings.options.title or ""]
    names += [association.column for association in findings.interpretation.associations]
    for shown in (points.colour, points.shape, points.times):
        if shown is not None:
            names += [shown.column, *(shown.values if isinstance(shown.values, list) else ())]
    if findings.evaluation:
        names += [findings.evaluation.label, *findings.evaluation.classes]
    if findings.outliers:
        names += [row.name for row in findings.outliers.unusual]
    return {character for character in set("".join(names)) if shortened(character) == character}


def _lacking(font: FT2Font, characters: set[str]) -> set[str]:
    return {character for character in characters if not font.get_char_index(ord(character))}


def _plainest_first(path: str) -> tuple[bool, bool, bool, str]:
    name = Path(path).name.lower()
    return "lastresort" in name, "sans" not in name, "regular" not in name, path
