from typing import Any

from pca_cli.cli import options as o
from pca_cli.cli.command import command, open_session


@command(
    [o.MODEL, *o.READING, *o.FORMAT, o.KEEP, o.PREFIX, o.SUMMARY, *o.RUNNING],
    example="pca reconstruct scores.csv -m model.json -o rebuilt.csv",
)
def reconstruct(paths: tuple[str, ...], **options: Any) -> None:
    """Turn scores back into the original units.

    FILE holds scores, as reduce and transform write them.
    """
    with open_session(paths, options) as session:
        from pca_cli.workflows.reconstruct import reconstruct

        reconstruct(session)
