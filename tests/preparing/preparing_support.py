"""What the tests of the preparing options share."""

import json

import pandas as pd
from support import ROOT

BY_R = json.loads((ROOT / "tests/reference/preparing.json").read_text())


def table(name):
    """Read one of the tables that `--tables tables` wrote."""
    return pd.read_csv(f"tables/{name}.csv", index_col=0)
