"""One case from start to end: make the inputs, check the answers, then time the entries in turns."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.agreement import Answer, disagreement, read_answer
from benchmarks.cases import Case
from benchmarks.contenders import Entry
from benchmarks.measure import Cost, RunError, measure

SLOW_SECONDS = 2.5  # a peer that takes longer is timed by the quicker of two runs


@dataclass
class Result:
    entry: Entry
    source: Path | None
    costs: list[Cost] = field(default_factory=list)
    disagreement: float | None = None
    failed: bool = False
    is_slow: bool = False

    @property
    def cost(self) -> Cost:
        return Cost(*map(median, zip(*self.costs, strict=True)))


def run_case(case: Case, inputs: Path, scale: float, runs: int) -> list[Result]:
    results = [Result(entry, entry.input.make(inputs, scale) if entry.input else None) for entry in case.entries]
    print(f"running {case.name}", file=sys.stderr)
    with TemporaryDirectory(prefix="pca-benchmark-") as folder:
        _check(case, results, Path(folder), is_timed=runs > 0)
        # In turns, so that a busy spell on the machine falls on every entry alike.
        for result in results * runs:
            if not result.failed and not result.is_slow:
                with _noting_failure(case, result):
                    result.costs.append(_run(result, result.entry.contender.command, Path(folder)))
    return results


def _check(case: Case, results: list[Result], folder: Path, is_timed: bool) -> None:
    """Run each entry once and compare the scores. This also warms the caches."""
    references: dict[str, Answer] = {}
    for result in results:
        entry = result.entry
        with _noting_failure(case, result):
            for template in filter(None, [entry.contender.setup, entry.contender.command]):
                cost = _run(result, template, folder)
            if is_timed and cost.seconds > SLOW_SECONDS and entry.contender.name != "pca":
                # The first run alone would flatter pca, since a virtual machine is slow to hand out fresh memory.
                again = _run(result, entry.contender.command, folder)
                result.costs, result.is_slow = [min(cost, again)], True
            if entry.contender.writes_scores:
                answer = read_answer(entry, folder / entry.output)
                reference = references.setdefault(entry.answer, answer)
                if reference is not answer:
                    result.disagreement = disagreement(reference, answer, case.flat)


def _run(result: Result, template: str, folder: Path) -> Cost:
    entry, output = result.entry, folder / result.entry.output
    # Freeing a big old file takes time, which is no part of the job.
    output.unlink(missing_ok=True)
    shutil.rmtree(output.with_name("plots"), ignore_errors=True)
    words = entry.words(template, result.source, output)
    return measure(entry.contender, words, result.source if entry.piped else None)


@contextmanager
def _noting_failure(case: Case, result: Result) -> Iterator[None]:
    """One failure should not cost the rest of a long run."""
    try:
        yield
    except RunError as error:
        result.failed = True
        print(f"FAILED: {case.name}, {result.entry.label}: {error}", file=sys.stderr)
