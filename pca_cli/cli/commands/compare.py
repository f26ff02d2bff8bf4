"""pca compare."""

import sys
from typing import Any

from pca_cli.cli.command import command
from pca_cli.cli.request import start
from pca_cli.errors import UsageError


@command("pca compare north.json south.json --report comparison.html", argument="MODEL...")
def compare(paths: tuple[str, ...], **keywords: Any) -> None:
    """Say whether two models have the same structure.

    Name two models from reduce --save-model. Their components are matched, and each difference is set against what
    two samples of one population would give.
    """
    if len(paths) != 2:
        raise UsageError(f"compare needs two models, and has {len(paths)}.\nSave each with pca reduce --save-model.")
    request, say = start(paths, keywords)
    from pca_cli.analysis.comparing.compare import compare_saved
    from pca_cli.present.answers import show_answers
    from pca_cli.present.destinations import open_destinations
    from pca_cli.present.terminal import Screen

    with open_destinations(request, "text") as out:
        result = compare_saved(*paths, request.options.plots, say)
        show_answers(Screen(sys.stdout), result)
        out.publish(result, say)
