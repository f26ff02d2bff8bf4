"""The time and the peak memory of one process."""

import os
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.contenders import Contender

HERE = Path(__file__).resolve().parent
# An installed package has its bytecode cached. Without this, a checkout could be compiled anew in every run.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


class RunError(Exception):
    """A contender failed, or gave the wrong scores."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(contender: Contender, words: list[str], pipe_from: Path | None) -> Cost:
    with ExitStack() as stack:
        stdin: Any = subprocess.DEVNULL
        if pipe_from:
            stdin = stack.enter_context(subprocess.Popen(["cat", pipe_from], stdout=subprocess.PIPE)).stdout
        launcher = [sys.executable, "-I", "-S", str(HERE / "launch.py"), *words]
        done = subprocess.run(
            launcher, stdin=stdin, capture_output=True, errors="replace", cwd=HERE.parent, env=ENVIRONMENT
        )
    if done.returncode:
        raise RunError(f"could not start {words[0]}: {done.stderr.splitlines()[-1]}")
    *printed, status, seconds, peak = done.stdout.split()
    if int(status) not in contender.statuses:
        raise RunError(f"exit status {status} from {shlex.join(words)}\n{done.stderr[-2000:]}")
    return Cost(float(printed[-1] if contender.times_itself else seconds), int(peak) / 1e6)
