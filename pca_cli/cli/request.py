"""What every command that reads rows does first."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from pca_cli.options import RunOptions
from pca_cli.system import console, shell
from pca_cli.system.tuning import tune

if TYPE_CHECKING:
    from pca_cli.present.destinations import Request
    from pca_cli.present.terminal import Commentary


def start(paths: Sequence[str], keywords: dict[str, Any]) -> tuple["Request", "Commentary"]:
    """Gather a command's inputs and options, and tune the process.

    Call this before importing the command's work, because the libraries size their thread pools as they load.
    """
    context = click.get_current_context()
    if (not paths or "-" in paths) and sys.stdin is None:
        raise click.UsageError("Name a file to read: stdin is closed.")
    if not paths and console.is_terminal(sys.stdin):
        raise click.UsageError("Name a file to read, or pipe one in.")
    if "numpy" not in sys.modules:  # the process is this command's own
        tune(RunOptions.from_keywords(keywords).jobs)

    from pca_cli.analysis.reduce import options_from
    from pca_cli.present.destinations import Request
    from pca_cli.present.terminal import Commentary

    options = options_from(keywords)
    say = Commentary(sys.stderr, quiet=options.run.quiet)
    inputs = shell.expand_wildcards(paths) or ["-"]
    return Request(str(context.command.name), inputs, options, context.meta["command_line"]), say
