"""Every benchmark, declared. A case's first entry is the one that the others are measured against."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from benchmarks import contenders as c
from benchmarks import questions, resampling, segments, stabilising, wide_paths
from benchmarks import tables as t
from benchmarks.contenders import Contender, Entry
from benchmarks.inputs import Input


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
    return Entry(c.PCA, replace(t.TALL, name=f"tall-{name}", dialect=options, spaced=spaced), name)


def with_gaps(name: str, mark: str) -> Entry:
    source = Input(f"tall-{name}", replace(t.TALL_TABLE, missing=0.05), dialect={"null_value": mark})
    return Entry(c.PCA, source, name, "--missing skip", answer="with gaps")


def plots(source: Input) -> Case:
    entries = [*race(source), Entry(c.PCA, source, "plots", "--plots {plots}")]
    return Case(f"plots-{source.name}", f"{source.name}, with every plot", entries, added=True)


def tenfold(source: Input, **job: Any) -> Case:
    larger = Entry(c.PCA, replace(source, times=10), "10x", answer="larger", **job)
    return Case(f"{source.name}-10x", f"{source.name} at ten times the rows", [*race(source, **job), larger])


def beside_plain(source: Input, **variants: str) -> list[Entry]:
    """The plain run, and the same run with each set of options."""
    others = [Entry(c.PCA, source, name.replace("_", "-"), options, answer=name) for name, options in variants.items()]
    return [Entry(c.PCA, source, "plain"), *others]


def calls(source: Input, **job: Any) -> list[Entry]:
    return [Entry(contender, source, **job) for contender in (c.PCA_CALL, c.SKLEARN_CALL)]


def vectors(source: Input, recipe: str) -> list[Entry]:
    """Vectors are written back in the form that they came in."""
    entry = partial(Entry, input=source, k=10, recipe=recipe, output=f"scores{source.suffix}")
    return [
        entry(c.PCA, options="--vector vector" if source.as_vectors else ""),
        entry(c.SKLEARN_VECTORS),
        entry(c.BY_HAND_VECTORS),
    ]


def unused_derives(source: Input) -> list[Entry]:
    chosen = f"--cols x1:x{source.table.columns} --keep id"
    derives = " ".join(f"--derive 'd{number} = x1 * {number}'" for number in range(300))
    return [Entry(c.PCA, source, "plain", chosen), Entry(c.PCA, source, "derives", f"{chosen} {derives}")]


ALL_PEERS = (c.PANDAS, c.POLARS, c.R, c.BY_HAND)
WIDE_PEERS = (c.PANDAS_WIDE, *ALL_PEERS[1:])
POLARS_PEERS = (c.POLARS, c.BY_HAND)
ROW_STEPS = {norm: f"--row-norm {norm}" for norm in ("sum", "l2", "snv", "cpm", "size-factors", "clr", "msc")}
ROW_STEPS |= {"savgol": "--savgol 15,2,1", "log": "--log", "diff": "--diff", "top": "--top 100"}
SLOW = "slow"

GROUPS = {
    "main": [
        Case("small", "Wine, 178 × 13", race(t.SMALL, *ALL_PEERS)),
        Case("tall", "2M × 20", race(t.TALL, *ALL_PEERS, c.DUCKDB)),
        Case("pipe", "tall, from a pipe", race(t.TALL, *ALL_PEERS, piped=True)),
        Case("embeddings", "50k × 768", race(t.EMBEDDINGS, *WIDE_PEERS)),
        Case("wide", "300 × 20,000", race(t.WIDE, *WIDE_PEERS)),
        Case("grouped", "8M latin-1 rows, filtered", race(t.GROUPED, *ALL_PEERS, c.DUCKDB, recipe="rail")),
    ],
    "shapes": [
        Case("narrow", "10M × 3", race(t.NARROW, *ALL_PEERS, c.DUCKDB)),
        Case("counts", "200k × 200 integers", race(t.COUNTS, *ALL_PEERS)),
        Case("exponents", "500k × 50 at full precision", race(t.EXPONENTS, *ALL_PEERS)),
        Case("kept-text", "1M × 10 and twenty text columns", race(t.KEPT_TEXT, *ALL_PEERS)),
        Case("long-text", "300k × 10 and 500 quoted characters", race(t.LONG_TEXT, *ALL_PEERS)),
        Case("square", "3,000 × 3,000", race(t.SQUARE, *POLARS_PEERS)),
        Case("transpose", "60,000 genes × 500 samples", race(t.GENES, *WIDE_PEERS, recipe="transpose")),
    ],
    "reading": [
        Case(
            "dialects",
            "tall, saved in other ways",
            [
                Entry(c.PCA, t.TALL, "clean"),
                dialect("quoted", quote_style="non_numeric"),
                dialect("crlf", line_terminator="\r\n"),
                dialect("decimal-comma", separator=";", decimal_comma=True),
                dialect("spaced", spaced=True),
                Entry(c.PCA, replace(t.TALL, name="tall-percent", sign="%"), "percent"),
                with_gaps("missing", ""),
                with_gaps("missing-na", "NA"),
            ],
        ),
        Case("small-files", "3,000 files of 100 × 10", race(t.SMALL_FILES, c.PANDAS, c.BY_HAND)),
    ],
    "formats": [
        Case("parquet", "tall, as Parquet", race(t.PARQUET, c.PANDAS, *POLARS_PEERS)),
        Case("parquet-columns", "200k × 200, as Parquet", race(replace(t.COUNTS, suffix=".parquet"), *POLARS_PEERS)),
        Case("json-lines", "500k × 20, as JSON Lines", race(t.JSON_LINES, *POLARS_PEERS)),
        Case("wide-parquet", "200 × 20,000, as Parquet", race(t.WIDE_PARQUET, *POLARS_PEERS)),
        Case("keep-all", "wide-parquet, with --keep all", race(t.WIDE_PARQUET, *POLARS_PEERS, recipe="keep-all")),
        Case("gzip", "tall, gzipped", race(t.GZIP, c.PANDAS, c.BY_HAND)),
        Case("xz-output", "1M × 20, written as .csv.xz", race(t.MILLION, c.BY_HAND, output="scores.csv.xz")),
        Case(
            "workbook",
            "50k × 20, as .xlsx",
            [*race(t.WORKBOOK), Entry(c.PANDAS, t.WORKBOOK, "calamine", "calamine")],
        ),
        Case("vectors-npy", "1M × 384 32-bit vectors as .npy, unscaled, -k 10", vectors(t.VECTORS_NPY, "vectors")),
        Case("vectors-parquet", "the same, as a Parquet list column", vectors(t.VECTORS_PARQUET, "vectors")),
        Case("scaled-npy", "vectors-npy, standardised", vectors(t.VECTORS_NPY, "plain")),
        Case("scaled-parquet", "vectors-parquet, standardised", vectors(t.VECTORS_PARQUET, "plain")),
    ],
    "models": [
        Case(
            "transform",
            "tall, by a saved model",
            [
                Entry(each, t.TALL)
                for each in (c.PCA_TRANSFORM, c.PANDAS_PIPELINE, c.PIPELINE, c.R_SAVED, c.BY_HAND_SAVED)
            ],
        ),
        Case(
            "check",
            "tall, beside transform",
            [Entry(c.PCA_TRANSFORM, t.TALL, "transform"), Entry(c.PCA_CHECK, t.TALL, "check")],
        ),
        Case(
            "sweep",
            "evaluate --sweep on 5,000 × 30 in 100 classes",
            [Entry(c.PCA_SWEEP, t.CLASSES), Entry(c.SKLEARN_SWEEP, t.CLASSES)],
        ),
        Case("target", "evaluate --target on 100k × 200, -k 20, in ten folds", questions.TARGET),
        Case("neighbors", "evaluate --neighbors 10 on 50k × 768, -k 32", questions.NEIGHBORS),
        Case("refit", "1M × 20, with --recipe and its comparison", questions.REFIT),
    ],
    "calls": [
        Case("python", "one call on a 2M × 20 DataFrame; MB include loading it", calls(t.PARQUET)),
        Case("python-small", "one call on 1,000 × 768", calls(t.SMALL_EMBEDDINGS)),
        Case("python-row", "transform of one row of 768", calls(t.SMALL_EMBEDDINGS, options="one-row")),
        Case("python-array-row", "the same row, as an array", calls(t.SMALL_EMBEDDINGS, options="one-row array")),
        Case("python-keep", 'keep="all" on 300 × 20,000', calls(replace(t.WIDE, suffix=".parquet"), recipe="keep-all")),
    ],
    "jobs": [
        Case("many-groups", "4M × 5 in a million groups", race(t.MANY_GROUPS, *ALL_PEERS, c.DUCKDB, recipe="by-id")),
        Case(
            "median",
            "wide-parquet in 50 groups",
            [
                Entry(c.PCA, t.WIDE_PARQUET, "median", recipe="median"),
                Entry(c.PCA, t.WIDE_PARQUET, "mean", "--group-by id --agg mean", answer="mean"),
                Entry(c.PANDAS, t.WIDE_PARQUET, recipe="median"),
            ],
        ),
        Case("k50", "embeddings, -k 50", race(t.EMBEDDINGS, *WIDE_PEERS, k=50)),
        Case("unused-derives", "1M × 20, with 300 derived columns that nothing uses", unused_derives(t.MILLION)),
        Case(
            "gene-counts",
            "60,000 genes × 500 samples: size factors, log2, top 500",
            race(t.GENE_COUNTS, c.PANDAS_GENES, recipe="gene-counts"),
        ),
        plots(t.TALL),
        plots(t.WIDE),
        Case("wide-paths", "100 × 20,000, read and analysed in other ways", wide_paths.BESIDE_PLAIN),
        Case("help", "pca --help", [Entry(c.PCA_HELP)]),
    ],
    "methods": [
        Case("row-steps", "100k × 200, with each preparing step", beside_plain(t.SPECTRA, **ROW_STEPS)),
        Case(
            "roles",
            "1M × 20 and three columns of categories",
            beside_plain(
                t.MIXED,
                weights="--weights x20",
                categories="--categorical text1,text2,text3",
                supplementary="--supplementary x20,text1,text2,text3",
            ),
        ),
        Case("famd", "100k × 20 and three columns of categories", race(t.FEWER_MIXED, c.R_FAMD, recipe="mixed")),
        Case(
            "impute",
            "1M × 20 with 10% gaps; plain has none",
            [
                *race(t.MILLION_WITH_GAPS, c.NUMPY_IMPUTE, recipe="impute"),
                Entry(c.PCA, t.MILLION, "plain", answer="complete"),
            ],
        ),
        Case("robust", "1M × 20 with 5% outliers", beside_plain(t.MILLION_WITH_OUTLIERS, robust="--robust")),
        Case(
            "hubert",
            "100k × 20 with 5% outliers; the methods differ, so their scores aren't compared",
            [
                Entry(c.PCA, t.FEWER_WITH_OUTLIERS, recipe="robust"),
                Entry(c.R_HUBERT, t.FEWER_WITH_OUTLIERS, answer="hubert"),
            ],
        ),
        Case("vst", "60,000 genes × 500 samples: --vst, top 500", stabilising.VST),
        Case("cv", "1M × 20, with -k cv", resampling.CV),
        Case("bootstrap", "1M × 20, with --bootstrap 1000", resampling.BOOTSTRAP),
        Case("bootstrap-loops", "2,500 × 25, -k 5, 1,000 resamples", resampling.BOOTSTRAP_LOOPS),
        Case("clusters", "1M × 20, --clusters 8", segments.CLUSTERS),
        Case("segments", "1M × 20, with --clusters auto or --quantiles 5", segments.BESIDE_PLAIN),
    ],
    SLOW: [
        tenfold(t.TALL),
        tenfold(t.EMBEDDINGS),
        tenfold(t.WIDE),
        tenfold(replace(t.PARQUET, name="parquet")),
        tenfold(t.GROUPED, recipe="rail"),
        Case("huge", "20,000 × 20,000, -k 10", race(t.HUGE, c.POLARS, k=10)),
        Case("huge-flat", "huge, of noise alone", race(t.HUGE_FLAT, c.POLARS, k=10), flat=True),
    ],
}
