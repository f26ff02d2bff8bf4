"""pca reduce."""

from typing import Any

from pca_cli.cli.command import command
from pca_cli.cli.request import start


@command("pca reduce wine.csv --label class -k 3 -o scores.csv --plots plots")
def reduce(paths: tuple[str, ...], **keywords: Any) -> None:
    """Fit a PCA, and write the scores.

    The steps run in this order, whatever the order of the options: read, transpose, join, derive, filter, choose
    columns, group or pivot, drop columns with many gaps, row norm, Savitzky–Golay, log, differences, top columns,
    categories, missing values, scale, fit, rotate, write.
    """
    request, say = start(paths, keywords)
    from pca_cli.analysis.analyse import analyse
    from pca_cli.analysis.fit import fit
    from pca_cli.analysis.run import open_run
    from pca_cli.present.destinations import open_destinations
    from pca_cli.present.results import show_account, show_findings, show_fit
    from pca_cli.recipe.recipe import new_reading

    inputs, options = request.inputs, request.options
    with open_destinations(request) as out, open_run(inputs, new_reading(options), options, out.wanted, say) as run:
        out.connect(run)
        prepared = fit(run)
        result = analyse(prepared, out.writers)
        if say.is_heard:
            show_account(say, result.account, out.preview is not None)
            show_fit(say, result)
            show_findings(say, result)
        if options.output.explain and prepared.fitted is not None:
            from pca_cli.present.explain import explain

            explain(say.always, prepared.fitted, result.components)
        out.publish(result, say)
