"""The tables that a run shows at the terminal."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from pca_cli.core.adequacy import Adequacy
from pca_cli.present.findings import Components, Evaluation
from pca_cli.present.outliers import Outliers
from pca_cli.present.rounding import beside, p_value
from pca_cli.present.terminal import Screen
from pca_cli.values.text import as_text
from pca_cli.wording import counted, printable
from pca_cli.write.writers.tables import Encoder, OutputBlock, TableWriter

PREVIEW_ROWS = 10
_BAR_WIDTH = 24
_ENOUGH_KMO = 0.6
_MOST_COMPONENTS, _MOST_LOADINGS = 30, 5


def show_ledger(screen: Screen, entries: Sequence[tuple[str, int]], title: str = "Rows") -> None:
    screen.heading(title)
    screen.table((), [(f"{count:,}", what) for what, count in entries], "><")


def show_variance(screen: Screen, components: Components) -> None:
    k, shares, names = components.k, components.shares, components.computed_names
    count = min(len(shares), max(k + 3, 5))
    shown = [at for at in range(count) if at < _MOST_COMPONENTS or at >= k - 1]
    cumulative = np.cumsum(shares)
    screen.heading(f"Variance: {k:,} kept, explaining {cumulative[k - 1]:.2%}")
    rows = [_variance_row(names[at], components.eigenvalues[at], shares[at], cumulative[at]) for at in shown]
    screen.table(
        ("", "eigenvalue", "share", "cumulative", ""), rows, "<>>><", ["cyan" if at < k else "" for at in shown]
    )
    if (rest := 1 - cumulative[count - 1]) > 1e-9:
        screen.line((f"  the other components explain {rest:.2%}", "dim"))
    if (rotated := components.rotated) is not None:
        screen.heading(f"After the {rotated.method} rotation")
        columns = components.names, rotated.variances, rotated.shares, np.cumsum(rotated.shares)
        rows = list(map(_variance_row, *columns))[:_MOST_COMPONENTS]
        screen.table(("", "variance", "share", "cumulative", ""), rows, "<>>><")


def show_loadings(screen: Screen, components: Components) -> None:
    screen.heading(f"Strongest {components.loadings_title}")
    rows = []
    for name, loadings in zip(components.names[:_MOST_LOADINGS], components.weights, strict=False):
        strongest = np.argsort(-np.abs(loadings).round(9), kind="stable")[:4].tolist()
        cells = (f"{loadings[at]:+.3f} {printable(components.columns[at], 40)}" for at in strongest)
        rows.append((name, "   ".join(cells)))
    screen.table((), rows, "<")


def show_adequacy(screen: Screen, adequacy: Adequacy | None) -> None:
    if adequacy is not None:
        kmo, p = beside(adequacy.kmo, _ENOUGH_KMO), p_value(adequacy.p)
        screen.heading("Adequacy")
        screen.line(f"  KMO {kmo} ({_ENOUGH_KMO} or more is usually thought enough for a PCA)")
        screen.line(
            f"  Bartlett's test of sphericity: χ² {adequacy.chi2:,.1f} on {adequacy.df:,} degrees of freedom, {p}"
        )


def _variance_row(name: str, variance: float, share: float, cumulative: float) -> tuple[str, ...]:
    return name, f"{variance:.6g}", f"{share:.2%}", f"{cumulative:.2%}", _bar(share)


def show_outliers(screen: Screen, outliers: Outliers) -> None:
    limits = f"T² {outliers.t2_limit:.6g}" + ("" if outliers.q_limit is None else f", Q {outliers.q_limit:.6g}")
    screen.heading(
        f"Outliers: {outliers.count:,} of {outliers.rows:,} rows (limits at {outliers.confidence * 100:g}%: {limits})"
    )
    rows = [
        (f"{printable(row.name, 24)}  {row.place}".strip(), number(row.t2), number(row.q), printable(row.cause, 100))
        for row in outliers.unusual[:5]
        if row.outlier
    ]
    if rows:
        screen.table(("the worst", "T²", "Q", "cause"), rows, "<>><")


def show_evaluation(screen: Screen, evaluation: Evaluation, k: int) -> None:
    screen.heading(f"Confusion on the test rows: true {evaluation.label} down, predicted across")
    classes = [printable(name, 24) for name in evaluation.classes]
    rows = [
        (name, *(f"{count:,}" for count in counts)) for name, counts in zip(classes, evaluation.confusion, strict=True)
    ]
    screen.table(("", *classes), rows, "<>")
    screen.heading("Test accuracy")
    accuracies = (
        (counted(k, "component"), evaluation.accuracy),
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

    def write(self, encoded: Any, /) -> None:
        self._align, rows = encoded
        self.rows += rows[: PREVIEW_ROWS - len(self.rows)]

    def show(self, screen: Screen) -> None:
        screen.grid(self._names, self.rows, self._align)


def _first_rows(block: OutputBlock, _: int) -> tuple[str, list[list[str]]]:
    """Return how each column is aligned, and the cells of a block's first rows."""

    def texts(columns: Sequence[pl.Series]) -> list[list[str]]:
        return [as_text(column.head(PREVIEW_ROWS)).fill_null("").to_list() for column in columns]

    numbers: list[list[str]] = []
    for span, is_vector in block.number_ranges():
        rows = block.numbers[:PREVIEW_ROWS, span.start : span.stop]
        if is_vector:
            numbers.append(list(map(_short_vector, rows.tolist())))
        else:
            numbers += [list(map(number, column)) for column in rows.T.tolist()]
    columns = block.in_order([*texts(block.kept), *numbers, *texts(block.verdicts)])
    sides = block.in_order(list("<" * len(block.kept) + ">" * len(numbers) + "<" * len(block.verdicts)))
    return "".join(sides), list(map(list, zip(*columns, strict=True)))


def _short_vector(values: list[float]) -> str:
    shown = ", ".join(map(number, values[:4]))
    return f"[{shown}, …]" if len(values) > 4 else f"[{shown}]"


def _bar(share: float) -> str:
    whole, eighths = divmod(round(share * _BAR_WIDTH * 8), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()
