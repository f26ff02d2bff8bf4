"""The Python interface."""

from pca_cli.api.functions import check, load_model, reconstruct, reduce, transform
from pca_cli.api.results import Checked, Reduction
from pca_cli.model.model import Model

__all__ = ["Checked", "Model", "Reduction", "check", "load_model", "reconstruct", "reduce", "transform"]
