"""Whether the modules that Cython compiles at installation were compiled."""

import os
from importlib.machinery import EXTENSION_SUFFIXES


def slow_build_note() -> str | None:
    """Return what to tell the user if the reading loop runs as plain Python, or None. It imports nothing heavy."""
    loop = os.path.join(os.path.dirname(__file__), "read", "formats", "text", "loop")
    if any(os.path.exists(loop + suffix) for suffix in EXTENSION_SUFFIXES):
        return None
    return (
        "pca was installed without a C compiler, so it reads and writes text hundreds of times more slowly. For the "
        "fast build, install one of its wheels. Or install a C compiler and Python's headers, and repeat the pip "
        "install with --force-reinstall --no-cache-dir."
    )
