"""The entries of the cases for --clusters and --quantiles."""

from benchmarks.contenders import PCA, TASK, Contender, Entry
from benchmarks.tables import MILLION

PANDAS_KMEANS = Contender("pandas-sklearn", f"{{python}} -m benchmarks.peers.kmeans {TASK}", is_inexact=True)

CLUSTERS = [Entry(PCA, MILLION, options="--clusters 8"), Entry(PANDAS_KMEANS, MILLION, options="8")]
BESIDE_PLAIN = [
    Entry(PCA, MILLION, "plain"),
    Entry(PCA, MILLION, "auto", "--clusters auto", answer="auto"),
    Entry(PCA, MILLION, "quantiles", "--quantiles 5", answer="quantiles"),
]
