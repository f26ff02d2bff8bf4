"""The subcommands. Each imports its work only when it runs, so that --help stays quick."""

import signal
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from pca_cli.cli.command import command
from pca_cli.cli.tuning import tune
from pca_cli.options import Options

if TYPE_CHECKING:
    from pca_cli.workflows.session import Session

ALARM_STATUS = 3


@command("pca reduce wine.csv --label class -k 3 -o scores.csv --plots plots")
def reduce(paths: tuple[str, ...], **keywords: Any) -> None:
    """Fit a PCA, and write the scores.

    The steps run in this order, whatever the order of the options: read, transpose, join, derive, filter, choose
    columns, group or pivot, drop columns with many gaps, row norm, Savitzky–Golay, log, differences, top columns,
    categories, missing values, scale, fit, rotate, write.
    """
    with _start(paths, keywords) as run:
        from pca_cli.workflows.reduce import reduce

        reduce(run)


@command("pca transform tomorrow.csv -m model.json -o scores.csv")
def transform(paths: tuple[str, ...], **keywords: Any) -> None:
    """Score new rows with a saved model.

    The model holds the recipe, so a raw file needs no other option.
    """
    with _start(paths, keywords) as run:
        from pca_cli.workflows.transform import transform

        transform(run)


@command("pca reconstruct scores.csv -m model.json -o rebuilt.csv")
def reconstruct(paths: tuple[str, ...], **keywords: Any) -> None:
    """Turn scores back into the original units.

    FILE holds scores, as reduce and transform write them.
    """
    with _start(paths, keywords) as run:
        from pca_cli.workflows.reconstruct import reconstruct

        reconstruct(run)


@command("pca check today.csv -m model.json -q --only-outliers -o odd.csv --report today.html")
def check(paths: tuple[str, ...], **keywords: Any) -> int:
    """Flag rows that don't fit a saved model.

    Exits with status 3 when the batch as a whole is unlike the training rows.
    """
    with _start(paths, keywords) as run:
        from pca_cli.workflows.check import check

        return ALARM_STATUS if check(run)["alarm"] else 0


@command("pca evaluate wine.csv --label class -k 2 --sweep --plots plots")
def evaluate(paths: tuple[str, ...], **keywords: Any) -> None:
    """Measure how well the components predict a class.

    Fits on training rows alone, trains a logistic regression on their scores, and tests it on the others.
    Needs --label. Holds the chosen columns in memory.
    """
    with _start(paths, keywords) as run:
        from pca_cli.output.terminal import Screen
        from pca_cli.workflows.evaluate import evaluate

        evaluate(run, Screen(sys.stdout))


@command("pca show model.json --table contributions", argument="MODEL")
def show(paths: str, **keywords: Any) -> None:
    """Show a saved model's recipe and tables."""
    from pca_cli.output.terminal import Screen
    from pca_cli.workflows.show import show

    show(paths, keywords, Screen(sys.stdout))


@command('pca peek data.csv --filter "year > 2020"')
def peek(paths: tuple[str, ...], **keywords: Any) -> None:
    """Show how a file is read and shaped, with no fit.

    Only the start of the file is read, so it answers at once.
    """
    with _start(paths, keywords) as run:
        from pca_cli.output.terminal import Screen
        from pca_cli.workflows.peek import peek

        peek(run, Screen(sys.stdout))


COMMANDS = [reduce, transform, reconstruct, check, evaluate, show, peek]


def _start(paths: Sequence[str], keywords: dict[str, Any]) -> "Session":
    """Call this before importing a command's work: the libraries size their thread pools as they load."""
    context, options = click.get_current_context(), Options.from_keywords(keywords)
    if (not paths or "-" in paths) and sys.stdin is None:
        raise click.UsageError("Name a file to read: stdin is closed.")
    if not paths and sys.stdin.isatty():
        raise click.UsageError("Name a file to read, or pipe one in.")
    if "numpy" not in sys.modules:  # the process is this command's own
        tune(options.run.jobs)

    from pca_cli.output.terminal import Commentary
    from pca_cli.workflows.session import Session

    # Polars installs a handler under which a waiting read or write resumes, so that Ctrl-C would go unheard.
    signal.signal(signal.SIGINT, signal.getsignal(signal.SIGINT))
    say = Commentary(sys.stderr, quiet=options.run.quiet)
    return Session(str(context.command.name), list(paths) or ["-"], keywords, say, context.meta["command_line"])
