"""pca reduce."""

from typing import Any

from pca_cli.cli.command import command
from pca_cli.cli.request import start


@command("pca reduce wine.csv --label class -k 3 -o scores.csv --plots plots")
def reduce(paths: tuple[str, ...], **keywords: Any) -> None:
    """Fit a PCA, and write the scores.

    The steps run in this order, whatever the order of the options: read, transpose, join, levels, derive, filter,
    choose columns, group or pivot, drop columns with many gaps, row norm, Savitzky–Golay, log or vst, adjust,
    differences, top columns, categories, missing values, scale, fit, rotate, write.
    """
    request, say = start(paths, keywords)
    from pca_cli.analysis.reduce import reducing
    from pca_cli.present.destinations import open_destinations
    from pca_cli.present.results import show_account, show_findings, show_fit

    options = request.options
    with (
        open_destinations(request, "rows" if options.fit.matrix is None else None) as out,
        reducing(request.inputs, options, out.wanted, say, out.writers, out.connect) as (result, fitted),
    ):
        if say.is_heard:
            show_account(say, result.account, out.preview is not None)
            show_fit(say, result)
            show_findings(say, result)
        if options.output.explain and fitted is not None:
            from pca_cli.present.explain import explain

            explain(say.always, fitted, result.components)
        out.publish(result, say)
