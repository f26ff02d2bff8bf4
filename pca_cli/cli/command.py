"""A click command made from the declared options, with a short page for -h and a full one for --help."""

import os
from collections.abc import Callable
from typing import Any

import click

from pca_cli.options import options_of
from pca_cli.options.declare import Declared
from pca_cli.system import shell
from pca_cli.wording import path_text


class Command(click.Command):
    def __init__(self, function: Callable[..., int | None], example: str, argument: str) -> None:
        super().__init__(function.__name__, callback=function, help=function.__doc__, add_help_option=False)
        self._example = example
        self._argument = argument

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        if not self.params:  # built on first use, so that a run pays only for its own command
            count = -1 if self._argument.endswith("...") else 1
            self.params = [
                click.Argument(["paths"], type=click.Path(readable=False), nargs=count, metavar=self._argument),
                *map(_click_option, options_of(str(self.name))),
                _help_option("-h", "Show the common options."),
                _help_option("--help", "Show every option."),
            ]
        return self.params

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["command_line"] = shell.join(["pca", str(self.name), *map(path_text, args)])
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            if error.option_name != "--scheduler":
                raise
            raise click.UsageError(
                f"--scheduler: {self.name} runs on one machine, since its work isn't divided among workers. "
                "Only reduce, transform and check run on a cluster."
            ) from error

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        declared = {each.name: each for each in options_of(str(self.name))}
        sections: dict[str, list[tuple[str, str]]] = {}
        for param in self.get_params(ctx):
            each = declared.get(str(param.name))
            if not isinstance(param, click.Option) or not (record := param.get_help_record(ctx)):
                continue
            if ctx.meta.get("shows_every_option"):
                sections.setdefault(each.section if each else "Help", []).append(record)
            elif each is None or each.option.is_common:
                sections.setdefault("Common options", []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=28)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            formatter.write(f"  {self._example}\n")


def command(example: str, argument: str = "FILE...") -> Callable[[Callable[..., int | None]], Command]:
    return lambda function: Command(function, example, argument)


def _click_option(declared: Declared) -> click.Option:
    """Make the click option. No option has a default here, so None means that it wasn't given."""
    option = declared.option
    settings: dict[str, Any] = {"type": _utf8_text, "metavar": option.metavar, "multiple": declared.repeats}
    if option.metavar is None:
        settings = {"is_flag": True}
    elif option.choices:
        settings["type"] = click.Choice(option.choices, case_sensitive=False)
    elif option.is_path:
        settings["type"] = click.Path(readable=False, file_okay=option.metavar != "DIR")
    if declared.name == "model":
        settings["required"] = True
    else:
        settings["default"] = None
    help = f"{option.help} Can be repeated." if declared.repeats else option.help
    return click.Option(declared.flags, help=help, **settings)


def _help_option(flag: str, help: str) -> click.Option:
    def show(ctx: click.Context, param: click.Parameter, is_given: bool) -> None:
        if is_given and not ctx.resilient_parsing:
            ctx.meta["shows_every_option"] = flag == "--help"
            click.echo(ctx.get_help())
            ctx.exit()

    return click.Option([flag], is_flag=True, is_eager=True, expose_value=False, callback=show, help=help)


def _utf8_text(value: str) -> str:
    """Decode an argument as UTF-8. Under an ASCII locale, as cron has, Python hands it over undecoded."""
    try:
        return value.encode(errors="surrogateescape").decode()
    except UnicodeError:
        raise click.BadParameter(f"{os.fsencode(value)!r} is not UTF-8.") from None
