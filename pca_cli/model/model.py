"""A model: a recipe and a fit. It holds no rows."""

import os
from typing import Annotated, NamedTuple

import msgspec

from pca_cli.core.calibration import Calibration
from pca_cli.core.fit import Fit
from pca_cli.model.fit_record import fit_fields
from pca_cli.model.statistics import Statistics
from pca_cli.recipe.recipe import Recipe
from pca_cli.version import __version__
from pca_cli.write.files import Outputs
from pca_cli.write.json_text import as_json

FORMAT, VERSION = "pca-cli model", 3
_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**62)]


class TrainingRuns(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The runs of one value in each chosen column, from which `check` tells that a sensor has frozen."""

    rows: _Count
    longest: list[_Count]
    counts: list[_Count]


class Model(NamedTuple):
    """A fitted PCA, with the steps that prepare a raw table for it.

    `pca_cli.reduce(data).model` makes one, `save` writes it, and `pca_cli.load_model` reads it back.
    """

    recipe: Recipe
    columns: list[str]  # the fitted ones, after every step
    prefix: str  # of the scores' names
    fit: Fit
    calibration: Calibration
    statistics: Statistics
    runs: TrainingRuns | None  # None in a model that was saved in format 1

    def __repr__(self) -> str:
        return f"<pca model: {self.fit.k} components of {len(self.columns)} columns, from {self.fit.rows} rows>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `load_model` or for the command's -m option."""
        with Outputs([]) as outputs:
            outputs.claim(os.fspath(path), "save").write(self.to_json())
            outputs.publish()

    def to_json(self) -> bytes:
        heading = {"format": FORMAT, "version": VERSION, "written_by": f"pca {__version__}"}
        names = {"columns": self.columns, "prefix": self.prefix}
        fit = fit_fields(self.fit, self.calibration)
        return as_json(
            heading | self.recipe._asdict() | names | fit | {"statistics": self.statistics, "runs": self.runs}
        )
