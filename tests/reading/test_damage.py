"""A short run of tests/damage.py."""

from collections import Counter
from pathlib import Path

import damage
import pytest

import pca_cli


def test_damaged_tables_are_read_rightly_or_refused_with_reason():
    outcomes = Counter(damage.outcome(seed, Path("table.csv")) for seed in range(60))
    assert outcomes["right"] > 10
    assert outcomes["refused"] > 10


def test_a_needless_refusal_is_caught(monkeypatch):
    def refuse(*arguments, **options):
        raise pca_cli.PcaError("No.")

    monkeypatch.setattr(pca_cli, "reduce", refuse)
    with pytest.raises(AssertionError, match="needless"):
        for seed in range(20):
            damage.outcome(seed, Path("table.csv"))
