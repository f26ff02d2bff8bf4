"""Compile every module that imports `cython`. The rest of the package is described in pyproject.toml."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

CHECKS_BOUNDS = os.environ.get("PCA_BOUNDS_CHECKS") == "1"
# A wheel for other people must have the loops. Otherwise, without a C compiler, the same files run as plain Python.
REQUIRES_COMPILED = os.environ.get("PCA_REQUIRE_COMPILED") == "1"
# With the stable ABI of Python 3.11, one wheel serves every later version. Free-threaded Python doesn't have that ABI.
USES_STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")
GCC_FLAGS = [
    "-O3",
    "-g0",
    "-w",
    "-ffp-contract=off",  # A fused multiply-add would change how numbers round.
    "-DCYTHON_INLINE=inline __attribute__((always_inline))",  # A real call would copy whole memoryviews.
    "-fno-inline",  # Other functions stay apart, so that an inner loop has all the registers.
]
MSVC_FLAGS = ["/fp:precise", "/DCYTHON_INLINE=__forceinline"]
SOURCES = [path for path in sorted(Path("pca_cli").rglob("*.py")) if b"import cython" in path.read_bytes().splitlines()]


class BuildLoops(build_ext):
    def run(self) -> None:
        if self.inplace:
            # Python would import an earlier build that has another suffix, or that this one fails to replace.
            for source in SOURCES:
                for earlier in source.parent.glob(f"{source.stem}.*"):
                    if earlier.suffix in (".so", ".pyd"):
                        earlier.unlink()
        super().run()

    def build_extension(self, extension: Extension) -> None:
        extension.extra_compile_args = MSVC_FLAGS if self.compiler.compiler_type == "msvc" else GCC_FLAGS
        super().build_extension(extension)


extensions = cythonize(
    [Extension(".".join(path.with_suffix("").parts), [path.as_posix()]) for path in SOURCES],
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
    extension.optional = not REQUIRES_COMPILED
    if USES_STABLE_ABI:
        # This flag only names the file, and would override the suffix that a build for another system asks for.
        extension.py_limited_api = "SETUPTOOLS_EXT_SUFFIX" not in os.environ
        extension.define_macros.append(("Py_LIMITED_API", "0x030B0000"))
setup(
    ext_modules=extensions,
    cmdclass={"build_ext": BuildLoops},
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if USES_STABLE_ABI else {},
)
