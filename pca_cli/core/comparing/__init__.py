"""Comparing two fits, and judging their differences against chance."""
