"""Choosing the columns, giving each its role, and loading them from a source."""
