"""Checking new rows against a model: outliers, frozen columns, the onset of trouble, and the alarm."""
