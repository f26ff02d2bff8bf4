"""The inputs of the benchmarks."""

from dataclasses import replace

from benchmarks.inputs import Input
from benchmarks.synthetic import Rail, Signal, Wine

TALL_TABLE = Signal(2_000_000, 20)
SMALL = Input("small", Wine(), dialect={"float_precision": None})
TALL = Input("tall", TALL_TABLE)
EMBEDDINGS = Input("embeddings", Signal(50_000, 768))
WIDE = Input("wide", Signal(300, 20_000))
GROUPED = Input("grouped", Rail(8_000_000), dialect={"separator": ";"}, encoding="latin-1")
MANY_GROUPS = Input("many-groups", Signal(4_000_000, 5, rows_per_id=4))
KEPT_TEXT = Input("kept-text", Signal(1_000_000, 10, text_columns=20))
NARROW = Input("narrow", Signal(10_000_000, 3))
COUNTS = Input("counts", Signal(200_000, 200, numbers="counts"))
EXPONENTS = Input("exponents", Signal(500_000, 50, numbers="exponents"), dialect={"float_precision": None})
LONG_TEXT = Input("long-text", Signal(300_000, 10, prose_length=500))
SQUARE = Input("square", Signal(3_000, 3_000))
GENES = Input("genes", Signal(60_000, 500))
HUGE = Input("huge", Signal(20_000, 20_000))
HUGE_FLAT = Input("huge-flat", Signal(20_000, 20_000, rank=0))

PARQUET = replace(TALL, suffix=".parquet")
JSON_LINES = Input("json-lines", Signal(500_000, 20), ".jsonl")
GZIP = replace(TALL, suffix=".csv.gz")
WORKBOOK = Input("workbook", Signal(50_000, 20), ".xlsx")
SMALL_FILES = Input("small-files", Signal(300_000, 10), files=3_000)
WIDE_PARQUET = Input("wide-parquet", Signal(200, 20_000, rows_per_id=4), ".parquet")
SMALL_EMBEDDINGS = Input("small-embeddings", Signal(1_000, 768), ".parquet")
VECTORS_NPY = Input("vectors", Signal(1_000_000, 384), ".npy")
VECTORS_PARQUET = Input("vectors", Signal(1_000_000, 384), ".parquet", as_vectors=True)

MILLION = Input("million", Signal(1_000_000, 20))
MILLION_WITH_GAPS = Input("million-gaps", Signal(1_000_000, 20, missing=0.1))
MILLION_WITH_OUTLIERS = Input("million-outliers", Signal(1_000_000, 20, outliers=0.05))
FEWER_WITH_OUTLIERS = Input("fewer-outliers", Signal(100_000, 20, outliers=0.05))
MIXED = Input("mixed", Signal(1_000_000, 20, numbers="positive", text_columns=3))
FEWER_MIXED = Input("fewer-mixed", Signal(100_000, 20, numbers="positive", text_columns=3))
SPECTRA = Input("spectra", Signal(100_000, 200, numbers="positive"))
GENE_COUNTS = Input("gene-counts", Signal(60_000, 500, numbers="reads"))
CLASSES = Input("classes", Signal(5_000, 30, classes=100))
