"""The command line: choose cases and contenders, run them, print the tables."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import click

from benchmarks import machine, report
from benchmarks.cases import GROUPS, SLOW, Case
from benchmarks.contenders import Entry
from benchmarks.runner import run_case

CASES = [case for cases in GROUPS.values() for case in cases]

inputs_option = click.option(
    "--inputs",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=Path(__file__).with_name("inputs"),
    envvar="PCA_BENCH_INPUTS",
    show_envvar=True,
    help="Where the inputs are kept between runs.",
)
scale_option = click.option("--scale", type=click.FloatRange(0, min_open=True), default=1.0, help="Resize the inputs.")


def _names(entry: Entry) -> set[str]:
    return {entry.contender.name, entry.variant} - {""}


def _refuse_unknown(kind: str, given: Iterable[str], known: set[str]) -> None:
    if unknown := set(given) - known:
        raise click.UsageError(f"no {kind} {min(unknown)!r}. Choose from: {', '.join(sorted(known))}.")


def _choose(group: str, names: tuple[str, ...], only: set[str]) -> list[Case]:
    """The group's cases that were asked for, each with the entries that were asked for and can run."""
    chosen = []
    for case in GROUPS[group]:
        if group in names or case.name in names or (not names and group != SLOW):
            wanted = [entry for entry in case.entries if not only or only & _names(entry)]
            if entries := [entry for entry in wanted if not entry.contender.needs_r or machine.r_versions()]:
                chosen.append(replace(case, entries=entries))
    return chosen


def _pairs(case: Case, environment: Path) -> list[Case]:
    """Each of pca's entries as a case of its own, beside the pca of another environment."""
    pairs = []
    for entry in case.entries:
        if entry.contender.name == "pca":
            other = replace(entry.contender, python=environment / "bin" / "python")
            entries = [entry, replace(entry, contender=other, variant=environment.name)]
            pairs.append(replace(case, entries=entries, added=False))
    return pairs


@click.command(context_settings={"show_default": True})
@click.argument("names", metavar="[CASE]...", nargs=-1)
@inputs_option
@click.option("--runs", type=click.IntRange(0), default=3, help="Timed runs of each; 0 only checks scores.")
@scale_option
@click.option("--only", metavar="CONTENDER,...", default="", help="Run only these contenders or variants.")
@click.option(
    "--against",
    metavar="VENV",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="Time pca beside the version in this virtual environment, in place of the peers.",
)
@click.option("--list", "listing", is_flag=True, help="List the cases and their contenders.")
def main(
    names: tuple[str, ...], inputs: Path, runs: int, scale: float, only: str, against: Path | None, listing: bool
) -> None:
    """Time pca beside its peers. CASE is a case or a group of them; the default is all but the slow."""
    wanted = set(filter(None, only.split(",")))
    _refuse_unknown("case", names, {*GROUPS, *(case.name for case in CASES)})
    _refuse_unknown("contender", wanted, {n for case in CASES for e in case.entries for n in _names(e)})
    if listing:
        print(report.listing(GROUPS))
        return
    plan = {group: cases for group in GROUPS if (cases := _choose(group, names, wanted))}
    if not plan:
        raise click.UsageError("none of those contenders runs in those cases. See --list.")
    if against is not None:
        plan = {group: [pair for case in cases for pair in _pairs(case, against)] for group, cases in plan.items()}
    print(machine.describe(), report.legend(runs, scale), sep="\n\n")
    failed = False
    for group, cases in plan.items():
        rows: list[str] = []
        for case in cases:
            results = run_case(case, inputs, scale, runs)
            failed |= any(result.failed for result in results)
            rows += report.rows(case, results)
        print(f"\n### {group}\n", report.HEADER, *rows, sep="\n", flush=True)
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main(prog_name="python -m benchmarks")
