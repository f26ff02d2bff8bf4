"""Rounding that never contradicts a verdict."""

import math

SIGNIFICANT = 0.05  # the p-value below which a finding is stated


def beside(value: float, *limits: float, decimals: int = 2) -> str:
    """Format a number, with more decimals if rounding would take its size to the other side of a limit."""
    size = abs(float(value))
    while any((round(size, decimals) < limit) != (size < limit) for limit in limits):
        decimals += 1
    return f"{value:z,.{decimals}f}"


def p_value(p: float) -> str:
    """Format a p-value as in "p = 0.031" or "p < 0.001"."""
    return "p < 0.001" if p < 0.001 else f"p = {beside(p, SIGNIFICANT, decimals=3)}"


def digits(value: float | None, count: int = 6) -> str:
    """Format a number to so many significant digits. A missing one is empty."""
    return "" if value is None or math.isnan(value) else f"{value:.{count}g}"


def as_precise_as(value: float, other: float) -> str:
    """Format a value with the decimals that show three digits of `other`, such as the column's deviation."""
    if not 1e-6 < other < 1e12 or abs(value) > 1e15:
        return f"{value:.4g}"
    return f"{value:z,.{max(2 - math.floor(math.log10(other)), 0)}f}"
