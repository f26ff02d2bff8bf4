"""From a result to the bytes of each plot, the same whatever the user's matplotlib settings."""

import contextlib
import importlib
import io
import logging
import os
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from pca_cli.analysis.result import Result
from pca_cli.errors import PcaError, PcaWarning
from pca_cli.present.plots.names import PLOTS, require_drawable
from pca_cli.wording import listing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from pca_cli.present.plots.elements.sheet import Sheet

# Dates would make each run's bytes differ.
_WITHOUT_DATES = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
# With no handler at all, Python prints a library's log on stderr.
_SILENCE = logging.NullHandler()


class Pictures(NamedTuple):
    files: dict[str, dict[str, bytes]]  # by format, and then by the plot's name
    hints: list[str]  # for stderr: options that would show more, and small print that was left out


def render(result: Result, formats: Mapping[str, Collection[str]], warn: Callable[[str], None]) -> Pictures:
    """Lay out each plot once, and save it in each of its formats: png, svg or pdf."""
    files, hints = dict[str, dict[str, Future[bytes]]](), list[str]()
    with ThreadPoolExecutor(1) as compressor:
        for name, sheet in _sheets(result, list(formats), warn):
            for format in formats[name]:
                # A picture is compressed while the next is being drawn. matplotlib itself must stay in one thread.
                files.setdefault(format, {})[name] = compressor.submit(_drawn(sheet.figure, format))
            hints += [hint for hint in sheet.hints if hint not in hints]
            if sheet.unprinted_note:
                hints.append(f"For your caption of {name}: {sheet.unprinted_note}")
    done = {format: {name: file.result() for name, file in named.items()} for format, named in files.items()}
    return Pictures(done, hints)


def _drawn(figure: "Figure", format: str) -> Callable[[], bytes]:
    """Draw the figure now. The function that is returned gives the file's bytes."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    with warnings.catch_warnings(action="ignore"):
        if format == "png":
            pixels, size = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
            return partial(_png, pixels, size, figure.dpi)
        figure.savefig(file := io.BytesIO(), format=format, metadata=_WITHOUT_DATES[format])
        return file.getvalue


def _png(pixels: bytes, size: tuple[int, int], dpi: float) -> bytes:
    from PIL import Image

    file, image = io.BytesIO(), Image.frombuffer("RGBA", size, pixels, "raw", "RGBA", 0, 1)
    image.convert("RGB").save(file, "png", dpi=(dpi, dpi), compress_level=2)  # more would take longer than the drawing
    return file.getvalue()


def figure(result: Result, name: str) -> "Figure":
    """Draw one plot, as a figure that can be changed, shown and saved."""
    require_drawable(result, [name], "plot()")
    [(_, sheet)] = _sheets(result, [name], lambda message: warnings.warn(message, PcaWarning, stacklevel=4))
    return sheet.figure


def _sheets(result: Result, names: Sequence[str], warn: Callable[[str], None]) -> Iterator[tuple[str, "Sheet"]]:
    with warnings.catch_warnings(action="ignore"):
        _start_matplotlib()
    from pca_cli.present.plots.elements import fonts
    from pca_cli.present.plots.elements.style import house_style

    families, missing = fonts.choose(result)
    illegible: set[str] = set()
    for name in names:
        with warnings.catch_warnings(action="ignore"), house_style(families):
            module = importlib.import_module(f"pca_cli.present.plots.{PLOTS[name].module}")
            sheet: Sheet = getattr(module, name)(result)
            illegible |= fonts.texts_with(missing, sheet.figure)
        yield name, sheet
    if illegible:
        warn(
            f"No installed font has all the characters of {listing(sorted(illegible), 3)}, so the plots "
            "show boxes for them. Install one that does, such as a Noto font."
        )


def _start_matplotlib() -> None:
    """Import matplotlib quietly. It reads the user's settings, and logs about its caches, as it loads."""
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
