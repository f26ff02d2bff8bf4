"""pca peek."""

import sys
from typing import Any

from pca_cli.cli.command import command
from pca_cli.cli.request import start


@command('pca peek data.csv --filter "year > 2020"')
def peek(paths: tuple[str, ...], **keywords: Any) -> None:
    """Show how a file is read and shaped, with no fit.

    Only the start of the file is read, so it answers at once.
    """
    request, say = start(paths, keywords)
    from pca_cli.analysis.peek import peek
    from pca_cli.analysis.run import open_run
    from pca_cli.present.destinations import open_destinations
    from pca_cli.present.peek import show_columns, show_first_rows, show_layout
    from pca_cli.present.preview import Preview
    from pca_cli.present.terminal import Screen
    from pca_cli.recipe.recipe import new_reading

    options, screen, preview = request.options, Screen(sys.stdout), Preview()
    reading = new_reading(options)._replace(most_blocks=1)
    with open_destinations(request, "text") as out, open_run(request.inputs, reading, options, out.wanted, say) as run:
        peeked = peek(run, preview)
        show_layout(screen, run, peeked.steps)
        show_columns(screen, peeked.table, peeked.choice)
        if peeked.failure is not None:
            raise peeked.failure
        if preview.rows:
            show_first_rows(screen, run, peeked.steps, preview)
        for warning in peeked.warnings:
            say.warn(warning)
