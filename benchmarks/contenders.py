"""The programs that are timed, and how each is told what to do."""

import shlex
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.inputs import Input

# What each recipe is to `pca`. The peers are given its name, and spell it out in their own library.
RECIPES = {
    "plain": "",
    "transpose": "--transpose",
    "by-id": "--group-by id",
    "median": "--group-by id --agg median",
    "keep-all": "--keep all",
    "gene-counts": "--transpose --row-norm size-factors --log-base 2 --top 500 --scale none",
    "vectors": "--scale none",
    "mixed": "--categorical text1,text2,text3 --convention factominer --keep id",
    "impute": "--missing impute",
    "robust": "--robust --keep id",
    "rail": """--encoding latin-1 --derive 'MINUTOS = minutes(TRAMO_HORARIO)'
        --filter "NUCLEO_CERCANIAS == 'BARCELONA'" --drop-time TRAMO_HORARIO=00:30-04:30
        --group-by MINUTOS --agg sum --cols VIAJEROS_SUBIDOS,VIAJEROS_BAJADOS""",
}


@dataclass(frozen=True)
class Contender:
    name: str
    command: str  # a template; see Entry.words
    setup: str = ""  # run once beforehand, untimed
    statuses: tuple[int, ...] = (0,)
    writes_scores: bool = True
    is_inexact: bool = False  # it is randomized, stops iterating early, or works in 32 bits
    sample_deviation: bool = False  # it standardises with n − 1, not n
    times_itself: bool = False  # it prints the seconds that count
    python: Path = Path(sys.executable)  # of the environment whose pca is run

    @property
    def needs_r(self) -> bool:
        return self.command.startswith("Rscript")


@dataclass(frozen=True)
class Entry:
    """A contender at one job: a row of the results."""

    contender: Contender
    input: Input | None = None
    variant: str = ""
    options: str = ""
    k: int = 2
    recipe: str = "plain"
    piped: bool = False
    answer: str = ""  # entries of a case that share this must write the same scores
    output: str = "scores.csv"

    @property
    def label(self) -> str:
        return ", ".join(filter(None, [self.contender.name, self.variant]))

    def words(self, template: str, source: Path | None, output: Path) -> list[str]:
        """The template as arguments. Whatever else the run writes goes beside `output`."""
        fields = {
            "pca": self.contender.python.with_name("pca"),
            "python": self.contender.python,
            "source": "-" if self.piped else source,
            "output": output,
            "model": output.with_name("model.json"),
            "pipeline": output.with_name("pipeline.joblib"),
            "arrays": output.with_name("arrays.npz"),
            "plots": output.with_name("plots"),
            "k": self.k,
            "recipe": self.recipe,
        }
        # Split before filling in, so that a path may hold spaces.
        words = shlex.split(f"{template} {self.options}".replace("{shaping}", RECIPES[self.recipe]))
        words = [word.format_map(fields) for word in words]
        if source is not None and source.is_dir() and template.startswith("{pca}"):  # as a shell expands folder/*
            position = words.index(str(source))
            words[position : position + 1] = sorted(map(str, source.iterdir()))
        return words


TASK = "{source} {output} {k} {recipe}"


def _peer(module: str, extra: str = "") -> str:
    return f"{{python}} -m benchmarks.peers.{module} {TASK} {extra}"


def _r_peer(script: str, extra: str = "") -> str:
    return f"Rscript benchmarks/peers/{script}.R {TASK} {extra}"


PCA = Contender("pca", "{pca} reduce {source} -o {output} -k {k} {shaping}")
PCA_HELP = Contender("pca", "{pca} --help", writes_scores=False)
SAVE_MODEL = PCA.command + " --save-model {model}"
PCA_TRANSFORM = Contender("pca", "{pca} transform {source} -m {model} -o {output}", SAVE_MODEL)
PCA_CHECK = Contender(
    "pca", "{pca} check {source} -m {model} -o {output}", SAVE_MODEL, statuses=(0, 3), writes_scores=False
)
PCA_SWEEP = Contender("pca", "{pca} evaluate {source} --label id --sweep", writes_scores=False)
PCA_CALL = Contender("pca", _peer("in_memory", "pca"), times_itself=True)

PANDAS = Contender("pandas-sklearn", _peer("pandas_sklearn"), is_inexact=True)
# The pyarrow engine is the faster on few columns, and several times slower on hundreds.
PANDAS_WIDE = replace(PANDAS, command=_peer("pandas_sklearn", "c"))
POLARS = Contender("polars-sklearn", _peer("polars_sklearn"), is_inexact=True)
BY_HAND = Contender("polars-numpy", _peer("polars_numpy"))
DUCKDB = Contender("duckdb-numpy", _peer("duckdb_numpy"))
PIPELINE = Contender(
    "polars-sklearn", _peer("saved_pipeline", "apply {pipeline}"), _peer("saved_pipeline", "save {pipeline}")
)
PANDAS_PIPELINE = replace(PIPELINE, name=PANDAS.name, command=_peer("pandas_sklearn", "pyarrow {pipeline}"))
BY_HAND_SAVED = Contender(
    "polars-numpy", _peer("saved_arrays", "apply {arrays}"), _peer("saved_arrays", "save {arrays}")
)
SKLEARN_CALL = Contender("sklearn", _peer("in_memory", "sklearn"), is_inexact=True, times_itself=True)
SKLEARN_SWEEP = Contender("polars-sklearn", _peer("sweep"), writes_scores=False)
SKLEARN_VECTORS = Contender("numpy-sklearn", _peer("vectors"), is_inexact=True)
BY_HAND_VECTORS = Contender("polars-numpy", _peer("vectors_numpy"), is_inexact=True)
PANDAS_GENES = Contender("pandas-sklearn", _peer("gene_counts"))
NUMPY_IMPUTE = Contender("numpy-loop", _peer("impute"), is_inexact=True)

R = Contender("r-prcomp", _r_peer("prcomp"), sample_deviation=True)
R_SAVED = replace(
    R, command=_r_peer("predict", "apply {pipeline}.rds"), setup=_r_peer("predict", "save {pipeline}.rds")
)
R_FAMD = Contender("r-famd", _r_peer("famd"))
R_HUBERT = Contender("r-hubert", _r_peer("hubert"))
