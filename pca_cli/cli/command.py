"""What the commands share: grouped help, and the step from arguments to a session."""

import shlex
import signal
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from pca_cli.cli.options import Declaration, Option
from pca_cli.cli.tuning import tune
from pca_cli.errors import path_text
from pca_cli.specs import RunSpec, pick

if TYPE_CHECKING:
    from pca_cli.workflows.session import Session


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["typed"] = shlex.join(["pca", str(self.name), *map(path_text, args)])
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for param in self.get_params(ctx):
            if isinstance(param, click.Option) and (record := param.get_help_record(ctx)):
                sections.setdefault(param.section if isinstance(param, Option) else "Running", []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=28)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            formatter.write("".join(f"  {line}\n" for line in (self.epilog or "").splitlines()))


def command(
    options: Sequence[Declaration], example: str, argument: str = "FILE..."
) -> Callable[[Callable[..., int | None]], Command]:
    def build(function: Callable[..., int | None]) -> Command:
        many = argument.endswith("...")
        paths = click.Argument(["paths"], type=click.Path(readable=False), nargs=-1 if many else 1, metavar=argument)
        params = [paths, *(declare() for declare in options)]
        return Command(function.__name__, callback=function, params=params, help=function.__doc__, epilog=example)

    return build


def open_session(paths: Sequence[str], options: dict[str, Any]) -> "Session":
    """Call this before importing a workflow: the libraries size their thread pools as they load."""
    context = click.get_current_context()
    if (not paths or "-" in paths) and sys.stdin is None:
        raise click.UsageError("Name a file to read: stdin is closed.")
    if not paths and sys.stdin.isatty():
        raise click.UsageError("Name a file to read, or pipe one in.")
    if "numpy" not in sys.modules:  # the process is this command's own
        tune(pick(RunSpec, options).jobs)

    from pca_cli.output.terminal import Commentary
    from pca_cli.workflows.session import Session

    # Polars installs a handler under which a waiting read or write resumes, so that Ctrl-C would go unheard.
    signal.signal(signal.SIGINT, signal.getsignal(signal.SIGINT))
    say = Commentary(sys.stderr, quiet=bool(options.get("quiet")))
    return Session(str(context.command.name), list(paths) or ["-"], options, say, context.meta["typed"])
