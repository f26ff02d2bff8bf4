"""The programs that are timed, and how each is told what to do."""

import shlex
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.inputs import Input

PCA_COMMAND = str(Path(sys.executable).with_name("pca"))

# What each recipe is to `pca`. The peers are given its name, and spell it out in their own library.
RECIPES = {
    "plain": "",
    "transpose": "--transpose",
    "by-id": "--group-by id",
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
    randomized: bool = False  # its solver may be inexact
    sample_deviation: bool = False  # it standardises with n − 1, not n
    times_itself: bool = False  # it prints the seconds that count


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

    @property
    def label(self) -> str:
        return ", ".join(filter(None, [self.contender.name, self.variant]))

    def words(self, template: str, source: Path | None, output: Path) -> list[str]:
        """The template as arguments. Whatever else the run writes goes beside `output`."""
        fields = {
            "pca": PCA_COMMAND,
            "python": sys.executable,
            "source": "-" if self.piped else source,
            "output": output,
            "model": output.with_name("model.json"),
            "pipeline": output.with_name("pipeline.joblib"),
            "plots": output.with_name("plots"),
            "k": self.k,
            "recipe": self.recipe,
        }
        # Split before filling in, so that a path may hold spaces.
        words = shlex.split(f"{template} {self.options}".replace("{shaping}", RECIPES[self.recipe]))
        return [word.format_map(fields) for word in words]


TASK = "{source} {output} {k} {recipe}"


def _peer(module: str, extra: str = "") -> str:
    return f"{{python}} -m benchmarks.peers.{module} {TASK} {extra}"


PCA = Contender("pca", "{pca} reduce {source} -o {output} -k {k} {shaping}")
PCA_HELP = Contender("pca", "{pca} --help", writes_scores=False)
SAVE_MODEL = PCA.command + " --save-model {model}"
PCA_TRANSFORM = Contender("pca", "{pca} transform {source} -m {model} -o {output}", SAVE_MODEL)
PCA_CHECK = Contender(
    "pca", "{pca} check {source} -m {model} -o {output}", SAVE_MODEL, statuses=(0, 3), writes_scores=False
)
PCA_CALL = Contender("pca", _peer("in_memory", "pca"), times_itself=True)

PANDAS = Contender("pandas-sklearn", _peer("pandas_sklearn"), randomized=True)
# The pyarrow engine is the faster on few columns, and several times slower on hundreds.
PANDAS_WIDE = replace(PANDAS, command=_peer("pandas_sklearn", "c"))
POLARS = Contender("polars-sklearn", _peer("polars_sklearn"), randomized=True)
R = Contender("r-prcomp", f"Rscript benchmarks/peers/prcomp.R {TASK}", sample_deviation=True)
BY_HAND = Contender("polars-numpy", _peer("polars_numpy"))
DUCKDB = Contender("duckdb-numpy", _peer("duckdb_numpy"))
PARSE_ONLY = Contender("parse-only", _peer("parse_only"), writes_scores=False)
PIPELINE = Contender(
    "polars-sklearn", _peer("saved_pipeline", "apply {pipeline}"), _peer("saved_pipeline", "save {pipeline}")
)
SKLEARN_CALL = Contender("sklearn", _peer("in_memory", "sklearn"), times_itself=True)
