"""pca evaluate."""

import sys
from typing import Any

from pca_cli.cli.command import command
from pca_cli.cli.request import start
from pca_cli.errors import UsageError


@command("pca evaluate wine.csv --label class -k 2 --sweep --plots plots")
def evaluate(paths: tuple[str, ...], **keywords: Any) -> None:
    """Measure how well the components predict a class.

    Fits on training rows alone, trains a logistic regression on their scores, and tests it on the others.
    Needs --label. Holds the chosen columns in memory.
    """
    request, say = start(paths, keywords)
    from pca_cli.analysis.evaluate import evaluate
    from pca_cli.analysis.run import open_run
    from pca_cli.present.destinations import open_destinations
    from pca_cli.present.results import show_account, show_evaluation, show_variance
    from pca_cli.present.terminal import Screen
    from pca_cli.recipe.recipe import new_reading

    options = request.options
    if options.columns.label is None:
        raise UsageError("evaluate needs --label, the column of classes to predict.")
    with open_destinations(request, "text") as out:
        with open_run(request.inputs, new_reading(options), options, out.wanted, say) as run:
            result = evaluate(run)
        show_account(say, result.account)
        show_variance(say, result.components)
        say.line()
        assert result.evaluation is not None
        show_evaluation(Screen(sys.stdout), result.evaluation, result.components.k)
        out.publish(result, say)
