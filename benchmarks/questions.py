"""The entries of the cases for evaluate --target and --neighbors, and for --recipe."""

from dataclasses import replace

from benchmarks.contenders import PCA, SAVE_MODEL, TASK, Contender, Entry
from benchmarks.tables import EMBEDDINGS, MILLION, SPECTRA

PCA_EVALUATE = Contender("pca", "{pca} evaluate {source} -k {k}", writes_scores=False)
PCA_REFIT = Contender("pca", "{pca} reduce {source} -o {output} --recipe {model}", SAVE_MODEL)
SKLEARN_REGRESSION = Contender(
    "polars-sklearn", f"{{python}} -m benchmarks.peers.regression {TASK}", writes_scores=False
)
SKLEARN_RECALL = replace(SKLEARN_REGRESSION, command=f"{{python}} -m benchmarks.peers.recall {TASK}")

TARGET = [Entry(PCA_EVALUATE, SPECTRA, options="--target x200", k=20), Entry(SKLEARN_REGRESSION, SPECTRA, k=20)]
NEIGHBORS = [
    Entry(PCA_EVALUATE, EMBEDDINGS, options="--neighbors 10 --scale none", k=32),
    Entry(SKLEARN_RECALL, EMBEDDINGS, k=32),
]
REFIT = [Entry(PCA, MILLION, "plain"), Entry(PCA_REFIT, MILLION, "recipe")]
