"""pca transform."""

from typing import Any

from pca_cli.cli.command import command
from pca_cli.cli.request import start


@command("pca transform tomorrow.csv -m model.json -o scores.csv")
def transform(paths: tuple[str, ...], **keywords: Any) -> None:
    """Score new rows with a saved model.

    The model holds the recipe, so a raw file needs no other option.
    """
    request, say = start(paths, keywords)
    from pca_cli.analysis.analyse import analyse, prepare, reading_of_new_rows
    from pca_cli.analysis.model_loading import model_from
    from pca_cli.analysis.run import open_run
    from pca_cli.present.destinations import open_destinations
    from pca_cli.present.results import show_account, show_findings

    options, model = request.options, model_from(request.options.saved.model)
    reading = reading_of_new_rows(model, options)
    with open_destinations(request) as out, open_run(request.inputs, reading, options, out.wanted, say) as run:
        out.connect(run)
        result = analyse(prepare(run, model), out.writers)
        show_account(say, result.account, out.preview is not None)
        show_findings(say, result)
        out.publish(result, say)
