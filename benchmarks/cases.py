"""Every benchmark, declared. A case's first entry is the one that the others are measured against."""

from dataclasses import dataclass, replace
from typing import Any

from benchmarks import contenders as c
from benchmarks.contenders import Contender, Entry
from benchmarks.inputs import Input
from benchmarks.synthetic import Rail, Signal, Wine


@dataclass(frozen=True)
class Case:
    name: str
    about: str
    entries: list[Entry]
    added: bool = False  # show the seconds added, not a ratio
    flat: bool = False  # no component stands apart


def race(source: Input, *peers: Contender, **job: Any) -> list[Entry]:
    """`pca` and its peers, all at the same job."""
    return [Entry(contender, source, **job) for contender in (c.PCA, *peers)]


def dialect(name: str, spaced: bool = False, **options: Any) -> Entry:
    return Entry(c.PCA, replace(TALL, name=f"tall-{name}", dialect=options, spaced=spaced), name)


def with_gaps(name: str, mark: str) -> Entry:
    source = Input(f"tall-{name}", replace(TALL_TABLE, missing=0.05), dialect={"null_value": mark})
    return Entry(c.PCA, source, name, "--missing skip", answer="with gaps")


def plots(source: Input) -> Case:
    entries = [*race(source), Entry(c.PCA, source, "plots", "--plots {plots}")]
    return Case(f"plots-{source.name}", f"{source.name}, with every plot", entries, added=True)


def tenfold(source: Input, **job: Any) -> Case:
    larger = Entry(c.PCA, replace(source, times=10), "10x", answer="larger", **job)
    return Case(f"{source.name}-10x", f"{source.name} at ten times the rows", [*race(source, **job), larger])


TALL_TABLE = Signal(2_000_000, 20)
SMALL = Input("small", Wine(), dialect={"float_precision": None})
TALL = Input("tall", TALL_TABLE)
EMBEDDINGS = Input("embeddings", Signal(50_000, 768))
WIDE = Input("wide", Signal(300, 20_000))
GROUPED = Input("grouped", Rail(8_000_000), dialect={"separator": ";"}, encoding="latin-1")
MANY_GROUPS = Input("many-groups", Signal(4_000_000, 5, rows_per_id=4))
KEPT_TEXT = Input("kept-text", Signal(1_000_000, 10, text_columns=20))
PARQUET = replace(TALL, suffix=".parquet")
GZIP = replace(TALL, suffix=".csv.gz")
WORKBOOK = Input("workbook", Signal(50_000, 20), ".xlsx")
NARROW = Input("narrow", Signal(10_000_000, 3))
COUNTS = Input("counts", Signal(200_000, 200, numbers="counts"))
EXPONENTS = Input("exponents", Signal(500_000, 50, numbers="exponents"), dialect={"float_precision": None})
LONG_TEXT = Input("long-text", Signal(300_000, 10, prose_length=500))
SQUARE = Input("square", Signal(3_000, 3_000))
GENES = Input("genes", Signal(60_000, 500))
HUGE = Input("huge", Signal(20_000, 20_000))
HUGE_FLAT = Input("huge-flat", Signal(20_000, 20_000, rank=0))

ALL_PEERS = (c.PANDAS, c.POLARS, c.R, c.BY_HAND, c.PARSE_ONLY)
WIDE_PEERS = (c.PANDAS_WIDE, *ALL_PEERS[1:])
POLARS_PEERS = (c.POLARS, c.BY_HAND)
SLOW = "slow"

GROUPS = {
    "main": [
        Case("small", "Wine, 178 × 13", race(SMALL, *ALL_PEERS)),
        Case("tall", "2M × 20", race(TALL, *ALL_PEERS)),
        Case("pipe", "tall, from a pipe", race(TALL, *ALL_PEERS, piped=True)),
        Case("embeddings", "50k × 768", race(EMBEDDINGS, *WIDE_PEERS)),
        Case("wide", "300 × 20,000", race(WIDE, *WIDE_PEERS)),
        Case(
            "grouped",
            "8M latin-1 rows, filtered",
            [
                *race(GROUPED, *ALL_PEERS, c.DUCKDB, recipe="rail"),
                Entry(c.BY_HAND, GROUPED, "lazy", "lazy", recipe="rail"),
            ],
        ),
    ],
    "reading": [
        Case(
            "dialects",
            "tall, saved in other ways",
            [
                Entry(c.PCA, TALL, "clean"),
                dialect("quoted", quote_style="non_numeric"),
                dialect("crlf", line_terminator="\r\n"),
                dialect("decimal-comma", separator=";", decimal_comma=True),
                dialect("spaced", spaced=True),
                with_gaps("missing", ""),
                with_gaps("missing-na", "NA"),
            ],
        )
    ],
    "models": [
        Case("transform", "tall, by a saved model", [Entry(c.PCA_TRANSFORM, TALL), Entry(c.PIPELINE, TALL)]),
        Case(
            "check",
            "tall, beside transform",
            [Entry(c.PCA_TRANSFORM, TALL, "transform"), Entry(c.PCA_CHECK, TALL, "check")],
        ),
        Case(
            "python",
            "one call on a 2M × 20 DataFrame; MB include loading it",
            [Entry(c.PCA_CALL, PARQUET), Entry(c.SKLEARN_CALL, PARQUET)],
        ),
    ],
    "jobs": [
        Case("many-groups", "4M × 5 in a million groups", race(MANY_GROUPS, c.BY_HAND, recipe="by-id")),
        Case("k50", "embeddings, -k 50", race(EMBEDDINGS, c.BY_HAND, k=50)),
        Case("kept-text", "1M × 10 and twenty text columns", race(KEPT_TEXT, c.BY_HAND)),
        plots(TALL),
        plots(WIDE),
        Case("help", "pca --help", [Entry(c.PCA_HELP)]),
    ],
    "formats": [
        Case("parquet", "tall, as Parquet", race(PARQUET, c.PANDAS)),
        Case("gzip", "tall, gzipped", race(GZIP, c.PANDAS)),
        Case(
            "workbook",
            "50k × 20, as .xlsx",
            [*race(WORKBOOK, c.PANDAS), Entry(c.PANDAS, WORKBOOK, "calamine", "calamine")],
        ),
    ],
    "shapes": [
        Case("narrow", "10M × 3", race(NARROW, *POLARS_PEERS)),
        Case("counts", "200k × 200 integers", race(COUNTS, *POLARS_PEERS)),
        Case("exponents", "500k × 50 at full precision", race(EXPONENTS, *POLARS_PEERS)),
        Case("long-text", "300k × 10 and 500 quoted characters", race(LONG_TEXT, *POLARS_PEERS)),
        Case("square", "3,000 × 3,000", race(SQUARE, *POLARS_PEERS)),
        Case("transpose", "60,000 genes × 500 samples", race(GENES, *POLARS_PEERS, recipe="transpose")),
    ],
    SLOW: [
        tenfold(TALL),
        tenfold(EMBEDDINGS),
        tenfold(GROUPED, recipe="rail"),
        Case("huge", "20,000 × 20,000, -k 10", race(HUGE, c.POLARS, k=10)),
        Case("huge-flat", "huge, of noise alone", race(HUGE_FLAT, c.POLARS, k=10), flat=True),
    ],
}
