"""Check that models cross between operating systems. tests/under_wine.sh does so in both directions.

python crossing.py fit FOLDER      on one system: save models, and their scores
python crossing.py score FOLDER    on the other: score the same rows with those models, and compare
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from pca_cli.cli.main import main

SAMPLES = Path(__file__).resolve().parents[2] / "sample_data"
TOLERANCE = 1e-10
RECIPES = {
    "wine.csv": ["--label", "class", "-k", "3", "--rotate", "varimax"],
    "rail_synthetic.csv": [
        *("--encoding", "latin-1", "--derive", "MINUTOS = minutes(TRAMO_HORARIO)"),
        *("--filter", "NOMBRE_ESTACION != 'TURÓ VERD'", "--group-by", "NOMBRE_ESTACION"),
        *("--pivot", "MINUTOS", "--cols", "VIAJEROS_SUBIDOS"),
    ],
    "counts_synthetic.tsv": ["--transpose", "--row-norm", "size-factors", "--log", "--top", "100"],
    "spectra_synthetic.csv": ["--cols", "*nm", "--row-norm", "snv", "--savgol", "15,2,1"],
    "yields_synthetic.csv": ["--diff"],
    "plant_history_synthetic.csv": ["--missing", "impute", "-k", "3"],
}


def run(command, name, *options):
    assert main([command, str(SAMPLES / name), "-q", "--diagnostics", *map(str, options)]) == 0, name


def fit(folder):
    folder.mkdir(parents=True)
    for name, options in RECIPES.items():
        run("reduce", name, *options, "--save-model", folder / f"{name}.json", "-o", folder / f"{name}.fitted.csv")


def score(folder):
    largest = 0.0
    for name in RECIPES:
        run("transform", name, "-m", folder / f"{name}.json", "-o", folder / f"{name}.scored.csv")
        fitted, scored = (pd.read_csv(folder / f"{name}.{kind}.csv") for kind in ("fitted", "scored"))
        pd.testing.assert_frame_equal(scored, fitted, rtol=TOLERANCE, atol=TOLERANCE, obj=name)
        components = fitted.filter(regex=r"^[PR]C\d+$").columns
        largest = max(largest, np.nanmax((scored[components] - fitted[components]).abs()))
    print(f"On {sys.platform}, the scores of {len(RECIPES)} models from {folder.name} differ by {largest:.0e} at most.")


if __name__ == "__main__":
    {"fit": fit, "score": score}[sys.argv[1]](Path(sys.argv[2]))
