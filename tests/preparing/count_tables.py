"""Synthetic RNA-seq counts. Run this file with a folder's name to write them for tests/reference/preparing.R."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

# Genes, samples, the dispersion at large counts, its rise at small ones, and the spread of the log depths.
DESIGNS = {
    "typical": (4000, 12, 0.04, 3.0, 0.3),
    "four_samples": (3000, 4, 0.05, 2.0, 0.2),
    "cohort": (2000, 90, 0.3, 4.0, 0.4),
    "uneven_depths": (3000, 8, 0.08, 5.0, 1.2),
    "tight": (3000, 6, 0.003, 0.5, 0.1),
    "noisy": (3000, 10, 1.0, 10.0, 0.3),
    "panel": (400, 12, 0.05, 3.0, 0.3),
}


def sample_sheet(samples):
    numbers = np.arange(samples)
    donors, treatment = np.array(["D1", "D2", "D3"])[numbers // 2 % 3], np.array(["control", "treated"])[numbers % 2]
    return pd.DataFrame({"sample": [f"S{number + 1}" for number in numbers], "donor": donors, "treatment": treatment})


def gene_counts(name):
    """Make counts with a gene in each row. The legacy generator gives the same numbers in every numpy release."""
    genes, samples, asymptote, extra, spread = DESIGNS[name]
    random, numbers = np.random.RandomState(list(DESIGNS).index(name)), np.arange(samples)
    typical = np.exp(random.normal(4, 2.2, (genes, 1)))
    treatment = random.normal(0, 1.5, (genes, 1)) * (random.rand(genes, 1) < 0.05) * (numbers % 2)
    donors = (random.normal(0, 0.7, (genes, 3)) * (random.rand(genes, 1) < 0.1))[:, numbers // 2 % 3]
    means = typical * np.exp(treatment + donors + random.normal(0, spread, samples))
    dispersions = (asymptote + extra / typical) * np.exp(random.normal(0, 0.5, (genes, 1)))
    counts = random.poisson(random.gamma(1 / dispersions, means * dispersions))
    names = pd.Index([f"gene{number}" for number in range(genes)], name="gene")
    return pd.DataFrame(counts, names, sample_sheet(samples)["sample"].to_list())


if __name__ == "__main__":
    for design in DESIGNS:
        gene_counts(design).to_csv(Path(sys.argv[1], f"{design}.csv"))
