import sys
from typing import Any

from pca_cli.cli import options as o
from pca_cli.cli.command import command, open_session


@command(
    [*o.EVALUATING, *o.READING, *o.SHAPING, o.MISSING, *o.FITTING, o.SUMMARY, o.REPORT, *o.PLOTS, *o.RUNNING],
    example="pca evaluate wine.csv --label class -k 2 --sweep --plots plots",
)
def evaluate(paths: tuple[str, ...], **options: Any) -> None:
    """Measure how well the components predict a class.

    Fits on training rows alone, trains a logistic regression on their scores, and tests it on the others.
    Needs --label. Holds the chosen columns in memory.
    """
    with open_session(paths, options) as session:
        from pca_cli.output.terminal import Screen
        from pca_cli.workflows.evaluate import evaluate

        evaluate(session, Screen(sys.stdout))
