"""Results as Markdown."""

from collections.abc import Iterator

from benchmarks.cases import Case
from benchmarks.runner import Result

HEADER = (
    "| case | contender | seconds | MB | time ratio | memory ratio | scores differ by |\n|---|---|--:|--:|--:|--:|--:|"
)


def listing(groups: dict[str, list[Case]]) -> str:
    lines = ["| group | case | input | contenders |", "|---|---|---|---|"]
    for group, cases in groups.items():
        lines += [_row(group, c.name, c.about, "; ".join(entry.label for entry in c.entries)) for c in cases]
    return "\n".join(lines)


def legend(runs: int, scale: float) -> str:
    size = "" if scale == 1 else f" Inputs are {scale:g} times their stated size."
    timing = f"Median of {runs}, taken in turns; † marks a slow peer's quicker run of two." if runs else "Not timed."
    return (
        f"{timing} Ratios are to the first row of each case. Scores are compared up to sign, "
        f"as a share of the largest; scikit-learn's solver is inexact on some shapes.{size}"
    )


def rows(case: Case, results: list[Result]) -> Iterator[str]:
    base = results[0]
    for result in results:
        title = f"**{case.name}**: {case.about}" if result is base else ""
        yield _row(title, result.entry.label, *_figures(case, result, base))


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _figures(case: Case, result: Result, base: Result) -> list[str]:
    if result.failed:
        return ["FAILED", "", "", "", ""]
    if not result.costs:
        timing = ["", "", "", ""]
    else:
        seconds, megabytes = result.cost
        timing = [f"{seconds:#.3g}" + "†" * result.is_slow, f"{megabytes:,.0f}", "", ""]
        if result is not base and not base.failed:
            time = f"{seconds - base.cost.seconds:+.2f} s" if case.added else f"{seconds / base.cost.seconds:.2f}×"
            timing[2:] = time, f"{megabytes / base.cost.megabytes:.2f}×"
    return [*timing, "" if result.disagreement is None else f"{result.disagreement:.0e}"]
