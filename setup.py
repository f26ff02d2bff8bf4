"""Compile every module that imports `cython`. The rest of the package is described in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKS_BOUNDS = os.environ.get("PCA_BOUNDS_CHECKS") == "1"
FLAGS = [
    "-O3",
    "-g0",
    "-w",
    "-ffp-contract=off",  # A fused multiply-add would change how numbers round.
    "-DCYTHON_INLINE=inline __attribute__((always_inline))",  # A real call would copy whole memoryviews.
    "-fno-inline",  # Other functions stay apart, so that an inner loop has all the registers.
]

sources = [path for path in sorted(Path("pca_cli").rglob("*.py")) if b"import cython" in path.read_bytes().splitlines()]
flags = ["/fp:precise"] if sys.platform == "win32" else FLAGS
extensions = cythonize(
    [Extension(".".join(path.with_suffix("").parts), [path.as_posix()], extra_compile_args=flags) for path in sources],
    build_dir="build/checked" if CHECKS_BOUNDS else "build",
    compiler_directives={
        "language_level": 3,
        "boundscheck": CHECKS_BOUNDS,
        "initializedcheck": CHECKS_BOUNDS,
        "wraparound": False,
        "cdivision": True,
        "show_performance_hints": False,
    },
    quiet=True,
)
for extension in extensions:
    extension.optional = True  # Without a C compiler, the same files run as plain Python.
setup(ext_modules=extensions)
