"""What the figures were measured on."""

import os
import platform
import re
import subprocess
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

LIBRARIES = ("pca-cli", "numpy", "polars", "pandas", "pyarrow", "scikit-learn", "duckdb")
# prcomp's speed depends on the BLAS that R is linked to, many times over.
R_PROBE = r"""cat(sprintf("R %s (BLAS: %s), data.table %s", getRversion(),
    sub(".*/([^/]+/[^/]+)$", "\\1", extSoftVersion()[["BLAS"]]), packageVersion("data.table")))"""


@cache
def r_versions() -> str | None:
    """None unless both R and data.table are installed."""
    try:
        return subprocess.check_output(["Rscript", "-"], input=R_PROBE, text=True, stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return None


def describe() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    installed = {package.name: package.version for package in distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in LIBRARIES if name in installed)
    return (
        f"{model[1] if model else platform.machine()}, {cores} cores, {memory:.0f} GiB, {platform.system()}. "
        f"Python {platform.python_version()}, {versions}; {r_versions() or 'no R with data.table: skipped'}."
    )
