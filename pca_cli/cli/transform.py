from typing import Any

from pca_cli.cli import options as o
from pca_cli.cli.command import command, open_session


@command(
    [
        o.MODEL,
        *o.READING,
        *o.FILTERS,
        o.NO_FILTER,
        o.MISSING,
        *o.FORMAT,
        o.KEEP,
        o.PREFIX,
        o.DIAGNOSTICS,
        o.SUMMARY,
        *o.PLOTS,
        *o.RUNNING,
        o.SCHEDULER,
    ],
    example="pca transform tomorrow.csv -m model.json -o scores.csv",
)
def transform(paths: tuple[str, ...], **options: Any) -> None:
    """Score new rows with a saved model.

    The model holds the recipe, so a raw file needs no other option.
    """
    with open_session(paths, options) as session:
        from pca_cli.workflows.transform import transform

        transform(session)
