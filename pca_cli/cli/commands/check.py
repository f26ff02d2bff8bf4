"""pca check."""

from typing import Any

from pca_cli.cli.command import command
from pca_cli.cli.request import start

ALARM_STATUS = 3


@command("pca check today.csv -m model.json -q --only-outliers -o odd.csv --report today.html")
def check(paths: tuple[str, ...], **keywords: Any) -> int:
    """Flag rows that don't fit a saved model.

    Exits with status 3 when the batch as a whole is unlike the training rows.
    """
    request, say = start(paths, keywords)
    from pca_cli.analysis.model_loading import model_from
    from pca_cli.analysis.monitor.check import check, reading_for_check
    from pca_cli.analysis.run import open_run
    from pca_cli.present.destinations import open_destinations
    from pca_cli.present.results import show_account, show_findings, show_verdict

    options, model = request.options, model_from(request.options.saved.model)
    with open_destinations(request) as out:
        wanted = out.wanted._replace(worst_rows=out.wanted.worst_rows or say.is_heard)
        with open_run(request.inputs, reading_for_check(model, options), options, wanted, say) as run:
            out.connect(run)
            result = check(run, model, out.writers)
        show_account(say, result.account, out.preview is not None)
        show_findings(say, result)
        out.publish(result, say)
    outliers, report = result.outliers, out.files.get("report")
    assert outliers is not None
    show_verdict(say, outliers, None if report is None else report.name)
    return 0 if outliers.alarm is None else ALARM_STATUS
