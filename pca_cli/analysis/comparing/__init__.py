"""Comparing two models, for `pca compare` and for a refit with --recipe."""
