import sys
from typing import Any

from pca_cli.cli import options as o
from pca_cli.cli.command import command, open_session


@command(
    [*o.READING, *o.SHAPING, *o.RUNNING],
    example='pca peek data.csv --filter "year > 2020"',
)
def peek(paths: tuple[str, ...], **options: Any) -> None:
    """Show how a file is read and shaped, with no fit.

    Only the start of the file is read, so it answers at once.
    """
    with open_session(paths, options) as session:
        from pca_cli.output.terminal import Screen
        from pca_cli.workflows.peek import peek

        peek(session, Screen(sys.stdout))
