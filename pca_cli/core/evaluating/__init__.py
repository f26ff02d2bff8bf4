"""Measuring what the components keep: a number to predict, or the rows' nearest neighbours."""
