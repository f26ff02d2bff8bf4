"""The entries of the cases for -k cv and --bootstrap."""

from benchmarks.contenders import PCA, TASK, Contender, Entry
from benchmarks.inputs import Input
from benchmarks.synthetic import Signal
from benchmarks.tables import MILLION

SURVEY = Input("survey", Signal(2_500, 25))
# So that -k cv keeps as many components as the plain run, and both write as much.
MILLION_OF_RANK_2 = Input("million-rank-2", Signal(1_000_000, 20, rank=2))
SKLEARN_LOOP = Contender("polars-sklearn", f"{{python}} -m benchmarks.peers.bootstrap {TASK}", is_inexact=True)
R_LOOP = Contender("r-prcomp", f"Rscript benchmarks/peers/bootstrap.R {TASK}", sample_deviation=True)

CV = [Entry(PCA, MILLION_OF_RANK_2, "plain"), Entry(PCA, MILLION_OF_RANK_2, "cv", "-k cv")]
BOOTSTRAP = [Entry(PCA, MILLION, "plain"), Entry(PCA, MILLION, "bootstrap", "--bootstrap 1000")]
BOOTSTRAP_LOOPS = [
    Entry(PCA, SURVEY, options="--bootstrap 1000", k=5),
    Entry(SKLEARN_LOOP, SURVEY, k=5),
    Entry(R_LOOP, SURVEY, k=5),
]
