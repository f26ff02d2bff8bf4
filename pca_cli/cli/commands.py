"""The subcommands. Each imports its work only when it runs, so that --help stays quick."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from pca_cli.cli.command import command
from pca_cli.options import Options
from pca_cli.system import console, shell
from pca_cli.system.tuning import tune

if TYPE_CHECKING:
    from pca_cli.commands.common.run import Call

ALARM_STATUS = 3


@command("pca reduce wine.csv --label class -k 3 -o scores.csv --plots plots")
def reduce(paths: tuple[str, ...], **keywords: Any) -> None:
    """Fit a PCA, and write the scores.

    The steps run in this order, whatever the order of the options: read, transpose, join, derive, filter, choose
    columns, group or pivot, drop columns with many gaps, row norm, Savitzky–Golay, log, differences, top columns,
    categories, missing values, scale, fit, rotate, write.
    """
    call = _call(paths, keywords)
    from pca_cli.commands.reduce import reduce

    reduce(call)


@command("pca transform tomorrow.csv -m model.json -o scores.csv")
def transform(paths: tuple[str, ...], **keywords: Any) -> None:
    """Score new rows with a saved model.

    The model holds the recipe, so a raw file needs no other option.
    """
    call = _call(paths, keywords)
    from pca_cli.commands.transform import transform

    transform(call)


@command("pca reconstruct scores.csv -m model.json -o rebuilt.csv")
def reconstruct(paths: tuple[str, ...], **keywords: Any) -> None:
    """Turn scores back into the original units.

    FILE holds scores, as reduce and transform write them.
    """
    call = _call(paths, keywords)
    from pca_cli.commands.reconstruct import reconstruct

    reconstruct(call)


@command("pca check today.csv -m model.json -q --only-outliers -o odd.csv --report today.html")
def check(paths: tuple[str, ...], **keywords: Any) -> int:
    """Flag rows that don't fit a saved model.

    Exits with status 3 when the batch as a whole is unlike the training rows.
    """
    call = _call(paths, keywords)
    from pca_cli.commands.check import check

    return ALARM_STATUS if check(call)[-1]["alarm"] else 0


@command("pca evaluate wine.csv --label class -k 2 --sweep --plots plots")
def evaluate(paths: tuple[str, ...], **keywords: Any) -> None:
    """Measure how well the components predict a class.

    Fits on training rows alone, trains a logistic regression on their scores, and tests it on the others.
    Needs --label. Holds the chosen columns in memory.
    """
    call = _call(paths, keywords)
    from pca_cli.commands.evaluate import evaluate
    from pca_cli.present.terminal import Screen

    evaluate(call, Screen(sys.stdout))


@command("pca show model.json --table contributions", argument="MODEL")
def show(paths: str, **keywords: Any) -> None:
    """Show a saved model's recipe and tables."""
    from pca_cli.commands.show import show
    from pca_cli.present.terminal import Screen

    show(paths, Options.from_keywords(keywords).output, Screen(sys.stdout))


@command('pca peek data.csv --filter "year > 2020"')
def peek(paths: tuple[str, ...], **keywords: Any) -> None:
    """Show how a file is read and shaped, with no fit.

    Only the start of the file is read, so it answers at once.
    """
    call = _call(paths, keywords)
    from pca_cli.commands.peek import peek
    from pca_cli.present.terminal import Screen

    peek(call, Screen(sys.stdout))


COMMANDS = [reduce, transform, reconstruct, check, evaluate, show, peek]


def _call(paths: Sequence[str], keywords: dict[str, Any]) -> "Call":
    """Gather a command's inputs and options, and tune the process.

    Call this before importing the command's work, because the libraries size their thread pools as they load.
    """
    context, options = click.get_current_context(), Options.from_keywords(keywords)
    if (not paths or "-" in paths) and sys.stdin is None:
        raise click.UsageError("Name a file to read: stdin is closed.")
    if not paths and console.is_terminal(sys.stdin):
        raise click.UsageError("Name a file to read, or pipe one in.")
    if "numpy" not in sys.modules:  # the process is this command's own
        tune(options.run.jobs)

    from pca_cli.commands.common.run import Call
    from pca_cli.present.terminal import Commentary

    say = Commentary(sys.stderr, quiet=options.run.quiet)
    inputs = shell.expand_wildcards(paths) or ["-"]
    return Call(str(context.command.name), inputs, options, say, context.meta["command_line"])
