"""SPSS and Stata files."""

from pca_cli.read.formats.typed.statistical.table import open_statistical

__all__ = ["open_statistical"]
