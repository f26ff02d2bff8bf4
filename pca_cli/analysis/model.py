"""A model: a recipe and a fit. It holds no row's values."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pca_cli.analysis.components import Components
from pca_cli.analysis.finding import Finding, Kind
from pca_cli.analysis.fit_record import fit_fields
from pca_cli.core.fit import Fit
from pca_cli.errors import PcaError
from pca_cli.options import Options
from pca_cli.recipe.recipe import Recipe
from pca_cli.version import __version__
from pca_cli.write.files import Outputs
from pca_cli.write.json_text import as_json

FORMAT, VERSION = "pca-cli model", 3


class Model(NamedTuple):
    """A fitted PCA, with the steps that prepare a raw table for it.

    `pca_cli.reduce(data).model` makes one, `save` writes it, and `pca_cli.load_model` reads it back.
    """

    recipe: Recipe
    columns: list[str]  # the fitted ones, after every step
    prefix: str  # of the scores' names
    fit: Fit
    findings: Sequence[Finding] = ()  # what the analyses of the training rows saved
    descriptions: Mapping[str, str] = {}  # the training file's variable labels, by column

    @property
    def components(self) -> Components:
        return Components(self.fit, self.columns, self.prefix, descriptions=self.descriptions)

    def find(self, kind: type[Kind]) -> Kind | None:
        """Return the saved finding of a kind, if there is one."""
        return next((each for each in self.findings if isinstance(each, kind)), None)

    @property
    def analysis_keywords(self) -> dict[str, Any]:
        """The options that asked for the saved findings, such as {"clusters": "auto"}."""
        return {name: value for finding in self.findings for name, value in finding.keywords().items()}

    def require_means(self) -> None:
        """Refuse to score or rebuild rows with a model of a matrix."""
        if self.fit.options.matrix is not None:
            raise PcaError(
                "This model was fitted with --matrix, so it lacks the columns' means, and can't score, rebuild or "
                "check rows.\nFit a model to the rows themselves."
            )

    def for_new_rows(self, options: Options) -> "Model":
        """Return the model with the changes that a later run's options ask for."""
        self.require_means()
        prefix = self.prefix if options.output.prefix is None else options.output.prefix
        return self._replace(recipe=self.recipe.for_new_rows(options), prefix=prefix)

    def __repr__(self) -> str:
        return f"<pca model: {self.fit.k} components of {len(self.columns)} columns, from {self.fit.rows} rows>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `load_model` or for the command's -m option."""
        with Outputs([]) as outputs:
            outputs.claim(os.fspath(path), "save").write(self.to_json())
            outputs.publish()

    def to_json(self) -> bytes:
        heading: dict[str, Any] = {"format": FORMAT, "version": VERSION, "written_by": f"pca {__version__}"}
        names = {"columns": self.columns, "descriptions": self.descriptions, "prefix": self.prefix}
        content = heading | self.recipe._asdict() | names | fit_fields(self.fit)
        content |= {"statistics": {}, "runs": None, "findings": []}
        for finding in self.findings:
            finding.save_into(content)
        return as_json(content)
