"""The Python interface."""

from pca_cli.analysis.model import Model
from pca_cli.api.comparison import ModelComparison
from pca_cli.api.functions import check, compare, evaluate, load_model, reconstruct, reduce, transform
from pca_cli.api.results import Checked, Reduction

__all__ = [
    "Checked",
    "Model",
    "ModelComparison",
    "Reduction",
    "check",
    "compare",
    "evaluate",
    "load_model",
    "reconstruct",
    "reduce",
    "transform",
]
