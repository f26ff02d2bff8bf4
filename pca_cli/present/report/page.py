"""The report: one HTML page that explains a run to someone who doesn't know PCA."""

import base64
import io
from collections.abc import Mapping

from markupsafe import Markup
from PIL import Image

from pca_cli.analysis.analyses.adequacy import ColumnQuality
from pca_cli.analysis.analyses.bootstrap import Bootstrap
from pca_cli.analysis.analyses.outliers import Outliers
from pca_cli.analysis.analyses.supplementary import Associations
from pca_cli.analysis.comparing.findings import Changes
from pca_cli.analysis.result import Result
from pca_cli.present.explorer.markup import ExplorerMarkup
from pca_cli.present.plots.names import reported
from pca_cli.present.report.tables import commonest_mistakes, loadings_table, strongest_associations
from pca_cli.present.report.templates import filled

# Base64 adds a third, and the explorer's scripts take 0.7 MB. The templates cut every list, so that a small table's
# page stays under 5 MB.
_PICTURE_BYTES = 2_400_000
# The page says more of these than their sections do.
_WITH_OWN_TEMPLATE = (Changes, Associations, Bootstrap, ColumnQuality, Outliers)


def report(
    result: Result, pictures: Mapping[str, bytes], command: str, explorer: ExplorerMarkup | None = None
) -> bytes:
    """Build the page, with the PNG pictures inside it. `command` is the run's, as it was typed."""
    names = reported(result, list(pictures))
    plain = [each for each in result.findings if not isinstance(each, _WITH_OWN_TEMPLATE)]
    sections = [section for each in plain for section in each.sections(result.components)]
    if (bootstrap := result.find(Bootstrap)) is not None:
        sections.insert(0, bootstrap.stability_section(result.components))
    page = filled(
        "page.html.j2",
        result,
        command=command,
        changes=result.find(Changes),
        sections=sections,
        bootstrap=bootstrap,
        loadings=loadings_table(result),
        associations=strongest_associations(result.supplementary),
        explorer=explorer,
        mistakes=commonest_mistakes(result.evaluation) if result.evaluation else [],
        pictures=embedded({name: pictures[name] for name in names}),
    )
    return page.encode()


def embedded(pictures: Mapping[str, bytes]) -> dict[str, Markup]:
    """Make a data address for each picture. Small pictures go first, and leave spare bytes to the large pictures."""
    addresses, budget = {}, _PICTURE_BYTES
    for place, name in enumerate(sorted(pictures, key=lambda name: len(pictures[name]))):
        png = _shrunk(pictures[name], budget // (len(pictures) - place))
        addresses[name], budget = Markup(f"data:image/png;base64,{base64.b64encode(png).decode()}"), budget - len(png)
    return addresses


def _shrunk(png: bytes, most_bytes: int) -> bytes:
    """Reduce a picture's colours, and then its pixels, until it is small enough."""
    original, scale = png, 1.0
    while len(png) > most_bytes:
        image, file = Image.open(io.BytesIO(original)).convert("RGB"), io.BytesIO()
        image.thumbnail((image.width * scale, image.height * scale))
        image.quantize(method=Image.Quantize.FASTOCTREE).save(file, "png")
        png, scale = file.getvalue(), scale * 0.75
    return png
