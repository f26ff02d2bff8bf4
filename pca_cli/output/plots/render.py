"""From findings to the bytes of each plot, the same whatever the user's matplotlib settings."""

import contextlib
import io
import logging
import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from pca_cli.errors import PcaError, listing
from pca_cli.output.findings import Findings

# Dates would make each run's bytes differ, and harder compression takes longer than the drawing.
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 2}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}
# With no handler at all, Python prints a library's log on stderr.
_SILENCE = logging.NullHandler()


def render(findings: Findings, names: Sequence[str], format: str, warn: Callable[[str], None]) -> dict[str, bytes]:
    """Draw the named plots as png, svg or pdf."""
    pictures: dict[str, bytes] = {}
    illegible: set[str] = set()
    with warnings.catch_warnings(action="ignore"):
        _start_matplotlib()
        from pca_cli.output.plots import evaluation, fonts, geometry, loadings, outliers, scores, variance
        from pca_cli.output.plots.style import house_style

        plots = {
            "variance": variance.variance,
            "scores": scores.scores,
            "biplot": scores.biplot,
            "loadings": loadings.loadings,
            "directions": geometry.directions,
            "reconstruction": geometry.reconstruction,
            "outliers": outliers.outliers,
            "confusion": evaluation.confusion,
            "decision": evaluation.decision,
        }
        families, missing = fonts.choose(findings)
        with house_style(families):
            for name in names:
                figure, file = plots[name](findings).figure, io.BytesIO()
                figure.savefig(file, format=format, **_SAVE_OPTIONS[format])
                pictures[name] = file.getvalue()
                illegible |= fonts.texts_with(missing, figure)
    if illegible:
        warn(
            f"No installed font has all the characters of {listing(sorted(illegible), 3)}, so the plots "
            "show boxes for them. Install one that does, such as a Noto font."
        )
    return pictures


def _start_matplotlib() -> None:
    """Import it quietly: it reads the user's settings, and logs about its caches, as it loads."""
    for library in ("matplotlib", "fontTools"):
        logging.getLogger(library).addHandler(_SILENCE)
    # A notebook hands its shell commands a backend that may not be installed here. Files need none.
    backend = os.environ.pop("MPLBACKEND", None)
    try:
        import matplotlib
    except UnicodeDecodeError as error:
        raise PcaError("matplotlib can't read your matplotlibrc file. Save it as UTF-8.") from error
    finally:
        if backend:
            os.environ["MPLBACKEND"] = backend
    if backend and matplotlib.get_backend(auto_select=False) is None:
        with contextlib.suppress(ValueError):
            matplotlib.rcParams["backend"] = backend
