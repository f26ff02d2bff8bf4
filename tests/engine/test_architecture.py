"""The example analysis of docs/architecture.md works in every view, and fitting needs no command."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
from support import ROOT, WINE, close, full_svd

from pca_cli.analysis.analyse import analyse
from pca_cli.analysis.fit import fit
from pca_cli.analysis.journal import Journal
from pca_cli.analysis.run import Wanted, open_run
from pca_cli.options import Options
from pca_cli.recipe.recipe import new_reading

WINE_SCORES = full_svd(pd.read_csv(WINE).drop(columns="class").to_numpy())[2]

# The three lines that the page asks for, made at run time, and then two commands.
USE_THE_EXAMPLE = """
import sys
from pca_cli.options import output
from pca_cli.analysis.analyses import order
from pca_cli.table import sizes

order.ANALYSES += (RangeAnalysis,)
order.SAVED_FINDINGS += (Ranges,)
output.TABLES += ("ranges",)
sizes.HEAD_BYTES = sizes.BLOCK_BYTES = 2000

import pca_cli
from pca_cli.cli.main import main

outputs = "-o s.csv --tables tables --summary s.json --report r.html --plot variance --save-model m.json".split()
assert main(["reduce", sys.argv[1], "--label", "class", *outputs]) == 0
[saved] = [each for each in pca_cli.load_model("m.json").findings if isinstance(each, Ranges)]
print(saved.ends.tolist())
"""


def test_the_example_analysis_feeds_every_view():
    page = (ROOT / "docs/architecture.md").read_text("utf-8").partition("## Adding an analysis")[2]
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    assert len([line for line in example.splitlines() if line]) <= 40
    command = [sys.executable, "-c", example + USE_THE_EXAMPLE, WINE]
    run = subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | {"PYTHONUTF8": "1"})
    assert run.returncode == 0, run.stderr

    ends = [[column.min(), column.max()] for column in WINE_SCORES.T]
    close(pd.read_csv("tables/ranges.csv")[["low", "high"]], ends)
    close(json.loads(Path("s.json").read_text("utf-8"))["ranges"], ends)
    close(json.loads(run.stdout), ends)
    sentence = f"PC1 runs from {ends[0][0]:.2f} to {ends[0][1]:.2f}."
    assert sentence in run.stderr
    assert sentence in Path("r.html").read_text("utf-8")


def test_fit_and_analyse_print_nothing_and_write_no_file(capfd):
    options, journal = Options.from_keywords({"label": "class", "output": "s.csv", "save_model": "m.json"}), Journal()
    with open_run([str(WINE)], new_reading(options), options, Wanted(plots=True, model=True), journal) as run:
        result = analyse(fit(run))
    close(result.points.scores, WINE_SCORES)
    assert result.model.fit.rows == 178
    assert any(note.startswith("Method") for note in journal.notes)
    assert capfd.readouterr() == ("", "")
    assert not os.listdir()
