"""Fonts for names in any script."""

import contextlib
from pathlib import Path

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from pca_cli.analysis.analyses.points import Points
from pca_cli.analysis.result import Result
from pca_cli.present.plots.wording import shortened

_BUNDLED = "DejaVu Sans"


def choose(result: Result) -> tuple[list[str], set[str]]:
    """Return the font families that the user's names need, and the characters that no installed font has."""
    families = [_BUNDLED]
    bundled = font_manager.findfont(font_manager.FontProperties(family=families))
    missing = _lacking(FT2Font(bundled), _characters(result))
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


def _characters(result: Result) -> set[str]:
    names = [result.components.prefix, *result.components.columns, result.options.title or "", result.account.name]
    names += [association.column for association in result.supplementary]
    names += result.columns.supplementary  # among them any --target
    if (points := result.find(Points)) is not None:
        names += points.row_names or ()
        for shown in (points.colour, points.shape, points.times):
            if shown is not None:
                names += [shown.column, *(shown.values if isinstance(shown.values, list) else ())]
    if result.evaluation:
        names += [result.evaluation.label, *result.evaluation.classes]
    if result.outliers:
        names += [row.name for row in result.outliers.unusual]
    return {character for character in set("".join(names)) if shortened(character) == character}


def _lacking(font: FT2Font, characters: set[str]) -> set[str]:
    return {character for character in characters if not font.get_char_index(ord(character))}


def _plainest_first(path: str) -> tuple[bool, bool, bool, str]:
    name = Path(path).name.lower()
    return "lastresort" in name, "sans" not in name, "regular" not in name, path
