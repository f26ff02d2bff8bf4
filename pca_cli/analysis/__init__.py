"""Fitting a model, scoring rows with it, and analysing them. Nothing here prints or opens an output file."""
