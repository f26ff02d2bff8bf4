"""Send signals to runs at random moments, and check that each run stops cleanly.

Run `python tests/running/signal_storm.py 300` for the full test. CI sends a few.
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

COMMAND = [sys.executable, "-m", "pca_cli"]
SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
# Each run's arguments, and the files that it replaces.
RUNS = [
    ("reduce data.csv -o out/s.csv --save-model out/m.json --report out/r.html", ["s.csv", "m.json", "r.html"]),
    ("reduce data.csv -o out/s.xlsx --loadings out/l.csv", ["s.xlsx", "l.csv"]),
    ("check data.csv -m model.json -o out/c.parquet --summary out/s.json", ["c.parquet", "s.json"]),
    ("transform data.csv -m model.json -o out/t.csv.gz", ["t.csv.gz"]),
]


def heed_signals():
    for number in SIGNALS:
        signal.signal(number, signal.SIG_DFL)


def has_started(process):
    """Return whether pca has its second thread. Until then, Python's own Ctrl-C handler is in charge."""
    tasks = Path(f"/proc/{process.pid}/task")
    return process.poll() is not None or not tasks.exists() or len(os.listdir(tasks)) > 1


def attempt(folder, arguments, outputs, number=None, delay=0.0):
    """Make one run, and return how it ended. Raise AssertionError if that wasn't clean."""
    out, scratch = folder / "out", folder / "scratch"
    for old in out.iterdir():
        old.unlink()
    for name in outputs:
        (out / name).write_text("old")
    with subprocess.Popen(
        [*COMMAND, *arguments.split(), "-q"],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        preexec_fn=heed_signals,
    ) as process:
        had_begun_publishing = True
        if number is not None:
            while not has_started(process):
                time.sleep(0.002)
            time.sleep(delay)
            process.send_signal(number)
            had_begun_publishing = any((out / name).stat().st_size != 3 for name in outputs)
        said = process.communicate(timeout=120)[1]
    replaced = {(out / name).read_bytes() != b"old" for name in outputs}
    context = f"{arguments}, signal {number} after {delay:.3f} s: status {process.returncode}, {said!r}"
    assert said == b"", context
    assert (sorted(os.listdir(out)), os.listdir(scratch)) == (sorted(outputs), []), context
    assert len(replaced) == 1, context
    if process.returncode == 0:
        assert replaced == {True} and had_begun_publishing, context
        return "had finished"
    assert process.returncode == -number, context
    return "stopped after publishing every file" if replaced == {True} else "stopped with no file changed"


def storm(folder, signals, runs=RUNS, seed=0):
    """Count the outcomes of `signals` runs that a signal stopped, and of those that finished first."""
    for name in ("out", "scratch"):
        (folder / name).mkdir()
    values = np.random.default_rng(seed).normal(size=(10_000, 8))
    np.savetxt(folder / "data.csv", values, "%.4f", ",", header=",".join("abcdefgh"), comments="")
    subprocess.run(
        [*COMMAND, "reduce", "data.csv", "-q", "-o", os.devnull, "--save-model", "model.json"], cwd=folder, check=True
    )
    durations = []
    for run in runs:
        start = time.monotonic()
        attempt(folder, *run)
        durations.append(time.monotonic() - start)
    chance, outcomes = random.Random(seed), Counter()
    while (sent := outcomes.total() - outcomes["had finished"]) < signals:
        delay = chance.uniform(0, durations[which := sent % len(runs)])
        outcomes[outcome := attempt(folder, *runs[which], chance.choice(SIGNALS), delay)] += 1
        if outcome == "had finished":  # the machine is less busy than when the run was timed
            durations[which] = min(durations[which], 1.1 * delay)
    return outcomes


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for outcome, count in storm(Path(name), int(sys.argv[1])).items():
            print(count, outcome)
