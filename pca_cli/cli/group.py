"""The pca command, which holds the subcommands."""

import click

from pca_cli.cli.commands.check import check
from pca_cli.cli.commands.compare import compare
from pca_cli.cli.commands.evaluate import evaluate
from pca_cli.cli.commands.peek import peek
from pca_cli.cli.commands.reconstruct import reconstruct
from pca_cli.cli.commands.reduce import reduce
from pca_cli.cli.commands.show import show
from pca_cli.cli.commands.transform import transform
from pca_cli.version import __version__


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use, not of the alphabet


def _show_version(ctx: click.Context, param: click.Parameter, is_given: bool) -> None:
    if is_given and not ctx.resilient_parsing:
        from pca_cli.compiled import slow_build_note

        click.echo("\n".join(filter(None, (f"pca {__version__}", slow_build_note()))))
        ctx.exit()


@click.group(
    cls=_Group,
    commands=[reduce, transform, reconstruct, check, evaluate, compare, show, peek],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="\b\nExample:\n  pca reduce data.csv -o scores.csv --plots plots\n\n"
    "Exit status: 0 done, 1 bad data or I/O, 2 bad usage, 3 check's alarm.",
)
@click.option(
    "--version", is_flag=True, is_eager=True, expose_value=False, callback=_show_version, help="Show the version."
)
def pca() -> None:
    """Principal component analysis of a table as it was saved: CSV, Parquet, a workbook and more."""
