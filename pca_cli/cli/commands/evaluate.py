"""pca evaluate."""

import sys
from typing import Any

from pca_cli.cli.command import command
from pca_cli.cli.request import start
from pca_cli.errors import UsageError
from pca_cli.options import Options


@command("pca evaluate wine.csv --label class -k 2 --sweep --plots plots")
def evaluate(paths: tuple[str, ...], **keywords: Any) -> None:
    """Measure what the components predict or keep.

    Give --label to classify held-out rows by their scores, --target to cross-validate the prediction of a number, or
    --neighbors to see how many nearest neighbours the scores keep. The last two answer for each number of components,
    up to -k if that is given. --label and --target hold the chosen columns in memory.
    """
    request, say = start(paths, keywords)
    from pca_cli.analysis.analyses.criteria import Criteria
    from pca_cli.analysis.run import open_run
    from pca_cli.present.answers import show_answers
    from pca_cli.present.destinations import open_destinations
    from pca_cli.present.results import show_account, show_evaluation, show_section, show_variance
    from pca_cli.present.terminal import Screen
    from pca_cli.recipe.recipe import new_reading

    options = request.options
    _require_one_kind_of_question(options)
    if options.sweep.is_asked:
        from pca_cli.analysis.evaluating.sweep import evaluate_each_k as work
    else:
        from pca_cli.analysis.evaluating.classes import evaluate_classes as work  # which imports scikit-learn

    with open_destinations(request, "text") as out:
        with open_run(request.inputs, new_reading(options), options, out.wanted, say) as run:
            result = work(run)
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


def _require_one_kind_of_question(options: Options) -> None:
    if not options.sweep.is_asked and options.columns.label is None:
        raise UsageError(
            "evaluate needs --label, the column of classes to predict; or --target, a column of numbers to predict; "
            "or --neighbors N."
        )
    if options.sweep.is_asked:
        for name in sorted(options.evaluate.given().keys() - {"seed"}):
            raise UsageError(f"--{name.replace('_', '-')} doesn't apply to --target or --neighbors: leave it out.")
