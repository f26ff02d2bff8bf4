"""The work of `pca evaluate`: choosing the question that the options ask."""

from collections.abc import Sequence

from pca_cli.analysis.journal import Journal
from pca_cli.analysis.result import Result
from pca_cli.analysis.run import Wanted, open_run
from pca_cli.errors import UsageError
from pca_cli.options import Options
from pca_cli.read.sources import Input
from pca_cli.recipe.recipe import new_reading


def evaluated(inputs: Sequence[Input], options: Options, wanted: Wanted, journal: Journal) -> Result:
    """Fit the rows, and measure what the components predict or keep."""
    _require_one_kind_of_question(options)
    if options.sweep.is_asked:
        from pca_cli.analysis.evaluating.sweep import evaluate_each_k as work
    else:
        from pca_cli.analysis.evaluating.classes import evaluate_classes as work  # which imports scikit-learn

    with open_run(inputs, new_reading(options), options, wanted, journal) as run:
        return work(run)


def _require_one_kind_of_question(options: Options) -> None:
    if not options.sweep.is_asked and options.columns.label is None:
        raise UsageError(
            "evaluate needs --label, the column of classes to predict; or --target, a column of numbers to predict; "
            "or --neighbors N."
        )
    if options.sweep.is_asked:
        for name in sorted(options.evaluate.given().keys() - {"seed"}):
            raise UsageError(f"--{name.replace('_', '-')} doesn't apply to --target or --neighbors: leave it out.")
