"""pca show."""

import sys
from typing import Any

from pca_cli.cli.command import command
from pca_cli.errors import UsageError
from pca_cli.options import Options


@command("pca show model.json --table contributions", argument="MODEL")
def show(paths: str, **keywords: Any) -> None:
    """Show a saved model's recipe and tables."""
    from pca_cli.analysis.model_loading import load
    from pca_cli.present.model_view import show_model, write_model_table
    from pca_cli.present.terminal import Screen

    options, model = Options.from_keywords(keywords).output, load(paths)
    if options.table is not None:
        write_model_table(model, options.table, options, paths)
    elif options.output is not None:
        raise UsageError("-o needs --table, to say which table to write.")
    else:
        show_model(Screen(sys.stdout), model)
