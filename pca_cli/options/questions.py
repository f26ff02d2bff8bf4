"""The options that ask a further question of a fit: what it predicts, what it keeps, or what has changed."""

from typing import Annotated, Any

from pca_cli.errors import UsageError
from pca_cli.options.declare import Option, OptionGroup, whole_number


class SweepOptions(OptionGroup, frozen=True):
    """What `pca evaluate` measures for each number of components, in place of a classifier's accuracy."""

    section = "Evaluating"
    commands = "evaluate"

    target: Annotated[
        str | None, Option("COL", "Measure how well the components predict this number.", is_common=True)
    ] = None
    folds: Annotated[int | None, Option("N", "Cross-validate --target in N folds. Default: 10.", whole_number(2))] = (
        None
    )
    neighbors: Annotated[
        int | None,
        Option(
            "N",
            "Measure how many of a row's N nearest neighbours the scores keep.",
            whole_number(1, 1000),
            is_common=True,
        ),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.folds is not None and self.target is None:
            raise UsageError("--folds needs --target, the column of numbers to predict.")

    @property
    def is_asked(self) -> bool:
        return self.target is not None or self.neighbors is not None


class RefitOptions(OptionGroup, frozen=True):
    section = "Fitting"
    commands = "reduce"

    recipe: Annotated[
        Any, Option("MODEL", "Fit anew with an earlier model's options, and say what has changed.", is_path=True)
    ] = None
