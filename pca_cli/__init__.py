"""Principal component analysis of raw tables, from a shell or from Python."""

from typing import TYPE_CHECKING, Any

from pca_cli.errors import PcaError, PcaWarning, UsageError
from pca_cli.version import __version__

if TYPE_CHECKING:
    from pca_cli.api import (
        Checked,
        Model,
        ModelComparison,
        Reduction,
        check,
        compare,
        evaluate,
        load_model,
        reconstruct,
        reduce,
        transform,
    )
    from pca_cli.api.estimator import PCA

__all__ = [
    "PCA",
    "Checked",
    "Model",
    "ModelComparison",
    "PcaError",
    "PcaWarning",
    "Reduction",
    "UsageError",
    "__version__",
    "check",
    "compare",
    "evaluate",
    "load_model",
    "reconstruct",
    "reduce",
    "transform",
]


def __getattr__(name: str) -> Any:
    """Load the Python interface on first use, so that the command starts without pandas."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    globals()[name] = getattr(import_module("pca_cli.api.estimator" if name == "PCA" else "pca_cli.api"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
