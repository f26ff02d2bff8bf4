"""Which plots there are, and when each is drawn. Nothing here imports matplotlib."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pca_cli.analysis.comparing.findings import Changes, Compared
from pca_cli.analysis.evaluating.prediction import Prediction
from pca_cli.analysis.evaluating.recall import KeptNeighbors
from pca_cli.analysis.result import Result
from pca_cli.errors import PcaError, UsageError
from pca_cli.wording import quoted

_EVERY_COMMAND = "reduce transform check evaluate"
_MOST_COLUMNS_FOR_GEOMETRY = 3
_ROWS = "rows, and --matrix has none."


class Plot(NamedTuple):
    module: str  # in this folder; its function of the plot's name draws it
    usual_in: str  # the commands that draw it without being asked
    possible_in: str = _EVERY_COMMAND
    is_possible: Callable[[Result], object] = lambda result: True
    needs: str = ""  # what makes it possible, to follow "it needs"
    is_usual: Callable[[Result], object] = lambda result: True


def _has_few_columns(result: Result) -> bool:
    """Tell whether a view of the first two columns says much about them all."""
    return len(result.components.columns) <= _MOST_COLUMNS_FOR_GEOMETRY


def _has_rows(result: Result) -> bool:
    return result.components.fit.options.matrix is None or result.points.are_new


def _has_blame(result: Result) -> bool:
    judged = result.outliers
    if judged is None or not judged.checked or result.points.total < 2:
        return False
    return bool(judged.count or judged.alarm)


PLOTS = {
    "variance": Plot("variance", "reduce evaluate"),
    "scores": Plot("scores", _EVERY_COMMAND, is_possible=_has_rows, needs=_ROWS),
    "biplot": Plot("scores", "reduce", is_possible=_has_rows, needs=_ROWS),
    "loadings": Plot("loadings", "reduce evaluate"),
    "circle": Plot(
        "circle",
        "reduce",
        is_usual=lambda result: result.components.fit.options.scale == "standard",
    ),
    "associations": Plot(
        "associations",
        "reduce",
        "reduce",
        is_possible=lambda result: result.supplementary,
        needs="supplementary columns.\nName them with --supplementary COLS.",
        is_usual=lambda result: len(result.supplementary) >= 2,
    ),
    "timeline": Plot(
        "timeline",
        "reduce transform check",
        is_possible=lambda result: result.points.times is not None and result.points.total,
        needs="scored rows that have a time.\nName its column with --time COL, and spell its dates unambiguously.",
    ),
    "ranking": Plot(
        "ranking",
        "reduce transform",
        is_possible=lambda result: result.points.row_names,
        needs="scored rows that have names.\nName their column with --annotate COL.",
        is_usual=lambda result: result.components.k == 1,
    ),
    "directions": Plot("geometry", "reduce", is_possible=_has_rows, needs=_ROWS, is_usual=_has_few_columns),
    "reconstruction": Plot("geometry", "reduce", is_possible=_has_rows, needs=_ROWS, is_usual=_has_few_columns),
    "outliers": Plot(
        "outliers",
        "reduce check",
        "reduce check",
        is_possible=lambda result: result.outliers,
        needs="the limits of T² and Q.",
    ),
    "causes": Plot(
        "causes",
        "check",
        "check",
        is_possible=lambda result: result.outliers and result.outliers.causes and result.outliers.causes.rows,
        needs="outliers, and pca check found none.",
    ),
    "blamed": Plot(
        "blamed", "check", "check", is_possible=_has_blame, needs="two scored rows or more, and an outlier or an alarm."
    ),
    "comparison": Plot(
        "comparison",
        "reduce compare",
        "reduce compare",
        is_possible=lambda result: result.find(Compared) or result.find(Changes),
        needs="an earlier model.\nName it with --recipe MODEL.",
    ),
    "error": Plot("sweeps", "evaluate", "evaluate", lambda result: result.find(Prediction), "--target."),
    "predictions": Plot("sweeps", "evaluate", "evaluate", lambda result: result.find(Prediction), "--target."),
    "recall": Plot("sweeps", "evaluate", "evaluate", lambda result: result.find(KeptNeighbors), "--neighbors."),
    "confusion": Plot("evaluation", "evaluate", "evaluate", lambda result: result.evaluation, "pca evaluate."),
    "decision": Plot("evaluation", "evaluate", "evaluate", lambda result: result.evaluation, "pca evaluate."),
}


def candidates(command: str, chosen: Sequence[str] = ()) -> list[str]:
    """List the plots that a run may draw, as far as is known before its input is read. `chosen` comes from --plot."""
    possible = [name for name, plot in PLOTS.items() if command in plot.possible_in.split()]
    for name in chosen:
        if name not in possible:
            problem = f"pca {command} can't draw the {name} plot" if name in PLOTS else f"{quoted(name)} is not a plot"
            raise UsageError(f"--plot: {problem}.\nChoose among {', '.join(possible)}.")
    return list(dict.fromkeys(chosen)) or [name for name in possible if command in PLOTS[name].usual_in.split()]


def to_draw(command: str, result: Result) -> list[str]:
    """List the candidates that apply to this run. A plot that was asked for and can't be drawn is an error."""
    names = candidates(command, result.options.plot)
    if not result.options.plot:
        names = [name for name in names if PLOTS[name].is_possible(result) and PLOTS[name].is_usual(result)]
    require_drawable(result, names, "--plot")
    return names


def reported(result: Result, names: Sequence[str]) -> list[str]:
    """List those of a run's plots that belong in its report."""
    repeats_loadings = result.components.k == 1 and not result.options.plot  # as a biplot of one component does
    return [name for name in names if name != "biplot" or not repeats_loadings]


def require_drawable(result: Result, names: Sequence[str], error_prefix: str) -> None:
    for name in names:
        if name not in PLOTS:
            choices = ", ".join(name for name, plot in PLOTS.items() if plot.is_possible(result))
            raise UsageError(f"{error_prefix}: {quoted(name)} is not a plot.\nChoose among {choices}.")
        if not PLOTS[name].is_possible(result):
            raise PcaError(f"{error_prefix}: the {name} plot needs {PLOTS[name].needs}")
    if result.options.ellipses and result.points.total and {"scores", "biplot"}.intersection(names):
        _require_classes(result)


def _require_classes(result: Result) -> None:
    colour = result.points.colour
    if len(result.axes) < 2:
        raise PcaError("--ellipses needs two components, and one is kept.\nRaise -k, or leave out --ellipses.")
    if result.points.shape is None and colour is None:
        raise PcaError("--ellipses needs classes to draw around.\nName their column with --color COL.")
    if result.points.shape is None and colour is not None and not isinstance(colour.values, list):
        raise PcaError(
            f"--ellipses needs classes to draw around, and {quoted(colour.column)} is coloured on a scale."
            "\nName a column of classes with --shape COL."
        )
