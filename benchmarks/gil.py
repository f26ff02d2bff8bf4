"""The share of the passes' CPU time in which the GIL is held. Its inverse is the most cores that a run can use.

Run `python -m benchmarks.gil` on a quiet machine: a thread that waits for a core still counts as holding the GIL.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click

from benchmarks.__main__ import CASES, inputs_option, scale_option
from benchmarks.measure import ENVIRONMENT

_SAMPLES_PER_SECOND = 500
_RUNS = 5
_TINY_SCALE = 1e-4  # a run on so little takes the time that is not spent in passes


def _cpu_seconds(words: list[str]) -> float:
    before = os.times()
    subprocess.run(words, check=True, capture_output=True, env=ENVIRONMENT)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def _gil_seconds_in_passes(words: list[str], stacks: Path) -> float:
    """Sample the thread that holds the GIL, and add up the stacks that go through a pass."""
    py_spy = [str(Path(sys.executable).with_name("py-spy")), "record", "--gil", "--nonblocking", "--full-filenames"]
    options = ["--rate", str(_SAMPLES_PER_SECOND), "--format", "raw", "--output", str(stacks)]
    stacks.unlink(missing_ok=True)
    # py-spy's status isn't checked, since it may report an error when the process that it watches ends.
    subprocess.run([*py_spy, *options, "--", sys.executable, *words], capture_output=True, env=ENVIRONMENT)
    samples = 0
    # A stack that was read while it changed may hold any bytes, line ends among them.
    for stack, count in re.findall(r"(?m)^(.*) ([0-9]+)$", stacks.read_text(errors="replace")):
        is_in_pass = any(name in stack for name in ("engine/pool.py", "engine/stream.py", "write_rows", "futures/"))
        if is_in_pass and "_find_and_load" not in stack:
            samples += int(count)
    return samples / _SAMPLES_PER_SECOND


@click.command()
@inputs_option
@scale_option
def main(inputs: Path, scale: float) -> None:
    """Measure the GIL's share in the tall and grouped cases."""
    print("| case | CPU in the passes, s | GIL held, s | share |\n|---|--:|--:|--:|")
    for case in CASES:
        if case.name not in ("tall", "grouped"):
            continue
        entry = case.entries[0]
        assert entry.input is not None
        with TemporaryDirectory(prefix="pca-benchmark-") as folder:
            whole, tiny = (
                entry.words(entry.contender.command, entry.input.make(inputs, size), Path(folder, entry.output))
                for size in (scale, _TINY_SCALE)
            )
            cpu = median(_cpu_seconds(whole) - _cpu_seconds(tiny) for _ in range(_RUNS))
            held = median(_gil_seconds_in_passes(whole, Path(folder, "stacks")) for _ in range(_RUNS))
        print(f"| {case.name} | {cpu:.2f} | {held:.3f} | {held / cpu:.0%} |", flush=True)


if __name__ == "__main__":
    main(prog_name="python -m benchmarks.gil")
