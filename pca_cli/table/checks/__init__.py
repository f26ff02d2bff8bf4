"""Telling data from what only looks like it: totals, notes, missing-value codes and identifiers."""
