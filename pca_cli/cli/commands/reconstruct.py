"""pca reconstruct."""

from typing import Any

from pca_cli.cli.command import command
from pca_cli.cli.request import start


@command("pca reconstruct scores.csv -m model.json -o rebuilt.csv")
def reconstruct(paths: tuple[str, ...], **keywords: Any) -> None:
    """Turn scores back into the original units.

    FILE holds scores, as reduce and transform write them.
    """
    request, say = start(paths, keywords)
    from pca_cli.analysis.model_loading import model_from
    from pca_cli.analysis.reconstruct import reading_of_scores, reconstruct
    from pca_cli.analysis.run import open_run
    from pca_cli.present.destinations import open_destinations
    from pca_cli.present.results import show_account

    options, model = request.options, model_from(request.options.saved.model)
    reading = reading_of_scores(options)
    with open_destinations(request) as out, open_run(request.inputs, reading, options, out.wanted, say) as run:
        out.connect(run)
        result = reconstruct(run, model, out.writers)
        show_account(say, result.account, out.preview is not None)
        out.publish(result, say)
