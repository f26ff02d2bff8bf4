"""The tables that a run shows at the terminal."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from pca_cli.column_text import as_text
from pca_cli.errors import printable
from pca_cli.output.findings import Components, Evaluation
from pca_cli.output.outliers import Outliers
from pca_cli.output.terminal import Screen
from pca_cli.output.writers.tables import Encoder, OutputBlock, TableWriter

PREVIEW_ROWS = 10
_BAR_WIDTH = 24
_MOST_COMPONENTS, _MOST_LOADINGS = 30, 5


def show_ledger(screen: Screen, entries: Sequence[tuple[str, int]], title: str = "Rows") -> None:
    screen.heading(title)
    screen.table((), [(f"{count:,}", what) for what, count in entries], "><")


def show_variance(screen: Screen, components: Components) -> None:
    k, shares = len(components.loadings), components.shares
    count = min(len(shares), max(k + 3, 5))
    shown = [at for at in range(count) if at < _MOST_COMPONENTS or at >= k - 1]
    cumulative = np.cumsum(shares)
    rows = [
        (
            f"{components.prefix}{at + 1}",
            f"{components.eigenvalues[at]:.6g}",
            f"{shares[at]:.2%}",
            f"{cumulative[at]:.2%}",
            _bar(shares[at]),
        )
        for at in shown
    ]
    screen.heading(f"Variance: {k:,} kept, holding {cumulative[k - 1]:.2%}")
    screen.table(
        ("", "eigenvalue", "share", "cumulative", ""),
        rows,
        "<>>><",
        ["cyan" if at < k else "" for at in shown],
    )
    if (rest := 1 - cumulative[count - 1]) > 1e-9:
        screen.line((f"  the other components hold {rest:.2%}", "dim"))


def show_loadings(screen: Screen, components: Components) -> None:
    screen.heading("Strongest loadings")
    rows = []
    for name, loadings in zip(components.names[:_MOST_LOADINGS], components.loadings, strict=False):
        strongest = np.argsort(-np.abs(loadings).round(9), kind="stable")[:4].tolist()
        rows.append(
            (
                name,
                "   ".join(f"{loadings[at]:+.3f} {printable(components.columns[at], 40)}" for at in strongest),
            )
        )
    screen.table((), rows, "<")


def show_outliers(screen: Screen, outliers: Outliers) -> None:
    limits = f"T² {outliers.t2_limit:.6g}" + ("" if outliers.q_limit is None else f", Q {outliers.q_limit:.6g}")
    screen.heading(
        f"Outliers: {outliers.count:,} of {outliers.rows:,} rows (limits at {outliers.confidence * 100:g}%: {limits})"
    )
    rows = [
        (row.place, printable(row.name, 24), number(row.t2), number(row.q), printable(row.cause, 100))
        for row in outliers.unusual[:5]
        if row.outlier
    ]
    if rows:
        screen.table(("the worst", "", "T²", "Q", "cause"), rows, "<<>><")


def show_evaluation(screen: Screen, evaluation: Evaluation, k: int) -> None:
    screen.heading(f"Confusion on the test rows: true {evaluation.label} down, predicted across")
    classes = [printable(name, 24) for name in evaluation.classes]
    rows = [
        (name, *(f"{count:,}" for count in counts)) for name, counts in zip(classes, evaluation.confusion, strict=True)
    ]
    screen.table(("", *classes), rows, "<>")
    screen.heading("Test accuracy")
    accuracies = (
        (f"{k} component{'s' * (k > 1)}", evaluation.accuracy),
        ("all columns", evaluation.accuracy_all_columns),
        ("always the commonest class", evaluation.accuracy_commonest),
    )
    screen.table((), [(what, f"{accuracy:.2%}") for what, accuracy in accuracies], "<>", ["cyan", "", ""])
    if evaluation.sweep:
        screen.heading("Test accuracy for each k")
        screen.table((), [(str(at), f"{each:.2%}", _bar(each)) for at, each in enumerate(evaluation.sweep, 1)], ">><")


def number(value: float | None, digits: int = 6) -> str:
    return "" if value is None or np.isnan(value) else f"{value:.{digits}g}"


class Preview(TableWriter):
    """The first rows, for a terminal."""

    def __init__(self) -> None:
        self._names: Sequence[str] = ()
        self._align = "<"
        self.rows: list[list[str]] = []

    def start(self, names: Sequence[str]) -> Encoder:
        self._names = names
        return _first_rows

    def write(self, chunk: Any) -> None:
        self._align, rows = chunk
        self.rows += rows[: PREVIEW_ROWS - len(self.rows)]

    def show(self, screen: Screen) -> None:
        screen.grid(self._names, self.rows, self._align)


def _first_rows(lines: OutputBlock, _: int) -> tuple[str, list[list[str]]]:
    def texts(columns: Sequence[pl.Series]) -> list[list[str]]:
        return [as_text(column.head(PREVIEW_ROWS)).fill_null("").to_list() for column in columns]

    numbers = [list(map(number, column)) for column in lines.numbers[:PREVIEW_ROWS].T.tolist()]
    columns = [*texts(lines.kept), *numbers, *texts(lines.verdicts)]
    sides = "<" * len(lines.kept) + ">" * len(numbers) + "<" * len(lines.verdicts)
    order = lines.order or range(len(columns))
    return "".join(sides[at] for at in order), list(map(list, zip(*(columns[at] for at in order), strict=True)))


def _bar(share: float) -> str:
    whole, eighths = divmod(round(share * _BAR_WIDTH * 8), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()
