"""pca evaluate."""

import sys
from typing import Any

from pca_cli.cli.command import command
from pca_cli.cli.request import start


@command("pca evaluate wine.csv --label class -k 2 --sweep --plots plots")
def evaluate(paths: tuple[str, ...], **keywords: Any) -> None:
    """Measure what the components predict or keep.

    Give --label to classify held-out rows by their scores, --target to cross-validate the prediction of a number, or
    --neighbors to see how many nearest neighbours the scores keep. The last two answer for each number of components,
    up to -k if that is given. --label and --target hold the chosen columns in memory.
    """
    request, say = start(paths, keywords)
    from pca_cli.analysis.analyses.criteria import Criteria
    from pca_cli.analysis.evaluating.evaluate import evaluated
    from pca_cli.present.answers import show_answers
    from pca_cli.present.destinations import open_destinations
    from pca_cli.present.results import show_account, show_evaluation, show_section, show_variance
    from pca_cli.present.terminal import Screen

    with open_destinations(request, "text") as out:
        result = evaluated(request.inputs, request.options, out.wanted, say)
        show_account(say, result.account)
        if (criteria := result.find(Criteria)) is not None:
            for section in criteria.sections(result.components):
                show_section(say, section)
        if result.evaluation is None:
            say.line()
            show_answers(Screen(sys.stdout), result)
        else:
            show_variance(say, result.components)
            say.line()
            show_evaluation(Screen(sys.stdout), result.evaluation, result.components.k)
        out.publish(result, say)
