"""Gathering a run's findings, and drawing them as plots and a report."""

import os
from collections.abc import Sequence
from typing import Any

from pca_cli.commands.common.account import Entries, described
from pca_cli.commands.common.run import Run
from pca_cli.errors import PcaError
from pca_cli.present.findings import Components, Findings, Points
from pca_cli.recipe.steps.step import Step


def chosen_axes(run: Run, k: int) -> tuple[int, ...]:
    """The components to draw, counted from 0."""
    if (axes := run.options.plots.axes) is None:
        return (0, 1)[:k]
    if max(axes) > k:
        raise PcaError(f"--axes {axes[0]},{axes[1]} needs {max(axes)} components, and {k} are kept.\nRaise -k.")
    return tuple(axis - 1 for axis in axes)


def findings_of(
    run: Run, steps: Sequence[Step], entries: Entries, components: Components, points: Points, **more: Any
) -> Findings:
    """`more` has the fields of `Findings` that only some commands fill."""
    return Findings(
        command=run.call.command_line,
        reading=run.say.notes,
        ledger=entries,
        warnings=run.say.warnings,
        components=components,
        points=points,
        axes=chosen_axes(run, components.k),
        name=os.path.basename(run.reader.source.name),
        steps=described(steps),
        options=run.options.plots,
        filled_rows=run.ledger.count("incomplete") - run.ledger.count("unscored"),
        unscored_rows=run.ledger.count("unscored"),
        outliers=more.pop("outliers", None),
        evaluation=more.pop("evaluation", None),
        **more,
    )


def draw(run: Run, findings: Findings) -> None:
    """Write the plots and the report. A plot that goes into both is drawn once."""
    from pca_cli.present.plots.names import reported, to_draw
    from pca_cli.present.plots.render import render

    out, say, points, file_format = run.out, run.say, findings.points, run.options.plots.plot_format
    for hint in points.hints:
        say.warn(hint)
    names = to_draw(run.call.command, findings)
    formats = {name: {file_format} for name in names if out.plots}
    for name in reported(findings, names) if "report" in out.files else ():
        formats.setdefault(name, set()).add("png")

    say.progress("Drawing")
    pictures = render(findings, formats, say.warn)
    out.write_plots(pictures.files.get(file_format, {}))
    if "report" in out.files:
        from pca_cli.present.report.page import report

        out.files["report"].write(report(findings, pictures.files.get("png", {})))
    hints = pictures.hints
    if points.total > len(points.rows):
        hints.append(f"The plots show a sample of {len(points.rows):,} rows, with the extremes.")
    for line in ["", *hints] if hints else ():
        say.line(line)
