"""What the tests of the ways of fitting share."""

import json
import re

import numpy as np
from support import ROOT, close

BY_R = json.loads((ROOT / "tests/reference/fitting.json").read_text())
SURVEY = ROOT / "tests/reference/survey_synthetic.csv"


def close_up_to_sign(found, expected, within=1e-8):
    """Each column is a component."""
    found, expected = np.asarray(found, float), np.asarray(expected, float)
    close(found * np.sign(np.nansum(found * expected, axis=0)), expected, within)


def named_route(run):
    """The usual route goes without saying."""
    assert "covariance route" not in run.err
    return found[1] if (found := re.search(r"; (\w+) route", run.err)) else "covariance"


def blanked(values, share, seed=100):
    """Random cells go missing, but never a whole row."""
    is_gap = np.random.default_rng(seed).random(values.shape) < share
    is_gap[is_gap.all(axis=1), 0] = False
    return np.where(is_gap, np.nan, values)
