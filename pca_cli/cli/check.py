from typing import Any

from pca_cli.cli import options as o
from pca_cli.cli.command import command, open_session

ALARM_STATUS = 3


@command(
    [
        o.MODEL,
        *o.CHECKING,
        *o.READING,
        *o.FILTERS,
        o.NO_FILTER,
        *o.FORMAT,
        o.KEEP,
        o.SUMMARY,
        o.REPORT,
        *o.PLOTS,
        *o.RUNNING,
        o.SCHEDULER,
    ],
    example="pca check today.csv -m model.json -q --only-outliers -o odd.csv --report today.html",
)
def check(paths: tuple[str, ...], **options: Any) -> int:
    """Flag rows that don't fit a saved model.

    Exits with status 3 when the batch as a whole is unlike the training rows.
    """
    with open_session(paths, options) as session:
        from pca_cli.workflows.check import check

        return ALARM_STATUS if check(session)["alarm"] else 0
