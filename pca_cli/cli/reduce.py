from typing import Any

from pca_cli.cli import options as o
from pca_cli.cli.command import command, open_session


@command(
    [
        *o.READING,
        *o.SHAPING,
        o.MISSING,
        *o.FITTING,
        o.ALIGN,
        *o.FORMAT,
        o.KEEP,
        o.PREFIX,
        o.DIAGNOSTICS,
        *o.FIT_FILES,
        o.SUMMARY,
        o.REPORT,
        *o.PLOTS,
        *o.RUNNING,
        o.SCHEDULER,
    ],
    example="pca reduce wine.csv --label class -k 3 -o scores.csv --plots plots",
)
def reduce(paths: tuple[str, ...], **options: Any) -> None:
    """Fit, and write the scores.

    The steps run in this order, whatever the order of the options: read, transpose, derive, filter, choose
    columns, group or pivot, row norm and log, missing values, scale, fit, write.
    """
    with open_session(paths, options) as session:
        from pca_cli.workflows.reduce import reduce

        reduce(session)
