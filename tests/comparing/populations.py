"""Synthetic questionnaires, drawn from a known factor structure."""

import numpy as np


def simple_structure(items, strengths):
    """Return loadings in which each item loads on one factor, the factors taking turns."""
    loadings = np.zeros((len(strengths), items))
    for item in range(items):
        loadings[item % len(strengths), item] = strengths[item % len(strengths)]
    return loadings


THREE_FACTORS = simple_structure(12, [0.8, 0.7, 0.6])
ONE_ITEM_MOVED = THREE_FACTORS.copy()
ONE_ITEM_MOVED[:, 0] = [0, 0.7, 0]


def answers(random, rows, loadings=THREE_FACTORS):
    random = np.random.default_rng(random)
    unique = random.normal(size=(rows, loadings.shape[1])) * np.sqrt(1 - (loadings**2).sum(axis=0))
    return random.normal(size=(rows, len(loadings))) @ loadings + unique
