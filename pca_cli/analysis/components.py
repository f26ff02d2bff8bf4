"""A fit, with the names of its columns and its components."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pca_cli.arrays import Floats
from pca_cli.core.fit import Fit
from pca_cli.errors import PcaError
from pca_cli.options import PlotOptions


class Components(NamedTuple):
    fit: Fit
    columns: Sequence[str]
    prefix: str  # the scores are called f"{prefix}1", f"{prefix}2", …
    descriptions: Mapping[str, str] = {}  # an SPSS or Stata file's variable labels, by column

    @property
    def k(self) -> int:
        return self.fit.k

    @property
    def names(self) -> list[str]:
        """The names of the kept components, as the scores have them."""
        return [f"{self.prefix}{number}" for number in range(1, self.k + 1)]

    @property
    def computed_names(self) -> list[str]:
        """The names that go with the eigenvalues, which are those before any rotation."""
        return list(map(self.computed_name, range(len(self.fit.eigenvalues))))

    def computed_name(self, index: int) -> str:
        return f"{self.prefix if self.rotation is None else 'PC'}{index + 1}"

    @property
    def rotation(self) -> str | None:
        """The name of the rotation, if there is one."""
        return self.fit.options.rotate

    @property
    def are_correlated(self) -> bool:
        """Whether the rotation is oblique, so that the loadings are a pattern and not correlations."""
        return self.rotation not in (None, "varimax")

    @property
    def loadings_title(self) -> str:
        """What the reported loadings are, for a heading."""
        if self.rotation is None:
            return "loadings (unit eigenvectors)"
        meaning = "the pattern" if self.are_correlated else "correlations with the components"
        return f"rotated loadings ({meaning})"

    @property
    def arrows(self) -> Floats:
        """(k, p) a biplot's arrows: each eigenvector times the root of its eigenvalue, or else the rotated loadings."""
        return self.fit.pattern if self.rotation is None else self.fit.reported_loadings

    @property
    def chosen_by(self) -> str:
        """How k was chosen, to follow "chosen by". It is empty if k was given."""
        options = self.fit.options
        if options.variance is not None:
            return f"a target of {options.variance * 100:g}% of the variance"
        return {"auto": "parallel analysis", "cv": "cross-validation"}.get(str(options.k), "")


def default_prefix(fit: Fit) -> str:
    return "PC" if fit.rotation is None else "RC"


def chosen_axes(options: PlotOptions, k: int) -> tuple[int, ...]:
    """Return the components to draw, counted from 0: two, or one when k is 1."""
    if (axes := options.axes) is None:
        return (0, 1)[:k]
    if max(axes) > k:
        raise PcaError(f"--axes {axes[0]},{axes[1]} needs {max(axes)} components, and {k} are kept.\nRaise -k.")
    return tuple(axis - 1 for axis in axes)
