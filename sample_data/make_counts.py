"""Writes the synthetic gene counts and their sample sheet: three donors, each with and without a treatment."""

from pathlib import Path

import numpy as np
import pandas as pd

GENES = 300

random = np.random.default_rng(7)
sheet = pd.DataFrame(
    {
        "sample": [f"S{number:02}" for number in range(1, 13)],
        "condition": ["control", "control", "treated", "treated"] * 3,
        "donor": np.repeat(["D1", "D2", "D3"], 4),
        "rin": random.uniform(7, 10, 12).round(1),
    }
)
response = random.normal(0, 1.5, (GENES, 1)) * (random.random((GENES, 1)) < 0.2)
of_donor = random.normal(0, 0.35, (GENES, 3)).repeat(4, axis=1)
log_means = random.normal(7, 1.5, (GENES, 1)) + response * (sheet["condition"] == "treated").to_numpy() + of_donor
depths = random.uniform(0.5, 2, 12)
counts = pd.DataFrame(
    random.poisson(depths * 2**log_means * random.gamma(100, 0.01, (GENES, 12))), None, sheet["sample"]
)
counts.insert(0, "Length", random.integers(500, 9000, GENES))
counts.insert(0, "Geneid", [f"gene{number:03}" for number in range(1, GENES + 1)])

folder = Path(__file__).parent
counts.to_csv(folder / "counts_synthetic.tsv", sep="\t", index=False)
sheet.to_csv(folder / "samples_synthetic.csv", index=False)
