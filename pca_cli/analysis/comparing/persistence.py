"""This has moved to the other analyses."""

from pca_cli.analysis.analyses.persistence import Persistence, PersistenceAnalysis

__all__ = ["Persistence", "PersistenceAnalysis"]
