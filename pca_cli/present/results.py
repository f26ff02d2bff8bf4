"""The tables that a run shows at the terminal."""

from collections.abc import Sequence

import numpy as np

from pca_cli.analysis.account import Account
from pca_cli.analysis.analyses.evaluation import Evaluation
from pca_cli.analysis.analyses.outliers import Outliers
from pca_cli.analysis.components import Components
from pca_cli.analysis.finding import Section
from pca_cli.analysis.result import Result
from pca_cli.present.terminal import Commentary, Screen
from pca_cli.stems import cut_to_length
from pca_cli.wording import counted, printable

_BAR_WIDTH = 24
_MOST_COMPONENTS, _MOST_LOADINGS = 30, 5


def show_account(screen: Screen, account: Account, is_previewed: bool = False) -> None:
    """Show what became of the rows. With `is_previewed`, a terminal got only the first of them."""
    entries = list(account.entries)
    if account.written is not None:
        entries.append(("in the result" if is_previewed else "written", account.written))
    show_ledger(screen, entries)


def show_fit(screen: Screen, result: Result) -> None:
    """Show the variance and the strongest loadings."""
    show_variance(screen, result.components)
    show_loadings(screen, result.components)


def show_findings(screen: Screen, result: Result) -> None:
    """Show each section of each finding."""
    for finding in result.findings:
        for section in finding.sections(result.components):
            show_section(screen, section)


def show_section(screen: Screen, section: Section) -> None:
    screen.heading(section.heading)
    if section.rows:
        screen.table(section.header, section.rows, section.align)
    for sentence in section.sentences:
        screen.line(f"  {sentence}")


def show_ledger(screen: Screen, entries: Sequence[tuple[str, int]], title: str = "Rows") -> None:
    screen.heading(title)
    screen.table((), [(f"{count:,}", what) for what, count in entries], "><")


def show_variance(screen: Screen, components: Components) -> None:
    k, shares, names = components.k, components.fit.shares, components.computed_names
    count = min(len(shares), max(k + 3, 5))
    shown = [at for at in range(count) if at < _MOST_COMPONENTS or at >= k - 1]
    cumulative = np.cumsum(shares)
    screen.heading(f"Variance: {k:,} kept, explaining {cumulative[k - 1]:.2%}")
    rows = [_variance_row(names[at], components.fit.eigenvalues[at], shares[at], cumulative[at]) for at in shown]
    screen.table(
        ("", "eigenvalue", "share", "cumulative", ""), rows, "<>>><", ["cyan" if at < k else "" for at in shown]
    )
    if (rest := 1 - cumulative[count - 1]) > 1e-9:
        screen.line((f"  the other components explain {rest:.2%}", "dim"))
    if components.rotation is not None:
        screen.heading(f"After the {components.rotation} rotation")
        fit = components.fit
        columns = components.names, fit.rotated_variance, fit.component_shares, np.cumsum(fit.component_shares)
        rows = list(map(_variance_row, *columns))[:_MOST_COMPONENTS]
        screen.table(("", "variance", "share", "cumulative", ""), rows, "<>>><")


def show_loadings(screen: Screen, components: Components) -> None:
    screen.heading(f"Strongest {components.loadings_title}")
    shown = components.fit.reported_loadings[:_MOST_LOADINGS]
    strongest = np.argsort(-np.abs(shown).round(9), kind="stable")[:, :4].tolist()
    named = [at for each in strongest for at in each]
    columns = dict(zip(named, cut_to_length([components.columns[at] for at in named], 40), strict=True))
    rows = []
    for name, loadings, positions in zip(components.names, shown, strongest, strict=False):
        cells = (f"{loadings[at]:+.3f} {columns[at]}" for at in positions)
        rows.append((name, "   ".join(cells)))
    screen.table((), rows, "<")


def _variance_row(name: str, variance: float, share: float, cumulative: float) -> tuple[str, ...]:
    return name, f"{variance:.6g}", f"{share:.2%}", f"{cumulative:.2%}", _bar(share)


def show_verdict(say: Commentary, outliers: Outliers, report_name: str | None) -> None:
    """Give the verdict on a checked batch. Under -q, an alarm that was already announced is not repeated."""
    alarm, announced = outliers.alarm, outliers.first_live_alarm
    say.line()
    if alarm is None:
        screen = say if announced is None else say.always
        screen.line(("No alarm: ", "bold green"), "taken as a whole, this batch is within what the model allows.")
    elif report_name is not None:
        say.alarm(f"{alarm} The report is {report_name}.")
    elif announced is None or announced.onset != alarm.onset:
        say.alarm(str(alarm))
    else:
        say.line(("The alarm still holds. ", "bold red"), str(alarm))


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


def _bar(share: float) -> str:
    whole, eighths = divmod(round(share * _BAR_WIDTH * 8), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()
