"""The entries of the case for work that is slow on a wide table if it is done one column at a time."""

from dataclasses import replace

from benchmarks.contenders import PCA, SAVE_MODEL, Contender, Entry
from benchmarks.inputs import Input
from benchmarks.synthetic import Signal

TABLE = Input("very-wide", Signal(100, 20_000))
WITH_GAPS = Input("very-wide-gaps", Signal(100, 20_000, missing=0.05))
_ALL_BUT_FIFTY = "--cols x1:x50 --supplementary x51:"

PCA_RECONSTRUCT = Contender(
    "pca",
    "{pca} reconstruct {output}.kept.csv -m {model} -o {output}",
    SAVE_MODEL.replace("{output}", "{output}.kept.csv") + " --missing impute --keep all",
    writes_scores=False,
)

BESIDE_PLAIN = [
    Entry(PCA, TABLE, "plain"),
    Entry(PCA, replace(TABLE, suffix=".jsonl"), "json-lines"),
    Entry(PCA, TABLE, "supplementary", _ALL_BUT_FIFTY, answer="supplementary"),
    Entry(PCA, TABLE, "supplementary-report", _ALL_BUT_FIFTY + " --report {output}.html", answer="supplementary"),
    Entry(PCA_RECONSTRUCT, WITH_GAPS, "reconstruct"),
    Entry(PCA, TABLE, "varimax", "--rotate varimax --prefix PC", k=30, answer="varimax"),
]
