"""Choosing the columns to fit, and finding the roles of the others."""
