"""The explorer as a part of an HTML page."""

import base64
import functools
import hashlib
import importlib.util
import json
import re
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from pca_cli.errors import PcaError
from pca_cli.present.explorer.data import Exploration
from pca_cli.present.explorer.packing import compressed, packed

_WEB = Path(__file__).parent / "web"
_LIBRARY_FILES = ("bokeh.min.js", "bokeh-api.min.js")
# Each module comes after those that it imports.
_OUR_MODULES = ("data", "contrast", "elements", "marks", "chart", "colouring", "maps", "panels", "main")


class ExplorerMarkup(NamedTuple):
    style: Markup
    section: Markup  # hidden until its script runs, and when the page is printed
    scripts: Markup  # for the end of the body
    script_hashes: Markup  # for the page's Content Security Policy, which lets no other script run


def explorer_markup(exploration: Exploration) -> ExplorerMarkup:
    library, ours = _library_script(), _our_script()
    licence = library[library.index("/*!") : library.index("*/") + 2]
    packed_library = json.dumps(compressed("text", library.encode()))
    scripts = (
        f'<script type="application/json" id="explorer-data">{packed(exploration)}</script>\n'
        f'<script type="application/json" id="explorer-library">{packed_library}</script>\n'
        f'<script type="module">{ours}</script>\n'
        f"<!-- The explorer draws with BokehJS, which has this licence:\n{licence}\n-->"
    )
    hashes = f"{_hash(library)} {_hash(ours)}"
    return ExplorerMarkup(*map(Markup, (_read("explorer.css"), _read("explorer.html.j2"), scripts, hashes)))


@functools.cache
def _library_script() -> str:
    """Read BokehJS from Bokeh's package. Importing the package would take most of a second."""
    package = importlib.util.find_spec("bokeh")
    if package is None or package.origin is None:
        raise PcaError("The report needs the package bokeh, which is not installed.\nRun: pip install bokeh")
    folder = Path(package.origin).parent / "server/static/js"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in _LIBRARY_FILES)


def _our_script() -> str:
    """Join our modules into one. A page that is one file has nowhere to import from."""
    return re.sub(r"(?m)^import [^;]+;\n", "", "\n".join(_read(f"{name}.js") for name in _OUR_MODULES))


def _read(name: str) -> str:
    return (_WEB / name).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
