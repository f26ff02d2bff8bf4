"""Each column's part in the outliers' distances: ranked bars, or a residual curve if the columns are a sequence."""

import numpy as np

from pca_cli.analysis.analyses.outliers import Causes
from pca_cli.analysis.result import Result
from pca_cli.present.colours import BLUE, RED
from pca_cli.present.loadings import sequence_of
from pca_cli.present.plots.elements.bars import BAR_HEIGHT, LEAST_BAR_HEIGHT, bar_names, ranked_bars
from pca_cli.present.plots.elements.curves import curve, sequence_axis
from pca_cli.present.plots.elements.sheet import Margins, Sheet
from pca_cli.present.plots.elements.text import axis_room
from pca_cli.present.plots.wording import shortened
from pca_cli.sequences import Axis
from pca_cli.wording import counted

_MOST_BARS = 12
_TITLE = "What makes the outliers unusual"


def causes(result: Result) -> Sheet:
    judged = result.outliers
    assert judged is not None and judged.causes is not None
    sequence = sequence_of(result.components)
    if sequence is not None and judged.q_limit is not None and judged.causes.residual_high.any():
        return _residual_curve(result, judged.causes, sequence)

    columns, size = result.components.columns, result.options.plot_size
    panels = {f"In {counted(judged.count, 'outlier')}": judged.causes.shares / judged.causes.rows}
    if judged.alarm is not None and judged.alarm.shares and judged.count > 1:
        at_onset = np.zeros(len(columns))
        at_onset[list(judged.alarm.shares)] = list(judged.alarm.shares.values())
        panels = {"At the onset": at_onset} | panels
    shares = np.array(list(panels.values()))
    room = _MOST_BARS if size is None else int(np.clip((size[1] * 72 - 130) / LEAST_BAR_HEIGHT, 3, _MOST_BARS))
    shown = np.argsort(-shares.max(axis=0), kind="stable")[:room]
    shown = shown[np.argsort(-shares[0, shown], kind="stable")]

    note = ""
    if len(shown) < len(columns):
        note = f"These are the {len(shown)} most responsible of {len(columns):,} columns."
    caption = "The longer its bar, the more of the distance would go if that column alone were put right."
    sheet = Sheet(result.options, _TITLE, caption, [_frozen_note(result), note], 72 + max(BAR_HEIGHT * len(shown), 60))
    names, left = bar_names([columns[at] for at in shown], 0.3 * sheet.width)
    step = (sheet.width - left) / len(panels)
    for place, title in enumerate(panels):
        axes = sheet.panel(Margins(left + place * step, (len(panels) - 1 - place) * step + 18, top=26))
        ranked_bars(axes, [] if place else names, 100 * shares[place, shown], color=BLUE if place else RED)
        axes.set(
            xlim=(0, 108 * shares.max() or 1),
            xlabel="Share of the blame (%)" if step > 150 else "Blame (%)",
            title=title,
        )
    return sheet


def _frozen_note(result: Result) -> str:
    alarm = result.outliers and result.outliers.alarm
    if not alarm or not alarm.frozen:
        return ""
    return f"The alarm is for {shortened(alarm.frozen[0], 30)}, which is frozen. That may not show here."


def _residual_curve(result: Result, found: Causes, sequence: Axis) -> Sheet:
    caption = "The residual is what the model's components can't reproduce."
    if found.rows > 1:
        caption += f" The line is the mean of {found.rows:,} outliers, and the band is their range."
    sheet = Sheet(result.options, _TITLE, caption, [_frozen_note(result)], height=260)
    axes = sheet.panel(Margins(axis_room(np.append(found.residual_low, found.residual_high))))
    for run in sequence.runs:
        low, high = found.residual_low[run], found.residual_high[run]
        axes.fill_between(sequence.positions[run], low, high, color=RED, alpha=0.18, linewidth=0)
    curve(axes, sequence, found.residual_sum / found.rows, RED)
    sequence_axis(axes, sequence, result.components.columns)
    axes.set_ylabel("Residual")
    return sheet
