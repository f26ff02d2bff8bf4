import sys
from typing import Any

from pca_cli.cli import options as o
from pca_cli.cli.command import command


@command([o.TABLE, *o.FORMAT], example="pca show model.json --table contributions", argument="MODEL")
def show(paths: str, **options: Any) -> None:
    """Show a saved model's recipe and tables."""
    from pca_cli.output.terminal import Screen
    from pca_cli.workflows.show import show

    show(paths, options, Screen(sys.stdout))
